"""The bridge's copy of one attached tab's page, and the way to ask that page about its elements."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar
from weakref import WeakSet

from tabwarden.browser.connection import Connection
from tabwarden.browser.documents import Document, Reading, RefNumbers
from tabwarden.browser.offered_links import OfferedLinks
from tabwarden.browser.page_tools import ToolListing
from tabwarden.browser.touches import Touches
from tabwarden.collector import collector_paused
from tabwarden.errors import BrowserFailed, Refused
from tabwarden.page.element import Element
from tabwarden.page.entries import Entries
from tabwarden.page.inventory import TOP_FRAME, ChangeLog, Frame, Inventory, Patch
from tabwarden.page.messages import Message
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.commands import EndWatch, FrameDelta, Sync
from tabwarden.protocol.events import PartWalked
from tabwarden.protocol.input import ElementAddress, Point, ScrolledBox
from tabwarden.protocol.messages import ElementOperation, PageOperation, R, TabCommand
from tabwarden.protocol.page import Matching, Search
from tabwarden.session.events import PagePatched
from tabwarden.session.recorder import Recorder

T = TypeVar("T")
_BULKY, _HUGE = 4 << 20, 50_000
"""Characters of a sync's answer, and elements of a page, from which they take a quarter of a second."""
_KEPT_ACTIONS = 20
_PAUSES_BETWEEN_PAGES = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
"""Seconds. For a moment after one page has gone, Chrome does not know of the next."""


@dataclass
class Trace:
    """What the page saw during an action, by element id."""

    causes: dict[int, str] = field(default_factory=dict)
    scrolled: dict[int, ScrolledBox] = field(default_factory=dict)
    invalid: dict[int, str] = field(default_factory=dict)
    """The browser's message about each field that kept a form from being sent."""
    moved_itself: bool = False


class PastAction(NamedTuple):
    id: int
    agent: str
    words: str
    was_confirmed: bool


