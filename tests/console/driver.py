"""Runs the console with no terminal, presses its keys and reads its screen."""

import asyncio
import re
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key

from tabwarden.session.recording import Recording
from tabwarden.settings import Settings
from tabwarden_console.tui.app import ConsoleApp
from tabwarden_console.tui.sources import RecordedSession
from tests.console.scripted import NOW

WIDE, SMALL = (160, 45), (80, 24)


class Driver:
    """Time stands still for the guard, until `rest` moves it."""

    def __init__(self, app):
        self.app, self.pilot = app, None
        self.terminal = []
        self._clock = 0.0
        app.ctx.guard.clock = lambda: self._clock
        app.notifier.write = app.graphics.write = self.terminal.append

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.lines)

    def text_of(self, selector):
        region = self.app.screen.query_one(selector).region
        strips = self.strips[region.y : region.bottom]
        return "\n".join(strip.crop(region.x, region.right).text for strip in strips)

    async def settle(self):
        await self.pilot.pause(0)

    async def until(self, condition):
        try:
            async with asyncio.timeout(20):
                while await self.settle() or not condition():
                    await asyncio.sleep(0.03)
        except TimeoutError:
            raise AssertionError(f"It never happened. The screen:\n{self.screen}") from None

    async def sees(self, text, within=None):
        await self.until(lambda: text in (self.text_of(within) if within else self.screen))

    async def reads(self, sentence, within):
        """Like `sees`, for words that may wrap anywhere."""
        await self.until(lambda: sentence in " ".join(re.sub("[│┃]", " ", self.text_of(within)).split()))

    async def loses(self, text, within=None):
        await self.until(lambda: text not in (self.text_of(within) if within else self.screen))

    async def press(self, *keys):
        """All at once, as a fast typist's keys arrive."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))
        done = asyncio.Event()
        self.app.call_later(done.set)
        await self.until(lambda: done.is_set() or self.app.return_code is not None)

    async def enter(self, text):
        await self.press(*text, "enter")

    def rest(self, seconds=60):
        self._clock += seconds

    async def decide(self, key):
        """Waits for a card, takes time to read it, and presses the key."""
        await self.until(lambda: self.app.main.card.card)
        self.rest()
        await self.press(key)

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)


@asynccontextmanager
async def console(session, home, size=WIDE, *, now=lambda: NOW, banner=None, **settings):
    """`session` is a source with its controls, or the path of a recording."""
    sources = (RecordedSession(Recording(session)), None) if isinstance(session, Path) else (session, session)
    app = ConsoleApp(*sources, home, Settings(**settings), banner=banner)
    app.ctx.now = now
    driver = Driver(app)
    async with app.run_test(size=size) as driver.pilot:
        await driver.loses("Connecting to the bridge")
        await driver.sees("tabwarden")
        yield driver
