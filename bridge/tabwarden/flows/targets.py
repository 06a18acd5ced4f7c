"""Describes a recorded element by what it means, and finds it again: rather none than another record's.

Names and rows are compared as written, then without times and tokens, then without ids: each only as far as
the target's `leeway` says that this still told it apart when it was recorded.
"""

from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice
from typing import get_args

from tabwarden.flows.model import CELL_BREAK, Aspect, FrameHost, Region, Target, TargetRow
from tabwarden.flows.similarity import ANY, ids_in, loose, segments_of, steady, without_origin
from tabwarden.page.context import ROWS, is_region, row_of, row_text, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import guess_label
from tabwarden.page.identity import timeless
from tabwarden.page.inventory import Frame, Inventory

READINGS: tuple[Callable[[str], str], ...] = (timeless, steady, loose)
_LONGEST_NAME = 200
_KEPT_ATTRS = ("id", "name", "type", "href", "placeholder", "data-testid")
_OTHERS = 8


def words_of(page: Inventory, element: Element) -> str:
    """The text of a whole region or of a field is expected to change, and does not name it."""
    if element.name or element.flags & Flag.FIELD or element.tag in ("html", "body"):
        return element.name
    text = text_of(page, element)
    return text if len(text) <= _LONGEST_NAME else ""


def cells_of(page: Inventory, element: Element) -> list[str]:
    row = row_of(page, element)
    return row_text(page, row).split(CELL_BREAK) if row else []


def regions_of(page: Inventory, element: Element) -> list[Region]:
    return [Region(role=up.role, name=up.name) for up in page.ancestors(element) if is_region(up)][::-1]


def hosts_in(page: Inventory, frame: Frame | None) -> list[int]:
    """The ids of a frame's own iframes, in the order in which `FrameHost.index` counts them."""
    hosts = [host for host in page.hosted if page.frame_of(page.elements[host]) is frame]
    return sorted(hosts, key=page.positions.__getitem__)


def frames_of(page: Inventory, element: Element) -> list[FrameHost]:
    return [
        FrameHost(
            index=hosts_in(page, page.frame_of(host)).index(host.id),
            url=page.hosted[host.id].url,
            name=host.attrs.get("name", ""),
            title=host.attrs.get("title", ""),
        )
        for host in page.ancestors(element)
        if host.id in page.hosted
    ][::-1]


def text_near(page: Inventory, element: Element) -> str:
    """The first words of the smallest box around it that has any, which are often a heading."""
    own = text_of(page, element)
    texts = (row_text(page, up) for up in islice(page.ancestors(element), 4))
    return next((text for text in texts if text and text != own), "").split(CELL_BREAK)[0][:_LONGEST_NAME]


def _frame_key(frames: list[FrameHost]) -> str:
    return " ".join(host.title or "/".join(segments_of(host.url)) for host in frames)


def _region_key(regions: list[Region]) -> str:
    return " ".join(f"{region.role} {region.name}" for region in regions)


def has_aspect(page: Inventory, element: Element, target: Target, aspect: Aspect) -> bool:
    match aspect:
        case "frame":
            wanted, found = _frame_key(target.frames), _frame_key(frames_of(page, element))
        case "region":
            wanted, found = _region_key(target.regions), _region_key(regions_of(page, element))
        case "label":
            wanted, found = target.label, guess_label(page, element) if target.label else ""
        case "near":
            wanted, found = target.near, text_near(page, element) if target.near else ""
        case _:
            wanted, found = (without_origin(side.attrs.get(aspect, "")) for side in (target, element))
    return steady(wanted) == steady(found)


def namesakes(page: Inventory, target: Target, restricted: Collection[int] = ()) -> list[Element]:
    """The elements of its kind and, read most loosely, of its name, in document order."""
    name, is_plain = loose(target.name), target.role in ("generic", "none")
    found = [
        element
        for element in page.elements.values()
        if element.role == target.role
        and (not is_plain or element.tag == target.tag)
        and element.id not in restricted
        and (loose(words_of(page, element)) == name if name else not element.name)
    ]
    # A row's buttons may show only under the pointer.
    shown = [e for e in found if e.visible or ((row := row_of(page, e)) and row.visible)] or found
    return sorted(shown, key=lambda e: page.positions.get(e.id, 0)) if shown[1:] else shown


def _is_that_row(row: TargetRow, cells: list[str], leeway: int) -> bool:
    read = READINGS[leeway]
    found = set(map(read, cells))
    if found.issuperset(map(read, row.key)):
        return True
    # A record keeps its number while its status moves on.
    is_numbered = any(len(number) > 2 for number in ids_in(row.key[0]))
    shared = sum(read(cell) in found for cell in row.cells)
    return leeway == 1 and is_numbered and row.key[0] in cells and shared * 2 >= len(row.cells)


def _is_in_another_region(page: Inventory, element: Element, target: Target) -> bool:
    wanted = next((region for region in reversed(target.regions) if region.name), None)
    names = [r.name for r in regions_of(page, element) if wanted and r.role == wanted.role and r.name]
    return bool(wanted and names) and loose(wanted.name if wanted else "") not in map(loose, names)


