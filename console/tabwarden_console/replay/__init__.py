"""The console's side of flows: starting a replay, steering it, and saving steps as a flow."""
