"""The recording: one SQLite file of events for each session."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import ValidationError

from tabwarden.errors import TabwardenError
from tabwarden.polling import attempts
from tabwarden.session.events import EVENT, Event, PagePatched, StepFinished, StepPlanned, step_of
from tabwarden.session.files import APPLICATION_ID, FORMAT_VERSION, last_sound_step, marked_live, reading

MAX_EVENT_BYTES = 256 * 1024 * 1024

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    step INTEGER,
    tab INTEGER,
    reset INTEGER NOT NULL,  -- 1 for a page patch that starts afresh
    body BLOB NOT NULL       -- the event as zlib-compressed JSON
);
CREATE INDEX events_by_step ON events (step) WHERE step IS NOT NULL;
CREATE INDEX events_by_tab ON events (tab, reset) WHERE kind = 'page_patched';
COMMIT;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -128;  -- kilobytes: what is appended is seldom read again
PRAGMA fullfsync = ON;  -- on macOS a plain fsync stops short of the disk
"""
_PAGE = "kind = 'page_patched' AND tab = :tab"
_LAST_RESET = f"(SELECT max(seq) FROM events WHERE {_PAGE} AND reset = 1 AND seq <= :seq)"
_PAGE_AT = f"{_PAGE} AND reset IN (0, 1) AND seq BETWEEN {_LAST_RESET} AND :seq"
_SEAL_SECONDS = 2.0


class Row(NamedTuple):
    seq: int
    at: float
    kind: str
    step: int | None
    tab: int | None
    body: bytes


class Journal:
    def __init__(self, path: Path, database: sqlite3.Connection, resources: ExitStack) -> None:
        self.path = path
        self._database, self._resources = database, resources
        self._is_durable = False

    @classmethod
    def create(cls, path: Path) -> Self:
        # SQLite gives its companion files the same mode.
        path.touch(mode=0o600, exist_ok=False)
        with ExitStack() as stack:
            stack.enter_context(marked_live(path))
            database = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            database.executescript(_SCHEMA)
            stack.callback(_seal, database)
            return cls(path, database, stack.pop_all())

    @classmethod
    def open(cls, path: Path) -> Self:
        """For reading, also while a bridge is writing. Close it soon: that bridge needs it alone to end."""
        stack = ExitStack()
        return cls(path, stack.enter_context(reading(path)), stack)

    def close(self) -> None:
        self._resources.close()

    def append(self, event: Event, encoded: bytes, *, durable: bool = False) -> None:
        """Every event survives the bridge's death. A `durable` one also survives a power cut."""
        row = (
            event.seq,
            event.at,
            event.kind,
            step_of(event),
            getattr(event, "tab_id", None),
            isinstance(event, PagePatched) and event.patch.reset,
            zlib.compress(encoded, 1),
        )
        if durable != self._is_durable:
            self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._is_durable = durable
        self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def query(self, statement: str, **parameters: int) -> list[Any]:
        try:
            return self._database.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            step = last_sound_step(self._database)
            place = f" after step {step}" if step else ""
            raise TabwardenError(f"{self.path} is damaged{place}: {error}. Use another copy.") from error

    def rows(self, condition: str = "1", **parameters: int) -> list[Row]:
        statement = f"SELECT {', '.join(Row._fields)} FROM events WHERE {condition} ORDER BY seq"
        return list(map(Row._make, self.query(statement, **parameters)))

    def page_rows(self, tab_id: int, seq: int) -> list[Row]:
        """The patches that add up to a tab's page as it was at `seq`."""
        return self.rows(_PAGE_AT, tab=tab_id, seq=seq)

    def events(self) -> Iterator[Event]:
        planned: set[int | None] = {None}
        for row in self.rows():
            event = decode(self.path, row)
            if isinstance(event, StepPlanned):
                planned.add(event.step)
            elif step_of(event) not in planned:
                raise damage(self.path, row, "belongs to a step whose beginning is missing")
            yield event

    def events_of(self, step: int) -> list[Event]:
        return [decode(self.path, row) for row in self.rows("step = :step", step=step)]

    def page_at(self, tab_id: int, seq: int) -> Iterator[bytes]:
        return (inflate(self.path, row) for row in self.page_rows(tab_id, seq))

    def result_of(self, step: int) -> StepFinished | None:
        rows = self.rows("step = :step AND kind = 'step_finished'", step=step)
        return StepFinished.model_validate_json(inflate(self.path, rows[0])) if rows else None


def _seal(database: sqlite3.Connection) -> None:
    """Folds the log into the file, which then stands alone. If that fails, it reads like a killed session."""
    for _ in attempts(_SEAL_SECONDS, pause=0.02):
        try:
            database.execute("PRAGMA journal_mode = DELETE")
            return
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                return
    with suppress(sqlite3.Error):
        database.execute("PRAGMA wal_checkpoint")


def damage(path: Path, row: Row, problem: str) -> TabwardenError:
    if row.step:
        place = f"at step {row.step}"
    else:
        with closing(Journal.open(path)) as journal:
            [(step,)] = journal.query("SELECT max(step) FROM events WHERE seq < :seq", seq=row.seq)
        place = f"at or just after step {step}" if step else "before its first step"
    return TabwardenError(f"{path} is damaged {place}: event {row.seq} {problem}. Use another copy.")


def inflate(path: Path, row: Row) -> bytes:
    inflater = zlib.decompressobj()
    try:
        encoded = inflater.decompress(row.body, MAX_EVENT_BYTES)
    except (zlib.error, TypeError) as error:
        raise damage(path, row, "is corrupt") from error
    if not inflater.eof:
        too_large = len(encoded) == MAX_EVENT_BYTES
        raise damage(path, row, f"is over {MAX_EVENT_BYTES >> 20} MB" if too_large else "is corrupt")
    return encoded


def decode(path: Path, row: Row) -> Event:
    try:
        event = EVENT.validate_json(inflate(path, row))
    except ValidationError as error:
        mistake = error.errors()[0]
        if mistake["type"] == "union_tag_invalid":
            raise damage(path, row, "is of an unknown kind, perhaps from a newer Tabwarden") from error
        field = ".".join(map(str, mistake["loc"][1:]))
        raise damage(path, row, f"is corrupt (its {field!a} is wrong)" if field else "is corrupt") from error
    # zlib has a checksum for the body. SQLite has none for the columns beside it.
    if (event.seq, event.at, event.kind, step_of(event)) != row[:4]:
        raise damage(path, row, "is corrupt")
    return event
