"""Who may do what right now: agents, their tabs, the gate, waiting cards, dialogs and interception."""
