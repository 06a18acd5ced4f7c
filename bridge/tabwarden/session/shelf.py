"""Keeps a long session's old steps compressed, so that a console left open for days stays small."""

import pickle
import zlib
from collections import deque
from typing import Any

from tabwarden.session.state import Step

AT_HAND = 200
"""The latest steps, which stay as they are."""
_SAMPLES, _SAMPLE_BYTES = 6, 5000
_BULKY = ("intent", "result")


class _ShelvedStep(Step):
    """Asked for a bulky field, it unpacks them all and is a plain Step again."""

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in _BULKY and name not in own:
            packed, likeness = own.pop("packed"), own.pop("likeness")
            for field, value in pickle.loads(zlib.decompressobj(zdict=likeness).decompress(packed)).items():
                own.setdefault(field, value)
            object.__setattr__(self, "__class__", Step)
        return object.__getattribute__(self, name)


class Shelf:
    def __init__(self) -> None:
        self._at_hand: deque[Step] = deque()
        self._likeness = b""
        """The first steps. Later ones are mostly the same words, so they pack small against these."""
        self._samples = 0

    def add(self, finished: Step) -> None:
        self._at_hand.append(finished)
        if len(self._at_hand) > AT_HAND and type(oldest := self._at_hand.popleft()) is Step:
            self._pack(oldest)

    def _pack(self, step: Step) -> None:
        own = vars(step)
        plain = pickle.dumps({field: own.pop(field) for field in _BULKY})
        if self._samples < _SAMPLES:
            self._likeness += plain[:_SAMPLE_BYTES]
            self._samples += 1
        packer = zlib.compressobj(1, zdict=self._likeness)
        own.update(packed=packer.compress(plain) + packer.flush(), likeness=self._likeness)
        object.__setattr__(step, "__class__", _ShelvedStep)
