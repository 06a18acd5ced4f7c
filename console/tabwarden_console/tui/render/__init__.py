"""Turns cards, steps and text from outside into Rich text. Nothing here is a widget."""
