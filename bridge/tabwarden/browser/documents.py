"""Gives each document's own element numbers ids that are never used twice."""

import json
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tabwarden.home import write_private
from tabwarden.model import Model
from tabwarden.page.element import Element, MeasuredTable
from tabwarden.page.inventory import encode_element
from tabwarden.protocol.commands import FrameDelta

_RESERVE = 1000
"""The file is written once for this many numbers."""
_MANY_RUNS = 100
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


@dataclass
class Reading:
    """What one sync has told of a document so far, by id. A later record takes an earlier one's place."""

    document: "Document"
    parts: int = 0
    elements: dict[int, Element] = field(default_factory=dict)
    nodes: dict[int, int] = field(default_factory=dict)
    encoded: dict[int, bytes] = field(default_factory=dict)

    def add(self, records: str) -> None:
        """After `number_up_to`. It changes nothing in the document, so it may run in a thread."""
        id_of = self.document.id_of
        # A hook lets other threads have their turn while a long text is parsed.
        for node, tag, role, name, flags, parts, attrs, value, *measured in json.loads(
            records, object_hook=lambda attributes: attributes
        ):
            content = [id_of(part) if type(part) is int else part for part in parts]
            tables = self._numbered(measured[0]) if measured else None
            element = Element(own := id_of(node), tag, role, name, flags, content, attrs, value, tables)
            self.elements[own], self.nodes[own], self.encoded[own] = element, node, encode_element(element)

    def _numbered(self, tables: list[MeasuredTable]) -> list[MeasuredTable]:
        id_of = self.document.id_of
        return [
            [[(id_of(node), column, columns) for node, column, columns in line] for line in table]
            for table in tables
        ]


class Document:
    """The page calls its elements nodes and counts them from 1. The bridge calls them by id."""

    def __init__(self, source: RefNumbers) -> None:
        self.version = 0
        self.nodes: dict[int, int] = {}
        """For each id now in the inventory."""
        self._source = source
        self._starts, self._offsets, self._end = [0], [0], 1
        """Runs of nodes whose ids follow each other, so that a page which redraws for ever costs nothing."""

    def id_of(self, node: int | None) -> int:
        """0 for a node that no sync has reported yet."""
        return node + self._offsets[bisect_right(self._starts, node) - 1] if node and node < self._end else 0

    def number_up_to(self, last_node: int) -> None:
        if (missing := last_node + 1 - self._end) <= 0:
            return
        # Documents that take turns would start a run each time, so they come to take ids ahead.
        ids = self._source.take(missing + (self._end // 8 if len(self._starts) > _MANY_RUNS else 0))
        if (offset := ids.start - self._end) != self._offsets[-1]:
            self._starts.append(self._end)
            self._offsets.append(offset)
        self._end += len(ids)

    def absorb(self, delta: FrameDelta, reading: Reading) -> list[int]:
        """Returns the ids that the sync has removed."""
        if delta.full:
            removed = list(self.nodes.keys() - reading.nodes.keys())
        else:
            removed = [self.id_of(node) for node in delta.removed if self.id_of(node) in self.nodes]
        for gone in removed:
            del self.nodes[gone]
        self.nodes |= reading.nodes
        self.version = delta.version
        return removed
