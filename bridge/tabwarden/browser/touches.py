"""When the operator last used a tab, by hand or from the console."""

import asyncio
import time

BY_HAND = 0.5
"""Seconds for which a key or a click counts as going on, so that a word is one edit."""


class Touches:
    def __init__(self) -> None:
        self.until = 0.0
        """By `time.perf_counter`."""
        self._noted = asyncio.Event()

    def note(self, lasting: float = 0) -> None:
        self.until = max(self.until, time.perf_counter() + lasting)
        noted, self._noted = self._noted, asyncio.Event()
        noted.set()

    async def wait_for_one_after(self, moment: float) -> None:
        while self.until <= moment:
            await self._noted.wait()

    async def wait_for_rest(self) -> None:
        while (left := self.until - time.perf_counter()) > 0:
            await asyncio.sleep(left)
