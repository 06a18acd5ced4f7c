"""Flows: what a session did, described by meaning. Made from recordings and from Chrome Recorder files."""
