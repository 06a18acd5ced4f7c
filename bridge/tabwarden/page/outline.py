"""A page at a glance: its regions, headings and controls, within a budget."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from tabwarden.page.context import LANDMARKS, is_region, region_label, row_text, text_of
from tabwarden.page.differ import shown_text
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, line_for, readable, words_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.roles import WIDGETS
from tabwarden.page.states import active_name
from tabwarden.page.target_context import context_of
from tabwarden.text import count, fitting, inert, quote, shorten

_ANNOUNCEMENTS = frozenset({"alert", "status"})
_LABELS = frozenset({"label", "caption", "legend"})
_LOOSE_TEXT = 700
SMALL_PAGE = 60
"""Up to this many controls, all are listed, not only those in view."""
_MAX_CONTROLS = 150
_MAX_SIGNPOSTS = 25
_LONGEST_LINE = 160
_COMMONEST = 6
_WRAPPER_DEPTH = 3
_ROW_WORDS = 30
"""More than a line shows of a row."""
_SURROUNDINGS = frozenset({"banner", "navigation", "contentinfo"})
_SMALLEST_MENU = 3
_REGION_NAME = 40
"""From this length on, a region's line cuts its name."""


@dataclass
class Survey:
    """What one pass over a page finds: only what is visible, and in no restricted frame."""

    visible: list[Element]
    controls: list[Element]
    regions: list[Element]
    headings: list[Element]
    announcements: list[Element]
    sorted_by: list[Element]
    """The headers of the columns by which tables are sorted."""
    roles: Counter[str]
    tags: Counter[str]

    def loose_text(self, page: Inventory) -> list[Element]:
        """The lines of prose on a page that has little of it, such as instructions or an error."""
        found: dict[int, Element] = {}
        size = 0
        for element in self.visible:
            if not element.own_text:
                continue
            lineage = [element, *islice(page.ancestors(element), 6)]
            if any(e.interactive or e.role == "heading" or e.tag in _LABELS for e in lineage):
                continue
            block = next((e for e in lineage if e.flags & Flag.BLOCK), element)
            line = block if block.own_text else element
            size += len(element.own_text)
            if size > _LOOSE_TEXT:
                return []
            found[line.id] = line
        return list(found.values())


def survey_of(page: Inventory, restricted: Collection[int]) -> Survey:
    left_out = frozenset(restricted)
    return page.derived(("survey", left_out), lambda: _take(page, left_out))


def _is_echo(page: Inventory, control: Element) -> bool:
    """A custom element that only wraps a real control of the same name."""
    if control.role != "generic" or not control.flags & Flag.SHADOW_HOST or not control.name:
        return False
    inside = (part for part in islice(page.walk(control), 1, 6) if part.visible)
    return any(part.role in WIDGETS and part.name == control.name for part in inside)


def _take(page: Inventory, restricted: frozenset[int]) -> Survey:
    visible = [e for e in page.elements.values() if e.flags & Flag.VISIBLE and e.id not in restricted]
    marked = [e for e in visible if e.role not in ("generic", "none") or e.id in page.hosted]
    roles = Counter([element.role for element in marked])
    del roles["generic"], roles["none"]
    return Survey(
        visible=visible,
        controls=[
            e for e in visible if e.flags & Flag.INTERACTIVE and e.tag != "option" and not _is_echo(page, e)
        ],
        regions=[e for e in marked if is_region(e) or e.id in page.hosted],
        headings=[element for element in marked if element.role == "heading"],
        announcements=[element for element in marked if element.role in _ANNOUNCEMENTS],
        sorted_by=[element for element in marked if element.sort_order],
        roles=roles,
        tags=Counter([element.tag for element in visible]),
    )


@dataclass
class Outline:
    lines: list[str]
    shown: list[Element]
    menus: list[int]
    """Those of the site's menus that it lists, by a hash of what they offer."""


def controls_of(page: Inventory, restricted: Collection[int]) -> list[Element]:
    return survey_of(page, restricted).controls


def vocabulary(page: Inventory, restricted: Collection[int]) -> str:
    def commonest(words: Counter[str]) -> str:
        return ", ".join(f"{inert(shorten(word, 30))} {n}" for word, n in words.most_common(_COMMONEST))

    survey = survey_of(page, restricted)
    return f"roles: {commonest(survey.roles)}\ntags: {commonest(survey.tags)}"


