"""An element's place in the DOM, which the inventory flattens, and the CSS path that leads there."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import in_document

_NAMING_ATTRS = ("id", "data-testid", "name")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


def css_tag(element: Element) -> str:
    return re.sub(r"[^\w-]", r"\\\g<0>", element.tag)


def _css_string(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):x} ", text) + '"'


def dom_parent(page: Inventory, element: Element) -> tuple[Element | None, bool]:
    """Its parent in the DOM, where the inventory has slots, and whether it is in that one's shadow root."""
    parent = page.parent(element)
    if parent is None or parent.id in page.hosted:
        return None, False
    if parent.tag == "slot" and (host := shadow_host(page, parent)):
        return host, False
    return parent, bool(parent.flags & Flag.SHADOW_HOST)


def shadow_host(page: Inventory, element: Element) -> Element | None:
    """The host of the shadow root that it is in."""
    parent, is_host = dom_parent(page, element)
    while parent and not is_host:
        parent, is_host = dom_parent(page, parent)
    return parent


def dom_ancestors(page: Inventory, element: Element) -> Iterator[Element]:
    """Nearest first, within its own document or shadow root."""
    parent, is_host = dom_parent(page, element)
    while parent and not is_host:
        yield parent
        parent, is_host = dom_parent(page, parent)


def _nth_of_type(page: Inventory, element: Element) -> str:
    place = parent, is_host = dom_parent(page, element)
    if parent is None:
        return css_tag(element)
    is_slotted = parent.flags & Flag.SHADOW_HOST and not is_host
    nearby = in_document(page, parent) if is_slotted else page.children(parent)
    siblings = [other.id for other in nearby if other.tag == element.tag and dom_parent(page, other) == place]
    return css_tag(element) + (f":nth-of-type({siblings.index(element.id) + 1})" if siblings[1:] else "")


def css_path(
    page: Inventory, element: Element, landmark: Callable[[Element], str] | None = None
) -> list[str]:
    """Its place in its frame, as one selector for the document and one for each shadow root on the way.

    The path starts at the nearest element for which `landmark` has a selector, or else at the root.
    """
    steps: list[str] = []
    for part in (element, *dom_ancestors(page, element)):
        if landmark and (start := landmark(part)):
            return [" > ".join([start, *steps])]
        steps.insert(0, _nth_of_type(page, part))
    path, host = " > ".join(steps), shadow_host(page, element)
    return [*css_path(page, host, landmark), f":host > {path}"] if host else [path]


def selector_for(page: Inventory, element: Element) -> str:
    """A path for a person to copy: from the nearest ancestor that has a name of its own."""
    uses = Counter((n, e.attrs[n]) for e in page.elements.values() for n in _NAMING_ATTRS if n in e.attrs)

    def landmark(part: Element) -> str:
        for name in _NAMING_ATTRS:
            if (value := part.attrs.get(name)) and uses[name, value] == 1:
                is_plain_id = name == "id" and _PLAIN_NAME.fullmatch(value)
                return f"#{value}" if is_plain_id else f"{css_tag(part)}[{name}={_css_string(value)}]"
        return "body" if part.tag == "body" else ""

    return " >>>> ".join(css_path(page, element, landmark))
