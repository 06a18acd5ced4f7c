"""What all the apps share: installing, starting, the agent, the operator and the counting."""
