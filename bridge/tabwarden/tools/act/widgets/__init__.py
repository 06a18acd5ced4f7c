"""The `form` action, a module for each family of widgets."""
