"""A recording in other forms: to read, to attach to a ticket, or to run elsewhere."""
