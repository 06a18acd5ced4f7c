"""The `form` action: which family of widgets a control belongs to, and whether the value has its shape."""

import re

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.options import is_stated_option, options_in
from tabwarden.page.roles import TOGGLES
from tabwarden.page.widgets import chips_of, looks_multiple, parts_of
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.keyboard import TypeAction
from tabwarden.tools.act.widgets.dates import (
    ISO_DATE,
    CalendarAction,
    SegmentsAction,
    opens_calendar,
    segments_in,
)
from tabwarden.tools.act.widgets.lists import ListAction, TagsAction
from tabwarden.tools.act.widgets.native import SelectAction, SetValueAction, has_fixed_format
from tabwarden.tools.act.widgets.ranges import NumberAction, SliderAction, thumbs_in
from tabwarden.tools.act.widgets.toggles import RADIOS, RadioAction, ToggleAction
from tabwarden.tools.locators import MAX_CANDIDATES

_LISTS = ("combobox", "listbox", "menu", "menubar", "tree", "tablist")
_WRITTEN_DATE = re.compile(r"\d+[./-]\d+[./-]\d+")
_ONE_VALUE = {
    TypeAction: "one text",
    NumberAction: "one number",
    SetValueAction: "one value",
    SegmentsAction: "one date or time",
    ToggleAction: "true or false",
}


def _for_field(page: Inventory, element: Element, value: object) -> type[Action] | None:
    role, text = element.role, str(value).strip()
    if element.tag == "select":
        return SelectAction
    if element.tag == "option":
        return None
    if role == "slider":
        return SliderAction
    if has_fixed_format(element):
        return SetValueAction
    if role in RADIOS and text.lower() not in ("true", "false", "on", "checked"):
        return RadioAction
    if role in TOGGLES or "aria-pressed" in element.attrs or role in ("option", "treeitem", "tab"):
        return ToggleAction
    is_typed_in = element.takes_typing
    # An editor's popup only suggests words.
    if is_typed_in and role == "textbox" and element.attrs.get("aria-multiline") == "true":
        return TypeAction
    if role == "spinbutton":
        return NumberAction if is_typed_in and element.tag == "input" else SliderAction
    if ISO_DATE.fullmatch(text) and opens_calendar(element):
        return CalendarAction
    popup = element.attrs.get("aria-haspopup", "false")
    is_date = is_typed_in and popup == "dialog" and _WRITTEN_DATE.fullmatch(text)
    may_be_menu = role == "button" and "aria-expanded" in element.attrs and not isinstance(value, bool)
    opens_list = role in _LISTS or popup != "false" or may_be_menu
    if opens_list and "list" not in element.attrs and not is_date:
        return ListAction
    if not element.flags & Flag.EDITABLE:
        return None
    may_take_tags = isinstance(value, list) and element.tag != "textarea" and is_typed_in
    return (
        TagsAction
        if may_take_tags and (chips_of(page, element) or looks_multiple(page, element))
        else TypeAction
    )


def _for_group(page: Inventory, box: Element) -> type[Action] | None:
    if box.tag in ("html", "body", "form"):
        return None
    if segments_in(page, box):
        return SegmentsAction
    fields = [part for part in parts_of(page, box) if part.flags & Flag.FIELD]
    if fields and fields == thumbs_in(page, box):
        return SliderAction
    if box.role not in ("group", "radiogroup", "toolbar"):
        return None
    options = list(filter(is_stated_option, options_in(page, box)))
    if box.role == "radiogroup" or any(option.role == "radio" for option in options):
        return RadioAction
    return ListAction if options else None


def form_action_for(view: View, element: Element, args: ActionArguments) -> type[Action]:
    page, value = view.page, args.value
    kind = _for_field(page, element, value) or _for_group(page, element)
    title = f"{title_of(hit_for(page, element))} ({element.ref})"
    if kind is None:
        fields = [e for e in page.walk(element) if e.flags & Flag.FIELD and e.visible][:MAX_CANDIDATES]
        raise Refused(
            "invalid", f"{title} has no value to set. Give the ref of a form control.", view.show(fields)
        )
    if isinstance(value, list) and kind is SliderAction and element.flags & Flag.FIELD:
        raise Refused("invalid", f"{title} takes one value, not a list. Set each thumb by its own ref.")
    if kind in _ONE_VALUE and (
        isinstance(value, list) or (isinstance(value, bool) and kind is not ToggleAction)
    ):
        given = "a list" if isinstance(value, list) else "true or false"
        raise Refused("invalid", f"{title} takes {_ONE_VALUE[kind]}, not {given}.")
    return kind
