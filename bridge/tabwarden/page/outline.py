"""A page at a glance: its regions, headings and controls, within a budget."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tabwarden.page.context import LANDMARKS, is_region, region_label, row_text, text_of
from tabwarden.page.differ import shown_text
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, line_for, readable, words_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.menus import (
    SMALLEST_MENU,
    SURROUNDINGS,
    is_column_header,
    is_contents,
    is_skip_link,
    menus_of,
    sorters_of,
    surrounding,
)
from tabwarden.page.states import active_name
from tabwarden.page.survey import ANNOUNCEMENTS, Survey, survey_of, title_of_page
from tabwarden.page.target_context import CELL_BREAK, TargetContext, context_of
from tabwarden.text import count, fitting, inert, quote, shorten

SMALL_PAGE = 60
"""Up to this many controls, a map lists all, and not only those in view."""
SHORT_PAGE = 30
"""The same for a page that has just been opened."""
_FEW_BEYOND = 12
_HEADINGS_ON_ARRIVAL = 6
_MAX_CONTROLS = 150
_MAX_SIGNPOSTS = 25
_LONGEST_LINE = 160
_ASIDE = 60
"""Of the prose around a link that its name tells from all others."""
_WRAPPER_DEPTH = 3
_ROW_WORDS = 30
"""More than a line shows of a row."""
_TITLE_BREAK = re.compile(r" [|·•—–-] ")
_REGION_NAME = 40
"""From this length on, a region's line cuts its name."""

Occasion = Literal["map", "visit", "action"]
"""A map was asked for. The others come with a page that was opened, and keep to the next action."""


@dataclass
class Outline:
    lines: list[str]
    shown: list[Element]
    menus: list[int]
    """Those of the site's menus that it lists, by a hash of what they offer."""


def _submits(control: Element) -> bool:
    default = "submit" if control.tag == "button" else ""
    return control.attrs.get("type", default).lower() in ("submit", "image")


def within_reach(page: Inventory, controls: list[Element], in_view: Collection[int]) -> list[Element]:
    """Those in view, and what sends the forms in view. A few more cost less than a search for one."""
    if len(controls) - len(in_view) <= _FEW_BEYOND:
        return controls
    fields = (c.id for c in controls if c.id in in_view and c.flags & Flag.FIELD)
    forms = {up for up in page.with_ancestors(fields) if page.elements[up].tag == "form"}
    senders = (c for c in controls if _submits(c) and any(up.id in forms for up in page.ancestors(c)))
    wanted = {*in_view, *(sender.id for sender in islice(senders, _FEW_BEYOND if forms else 0))}
    return [control for control in controls if control.id in wanted]


