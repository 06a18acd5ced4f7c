"""What surrounds an element: its text, its row, its region, and the label that a person would give it."""

import re
from collections.abc import Callable, Iterator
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
_ROWS = frozenset({"row", "listitem", "article"})
_ROW_HINT = re.compile(r"(?:^|[\s_-])(?:row|item|card|entry|tile|thread|result)(?:$|\s|[_-]?\d)", re.I)
_ROW_KEYS = ("data-id", "data-key")
_ROW_REACH = 8
_NOT_ROW_TEXT = frozenset({"button", "tooltip", "timer", "menu", "listbox"})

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
        if child.flags & Flag.BLOCK or child.tag == "br":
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

        def skip(child: Element) -> bool:
            return (row.visible and not child.visible) or child.role in _NOT_ROW_TEXT

        cells = _gather(text_runs(page.elements.__getitem__, row, skip)).split("\n")
        cache[row.id] = " · ".join(filter(None, map(squeeze, cells)))[:MAX_CONTEXT]
    return str(cache[row.id])


def _is_repeated(page: Inventory, element: Element) -> bool:
    """Whether a sibling is built the same way, as the cards of a list made of divs are."""

    def build(candidate: Element) -> tuple[object, ...]:
        parts = [child.tag for child in page.children(candidate)[:3]]
        return candidate.tag, candidate.attrs.get("class", "").split()[:1], parts

    parent = page.parent(element)
    if parent is None:
        return False
    siblings = (page.elements[part] for part in parent.content if type(part) is int and part != element.id)
    own = build(element)
    return any(build(sibling) == own for sibling in islice(siblings, 4))


def _looks_like_row(page: Inventory, element: Element) -> bool:
    if not element.flags & Flag.BLOCK or element.role in ("cell", "gridcell", "rowgroup", "list"):
        return False
    hints = f"{element.attrs.get('class', '')} {element.attrs.get('id', '')}"
    keyed = any(key in element.attrs for key in _ROW_KEYS)
    return (keyed or bool(_ROW_HINT.search(hints)) or _is_repeated(page, element)) and len(
        row_text(page, element)
    ) < MAX_CONTEXT


def row_of(page: Inventory, element: Element) -> Element | None:
    """The record that an element belongs to: a table row, a list item, a card or a dialog."""
    for ancestor in islice(page.ancestors(element), _ROW_REACH):
        if ancestor.tag in ("body", "iframe") or (
            ancestor.role in _REGIONS - DIALOGS and ancestor.tag != "form"
        ):
            break
        is_row = ancestor.role in _ROWS or ancestor.role in DIALOGS or _looks_like_row(page, ancestor)
        if is_row and row_text(page, ancestor).rstrip(":") not in ("", element.name.rstrip(":")):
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


def _text_beside(page: Inventory, element: Element, *, after: bool) -> str:
    """The nearest text on one side, unless another control comes first."""
    current = element
    for parent in islice(page.ancestors(element), 3):
        if current.id not in parent.content:
            break
        place = parent.content.index(current.id)
        for part in parent.content[place + 1 : place + 5] if after else parent.content[:place][:-5:-1]:
            if isinstance(part, str):
                text = squeeze(part)
            elif page.elements[part].interactive:
                return ""
            else:
                text = text_of(page, page.elements[part]) if page.elements[part].visible else ""
            if text:
                return text
        if parent.role in _ROWS:
            break
        current = parent
    return ""


def _hint_in_markup(page: Inventory, element: Element) -> str:
    """An icon's meaning is often only in its class or file name: "fa-trash", "destroy", "star.png"."""
    for part in islice(page.walk(element), 4):
        file = part.attrs.get("src", "").rpartition("/")[2].partition(".")[0]
        hint = " ".join(part.attrs.get(name, "") for name in ("name", "id", "class")) + f" {file[:30]}"
        if words := re.findall(r"[A-Za-z]{3,}", hint):
            return " ".join(list(dict.fromkeys(words))[:5])
    return ""


def guess_label(page: Inventory, element: Element) -> str:
    """What a person would call a control that has no name."""
    if not element.flags & Flag.FIELD:
        return _hint_in_markup(page, element) or _text_beside(page, element, after=False)
    follows = element.role in ("checkbox", "radio", "switch")
    return (
        _text_beside(page, element, after=follows)
        or (follows and _text_beside(page, element, after=False))
        or _hint_in_markup(page, element)
    )
