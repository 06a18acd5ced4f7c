"""The browser's tabs, kept current by its events, and a mirror of each one that is attached."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from tabwarden.browser.connection import Connection
from tabwarden.browser.documents import RefNumbers
from tabwarden.browser.link import Link
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.offered_links import OfferedLinks
from tabwarden.browser.throttle import EventThrottle
from tabwarden.browser.touches import BY_HAND
from tabwarden.browser.upkeep import keep_up
from tabwarden.errors import Refused
from tabwarden.policy.sites import BLANK
from tabwarden.protocol.commands import ReleaseTab
from tabwarden.protocol.events import (
    Connected,
    Disconnected,
    EntriesLogged,
    LogEntry,
    PageDirty,
    PageTouched,
    PartWalked,
    PopupOpened,
    PopupRecalled,
    TabClosed,
    TabInfo,
    TabsUpdated,
)
from tabwarden.session.events import LinkChanged, LinkState, Logged, Tab
from tabwarden.session.recorder import Recorder
from tabwarden.session.state import MAX_LOG


class Browser:
    def __init__(self, connection: Connection, recorder: Recorder, ids: RefNumbers) -> None:
        self.connection = connection
        self.tabs: dict[int, Tab] = {}
        self.mirrors: dict[int, Mirror] = {}
        self.given_back: set[int] = set()
        """Tabs that are the person's again. Nothing is read or recorded of one until it is attached anew."""
        self.logs: defaultdict[int, deque[LogEntry]] = defaultdict(lambda: deque(maxlen=MAX_LOG))
        self.ids = ids
        self.links = OfferedLinks()
        self.resumed = asyncio.Event()
        self.resumed.set()
        self._handed_over: Counter[int | None] = Counter()
        self._recorder, self._throttle = recorder, EventThrottle(recorder)
        self._left_unseen: dict[int, str] = {}
        self._followers: dict[int, asyncio.Task[None]] = {}
        connection.on(Connected, self._connected)
        connection.on(Disconnected, self._disconnected)
        connection.on(TabsUpdated, lambda updated: self._update(updated.changed, updated.removed))
        connection.on(PageDirty, self._mark_dirty)
        connection.on(PartWalked, self._read_part)
        connection.on(PageTouched, self._note_touch)
        connection.on(EntriesLogged, self._logged)
        self._popups: set[int] = set()
        connection.on(PopupOpened, lambda popup: self._popups.add(popup.tab_id))
        connection.on(TabClosed, lambda closed: self._popups.discard(closed.tab_id))
        connection.on(PopupRecalled, self._recall_popup)

    def tab(self, tab_id: int) -> Tab:
        if tab_id not in self.tabs:
            advice = "Browse to an address, or list the tabs and bind one."
            raise Refused("no_tab", f"Tab {tab_id} is closed, or never existed. {advice}")
        return self.tabs[tab_id]

    def as_recorded(self, tab: Tab) -> Tab:
        return self._recorder.disclosure.of_tab(tab)

    def attach(self, tab_id: int, holder: str, *, seen: bool | None = None) -> Mirror:
        """For TabAccess, which alone knows who may hold a tab. `seen`: its page is none of the person's."""
        tab, unseen = self.tab(tab_id), self._recorder.disclosure.unseen
        if seen is None and tab.holder is None:
            seen = tab.url in ("", BLANK)
        if seen is not None:
            (unseen.discard if seen else unseen.add)(tab_id)
        self._set_holder(tab_id, holder)
        self.given_back.discard(tab_id)
        if tab_id not in self.mirrors:
            self.mirrors[tab_id] = mirror = Mirror(
                tab_id, self.connection, self._recorder, self.ids, self.links
            )
            self._followers[tab_id] = asyncio.create_task(keep_up(mirror, self._is_private))
        return self.mirrors[tab_id]

    def give_back(self, tab_id: int) -> None:
        """For TabAccess too. Follow it with `detach`, which takes the debugger and the scripts away."""
        self._set_holder(tab_id, None)
        self.given_back.add(tab_id)

    async def detach(self, tab_id: int) -> None:
        if mirror := self.mirrors.pop(tab_id, None):
            mirror.is_detached = True
            self._followers.pop(tab_id).cancel()
        await self.connection.send(ReleaseTab(tab_id=tab_id))

    def _set_holder(self, tab_id: int, holder: str | None) -> None:
        if (tab := self.tab(tab_id)).holder != holder:
            self._emit([tab.model_copy(update={"holder": holder})], [])

    @property
    def paused(self) -> bool:
        return not self.resumed.is_set()

    def set_paused(self, paused: bool) -> None:
        (self.resumed.clear if paused else self.resumed.set)()
        if not paused:
            self._note_used(*self.mirrors)

    @contextmanager
    def handed_over(self, tab_id: int | None) -> Iterator[None]:
        self._handed_over[tab_id] += 1
        try:
            yield
        finally:
            self._handed_over[tab_id] -= 1
            self._note_used(tab_id)

    def _note_used(self, *tab_ids: int | None) -> None:
        """As the person hands tabs back."""
        for tab_id in tab_ids:
            if (mirror := self.mirrors.get(tab_id or 0)) and mirror.dirty.is_set():
                mirror.is_unseen = True

    def is_off_limits(self, tab_id: int) -> bool:
        """The person is working in it, so nothing is read from it or recorded of it."""
        return self.paused or self._handed_over[tab_id] > 0

    def is_persons(self, tab_id: int) -> bool:
        """Whether what the tab shows may be the person's doing."""
        return self.is_off_limits(tab_id) or self._recorder.disclosure.is_personal(tab_id)

    def _is_private(self, tab_id: int) -> bool:
        return self.is_off_limits(tab_id) or tab_id in self.given_back

    def close(self) -> None:
        self._throttle.catch_up()
        for follower in self._followers.values():
            follower.cancel()

    def _recall_popup(self, popup: PopupRecalled) -> None:
        """Unheard of, it would have no cause, and its writes would pass as the page's own."""
        if popup.tab_id not in self._popups and popup.opener_id in self.tabs:
            self.connection.announce(PopupOpened(tab_id=popup.tab_id, opener_id=popup.opener_id))

    def _connected(self, connected: Connected) -> None:
        link, tabs = self.connection.links[connected.link], connected.greeting.tabs
        self._note_link(link, "connected")
        surviving = set() if connected.is_new_run else {tab.id for tab in tabs}
        for mirror in self.mirrors.values() if connected.is_new_run else ():
            mirror.is_outlived |= link.owns(mirror.tab_id)
        self._update([], [tab_id for tab_id in filter(link.owns, self.tabs) if tab_id not in surviving])
        self._update(tabs, [])

    def _disconnected(self, event: Disconnected) -> None:
        self._note_link(self.connection.links[event.link], "stopped" if event.stopped else "lost")

    def _note_link(self, link: Link, state: LinkState) -> None:
        self._recorder.emit(
            LinkChanged(state=state, browser=link.browser, link=link.number, profile=link.profile)
        )

    def _update(self, reported: list[TabInfo], removed: list[int]) -> None:
        changed = []
        for tab in (Tab(**dict(info), profile=self.connection.link_of(info.id).profile) for info in reported):
            if known := self.tabs.get(tab.id):
                # Chrome forgets a tab's opener as soon as the person switches tabs.
                tab.holder, tab.opener_id = known.holder, known.opener_id or tab.opener_id
            if known and (mirror := self.mirrors.get(tab.id)):
                if tab.url != known.url:
                    mirror.note_move(tab.url)
                if self.is_off_limits(tab.id) and (tab.url, tab.title) != (known.url, known.title):
                    mirror.is_unseen = True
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
            for table in (self.tabs, self.mirrors, self._left_unseen, self.logs):
                table.pop(tab_id, None)
            self.given_back.discard(tab_id)
            if follower := self._followers.pop(tab_id, None):
                follower.cancel()
        self._throttle.tabs_changed(changed, removed, may_wait=may_wait)
        for tab_id in removed:
            self.connection.announce(TabClosed(tab_id=tab_id))

    def _mark_dirty(self, event: PageDirty) -> None:
        if mirror := self.mirrors.get(event.tab_id):
            mirror.dirty.set()

    def _read_part(self, part: PartWalked) -> None:
        if mirror := self.mirrors.get(part.tab_id):
            mirror.read_part(part)

    def _note_touch(self, event: PageTouched) -> None:
        if mirror := self.mirrors.get(event.tab_id):
            mirror.touches.note(BY_HAND)

    def _logged(self, event: EntriesLogged) -> None:
        if not (tab := self.tabs.get(event.tab_id)) or self._is_private(tab.id):
            return
        left = self._left_unseen.get(tab.id, tab.url)
        if entries := [entry for entry in event.entries if left == tab.url or entry.source != left]:
            self.logs[tab.id].extend(entries)
            self._throttle.logged(Logged(tab_id=tab.id, entries=entries))

    def forget_unseen_page(self, tab_id: int) -> None:
        """As a call leaves a page of the person's. Its last requests are logged only once it has gone."""
        left = self._left_unseen[tab_id] = self.tab(tab_id).url
        self.logs[tab_id] = deque((entry for entry in self.logs[tab_id] if entry.source != left), MAX_LOG)
