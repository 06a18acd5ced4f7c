"""Places cells in lines and columns, by a table's markup or as the page measured them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tabwarden.page.element import Element, Flag, MeasuredTable
from tabwarden.page.inventory import Inventory
from tabwarden.page.roles import CELLS
from tabwarden.page.tables import Cell, Line, Table, number_in

TABLES = frozenset({"table", "grid", "treegrid"})
_ROW_INDICES = ("aria-rowindex", "row-index", "data-rowindex", "data-row-index")
_MAX_SPAN = 1000


def _nearest(page: Inventory, element: Element, roles: Collection[str]) -> list[Element]:
    """The nearest descendants with one of these roles that show, or all of them if nothing does."""
    elements, found = page.elements, []
    stack = element.content[::-1]
    while stack:
        if type(part := stack.pop()) is int:
            child = elements[part]
            if child.role not in roles:
                stack += child.content[::-1] if child.role not in TABLES else ()
            elif child.flags & Flag.VISIBLE or not element.visible:
                found.append(child)
    return found


def _cells_of(page: Inventory, row: Element, taken: Collection[int] = ()) -> list[Cell]:
    cells, column = [], number_in(row, "aria-colindex") - 1
    for element in _nearest(page, row, CELLS):
        while column in taken:
            column += 1
        column = number_in(element, "aria-colindex", default=column + 1) - 1
        columns = max(min(number_in(element, "colspan", "aria-colspan"), _MAX_SPAN), 1)
        cells.append(Cell(element, max(column, 0), columns))
        column += columns
    return cells


def _rows_covered(cell: Cell) -> int:
    return number_in(cell.element, "rowspan", "aria-rowspan") or 1 << 30


def _read_row(page: Inventory, row: Element) -> tuple[Line, int | None, bool]:
    """As if nothing spanned into it; its index, if it has one; and whether a cell spans further."""
    cells = _cells_of(page, row)
    index = number_in(row, *_ROW_INDICES, default=-1)
    return Line(cells, row), index if index >= 0 else None, any(_rows_covered(cell) > 1 for cell in cells)


def _ranks(rows: list[Element], indices: list[int]) -> list[float]:
    """Their indices. A pinned row has a key of another kind, and follows all that is marked up before it."""
    ranks: list[float] = []
    pinned: dict[str, float] = {}
    highest = 0
    for row, index in zip(rows, indices, strict=True):
        key = next((row.attrs[name] for name in _ROW_INDICES[1:] if name in row.attrs), "0")
        if key.strip().isdecimal():
            highest = max(highest, index)
            ranks.append(index)
        else:
            ranks.append(pinned.setdefault(key, highest + (len(pinned) + 1) / (len(rows) + 1)))
    return ranks


def _from_markup(page: Inventory, owner: Element) -> Table:
    cache = page.cache("table row")
    rows = _nearest(page, owner, ("row",))
    read = [cache.get(row.id) or cache.setdefault(row.id, _read_row(page, row)) for row in rows]
    if read and all(index is not None for _, index, _ in read):
        # A grid that draws only what shows keeps its rows in any order, and may draw each in parts.
        ranks = _ranks(rows, [index or 0 for _, index, _ in read])
        order = sorted(range(len(rows)), key=ranks.__getitem__)
        rows, read = [rows[at] for at in order], [(read[at][0], ranks[at], read[at][2]) for at in order]
    lines: list[Line] = []
    places: dict[int, int] = {}
    spanning: list[tuple[Cell, int]] = []
    last_index, last_body = None, 0
    for row, (line, index, spans) in zip(rows, read, strict=True):
        body = page.parents.get(row.id, 0)
        if index is not None and index == last_index and body != last_body:
            lines[-1] = _joined(lines[-1], line)
        else:
            if spanning:
                is_same_body = body == last_body or row.tag != "tr"
                spanning = [(cell, end) for cell, end in spanning if end > len(lines) and is_same_body]
                taken = {column for cell, _ in spanning for column in cell.span}
                line = Line(_cells_of(page, row, taken), row)
            above = [cell for cell, _ in spanning]
            lines.append(
                Line(sorted(above + line.cells, key=lambda cell: cell.column), row) if above else line
            )
        if spans:
            spanning += [(cell, len(lines) - 1 + n) for cell in line.cells if (n := _rows_covered(cell)) > 1]
        places[row.id], last_index, last_body = len(lines) - 1, index, body
    return Table(page, owner, lines, places)


def _joined(line: Line, half: Line) -> Line:
    """Halves that do not number their columns each count from their own left edge."""
    is_numbered = all("aria-colindex" in cell.element.attrs for cell in half.cells[:1])
    shift = 0 if is_numbered or not line.cells else line.cells[-1].span.stop
    moved = [cell._replace(column=cell.column + shift) for cell in half.cells]
    return Line(sorted(line.cells + moved, key=lambda cell: cell.column), line.row)


def _from_measure(page: Inventory, owner: Element, measured: MeasuredTable) -> Table:
    elements = page.elements
    lines = [
        Line([Cell(elements[cell], *place) for cell, *place in line if cell in elements]) for line in measured
    ]
    numbered = reversed(list(enumerate(lines)))
    return Table(page, owner, lines, {cell.element.id: n for n, line in numbered for cell in line.cells})


def marked_table(page: Inventory, owner: Element) -> Table:
    cache = page.cache("table")
    table: Table = cache.get(owner.id) or cache.setdefault(owner.id, _from_markup(page, owner))
    return table


def measured_tables(page: Inventory, owner: Element) -> dict[int, Table]:
    """By the id of each of their cells."""
    cache = page.cache("measured tables")
    if owner.id not in cache:
        tables = [_from_measure(page, owner, measured) for measured in owner.tables or ()]
        cache[owner.id] = {cell: table for table in tables for cell in table.places}
    found: dict[int, Table] = cache[owner.id]
    return found


class Place(NamedTuple):
    table: Table
    number: int
    cell: Cell

    @property
    def line(self) -> Line:
        return self.table.lines[self.number]

    @property
    def ditto(self) -> Element | None:
        """The cell above that its line's blank first cell stands for."""
        first = [cell.element for cell in self.line.cells[:1]]
        is_blank = first and not (first[0].own_text or first[0].child_ids or first[0].interactive)
        return self.table.dittos.get(self.number) if is_blank else None


def places_of(page: Inventory, lineage: list[Element]) -> Iterator[Place]:
    """Where an element is in each table around it, innermost first. `lineage` starts with the element."""
    for depth, owner in enumerate(lineage):
        if owner.tables:
            tables = measured_tables(page, owner)
            for inner in lineage[:depth]:
                if table := tables.get(inner.id):
                    yield from _place(table, table.places[inner.id], {inner.id})
        if owner.role in TABLES and (
            row := next((e for e in lineage[:depth][::-1] if e.role == "row"), None)
        ):
            table = marked_table(page, owner)
            if row.id in table.places:
                yield from _place(table, table.places[row.id], {inner.id for inner in lineage[:depth]})


def _place(table: Table, number: int, ids: set[int]) -> Iterator[Place]:
    return (Place(table, number, cell) for cell in table.lines[number].cells if cell.element.id in ids)
