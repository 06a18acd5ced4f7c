"""The `debug` tool: one module for each family of ops."""
