"""What an element means, and what an agent last saw of it.

By these, a ref or an approval never reaches something that means otherwise.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from weakref import WeakKeyDictionary

from tabwarden.page.context import row_of, row_text, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import name_of
from tabwarden.page.inventory import Inventory
from tabwarden.text import quote, squeeze

_SPAN = r"(?:\d+|an?|a few|one) ?(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?)"
PASSING_TIME = (
    rf"(?:about |less than )?(?<![\w.]){_SPAN}(?:,? {_SPAN})? ago|just now|moments ago|\d\d?:\d\d:\d\d"
)
"""Text that changes with the clock alone. The page's guard uses the same pattern."""
_PASSING_TIME = re.compile(PASSING_TIME, re.IGNORECASE)

_KEY_ATTRS = ("href", "formaction", "onclick", "data-id", "data-key")
_TOGGLED = Flag.CHECKED | Flag.PRESSED

MAX_REMEMBERED = 20_000
PAGES_REMEMBERED = 10
"""In each tab. A ref from further back is not found, where a later one is explained as stale."""


@dataclass(frozen=True)
class Identity:
    element_id: int
    tag: str
    document: str
    version: int
    """The inventory's, when this was taken."""
    row_id: int | None
    meaning: dict[str, str]
    surroundings: str
    """The nearest text, for an element in no row. It counts only when choosing a stand-in."""


def timeless(text: str) -> str:
    return squeeze(_PASSING_TIME.sub("<time>", text))


def identity_of(page: Inventory, element: Element) -> Identity:
    return page.derived(("identity", element.id), lambda: _identify(page, element))


def _identify(page: Inventory, element: Element) -> Identity:
    row, name = row_of(page, element), name_of(page, element)
    # The text of a whole region is expected to change, and is not what makes it that region.
    is_container = not element.interactive and len(name) > 200
    meaning = {
        "role": element.role,
        "name": element.name if is_container else name,
        "row": row_text(page, row) if row else "",
        "state": "on" if element.flags & _TOGGLED else "off",
        **{key: element.attrs.get(key, "") for key in _KEY_ATTRS},
        "value": element.attrs.get("value", "") if element.value is None else "",
        "row's key": (row.attrs.get("data-id") or row.attrs.get("data-key", "")) if row else "",
    }
    texts = () if row else (row_text(page, ancestor) for ancestor in islice(page.ancestors(element), 4))
    surroundings = next((text for text in texts if text and text != text_of(page, element)), "")
    document = page.frame_of(element).document
    return Identity(element.id, element.tag, document, page.version, row and row.id, meaning, surroundings)


def differences(was: Identity, now: Identity) -> list[str]:
    return [
        f"its {aspect} changed from {quote(before, 200)} to {quote(now.meaning[aspect], 200)}"
        for aspect, before in was.meaning.items()
        if before != now.meaning[aspect] and timeless(before) != timeless(now.meaning[aspect])
    ]


def lookalikes(page: Inventory, identity: Identity) -> list[Element]:
    """Elements of the same kind and name, in any row."""
    role, name = identity.meaning["role"], timeless(identity.meaning["name"])
    return [
        element
        for element in page.elements.values()
        if element.role == role and element.tag == identity.tag and timeless(name_of(page, element)) == name
    ]


def relocate(page: Inventory, identity: Identity) -> Element | None:
    """The element itself if it still means the same, or else the one that has taken its place."""
    element = page.elements.get(identity.element_id)
    if element and not differences(identity, identity_of(page, element)):
        return element

    def stands_in(candidate: Element) -> bool:
        now = identity_of(page, candidate)
        # A twin that was there all along is another thing, however alike.
        is_fresh = page.touched_at(page.elements[now.row_id or candidate.id]) > identity.version
        return (
            is_fresh
            and now.document == identity.document
            and not differences(identity, now)
            and timeless(now.surroundings) == timeless(identity.surroundings)
        )

    stand_ins = list(islice(filter(stands_in, lookalikes(page, identity)), 2))
    return stand_ins[0] if len(stand_ins) == 1 else None


def what_became_of(page: Inventory, identity: Identity) -> str:
    if element := page.elements.get(identity.element_id):
        return "; ".join(differences(identity, identity_of(page, element)))
    if any(frame.document == identity.document for frame in page.frames.values()):
        return "it was removed from the page"
    return "its page is no longer the one in this tab"


@dataclass
class Sighting:
    identity: Identity
    own_change: Identity | None = None
    """What the agent's own actions have made of it since, as their diffs told."""
    outdated: bool = False
    """Something else has changed it, so no later diff tells the whole story."""


class Memory:
    """What one agent last saw of each element that it was shown."""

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
