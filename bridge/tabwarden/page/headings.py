"""The headings that an element comes under: a section's, a legend, a term, a parent in a list or a tree."""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from tabwarden.page.context import ROWS, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import CAPTION, LONGEST_LABEL, PLAIN, Label, has_words, label_of
from tabwarden.page.records import is_message, is_repeated, is_surface, panel_word
from tabwarden.page.roles import DIALOGS

_CAPTIONS = frozenset({"legend", "caption", "summary", "dt"})
_TITLE_HINT = re.compile(r"head|hdr|title|caption|legend|categor|divider|group|section", re.IGNORECASE)
_APART = DIALOGS | {"navigation", "banner", "contentinfo", "complementary", "menu", "menubar"}
"""What is in one of these comes under no heading outside it."""
_NAMED = DIALOGS | {
    "group", "radiogroup", "region", "form", "table", "grid", "treegrid", "rowgroup", "list", "listbox",
    "tree", "tabpanel", "toolbar", "article", "figure", "generic",
}  # fmt: skip
_NO_HEADINGS = frozenset({"alert", "status", "log", "timer", "tooltip", "main", "list", "table", "row"})
_BARS = frozenset({"banner", "toolbar", "tablist"})
_NESTED = frozenset({"list", "group", "tree"})
_SMALL = 25
"""The most elements in a heading and what wraps it."""
_LONGEST_TITLE = 80
_MAX_DEPTH = 6


class _Sibling(NamedTuple):
    """What a child could be to the siblings that follow it."""

    build: tuple[str, ...]
    heading: Label | None = None
    plain: Label | None = None
    """A short text, which only its place can make a heading."""
    control: tuple[str, str] | None = None
    """The role and the name of its first control."""


def _part(page: Inventory, element: Element) -> _Sibling:
    cache = page.cache("heading part")
    part: _Sibling = cache.get(element.id) or cache.setdefault(element.id, _classify(page, element))
    return part


def _rank(heading: Element) -> int:
    level = re.fullmatch("h?([1-6])", heading.attrs.get("aria-level", heading.tag))
    return int(level[1]) if level else 2


def _classify(page: Inventory, element: Element) -> _Sibling:
    inside = list(islice(page.walk(element), _SMALL + 1))
    classes = element.attrs.get("class", "")
    build = (element.tag, *classes.split()[:1], *(part.tag for part in inside[1:3]))
    controls = [part for part in inside if part.interactive]
    bare = _Sibling(build, control=(controls[0].role, controls[0].name) if controls else None)
    is_marked = element.role == "heading" or element.tag in _CAPTIONS
    if element.role in _APART - {"banner"} or element.role in _NO_HEADINGS or "aria-live" in element.attrs:
        return bare
    if (len(inside) > _SMALL or is_message(element)) and not is_marked:
        return bare
    heading = next((part for part in inside if part.role == "heading"), None)
    is_toggle = all(control.flags & (Flag.EXPANDED | Flag.COLLAPSED) for control in controls)
    is_hinted = _TITLE_HINT.search(classes) and not any(
        part.tag in ("input", "select") for part in inside[3:]
    )
    # Its text is read last, since most children are ruled out without it.
    if not (heading or is_marked or is_toggle or is_hinted) or not has_words(text := label_of(page, element)):
        return bare
    if heading:
        title = label_of(page, heading)
        is_header = element.tag in ("header", "hgroup") or re.search("head|title|bar", classes, re.IGNORECASE)
        if has_words(title) and (is_marked or is_header or title == text):
            return bare._replace(heading=Label(heading, title, _rank(heading)))
        return bare
    if is_marked:
        return bare._replace(heading=Label(element, text, CAPTION))
    # A bar of buttons is no title, and neither is the name of a box that shows no words.
    is_a_button = any(c.role == "button" and c.name == text for c in controls) and not is_toggle
    is_a_bar = is_a_button or element.role in _BARS or not has_words(text_of(page, element))
    if len(text) > _LONGEST_TITLE or is_a_bar:
        return bare
    return bare._replace(plain=Label(element, text), control=None if is_toggle else bare.control)


def _plain_headings(children: list[Element], parts: list[_Sibling]) -> set[int]:
    """The short texts that are styled as titles, or that each begin a run of like things."""
    starts = [
        (child, part, after)
        for child, (part, after) in zip(children, pairwise(parts), strict=False)
        if part.plain and part.build != after.build and (after.control or after.plain)
    ]

    def pattern(part: _Sibling, after: _Sibling) -> object:
        return part.build, after.build, after.control if after.build[0] in ("button", "a", "input") else None

    patterns = Counter(pattern(part, after) for _, part, after in starts if after.control)
    # What always follows a heading is its blurb.
    blurbs = {child.id for child, before in zip(children[1:], parts, strict=False) if before.heading}
    leading = {pattern(part, after) for child, part, after in starts if child.id not in blurbs}
    patterns = Counter({key: times for key, times in patterns.items() if key in leading})
    return {
        child.id
        for child, part, after in starts
        if patterns[pattern(part, after)] > 1 or _TITLE_HINT.search(child.attrs.get("class", ""))
    }


def _outline(page: Inventory, parent: Element) -> dict[int, tuple[Label, ...]]:
    """By child: the headings among its earlier siblings that it comes under, outermost first."""
    cache = page.cache("headings")
    if parent.id not in cache:
        cache[parent.id] = _read_outline(page, parent)
    outline: dict[int, tuple[Label, ...]] = cache[parent.id]
    return outline


def _is_open_toggle(page: Inventory, element: Element) -> bool:
    """As an accordion's title is, and the button of a menu is not."""
    parts = islice(page.walk(element), 3)
    return any(
        part.flags & Flag.EXPANDED and "aria-haspopup" not in part.attrs and not part.flags & Flag.FIELD
        for part in parts
    )


