"""Finds elements by filters, and ranks them against a query."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import SequenceMatcher

from tabwarden.page.context import is_region, region_label, region_of
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.index import index_of
from tabwarden.page.inventory import Inventory
from tabwarden.page.query import parse_query
from tabwarden.page.ranking import rank
from tabwarden.text import fold

_NEAR_MATCHES = 5
_COMPARED = 25
"""Judging likeness is slow, so only this many labels are judged."""
_ROLE_ALIASES = {"img": "image", "nav": "navigation", "presentation": "none"}


@dataclass(frozen=True)
class Filters:
    query: str | None = None
    role: str | None = None
    tag: str | None = None
    region: str | None = None
    attr: str | None = None
    attr_value: str | None = None
    interactive: bool | None = None
    focusable: bool | None = None
    field: bool | None = None
    within: Collection[int] | None = None
    """Only these ids."""
    without: Collection[int] = ()


def search(page: Inventory, filters: Filters) -> list[Element]:
    """Best match first, ties in document order."""
    tests = tests_for(page, filters)
    if not filters.query or not filters.query.strip():
        pool = [page.elements[element_id] for element_id in page.positions]
        for test in tests:
            pool = list(filter(test, pool))
        return sorted(pool, key=lambda element: not element.flags & Flag.VISIBLE)
    narrowed = bool(filters.role or filters.tag or filters.interactive or filters.field or filters.within)
    keep = (
        (lambda element: all(test(element) for test in tests)) if len(tests) > 1 else next(iter(tests), None)
    )
    return rank(page, parse_query(filters.query), keep, narrowed=narrowed)


def near_matches(page: Inventory, query: str, without: Collection[int]) -> list[Element]:
    """Visible elements whose words resemble a query that matched nothing."""
    if not query.strip():
        return []
    parsed, index = parse_query(query), index_of(page)
    wanted = (parsed.name or parsed.phrase)[:60]
    # Short pieces survive a slip of the finger, and long ones pick few out of a large page.
    size = 3 if len(page) > 3000 else 2
    pieces = [wanted[start : start + size] for start in range(max(len(wanted) - size + 1, 1))]
    shared: Counter[int] = Counter()
    for piece in pieces[:: len(pieces) // 5 + 1]:
        shared.update([said.element.id for said in index.containing(piece)])
    likeness: dict[str, tuple[float, Element]] = {}
    for element_id, _ in shared.most_common():
        said = index.by_id[element_id]
        if said and said.element.visible and element_id not in without and said.label not in likeness:
            likeness[said.label] = _likeness(wanted, said.label) + said.element.interactive / 20, said.element
        if len(likeness) == _COMPARED:
            break
    best = sorted(likeness.values(), key=lambda pair: -pair[0])[:_NEAR_MATCHES]
    return [element for score, element in best if score >= 0.6]


def _likeness(wanted: str, label: str) -> float:
    """Of the two as wholes or, worth less, of their most alike words."""
    whole = SequenceMatcher(None, wanted, label[:60]).ratio()
    pairs = (SequenceMatcher(None, one, other) for one in wanted.split()[:4] for other in label.split()[:8])
    return max([whole, *(0.8 * pair.ratio() for pair in pairs if pair.real_quick_ratio() > 0.75)])


def tests_for(page: Inventory, filters: Filters) -> list[Callable[[Element], bool]]:
    tests: list[Callable[[Element], bool]] = []
    if (within := filters.within) is not None:
        tests.append(lambda element: element.id in within)
    if filters.without:
        tests.append(lambda element: element.id not in filters.without)
    if filters.role:
        role = _ROLE_ALIASES.get(filters.role.lower(), filters.role.lower())
        tests.append(lambda element: element.role == role or (role == "clickable" and element.kind == role))
    if tag := (filters.tag or "").lower():
        tests.append(lambda element: element.tag.lower() == tag)
    if attr := filters.attr:
        value = filters.attr_value
        tests.append(lambda element: attr in element.attrs and value in (None, element.attrs[attr]))
    wishes = {
        Flag.INTERACTIVE: filters.interactive,
        Flag.FOCUSABLE: filters.focusable,
        Flag.FIELD: filters.field,
    }
    if mask := sum(flag for flag, wish in wishes.items() if wish is not None):
        wanted = sum(flag for flag, wish in wishes.items() if wish)
        tests.append(lambda element: element.flags & mask == wanted)
    if filters.region:
        members = _members_of_region(page, filters.region)
        tests.append(lambda element: element.id in members)
    return tests


def _members_of_region(page: Inventory, region: str) -> set[int]:
    if (ref := parse_ref(region)) is not None:
        roots = [page.elements[ref]] if ref in page.elements else []
    else:
        words = re.findall(r"\w+", fold(region))

        def fits(element: Element) -> bool:
            own = fold(f"{region_label(element)} {element.name} {element.tag} {element.attrs.get('id', '')}")
            path = f"{fold(region_of(page, element))} {own}"
            return all(word in path for word in words)

        roots = [element for element in page.elements.values() if is_region(element) and fits(element)]
    return {member.id for root in roots for member in page.walk(root)}
