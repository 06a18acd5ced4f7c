"""Numbers each event, passes it to the consoles, and records what a step needs and may be kept."""

import asyncio
import logging
import sqlite3
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from tabwarden.errors import Refused
from tabwarden.session.buffer import BrowserBuffer
from tabwarden.session.disclosure import Disclosure
from tabwarden.session.events import (
    ActionBegun,
    ActionEnded,
    Event,
    Logged,
    PagePatched,
    StepEvent,
    StepFinished,
    StepPlanned,
    TabsChanged,
    ToolsListed,
    encode,
    step_of,
)
from tabwarden.session.journal import Journal, inflate

MAX_BACKLOG = 10_000
MAX_UNWRITTEN_BYTES = 64 * 1024 * 1024
"""Beyond this only steps wait for room on the disk, and pages and logs go unrecorded."""

log = logging.getLogger(__name__)

Feed = asyncio.Queue[bytes | None]
"""Encoded events for one listener. None means that it fell too far behind and must start again."""


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.seq = 0
        self.disclosure = Disclosure()
        self._buffer = BrowserBuffer(self.disclosure)
        self._feeds: set[Feed] = set()
        self._open_steps: dict[int | None, dict[int, bytes]] = {}
        """Of each, by number, the events of which less was recorded. A console must show it all."""
        self._unwritten: deque[tuple[Event, bytes]] = deque()
        """What a full disk has not taken yet. A recording with holes in it could not be read."""
        self._unwritten_bytes = 0

    def emit(self, event: Event, *, durable: bool = False, elements: list[bytes] | None = None) -> None:
        """A `durable` event must reach the disk, or the call that depends on it is refused."""
        was_writing = not self._unwritten
        if isinstance(event, StepEvent | ActionBegun | ActionEnded):
            self._queue_pages()
            self._queue_anew(self._buffer.take_rest())
        encoded = encode(self._stamp(event), elements)
        if not durable:
            self._keep(event, encoded)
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
        self._publish(encoded)

    def close(self) -> None:
        self._queue_pages(self._buffer.in_doubt(self.disclosure.tabs))
        with suppress(sqlite3.Error):
            self._write_queue()
        self.journal.close()

    def _stamp(self, event: Event) -> Event:
        self.seq += 1
        event.seq, event.at = self.seq, time.time()
        return event

    def _keep(self, event: Event, encoded: bytes) -> None:
        if isinstance(event, StepPlanned):
            self._open_steps.setdefault(event.step, {})
        match event:
            case PagePatched():
                self._buffer.add_patch(event, encoded)
            case ToolsListed():
                self._buffer.add_tools(event)
            case Logged():
                self._queue_anew(self._buffer.add_log(event))
            case TabsChanged():
                self._queue_pages(self._buffer.in_doubt(event.removed))
                self._queue_anew(self._buffer.take_logs(event.removed if self._open_steps else ()))
                self._queue_anew(self._buffer.add_tabs(event))
            case StepFinished():
                self._buffer.note_result(event)
                self._open_steps.pop(event.step, None)
                self._queue(event, encoded)
            case _ if (kept := self.disclosure.of_event(event)) is not event:
                self._open_steps.get(step_of(event), {})[event.seq] = encoded
                self._queue(kept, encode(kept))
            case _:
                self._queue(event, encoded)

    @property
    def _is_full(self) -> bool:
        return self._unwritten_bytes > MAX_UNWRITTEN_BYTES

    def _queue_pages(self, tab_ids: list[int] | None = None) -> None:
        """With no room they stay in the buffer, which loses how they were meanwhile and nothing else."""
        for event, encoded, is_blank in () if self._is_full else self._buffer.take_pages(tab_ids):
            self._queue(event, encoded)
            if is_blank:
                # The page needs a number of its own, in case its site is allowed later.
                self.emit(self._buffer.restated(event.tab_id))

    def _queue_anew(self, events: Iterable[Event]) -> None:
        """Under new numbers: whoever follows a growing recording reads on from the last that it saw."""
        for event in events:
            if not (self._is_full and isinstance(event, Logged)):
                self._queue(self._stamp(event), encode(event))

    def _queue(self, event: Event, encoded: bytes) -> None:
        self._unwritten.append((event, encoded))
        self._unwritten_bytes += len(encoded)

    def _write_queue(self) -> None:
        while self._unwritten:
            self.journal.append(*self._unwritten[0])
            self._unwritten_bytes -= len(self._unwritten.popleft()[1])

    def _publish(self, encoded: bytes) -> None:
        for feed in list(self._feeds):
            if feed.qsize() < MAX_BACKLOG:
                feed.put_nowait(encoded)
            else:
                feed.put_nowait(None)
                self._feeds.remove(feed)

    def past(self, tab_ids: Iterable[int]) -> Iterator[bytes]:
        """What a console needs to catch up, with the pages of these tabs. It is all selected at once."""
        journal = self.journal
        in_full = {seq: encoded for events in self._open_steps.values() for seq, encoded in events.items()}
        rows = journal.rows("kind != 'page_patched'")
        return chain(
            (in_full.get(row.seq) or inflate(journal.path, row) for row in rows),
            *[journal.page_at(tab_id, self.seq) for tab_id in tab_ids],
            [in_full.get(event.seq, encoded) for event, encoded in self._unwritten],
            self._buffer.present(),
        )

    @contextmanager
    def feed(self) -> Iterator[Feed]:
        feed = Feed()
        self._feeds.add(feed)
        try:
            yield feed
        finally:
            self._feeds.discard(feed)
