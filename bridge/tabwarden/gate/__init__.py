"""Who may do what: modes, cards and allowed sites. No I/O."""
