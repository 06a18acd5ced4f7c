"""Names that can be called but are not listed, so that prompts written for WebSense keep working."""
