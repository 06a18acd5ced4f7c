"""A session as typed events: their journal, and the state that they add up to."""
