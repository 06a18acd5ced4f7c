"""An inventory from simple, well-formed HTML, for tests that need no browser."""

from xml.etree import ElementTree

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Frame, Inventory, Patch

_ROLES = {
    "a": "link", "button": "button", "select": "combobox", "nav": "navigation", "dialog": "dialog",
    "table": "table", "tr": "row", "td": "cell", "th": "columnheader", "ul": "list", "ol": "list",
    "li": "listitem", "h1": "heading", "h2": "heading", "p": "paragraph", "img": "image",
}  # fmt: skip
_INPUT_ROLES = {"checkbox": "checkbox", "search": "searchbox"}
_INLINE = {"a", "b", "button", "code", "em", "i", "img", "input", "select", "span", "circle", "br"}


def _flags(node, role, visible):
    is_field = node.tag in ("input", "select")
    is_control = is_field or role in ("link", "button") or "onclick" in node.attrib
    return (
        Flag.VISIBLE * visible
        | Flag.BLOCK * (visible and node.tag not in _INLINE)
        | Flag.INTERACTIVE * is_control
        | Flag.FIELD * is_field
        | Flag.SECRET * (node.get("type") == "password")
    )


def patch_from(html):
    """`aria-label` or `alt` gives a name, `onclick` makes a control, and `hidden` hides."""
    elements = []

    def add(node, visible):
        elements.append(None)
        own, visible = len(elements), visible and "hidden" not in node.attrib
        content = [node.text, *(part for child in node for part in (add(child, visible), child.tail))]
        implicit = (
            _INPUT_ROLES.get(node.get("type"), "textbox") if node.tag == "input" else _ROLES.get(node.tag)
        )
        role = node.get("role", implicit or "generic")
        from_content = role in ("link", "button", "heading") or "onclick" in node.attrib
        name = node.get("aria-label", node.get("alt", " ".join(node.itertext()) * from_content))
        flags, parts = _flags(node, role, visible), list(filter(None, content))
        elements[own - 1] = Element(own, node.tag, role, name, flags, parts, node.attrib, node.get("value"))
        return own

    add(ElementTree.fromstring(f"<html><body>{html}</body></html>"), True)
    frame = Frame(id=0, document="one", url="http://site.test/docs/", origin="http://site.test", root=1)
    return Patch(reset=True, frames=[frame], elements=elements)


def page_from(html):
    page = Inventory()
    page.apply(patch_from(html))
    return page
