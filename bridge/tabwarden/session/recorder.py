"""Numbers each event, records it and passes it to the consoles."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tabwarden.errors import Refused
from tabwarden.session.events import EVENT, Event, PagePatched, TabsChanged
from tabwarden.session.journal import Journal
from tabwarden.session.keyframes import Keyframes

MAX_BACKLOG = 10_000

log = logging.getLogger(__name__)

Feed = asyncio.Queue[bytes | None]
"""Encoded events for one listener. None means that it fell too far behind and must start again."""


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.seq = 0
        self._feeds: set[Feed] = set()
        self._keyframes = Keyframes()

    def emit(self, event: Event, *, durable: bool = False) -> None:
        """A `durable` event must reach the disk, or the call that depends on it is refused."""
        self.seq += 1
        event.seq, event.at = self.seq, time.time()
        encoded = EVENT.dump_json(event, exclude_none=True)
        try:
            self.journal.append(*self._as_stored(event, encoded), durable=durable)
        except sqlite3.Error as error:
            problem = f"The recording {self.journal.path} cannot be written ({error}). Free some disk space."
            if durable:
                raise Refused("not_recorded", f"{problem} Nothing runs unrecorded.") from error
            log.error(problem)
        for feed in list(self._feeds):
            if feed.qsize() < MAX_BACKLOG:
                feed.put_nowait(encoded)
            else:
                feed.put_nowait(None)
                self._feeds.remove(feed)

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
