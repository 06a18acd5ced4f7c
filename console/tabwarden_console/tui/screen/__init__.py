"""The main screen: its layout, its bars, and the commands that belong to no single pane."""
