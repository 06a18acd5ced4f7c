"""Looking back: choosing a stored session, and stepping, jumping or playing through its steps."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from tabwarden.errors import TabwardenError
from tabwarden.session.library import Summary, locate, stored_sessions
from tabwarden.session.state import StepRecord
from tabwarden.text import count
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.modals import MenuItem, Picker
from tabwarden_console.tui.panes.timeline import TimelinePane
from tabwarden_console.tui.render.text import clock_time, day_and_minute, minutes, without_scheme
from tabwarden_console.tui.screen.command_line import path_of
from tabwarden_console.tui.screen.layout import Layout

Visit = Callable[[Path | None], Awaitable[object]]
"""Shows a recording or, for None, the session that the console was opened on."""

_STATUS_WORDS = {"live": "running", "ended": "", "interrupted": "interrupted", "unreadable": "unreadable"}


class SessionCommands:
    def __init__(
        self, ctx: ScreenContext, layout: Layout, visit: Visit, replay: Callable[[Path], Awaitable[None]]
    ) -> None:
        self._ctx, self._layout, self._visit, self._replay = ctx, layout, visit, replay

    def can(self, name: str) -> bool:
        if name == "back":
            return bool(self._ctx.live and not self._layout.focused.typed and not self._layout.zoomed)
        return True

    async def do_back(self) -> None:
        await self._visit(None)

    def open_named(self, name: str) -> None:
        if not name:
            raise TabwardenError("Name a recording: open FILE, or open last.")
        self._ctx.app.call_later(self._open, locate(self._ctx.home, path_of(name)))

    async def _open(self, path: Path) -> None:
        with self._ctx.reporting():
            await self._visit(path)

    def _choice(self, summary: Summary) -> MenuItem:
        own = self._ctx.live or self._ctx
        status = _STATUS_WORDS[summary.status]
        if own.controls and summary.path == Path(own.view.state.recording):
            status = "this session"
        sites = ", ".join(map(without_scheme, summary.sites))
        agents = ", ".join(summary.agents) or "no agent"
        facts = f"{agents} · {minutes(summary.duration)} long · {sites or 'no site'}"
        return MenuItem(
            f"{day_and_minute(summary.started)}  {count(summary.steps, 'step'):>12}",
            partial(self._open, summary.path),
            " · ".join(filter(None, [status, ", ".join(summary.agents), sites])),
            about=summary.problem or f"{summary.path}\n{facts[:400]}",
            other_keys=dict.fromkeys(own.keymap.keys("replay"), partial(self._replay, summary.path)),
        )

    async def do_sessions(self) -> None:
        ctx = self._ctx
        summaries = await asyncio.to_thread(stored_sessions, ctx.home)
        choices = [self._choice(summary) for summary in summaries if summary.steps or summary.problem]
        if ctx.live:
            key, about = ctx.keymap.label("back"), "The session that is running now."
            choices.insert(0, MenuItem("Back to live", self.do_back, about=about, key=key))
        if choices:
            keys = f"enter look back · {ctx.keymap.label('replay')} replay · esc cancel"
            await ctx.app.push_screen(Picker("Sessions", choices, keys=keys))
        else:
            ctx.say("No session has any steps yet. Each is recorded as it runs.", "doubtful")


SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
_SHORTEST_GAP, _LONGEST_GAP = 0.5, 3.0
"""At normal speed: an agent's burst can still be followed, and a coffee break is skipped."""
_PLACE = re.compile(r"#?([0-9]{1,9})|([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?")


class Player:
    """Moves through time from any pane: step, jump, and play at a chosen speed."""

    def __init__(self, ctx: ScreenContext, timeline: TimelinePane) -> None:
        self._ctx, self._view, self._timeline = ctx, ctx.view, timeline

    def can(self, name: str) -> bool:
        return bool(self._view.state.steps)

    def _after(self, step: StepRecord | None) -> StepRecord | None:
        """The timeline's filter applies, so that stepping visits what a search found."""
        steps = self._timeline.steps
        place = bisect_right(steps, step.id, key=lambda other: other.id) if step else len(steps)
        return steps[place] if place < len(steps) else None

    def do_next_step(self) -> None:
        self._view.playing = False
        following = self._after(self._view.past)
        if following or not self._view.recorded:
            self._view.go_to(following)

    def do_previous_step(self) -> None:
        self._view.playing = False
        steps, here = self._timeline.steps, self._view.past or self._view.leading_step
        if here and (place := bisect_right(steps, here.id - 1, key=lambda other: other.id)):
            self._view.go_to(steps[place - 1])
        elif steps and not self._view.past:
            self._view.go_to(steps[0])

    def do_jump(self) -> None:
        self._ctx.prompt("step ")

    def jump(self, place: str) -> None:
        steps = self._view.state.steps
        if not steps:
            raise TabwardenError("There are no steps yet.")
        if not (parts := _PLACE.fullmatch(place.replace(",", ""))):
            raise TabwardenError("Give a step's number, as in step 42, or a time, as in step 14:05.")
        if parts[1]:
            step = steps.get(int(parts[1]))
            missing = f"There is no step {parts[1]}. They run from {min(steps)} to {max(steps)}."
        else:
            wanted = f"{parts[2]:0>2}:{parts[3]}:{parts[4] or '00'}"
            later = (step for step in steps.values() if clock_time(step.at) >= wanted)
            # The nearest, rather than the first, since a session may run past midnight.
            step = min(later, key=lambda step: clock_time(step.at), default=None)
            last = clock_time(steps[max(steps)].at)
            missing = f"No step came at or after {wanted}. The last was at {last}."
        if not step:
            raise TabwardenError(missing)
        if all(step is not listed for listed in self._timeline.steps):
            self._timeline.set_filter("")
        self._view.playing = False
        self._view.go_to(step)

    def do_play(self) -> None:
        view = self._view
        view.playing = not view.playing and bool(self._timeline.steps)
        if view.playing and not self._after(view.past):
            view.go_to(self._timeline.steps[0])
        self._ctx.start("play", self._play)

    async def _play(self) -> None:
        view = self._view
        while view.playing and (here := view.past) and (following := self._after(here)):
            gap = min(max(following.at - here.at, _SHORTEST_GAP), _LONGEST_GAP)
            await asyncio.sleep(gap / view.speed)
            if view.playing and view.past is here:
                view.go_to(following)
                self._ctx.redraw()
        view.playing = False
        self._ctx.redraw()

    def do_faster(self, places: int = 1) -> None:
        place = SPEEDS.index(self._view.speed) + places
        self._view.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, place))]
        self._ctx.start("play", self._play)

    def do_slower(self) -> None:
        self.do_faster(-1)
