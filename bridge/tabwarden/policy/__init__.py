"""What is allowed: modes, rules, grants and cards. No I/O."""
