"""Reduces a write to its changes: which record, which fields, from what, to what."""