def _read_outline(page: Inventory, parent: Element) -> dict[int, tuple[Label, ...]]:
    children = [child for child in page.children(parent) if child.visible or not parent.visible]
    # In a drawing, what comes first lies under the rest and not above it.
    if len(children) < 2 or parent.tag in ("g", "svg"):
        return {}
    parts = [_part(page, child) for child in children]
    plain = _plain_headings(children, parts)
    if len(children) == 2 and parts[0].plain and _is_open_toggle(page, children[0]):
        plain.add(children[0].id)
    # Cards that each hold a heading head nothing but themselves.
    cards = {
        a.build for a, b in pairwise(parts) if a.heading and b.heading and a.build == b.build and a.control
    }
    outline: dict[int, tuple[Label, ...]] = {}
    current: tuple[Label, ...] = ()
    for place, (child, part) in enumerate(zip(children, parts, strict=True)):
        heading = part.plain if child.id in plain else None if part.build in cards else part.heading
        if (
            not heading
            and child.role != "heading"
            and (level := child.attrs.get("aria-level", "")).isdecimal()
        ):
            heading = Label(child, label_of(page, child), PLAIN + int(level[:3]))
        elif not heading and child.role in _NESTED and place and children[place - 1].tag == "li":
            outline[child.id] = (*current, Label(children[place - 1], label_of(page, children[place - 1])))
            continue
        elif child.tag == "hr":
            current = tuple(group for group in current if group.rank < CAPTION)
        if heading:
            is_nested = heading.rank == PLAIN and place and children[place - 1].id in plain
            current = tuple(g for g in current if g.rank < heading.rank or is_nested)[-_MAX_DEPTH:]
        if current:
            outline[child.id] = current
        current += (heading,) if heading else ()
    return outline


def _lead(page: Inventory, record: Element, inner: Element) -> Label | None:
    """The first words of a record, if they come before the part of it that holds more records."""
    for part in record.content[:8]:
        if part == inner.id:
            break
        if isinstance(part, str):
            if has_words(part):
                return Label(record, " ".join(part.split())[:LONGEST_LABEL])
        elif (child := page.elements[part]).visible or not record.visible:
            if is_repeated(page, child) and _part(page, child).build == _part(page, inner).build:
                break
            if child.role in _APART or next(islice(page.walk(child), _SMALL * 2, None), None):
                continue
            is_menu = (
                record.tag != "li" and sum(e.role == "link" for e in islice(page.walk(child), _SMALL)) > 1
            )
            if (
                not (is_menu or is_message(child) or is_surface(page, child))
                and has_words(text := label_of(page, child))
                and len(text_of(page, child)) <= LONGEST_LABEL
            ):
                return Label(child, text)
    return None


def _holds_records(page: Inventory, parent: Element, child: Element, *, is_above_row: bool) -> bool:
    if parent.role in ("row", "cell", "gridcell") or parent.tag == "g":
        return False
    if parent.tag == "li" or parent.role in ROWS or parent.role == "treeitem":
        return is_above_row or child.role in _NESTED or child.role == "treeitem"
    return is_above_row and is_repeated(page, parent) and not _is_in_a_bar(page, parent)


def _is_in_a_bar(page: Inventory, box: Element) -> bool:
    """The items of a toolbar or a status bar head no others."""
    return any(panel_word(up) in ("toolbar", "statusbar") for up in (box, *islice(page.ancestors(box), 1)))


def groups_of(page: Inventory, lineage: list[Element], row: Element | None, cells: set[int]) -> list[Label]:
    """Outermost first. `lineage` starts with the element, and `cells` are the table cells in it."""
    found: list[Label] = []
    is_above_row, rank = False, CAPTION
    for child, parent in pairwise(lineage):
        is_above_row = (is_above_row or child is row or child.id in cells) and child.role != "main"
        if child.role in _APART:
            break
        if child.role == "heading":
            rank = min(rank, _rank(child))
        # A table reads its own lines, and its cells head no other.
        is_in_table = child.id in cells or child.tag == "tr" or parent.role == "row"
        here = () if is_in_table else _outline(page, parent).get(child.id, ())
        if here and _is_in_a_bar(page, parent):
            here = tuple(group for group in here if group.rank != PLAIN)
        for group in reversed(here):
            if group.rank >= CAPTION or group.rank < rank:
                found.append(group)
                rank = min(rank, group.rank)
        if not here and _holds_records(page, parent, child, is_above_row=is_above_row):
            lead = _lead(page, parent, child)
            found += [lead] if lead and lead.element.id not in cells else []
        if parent.name and parent.role in _NAMED and not parent.interactive:
            found.append(Label(parent, parent.name[:LONGEST_LABEL]))
    return found[::-1]


def _has_nested_list(page: Inventory, parent: Element) -> bool:
    return page.derived(
        ("has nested list", parent.id), lambda: any(child.role in _NESTED for child in page.children(parent))
    )


def headed_by(page: Inventory, parent: Element, child: Element) -> list[Element]:
    """The later siblings that come under the heading which a child is or holds."""
    part = _part(page, child)
    may_head = part.heading or part.plain or "aria-level" in child.attrs or _has_nested_list(page, parent)
    outline = _outline(page, parent) if may_head and child.tag != "tr" else {}
    own = {child.id, part.heading.element.id if part.heading else 0}
    is_lead = part.plain and child.id in parent.content[:4] and is_repeated(page, parent)
    under = [sibling for sibling, groups in outline.items() if any(g.element.id in own for g in groups)]
    return [page.elements[sibling] for sibling in under] or ([parent] if is_lead else [])
