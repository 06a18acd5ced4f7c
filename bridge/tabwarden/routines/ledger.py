"""What has become of each row that a routine was run for. It is on disk before the row's write leaves."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.model import Model
from tabwarden.policy.plans.spellings import plain
from tabwarden.routines.templates import Row

VERSION = 1

Standing = Literal["todo", "unknown", "done"]
"""`unknown` is noted before a write, so it is what a crash leaves."""


class Entry(Model):
    version: int = VERSION
    row: str
    """A hash of the site and the row's values."""
    standing: Standing
    at: float = Field(default_factory=time.time)
    read: dict[str, str] = Field(default_factory=dict)


def keys_for(rows: Iterable[Row], site: str) -> list[str]:
    """A row is known by its values, wherever it stands. Two that are the same are two rows."""
    seen: Counter[str] = Counter()
    keys = []
    for row in rows:
        cells = sorted((name, _comparable(cell)) for name, cell in row.items())
        seen[text := json.dumps([site, cells])] += 1
        keys.append(hashlib.sha256(f"{seen[text]} {text}".encode()).hexdigest()[:32])
    return keys


def _comparable(cell: str) -> str:
    """A spreadsheet saves 12.50 as 12.5."""
    value = plain(cell)
    return (
        cell
        if isinstance(value, str)
        else str(value).rstrip("0").removesuffix(".")
        if "." in cell
        else str(value)
    )


def path_for(home: Home, name: str) -> Path:
    return home.data_dir / "runs" / f"{name}.jsonl"


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path, self.entries = path, dict[str, Entry]()
        lines: list[bytes] = []
        with suppress(FileNotFoundError):
            lines = path.read_bytes().splitlines()
        for line in lines:
            # A crash may cut a line short, and then nothing was done on the strength of it.
            with suppress(ValidationError):
                entry = Entry.model_validate_json(line)
                if entry.version > VERSION:
                    raise TabwardenError(f"{path} is from a newer Tabwarden. Upgrade this one.")
                self.entries[entry.row] = entry

    def standing(self, row: str) -> Standing:
        return self.entries[row].standing if row in self.entries else "todo"

    def note(self, rows: Iterable[str], standing: Standing, read: Row | None = None) -> None:
        """Returns once the disk has it. Raises TabwardenError if it cannot."""
        entries = [Entry(row=row, standing=standing, read=dict(read or {})) for row in rows]
        if not entries:
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            with self._path.open("a", encoding="utf-8") as file:
                file.writelines(f"\n{entry.model_dump_json()}" for entry in entries)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise TabwardenError(
                f"{self._path} cannot be written ({error.strerror}). Free some disk space."
            ) from None
        self.entries |= {entry.row: entry for entry in entries}
