"""The groups of controls that an outline may count instead of listing: menus, contents and sorting links."""

import re
from collections import defaultdict
from itertools import islice

from tabwarden.page.context import is_region
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory

SURROUNDINGS = frozenset({"banner", "navigation", "contentinfo"})
SMALLEST_MENU = 3
_LONG_MENU = 12
"""A shorter one in the main content may be its paging or its tabs."""
_ANCHOR = re.compile(r"#[^/!].*")


def surrounding(page: Inventory, element: Element) -> Element | None:
    """The outermost banner, navigation or footer around an element, unless it is part of the main content."""
    ancestors = list(page.ancestors(element))
    if any(up.role in ("main", "dialog", "alertdialog") for up in ancestors):
        return None
    return next((up for up in reversed(ancestors) if up.role in SURROUNDINGS), None)


def _menu_around(page: Inventory, control: Element) -> Element | None:
    return surrounding(page, control) or next(
        (up for up in page.ancestors(control) if up.role == "navigation"), None
    )


def menus_of(page: Inventory, listed: list[Element]) -> dict[int, tuple[Element, list[Element]]]:
    """Each banner, navigation or footer with its controls, by a hash that it keeps from page to page."""
    inside: defaultdict[int, list[Element]] = defaultdict(list)
    for control in listed:
        if around := _menu_around(page, control):
            inside[around.id].append(control)
    site, found = page.top and page.top.origin, {}
    for number, controls in inside.items():
        offers = tuple((e.role, e.name, e.attrs.get("href"), e.value) for e in controls)
        if len(controls) >= (SMALLEST_MENU if surrounding(page, controls[0]) else _LONG_MENU):
            found[hash((site, offers))] = page.elements[number], controls
    return found


def _stays_on_page(page: Inventory, link: Element) -> bool:
    """As a skip link does, or a line of a table of contents. An app's route is no such place."""
    place = link.attrs.get("href", "")
    return bool(_ANCHOR.fullmatch(place)) and place[1:] in page.derived("anchors", lambda: _anchors(page))


def is_skip_link(page: Inventory, first: Element) -> bool:
    return _stays_on_page(page, first) and not any(map(is_region, page.ancestors(first)))


def _anchors(page: Inventory) -> set[str | None]:
    return {element.attrs.get("id") for element in page.elements.values() if element.visible}


def is_contents(page: Inventory, offered: list[Element]) -> bool:
    inner = (link for link in offered if link.role == "link" and _stays_on_page(page, link))
    return len(offered) > _LONG_MENU and 5 * sum(1 for _ in inner) >= 4 * len(offered)


def is_column_header(element: Element) -> bool:
    return element.role == "columnheader"


def sorters_of(page: Inventory, listed: list[Element]) -> dict[int, list[Element]]:
    """By header row, if it has several, and says nothing else of its table's order."""
    found: defaultdict[int, list[Element]] = defaultdict(list)
    for control in (control for control in listed if control.role in ("link", "button")):
        header = next(filter(is_column_header, islice(page.ancestors(control), 4)), None)
        if row := header and page.parent(header):
            found[row.id].append(control)
    return {
        row: sorters
        for row, sorters in found.items()
        if len(sorters) > SMALLEST_MENU and not any(c.sort_order for c in page.children(page.elements[row]))
    }
