"""Describes a recorded element by what it meant, and by what it took to tell it from the others."""

from collections import Counter
from collections.abc import Collection
from typing import get_args

from tabwarden.page.context import ROWS, row_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import guess_label
from tabwarden.page.inventory import Inventory
from tabwarden.replay import finding
from tabwarden.replay.finding import CELL_BREAK, cells_of, preferring_visible
from tabwarden.replay.flow import Aspect, Row, Target
from tabwarden.replay.likeness import ANY, ids_in, steady

_KEPT_ATTRS = ("id", "name", "type", "href", "placeholder", "data-testid")
_OTHERS = 8


def describe(
    page: Inventory, element: Element, typed: Collection[str] = (), *, by_text: bool = True
) -> Target:
    """`typed` is what the flow has entered so far. Without `by_text`, what the element says may vary."""
    name = finding.words_of(page, element) if by_text else element.name
    kept = (*_KEPT_ATTRS, "value") if element.role in ("radio", "checkbox", "button") else _KEPT_ATTRS
    target = Target(
        role=element.role,
        name=name,
        label="" if any(map(str.isalnum, name)) else guess_label(page, element),
        tag=element.tag,
        attrs={attr: element.attrs[attr][:500] for attr in kept if attr in element.attrs},
        regions=finding.regions_of(page, element),
        frames=finding.frames_of(page, element),
    )
    pool = finding.namesakes(page, target)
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
        target.near = finding.text_near(page, element)
    _single_out(page, element, target, pool, may_lose_ids=may_lose_ids)
    return target


def _row(row: Element, cells: list[str], others: list[list[str]], field_name: str) -> Row:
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
    return Row(role=row.role, cells=cells, key=key, others=[*map(CELL_BREAK.join, numbered)][:_OTHERS])


def _single_out(
    page: Inventory, element: Element, target: Target, pool: list[Element], *, may_lose_ids: bool
) -> None:
    def rivals(leeway: int) -> list[Element]:
        found = finding.fitting(page, target, pool, leeway)
        return preferring_visible(found) if element.visible else found

    if target.label and element.flags & Flag.FIELD and not target.row:
        target.told_by.append("label")
    alike = rivals(0)
    aspects: tuple[Aspect, ...] = get_args(Aspect)
    for aspect in aspects:
        narrowed = [other for other in alike if finding.has_aspect(page, other, target, aspect)]
        if element in narrowed and len(narrowed) < len(alike):
            alike = narrowed
            target.told_by.append(aspect)
    target.position, target.alike = alike.index(element), len(alike)
    for leeway in (1, 2) if may_lose_ids else (1,):
        if rivals(leeway) != alike:
            break
        target.leeway = leeway
