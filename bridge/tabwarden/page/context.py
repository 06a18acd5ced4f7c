"""What surrounds an element: its text, its row and its region."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import dropwhile, islice, pairwise, takewhile

from tabwarden.change_words import CHANGING, split_words
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.records import (
    Standing,
    changes_named,
    editor_around,
    is_boxed_like_a_row,
    is_message,
    is_node,
    is_row_for,
    neighbours_of,
    standing_of,
)
from tabwarden.page.roles import CELLS, DIALOGS
from tabwarden.text import quote, squeeze

MAX_CONTEXT = 1000
"""Characters of an element's text that identify it."""

LANDMARKS = frozenset(
    {"banner", "navigation", "main", "complementary", "contentinfo", "search", "form", "region"}
)
_REGIONS = LANDMARKS | DIALOGS | {"table", "grid", "treegrid", "tree", "menu", "menubar", "tablist"}
_NAMED_REGIONS = frozenset({"list", "listbox", "group", "radiogroup", "tabpanel", "toolbar", "article"})
ROWS = frozenset({"row", "listitem", "article"})
_ROW_REACH = 8
_ROW_PARTS = 100
_LOOKING = frozenset({"show", "view", "open", "details", "preview"})
_NOT_ROW_TEXT = frozenset({"button", "tooltip", "timer", "menu", "listbox"})
_BLOCKS = frozenset({"div", "p", "li", "tr", "td", "th", "dt", "dd", "h1", "h2", "h3", "h4", "option"})
"""What is hidden has no layout to say where its lines end."""

Lookup = Callable[[int], Element]


def is_block(element: Element) -> bool:
    return (
        bool(element.flags & Flag.BLOCK)
        or element.role in CELLS
        or (element.tag in _BLOCKS and not element.visible)
    )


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
        if is_block(child) or child.tag == "br":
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
    def is_aside(child: Element) -> bool:
        # In a list, a status is the record's own.
        return is_message(child, surely=True) if row.role in DIALOGS else row.tag == "g" and is_message(child)

    def skip(child: Element) -> bool:
        is_apart = child.role in _NOT_ROW_TEXT or child.id in without or is_aside(child)
        return is_apart or (row.visible and not child.visible)

    cells = _gather(text_runs(page.elements.__getitem__, row, skip)).split("\n")
    return " · ".join(filter(None, map(squeeze, cells)))[:MAX_CONTEXT]


def _link_texts(page: Inventory, row: Element) -> set[str]:
    def read() -> set[str]:
        return {text_of(page, part) for part in islice(page.walk(row), _ROW_PARTS) if part.role == "link"}

    return page.derived(("link texts", row.id), read)


def naming_cells(page: Inventory, cells: Iterable[str], rows: Iterable[Element]) -> tuple[str, ...]:
    """Of a row's cells, those that may name its record. Links such as "Show" are for any record."""
    commands: set[str] = set()
    for row in rows:
        links = _link_texts(page, row)
        others = (_link_texts(page, other) for other in neighbours_of(page, row) if links and other.visible)
        theirs = [texts for texts in others if not texts.isdisjoint(links)]
        for text in links:
            words = split_words(text)
            is_verb = len(words) == 1 and (words[0] in _LOOKING or words[0] in CHANGING)
            is_everywhere = len(theirs) > 1 and all(text in texts for texts in theirs)
            commands.update(words if is_verb or is_everywhere else ())
    cells = tuple(cells)
    naming = (cell for cell in cells if not (words := split_words(cell)) or not commands.issuperset(words))
    return tuple(naming) or cells


def _label_of_line(page: Inventory, box: Element) -> str:
    """The label that a box begins with, if it is a line of a form and no other line begins with the same."""

    def leading(line: Element) -> str:
        first = next((page.elements[part] for part in line.content[:2] if type(part) is int), None)
        return text_of(page, first) if first and first.tag == "label" and not line.own_text else ""

    label = leading(box)
    is_in_form = label and any(up.tag == "form" for up in possible_rows(page, box))
    return label if is_in_form and label not in map(leading, neighbours_of(page, box)) else ""


def row_text_for(page: Inventory, row: Element, element: Element) -> str:
    """What of a row's text tells which record an element belongs to."""
    if row.role == "generic" and (label := _label_of_line(page, row)) and not changes_named(page, element):
        # The rest of a form's line is its help, its errors and what its widget shows.
        return label
    # An editor is known by the words before it. Its own text, and its output below, are only content.
    if row.role == "row" or not (editor := editor_around(page, element)):
        return row_text(page, row)
    path = [editor, *takewhile(lambda up: up is not row, page.ancestors(editor)), row]
    if page.parent(path[-2]) is not row:
        return "" if row.id in page.with_ancestors([element.id]) else row_text(page, row)
    later = {
        part
        for child, parent in pairwise(path)
        for part in dropwhile(child.id.__ne__, parent.child_ids)
        if part != child.id
    }
    text = text_cells(page, row, {editor.id, *later})
    return text if any(map(str.isalpha, text)) else ""


def may_be_row(page: Inventory, box: Element) -> bool:
    """By its markup, which a panel may share."""
    if box.role in ROWS or box.role in DIALOGS:
        return True

    def looks_like_one() -> bool:
        is_boxed = is_node(page, box) if box.tag == "g" else is_boxed_like_a_row(page, box)
        return is_boxed and len(row_text(page, box)) < MAX_CONTEXT

    return page.derived(("may be row", box.id), looks_like_one)


def standing(page: Inventory, box: Element) -> Standing:
    if box.role == "row":
        return Standing.RECORD
    if not may_be_row(page, box):
        return Standing.NONE
    return page.derived(("standing", box.id), lambda: standing_of(page, box))


def possible_rows(page: Inventory, element: Element) -> Iterator[Element]:
    """The ancestors that are near enough to be its row."""
    return islice(page.ancestors(element), _ROW_REACH)


def row_of(page: Inventory, element: Element) -> Element | None:
    """The record that an element belongs to: a table row, a list item, a card or a dialog."""
    return page.derived(("row", element.id, element.name), lambda: _find_row(page, element))


def boxes_around(page: Inventory, element: Element) -> Iterator[Element]:
    """Those that may be its row, and say more than it does. Innermost first."""
    own_words = (element.name or element.own_text).rstrip(":")
    for ancestor in possible_rows(page, element):
        holds_rows = ancestor.role in _REGIONS and ancestor.role not in DIALOGS and ancestor.tag != "form"
        if holds_rows or ancestor.tag in ("body", "iframe"):
            break
        text = row_text_for(page, ancestor, element).rstrip(":") if may_be_row(page, ancestor) else ""
        # Signs alone, as in a cell of "- +", tell no row from another.
        if text != own_words and any(map(str.isalnum, text)):
            yield ancestor


def _find_row(page: Inventory, element: Element) -> Element | None:
    boxes = boxes_around(page, element)
    return next((box for box in boxes if is_row_for(page, box, standing(page, box), element)), None)


def dialog_around(page: Inventory, element: Element) -> Element | None:
    return next((up for up in page.ancestors(element) if up.role in DIALOGS), None)


def is_region(element: Element) -> bool:
    return element.role in _REGIONS or (element.role in _NAMED_REGIONS and bool(element.name))


def region_label(element: Element) -> str:
    return f"{element.role} {quote(element.name, 40)}" if element.name else element.role


def region_of(page: Inventory, element: Element) -> str:
    """Such as: main › table "Open orders"."""
    regions = [region_label(ancestor) for ancestor in page.ancestors(element) if is_region(ancestor)]
    return " › ".join(reversed(regions[:3]))
