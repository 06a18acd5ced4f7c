"""The act tool: finding a target, binding it, and each thing that can be done to it."""
