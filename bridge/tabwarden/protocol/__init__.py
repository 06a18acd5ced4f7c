"""Every command and event on the link to the extension. `make protocol` writes its types from these."""
