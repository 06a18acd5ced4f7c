"""The back office of a made-up shop. A new page is a template and a function in server.py."""
