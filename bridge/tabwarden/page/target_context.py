"""All that gives an element its meaning: its row, its column and the headings that it comes under.

Cards, refs, searches, grants and replays go by this one account of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from tabwarden.page.cells import TABLES, Place, marked_table, measured_tables, places_of
from tabwarden.page.context import MAX_CONTEXT, row_of, row_text, row_text_for, text_cells
from tabwarden.page.element import Element
from tabwarden.page.headings import groups_of, headed_by
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import LONGEST_LABEL, TITLE, Label, gist, has_words, key_of, label_of, timeless
from tabwarden.page.records import changes_named, is_grave, panel_word
from tabwarden.page.tables import controls_in

CELL_BREAK, LEVEL_BREAK = " · ", " › "
_MAX_GROUPS = 8
_NEIGHBOURS = 3
_MAX_GOVERNED = 3000


@dataclass(frozen=True)
class TargetContext:
    row: str = ""
    """With the cells that span into it, and those of a split grid's other half."""
    column: str = ""
    groups: tuple[str, ...] = ()
    """Outermost first."""
    title: str = ""
    """The one of the groups that is the page's own title."""
    spanning: tuple[str, ...] = ()
    """The cells at the start of its row that it shares with other rows."""
    row_parts: tuple[Element, ...] = ()
    headers: tuple[Label, ...] = ()
    headings: tuple[Label, ...] = ()
    """These three are where the row, the column and the groups were read, in its own frame."""
    column_key: tuple[str, ...] = ()
    group_key: tuple[str, ...] = ()
    """What is compared of the column and of the groups: no count, sort arrow or clock."""

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.headers + self.headings

    @property
    def group(self) -> str:
        return LEVEL_BREAK.join(self.groups)

    @property
    def subgroups(self) -> tuple[str, ...]:
        return tuple(group for group in self.groups if group != self.title)

    @property
    def subgroup_key(self) -> tuple[str, ...]:
        return tuple(
            key for key, group in zip(self.group_key, self.groups, strict=True) if group != self.title
        )

    @property
    def row_id(self) -> int | None:
        """What stands for its record."""
        return self.row_parts[-1].id if self.row_parts else None


def lineage_of(page: Inventory, element: Element) -> list[Element]:
    """The element and its ancestors in its own frame."""
    return [element, *takewhile(lambda up: up.id not in page.hosted, page.ancestors(element))]


def context_of(page: Inventory, element: Element) -> TargetContext:
    return page.derived(("context", element.id, element.name), lambda: _read(page, element))


def _is_under_headers(page: Inventory, element: Element) -> bool:
    """Whether it is in a table that has any header, or in a cell that names one."""
    known: dict[int, bool] = page.derived("under headers", dict)
    path = list(takewhile(lambda up: up.id not in known, page.ancestors(element)))
    found = known.get(page.parents.get((path[-1] if path else element).id, 0), False)
    for up in reversed(path):
        found = known[up.id] = found or _gives_headers(page, up)
    return found or "headers" in element.attrs


def _gives_headers(page: Inventory, element: Element) -> bool:
    if element.tables and any(table.has_headers for table in set(measured_tables(page, element).values())):
        return True
    return "headers" in element.attrs or (
        element.role in TABLES and bool(marked_table(page, element).header_lines)
    )


def column_of(page: Inventory, element: Element) -> str:
    """The same as its context's, at little cost for the many elements that are in none."""
    return context_of(page, element).column if _is_under_headers(page, element) else ""


def _is_twin(one: Element, other: Element) -> bool:
    return one.role == other.role and one.name == other.name


def _has_twin_nearby(page: Inventory, element: Element, place: Place) -> bool:
    """Whether the lines around its own are like records."""
    lines = place.table.lines[max(place.number - _NEIGHBOURS, 0) : place.number + _NEIGHBOURS + 1]
    cells = (c for line in lines for c in line.cells if c.is_over(place.cell) and c is not place.cell)
    others = (other for cell in cells for other in controls_in(page, cell.element))
    return any(_is_twin(element, other) and other.id != element.id for other in others)


def _is_record(page: Inventory, element: Element, place: Place) -> bool:
    return bool(place.table.header_lines) or _has_twin_nearby(page, element, place)


