"""The console: a Textual app that shows a live session or a recording."""
