"""A job done once, kept in a short file, and run again for each row."""
