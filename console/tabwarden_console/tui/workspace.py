"""One session on show, live or recorded: it follows the events, and keeps its screen up to date."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.timer import Timer

from tabwarden.errors import TabwardenError
from tabwarden.replay.progress import ReplayProgress
from tabwarden.session.events import REPLAY_AGENT, CardOpened
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.panes.replay import STATE_STYLES, progress_words
from tabwarden_console.tui.screen.main import MainScreen
from tabwarden_console.tui.sources import RecordingUpdate, SourceStatus

if TYPE_CHECKING:
    from tabwarden.client.console import ConsoleClient

_FRAME_SECONDS = 1 / 60
_SCRUB_SECONDS = 0.06
"""A cursor that is still moving through the timeline fetches no page."""


class Workspace:
    def __init__(self, ctx: ScreenContext, main: MainScreen, drawn: Callable[[], None]) -> None:
        self.ctx, self.main, self._drawn = ctx, main, drawn
        ctx.redraw = self.redraw
        self._due: Timer | None = None
        self._draw_seconds = 0.0
        self._in_key = False
        """One draw follows each key, however many parts of the screen ask for it."""
        self._recalling: tuple[int, int] | None = None
        self._recall_wanted_at = -math.inf

    async def press(self, event: events.Key) -> bool:
        """Whether the key was used."""
        self._in_key = True
        used = await self.main.keyboard.press(event)
        self._in_key = False
        self.redraw()
        return used

    async def follow(self) -> None:
        view = self.ctx.view
        async for update in self.ctx.source.updates():
            if isinstance(update, list):
                view.start(update)
                if self.ctx.controls:
                    self.ctx.attempt(self._learn_tools)
                    self.ctx.start("replay", partial(self._follow_replay, self.ctx.controls))
            elif isinstance(update, RecordingUpdate):
                view.take_in(update.recording)
                view.growing = update.goes_on
            elif isinstance(update, TabwardenError):
                view.damage, view.growing = str(update), False
            elif isinstance(update, SourceStatus):
                view.link = update
            else:
                view.apply(update)
            # An agent waits for this one, so it does not wait for its turn among the frames.
            is_first_card = isinstance(update, CardOpened) and len(view.cards) == 1
            (self.redraw if is_first_card else self._redraw_soon)()
            await asyncio.sleep(0)

    async def _follow_replay(self, controls: "ConsoleClient") -> None:
        view = self.ctx.view
        # A broken link is reported by `follow`, which starts this again when it is mended.
        with suppress(TabwardenError):
            async for progress in controls.follow_replay():
                before, view.replay = view.replay, progress
                self._announce(before, progress)
                self._redraw_soon()

    def _announce(self, before: ReplayProgress | None, now: ReplayProgress) -> None:
        was_going, latest = before and not before.is_over, self.ctx.view.leading_step
        if was_going and now.is_over:
            self.ctx.message = f"The replay {progress_words(now)}.", STATE_STYLES[now.state]
        # A short replay may be over by the time that the console has started.
        is_new = not was_going and (not now.is_over or (latest and latest.agent == REPLAY_AGENT))
        if is_new or (before and now.state == "stuck" != before.state):
            self.main.show_replay()

    def _redraw_soon(self) -> None:
        """A busy page gets fewer frames, so that drawing never crowds out the keyboard."""
        if self._due is None:
            self._due = self.ctx.app.set_timer(max(_FRAME_SECONDS, 4 * self._draw_seconds), self.redraw)

    async def _learn_tools(self, controls: "ConsoleClient") -> None:
        self.ctx.tools = await controls.tools()

    def redraw(self) -> None:
        if self._due:
            self._due.stop()
        self._due, started = None, time.perf_counter()
        if self._in_key or not self.main.is_drawable:
            return
        # A recording's page is there at once, and then one frame shows both the step and the page.
        if self._start_recall() and self.ctx.view.recorded:
            return
        self.main.draw()
        self._drawn()
        self._start_recall()
        self._draw_seconds = min(0.1, time.perf_counter() - started)

    def _start_recall(self) -> bool:
        """Whether a page has been sent for with no delay."""
        moment, now = self.ctx.view.page_to_recall, time.perf_counter()
        wanted, self._recalling = moment != self._recalling, moment
        if not (moment and wanted):
            return False
        scrubbing, self._recall_wanted_at = now - self._recall_wanted_at < 4 * _SCRUB_SECONDS, now
        self.ctx.start("recall", partial(self._recall, moment, _SCRUB_SECONDS if scrubbing else 0))
        return not scrubbing

    async def _recall(self, moment: tuple[int, int], delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            patches = await self.ctx.source.page_at(*moment)
        except TabwardenError as error:
            patches, self.ctx.message = [], (str(error), "bad")
        self.ctx.view.recall(*moment, patches)
        self.redraw()
