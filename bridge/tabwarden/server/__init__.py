"""The bridge on the network: HTTP routes, MCP and the process around them."""
