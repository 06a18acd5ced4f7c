"""Whether the browser holds or blocks pages' writes, and which action each is put down to."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from typing import Literal

from tabwarden.browser.connection import Connection
from tabwarden.browser.link import Link
from tabwarden.browser.tabs import Browser
from tabwarden.errors import CallError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import SENDS, Fact
from tabwarden.policy.triggers import TriggerTrail
from tabwarden.protocol.commands import SetInterception
from tabwarden.protocol.events import Connected, Gap, PageLeft, PageTouched, PageWrite, PopupOpened, TabClosed
from tabwarden.session.events import OPERATOR
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.wire_checks import WireChecks
from tabwarden.tasks import Tasks

GAPS: dict[Gap, str] = {
    "debugger": "the tab lost the debugger",
    "worker": "it came from a worker that the site's tabs share",
    "popup": "its tab had only just opened",
    "closing": "its tab was closing",
}
_MAX_LEAVING = 100

Excuse = Literal["unholdable", "all"]
"""Which of an action's writes the operator has let go without a hold."""
Control = tuple[str, ...]
"""An action and its target, as they would be if it were repeated."""


class Interception:
    """Brings the browser to the state that the mode and the policy want, one change at a time."""

    def __init__(
        self, browser: Browser, gate: Gate, causes: "Causes", checks: WireChecks, replay: Agent, tasks: Tasks
    ) -> None:
        self._connection, self._browser, self._gate, self._tasks = browser.connection, browser, gate, tasks
        self._causes, self._checks, self._replay = causes, checks, replay
        self._confirmed: dict[int, tuple[int, SetInterception]] = {}
        """By link: what its browser has said that it does, and on which socket. Missing if nobody knows."""
        self._sockets: Counter[int] = Counter()
        self._changing = asyncio.Lock()
        self._connection.on(Connected, self._reconnected)
        # Once every listener has heard of it: a popup then has its opener's agent, and a check has ended.
        for event in (PopupOpened, PageLeft, PageTouched):
            self._connection.on(event, lambda _: tasks.spawn(self.apply()))
        gate.store.listeners.append(lambda: tasks.spawn(self.apply()))

    def _wanted(self, link: Link) -> SetInterception:
        browser, mode = self._browser, self._gate.mode
        tabs = browser.tabs.values() if mode == "read-only" else ()
        checked = self._checks.tabs | self._gate.plans.by_tab.keys()
        policy = self._gate.store.policy.in_profile(link.profile)

        def own(tab_ids: Iterable[int]) -> list[int]:
            return sorted(filter(link.owns, tab_ids))

        return SetInterception(
            hold=mode == "writes" or any(rule.is_about_writes for rule in policy.rule),
            block=mode == "read-only" and not browser.paused,
            exempt=own(tab.id for tab in tabs if tab.holder == OPERATOR or browser.is_off_limits(tab.id)),
            also_hold=own({*self._replay_tabs(), *(checked & browser.mirrors.keys())}),
            in_jobs=own(self._gate.plans.by_tab.keys() & browser.mirrors.keys()),
            excused=own(self._causes.tabs_excused("unholdable", "all")),
            waived=own(self._causes.tabs_excused("all")),
        )

    def holds(self, tab_id: int) -> bool:
        wanted = self._wanted(self._connection.link_of(tab_id))
        return wanted.hold or tab_id in wanted.also_hold

    def _replay_tabs(self) -> list[int]:
        """Blocking goes by site as well as by tab, so a `read-only` replay's writes are held, and denied."""
        return [tab for tab, own in self._replay.tab_modes.items() if own.mode in ("writes", "read-only")]

    async def apply(self) -> bool:
        """False if a browser has not confirmed the wanted state. One that connects later gets it then."""
        async with self._changing:
            return all([await self._apply_to(link) for link in self._connection.linked])

    async def _apply_to(self, link: Link) -> bool:
        with suppress(CallError):
            while link.is_up:
                wanted = self._sockets[link.number], self._wanted(link)
                if wanted == self._confirmed.get(link.number):
                    break
                self._confirmed.pop(link.number, None)
                await link.send(wanted[1])
                self._confirmed[link.number] = wanted
            return True
        return False

    def _reconnected(self, connected: Connected) -> None:
        self._sockets[connected.link] += 1
        self._tasks.spawn(self.apply())


