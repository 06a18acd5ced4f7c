"""What else an action amounts to, so that a rule on one way to do a thing binds the others.

A key in a field is typing, a click on a checkbox sets it, and choosing an option is a click on it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import name_of
from tabwarden.page.icons import icon_words
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label, markup_label
from tabwarden.page.roles import OPTIONS, TOGGLES, WIDGETS
from tabwarden.protocol.input import MODIFIER_BITS, Stroke

_LISTS = frozenset({"combobox", "listbox", "radiogroup"})
_PASSIVE_KEYS = frozenset({"Tab", "Escape", "Shift", "Control", "Alt", "Meta"})
_EDITING_COMMANDS = frozenset({"cut", "paste", "undo", "redo"})


class Twin(NamedTuple):
    action: str
    role: str
    name: str


def twins_on(page: Inventory, element: Element, *actions: str) -> list[Twin]:
    names = [name_of(page, element)]
    if element.interactive and not names[0]:
        # A rule may name it as replies do, by its icon alone, or by any word of its markup.
        names = [label(page, element) for label in (guess_label, icon_words, markup_label)]
    return [Twin(action, element.role, name) for name in dict.fromkeys(names) for action in actions]


def _owners(page: Inventory, choice: Element) -> Iterator[Element]:
    """The lists and groups whose value it sets, and the comboboxes that open those."""
    for group in (up for up in page.ancestors(choice) if up.role in _LISTS or up.role == "group"):
        yield group
        if group.role == "listbox" and (name := group.attrs.get("id")):
            for other in page.elements.values():
                controlled = f"{other.attrs.get('aria-controls', '')} {other.attrs.get('aria-owns', '')}"
                if other.role == "combobox" and name in controlled.split():
                    yield other


def control_around(page: Inventory, element: Element) -> Element:
    """A press on an icon or a word is a press on this."""
    return next((e for e in chain([element], page.ancestors(element)) if e.interactive), element)


def pressing(page: Inventory, element: Element) -> Iterator[Twin]:
    clickable = control_around(page, element)
    widget = next((e for e in chain([element], page.ancestors(element)) if e.role in WIDGETS), clickable)
    for control in {e.id: e for e in (element, clickable, widget)}.values():
        yield from twins_on(page, control, "click")
    if widget.role in TOGGLES or widget.role in ("option", "slider") or "aria-pressed" in widget.attrs:
        yield from twins_on(page, widget, "form")
    if widget.role in ("option", "radio"):
        for owner in _owners(page, widget):
            yield from twins_on(page, owner, "form")


def choosing(page: Inventory, options: Iterable[Element]) -> list[Twin]:
    return [twin for option in options for twin in twins_on(page, option, "click", "form")]


def choosing_by_label(labels: Iterable[str]) -> list[Twin]:
    """Of options that will exist only once their list is open."""
    return [Twin(action, role, label) for label in labels for role in OPTIONS for action in ("click", "form")]


def filling(page: Inventory, field: Element) -> list[Twin]:
    is_typed_in = field.flags & Flag.EDITABLE or (field.tag == "input" and field.role not in TOGGLES)
    return twins_on(page, field, "type", "form") if is_typed_in else twins_on(page, field, "form")


def _in_frame_of(page: Inventory, element: Element, attribute: str, value: str) -> Iterator[Element]:
    frame = page.frame_of(element)
    for other in page.elements.values():
        if other.attrs.get(attribute, "").lower() == value.lower() and page.frame_of(other) == frame:
            yield other


def _choices_in_reach(page: Inventory, field: Element) -> Iterable[Element]:
    """A key may move the choice of a radio group or a list to any of these."""
    if field.role != "radio":
        return (inner for inner in page.walk(field) if inner.role == "option")
    if name := field.attrs.get("name"):
        return _in_frame_of(page, field, "name", name)
    group = next((up for up in page.ancestors(field) if up.role == "radiogroup"), field)
    return (inner for inner in page.walk(group) if inner.role == "radio")


def keying(page: Inventory, focus: Element, stroke: Stroke) -> Iterator[Twin]:
    key = stroke.key
    if key == "ContextMenu" or (key == "F10" and stroke.modifiers & MODIFIER_BITS["shift"]):
        yield from twins_on(page, focus, "rightclick")
    if stroke.modifiers & MODIFIER_BITS["alt"] and len(key) == 1:
        for control in _in_frame_of(page, focus, "accesskey", stroke.code[-1:] if key.isalnum() else key):
            yield from pressing(page, control)
    if key in ("Enter", " ", "Tab") and (active := focus.attrs.get("aria-activedescendant")):
        for option in _in_frame_of(page, focus, "id", active):
            yield from pressing(page, option)
    if key in _PASSIVE_KEYS or (key == "Enter" and focus.tag == "input") or not focus.flags & Flag.FIELD:
        return
    if not focus.flags & Flag.EDITABLE:
        yield from filling(page, focus)
        if key != " ":
            yield from choosing(page, _choices_in_reach(page, focus))
        return
    steps = focus.role in ("spinbutton", "combobox") and key in ("ArrowUp", "ArrowDown")
    edits = key in ("Backspace", "Delete", "Insert") or not _EDITING_COMMANDS.isdisjoint(stroke.commands)
    if stroke.text or steps or edits:
        yield from filling(page, focus)
