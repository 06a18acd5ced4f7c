"""A replay's hold on the browser: its agent, its tabs, and its calls through the pipeline."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from tabwarden.calls.hub import Hub
from tabwarden.calls.pipeline import Pipeline
from tabwarden.calls.plans import Tool
from tabwarden.calls.view import View
from tabwarden.errors import CallError
from tabwarden.policy.cards import Decision
from tabwarden.protocol.commands import FlushLog
from tabwarden.replay.progress import Divergence
from tabwarden.reply import Reply
from tabwarden.session.events import REPLAY_AGENT

_ATTEND_SECONDS = 0.5
_POLL_SECONDS = (0.05, 0.5)
_LOADING_SECONDS = 30
"""How much longer than its timeout a step may wait while a page is plainly on its way."""


class Diverged(Exception):
    def __init__(self, divergence: Divergence) -> None:
        super().__init__(divergence.problem)
        self.divergence = divergence


def not_done(reply: Reply) -> Diverged:
    first, *rest = reply.text.splitlines() or [reply.status]
    lines = [first, *rest]
    problem = next((line for line in lines if line.startswith(reply.status)), first)
    found = [line for line in lines[lines.index(problem) + 1 :] if not line.startswith("full diff")]
    dispatched = reply.status in ("failed", "unknown") or reply.diff is not None
    return Diverged(Divergence(problem=problem, found=found[:8], dispatched=dispatched))


class ReplaySession:
    def __init__(self, hub: Hub, pipeline: Pipeline, *, attended: bool) -> None:
        self.hub, self._pipeline, self._attended = hub, pipeline, attended
        self.agent = hub.agents.named(REPLAY_AGENT)
        self.agent.tab_id = None
        self.tabs: dict[int, int] = {}
        """The browser's ids by the flow's numbers."""
        self._earlier_tabs = set(self.agent.tabs)

    @property
    def has_operator(self) -> bool:
        return self._attended or self.hub.desk.is_attended

    @property
    def own_tabs(self) -> list[int]:
        return sorted(self.agent.tabs - self._earlier_tabs)

    @property
    def new_tabs(self) -> list[int]:
        """Popups that no step has claimed yet, oldest first."""
        return [tab_id for tab_id in self.own_tabs if tab_id not in self.tabs.values()]

    async def call(self, tool: str | Tool[Any], arguments: dict[str, Any]) -> Reply:
        """The final reply, however long the operator takes."""
        reply = await self._pipeline.submit(self.agent, tool, arguments, _ATTEND_SECONDS)
        while reply.status == "pending":
            if not self.has_operator:
                self.deny_cards("No operator is there to decide this. Run the replay in a terminal.")
            reply = await self.hub.tickets.get(self.agent, reply.ticket or "").attend(_ATTEND_SECONDS)
        return reply

    def deny_cards(self, note: str) -> None:
        """A dialog stays, since nothing answers one by itself."""
        for card in self.hub.desk.cards:
            if card.agent == self.agent.name and card.kind != "dialog":
                self.hub.desk.decide(card.id, Decision(decision="deny", note=note))

    async def look(self, tab_id: int, *, into_frames: bool = False) -> View | None:
        """The page as it is now, or None if it cannot be read just now. A new site meets the gate first."""
        hub = self.hub
        mirror = hub.browser.mirrors.get(tab_id)
        if mirror is None or tab_id in hub.open_dialogs or hub.browser.is_off_limits(tab_id):
            return None
        try:
            async with mirror.turn:
                await mirror.sync(sweep=True)
        except CallError:
            return None
        view = View(mirror, self.agent, hub.desk)
        if view.page.top is None:
            return None
        frames = list(view.page.frames.values()) if into_frames else [view.page.top]
        for frame in frames:
            is_top = frame.host is None
            if view.may_see(frame) or (not is_top and hub.desk.prohibition(self.agent, frame.address)):
                continue
            reply = await self.call("browse", {"tabId": tab_id, "frameId": None if is_top else frame.id})
            if reply.status == "denied":
                raise not_done(reply)
        return view if view.page.top and view.may_see(view.page.top) else None

    async def moments(self, milliseconds: int, tab_id: int | None = None) -> AsyncIterator[None]:
        """Now, and again and again until the time is up. Time spent on a person does not count."""
        browser = self.hub.browser
        left, overtime, pause = milliseconds / 1000, float(_LOADING_SECONDS), _POLL_SECONDS[0]
        while True:
            started = time.monotonic()
            yield
            if left <= 0:
                return
            looked = min(time.monotonic() - started, 1)
            await browser.resumed.wait()
            await asyncio.sleep(pause)
            tab = browser.tabs.get(tab_id or 0)
            if tab and tab.loading and overtime > 0:
                overtime -= pause + looked
            elif not (tab_id in self.hub.open_dialogs and self.has_operator):
                left -= pause + looked
            pause = min(pause * 1.5, _POLL_SECONDS[1])

    async def flush_log(self, tab_id: int) -> None:
        with suppress(CallError):
            await self.hub.link.send(FlushLog(tab_id=tab_id))

    def leave(self) -> None:
        self.deny_cards("The replay was stopped.")
        self.hub.tickets.abandon(self.agent)
        self.agent.secrets = {}
