"""Gives each document's own element numbers ids that are never used twice."""

import json
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tabwarden.home import write_private
from tabwarden.model import Model
from tabwarden.page.element import Element
from tabwarden.protocol.commands import FrameDelta

_RESERVE = 1000
"""The file is written once for this many numbers."""
_START_OVER = 1_000_000
"""Long refs cost an agent tokens. A bridge starts from 1 again if the last one used nothing below this."""


class _Used(Model):
    format: Literal[1] = 1
    first: int = Field(0, ge=0, lt=1 << 40)
    last: int = Field(0, ge=0, lt=1 << 40)


class RefNumbers:
    """An agent can outlive a bridge, so each bridge counts on from where the last one got."""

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


class Document:
    """The page calls its elements nodes and counts them from 1. The bridge calls them by id."""

    def __init__(self, source: RefNumbers) -> None:
        self.version = 0
        self.nodes: dict[int, int] = {}
        """For each id now in the inventory."""
        self._source = source
        self._ids = array("q", [0])

    def id_of(self, node: int | None) -> int:
        """0 for a node that no sync has reported yet."""
        return self._ids[node] if node and node < len(self._ids) else 0

    def absorb(self, delta: FrameDelta) -> tuple[list[Element], list[int]]:
        """The changed and the removed elements in one of the page's sync results."""
        ids = self._ids
        ids.extend(self._source.take(delta.last_id + 1 - len(ids)))
        records = json.loads(delta.elements)
        elements = [
            Element(
                ids[node], tag, role, name, flags, [ids[p] if type(p) is int else p for p in parts], *rest
            )
            for node, tag, role, name, flags, parts, *rest in records
        ]
        reported = {ids[record[0]]: record[0] for record in records}
        if delta.full:
            removed = list(self.nodes.keys() - reported.keys())
        else:
            removed = [ids[node] for node in delta.removed if ids[node] in self.nodes]
        for gone in removed:
            del self.nodes[gone]
        self.nodes |= reported
        self.version = delta.version
        return elements, removed
