"""What is secret, and masking it."""
