"""A table as lines of cells: which of them head its columns, and which head groups of its records."""

import re
from collections import Counter
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import Label, gist, has_words, label_of

_HEADER_HINT = re.compile(
    r"head|hdr|(?:^|[\s_-])(?:th|hd|h|columns?-?(?:title|name|label)s?)(?:$|[\s_-])", re.I
)
_GROUP_HINT = re.compile("group|section|head|categor", re.IGNORECASE)
_MAX_HEADER_LINES = 6
_LONGEST_HEADER = 80
_SAMPLE = 4
"""How many lines stand for a table's body."""


class Cell(NamedTuple):
    element: Element
    column: int
    columns: int = 1

    @property
    def span(self) -> range:
        return range(self.column, self.column + self.columns)

    def is_over(self, other: "Cell") -> bool:
        return self.column < other.column + other.columns and other.column < self.column + self.columns


class Line(NamedTuple):
    cells: list[Cell]
    """From the left, with those that span into it from above."""
    row: Element | None = None
    """None if it was measured."""


def number_in(element: Element, *names: str, default: int = 1) -> int:
    given = next((element.attrs[name].strip() for name in names if name in element.attrs), "")
    return int(given[:9]) if given.isdecimal() else default


def controls_in(page: Inventory, element: Element) -> list[Element]:
    return [part for part in islice(page.walk(element), 40) if part.interactive and part.tag != "option"]


