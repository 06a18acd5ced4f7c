"""The parts that make one widget with a control: the box around it, its popups, and its chips."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from tabwarden.page.context import LANDMARKS, text_of, text_runs
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.page.roles import DIALOGS
from tabwarden.text import squeeze

POPUPS = frozenset({"listbox", "menu", "tree", "grid"}) | DIALOGS
_BOUNDS = LANDMARKS | DIALOGS | {"row", "article"}
_LEVELS = 4
_MAX_PARTS = 600
_CROSSES = "×✕✖✗⨯"
_REMOVES = re.compile(r"remove|delete|deselect|dismiss|close|clear|cancel", re.IGNORECASE)
_CHIP = re.compile(r"(?:^|[\s_-])(?:tag|chip|token|pill)(?:\s|$)", re.IGNORECASE)
_SEVERAL = re.compile(r"multi(?:ple|-?select)?(?![a-z])|(?<![a-z])(?:tag|chip|token)", re.IGNORECASE)


class Chip(NamedTuple):
    """One of the values that a control shows beside its text."""

    element: Element
    label: str
    remover: Element | None


def named_popups(page: Inventory, control: Element) -> list[Element]:
    """Those that it says it controls. In older markup a wrapper says so for its text field."""
    wrappers = (up for up in islice(page.ancestors(control), 3) if up.role == "combobox")
    found = (
        popup
        for speaker in (control, *wrappers)
        for attribute in ("aria-controls", "aria-owns")
        for popup in page.referred_to(speaker, attribute)
    )
    return list({popup.id: popup for popup in found if not popup.flags & Flag.EDITABLE}.values())


def appeared(log: ChangeLog) -> list[Element]:
    """The outermost of the elements that have come into sight since the log began."""
    page = log.page
    now = (e for e in map(page.elements.get, log.before) if e and e.visible)
    shown = {e.id: e for e in now if log.is_new(e.id) or not log.old(e.id).visible}
    return [element for element in shown.values() if page.parents.get(element.id) not in shown]


def parts_of(page: Inventory, box: Element, apart: Collection[int] = ()) -> Iterator[Element]:
    """`box` and what shows in it, but for what is in the elements that are set `apart`."""
    stack = [box]
    for _ in range(_MAX_PARTS):
        if not stack:
            return
        yield (part := stack.pop())
        if part.tag != "select":
            stack += [e for e in reversed(page.children(part)) if e.visible and e.id not in apart]


def wrappers_of(page: Inventory, control: Element) -> list[Element]:
    """The control, and then the elements around it that hold no other field."""
    found, apart = [control], {popup.id for popup in named_popups(page, control)}
    for up in islice(page.ancestors(control), _LEVELS):
        if up.tag in ("body", "form") or up.role in _BOUNDS:
            break
        others = parts_of(page, up, {found[-1].id, *apart})
        if any(_is_other_field(e, control) or e.role in DIALOGS for e in others):
            break
        found.append(up)
    return found


def _is_other_field(element: Element, control: Element) -> bool:
    if element.role in ("listbox", "combobox") and element.tag != "input":
        # A styled list keeps the real select, out of sight.
        return element.role == "combobox" and element.tag != "select" and control.tag != "input"
    is_thumb = element.role == control.role == "slider"
    return bool(element.flags & Flag.FIELD) and not is_thumb and element.attrs.get("tabindex") != "-1"


def box_of(page: Inventory, control: Element) -> Element:
    return wrappers_of(page, control)[-1]


def markup_words(element: Element) -> str:
    return " ".join([element.name, *(element.attrs.get(a, "") for a in ("title", "class", "data-testid"))])


def _is_remover(page: Inventory, element: Element) -> bool:
    text = text_of(page, element)
    if text and (text in _CROSSES or (text in "xX" and element.interactive)):
        return True
    says_only_that = not any(map(str.isalnum, text)) or (element.interactive and _REMOVES.match(text))
    return bool(says_only_that and _REMOVES.search(markup_words(element)))


def _chip_around(page: Inventory, remover: Element, holders: Collection[int]) -> Chip | None:
    for up in islice(page.ancestors(remover), 3):
        if up.id in holders:
            break
        runs = text_runs(page.elements.__getitem__, up, lambda e: e is remover or not e.visible)
        if label := squeeze("".join(runs)):
            return Chip(up, label, remover)
    return None


def chips_of(page: Inventory, control: Element, popups: Collection[int] = ()) -> list[Chip]:
    """Each is a text with a cross of its own, or is marked as a chip, or is an item in the field's line."""
    wrappers = wrappers_of(page, control)
    parts = list(parts_of(page, wrappers[-1], popups))
    if len(wrappers) == 1 and (parent := page.parent(control)):
        # With no box of its own, it has its chips just before it.
        before = [page.elements[i] for i in parent.child_ids[: parent.child_ids.index(control.id)]]
        for sibling in reversed(before):
            inside = list(parts_of(page, sibling, popups)) if sibling.visible else []
            if any(e.flags & Flag.FIELD for e in inside) or len(parts) > _MAX_PARTS:
                break
            parts = inside + parts
    fields = [e.id for e in parts if e.flags & Flag.EDITABLE or e.role in ("textbox", "searchbox")]
    holders, lines = page.with_ancestors([control.id, *fields]), set(map(page.parents.get, fields))
    chips: dict[int, Chip] = {}
    for part in (part for part in parts if part.id not in holders and _is_remover(page, part)):
        if chip := _chip_around(page, part, holders):
            chips.setdefault(chip.element.id, chip)
    if chips:
        return list(chips.values())
    for part in (part for part in parts if part.id not in holders):
        is_item = "data-value" in part.attrs and page.parents.get(part.id) in lines
        is_chip = is_item or _CHIP.search(part.attrs.get("class", ""))
        if (
            is_chip
            and (label := text_of(page, part).strip(f"{_CROSSES} "))
            and page.parents[part.id] not in chips
        ):
            chips[part.id] = Chip(part, label, part if _REMOVES.match(part.name) else None)
    return list(chips.values())


def looks_multiple(page: Inventory, control: Element) -> bool:
    """Whether the markup of its box says that it takes several values."""
    wrappers = wrappers_of(page, control)
    near = [e for wrapper in wrappers for e in (wrapper, *page.children(wrapper)[:20])]
    return any(e.tag == "select" and "multiple" in e.attrs for e in near) or any(
        _SEVERAL.search(e.attrs.get("class", "")) or "multiple" in e.attrs for e in wrappers
    )


def shown_lines(page: Inventory, control: Element, popups: Collection[int] = ()) -> list[str]:
    """Where it would show what it holds: its value, or else the texts in its box."""
    if control.value:
        return [control.value]
    box = box_of(page, control)
    announcements = (
        e.id for e in parts_of(page, box, popups) if "aria-live" in e.attrs and not e.interactive
    )
    told = (e for e in parts_of(page, box, {*popups, *announcements}) if e.tag not in ("label", "select"))
    return [text for e in told if (text := e.own_text or (e.flags & Flag.EDITABLE and e.value))]
