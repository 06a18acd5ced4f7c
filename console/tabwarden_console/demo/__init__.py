"""`tabwarden demo`: a local shop, a scripted agent, and you or a scripted operator in charge."""
