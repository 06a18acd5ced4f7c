"""A page's elements in document order, sorted into controls and regions."""

from typing import NamedTuple

from tabwarden.page.context import is_region
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory

_CONTROL = Flag.INTERACTIVE | Flag.VISIBLE
_MAX_KEPT = 200
"""A larger branch is put together from its parts, or a deep page would be kept many times over."""


class Outline(NamedTuple):
    ids: list[int]
    around: list[int]
    """For each of `ids`, the nearest region around it, or 0."""
    controls: list[int]
    regions: list[int]


def outline_of(page: Inventory) -> Outline:
    """Branches that no patch has touched are copied from the last time, not walked."""
    kept = _kept_branches(page)
    whole = ids, around, controls, regions = Outline([], [], [], [])
    # An entry with marks closes a branch: they say where its part of each list began.
    stack: list[tuple[int, int, tuple[int, int, int] | None]] = [(page.top.root, 0, None)] if page.top else []
    while stack:
        element_id, region, marks = stack.pop()
        if marks:
            first, control, heading = marks
            if len(ids) - first <= _MAX_KEPT:
                kept[element_id] = Outline(ids[first:], around[first:], controls[control:], regions[heading:])
        elif (branch := kept.get(element_id)) and branch.around[0] == region:
            ids += branch.ids
            around += branch.around
            controls += branch.controls
            regions += branch.regions
        else:
            element = page.elements[element_id]
            children = element.child_ids
            if element_id in page.hosted:
                children = [*children, page.hosted[element_id].root]
            if children:
                stack.append((element_id, region, (len(ids), len(controls), len(regions))))
            inside = _add(whole, element, region)
            stack += [(child, inside, None) for child in reversed(children)]
    return whole


def _kept_branches(page: Inventory) -> dict[int, Outline]:
    """A frame can go without a patch to the element that held it, so any change of frames drops them all."""
    kept, roots = page.cache("outline"), page.cache("outline.frames")
    hosts = {frame.id: (frame.host, frame.root) for frame in page.frames.values()}
    if roots.get(0) != hosts:
        kept.clear()
        roots[0] = hosts
    return kept


def _add(outline: Outline, element: Element, region: int) -> int:
    """Returns the region that the element's children are in."""
    outline.ids.append(element.id)
    outline.around.append(region)
    # A select's options are offered among its actions.
    if element.flags & _CONTROL == _CONTROL and element.tag != "option":
        outline.controls.append(element.id)
    # A nameless form in each row of a table would put a heading over every button.
    opens = is_region(element) and bool(element.name or element.role != "form")
    if (opens or element.role == "heading") and element.visible:
        outline.regions.append(element.id)
    return element.id if opens else region
