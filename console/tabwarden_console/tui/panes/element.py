"""One element of the inventory: its full record, its selector, and what the operator can do to it."""

import re
from collections import Counter
from functools import partial

from rich.console import RenderableType

from tabwarden.page.context import text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for
from tabwarden.page.inventory import Inventory
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import verbs_of
from tabwarden_console.tui.modals import MenuItem
from tabwarden_console.tui.render.cards import labelled
from tabwarden_console.tui.render.text import styled

_NAMING_ATTRS = ("id", "data-testid", "name")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def _css_string(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):x} ", text) + '"'


def selector_for(page: Inventory, element: Element) -> str:
    """CSS within the element's own frame, from its nearest ancestor that has a name of its own."""
    uses = Counter((n, e.attrs[n]) for e in page.elements.values() for n in _NAMING_ATTRS if n in e.attrs)
    steps = []
    for current in (element, *page.ancestors(element)):
        tag = re.sub(r"[^\w-]", lambda match: f"\\{match[0]}", current.tag)
        if name := next(
            (n for n in _NAMING_ATTRS if current.attrs.get(n) and uses[n, current.attrs[n]] == 1), None
        ):
            value = current.attrs[name]
            is_plain_id = name == "id" and _PLAIN_NAME.fullmatch(value)
            steps.append(f"#{value}" if is_plain_id else f"{tag}[{name}={_css_string(value)}]")
            break
        parent = page.parent(current)
        if parent is None or parent.id in page.hosted or tag == "body":
            steps.append(tag)
            break
        alike = [child.id for child in page.children(parent) if child.tag == current.tag]
        steps.append(f"{tag}:nth-of-type({alike.index(current.id) + 1})" if len(alike) > 1 else tag)
    return " > ".join(reversed(steps))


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
        return (
            [MenuItem(label, partial(ctx.prompt, f"{verb} {ref} "), f":{verb} {ref} …")]
            if verb in verbs
            else []
        )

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
