"""Waiting on a condition, for what another process brings about."""

import time


def eventually(condition, timeout=20):
    """Returns the first truthy result of `condition`."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still false after {timeout} s: {condition.__qualname__}"
        time.sleep(0.02)
    return result
