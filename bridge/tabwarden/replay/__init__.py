"""Flows: what a session did, described by meaning, and running it again through the gate."""
