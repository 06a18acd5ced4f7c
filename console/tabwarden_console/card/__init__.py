"""The card: what waits for the operator, and how they decide it."""
