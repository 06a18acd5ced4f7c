"""Keeps old steps on disk, so that a console left open for days stays small."""

import os
import pickle
import tempfile
import weakref
import zlib
from collections import deque
from typing import Any

from tabwarden.session.state import StepRecord

AT_HAND = 200
"""The latest steps, which stay as they are."""
_STAYING = ("id", "tabs", "tools")
"""The tabs and tools are shared with other steps, and so cost less in memory."""
_SIZE_BYTES = 4


class Shelf:
    """Its file has no name and is this process's alone, which is why it may hold pickles."""

    def __init__(self) -> None:
        self._at_hand: deque[StepRecord] = deque()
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
        if len(self._at_hand) > AT_HAND and type(oldest := self._at_hand.popleft()) is StepRecord:
            own = vars(oldest)
            place = self.put({name: value for name, value in own.items() if name not in _STAYING})
            oldest.__dict__ = {**{name: own[name] for name in _STAYING}, "shelf": self, "place": place}
            object.__setattr__(oldest, "__class__", _ShelvedStep)


class _ShelvedStep(StepRecord):
    """Asked for a field that is on disk, it reads them all and is a plain record again."""

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in StepRecord.__dataclass_fields__ and name not in own:
            own |= own.pop("shelf").get(own.pop("place")) | own
            object.__setattr__(self, "__class__", StepRecord)
        return object.__getattribute__(self, name)
