"""Plans: a job of several rows that is approved once, and the check of each write against it."""