class _Writer:
    def __init__(self, page: Inventory, restricted: Collection[int], listed: list[Element]) -> None:
        self.page, self.restricted = page, restricted
        self.names = Counter(control.name for control in listed)
        self.folded: Counter[int] = Counter()
        """By region: how many of its controls are left out."""
        self.columns: dict[int, list[Element]] = {}
        """By header row: the controls that sort its table, which are told only as the names of columns."""
        self.last_row: set[int] = set()
        self.last_group = self.last_heading = ""
        self.twins = Counter((control.name, context_of(page, control).row) for control in listed)

    def needs_telling(self, context: TargetContext, first: Element) -> bool:
        """A row that is nothing but controls, each with a name of its own, tells none from another."""
        row, *other_parts = context.row_parts
        inside = (e for part in context.row_parts for e in islice(self.page.walk(part), 400))
        controls = [e for e in inside if e.interactive and e.visible]
        is_unique = first.name and self.names[first.name] == 1 and not other_parts
        # The rest is a field's help, or what a heading of a menu opens.
        if is_unique and (first.states[:1] == ["expanded"] or self.is_explained(row, first, controls)):
            return False
        if any(not control.name or self.names[control.name] > 1 for control in controls):
            return True
        said = words_of(" ".join(context.row.split()[:_ROW_WORDS]))
        return bool(said - words_of(" ".join(control.name for control in controls)))

    def is_explained(self, row: Element, field: Element, controls: list[Element]) -> bool:
        is_line = row.role in ("row", "listitem") or not field.flags & Flag.FIELD
        return not is_line and controls == [field] and row_text(self.page, row).startswith(field.name)

    def control(self, element: Element) -> str:
        context, hit = context_of(self.page, element), hit_for(self.page, element)
        parts, row = context.row_parts, {part.id for part in context.row_parts}
        # A row's text is given once, with the first control in it, and the rest only to tell twins apart.
        if not row or row == self.last_row or not self.needs_telling(context, element):
            hit.row = None
        has_twin = self.twins[element.name, context.row] > 1
        is_listed = context.headings[-1:] and context.headings[-1].element.role == "heading"
        is_entry = element.flags & Flag.FIELD and element.role != "checkbox"
        hit.column = hit.column if has_twin or not element.name or is_entry else None
        if is_listed or not (has_twin and context.subgroups) or hit.group == self.last_group:
            hit.group = None
        self.last_row, self.last_group = row, hit.group or self.last_group
        if hit.row and element.role == "link" and self.names[element.name] == 1 and parts[0].role != "row":
            is_footer = any(up.role == "contentinfo" for up in self.page.ancestors(element))
            is_section = hit.row.partition(CELL_BREAK)[0] == self.last_heading
            hit.row = None if is_footer or is_section else shorten(hit.row, _ASIDE)
        line = line_for(hit, place=False)
        if element.tag == "select":
            options = [quote(e.name, 30) for e in self.page.walk(element) if e.tag == "option"]
            search = f'find {{"region": "{element.ref}", "role": "option"}}'
            rest = f" ({len(options) - 8:,} more: {search})" if options[8:] else ""
            line += f" options: {', '.join(options[:8])}" + rest
        return line

    def describe(self, element: Element) -> str:
        if sorters := self.columns.get(element.id):
            headers = (cell for cell in self.page.children(element) if is_column_header(cell))
            names = " · ".join(filter(None, (text_of(self.page, cell) for cell in headers)))
            return f"columns {quote(names, None)} ({element.ref}): {count(len(sorters), 'control')}"
        if frame := self.page.hosted.get(element.id):
            hint = ", not opened yet: pass its frameId to ask for it" if frame.root in self.restricted else ""
            return f"frame {frame.id} ({inert(frame.origin)}){hint}"
        if is_region(element) and not _is_closed_menu(element):
            modal = " [modal]" if element.flags & Flag.MODAL else ""
            folded = f": {count(self.folded[element.id], 'control')}" if self.folded[element.id] else ""
            active = f" active option {quote(name, 60)}" if (name := active_name(self.page, element)) else ""
            return f"{region_label(element)} ({element.ref}){modal}{active}{folded}"
        if element.tag == "canvas" and not element.interactive:
            return f"canvas ({element.ref}): use read for what it shows"
        if (element.interactive and element.role not in ANNOUNCEMENTS) or element.sort_order:
            return self.control(element)
        text = readable(element.name or text_of(self.page, element))
        self.last_heading = text if element.role == "heading" else self.last_heading
        is_kind = element.role == "heading" or element.role in ANNOUNCEMENTS
        rest = f" ({_rest_of(self.page, element)}: read {element.ref})" if len(text) > _LONGEST_LINE else ""
        kind = f"{element.ref} " * element.interactive + f"{element.role} " * is_kind
        return kind + quote(text, _LONGEST_LINE) + rest

    def write(self, elements: list[Element]) -> list[tuple[str, Element]]:
        positions = self.page.positions
        in_order = sorted({e.id: e for e in elements}.values(), key=lambda e: positions[e.id])
        holders = {e.id for e in in_order if is_region(e) or e.id in self.page.hosted}
        depths = (sum(up.id in holders for up in self.page.ancestors(element)) for element in in_order)
        return [(" " * depth + self.describe(e), e) for depth, e in zip(depths, in_order, strict=True)]


def _rest_of(page: Inventory, element: Element) -> str:
    text = element.name or shown_text(page.elements.__getitem__, element, None)
    return count(len(text) - _LONGEST_LINE + 1, "more character")


def _is_closed_menu(element: Element) -> bool:
    """Some pages give the role to the control that opens a menu."""
    return element.role == "menu" and element.interactive and "collapsed" in element.states


def _without_wrappers(page: Inventory, controls: list[Element]) -> list[Element]:
    """A box that listens for the controls in it, and says nothing but their names, is no further choice."""
    named: dict[int, set[str]] = {}
    for control in controls:
        for up in islice(page.ancestors(control), _WRAPPER_DEPTH) if control.role != "generic" else ():
            named.setdefault(up.id, set()).update(words_of(control.name))

    def is_wrapper(box: Element) -> bool:
        if box.role in ANNOUNCEMENTS:
            return not text_of(page, box)
        is_plain = box.role == "generic" and not box.states and not box.flags & Flag.FOCUSABLE
        is_echo = is_plain and box.id in named and set() < words_of(box.name) <= named[box.id]
        return is_echo and "draggable" not in box.attrs

    return [control for control in controls if not is_wrapper(control)]


def _is_faded_out(page: Inventory, element: Element) -> bool:
    """Under something fully transparent, as a closed modal often is. A styled checkbox is so itself."""
    lineage = [*([] if element.interactive else [element]), *page.ancestors(element)]
    return any(link.flags & Flag.TRANSPARENT for link in lineage)


def _repeats_its_region(page: Inventory, heading: Element, regions: Collection[int]) -> bool:
    around = next((up for up in page.ancestors(heading) if up.id in regions), None)
    return around is not None and 0 < len(around.name) < _REGION_NAME and around.name == heading.name


def _signposts(page: Inventory, survey: Survey, listed: list[Element]) -> list[Element]:
    """The regions around what is listed, and those elsewhere that a name or a role sets apart."""
    around = page.with_ancestors(control.id for control in listed)
    elsewhere = [
        region
        for region in survey.regions
        if region.name or region.id in page.hosted or region.role in LANDMARKS or len(survey.regions) < 10
    ]
    return [*elsewhere[:_MAX_SIGNPOSTS], *(region for region in survey.regions if region.id in around)]


