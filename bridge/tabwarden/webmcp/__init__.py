"""The tools that pages offer through WebMCP."""