@dataclass(frozen=True)
class Cause:
    """The latest action in a tab. Whatever the page sends from then on is put down to it."""

    step: int
    agent: Agent
    action: str
    site: str
    tab_id: int
    """Where it ran. A popup has its opener's cause."""
    control: Control = ()
    excuse: Excuse | None = None
    allowed_by: str = ""
    """For the receipt."""
    sent_as_shown: list[str] = field(default_factory=list, compare=False)
    """Its requests that matched its card, and so have no steps of their own."""


@dataclass(frozen=True)
class Blocked:
    """What an action tried to send, and nothing could hold."""

    step: int
    gap: Gap
    facts: list[Fact]


class Causes:
    """By tab. A tab has none once the person has touched it."""

    def __init__(self, connection: Connection) -> None:
        self._by_tab: dict[int, Cause] = {}
        self._trails: dict[int, TriggerTrail] = {}
        self._leaving: dict[int, Cause] = {}
        self._loading: dict[int, Cause] = {}
        self._blocked: defaultdict[int, dict[Control, Blocked]] = defaultdict(dict)
        connection.on(PopupOpened, self._inherit)
        connection.on(PageTouched, lambda touched: self.forget(touched.tab_id))
        connection.on(TabClosed, self._closed)

    def of(self, tab_id: int) -> Cause | None:
        return self._by_tab.get(tab_id)

    def note(self, tab_id: int, cause: Cause) -> None:
        self._by_tab[tab_id] = cause
        self._loading.pop(tab_id, None)
        # The debugger may well stay the next time. A shared worker does not go away.
        if cause.excuse == "all":
            self._blocked[tab_id].pop(cause.control, None)

    def forget(self, tab_id: int) -> None:
        self._by_tab.pop(tab_id, None)
        self._trails.pop(tab_id, None)
        self._loading.pop(tab_id, None)

    def note_load(self, cause: Cause) -> None:
        """For a visit that is itself a change. Only its own request is its doing."""
        self._loading[cause.tab_id] = cause

    def take_load(self, write: PageWrite) -> Cause | None:
        return self._loading.pop(write.tab_id, None) if write.resource == "Document" else None

    def note_trigger(self, tab_id: int, action: AccessRequest) -> None:
        """For each action, of a batch too. An autosave is still the typing's after a scroll or a hover."""
        trail = self._trails.setdefault(tab_id, TriggerTrail())
        if action.call_class != "read" or trail.latest is None:
            trail.note(action.own_trigger, time.monotonic())

    def note_write(self, tab_id: int) -> None:
        if trail := self._trails.get(tab_id):
            trail.note_write()

    def trail_of(self, tab_id: int) -> TriggerTrail:
        """As it stands now."""
        return copy(self._trails.get(tab_id) or TriggerTrail())

    def leave(self, tab_id: int, cause: Cause) -> None:
        """What the tab's page sends as it goes is put down to `cause`, but not what the next one sends."""
        self.forget(tab_id)
        self._leaving.pop(tab_id, None)
        self._leaving[tab_id] = cause
        if len(self._leaving) > _MAX_LEAVING:
            del self._leaving[next(iter(self._leaving))]

    def of_leaving(self, tab_id: int) -> Cause | None:
        return self._leaving.get(tab_id)

    def tabs_excused(self, *excuses: Excuse) -> list[int]:
        return sorted(tab_id for tab_id, cause in self._by_tab.items() if cause.excuse in excuses)

    def note_blocked(self, cause: Cause, gap: Gap, facts: list[Fact]) -> None:
        """Its write could not be held, and would be lost again if it were simply repeated."""
        earlier = self.blocked_before(cause.tab_id, cause.control)
        kept = earlier.facts if earlier and earlier.step == cause.step else []
        facts = [*kept, *(Fact(label="was blocked", text=f.text) if f.label == SENDS else f for f in facts)]
        self._blocked[cause.tab_id][cause.control] = Blocked(cause.step, gap, facts)

    def blocked_before(self, tab_id: int, control: Control) -> Blocked | None:
        return self._blocked.get(tab_id, {}).get(control)

    def _closed(self, closed: TabClosed) -> None:
        if cause := self.of(closed.tab_id):
            self.leave(closed.tab_id, cause)
        self._blocked.pop(closed.tab_id, None)
        self._loading.pop(closed.tab_id, None)

    def _inherit(self, popup: PopupOpened) -> None:
        if cause := self.of(popup.opener_id):
            self.note(popup.tab_id, cause)
        if trail := self._trails.get(popup.opener_id):
            self._trails[popup.tab_id] = copy(trail)
