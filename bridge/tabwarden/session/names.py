"""Names with a meaning of their own in a session's events, for the bridge and the console alike."""

OPERATOR = "operator"
"""The agent of the console's own calls."""
REPLAY_AGENT = "replay"
POLICY_FILE = "policy.toml"
"""The tool of a step that edits the policy."""