class Table:
    def __init__(self, page: Inventory, owner: Element, lines: list[Line], places: dict[int, int]) -> None:
        self.page, self.owner, self.lines = page, owner, lines
        self.places = places
        """The number of the first line of each row or, if it was measured, of each cell."""
        self.is_measured = bool(lines) and lines[0].row is None

    def filled(self, line: Line) -> list[Cell]:
        return [cell for cell in line.cells if has_words(label_of(self.page, cell.element))]

    @cached_property
    def width(self) -> int:
        sample = self.lines[: _MAX_HEADER_LINES + _SAMPLE] + self.lines[-_SAMPLE:]
        return max((line.cells[-1].span.stop for line in sample if line.cells), default=0)

    def is_banner(self, line: Line) -> bool:
        """One text across the table, as a group's heading is."""
        if not line.cells or self.width < 2 or (len(line.cells) > 1 and len(line.cells) >= self.width):
            return False
        if len(line.cells) == 1:
            return line.cells[0].columns > 1 or line.cells[0].column == 0
        widest = max(line.cells, key=lambda cell: cell.columns)
        is_leading = widest.column <= 1 and self.filled(line)[:1] == [widest]
        return is_leading and widest.columns > 1 and (widest.column == 0 or len(self.filled(line)) == 1)

    def _is_marked_header(self, line: Line) -> bool:
        roles = {cell.element.role for cell in line.cells}
        if "columnheader" in roles and all(cell.element.role == "columnheader" for cell in self.filled(line)):
            return True
        return self._is_in_head(line)

    def _looks_like_header(self, number: int) -> bool:
        """It has words where the lines below have controls."""
        page, line = self.page, self.lines[number]
        filled = self.filled(line)
        texts = [label_of(page, cell.element) for cell in filled]
        if not texts or max(map(len, texts)) > _LONGEST_HEADER:
            return False
        below = [other for other in self.lines[number + 1 :][: _SAMPLE * 2] if not self.is_banner(other)]
        if not below:
            return False
        first = line.cells[0].element
        lineage = [first, *islice(page.ancestors(first), 3)]
        shared = page.with_ancestors([below[-1].cells[0].element.id]) if below[-1].cells else set()
        classes = " ".join(up.attrs.get("class", "") for up in lineage if up.id not in shared)
        last = filled[-1].element.attrs.get("class", "")
        usual = " ".join(cell.element.attrs.get("class", "") for cell in below[-1].cells[-1:])
        row = page.parent(below[-1].cells[0].element) if below[-1].cells else None
        usual += row.attrs.get("class", "") if row else ""
        if _HEADER_HINT.search(f"{classes} {last}") and not _HEADER_HINT.search(usual):
            return True
        own = {cell.column: {control.role for control in controls_in(page, cell.element)} for cell in filled}
        if any(
            control.flags & Flag.FIELD for cell in filled[1:] for control in controls_in(page, cell.element)
        ):
            return False
        sorts = len(filled) > 1 and all(roles and roles == own[filled[0].column] for roles in own.values())
        kinds: dict[int, set[str]] = {}
        for cell in (cell for other in below for cell in other.cells):
            kinds.setdefault(cell.column, set()).update(part.role for part in controls_in(page, cell.element))
        if sorts and any(not kinds.get(column, set()) & roles for column, roles in own.items()):
            own = {column: set() for column in own}
        over = [(own[cell.column], kinds[at]) for cell in filled for at in cell.span if kinds.get(at)]
        if any(mine & theirs for mine, theirs in over):
            return False
        # "Locked" in place of the first row's one button is no header.
        return len(over) > 1 or (len(over) == 1 and line.cells[0] not in filled)

    @cached_property
    def header_lines(self) -> list[int]:
        found: list[int] = []
        for number, line in enumerate(self.lines[:_MAX_HEADER_LINES]):
            is_over_some = bool(line.cells) and line.cells[0].column > 0
            if len(line.cells) < 2 and self.is_banner(line) and not is_over_some:
                if found and not self._is_in_head(line):
                    break
                continue
            has_more = not found or any(cell.columns > 1 for cell in self.lines[found[-1]].cells)
            is_marked = self._is_marked_header(line) and not (found and self._is_rowgroup_heading(line))
            if not (is_marked or (has_more and self._looks_like_header(number))):
                break
            found.append(number)
        return found

    def _is_in_head(self, line: Line) -> bool:
        return bool(line.row and (group := self.page.parent(line.row)) and group.tag == "thead")

    def _is_rowgroup_heading(self, line: Line) -> bool:
        return self.filled(line) == line.cells[:1] and not self._is_in_head(line)

    @cached_property
    def _sections(self) -> list[tuple[list[int], tuple[Label, ...]]]:
        """For each line, the lines that head its columns and the headings that it comes under."""
        page, lines, headers = self.page, self.lines, self.header_lines
        start = headers[-1] + 1 if headers else 0
        words = self._words(lines[headers[-1]]) if headers else set()
        title = [line for number, line in enumerate(lines[:start]) if number not in headers]
        titles = tuple(heading for line in title for heading in self._heading(line))
        sections = [([n for n in headers if n < number], titles) for number in range(start)]
        outline = _Outline()
        state, body = (headers, titles), 0
        for number, line in enumerate(lines[start:], start):
            row = line.row
            if row and row.tag == "tr" and (group := page.parents[row.id]) != body:
                body, state = group, (state[0], titles + outline.leave_body())
            is_marked = bool(line.cells) and line.cells[-1].element.role == "columnheader"
            if row and "aria-level" in row.attrs:
                above = outline.enter_level(number_in(row, "aria-level"), self._heading(line))
                sections.append((state[0], titles + above))
            elif self._heads_a_group(number, is_expected=is_marked or outline.expects_heading):
                sections.append((state[0], titles + outline.add(self._heading(line))))
                state = (state[0], titles + outline.current)
            elif (is_marked and self._is_marked_header(line)) or (outline.run and self._words(line) == words):
                sections.append(([], state[1]))
                state = ([number], state[1])
            else:
                outline.note_record()
                sections.append(state)
        return sections

    def _heads_a_group(self, number: int, *, is_expected: bool) -> bool:
        """Unless a heading `is_expected`, a wide cell with no sign of one is about the record above it."""
        line = self.lines[number]
        is_banner = len(line.cells) < self.width and self.is_banner(line)
        # A heading may leave its other cells empty instead of spanning them.
        if not is_banner and (
            len(line.cells) < 2 or line.cells[1].element.content or line.cells[-1].element.content
        ):
            return False
        first, following = line.cells[0].element, self.lines[min(number + 1, len(self.lines) - 1)].cells
        if not is_banner and any(cell.element.content or cell.element.interactive for cell in line.cells[1:]):
            return False

        def stands_out(cell: Element) -> bool:
            parts = islice(self.page.walk(cell), 5)
            return any(part.role == "heading" or part.tag in ("th", "b", "strong") for part in parts)

        is_hinted = bool(_GROUP_HINT.search((line.row or first).attrs.get("class", "")))
        if is_banner:
            is_hinted = is_hinted or is_expected or first.tag == "th"
        is_hinted = is_hinted or (stands_out(first) and not (following and stands_out(following[0].element)))
        return is_hinted and bool(self._heading(line))

    def _words(self, line: Line) -> set[str]:
        return {gist(label_of(self.page, cell.element)) for cell in line.cells}

    def _heading(self, line: Line) -> tuple[Label, ...]:
        texts = ((cell.element, label_of(self.page, cell.element)) for cell in line.cells)
        return tuple(islice((Label(element, text) for element, text in texts if has_words(text)), 1))

    @cached_property
    def _by_html_id(self) -> dict[str, Element]:
        cells = (cell.element for line in self.lines for cell in line.cells)
        return {cell.attrs["id"]: cell for cell in cells if "id" in cell.attrs}

    def headers(self, number: int, cell: Cell) -> list[Element]:
        """Outermost first."""
        if names := cell.element.attrs.get("headers", "").split()[:_MAX_HEADER_LINES]:
            own = {other.element.id for other in self.lines[number].cells}
            named = [self._by_html_id[name] for name in names if name in self._by_html_id]
            if stated := [header for header in named if header.id not in own]:
                return stated
        if len(self.lines[number].cells) == 1 and cell.columns > 1:
            return []
        above = (other for line in self._sections[number][0] for other in self.lines[line].cells)
        over = (other.element for other in above if other.is_over(cell) and other.element is not cell.element)
        return list({header.id: header for header in over}.values())

    @cached_property
    def has_headers(self) -> bool:
        return any(headers for headers, _ in self._sections)

    def citing(self, header: Element) -> list[Element]:
        """The cells that name it in their `headers`."""
        name = header.attrs.get("id")
        cells = (cell.element for line in self.lines for cell in line.cells) if name else ()
        return [cell for cell in cells if name in cell.attrs.get("headers", "").split()]

    def headings(self, number: int) -> tuple[Label, ...]:
        return self._sections[number][1]

    def record_above(self, number: int) -> Line | None:
        """The record that a line of details belongs to."""
        line, is_in_body = self.lines[number], number - 1 > max(self.header_lines, default=-1)
        if not (is_in_body and len(line.cells) <= 2 and self.is_banner(line)):
            return None
        following = self.headings(min(number + 1, len(self.lines) - 1))
        is_heading = any(heading.element is cell.element for heading in following for cell in line.cells)
        is_footer = line.row and (group := self.page.parent(line.row)) and group.tag == "tfoot"
        return (
            None
            if is_heading or is_footer or self.is_banner(self.lines[number - 1])
            else self.lines[number - 1]
        )

    @cached_property
    def dittos(self) -> dict[int, Element]:
        """By line, the first cell above that speaks for a blank one, where the rest is said twice."""
        found: dict[int, Element] = {}
        said: Counter[tuple[str, ...]] = Counter()
        speaker = None
        for number in range(max(self.header_lines, default=-1) + 1, len(self.lines)):
            if not (cells := self.lines[number].cells):
                continue
            rest = tuple(label_of(self.page, cell.element) for cell in cells[1:2])
            said[rest] += 1
            if cells[0].element.own_text or cells[0].element.child_ids:
                speaker = cells[0].element
            elif speaker:
                found[number] = speaker
            else:
                return {}
        return found if max(said.values(), default=0) > 1 else {}


