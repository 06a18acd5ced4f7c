"""One element of the inventory: its full record, and what the operator can do to it."""

from functools import partial

from rich.console import RenderableType

from tabwarden.page.context import text_of
from tabwarden.page.css_paths import selector_for
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for
from tabwarden.page.inventory import Inventory
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import verbs_of
from tabwarden_console.tui.modals import MenuItem
from tabwarden_console.tui.render.cards import labelled
from tabwarden_console.tui.render.text import styled


def record_of(page: Inventory, element: Element) -> RenderableType:
    hit, text = hit_for(page, element), text_of(page, element)
    fields = {
        "ref": hit.ref,
        "role": element.role,
        "name": element.name,
        "near": hit.label,
        "text": text if text != element.name else None,
        "value": element.value,
        "state": ", ".join([*hit.states, "visible" if element.visible else "hidden"]),
        "row": hit.row,
        "column": hit.column,
        "under": hit.group,
        "region": hit.region,
        "frame": page.frame_of(element).url,
        "tag": element.tag,
        "selector": selector_for(page, element),
    } | {f"@{name}": value or '""' for name, value in element.attrs.items()}
    return labelled([(label, styled(value, lines=True)) for label, value in fields.items() if value])


_TYPED_INTO = ("textbox", "searchbox", "spinbutton")
_MAX_OPTIONS = 300


def actions_for(ctx: ScreenContext, tab_id: int, page: Inventory, element: Element) -> list[MenuItem]:
    """The likeliest first. Each shows the command that does the same."""
    ref, verbs = element.ref, verbs_of(ctx.tools)

    def now(label: str, verb: str, **arguments: str) -> list[MenuItem]:
        if verb not in verbs:
            return []
        call = {**verbs[verb].fixed, "ref": ref, "tabId": tab_id, **arguments}
        line = " ".join([f":{verb}", ref, *arguments.values()])
        return [MenuItem(label, partial(ctx.call, verbs[verb].tool.name, call), line)]

    def ask(label: str, verb: str) -> list[MenuItem]:
        item = MenuItem(label, partial(ctx.prompt, f"{verb} {ref} "), f":{verb} {ref} …")
        return [item] if verb in verbs else []

    choices: list[MenuItem] = []
    if element.attrs.get("type") == "file":
        choices += ask("Upload a file…", "upload")
    elif element.role in _TYPED_INTO or element.flags & Flag.EDITABLE:
        choices += ask("Type…", "type") + now("Press Enter", "key", key="Enter")
    elif element.tag == "select":
        options = [option for option in page.walk(element) if option.tag == "option"][:_MAX_OPTIONS]
        for label in (option.name or option.own_text for option in options):
            choices += now(f"Choose {label[:40]}", "form", value=label)
    choices += now("Click", "click")
    if element.flags & Flag.FIELD:
        choices += ask("Set its value…", "form")
    choices += now("Read its text", "read") + now("Hover", "hover") + now("Double-click", "doubleclick")
    return choices + now("Right-click", "rightclick") + ask("Press a key…", "key")
