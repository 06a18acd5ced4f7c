"""The panes of the main screen, each drawn from the view state."""
