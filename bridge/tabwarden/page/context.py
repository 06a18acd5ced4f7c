"""What surrounds an element: its text, its row and its region."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.text import quote, squeeze

MAX_CONTEXT = 1000
"""Characters of an element's text that identify it."""

LANDMARKS = frozenset(
    {"banner", "navigation", "main", "complementary", "contentinfo", "search", "form", "region"}
)
DIALOGS = frozenset({"dialog", "alertdialog"})
_REGIONS = LANDMARKS | DIALOGS | {"table", "grid", "treegrid", "tree", "menu", "menubar", "tablist"}
_NAMED_REGIONS = frozenset({"list", "listbox", "group", "radiogroup", "tabpanel", "toolbar", "article"})
ROWS = frozenset({"row", "listitem", "article"})
_ROW_HINT = re.compile(r"(?:^|[\s_-])(?:row|item|card|entry|tile|thread|result)(?:$|\s|[_-]?\d)", re.I)
_ROW_KEYS = ("data-id", "data-key")
_ROW_REACH = 8
_NOT_ROW_TEXT = frozenset({"button", "tooltip", "timer", "menu", "listbox"})
_BLOCKS = frozenset({"div", "p", "li", "tr", "td", "th", "dt", "dd", "h1", "h2", "h3", "h4", "option"})
"""What is hidden has no layout to say where its lines end."""

Lookup = Callable[[int], Element]


def text_runs(lookup: Lookup, element: Element, skip: Callable[[Element], bool]) -> Iterator[str]:
    """The text under an element in reading order, with "\\n" wherever a block starts or ends."""
    stack = element.content[::-1]
    while stack:
        part = stack.pop()
        if isinstance(part, str):
            yield part
            continue
        child = lookup(part)
        if skip(child):
            continue
        if child.flags & Flag.BLOCK or child.tag == "br" or (child.tag in _BLOCKS and not child.visible):
            yield "\n"
            stack.append("\n")
        if child.role == "image" and child.name:
            yield f" {child.name} "
        elif child.tag not in ("select", "textarea"):
            stack.extend(reversed(child.content))


def _gather(runs: Iterator[str]) -> str:
    taken, size = [], 0
    for run in runs:
        taken.append(run)
        size += len(run.strip())
        if size > MAX_CONTEXT:
            break
    return "".join(taken)


def text_under(lookup: Lookup, element: Element) -> str:
    """What an element reads as: its visible text, or all its text if it is hidden itself."""
    runs = text_runs(lookup, element, lambda child: element.visible and not child.visible)
    return squeeze(_gather(runs))[:MAX_CONTEXT]


def text_of(page: Inventory, element: Element) -> str:
    cache = page.cache("text")
    if element.id not in cache:
        cache[element.id] = text_under(page.elements.__getitem__, element)
    return str(cache[element.id])


def row_text(page: Inventory, row: Element) -> str:
    """What a row says, cell by cell, without the buttons and tips that come and go with the pointer."""
    cache = page.cache("row")
    if row.id not in cache:
        cache[row.id] = text_cells(page, row)
    return str(cache[row.id])


def text_cells(page: Inventory, row: Element, without: Collection[int] = ()) -> str:
    def skip(child: Element) -> bool:
        return (row.visible and not child.visible) or child.role in _NOT_ROW_TEXT or child.id in without

    cells = _gather(text_runs(page.elements.__getitem__, row, skip)).split("\n")
    return " · ".join(filter(None, map(squeeze, cells)))[:MAX_CONTEXT]


def is_repeated(page: Inventory, element: Element) -> bool:
    """Whether a sibling is built the same way, as the cards of a list made of divs are."""
    return page.derived(("is repeated", element.id), lambda: _has_like_sibling(page, element))


def _has_like_sibling(page: Inventory, element: Element) -> bool:
    def build(candidate: Element) -> tuple[object, ...]:
        parts = [
            page.elements[child].tag for child in islice((p for p in candidate.content if type(p) is int), 3)
        ]
        return candidate.tag, candidate.attrs.get("class", "").split()[:1], parts

    parent = page.parent(element)
    if parent is None:
        return False
    siblings = (page.elements[part] for part in parent.content if type(part) is int and part != element.id)
    own = build(element)
    return any(
        build(sibling) == own or _ends_alike(page, sibling, element) for sibling in islice(siblings, 4)
    )


def _ends_alike(page: Inventory, one: Element, other: Element) -> bool:
    """As two cards do, of which one has a badge or a picture on top."""
    if (
        one.tag != other.tag
        or one.attrs.get("class", "").split()[:1] != (other.attrs.get("class", "").split() or [""])[:1]
    ):
        return False
    ends = [[(child.tag, child.role) for child in page.children(card)[-2:]] for card in (one, other)]
    return ends[0] == ends[1] and len(ends[0]) == 2


def _looks_like_row(page: Inventory, element: Element) -> bool:
    # A card may sit inline, and is then known by the blocks in it.
    parts = (page.elements[part] for part in element.content[:4] if type(part) is int)
    is_box = element.flags & Flag.BLOCK or any(part.flags & Flag.BLOCK for part in parts)
    if not is_box or element.role in ("cell", "gridcell", "rowgroup", "list"):
        return False
    hints = f"{element.attrs.get('class', '')} {element.attrs.get('id', '')}"
    keyed = any(key in element.attrs for key in _ROW_KEYS)
    is_record = keyed or bool(_ROW_HINT.search(hints)) or is_repeated(page, element)
    return is_record and len(row_text(page, element)) < MAX_CONTEXT


def is_row(page: Inventory, element: Element) -> bool:
    if element.role in ROWS or element.role in DIALOGS:
        return True
    return page.derived(("is row", element.id), lambda: _looks_like_row(page, element))


def possible_rows(page: Inventory, element: Element) -> Iterator[Element]:
    """The ancestors that are near enough to be its row."""
    return islice(page.ancestors(element), _ROW_REACH)


def row_of(page: Inventory, element: Element) -> Element | None:
    """The record that an element belongs to: a table row, a list item, a card or a dialog."""
    return page.derived(("row", element.id, element.name), lambda: _find_row(page, element))


def _find_row(page: Inventory, element: Element) -> Element | None:
    own_words = (element.name or element.own_text).rstrip(":")
    for ancestor in possible_rows(page, element):
        holds_rows = ancestor.role in _REGIONS and ancestor.role not in DIALOGS and ancestor.tag != "form"
        if holds_rows or ancestor.tag in ("body", "iframe"):
            break
        text = row_text(page, ancestor).rstrip(":") if is_row(page, ancestor) else ""
        # Signs alone, as in a cell of "- +", tell no row from another.
        if text != own_words and any(map(str.isalnum, text)):
            return ancestor
    return None


def is_region(element: Element) -> bool:
    return element.role in _REGIONS or (element.role in _NAMED_REGIONS and bool(element.name))


def region_label(element: Element) -> str:
    return f"{element.role} {quote(element.name, 40)}" if element.name else element.role


def region_of(page: Inventory, element: Element) -> str:
    """Such as: main › table "Open orders"."""
    regions = [region_label(ancestor) for ancestor in page.ancestors(element) if is_region(ancestor)]
    return " › ".join(reversed(regions[:3]))
