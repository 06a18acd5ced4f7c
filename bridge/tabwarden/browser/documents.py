"""Gives each document's own element numbers ids that are never used twice in a session."""

import json
from array import array

from tabwarden.browser.ref_numbers import RefNumbers
from tabwarden.page.element import Element
from tabwarden.protocol.commands import FrameDelta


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
