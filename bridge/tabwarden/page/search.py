"""Finds elements by filters, and ranks them against a query."""

import difflib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice

from tabwarden.page.context import guess_label, is_region, region_label, region_of, row_of, row_text, text_of
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.page.query import Query, Word, parse_query
from tabwarden.text import fold

_DESCRIBING_ATTRS = ("placeholder", "title", "alt")
_FIELD_ATTRS = ("name", "id", "type")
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
    pool = [page.elements[element_id] for element_id in page.positions]
    for keep in tests_for(page, filters):
        pool = list(filter(keep, pool))
    if not filters.query or not filters.query.strip():
        return sorted(pool, key=lambda element: not element.flags & Flag.VISIBLE)
    narrowed = bool(filters.role or filters.tag or filters.interactive or filters.field or filters.within)
    return _rank(page, pool, parse_query(filters.query), narrowed)


def near_matches(page: Inventory, query: str, without: Collection[int]) -> list[Element]:
    """Visible elements whose names resemble a query that matched nothing."""
    parsed = parse_query(query)
    by_text: dict[str, Element] = {}
    for element in page.elements.values():
        if element.visible and element.id not in without and (element.name or element.interactive):
            by_text.setdefault(_label(page, element)[:60], element)
    close = difflib.get_close_matches(parsed.name or parsed.phrase, by_text, n=5, cutoff=0.6)
    words = [word for word in parsed.words if not word.roles]
    sharing = (text for text in by_text if any(word.whole.search(text) for word in words))
    return [by_text[text] for text in list(dict.fromkeys([*close, *islice(sharing, 5)]))[:5]]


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


def _label(page: Inventory, element: Element) -> str:
    own = element.name or (guess_label(page, element) if element.interactive else element.own_text)
    return fold(own)


def _haystack(page: Inventory, element: Element) -> str:
    """All that an element says about itself, its label on the first line."""
    if element.tag in UNRENDERED_TAGS or element.tag == "title":
        return ""
    label = _label(page, element)
    if not element.interactive:
        return f"{label}\n{fold(element.own_text)}" if element.name else label
    names = _DESCRIBING_ATTRS + (_FIELD_ATTRS if element.flags & Flag.FIELD else ())
    extras = [element.attrs[name] for name in names if name in element.attrs]
    if "aria-label" in element.attrs or "aria-labelledby" in element.attrs:
        extras.append(text_of(page, element))
    if element.value and not element.flags & Flag.SECRET:
        extras.append(element.value[:200])
    return f"{label}\n{fold(' '.join(extras))}" if extras else label


def _haystacks(page: Inventory) -> dict[int, str]:
    cache = page.cache("haystack")
    if len(cache) != len(page):
        for element_id in page.elements.keys() - cache.keys():
            cache[element_id] = _haystack(page, page.elements[element_id])
    # A nameless control is known by its neighbours, whose changes do not touch its own entry.
    for element in page.elements.values():
        if element.flags & Flag.INTERACTIVE and not element.name:
            cache[element.id] = _haystack(page, element)
    return cache


def _rank(page: Inventory, pool: list[Element], query: Query, narrowed: bool) -> list[Element]:
    haystacks = _haystacks(page)
    found = pool
    for word in query.words:
        found = [element for element in found if _says(element, haystacks[element.id], word)]
    scores = {element.id: _own_score(element, haystacks[element.id], query) for element in found}
    if not any(element.visible for element in found):
        for element in pool:
            if element.id not in scores and (
                score := _context_score(page, element, haystacks[element.id], query, narrowed)
            ):
                scores[element.id] = score
    ranked = [e for e in pool if e.id in scores and not _repeats_a_control(page, e, scores)]
    return sorted(ranked, key=lambda e: (not e.visible, -scores[e.id], not e.interactive))


def _says(element: Element, haystack: str, word: Word) -> bool:
    return word.text in haystack or (bool(word.roles) and element.kind in word.roles)


def _own_score(element: Element, haystack: str, query: Query) -> float:
    label = haystack.partition("\n")[0].rstrip(": *")
    has_role = any(element.kind in word.roles for word in query.words)
    if label == query.phrase.rstrip(": *"):
        return 100 if element.interactive else 90
    if has_role and label == query.name:
        return 95
    literal = [word for word in query.words if element.kind not in word.roles]
    if all(word.whole.search(label) for word in literal):
        score = 60 + 5 * (query.phrase in label)
    elif all(word.start.search(haystack) for word in literal):
        score = 45
    else:
        score = 30
    return score + 15 * has_role + 8 * element.interactive


def _context_score(page: Inventory, element: Element, haystack: str, query: Query, narrowed: bool) -> float:
    """For an element that says part of the query, with the rest in its text, its row or its region."""
    missing = [word for word in query.words if not _says(element, haystack, word)]
    said = len(query.words) - len(missing)
    if not said and not narrowed:
        return 0
    inside = fold(text_of(page, element))
    row = row_of(page, element)
    around = f"{inside}\n{fold(row_text(page, row))}" if row else inside
    if not all(word.text in around for word in missing):
        around += "\n" + fold(region_of(page, element))
        if not all(word.text in around for word in missing):
            return 0
    whole = all(word.whole.search(f"{haystack}\n{around}") or word.roles for word in query.words)
    return 1 + 10 * whole + 4 * (query.phrase in around) + 5 * element.interactive + said / len(query.words)


def _repeats_a_control(page: Inventory, element: Element, scores: dict[int, float]) -> bool:
    """The span inside a button that matched adds nothing to the button."""
    return not element.interactive and any(
        ancestor.interactive and scores.get(ancestor.id, 0) >= scores[element.id]
        for ancestor in islice(page.ancestors(element), 4)
    )