def fitting(page: Inventory, target: Target, pool: list[Element], leeway: int) -> list[Element]:
    """Those of the pool that have the target's name, row and all that it is told by."""
    read, row = READINGS[leeway], target.row
    found = [e for e in pool if not target.name or read(words_of(page, e)) == read(target.name)]
    if row and row.key:
        found = [element for element in found if _is_that_row(row, cells_of(page, element), leeway)]
    return [
        element
        for element in found
        if sum(up.id in page.hosted for up in page.ancestors(element)) == len(target.frames)
        and not _is_in_another_region(page, element, target)
        and all(has_aspect(page, element, target, aspect) for aspect in target.told_by)
    ]


def preferring_visible(found: list[Element]) -> list[Element]:
    return [element for element in found if element.visible] or found


def _keeps_its_ids(page: Inventory, row: TargetRow | None, pool: list[Element]) -> bool:
    rows = {steady(CELL_BREAK.join(cells_of(page, element))) for element in pool}
    return bool(row and rows.intersection(map(steady, row.others)))


def find(page: Inventory, target: Target, restricted: Collection[int] = ()) -> list[Element]:
    """One element, or none, or the several that fit equally well."""
    pool = namesakes(page, target, restricted)
    for leeway in range(target.leeway + 1):
        if READINGS[leeway] is loose and _keeps_its_ids(page, target.row, pool):
            break
        if found := preferring_visible(fitting(page, target, pool, leeway)):
            return _choose(page, target, found)
    return []


def _choose(page: Inventory, target: Target, found: list[Element]) -> list[Element]:
    if target.alike > 1:
        by_id = [e for e in found if "id" in target.attrs and e.attrs.get("id") == target.attrs["id"]]
        if len(found) == target.alike:
            return by_id[:1] or found[target.position :][:1]
        return by_id[:1] or (found if found[1:] else [])
    aspects: tuple[Aspect, ...] = ("frame", "region", "label")
    for aspect in aspects:
        found = [element for element in found if has_aspect(page, element, target, aspect)] or found
    if target.row and found[1:]:
        cells = list(map(steady, target.row.cells))
        found = [e for e in found if list(map(steady, cells_of(page, e))) == cells] or found
    destinations = {element.attrs.get("href", "#") for element in found}
    is_one_link = len(destinations) == 1 and not min(destinations).startswith(("#", "javascript:"))
    return found[:1] if is_one_link else found


def describe(
    page: Inventory, element: Element, typed: Collection[str] = (), *, by_text: bool = True
) -> Target:
    """`typed` is what the flow has entered so far. Without `by_text`, what the element says may vary."""
    name = words_of(page, element) if by_text else element.name
    kept = (*_KEPT_ATTRS, "value") if element.role in ("radio", "checkbox", "button") else _KEPT_ATTRS
    target = Target(
        role=element.role,
        name=name,
        label="" if any(map(str.isalnum, name)) else guess_label(page, element),
        tag=element.tag,
        attrs={attr: element.attrs[attr][:500] for attr in kept if attr in element.attrs},
        regions=regions_of(page, element),
        frames=frames_of(page, element),
    )
    pool = namesakes(page, target)
    if element not in pool:
        pool.append(element)
    may_lose_ids = False
    if by_text and (row := row_of(page, element)):
        cells = cells_of(page, element)
        others = [cells_of(page, other) for other in pool if row_of(page, other) not in (row, None)]
        target.row = _row(row, cells, others, name if element.flags & Flag.FIELD else "")
        # A record that the flow made itself gets a new number each time.
        is_ours = any(len(text) > 2 and text in cell for text in typed for cell in cells)
        target.row.others = [] if is_ours else target.row.others
        may_lose_ids = is_ours or bool(others)
    elif by_text:
        target.near = text_near(page, element)
    _single_out(page, element, target, pool, may_lose_ids=may_lose_ids)
    return target


def _row(row: Element, cells: list[str], others: list[list[str]], field_name: str) -> TargetRow:
    elsewhere = Counter(cell for other in others for cell in other)
    own = [cell for cell in cells if cell not in elsewhere]
    if others:
        key = [cell for cell in own if steady(cell) != ANY] or own
        # Where the words alone are those of another row, it is the time or the mixture that tells.
        key = key if own and not any(set(key) <= set(other) for other in others) else cells
    elif field_name and cells[0].startswith(field_name):
        key = []
    else:
        key = cells if row.role in ROWS else [cells[0], *filter(ids_in, cells[1:])]
    numbered = (other for other in others if any(map(ids_in, other)) and other != cells)
    return TargetRow(role=row.role, cells=cells, key=key, others=[*map(CELL_BREAK.join, numbered)][:_OTHERS])


def _single_out(
    page: Inventory, element: Element, target: Target, pool: list[Element], *, may_lose_ids: bool
) -> None:
    def rivals(leeway: int) -> list[Element]:
        found = fitting(page, target, pool, leeway)
        return preferring_visible(found) if element.visible else found

    if target.label and element.flags & Flag.FIELD and not target.row:
        target.told_by.append("label")
    alike = rivals(0)
    aspects: tuple[Aspect, ...] = get_args(Aspect)
    for aspect in aspects:
        narrowed = [other for other in alike if has_aspect(page, other, target, aspect)]
        if element in narrowed and len(narrowed) < len(alike):
            alike = narrowed
            target.told_by.append(aspect)
    target.position, target.alike = alike.index(element), len(alike)
    for leeway in (1, 2) if may_lose_ids else (1,):
        if rivals(leeway) != alike:
            break
        target.leeway = leeway
