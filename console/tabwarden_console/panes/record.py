"""One element in full, and a selector that finds it again."""

import re
from collections import Counter

from rich.console import RenderableType

from tabwarden.page.context import text_of
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for
from tabwarden.page.inventory import Inventory
from tabwarden_console.card.content import labelled
from tabwarden_console.ink import ink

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
    return labelled([(label, ink(value, lines=True)) for label, value in fields.items() if value])
