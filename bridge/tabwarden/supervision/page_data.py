"""What each page has fetched and sent, from which a write's "before" is taken."""

import asyncio
import base64
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from tabwarden.browser.connection import Connection
from tabwarden.browser.tabs import Browser
from tabwarden.collector import collector_paused
from tabwarden.errors import CallError
from tabwarden.page.entries import Entries
from tabwarden.page.surroundings import Surroundings, surroundings_of
from tabwarden.policy.changes.background import is_background
from tabwarden.policy.changes.documents import Document, parse
from tabwarden.policy.changes.reduction import Reduction, reduce
from tabwarden.policy.writes import Write
from tabwarden.protocol.commands import FetchedData, FetchedResponse
from tabwarden.protocol.events import EntriesLogged, LogEntry, TabClosed

T = TypeVar("T")
_MAX_DOCUMENTS = 40
_MAX_BYTES = 24 << 20
_MAX_AWAITED = 50


@dataclass(eq=False)
class _Known:
    at: float
    size: int
    document: Document


@dataclass
class _PageData:
    page: str
    """The document whose data it is."""
    known: list[_Known] = field(default_factory=list)
    """The newest first."""
    fetched: int = 0
    """The number of the last response that the browser has handed over."""

    def take(self, responses: list[FetchedResponse]) -> None:
        for response in (each for each in responses if each.number > self.fetched):
            self.fetched = response.number
            if (tree := parse(base64.b64decode(response.body).decode(errors="replace"))) is not None:
                document = Document(response.method, response.url, tree, is_response=True)
                self.add(_Known(response.at, len(response.body), document))

    def add(self, known: _Known) -> None:
        self.known = sorted([known, *self.known], key=lambda each: -each.at)
        if len(self.known) > _MAX_DOCUMENTS:
            # A page that polls must not push out the rest.
            times = Counter(each.document.segments for each in self.known)
            self.known.remove(max(reversed(self.known), key=lambda each: times[each.document.segments]))
        while sum(each.size for each in self.known[1:]) > _MAX_BYTES:
            self.known.pop()


def is_failure(answer: LogEntry) -> bool:
    return not answer.status or answer.status >= 400


@dataclass(eq=False)
class Outgoing:
    """One write, with its page as it was when the write began. The page may change or go while it waits."""

    write: Write
    _page: Surroundings
    _data: _PageData
    _entries: Entries | None
    _connection: Connection
    _awaited: "deque[Outgoing]"
    answer: asyncio.Future[LogEntry] = field(default_factory=asyncio.Future)
    """The server's, if that is seen."""
    is_background: bool = False
    began: float = field(default_factory=time.time)
    _known: _Known | None = None

    async def reduce(self) -> Reduction:
        write, data = self.write, self._data
        # A page that is being left answers nothing.
        if write.resource != "Document":
            with suppress(CallError):
                data.take(await self._connection.send(FetchedData(tab_id=write.tab_id, after=data.fetched)))
        known = [each.document for each in data.known if each.at <= write.started_at]

        def read() -> Reduction:
            reduction = reduce(write.document, self._page, known, time.time())
            self.is_background = is_background(reduction, known, time.time(), is_habitual=write.habitual)
            return reduction

        return await self.aside(read)

    async def aside(self, work: Callable[[], T]) -> T:
        """For work that only reads, and is long if the write is."""
        if not self.write.is_bulky:
            return work()
        with collector_paused():
            return await asyncio.to_thread(work)

    def await_answer(self) -> None:
        if not self.write.messages:
            self._awaited.append(self)

    def remember(self, reduction: Reduction | None = None) -> None:
        """What it sent is the next write's "before", unless the server turns it down."""
        write = self.write
        document = reduction.afterwards if reduction else write.document
        if document.tree is not None and not write.messages:
            self._known = _Known(min(write.started_at, time.time()), len(write.body), document)
            self._data.add(self._known)
            self.answer.add_done_callback(
                lambda answer: self.forget() if is_failure(answer.result()) else None
            )
        if self._entries and reduction and reduction.has_inputs and not self.is_background:
            self._entries.note_sent(reduction.page.inputs)

    def forget(self) -> None:
        self._data.known = [other for other in self._data.known if other is not self._known]
        if self in self._awaited:
            self._awaited.remove(self)


def _likeness(answer: LogEntry, outgoing: Outgoing) -> tuple[bool, bool]:
    """Answers may overtake each other. A request that was started anew after its hold has another id."""
    return outgoing.write.chain == answer.chain, outgoing.write.resource == answer.resource


class PageData:
    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._tabs: dict[int, _PageData] = {}
        self._awaited: deque[Outgoing] = deque(maxlen=_MAX_AWAITED)
        browser.connection.on(EntriesLogged, self._note_answers)
        browser.connection.on(TabClosed, lambda closed: self._tabs.pop(closed.tab_id, None) and None)

    def outgoing(self, write: Write, *, with_page: bool = True) -> Outgoing:
        mirror = self._browser.mirrors.get(write.tab_id)
        top = mirror.page.top if mirror else None
        page = (
            surroundings_of(mirror.page, mirror.entries) if mirror and top and with_page else Surroundings()
        )
        data, document = self._tabs.get(write.tab_id), top.document if top else ""
        if not data or data.page != document:
            data = self._tabs[write.tab_id] = _PageData(document)
        page = page.as_posted() if write.from_posted_page else page
        return Outgoing(
            write, page, data, mirror.entries if mirror else None, self._browser.connection, self._awaited
        )

    def _note_answers(self, logged: EntriesLogged) -> None:
        for entry in logged.entries if self._awaited else ():
            # One that was denied ends as aborted too, and its entry may come after a later one's release.
            if entry.kind == "network" and (entry.status or "ABORTED" not in (entry.error or "ABORTED")):
                request = (logged.tab_id, entry.method, entry.text)
                own = (o for o in self._awaited if (o.write.tab_id, o.write.method, o.write.url) == request)
                if outgoing := max(own, key=partial(_likeness, entry), default=None):
                    self._awaited.remove(outgoing)
                    outgoing.answer.set_result(entry)
