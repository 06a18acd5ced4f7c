"""Every command and event on the link to the extension. `make generate` writes its types from these."""
