"""What a page holds and how it changed. Plain data and functions, with no I/O."""
