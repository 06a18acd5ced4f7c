"""What one agent last saw of each element that it was shown."""

from collections.abc import Collection
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from tabwarden.page.element import Element
from tabwarden.page.identity import Identity, differences, identity_of, relocate
from tabwarden.page.inventory import Inventory

MAX_REMEMBERED = 20_000
PAGES_REMEMBERED = 10
"""In each tab. A ref from further back is not found, where a later one is explained as stale."""


@dataclass
class Sighting:
    identity: Identity
    own_change: Identity | None = None
    """What the agent's own actions have made of it since, as their diffs told."""
    outdated: bool = False
    """Something else has changed it, so no later diff tells the whole story."""


class Memory:
    def __init__(self) -> None:
        self._sightings: dict[int, Sighting] = {}
        self._visits: WeakKeyDictionary[Inventory, list[tuple[str, set[int]]]] = WeakKeyDictionary()
        """By tab, oldest first: each top document, and the ids that were seen in it."""

    def _seen_on(self, page: Inventory) -> set[int]:
        visits, document = self._visits.setdefault(page, []), page.top.document if page.top else ""
        if not visits or visits[-1][0] != document:
            visits.append((document, set()))
        if len(visits) > PAGES_REMEMBERED:
            for element_id in visits.pop(0)[1]:
                self._sightings.pop(element_id, None)
        return visits[-1][1]

    def see(self, page: Inventory, element: Element) -> None:
        self._seen_on(page).add(element.id)
        self._sightings.pop(element.id, None)
        self._sightings[element.id] = Sighting(identity_of(page, element))
        if len(self._sightings) > MAX_REMEMBERED:
            oldest = next(iter(self._sightings))
            del self._sightings[oldest]
            self._seen_on(page).discard(oldest)

    def identity(self, element_id: int) -> Identity | None:
        sighting = self._sightings.get(element_id)
        return sighting.identity if sighting else None

    def resolve(self, page: Inventory, element_id: int) -> Element | None:
        """What the agent means by a ref, if that is still on the page."""
        sighting = self._sightings.get(element_id)
        if sighting is None:
            return page.elements.get(element_id)
        found = relocate(page, sighting.identity)
        return found or (relocate(page, sighting.own_change) if sighting.own_change else None)

    def note_changes(self, page: Inventory, changed: Collection[int], *, own: bool) -> None:
        """`own` changes are those that the agent's action made and its reply spelled out."""
        touched = page.with_ancestors(changed)
        affected = [
            (sighting, identity_of(page, page.elements[element_id]))
            for element_id, sighting in self._sightings.items()
            if (element_id in touched or sighting.identity.row_id in touched) and element_id in page.elements
        ]
        # In a list drawn by position, removing a row gives its button to the next row.
        seen = (sighting.identity for sighting in self._sightings.values()) if affected else ()
        seen_rows = {(identity.document, identity.meaning["row"]): identity.row_id for identity in seen}
        for sighting, now in affected:
            row = now.meaning["row"]
            is_new_row = row != sighting.identity.meaning["row"]
            took_over = is_new_row and seen_rows.get((now.document, row), now.row_id) != now.row_id
            if own and not sighting.outdated and not took_over:
                sighting.own_change = now
            elif differences(sighting.own_change or sighting.identity, now):
                sighting.outdated = True
