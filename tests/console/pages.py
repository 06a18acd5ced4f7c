"""Pages as the extension would report them, built without a browser."""

from itertools import count

from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Frame, Inventory, Patch

_ROLES = {
    "a": "link", "button": "button", "input": "textbox", "select": "combobox", "option": "option",
    "nav": "navigation", "main": "main", "form": "form", "table": "table", "tr": "row", "td": "cell",
    "ul": "list", "li": "listitem", "h1": "heading",
}  # fmt: skip
_CONTROLS = {"a", "button", "input", "select"}
SHOP = "http://shop.localhost:8400/orders"


def node(tag, *content, name=None, value=None, **attrs):
    return tag, content, name, value, attrs


def patch_of(body, url=SHOP):
    ids, elements = count(1), []

    def add(tag, content, name, value, attrs):
        own = next(ids)
        parts = [part if isinstance(part, str) else add(*part) for part in content]
        flags = Flag.VISIBLE | (Flag.INTERACTIVE | Flag.FOCUSABLE if tag in _CONTROLS else Flag.BLOCK)
        flags |= Flag.FIELD if tag in ("input", "select") else 0
        if name is None:
            name = parts[0] if tag in ("a", "button", "h1", "option") else ""
        elements.append(Element(own, tag, _ROLES.get(tag, "generic"), name, flags, parts, attrs, value))
        return own

    root = add(*node("html", node("body", *body)))
    frame = Frame(id=0, document="one", url=url, origin="/".join(url.split("/")[:3]), root=root)
    return Patch(reset=True, frames=[frame], elements=elements)


def inventory_of(patch):
    page = Inventory()
    page.apply(patch)
    return page


def shop(
    orders=(("#1041", "Ada Byron", "€12.50"), ("#1042", "Alan Kay", "€84.00"), ("#1043", "Mo Li", "€7.00")),
):
    rows = [
        node("tr", *(node("td", cell) for cell in o), node("td", node("button", "Refund"))) for o in orders
    ]
    links = [node("a", page, href=f"/{page.lower()}") for page in ("Orders", "Customers", "Settings")]
    method = node("select", node("option", "Card"), node("option", "Voucher"), name="Method", value="Card")
    form = node("form", node("input", name="Reason", value="", id="reason"), method, name="Refund details")
    return patch_of(
        [
            node("nav", *links),
            node("main", node("h1", "Orders"), form, node("table", *rows, name="Open orders")),
        ]
    )


def long_index(elements):
    """Shaped like the index of Python's documentation: a list of links."""
    words = ["asyncio", "buffer", "codec", "decimal", "enum", "fraction", "gzip", "heapq"]
    items = [
        node(
            "li", node("a", f"{words[n % 8]}.item{n}()", href=f"lib.html#{n}"), f" (in module {words[n % 7]})"
        )
        for n in range((elements - 5) // 2)
    ]
    return patch_of([node("main", node("h1", "Index"), node("ul", *items))])
