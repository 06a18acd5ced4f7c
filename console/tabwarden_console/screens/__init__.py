"""The main screen, and the boxes that open over it."""
