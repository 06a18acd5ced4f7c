"""A page at a glance: its regions, headings and controls, within a budget."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from tabwarden.page.context import is_region, region_label, row_of, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Inventory
from tabwarden.text import count, fitting, inert, quote, shorten

SMALL_PAGE = 60
"""Up to this many controls, all are listed, not only those in view."""
_MAX_CONTROLS = 150
_MAX_SIGNPOSTS = 25
_LOOSE_TEXT = 700
_ANNOUNCEMENTS = frozenset({"alert", "status"})


@dataclass
class Outline:
    lines: list[str]
    shown: list[Element]


def controls_of(page: Inventory, veiled: Collection[int]) -> list[Element]:
    wanted = Flag.VISIBLE | Flag.INTERACTIVE
    return [
        element
        for element in page.elements.values()
        if element.flags & wanted == wanted and element.tag != "option" and element.id not in veiled
    ]


def vocabulary(page: Inventory, veiled: Collection[int]) -> str:
    visible = [element for element in page.elements.values() if element.visible and element.id not in veiled]

    def commonest(words: Counter[str]) -> str:
        return ", ".join(f"{inert(shorten(word, 30))} {number}" for word, number in words.most_common(10))

    roles = Counter(element.role for element in visible if element.role not in ("generic", "none"))
    return f"roles: {commonest(roles)}\ntags: {commonest(Counter(element.tag for element in visible))}"


def _loose_text(page: Inventory, veiled: Collection[int]) -> list[Element]:
    """The lines of prose on a page that has little of it, such as instructions or an error."""
    found: dict[int, Element] = {}
    size = 0
    for element in page.elements.values():
        if not element.visible or element.id in veiled or not element.own_text:
            continue
        lineage = [element, *islice(page.ancestors(element), 6)]
        if any(
            e.interactive or e.role == "heading" or e.tag in ("label", "caption", "legend") for e in lineage
        ):
            continue
        block = next((e for e in lineage if e.flags & Flag.BLOCK), element)
        line = block if block.own_text else element
        size += len(element.own_text)
        if size > _LOOSE_TEXT:
            return []
        found[line.id] = line
    return list(found.values())


class _Writer:
    def __init__(self, page: Inventory, veiled: Collection[int]) -> None:
        self.page, self.veiled = page, veiled
        self.entries: list[tuple[str, Element]] = []
        self.last_row: Element | None = None

    def indent(self, element: Element) -> str:
        return " " * sum(is_region(up) or up.id in self.page.hosted for up in self.page.ancestors(element))

    def control(self, element: Element) -> str:
        row = row_of(self.page, element)
        # A row's text is given once, with the first control in it.
        line = line_for(hit_for(self.page, element), row=row != self.last_row, place=False)
        self.last_row = row
        if element.tag == "select":
            options = [quote(e.name, 30) for e in self.page.walk(element) if e.tag == "option"]
            line += f" options: {', '.join(options[:8])}" + (", …" if len(options) > 8 else "")
        return line

    def describe(self, element: Element) -> str:
        if frame := self.page.hosted.get(element.id):
            hint = ", not opened yet: pass its frameId to ask for it" if frame.root in self.veiled else ""
            return f"frame {frame.id} ({inert(frame.origin)}){hint}"
        if is_region(element):
            modal = " [modal]" if element.flags & Flag.MODAL else ""
            return f"{region_label(element)} ({element.ref}){modal}"
        if element.interactive:
            return self.control(element)
        text = element.name or text_of(self.page, element)
        is_kind = element.role == "heading" or element.role in _ANNOUNCEMENTS
        return f"{element.role} {quote(text, 160)}" if is_kind else quote(text, 160)

    def write(self, elements: list[Element]) -> None:
        positions = self.page.positions
        for element in sorted({e.id: e for e in elements}.values(), key=lambda e: positions[e.id]):
            self.entries.append((self.indent(element) + self.describe(element), element))


def _is_faded_out(page: Inventory, element: Element) -> bool:
    """Under something fully transparent, as a closed modal often is. A styled checkbox is so itself."""
    lineage = [*([] if element.interactive else [element]), *page.ancestors(element)]
    return any(link.flags & Flag.TRANSPARENT for link in lineage)


def outline(
    page: Inventory, controls: list[Element], total: int, veiled: Collection[int], budget: int
) -> Outline:
    """`controls` are those to list, of `total` on the page."""
    marked = [
        element
        for element in page.elements.values()
        if (element.role != "generic" or element.id in page.hosted)
        and element.visible
        and element.id not in veiled
    ]
    regions = [e for e in marked if is_region(e) or e.id in page.hosted][:_MAX_SIGNPOSTS]
    headings = [e for e in marked if e.role == "heading"][:_MAX_SIGNPOSTS]
    notices = [e for e in marked if e.role in _ANNOUNCEMENTS and text_of(page, e)][:5]
    listed = [control for control in controls[:_MAX_CONTROLS] if not _is_faded_out(page, control)]
    around = [
        e for e in map(page.elements.__getitem__, page.with_ancestors(c.id for c in listed)) if is_region(e)
    ]
    rows = {row.id for control in listed if (row := row_of(page, control))}
    prose = _loose_text(page, veiled) if total <= SMALL_PAGE else []
    prose = [line for line in prose if not rows & page.with_ancestors([line.id])]

    writer = _Writer(page, veiled)
    context = [e for e in (*regions, *around, *headings, *notices, *prose) if not _is_faded_out(page, e)]
    writer.write([*context, *listed])
    lines = fitting([line for line, _ in writer.entries], budget - 120)
    shown = [element for _, element in writer.entries[: len(lines)] if element.interactive]
    if len(shown) < total:
        lines.append(f"({count(total - len(shown), 'more control')} not listed: use find to reach them)")
    return Outline(lines, shown)
