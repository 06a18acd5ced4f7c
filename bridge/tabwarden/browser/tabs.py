"""The browser's tabs, kept current by its events, and a mirror of each one that is held."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from tabwarden.browser.chatter import EventThrottle
from tabwarden.browser.connection import Connection, Message
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.ref_numbers import RefNumbers
from tabwarden.browser.upkeep import keep_up
from tabwarden.errors import Refused
from tabwarden.protocol.events import LogEntry
from tabwarden.session.events import LinkChanged, Logged, Tab
from tabwarden.session.recorder import Recorder
from tabwarden.session.state import MAX_LOG


class Browser:
    def __init__(self, link: Connection, recorder: Recorder, ids: RefNumbers) -> None:
        self.link = link
        self.name = ""
        self.platform = ""
        self.tabs: dict[int, Tab] = {}
        self.mirrors: dict[int, Mirror] = {}
        self.logs: defaultdict[int, deque[LogEntry]] = defaultdict(lambda: deque(maxlen=MAX_LOG))
        self.ids = ids
        self.run = ""
        """Names one run of the browser. Tab ids from another run mean nothing."""
        self.resumed = asyncio.Event()
        self.resumed.set()
        self._handed_over: Counter[int | None] = Counter()
        self._recorder, self._chatter = recorder, EventThrottle(recorder)
        self._followers: dict[int, asyncio.Task[None]] = {}
        link.on("up", self._connected)
        link.on("down", self._disconnected)
        link.on("tabs", lambda event: self._update(event.get("changed", []), event.get("removed", [])))
        link.on("stirred", self._stirred)
        link.on("log", self._logged)

    def tab(self, tab_id: int) -> Tab:
        if tab_id not in self.tabs:
            advice = "Browse to an address, or list the tabs and bind one."
            raise Refused("no_tab", f"Tab {tab_id} is closed, or never existed. {advice}")
        return self.tabs[tab_id]

    def hold(self, tab_id: int, holder: str) -> Mirror:
        """The first holder's name stays on a tab when the operator merely looks in."""
        tab = self.tab(tab_id)
        if tab.holder != holder and (tab.holder is None or holder != "operator"):
            self._emit([tab.model_copy(update={"holder": holder})], [])
        if tab_id not in self.mirrors:
            self.mirrors[tab_id] = mirror = Mirror(tab_id, self.link, self._recorder, self.ids)
            self._followers[tab_id] = asyncio.create_task(keep_up(mirror, self.is_off_limits))
        return self.mirrors[tab_id]

    async def release(self, tab_id: int) -> None:
        """Gives a tab back to the person: no holder, no debugger and no script."""
        self._emit([self.tab(tab_id).model_copy(update={"holder": None})], [])
        del self.mirrors[tab_id]
        self._followers.pop(tab_id).cancel()
        await self.link.request("release", tab_id=tab_id)

    @property
    def paused(self) -> bool:
        return not self.resumed.is_set()

    def set_paused(self, paused: bool) -> None:
        (self.resumed.clear if paused else self.resumed.set)()

    @contextmanager
    def handed_over(self, tab_id: int | None) -> Iterator[None]:
        self._handed_over[tab_id] += 1
        try:
            yield
        finally:
            self._handed_over[tab_id] -= 1

    def is_off_limits(self, tab_id: int) -> bool:
        """The person is working in it, so nothing is read from it or recorded of it."""
        return self.paused or self._handed_over[tab_id] > 0

    def close(self) -> None:
        self._chatter.catch_up()
        for follower in self._followers.values():
            follower.cancel()

    def _connected(self, greeting: Message) -> None:
        self.name, self.platform = greeting["browser"], greeting["platform"]
        self._recorder.emit(LinkChanged(state="connected", browser=self.name))
        surviving = {tab["id"] for tab in greeting["tabs"]} if greeting["run"] == self.run else set()
        self.run = greeting["run"]
        self._update([], [tab_id for tab_id in self.tabs if tab_id not in surviving])
        self._update(greeting["tabs"], [])

    def _disconnected(self, _: Message) -> None:
        self._recorder.emit(LinkChanged(state="stopped" if self.link.stopped else "lost", browser=self.name))

    def _update(self, reported: list[Message], removed: list[int]) -> None:
        changed = []
        for tab in map(Tab.model_validate, reported):
            if known := self.tabs.get(tab.id):
                # Chrome forgets a tab's opener as soon as the person switches tabs.
                tab.holder, tab.opener_id = known.holder, known.opener_id or tab.opener_id
            if tab != known:
                changed.append(tab)
        self._emit(changed, [tab_id for tab_id in removed if tab_id in self.tabs])

    def _emit(self, changed: list[Tab], removed: list[int]) -> None:
        if not changed and not removed:
            return
        # What a page can change at will may wait. A tab that comes, goes or changes hands may not.
        may_wait = not removed and all(
            tab.id in self.tabs and tab.holder == self.tabs[tab.id].holder for tab in changed
        )
        self.tabs |= {tab.id: tab for tab in changed}
        for tab_id in removed:
            for table in (self.tabs, self.mirrors, self.logs):
                table.pop(tab_id, None)
            if follower := self._followers.pop(tab_id, None):
                follower.cancel()
        self._chatter.tabs_changed(changed, removed, may_wait=may_wait)
        for tab_id in removed:
            self.link.announce("tabClosed", {"tabId": tab_id})

    def _stirred(self, event: Message) -> None:
        if mirror := self.mirrors.get(event["tabId"]):
            mirror.stirred.set()

    def _logged(self, event: Message) -> None:
        logged = Logged.model_validate(event)
        if logged.tab_id in self.tabs and not self.is_off_limits(logged.tab_id):
            self.logs[logged.tab_id].extend(logged.entries)
            self._chatter.logged(logged)
