"""What is done for an attached tab between calls."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from tabwarden.browser.mirror import Mirror
from tabwarden.errors import CallError
from tabwarden.page.search_index import prepare_index

_FOLLOW_SECONDS = 0.3
_QUIET_SECONDS = 0.05
_INDEXED_AHEAD = range(1000, 100_000)
"""A smaller page is indexed in a moment, and a larger one is not worth the memory unless it is searched."""


async def keep_up(mirror: Mirror, is_off_limits: Callable[[int], bool]) -> None:
    await asyncio.gather(_follow(mirror, is_off_limits), _index_ahead(mirror))


async def _follow(mirror: Mirror, is_off_limits: Callable[[int], bool]) -> None:
    """Keeps the console's picture of a page live, using a tenth of the time at most."""
    pause = _FOLLOW_SECONDS
    while True:
        await mirror.dirty.wait()
        await asyncio.sleep(pause)
        if mirror.dirty.is_set() and not mirror.lock.locked() and not is_off_limits(mirror.tab_id):
            started = time.monotonic()
            with suppress(CallError):
                await mirror.sync()
            pause = min(max(_FOLLOW_SECONDS, 10 * (time.monotonic() - started)), 5)


async def _index_ahead(mirror: Mirror) -> None:
    """Uses the time in which the agent reads a new page's map, and gives way to every call."""
    while True:
        await mirror.replaced.wait()
        mirror.replaced.clear()
        await _wait_for_quiet(mirror)
        for _ in prepare_index(mirror.page) if len(mirror.page) in _INDEXED_AHEAD else ():
            await asyncio.sleep(0.001)
            await _wait_for_quiet(mirror)


async def _wait_for_quiet(mirror: Mirror) -> None:
    while mirror.lock.locked():
        async with mirror.lock:
            pass
        await asyncio.sleep(_QUIET_SECONDS)
