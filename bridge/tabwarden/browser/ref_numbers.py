"""Numbers for refs. An agent can outlive a bridge, so each bridge counts on from where the last one got."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tabwarden.home import write_private
from tabwarden.model import Model

_RESERVE = 1000
"""The file is written once for this many numbers."""
_START_OVER = 1_000_000
"""Long refs cost an agent tokens. A bridge starts from 1 again if the last one used nothing below this."""


class _Used(Model):
    format: Literal[1] = 1
    first: int = Field(0, ge=0, lt=1 << 40)
    last: int = Field(0, ge=0, lt=1 << 40)


class RefNumbers:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            earlier = _Used.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            earlier = _Used()
        self._first = self._issued = self._reserved = earlier.last if earlier.first < _START_OVER else 0

    def take(self, amount: int) -> range:
        self._issued += amount
        if self._issued > self._reserved:
            self._reserved = self._issued + _RESERVE
            # Reading goes on when the disk is full.
            with suppress(OSError):
                write_private(self._file, _Used(first=self._first, last=self._reserved).model_dump_json())
        return range(self._issued - amount + 1, self._issued + 1)
