"""Numbers each event, records it and passes it to the consoles."""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.page.inventory import Patch
from tabwarden.session.events import EVENT, Event, Logged, PagePatched, TabsChanged
from tabwarden.session.journal import Journal

_PATCH_OVERHEAD = 500
"""Reading any patch takes about as long as reading this many more bytes."""
_ALWAYS_QUICK = 150_000

MAX_BACKLOG = 10_000
MAX_UNWRITTEN_BYTES = 64 * 1024 * 1024
"""Beyond this only steps wait for room on the disk, and pages and logs go unrecorded."""

log = logging.getLogger(__name__)

Feed = asyncio.Queue[bytes | None]
"""Encoded events for one listener. None means that it fell too far behind and must start again."""


@dataclass
class _Chain:
    elements: dict[int, Element] = field(default_factory=dict)
    """Shared with the live page, so they cost no memory of their own."""
    first_cost: int = 0
    later_cost: int = 0


class Keyframes:
    """Has a page stored whole again now and then, so that redrawing it needs no long chain of patches.

    Redrawing costs at most about twice the page, and storing at most about twice its patches.
    """

    def __init__(self) -> None:
        self._chains: dict[int, _Chain] = {}

    def follow(self, event: PagePatched, size: int) -> PagePatched | None:
        """The whole page, if that should be stored in this patch's place. Follow it in turn."""
        patch = event.patch
        if patch.reset:
            self._chains[event.tab_id] = _Chain(first_cost=size)
        if not (chain := self._chains.get(event.tab_id)):
            return None
        for gone in patch.removed:
            chain.elements.pop(gone, None)
        chain.elements.update((element.id, element) for element in patch.elements)
        chain.later_cost += 0 if patch.reset else size + _PATCH_OVERHEAD
        if chain.later_cost <= max(chain.first_cost, _ALWAYS_QUICK):
            return None
        elements = list(chain.elements.values())
        whole = Patch.model_construct(reset=True, frames=patch.frames, elements=elements)
        return event.model_copy(update={"patch": whole})

    def forget(self, tab_ids: list[int]) -> None:
        for tab_id in tab_ids:
            self._chains.pop(tab_id, None)


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.seq = 0
        self._feeds: set[Feed] = set()
        self._keyframes = Keyframes()
        self._unwritten: deque[tuple[Event, bytes]] = deque()
        """What a full disk has not taken yet. A recording with holes in it could not be read."""
        self._unwritten_bytes = 0
        self._given_up: set[int] = set()
        """The tabs whose present page has outgrown that queue."""

    @property
    def unwritten(self) -> list[bytes]:
        return [encoded for _, encoded in self._unwritten]

    def emit(self, event: Event, *, durable: bool = False) -> None:
        """A `durable` event must reach the disk, or the call that depends on it is refused."""
        self.seq += 1
        event.seq, event.at = self.seq, time.time()
        encoded = EVENT.dump_json(event, exclude_none=True)
        was_writing = not self._unwritten
        if not durable:
            self._queue(*self._as_stored(event, encoded))
        try:
            self._write_queue()
            if durable:
                self.journal.append(event, encoded, durable=True)
        except sqlite3.Error as error:
            problem = f"The recording {self.journal.path} cannot be written ({error}). Free some disk space."
            if durable:
                raise Refused("not_recorded", f"{problem} Nothing runs unrecorded.") from error
            if was_writing:
                log.warning(problem)
        for feed in list(self._feeds):
            if feed.qsize() < MAX_BACKLOG:
                feed.put_nowait(encoded)
            else:
                feed.put_nowait(None)
                self._feeds.remove(feed)

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._write_queue()
        self.journal.close()

    def _queue(self, event: Event, encoded: bytes) -> None:
        is_full = self._unwritten_bytes > MAX_UNWRITTEN_BYTES
        if isinstance(event, PagePatched):
            # A patch means nothing without those before it.
            if is_full or (event.tab_id in self._given_up and not event.patch.reset):
                self._given_up.add(event.tab_id)
                return
            self._given_up.discard(event.tab_id)
        if not (is_full and isinstance(event, Logged)):
            self._unwritten.append((event, encoded))
            self._unwritten_bytes += len(encoded)

    def _write_queue(self) -> None:
        while self._unwritten:
            self.journal.append(*self._unwritten[0])
            self._unwritten_bytes -= len(self._unwritten.popleft()[1])

    def _as_stored(self, event: Event, encoded: bytes) -> tuple[Event, bytes]:
        if isinstance(event, TabsChanged):
            self._keyframes.forget(event.removed)
        elif isinstance(event, PagePatched) and (whole := self._keyframes.follow(event, len(encoded))):
            return self._as_stored(whole, EVENT.dump_json(whole, exclude_none=True))
        return event, encoded

    @contextmanager
    def feed(self) -> Iterator[Feed]:
        feed = Feed()
        self._feeds.add(feed)
        try:
            yield feed
        finally:
            self._feeds.discard(feed)
