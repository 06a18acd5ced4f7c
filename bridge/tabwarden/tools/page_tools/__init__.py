"""page_tools: the tools that a page offers through WebMCP."""
