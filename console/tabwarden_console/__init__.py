"""The terminal console, the command line and the demo."""