def _counts(page: Inventory, lineage: list[Element], place: Place) -> bool:
    """Boxes may line up and mean nothing to each other, as labelled fields and the bars of a panel do."""
    element = lineage[0]
    if not place.table.is_measured or _has_twin_nearby(page, element, place):
        return True
    inside = takewhile(lambda up: up is not place.table.owner, lineage)
    if element.interactive and any(map(panel_word, (*inside, place.table.owner))):
        return is_grave(page, element)
    if place.table.header_lines or not element.interactive or is_grave(page, element):
        return True
    names_itself = has_words(element.name) and not changes_named(page, element)
    # With no header and no twin, panes that lie side by side are not one record.
    is_one_box = len({page.parents[cell.element.id] for cell in place.line.cells}) == 1
    is_a_cell = row_text(page, place.cell.element).count(CELL_BREAK) < 2
    return is_one_box and is_a_cell and not names_itself


def _is_within(page: Inventory, element: Element, holder: Element) -> bool:
    return element is holder or any(up is holder for up in page.ancestors(element))


def _holds_other_records(page: Inventory, element: Element, row: Element, place: Place) -> bool:
    """What passes for a row by its markup may be a pane, a group or the whole grid."""
    if row is place.cell.element or row.role == "row" or not _is_within(page, place.cell.element, row):
        return False
    own = {cell.element.id for cell in place.line.cells}
    lines = place.table.lines[max(place.number - 1, 0) : place.number + 2]
    others = (cell.element for line in lines for cell in line.cells if cell.element.id not in own)
    is_shared = any(_is_within(page, other, row) for other in others)
    # A record of two lines is one of several, and a pane or a group holds a like control on each line.
    if is_shared and not _is_within(page, place.table.owner, row):
        return (
            sum(_is_twin(element, other) for other in islice(page.walk(row), 400)) > 1
            or len(place.table.lines) < 4
        )
    return is_shared and _is_record(page, element, place)


def _row_parts(
    page: Inventory, lineage: list[Element], row: Element | None, places: list[Place]
) -> list[Element]:
    """From the left: the row, and the cells on its line that are not in it."""
    parts = [row] if row else []
    own = {up.id for up in lineage}
    for place in places:
        before: list[Element] = []
        after: list[Element] = []
        line = place.table.record_above(place.number)
        ditto = place.ditto
        cells = [*([ditto] if ditto else []), *(cell.element for cell in (line.cells if line else []))]
        side = before
        for cell in [*cells, *(cell.element for cell in place.line.cells)]:
            if cell.id in own:
                side = after
                parts = parts or [cell]
            elif not any(_is_within(page, cell, part) or _is_within(page, part, cell) for part in parts):
                side += [cell] if len(row_text(page, cell)) <= LONGEST_LABEL else []
        parts = [*before, *parts, *after]
    return parts


def _is_line_of_a_form(page: Inventory, place: Place) -> bool:
    """It begins with a label of its own. The rest is its help, its errors and what its widget shows."""
    table, first = place.table, place.line.cells[0].element
    if first.tag != "label" or table.owner.tag != "form" or table.header_lines:
        return False
    near = table.lines[max(place.number - _NEIGHBOURS, 0) : place.number + _NEIGHBOURS + 1]
    labels = [row_text(page, cell.element) for line in near for cell in line.cells[:1]]
    return bool(row_text(page, first)) and labels.count(row_text(page, first)) == 1


def _spanning(page: Inventory, places: list[Place]) -> Iterator[str]:
    for place in places:
        lines = place.table.lines
        around = [lines[n] for n in (place.number - 1, place.number + 1) if 0 <= n < len(lines)]
        shared = {cell.element.id for line in around for cell in line.cells}
        leading = takewhile(lambda cell: cell is not place.cell, place.line.cells)  # noqa: B023
        cells = [place.ditto, *(cell.element for cell in leading if cell.element.id in shared)]
        yield from (text for cell in cells if cell and has_words(text := row_text(page, cell)))