class Mirror:
    def __init__(
        self, tab_id: int, connection: Connection, recorder: Recorder, ids: RefNumbers, links: OfferedLinks
    ) -> None:
        self.tab_id = tab_id
        self.page = Inventory()
        self.entries = Entries(self.page)
        self.lock = asyncio.Lock()
        """Held by the one step that is working in the tab."""
        self.dirty = asyncio.Event()
        """Set when the page says that it may have changed since the last sync."""
        self.replaced = asyncio.Event()
        """Set when the tab has a new page."""
        self.traffic: Counter[str] = Counter()
        """Full walks of the top document, and elements received."""
        self.tools = ToolListing()
        self.touches = Touches()
        self.actions: deque[PastAction] = deque(maxlen=_KEPT_ACTIONS)
        self.pdfs: set[str] = set()
        """Those of its documents that are one."""
        self.is_outlived = False
        """The browser or the extension has restarted, and so knows of no hold or approval for this tab."""
        self.is_detached = False
        """The tab was given back to the person. Any command that named it would attach it again."""
        self.link = connection.link_of(tab_id)
        self._recorder, self._ids = recorder, ids
        self._links = links
        self._documents: dict[str, Document] = {}
        self._readings: dict[tuple[str, int], Reading] = {}
        """By document and sync, those under way."""
        self._logs: WeakSet[ChangeLog] = WeakSet()
        self._syncing = asyncio.Lock()

    @property
    def is_unseen(self) -> bool:
        """The person may have used the tab since a call last looked at it, so nothing of it is recorded."""
        return self.tab_id in self._recorder.disclosure.unseen

    @is_unseen.setter
    def is_unseen(self, unseen: bool) -> None:
        tab_ids = self._recorder.disclosure.unseen
        (tab_ids.add if unseen else tab_ids.discard)(self.tab_id)

    def change_log(self) -> ChangeLog:
        """Follows the page from now, for as long as the caller keeps it."""
        log = ChangeLog(self.page)
        self._logs.add(log)
        return log

    async def send(self, command: TabCommand[R]) -> R:
        """To this tab."""
        # A link that comes back may be another run's, so the wait for it comes before the checks.
        await self.link.require()
        self._require_attached()
        if self.is_outlived:
            raise Refused("changed", "The browser or its extension restarted meanwhile. Browse again.")
        command.tab_id = self.tab_id
        return await self.link.send(command)

    def _require_attached(self) -> None:
        if self.is_detached:
            raise Refused("no_tab", f"The operator took back tab {self.tab_id}.")

    async def end_watch(self) -> None:
        await self.link.post(EndWatch(tab_id=self.tab_id))

    async def sync(self, *, sweep: bool = False, fresh: bool = False, trace: bool = False) -> Trace:
        """`sweep` also looks for what CSS changed with no event to show for it. `fresh` walks anew."""
        return self._trace(await self._sync(Sync(known={}, sweep=sweep, fresh=fresh, trace=trace)))

    async def match(self, searches: dict[str, Search]) -> dict[str, list[Element]]:
        """What a search of each of some documents finds, however often they redraw."""
        asking = (self.send(Matching(document=name, search=search)) for name, search in searches.items())
        matched = dict(zip(searches, await asyncio.gather(*asking), strict=True))
        if not all(self.element(name, node) for name, nodes in matched.items() for node in nodes):
            deltas = await self._sync(Sync(known={}, searches=searches))
            matched |= {delta.document: delta.matched for delta in deltas if delta.matched is not None}
        # What even that sync did not bring in is no part of the inventory.
        return {
            name: [element for node in nodes if (element := self.element(name, node))]
            for name, nodes in matched.items()
        }

    async def _sync(self, command: Sync) -> list[FrameDelta]:
        async with self._syncing:
            self.dirty.clear()
            for pause in (*_PAUSES_BETWEEN_PAGES, None):
                self._readings.clear()
                command.known = {name: document.version for name, document in self._documents.items()}
                try:
                    deltas = await self.send(command)
                    break
                except Refused as refusal:
                    if refusal.reason in ("unavailable", "too_large"):
                        self._absorb([], {})
                    if refusal.reason != "stale" or pause is None:
                        raise
                    await asyncio.sleep(pause)
            with collector_paused():
                readings = {delta.document: await self._read(delta) for delta in deltas}
                self._require_attached()
                self._absorb(deltas, readings)
            self._note_messages(deltas)
            self._note_late_changes(deltas)
            return deltas

    def _reading_of(self, told: FrameDelta | PartWalked) -> Reading:
        document = self._documents.get(told.document) or Document(self._ids)
        reading = self._readings.setdefault((told.document, told.sync), Reading(document))
        reading.document.number_up_to(told.last_id)
        return reading

    def read_part(self, part: PartWalked) -> None:
        """While the page walks on. Nothing counts until the sync's answer has come."""
        if self._syncing.locked():
            reading = self._reading_of(part)
            reading.add(part.elements)
            reading.parts += 1

    async def _read(self, delta: FrameDelta) -> Reading:
        reading = self._reading_of(delta)
        if reading.parts != delta.parts:
            raise BrowserFailed("A part of the page's description was lost on its way. Look again.")
        if len(delta.elements) > _BULKY:
            # In a thread, so that it holds up nobody else.
            await asyncio.to_thread(reading.add, delta.elements)
        else:
            reading.add(delta.elements)
        return reading

    async def aside(self, read: Callable[[], T]) -> T:
        """For work that only reads the page, and is long if the page is huge. No sync comes meanwhile."""
        if len(self.page) < _HUGE:
            return read()
        async with self._syncing:
            return await asyncio.to_thread(read)

    def _absorb(self, deltas: list[FrameDelta], readings: dict[str, Reading]) -> None:
        self._readings.clear()
        top = self.page.top
        patch = Patch(frames=[], reset=(top and top.document) != (deltas[0].document if deltas else None))
        if patch.reset:
            self.note_move(deltas[0].url if deltas else "")
            self._documents = {}
            self.replaced.set()
        self.pdfs = {delta.document for delta in deltas if delta.is_pdf}
        placed: dict[str, Frame] = {}
        # Frames come in the order of their ids, and a parent's id is lower than its children's.
        for delta in deltas:
            if frame := self._absorb_frame(delta, readings[delta.document], placed, patch):
                placed[frame.document] = frame
        for name in self._documents.keys() - placed.keys():
            patch.removed += self._documents.pop(name).nodes
        patch.frames = list(placed.values())
        if patch.reset or patch.elements or patch.removed or patch.frames != list(self.page.frames.values()):
            for log in self._logs:
                log.note(patch)
            self.entries.note_patch(patch)
            self.page.apply(patch)
            self._links.note(self.tab_id, self.page, patch.elements)
            encoded = [record for name in placed for record in readings[name].encoded.values()]
            self._recorder.emit(
                PagePatched.model_construct(tab_id=self.tab_id, patch=patch), elements=encoded
            )

    def _note_messages(self, deltas: list[FrameDelta]) -> None:
        """What came and went while the person had the tab is theirs."""
        frames = {frame.document: frame for frame in self.page.frames.values()}
        for delta in deltas:
            if not delta.messages or delta.document not in frames:
                continue
            id_of = self._documents[delta.document].id_of
            addresses = tuple(frame.address for frame in self.page.ancestry_of_frame(delta.frame_id))
            for seen in delta.messages:
                message = Message(
                    key=(delta.document, seen.serial),
                    addresses=addresses,
                    element_id=id_of(seen.node),
                    holder_id=id_of(seen.holder),
                    role=seen.role,
                    text=seen.text,
                    state=seen.state,
                    is_new=seen.is_new and not self.is_unseen,
                )
                for log in self._logs:
                    log.messages.note(message)

    def _note_late_changes(self, deltas: list[FrameDelta]) -> None:
        for delta in deltas:
            if delta.late and (document := self._documents.get(delta.document)):
                for log in self._logs:
                    log.late |= {document.id_of(change.node): change.action for change in delta.late}

    def note_move(self, url: str) -> None:
        """A move to another site between calls may be the person's doing."""
        if not self.lock.locked() and origin_of(self.page.url) not in (None, origin_of(url)):
            self.is_unseen = True

    def _absorb_frame(
        self, delta: FrameDelta, reading: Reading, placed: dict[str, Frame], patch: Patch
    ) -> Frame | None:
        host, origin = None, origin_of(delta.origin) or origin_of(delta.url)
        if delta.frame_id != TOP_FRAME:
            parent = placed.get(delta.parent or "")
            host = self._documents[parent.document].id_of(delta.host) if parent else 0
            if not parent or host not in self._documents[parent.document].nodes:
                return None
            origin = origin or parent.origin
        document = self._documents[delta.document] = reading.document
        patch.elements += reading.elements.values()
        patch.removed += document.absorb(delta, reading)
        self.traffic.update(walks=delta.walked and host is None, received=len(reading.elements))
        return Frame(
            id=delta.frame_id,
            document=delta.document,
            url=delta.url,
            origin=origin or delta.url,
            root=document.id_of(delta.root),
            host=host,
        )

    def _trace(self, deltas: list[FrameDelta]) -> Trace:
        trace = Trace(moved_itself=bool(deltas and deltas[0].moved_itself))
        for delta in deltas:
            if document := self._documents.get(delta.document):
                trace.causes |= {document.id_of(n): cause for n, cause in (delta.causes or {}).items()}
                trace.scrolled |= {document.id_of(box.node): box for box in delta.scrolled or ()}
                trace.invalid |= {document.id_of(found.node): found.message for found in delta.invalid or ()}
        return trace

    def address_of(self, element: Element, point: Point | None = None) -> ElementAddress:
        for name, document in self._documents.items():
            if element.id in document.nodes:
                return ElementAddress(document=name, node=document.nodes[element.id], point=point)
        raise Refused("stale", f"{element.ref} has left the page. Find it again.")

    def element(self, document: str, node: int | None) -> Element | None:
        known = self._documents.get(document)
        return self.page.elements.get(known.id_of(node)) if known else None

    async def ask(self, frame: Frame, operation: PageOperation[R]) -> R:
        # Several frames may be asked the same at once.
        addressed = operation.model_copy()
        addressed.document = frame.document
        return await self.send(addressed)

    async def ask_about(self, element: Element, operation: ElementOperation[R]) -> R:
        address = self.address_of(element)
        operation.document, operation.node = address.document, address.node
        return await self.send(operation)

    async def ask_for_elements(
        self, frames: list[Frame], operation: PageOperation[list[int]]
    ) -> list[Element]:
        """For a question that each frame answers with a list of its nodes."""
        answers = await asyncio.gather(*(self.ask(frame, operation) for frame in frames))
        found = (self.element(f.document, n) for f, nodes in zip(frames, answers, strict=True) for n in nodes)
        return [element for element in found if element]
