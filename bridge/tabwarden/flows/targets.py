"""Describes a recorded element by what it means, and finds it again: rather none than another record's.

Names and rows are compared as written, then without times and tokens, then without ids: each only as far as
the target's `leeway` says that this still told it apart when it was recorded.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from typing import get_args

from tabwarden.flows.model import Aspect, FrameHost, Region, Target, TargetRow
from tabwarden.flows.similarity import ANY, ids_in, loose, segments_of, steady, without_origin
from tabwarden.page.context import ROWS, boxes_around, is_region, row_of, row_text, text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Frame, Inventory
from tabwarden.page.labels import gist, timeless
from tabwarden.page.nameless import guess_label, markup_label
from tabwarden.page.target_context import CELL_BREAK, context_of
from tabwarden.text import fold

READINGS: tuple[Callable[[str], str], ...] = (timeless, steady, loose)
_LONGEST_NAME = 200
_KEPT_ATTRS = ("id", "name", "type", "href", "placeholder", "data-testid")
_OTHERS = 8
_NEIGHBOURS = 3
"""How many texts before each lookalike are kept."""
_POSITIONAL = re.compile(r"(?<!\d)\d\d?(?!\d)")
"""As in name="grant-2-1"."""


def words_of(page: Inventory, element: Element) -> str:
    """The text of a whole region or of a field is expected to change, and does not name it."""
    if element.name or element.flags & Flag.FIELD or element.tag in ("html", "body"):
        return element.name
    text = text_of(page, element)
    return text if len(text) <= _LONGEST_NAME else ""


def cells_of(page: Inventory, element: Element) -> list[str]:
    row = context_of(page, element).row
    return row.split(CELL_BREAK) if row else []


def groups_of(page: Inventory, element: Element, *, with_title: bool) -> list[str]:
    """A page's title often names a record that is another in each run, so it counts only among several."""
    context = context_of(page, element)
    return [*(context.group_key if with_title else context.subgroup_key), *map(timeless, context.spanning)]


def _are_same(wanted: Sequence[str], found: Sequence[str]) -> bool:
    return list(map(fold, wanted)) == list(map(fold, found))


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
        case "column":
            return _are_same(target.column, context_of(page, element).column_key)
        case "group":
            readings = (groups_of(page, element, with_title=with_title) for with_title in (False, True))
            return any(_are_same(target.groups, groups) for groups in readings)
        case "frame":
            wanted, found = _frame_key(target.frames), _frame_key(frames_of(page, element))
        case "region":
            wanted, found = _region_key(target.regions), _region_key(regions_of(page, element))
        case "label":
            labels = (label(page, element) for label in (guess_label, markup_label))
            return not target.label or steady(target.label) in map(steady, labels)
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
    # A stored flow may have cells run together that lie on one line of text.
    found = set(map(read, [*cells, "".join(cells)]))
    if found.issuperset(map(read, row.key)):
        return True
    # A record keeps its number while its status moves on.
    is_numbered = any(len(number) > 2 for number in ids_in(row.key[0]))
    shared = sum(read(cell) in found for cell in row.cells)
    return leeway == 1 and is_numbered and row.key[0] in cells and shared * 2 >= len(row.cells)


def _is_in_row(page: Inventory, element: Element, row: TargetRow, leeway: int) -> bool:
    """A record may be alone by now, and a stored flow may have taken a panel for a row."""
    if _is_that_row(row, cells_of(page, element), leeway):
        return True
    box = next(boxes_around(page, element), None)
    cells = row_text(page, box).split(CELL_BREAK) if box else []
    # A panel that lists the record among others is not that record.
    if not cells or abs(len(cells) - len(row.cells)) > 1 or loose(cells[0]) not in map(loose, row.cells[:1]):
        return False
    return _is_that_row(row, cells, leeway)


def _is_in_another_region(page: Inventory, element: Element, target: Target) -> bool:
    wanted = next((region for region in reversed(target.regions) if region.name), None)
    names = [r.name for r in regions_of(page, element) if wanted and r.role == wanted.role and r.name]
    return bool(wanted and names) and loose(wanted.name if wanted else "") not in map(loose, names)


def _is_replaced(wanted: Sequence[str], found: Sequence[str]) -> bool:
    """A heading may come or go. One in place of another heads something else."""
    had, has = ({steady(gist(label)) for label in side} for side in (wanted, found))
    return bool(had - has and has - had)