class _Writer:
    def __init__(self, page: Inventory, restricted: Collection[int], listed: list[Element]) -> None:
        self.page, self.restricted = page, restricted
        self.names = Counter(control.name for control in listed)
        self.folded: Counter[int] = Counter()
        """By region: how many of its controls are left out."""
        self.last_row: set[int] = set()
        self.last_group = ""
        self.twins = Counter((control.name, context_of(page, control).row) for control in listed)

    def indent(self, element: Element) -> str:
        return " " * sum(is_region(up) or up.id in self.page.hosted for up in self.page.ancestors(element))

    def needs_telling(self, row: Element) -> bool:
        """A row that is nothing but controls, each with a name of its own, tells none from another."""
        controls = [e for e in islice(self.page.walk(row), 400) if e.interactive and e.visible]
        if any(not control.name or self.names[control.name] > 1 for control in controls):
            return True
        said = words_of(" ".join(row_text(self.page, row).split()[:_ROW_WORDS]))
        return bool(said - words_of(" ".join(control.name for control in controls)))

    def control(self, element: Element) -> str:
        context, hit = context_of(self.page, element), hit_for(self.page, element)
        parts, row = context.row_parts, {part.id for part in context.row_parts}
        # A row's text is given once, with the first control in it, and the rest only to tell twins apart.
        if not row or row == self.last_row or not (parts[1:] or self.needs_telling(parts[0])):
            hit.row = None
        has_twin = self.twins[element.name, context.row] > 1
        is_listed = context.headings[-1:] and context.headings[-1].element.role == "heading"
        hit.column = hit.column if has_twin or not element.name or element.flags & Flag.FIELD else None
        if is_listed or not (has_twin and context.subgroups) or hit.group == self.last_group:
            hit.group = None
        self.last_row, self.last_group = row, hit.group or self.last_group
        line = line_for(hit, place=False)
        if element.tag == "select":
            options = [quote(e.name, 30) for e in self.page.walk(element) if e.tag == "option"]
            search = f'find {{"region": "{element.ref}", "role": "option"}}'
            rest = f" ({len(options) - 8:,} more: {search})" if options[8:] else ""
            line += f" options: {', '.join(options[:8])}" + rest
        return line

    def describe(self, element: Element) -> str:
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
        if (element.interactive and element.role not in _ANNOUNCEMENTS) or element.sort_order:
            return self.control(element)
        text = readable(element.name or text_of(self.page, element))
        is_kind = element.role == "heading" or element.role in _ANNOUNCEMENTS
        rest = f" ({_rest_of(self.page, element)}: read {element.ref})" if len(text) > _LONGEST_LINE else ""
        kind = f"{element.ref} " * element.interactive + f"{element.role} " * is_kind
        return kind + quote(text, _LONGEST_LINE) + rest

    def write(self, elements: list[Element]) -> list[tuple[str, Element]]:
        positions = self.page.positions
        in_order = sorted({e.id: e for e in elements}.values(), key=lambda e: positions[e.id])
        return [(self.indent(element) + self.describe(element), element) for element in in_order]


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
        if box.role in _ANNOUNCEMENTS:
            return not text_of(page, box)
        is_plain = box.role == "generic" and not box.states and not box.flags & Flag.FOCUSABLE
        is_echo = is_plain and box.id in named and set() < words_of(box.name) <= named[box.id]
        return is_echo and "draggable" not in box.attrs

    return [control for control in controls if not is_wrapper(control)]


def _is_faded_out(page: Inventory, element: Element) -> bool:
    """Under something fully transparent, as a closed modal often is. A styled checkbox is so itself."""
    lineage = [*([] if element.interactive else [element]), *page.ancestors(element)]
    return any(link.flags & Flag.TRANSPARENT for link in lineage)


def _surrounding(page: Inventory, element: Element) -> Element | None:
    """The outermost banner, navigation or footer around an element, unless it is part of the main content."""
    ancestors = list(page.ancestors(element))
    if any(up.role in ("main", "dialog", "alertdialog") for up in ancestors):
        return None
    return next((up for up in reversed(ancestors) if up.role in _SURROUNDINGS), None)


def _menus(page: Inventory, listed: list[Element]) -> dict[int, tuple[Element, list[Element]]]:
    """Each banner, navigation or footer with its controls, by a hash that it keeps from page to page."""
    inside: defaultdict[int, list[Element]] = defaultdict(list)
    for control in listed:
        if around := _surrounding(page, control):
            inside[around.id].append(control)
    site, found = page.top and page.top.origin, {}
    for number, controls in inside.items():
        offers = tuple((e.role, e.name, e.attrs.get("href"), e.value) for e in controls)
        if len(controls) >= _SMALLEST_MENU:
            found[hash((site, offers))] = page.elements[number], controls
    return found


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


def outline(
    page: Inventory,
    controls: list[Element],
    total: int,
    restricted: Collection[int],
    budget: int,
    *,
    main_only: bool = False,
    known_menus: Collection[int] = (),
) -> Outline:
    """`controls` are those to list, of `total` on the page.

    With `main_only`, what a site repeats around its main content is counted and not listed. So are the
    `known_menus`, which an earlier outline has listed.
    """
    survey = survey_of(page, restricted)
    listed = [control for control in controls[:_MAX_CONTROLS] if not _is_faded_out(page, control)]
    listed = _without_wrappers(page, listed)
    rows = {part.id for control in listed for part in context_of(page, control).row_parts}
    prose = survey.loose_text(page) if total <= SMALL_PAGE else []
    prose = [line for line in prose if not rows & page.with_ancestors([line.id])]
    signposts = _signposts(page, survey, listed)
    regions = {region.id for region in signposts}
    headings = [e for e in survey.headings[:_MAX_SIGNPOSTS] if not _repeats_its_region(page, e, regions)]
    context = [*signposts, *headings, *prose]
    # A header's own button says the order already.
    told = page.with_ancestors(control.id for control in listed) if survey.sorted_by else set()
    context += [header for header in survey.sorted_by[:_MAX_SIGNPOSTS] if header.id not in told]

    writer = _Writer(page, restricted, listed)
    if main_only and survey.roles["main"]:
        writer.folded.update(up.id for control in listed if (up := _surrounding(page, control)))
        listed = [control for control in listed if not _surrounding(page, control)]
        context = [element for element in context if not _surrounding(page, element)]
    menus = _menus(page, listed)
    for menu, offered in (menus.pop(known) for known in known_menus if known in menus):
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
    if len(shown) < total:
        lines.append(f"({count(total - len(shown), 'more control')}: use find)")
    cut = [element for _, element in entries[listed_lines:] if not element.interactive]
    if untold := len(cut) + len(survey.headings[_MAX_SIGNPOSTS:]):
        lines.append(f"({untold:,} more headings and lines of text: use read)")
    told = {element.id for element in shown}
    return Outline(lines, shown, [key for key, (_, offered) in menus.items() if offered[-1].id in told])
