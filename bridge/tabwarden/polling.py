"""Trying something again and again until it works or the time is up.

The first attempt comes at once, and the time is checked only after an attempt. Leave the loop on success.
"""

import time
from collections.abc import AsyncIterator, Iterator


def attempts(seconds: float, pause: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield


async def async_attempts(seconds: float, pause: float) -> AsyncIterator[None]:
    # The commands that only read recordings use this module, and start sooner without asyncio.
    import asyncio

    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        await asyncio.sleep(pause)
        yield
