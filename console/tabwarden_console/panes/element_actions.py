"""What the operator can do to one element by hand."""

from functools import partial

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden_console.desk import Desk
from tabwarden_console.screens.boxes import Choice
from tabwarden_console.typed.grammar import verbs_of

_TYPED_INTO = ("textbox", "searchbox", "spinbutton")
_MAX_OPTIONS = 300


def actions_for(desk: Desk, tab_id: int, page: Inventory, element: Element) -> list[Choice]:
    """The likeliest first. Each shows the command that does the same."""
    ref, verbs = element.ref, verbs_of(desk.tools)

    def now(label: str, verb: str, **arguments: str) -> list[Choice]:
        if verb not in verbs:
            return []
        call = {**verbs[verb].fixed, "ref": ref, "tabId": tab_id, **arguments}
        line = " ".join([f":{verb}", ref, *arguments.values()])
        return [Choice(label, partial(desk.call, verbs[verb].tool.name, call), line)]

    def ask(label: str, verb: str) -> list[Choice]:
        return (
            [Choice(label, partial(desk.prompt, f"{verb} {ref} "), f":{verb} {ref} …")]
            if verb in verbs
            else []
        )

    choices: list[Choice] = []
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
