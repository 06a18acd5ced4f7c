"""Where a page's links lead, and in which tab."""

import re
from collections.abc import Iterator, Mapping

from tabwarden.page.element import Element
from tabwarden.page.inventory import Frame, Inventory

ADDRESS_ATTRIBUTES = frozenset({"href", "data-href", "data-url", "hx-get", "onclick"})
_IN_SCRIPT = re.compile(r"""['"]([\w.:-]{0,40}[/?][^'"\s]{1,2000})['"]""")
_EARLY = 200


def addresses_in(element: Element) -> Iterator[str]:
    """As they are written. A button that carries one for its script is a link too."""
    for name in ADDRESS_ATTRIBUTES.intersection(element.attrs):
        value = element.attrs[name]
        if name == "onclick" or value.startswith("javascript:"):
            yield from _IN_SCRIPT.findall(value)
        elif value[:1] not in ("", "#") and (name != "href" or element.tag in ("a", "area")):
            yield value


def link_defaults(page: Inventory, frame: Frame) -> Mapping[str, str]:
    """The attributes of a document's `<base>`."""
    root = page.elements.get(frame.root)
    # One that follows any content ends up in the body.
    parts = (page.elements[part] for part in (root.child_ids if root else ()))
    children = (
        page.elements[child] for part in parts for child in part.content[:_EARLY] if type(child) is int
    )
    return next((child.attrs for child in children if child.tag == "base"), {})


def leaves_tab(page: Inventory, element: Element) -> bool:
    """Whether it is in a link to a new tab, another frame or a download."""
    link = next((e for e in (element, *page.ancestors(element)) if e.tag in ("a", "area")), None)
    if link is None:
        return False
    target = link.attrs.get("target", link_defaults(page, page.frame_of(link)).get("target", ""))
    return "download" in link.attrs or target.lower() not in ("", "_self", "_top", "_parent")
