"""Keeps old steps on disk, so that a console left open for days stays small."""

import os
import pickle
import tempfile
import weakref
import zlib
from array import array
from collections import deque
from dataclasses import replace
from typing import Any, cast

from tabwarden.session.events import Tab
from tabwarden.session.state import StepRecord, ToolList

AT_HAND = 200
"""The latest steps, which stay as they are."""
_SIZE_BYTES = 4

_Surroundings = tuple[dict[int, Tab], dict[int, ToolList]]
"""A step's tabs and tools. Steps in a row share them, on disk and once they are read again."""


class Shelf:
    """Its file has no name and is this process's alone, which is why it may hold pickles."""

    def __init__(self) -> None:
        self._at_hand: deque[StepRecord] = deque()
        self._places = array("Q")
        """By step."""
        self._last_surroundings: tuple[_Surroundings | None, int] = None, 0
        self._read_surroundings: dict[int, _Surroundings] = {}
        self._reader = self._read
        """One bound method for all its steps."""
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, thing: object) -> int:
        """Returns its place."""
        place, packed = self._file.seek(0, os.SEEK_END), zlib.compress(pickle.dumps(thing), 1)
        self._file.write(len(packed).to_bytes(_SIZE_BYTES) + packed)
        return place

    def get(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.loads(zlib.decompress(self._file.read(int.from_bytes(self._file.read(_SIZE_BYTES)))))

    def add(self, finished: StepRecord) -> None:
        self._at_hand.append(finished)
        if len(self._at_hand) <= AT_HAND or (oldest := self._at_hand.popleft()).is_on_disk:
            return
        surroundings, shared_at = self._last_surroundings
        if surroundings != (oldest.tabs, oldest.tools):
            surroundings = oldest.tabs, oldest.tools
            self._last_surroundings = surroundings, (shared_at := self.put(surroundings))
        self._places.extend([0] * (oldest.id + 1 - len(self._places)))
        self._places[oldest.id] = self.put((replace(oldest, tabs={}, tools={}), shared_at))
        oldest.put_away(self._reader)

    def _read(self, number: int) -> StepRecord:
        step, shared_at = self.get(self._places[number])
        if shared_at not in self._read_surroundings:
            self._read_surroundings[shared_at] = self.get(shared_at)
        step.tabs, step.tools = self._read_surroundings[shared_at]
        return cast(StepRecord, step)
