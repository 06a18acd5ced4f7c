"""What names the record of a control that is in no row: the text and the fields of the pane around it.

A page may reuse one pane, and its Delete button, for each record in turn.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from tabwarden.page.context import MAX_CONTEXT, boxes_around, standing, text_runs
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import gist, has_words
from tabwarden.page.records import Standing, has_row_class, is_grave, is_message, panel_word
from tabwarden.page.roles import DIALOGS
from tabwarden.page.target_context import context_of, lineage_of
from tabwarden.text import squeeze

_REACH = 6
_MAX_RUNS = 1200
_MAX_LINES = 20
_APART = DIALOGS | {"navigation", "banner", "contentinfo", "complementary", "menu", "menubar", "search"}
_EDGES = _APART | {"main", "region", "article", "tabpanel"}
_SILENT = _APART | {"button", "tablist", "listbox", "alert"}


@dataclass(frozen=True)
class Line:
    text: str
    sources: tuple[int, ...]
    """The elements whose own text, or value, it is."""


@dataclass(frozen=True)
class Pane:
    holder: int = 0
    lines: tuple[Line, ...] = ()

    @property
    def text(self) -> str:
        return " · ".join(line.text for line in self.lines)

    @property
    def sources(self) -> list[int]:
        return list(dict.fromkeys(source for line in self.lines for source in line.sources))

    def change_to(self, now: "Pane", ticking: Collection[int] = ()) -> tuple[str, str] | None:
        """A line that has given way to another. One that only comes or goes, as a hint does, is no change."""
        gone, come = self._lines_beyond(now, ticking), now._lines_beyond(self, ticking)
        return (gone[0], come[0]) if gone and come else None

    def _lines_beyond(self, other: "Pane", ticking: Collection[int]) -> list[str]:
        kept = {gist(line.text) for line in other.lines}
        steady = (line.text for line in self.lines if not any(source in ticking for source in line.sources))
        return [text for text in steady if gist(text) not in kept]


def _runs(page: Inventory, holder: Element, control: Element) -> Iterator[Line | Element | None]:
    """In reading order: runs of text, None where a line ends, and each control like this one."""
    stack: list[tuple[int, int | str | None]] = [(holder.id, part) for part in holder.content[::-1]]
    while stack:
        owner, part = stack.pop()
        if not isinstance(part, int):
            yield None if part is None else Line(part, (owner,))
            continue
        child = page.elements[part]
        if child.id == control.id or (
            child.visible and (child.role, child.name) == (control.role, control.name)
        ):
            yield child
        elif (
            not child.visible
            or child.role in _SILENT
            or "aria-live" in child.attrs
            or is_message(child, surely=True)
        ):
            yield Line("", ())
        elif child.flags & Flag.FIELD:
            is_told = child.value and not child.flags & Flag.SECRET
            yield from (
                None,
                Line(f"{child.name} {child.spoken_value}" if is_told else "", (child.id,)),
                None,
            )
        else:
            edge = [(owner, None)] if child.flags & Flag.BLOCK or child.tag == "br" else []
            # A label's words are its field's name.
            inner = child.child_ids if child.tag == "label" else child.content
            stack += [*edge, *((child.id, part) for part in inner[::-1]), *edge]
            yield Line("", ())


def _line_of(runs: list[Line]) -> Line:
    sources = (source for run in runs if run.text.strip() for source in run.sources)
    return Line(squeeze("".join(run.text for run in runs))[:MAX_CONTEXT], tuple(sources))


def _sides(page: Inventory, holder: Element, control: Element) -> tuple[list[Line], list[Line]] | None:
    """The lines before the control and after it. None if a twin is among them, or they are too many."""
    sides: list[list[Line]] = [[]]
    runs: list[Line] = []
    for run in (*islice(_runs(page, holder, control), _MAX_RUNS), None):
        if isinstance(run, Line):
            runs.append(run)
            continue
        if run and run.id != control.id:
            return None
        sides[-1].append(_line_of(runs))
        runs = []
        sides += [[]] if run else []
    return (sides[0], sides[1]) if sides[1:] else None


def pane_of(page: Inventory, control: Element, without: Collection[int] = ()) -> Pane:
    """What comes before it, or after it if it stands on top. `without` are fields that are told otherwise."""
    context = context_of(page, control)
    if context.row or context.column:
        return Pane()
    told = {*without, *(label.element.id for label in context.headings)}

    def telling(lines: list[Line]) -> tuple[Line, ...]:
        # A bare number is a count.
        kept = (line for line in lines if any(map(str.isalpha, line.text)) and told.isdisjoint(line.sources))
        return tuple(line for line in kept if line.text not in context.groups)

    above = below = Pane()
    for holder in lineage_of(page, control)[1 : _REACH + 1]:
        if holder.tag == "html" or not (sides := _sides(page, holder, control)):
            break
        before, after = map(telling, sides)
        if len(before) > _MAX_LINES:
            half = _MAX_LINES // 2
            return above if above.lines else Pane(holder.id, before[:half] + before[-half:])
        above = Pane(holder.id, before)
        if not below.lines and holder.tag != "body":
            below = Pane(holder.id, after[:_MAX_LINES])
        if holder.role in _EDGES or (holder.tag == "section" and above.lines):
            break
    return above if above.lines else below


def may_be_in_a_record(page: Inventory, control: Element) -> bool:
    """Whether its box is in doubt, and could be the last record of a list."""
    box = next(boxes_around(page, control), None)
    if not box or panel_word(box):
        return False
    doubtful = (Standing.LONE, Standing.PAIRED, *([Standing.SERIAL] if control.role == "button" else []))
    return standing(page, box) in doubtful or has_row_class(box)


def subject_of(page: Inventory, control: Element) -> tuple[str, ...]:
    """For a Delete or its like in a panel: the lines that say which record the panel shows."""
    panel = next(boxes_around(page, control), None)
    if not (panel and is_grave(page, control)):
        return ()
    lineage = page.with_ancestors([control.id])
    sides: list[list[str]] = [[]]

    def skip(part: Element) -> bool:
        if part.id == control.id:
            sides.append([])
        elif part.id in lineage:
            return False
        is_silent = part.role in _SILENT - {"alert"} or part.role == "tree" or part.flags & Flag.FIELD
        return bool(is_silent) or part.id == control.id or is_message(part) or panel.visible > part.visible

    for run in islice(text_runs(page.elements.__getitem__, panel, skip), _MAX_RUNS):
        sides[-1].append(run)
    lines = [tuple(filter(has_words, map(squeeze, "".join(side).split("\n")))) for side in sides]
    # One line above it may be no more than the panel's title.
    return lines[0] if lines[0][1:] else tuple(chain(*lines))