def _is_in_another_context(page: Inventory, element: Element, target: Target) -> bool:
    if target.column and _is_replaced(target.column, context_of(page, element).column_key):
        return True
    is_judged = target.groups and "group" not in target.told_by
    return bool(is_judged) and _is_replaced(target.groups, groups_of(page, element, with_title=False))


def fitting(page: Inventory, target: Target, pool: list[Element], leeway: int) -> list[Element]:
    """Those of the pool that have the target's name, row and all that it is told by."""
    read, row = READINGS[leeway], target.row
    found = [e for e in pool if not target.name or read(words_of(page, e)) == read(target.name)]
    if row and row.key:
        found = [element for element in found if _is_in_row(page, element, row, leeway)]
    return [
        element
        for element in found
        if sum(up.id in page.hosted for up in page.ancestors(element)) == len(target.frames)
        and not _is_in_another_region(page, element, target)
        and not _is_in_another_context(page, element, target)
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
            return _rivals(page, target, pool, found[0], leeway) or _choose(page, target, found)
    return []


def _look_the_same(page: Inventory, elements: list[Element]) -> bool:
    """Whether nothing in their contexts would let a person tell them apart."""
    contexts = (context_of(page, element) for element in elements)
    return len({(timeless(context.row), context.column_key, context.group_key) for context in contexts}) == 1


def _doubtful_aspects(page: Inventory, target: Target, element: Element) -> list[Aspect]:
    """Those of the target's that may be a position by another name."""
    doubtful = [name for name in ("name", "data-testid") if _POSITIONAL.search(target.attrs.get(name, ""))]
    # Where a grid was recorded unmeasured, the text beside a checkbox may have been another line's.
    context = context_of(page, element)
    is_labelled_from_left = element.role not in ("checkbox", "radio", "switch") and not context.column
    if context.row and not target.row and not (is_labelled_from_left and target.label):
        doubtful += ("label", "near", "group")
    return [aspect for aspect in target.told_by if aspect in doubtful]


def _rivals(
    page: Inventory, target: Target, pool: list[Element], element: Element, leeway: int
) -> list[Element]:
    """The elements that only a doubtful aspect rules out, if a person could tell them apart."""
    if not (doubtful := _doubtful_aspects(page, target, element)):
        return []
    untold = target.model_copy(update={"told_by": [a for a in target.told_by if a not in doubtful]})
    rivals = preferring_visible(fitting(page, untold, pool, leeway))
    return [] if _look_the_same(page, rivals) else rivals


def _neighbours(page: Inventory, alike: list[Element]) -> list[str]:
    """The texts that occur once in the box around some elements, in order, with "" for each of those."""
    shared = set.intersection(*({up.id for up in page.ancestors(element)} for element in alike))
    box = next(up for up in page.ancestors(alike[0]) if up.id in shared)
    ids = {element.id for element in alike}
    parts = (part for part in page.walk(box) if part.id in ids or (part.visible and part.own_text))
    texts = ["" if part.id in ids else timeless(part.own_text)[:_LONGEST_NAME] for part in parts]
    counts = Counter(texts)
    return [text for text in texts if not text or counts[text] == 1]


def _nearest_neighbours(page: Inventory, alike: list[Element]) -> list[str]:
    texts = _neighbours(page, alike)
    return [text for at, text in enumerate(texts) if "" in texts[max(at - 1, 0) : at + _NEIGHBOURS + 1]]


def _keep_their_places(page: Inventory, target: Target, found: list[Element]) -> bool:
    now = _neighbours(page, found) if target.neighbours else []
    shared = set(now).intersection(target.neighbours)
    return [text for text in now if text in shared] == [text for text in target.neighbours if text in shared]


def _among_twins(page: Inventory, target: Target, found: list[Element]) -> list[Element]:
    """By id or by position, where there is nothing else to go by."""
    if not _look_the_same(page, found):
        cells = list(map(timeless, target.row.cells)) if target.row else []
        same = [element for element in found if list(map(timeless, cells_of(page, element))) == cells]
        # A stored flow may have missed its target's row, so being in none is not enough.
        if not target.row and (len(found) != target.alike or same != [found[target.position]]):
            return found
        return same if len(same) == 1 else found
    if len(found) == target.alike and not _keep_their_places(page, target, found):
        return found
    by_id = [e for e in found if "id" in target.attrs and e.attrs.get("id") == target.attrs["id"]]
    if len(found) == target.alike:
        return by_id[:1] or found[target.position :][:1]
    return by_id[:1] or (found if found[1:] else [])


def _choose(page: Inventory, target: Target, found: list[Element]) -> list[Element]:
    if target.alike > 1:
        return found[:1] if len(found) > 1 and _is_one_link(found) else _among_twins(page, target, found)
    aspects: tuple[Aspect, ...] = ("frame", "region", "label")
    aspects += tuple(
        a for a in get_args(Aspect) if (a == "column" and target.column) or (a == "group" and target.groups)
    )
    for aspect in aspects:
        found = [element for element in found if has_aspect(page, element, target, aspect)] or found
    if target.row and found[1:]:
        cells = list(map(steady, target.row.cells))
        found = [e for e in found if list(map(steady, cells_of(page, e))) == cells] or found
    return found[:1] if _is_one_link(found) else found


def _is_one_link(found: list[Element]) -> bool:
    destinations = {element.attrs.get("href", "#") for element in found}
    return (
        len(destinations) == 1
        and not min(destinations).startswith(("#", "javascript:"))
        and bool(min(destinations))
    )


def _is_menu_bar(target: Target, parts: Sequence[Element], pool: list[Element]) -> bool:
    """Links that lie side by side are no record, and how many fit on a line varies."""
    is_in_menu = any(region.role == "navigation" for region in target.regions)
    return is_in_menu and len(pool) == 1 and all(part.role == "link" or not part.content for part in parts)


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
    if by_text and (parts := context_of(page, element).row_parts) and not _is_menu_bar(target, parts, pool):
        cells, own = cells_of(page, element), {part.id for part in parts}
        rows = ((other, {part.id for part in context_of(page, other).row_parts}) for other in pool)
        others = [cells_of(page, other) for other, row in rows if row and row != own]
        role = "row" if parts[1:] else parts[0].role
        target.row = _row(role, cells, others, name if element.flags & Flag.FIELD else "")
        # A record that the flow made itself gets a new number each time.
        is_ours = any(len(text) > 2 and text in cell for text in typed for cell in cells)
        target.row.others = [] if is_ours else target.row.others
        may_lose_ids = is_ours or bool(others)
    elif by_text:
        target.near = text_near(page, element)
    _single_out(page, element, target, pool, may_lose_ids=may_lose_ids)
    return target


def _row(role: str, cells: list[str], others: list[list[str]], field_name: str) -> TargetRow:
    elsewhere = Counter(cell for other in others for cell in other)
    own = [cell for cell in cells if cell not in elsewhere]
    if others:
        key = [cell for cell in own if steady(cell) != ANY] or own
        # Where the words alone are those of another row, it is the time or the mixture that tells.
        key = key if own and not any(set(key) <= set(other) for other in others) else cells
    elif field_name and cells[0].startswith(field_name):
        key = []
    else:
        key = cells if role in ROWS else [cells[0], *filter(ids_in, cells[1:])]
    numbered = (other for other in others if any(map(ids_in, other)) and other != cells)
    return TargetRow(role=role, cells=cells, key=key, others=[*map(CELL_BREAK.join, numbered)][:_OTHERS])


def _single_out(
    page: Inventory, element: Element, target: Target, pool: list[Element], *, may_lose_ids: bool
) -> None:
    def rivals(leeway: int) -> list[Element]:
        found = fitting(page, target, pool, leeway)
        return preferring_visible(found) if element.visible else found

    if target.label and element.flags & Flag.FIELD and not target.row:
        target.told_by.append("label")
    alike = rivals(0)
    titles = {context_of(page, other).title for other in alike}
    target.column = list(context_of(page, element).column_key)
    target.groups = groups_of(page, element, with_title=len(titles) > 1)
    aspects: tuple[Aspect, ...] = get_args(Aspect)
    for aspect in aspects:
        narrowed = [other for other in alike if has_aspect(page, other, target, aspect)]
        if element in narrowed and len(narrowed) < len(alike):
            alike = narrowed
            target.told_by.append(aspect)
    target.position, target.alike = alike.index(element), len(alike)
    target.neighbours = _nearest_neighbours(page, alike) if alike[1:] else []
    for leeway in (1, 2) if may_lose_ids else (1,):
        if rivals(leeway) != alike:
            break
        target.leeway = leeway
