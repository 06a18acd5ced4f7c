"""What an element means, so that a ref or an approval never reaches something that means otherwise."""

import re
from dataclasses import dataclass
from itertools import islice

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
