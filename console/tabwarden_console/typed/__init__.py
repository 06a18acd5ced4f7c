"""What the operator types: commands, their completion, and filters. No I/O."""