def _read(page: Inventory, element: Element) -> TargetContext:
    lineage = lineage_of(page, element)
    everywhere = list(places_of(page, lineage))
    places = [place for place in everywhere if _counts(page, lineage, place)]
    row, outer = row_of(page, element), []
    if row and (place := next((p for p in places if _holds_other_records(page, element, row, p)), None)):
        rest = text_cells(page, row, place.table.places)
        outer, row = [Label(row, rest)] if has_words(rest) and len(rest) <= LONGEST_LABEL else [], None
    parts = _row_parts(page, lineage, row, places)
    texts = [
        row_text_for(page, part, element) for part in parts if part is not element and part.role != "button"
    ]
    if not row and places and _is_line_of_a_form(page, places[0]) and not changes_named(page, element):
        texts = texts[:1]
    text = CELL_BREAK.join(filter(None, texts))[:MAX_CONTEXT]
    if not row and (
        not has_words(text) or text.rstrip(":") == (element.name or element.own_text).rstrip(":")
    ):
        text, parts = "", []

    # What was measured knows the columns better than markup that leaves out its spans.
    headers = {
        header.id: header
        for place in places[::-1]
        if place.table.is_measured
        or not any(p.table.is_measured and p.cell.element is place.cell.element for p in places)
        for header in place.table.headers(place.number, place.cell)
    }
    labels = {words: Label(header, words) for header in headers.values() if (words := label_of(page, header))}

    groups = groups_of(page, lineage, row, {place.cell.element.id for place in everywhere})
    groups += [heading for place in places[::-1] for heading in place.table.headings(place.number)]
    if outer and not any(group.text in outer[0].text for group in groups):
        groups += outer
    said = {element.name, *labels, *text.split(CELL_BREAK)}
    header_cells = {
        cell.element.id
        for place in places
        for n in place.table.header_lines
        for cell in place.table.lines[n].cells
    }
    above_headers = page.with_ancestors(header_cells) - {up.id for up in lineage}
    kept = {gist(g.text): g for g in groups if g.text not in said and g.element.id not in above_headers}
    names, keys = [group.text for group in kept.values()], [key_of(page, group) for group in kept.values()]
    if host := page.parent(lineage[-1]):
        around = context_of(page, host)
        names[:0] = filter(None, [*around.subgroups, around.row, around.column])
        keys[:0] = filter(
            None, [*around.subgroup_key, timeless(around.row), LEVEL_BREAK.join(around.column_key)]
        )
    return TargetContext(
        row=text,
        column=LEVEL_BREAK.join(labels),
        groups=tuple(names[-_MAX_GROUPS:]),
        title=next((group.text for group in kept.values() if group.rank == TITLE), ""),
        spanning=tuple(dict.fromkeys(_spanning(page, places))),
        row_parts=tuple(sorted(parts, key=lambda part: part is row or part in lineage)),
        headers=tuple(labels.values()),
        headings=tuple(kept.values()),
        column_key=tuple(key_of(page, label) for label in labels.values()),
        group_key=tuple(keys[-_MAX_GROUPS:]),
    )


def governed_by(page: Inventory, element: Element) -> Iterator[Element]:
    """The controls that could have an element's words in their context, beyond those of its own row."""
    lineage = lineage_of(page, element)
    scopes: list[Element] = [element] if element.name and not element.interactive else []
    for table, number, cell in places_of(page, lineage):
        below = table.lines[number + 1 : number + _MAX_GOVERNED]
        if number in table.header_lines or cell.element.role == "columnheader":
            scopes += (other.element for line in below for other in line.cells if other.is_over(cell))
        scopes += table.citing(cell.element)
        # A cell with more text is a column of the page, and no part of another's row.
        is_label = len(row_text(page, cell.element)) <= LONGEST_LABEL
        for later, line in enumerate([table.lines[number], *below], number):
            is_under = any(heading.element is cell.element for heading in table.headings(later))
            is_in = cell in line.cells or Place(table, later, cell).ditto is cell.element
            is_in = is_in or (later == number + 1 and bool(table.record_above(later)))
            if not (is_under or (is_in and is_label)):
                break
            scopes += (other.element for other in line.cells)
    for child, parent in islice(pairwise(lineage), 4):
        scopes += headed_by(page, parent, child)
    parts = (part for scope in scopes for part in page.walk(scope))
    return (part for part in islice(parts, _MAX_GOVERNED * 3) if part.interactive)
