"""The fault run: mutations against a counting server while parts are killed. See docs/faults.md."""
