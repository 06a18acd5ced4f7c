"""What tabs have done since the last step, merged in memory until a step needs it recorded.

So a page that nobody acts on adds nothing to the recording, and holds no more memory than its own size.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tabwarden.page.element import Element
from tabwarden.page.inventory import Frame, Patch
from tabwarden.policy.sites import origin_only
from tabwarden.protocol.events import LogEntry
from tabwarden.session.disclosure import Disclosure
from tabwarden.session.events import (
    LATE_SECONDS,
    Event,
    Logged,
    PagePatched,
    StepFinished,
    Tab,
    TabsChanged,
    ToolsListed,
    encode,
)
from tabwarden.session.state import MAX_LOG

_PATCH_OVERHEAD = 500
"""Reading any patch takes about as long as reading this many more bytes."""
_ALWAYS_QUICK = 150_000
_MAX_TOOL_LISTS = 20
_MAX_ORIGINS = 50


class PageBuffer:
    """Merges a page's patches. The result has the last one's number, by which a console asks for it.

    Now and then it gives the page whole, so that redrawing needs no long chain of patches. Redrawing
    costs at most about twice the page, and storing at most about twice its patches.
    """

    def __init__(self) -> None:
        self._elements: dict[int, Element] = {}
        """Shared with the live page, so they cost no memory of their own."""
        self._before: dict[int, Element | None] | None = None
        """Each changed element as it is stored. None if the page must be stored whole."""
        self._latest: PagePatched | None = None
        self._only: bytes | None = None
        """The latest patch, encoded, if there is nothing to merge it with."""
        self._is_blank = False
        self._first_cost = self._later_cost = 0

    @property
    def frames(self) -> list[Frame]:
        """Empty if nothing waits."""
        return self._latest.patch.frames if self._latest else []

    def add(self, event: PagePatched, encoded: bytes) -> None:
        patch, elements = event.patch, self._elements
        if patch.reset:
            elements.clear()
            self._before = None
        if (before := self._before) is not None:
            for gone in patch.removed:
                if before.setdefault(gone, elements.get(gone)) is None:
                    del before[gone]
            for element in patch.elements:
                before.setdefault(element.id, elements.get(element.id))
        for gone in patch.removed:
            elements.pop(gone, None)
        elements.update((element.id, element) for element in patch.elements)
        self._only = encoded if patch.reset or (self._latest is None and before is not None) else None
        self._latest = event

    def peek(self) -> tuple[PagePatched, bytes] | None:
        if self._latest is None:
            return None
        if self._only:
            return self._latest, self._only
        before, elements = self._before, self._elements
        if before is None:
            return self._patch(True, elements.values(), [])
        changed = (elements[i] for i, old in before.items() if i in elements and elements[i] != old)
        return self._patch(False, changed, [i for i in before if i not in elements])

    def take(self) -> tuple[PagePatched, bytes] | None:
        if not (taken := self.peek()):
            return None
        self._later_cost += len(taken[1]) + _PATCH_OVERHEAD
        if not taken[0].patch.reset and self._later_cost > max(self._first_cost, _ALWAYS_QUICK):
            taken = self._patch(True, self._elements.values(), [])
        if taken[0].patch.reset:
            self._first_cost, self._later_cost = len(taken[1]), 0
        self._before, self._latest, self._only, self._is_blank = {}, None, None, False
        return taken

    def take_blank(self) -> tuple[PagePatched, bytes] | None:
        """Says only that the stored page is gone. The page itself goes on waiting."""
        if self._latest is None or self._is_blank:
            return None
        blank = self._latest.model_copy(update={"patch": Patch(reset=True, frames=[])})
        self._before, self._only, self._is_blank = None, None, True
        return blank, encode(blank)

    def _patch(self, reset: bool, elements: Iterable[Element], gone: list[int]) -> tuple[PagePatched, bytes]:
        assert self._latest
        frames = self._latest.patch.frames
        patch = Patch.model_construct(reset=reset, frames=frames, elements=list(elements), removed=gone)
        event = self._latest.model_copy(update={"patch": patch})
        return event, encode(event)


@dataclass
class _TabBuffer:
    page: PageBuffer = field(default_factory=PageBuffer)
    log: deque[LogEntry] = field(default_factory=lambda: deque(maxlen=MAX_LOG))
    tools: deque[ToolsListed] = field(default_factory=lambda: deque(maxlen=_MAX_TOOL_LISTS))
    """The last of each run that has one cause."""
    origins: deque[str] = field(default_factory=lambda: deque(maxlen=_MAX_ORIGINS))
    """Where the tab has been."""
    step_ended: float = -math.inf
    is_in_doubt: bool = False
    """Its last action showed no effect in time, so a replay must go by what the page did afterwards."""


class BrowserBuffer:
    def __init__(self, disclosure: Disclosure) -> None:
        self._disclosure = disclosure
        self._buffers: dict[int, _TabBuffer] = {}
        self._stored: dict[int, Tab] = {}
        self._changed: set[int] = set()

    def _of(self, tab_id: int) -> _TabBuffer:
        if tab_id not in self._buffers:
            self._buffers[tab_id] = _TabBuffer()
        return self._buffers[tab_id]

    def add_patch(self, event: PagePatched, encoded: bytes) -> None:
        self._of(event.tab_id).page.add(event, encoded)

    def add_tools(self, event: ToolsListed) -> None:
        lists = self._of(event.tab_id).tools
        if lists and lists[-1].step == event.step:
            lists.pop()
        lists.append(event)

    def add_log(self, event: Logged) -> list[Event]:
        """Returns what cannot wait: the log comes late, and part of it tells how the last step went."""
        if self._disclosure.is_personal(event.tab_id):
            return []
        buffer = self._of(event.tab_id)
        buffer.log += event.entries
        is_owed = (
            entry.at <= buffer.step_ended + (LATE_SECONDS if entry.is_failure else 0)
            for entry in event.entries
        )
        return [*self._take_log(event.tab_id)] if any(is_owed) else []

    def add_tabs(self, event: TabsChanged) -> list[Event]:
        """Returns what cannot wait: a tab that changes hands, or closes while it is held."""
        tabs, is_urgent = self._disclosure.tabs, False
        for tab in event.changed:
            is_urgent |= tab.holder != (tabs[tab.id].holder if tab.id in tabs else None)
            tabs[tab.id] = tab
            self._changed.add(tab.id)
            if tab.holder and (origin := origin_only(tab.url)) not in self._of(tab.id).origins:
                self._of(tab.id).origins.append(origin)
        for tab_id in event.removed:
            gone = tabs.pop(tab_id, None)
            is_urgent |= bool(self._buffers.pop(tab_id, None) or (gone and gone.holder))
            self._disclosure.unseen.discard(tab_id)
            (self._changed.add if tab_id in self._stored else self._changed.discard)(tab_id)
        return [*self._take_tabs()] if is_urgent else []

    def note_result(self, event: StepFinished) -> None:
        if buffer := self._buffers.get(event.reply.tab_id or 0):
            buffer.step_ended = event.at
            if event.reply.effect or event.reply.navigation:
                buffer.is_in_doubt = event.reply.effect not in ("confirmed", None)

    def take_pages(self, tab_ids: Iterable[int] | None = None) -> Iterator[tuple[PagePatched, bytes, bool]]:
        """Each with whether it only stands in for a page whose site is not allowed."""
        for tab_id in self._buffers if tab_ids is None else tab_ids:
            page = self._buffers[tab_id].page
            is_allowed = not page.frames or self._disclosure.is_allowed(page.frames[0].address)
            if self._disclosure.is_personal(tab_id):
                continue
            if taken := page.take() if is_allowed else page.take_blank():
                yield *taken, not is_allowed

    def restated(self, tab_id: int) -> PagePatched:
        """A patch that changes nothing."""
        return PagePatched(tab_id=tab_id, patch=Patch(frames=self._buffers[tab_id].page.frames))

    def in_doubt(self, tab_ids: Iterable[int]) -> list[int]:
        return [tab_id for tab_id in tab_ids if tab_id in self._buffers and self._of(tab_id).is_in_doubt]

    def take_logs(self, tab_ids: Iterable[int]) -> Iterator[Logged]:
        for tab_id in tab_ids:
            if tab_id in self._buffers and not self._disclosure.is_personal(tab_id):
                yield from self._take_log(tab_id)

    def take_rest(self) -> Iterator[Event]:
        """All but the pages."""
        yield from self._take_tabs()
        yield from self.take_logs(self._buffers)
        for tab_id, buffer in self._buffers.items():
            if lists := [listed for listed in buffer.tools if self._disclosure.is_allowed(listed.origin)]:
                if self._disclosure.is_personal(tab_id):
                    continue
                yield from lists
                buffer.tools.clear()

    def _take_log(self, tab_id: int) -> Iterator[Logged]:
        """What came from a site that the tab passed through, and that nobody was allowed, is left out."""
        buffer = self._buffers[tab_id]
        if not buffer.log:
            return
        closed = {origin for origin in buffer.origins if not self._disclosure.is_allowed(origin)}
        entries = [
            self._disclosure.of_entry(entry)
            for entry in buffer.log
            if not closed or entry.resource == "Document" or origin_only(entry.source or "") not in closed
        ]
        buffer.log.clear()
        if entries:
            yield Logged(tab_id=tab_id, entries=entries)

    def _take_tabs(self) -> Iterator[TabsChanged]:
        tabs, changed, removed = self._disclosure.tabs, [], []
        # What may be said of a held tab can change while the tab does not.
        for tab_id in sorted(self._changed | self._buffers.keys()):
            stored = self._stored.get(tab_id)
            if tab_id not in tabs:
                removed += [tab_id] if self._stored.pop(tab_id, None) else []
                continue
            shown = self._disclosure.of_tab(tabs[tab_id])
            if stored and shown.holder and tab_id in self._disclosure.unseen:
                shown = shown.model_copy(update={"title": stored.title, "url": stored.url})
            if shown != stored:
                changed.append(shown)
                self._stored[tab_id] = shown
        self._changed.clear()
        if changed or removed:
            yield TabsChanged(changed=changed, removed=removed)

    def present(self) -> list[bytes]:
        """What brings a console from the end of the recording to how things really are."""
        tabs = self._disclosure.tabs
        update = TabsChanged(changed=[*tabs.values()], removed=[*self._stored.keys() - tabs.keys()])
        encoded = [encode(update)] if update.changed or update.removed else []
        for tab_id, buffer in self._buffers.items():
            encoded += map(encode, buffer.tools)
            encoded += [encode(Logged(tab_id=tab_id, entries=[*buffer.log]))] if buffer.log else []
            if (tab_id not in tabs or tabs[tab_id].holder) and (page := buffer.page.peek()):
                encoded.append(page[1])
        return encoded