class _Outline:
    """The headings in force, as a table is read from the top."""

    def __init__(self) -> None:
        self.current: tuple[Label, ...] = ()
        self.run = 0
        """How many headings have come since the last record."""
        self._has_records = False
        self._levels: list[tuple[int, tuple[Label, ...]]] = []
        self._kept: tuple[Label, ...] = ()
        self._run: tuple[Label, ...] = ()

    @property
    def expects_heading(self) -> bool:
        return bool(self.current) or not self._has_records

    def add(self, heading: tuple[Label, ...]) -> tuple[Label, ...]:
        """Headings in a run replace as many of the innermost. Returns those above this one."""
        if not self.run:
            self._kept, self._run = self.current, ()
        self.run += 1
        self._run = (self._run + heading)[-_MAX_HEADER_LINES:]
        self.current = self._kept[: max(len(self._kept) - self.run, 0)] + self._run
        return self.current[:-1]

    def note_record(self) -> None:
        self.run, self._has_records = 0, True

    def leave_body(self) -> tuple[Label, ...]:
        """A body that holds only headings heads the next."""
        if not self.run:
            self.current, self._has_records = (), False
        return self.current

    def enter_level(self, level: int, heading: tuple[Label, ...]) -> tuple[Label, ...]:
        while self._levels and self._levels[-1][0] >= level:
            self._levels.pop()
        above = self._levels[-1][1] if self._levels else ()
        self._levels.append((level, (above + heading)[-_MAX_HEADER_LINES:]))
        return above