def _context(
    page: Inventory, survey: Survey, listed: list[Element], headings: list[Element], *, is_map: bool
) -> list[Element]:
    """The regions, headings and prose that are told beside the controls."""
    rows = {part.id for control in listed for part in context_of(page, control).row_parts}
    prose = survey.loose_text(page) if len(survey.controls) <= SMALL_PAGE else []
    prose = [line for line in prose if not rows & page.with_ancestors([line.id])]
    signposts = _signposts(page, survey, listed)
    if not is_map:
        prose = [line for line in prose if not any(map(is_column_header, (line, *page.ancestors(line))))]
        around = page.with_ancestors(element.id for element in (*listed, *prose))
        signposts = [r for r in signposts if r.id in around or r.id in page.hosted or not _is_plain(r)]
        forms = [region for region in signposts if region.role == "form" and not _is_aside(page, region)]
        signposts = [r for r in signposts if r.role != "form" or r.name or (forms[1:] and r in forms)]
        title = _TITLE_BREAK.split(title_of_page(page))
        headings = [heading for heading in headings if heading.name not in title]
    regions = {region.id for region in signposts}
    headings = [heading for heading in headings if not _repeats_its_region(page, heading, regions)]
    # A header's own button says the order already.
    told = page.with_ancestors(control.id for control in listed) if survey.sorted_by else set()
    orders = [header for header in survey.sorted_by[:_MAX_SIGNPOSTS] if header.id not in told]
    return [*signposts, *headings, *prose, *orders]


def _is_aside(page: Inventory, form: Element) -> bool:
    return bool(surrounding(page, form)) or any(up.role == "search" for up in page.ancestors(form))


def _is_plain(region: Element) -> bool:
    """With nothing listed in it, its line would say only that the page is laid out as usual."""
    return region.role in (*SURROUNDINGS, "search", "listbox") or (region.role == "form" and not region.name)


def outline(
    page: Inventory,
    controls: list[Element],
    total: int,
    restricted: Collection[int],
    budget: int,
    occasion: Occasion = "map",
    known_menus: Collection[int] = (),
) -> Outline:
    """`controls` are those to list, of `total` on the page.

    After an action, what a site repeats around its main content is counted and not listed. So are the
    `known_menus`, which an earlier outline has listed, and on any arrival a table of contents.
    """
    survey = survey_of(page, restricted)
    listed = [control for control in controls[:_MAX_CONTROLS] if not _is_faded_out(page, control)]
    listed = _without_wrappers(page, listed)
    skips = bool(occasion != "map" and survey.roles["main"] and listed and is_skip_link(page, listed[0]))
    listed = listed[skips:]
    most = _HEADINGS_ON_ARRIVAL if len(controls) < total and occasion != "map" else _MAX_SIGNPOSTS
    context = _context(page, survey, listed, survey.headings[:most], is_map=occasion == "map")

    writer = _Writer(page, restricted, listed)
    if occasion == "action" and survey.roles["main"]:
        writer.folded.update(up.id for control in listed if (up := surrounding(page, control)))
        listed = [control for control in listed if not surrounding(page, control)]
        context = [element for element in context if not surrounding(page, element)]
    if occasion == "action":
        writer.columns = sorters_of(page, listed)
        context += (page.elements[row] for row in writer.columns)
        listed = [c for c in listed if not any(c in sorters for sorters in writer.columns.values())]
    menus = menus_of(page, listed)
    for key, (menu, offered) in [*menus.items()]:
        is_aside = (
            occasion == "action" and survey.roles["main"] and len(listed) - len(offered) > SMALLEST_MENU
        )
        if key in known_menus or is_aside or (occasion != "map" and is_contents(page, offered)):
            del menus[key]
            writer.folded[menu.id] = len(offered)
            listed = [control for control in listed if menu.id not in page.with_ancestors([control.id])]
            context = [e for e in context if e is menu or menu.id not in page.with_ancestors([e.id])]
    canvases = (e for e in survey.visible if e.tag == "canvas") if survey.tags["canvas"] else ()
    context += islice((canvas for canvas in canvases if canvas.child_ids), 5)
    context += islice((e for e in survey.announcements if text_of(page, e)), 5)
    entries = writer.write([*(e for e in context if not _is_faded_out(page, e)), *listed])
    lines = fitting([line for line, _ in entries], budget - 120)
    listed_lines = len(lines)
    shown = [element for _, element in entries[:listed_lines] if element.interactive]
    counted = sum(writer.folded[e.id] + len(writer.columns.get(e.id, ())) for _, e in entries[:listed_lines])
    if (rest := total - len(shown) - counted - skips) > 0:
        lines.append(f"({count(rest, 'more control')}: use find)")
    cut = [element for _, element in entries[listed_lines:] if not element.interactive]
    if untold := len(cut) + len(survey.headings[most:]):
        lines.append(f"({untold:,} more headings and lines of text: use read)")
    told = {element.id for element in shown}
    return Outline(lines, shown, [key for key, (_, offered) in menus.items() if offered[-1].id in told])
