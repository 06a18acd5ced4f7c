"""The recording: one SQLite file of events for each session."""

import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from tabwarden.errors import TabwardenError
from tabwarden.session.events import EVENT, Event, PagePatched, StepDispatched, StepFinished

APPLICATION_ID = 0x54616277  # "Tabw"
FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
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
"""
_LAST_RESET = "SELECT max(seq) FROM events WHERE kind = 'page_patched' AND reset = 1 AND tab = :tab"


class Journal:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path = path
        self._database = database

    @classmethod
    def create(cls, path: Path) -> Self:
        path.touch(mode=0o600, exist_ok=False)
        database = sqlite3.connect(path, isolation_level=None)
        database.executescript(_SCHEMA)
        return cls(path, database)

    @classmethod
    def open(cls, path: Path) -> Self:
        """For reading, also while a bridge is still writing."""
        try:
            database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
            owner, version = database.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        except sqlite3.Error as error:
            raise TabwardenError(f"{path} cannot be read as a recording: {error}.") from error
        if owner != APPLICATION_ID:
            raise TabwardenError(f"{path} is not a Tabwarden recording.")
        if version > FORMAT_VERSION:
            raise TabwardenError(f"{path} has format {version}, from a newer Tabwarden. Upgrade to open it.")
        return cls(path, database)

    def close(self) -> None:
        self._database.close()

    def append(self, event: Event, encoded: bytes, *, durable: bool = False) -> None:
        """Every event survives the bridge's death. A `durable` one also survives a power cut."""
        row = (
            event.seq,
            event.at,
            event.kind,
            event.step if isinstance(event, StepDispatched | StepFinished) else None,
            event.tab_id if isinstance(event, PagePatched) else None,
            isinstance(event, PagePatched) and event.patch.reset,
            zlib.compress(encoded, 1),
        )
        self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        self._database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _select(self, condition: str, **parameters: int) -> Iterator[bytes]:
        rows = self._database.execute(f"SELECT body FROM events WHERE {condition} ORDER BY seq", parameters)
        return (zlib.decompress(body) for (body,) in rows.fetchall())

    def events(self) -> Iterator[Event]:
        return map(EVENT.validate_json, self._select("1"))

    def history(self) -> Iterator[bytes]:
        """Every event but the pages, which are large and wanted one at a time."""
        return self._select("kind != 'page_patched'")

    def page_at(self, tab_id: int, seq: int) -> Iterator[bytes]:
        """The patches that add up to a tab's page as it was at `seq`."""
        return self._select(
            f"kind = 'page_patched' AND tab = :tab AND seq BETWEEN ({_LAST_RESET} AND seq <= :seq) AND :seq",
            tab=tab_id,
            seq=seq,
        )

    def result_of(self, step: int) -> StepFinished | None:
        body = next(self._select("step = :step AND kind = 'step_finished'", step=step), None)
        return StepFinished.model_validate_json(body) if body else None
