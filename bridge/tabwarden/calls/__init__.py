"""The one path that every call takes, from its arguments to its reply."""
