"""Finds elements by filters, and ranks them against a query: by their own words, then by those around."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from tabwarden.page import context
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.icons import is_picture
from tabwarden.page.inventory import Inventory
from tabwarden.page.query import Query, Word, parse_query, spaced
from tabwarden.page.records import is_node, is_surface
from tabwarden.page.search_index import Index, Wording, index_of, running_text
from tabwarden.page.target_context import column_of, context_of, governed_by
from tabwarden.text import fold

Keep = Callable[[Element], bool]

_EXACT = 90
_FEW = 50
"""A word that no more elements than this say is always followed into their rows."""
_WRAPPERS = frozenset({"clickable", "listitem"})
"""Among equals, a real control comes before one of these, which often merely holds it."""
_CONTROL_REACH = 4
_ROW_SIZE = 200
"""Elements. What lies further into a row is too far from its words to be known by them."""
_GOVERNED = 1000
"""The most controls that are looked at for being in a column or under a heading."""

_NEAR_MATCHES = 5
_COMPARED = 25
"""Judging likeness is slow, so only this many labels are judged."""
_ROLE_ALIASES = {"img": "image", "nav": "navigation", "presentation": "none"}


def rank(page: Inventory, query: Query, keep: Keep | None, *, narrowed: bool) -> list[Element]:
    """Best first, ties in document order. `narrowed` says that filters already tell the kind of element."""
    index = index_of(page)
    literal = [word for word in query.words if not word.roles]
    sayers = [_saying(index, word) for word in literal or query.words]
    rarest, found = min(zip(literal or query.words, sayers, strict=True), key=lambda pair: len(pair[1]))
    anchors = found
    for word in query.words:
        if word is not rarest:
            found = [said for said in found if word.text in said.text or said.kind in word.roles]
    if query.is_reworded:
        found = found + index.containing(query.phrase)
    if keep:
        found = [said for said in found if keep(said.element)]
    scores = _own_scores(found, query)
    is_seen = any(said.element.flags & Flag.VISIBLE for said in found)
    is_settled = any(score >= _EXACT and page.elements[key].visible for key, score in scores.items())
    if not is_seen or (len(anchors) <= _FEW and len(query.words) > 1 and not is_settled):
        nearby = _around(
            page,
            index,
            rarest,
            [said.element for said in anchors],
            is_phrase=narrowed or len(query.words) > 1,
        )
        _add_context_scores(page, scores, list(filter(keep, nearby)), query, narrowed=narrowed)
    if len(scores) <= _ROW_SIZE:
        _put_surfaces_behind(page, scores)
    return _in_order(page, scores)


def _put_surfaces_behind(page: Inventory, scores: dict[int, float]) -> None:
    """A canvas that is named by all that it holds says what its nodes say, and is not what was asked for."""
    boxes = (page.elements[element_id] for element_id in scores)
    holders = {e.id for e in boxes if e.interactive and e.role == "generic" and "aria-label" not in e.attrs}
    best: dict[int, float] = {}
    for element_id, score in scores.items() if holders else ():
        element = page.elements[element_id]
        is_in_node = is_node(page, element)
        for up in page.ancestors(element) if element.visible else ():
            if up.id in holders and ((is_in_node and up.tag != "g") or is_surface(page, up)):
                best[up.id] = max(best.get(up.id, 0), score)
            is_in_node = is_in_node or is_node(page, up)
    for holder, score in best.items():
        scores[holder] = min(scores[holder], score - 1)


def _saying(index: Index, word: Word) -> list[Wording]:
    if not word.roles:
        return index.containing(word.text)
    others = [said for said in index.containing(word.text) if said.kind not in word.roles]
    return index.of_kinds(word.roles) + others


def _own_scores(found: list[Wording], query: Query) -> dict[int, float]:
    """One loop with no calls in it, since a common word is said by thousands of elements."""
    phrase, roles, names, written = query.phrase, query.roles, query.names, query.written
    exact, size = phrase.rstrip(": *") or phrase, len(query.name or phrase)
    wanted_by_kind: dict[str, list[Word]] = {}
    scores: dict[int, float] = {}
    for element, kind, label, text, label_words, words in found:
        is_control = element.flags & Flag.INTERACTIVE
        if label == exact:
            # The text beside a nameless checkbox is its label only by a guess, and a thing in itself.
            is_guess = kind == "checkbox" and not element.name
            score: float = _EXACT - 1 if is_guess else 100 if is_control else _EXACT
            score += element.name == written
        elif kind in roles and label in names:
            score = 95 + (element.name in written)
        else:
            if (wanted := wanted_by_kind.get(kind)) is None:
                wanted = wanted_by_kind[kind] = [word for word in query.words if kind not in word.roles]
            score = 55
            for word in wanted:
                if word.whole not in label_words:
                    score = 40 if score > 25 and word.start in words and word.text in text else 25
            if score == 55 and wanted:
                score += 9 * size / max(len(label), size) + (2 if phrase in label else 0)
            score += (15 if kind in roles else 0) + (8 if is_control else 0)
        scores[element.id] = score - (0.5 if kind in _WRAPPERS else 0)
    return scores


def _around(
    page: Inventory, index: Index, word: Word, anchors: list[Element], *, is_phrase: bool
) -> list[Element]:
    """The elements that could have a word in their own text, their context or their region."""
    if not anchors and word.text in running_text(page):
        anchors = _splitting(page, word.text)
    named = (region for region in index.regions if word.text in fold(f"{region.role} {region.name}"))
    above = {up.id: up for anchor in anchors for up in [anchor, *context.possible_rows(page, anchor)]}
    scopes = [
        *(page.walk(region) for region in named),
        *(islice(page.walk(up), _ROW_SIZE) for up in above.values() if context.may_be_row(page, up)),
    ]
    governed = (control for anchor in anchors[:_FEW] for control in governed_by(page, anchor))
    scopes += [islice(governed, _GOVERNED)] if is_phrase else []
    return list((above | {part.id: part for scope in scopes for part in scope}).values())


def _splitting(page: Inventory, text: str) -> list[Element]:
    """Those in which a word runs across markup, as in <b>Ve</b>nus."""
    lines = (e for e in page.elements.values() if len(e.content) > 1 and e.tag not in ("html", "body"))
    return [line for line in lines if text in fold(context.text_of(page, line))]


def _add_context_scores(
    page: Inventory, scores: dict[int, float], nearby: list[Element], query: Query, *, narrowed: bool
) -> None:
    by_id = index_of(page).by_id
    own = dict(scores)
    is_seen = any(page.elements[element_id].visible for element_id in own)
    for element in nearby:
        if element.id in own or (is_seen and not element.interactive):
            continue
        said = by_id[element.id] or Wording(element, element.kind, "", "", "", "")
        if score := _context_score(page, said, query, narrowed=narrowed):
            # A clickable row says all that its buttons say, and is not what was asked for.
            outer = [own.get(up.id, 0) for up in context.possible_rows(page, element)] if score > 60 else []
            scores[element.id] = max([score, *(above + score / 100 for above in outer if above < _EXACT)])


def _context_score(page: Inventory, said: Wording, query: Query, *, narrowed: bool) -> float:
    """For an element that says part of the query, with the rest in its text, its context or its region."""
    element = said.element
    missing = [word for word in query.words if word.text not in said.text and said.kind not in word.roles]
    told = len(query.words) - len(missing)
    if not told and not narrowed and not element.interactive:
        return 2 * _is_innermost_with(page, element, missing)
    # A control in a matrix is called by its column.
    column = fold(headers) if element.interactive and (headers := column_of(page, element)) else ""
    in_column = sum(word.text in column for word in missing) if column else 0
    if not told and not narrowed and not in_column:
        return 0
    place = context_of(page, element)
    cells = fold(place.row)
    told += in_column
    around = f"{fold(context.text_of(page, element))}\n{cells}\n{column}"
    in_row = all(word.text in around for word in missing)
    if not in_row:
        around += fold(f"\n{place.group}\n{context.region_of(page, element)}")
        if not all(word.text in around for word in missing):
            return 0
    words = said.words + spaced(around)
    is_whole = all(word.whole in words or said.kind in word.roles for word in query.words)
    rest = " ".join(word.text for word in missing if not (in_column and word.text in column))
    score = told / len(query.words) + in_row + (rest in around) + (rest in cells.split(" · "))
    # "Write" is a better column for "write" than "Write all" is.
    score += 0.2 * in_column / len(column.split() or [""])
    # What is wanted tends to come first in a query, and where it is after that.
    score += 0 if query.words[0] in missing else 0.25
    score -= 0.5 if said.kind in _WRAPPERS else 0
    if not is_whole:
        return 1 + score + 5 * element.interactive
    is_acted_on = element.interactive or is_picture(element)
    bonus = 62 + 10 * (said.kind in query.roles) + element.interactive if is_acted_on and told else 15
    return score + bonus


def _is_innermost_with(page: Inventory, element: Element, words: list[Word]) -> bool:
    def has_all(part: Element) -> bool:
        text = fold(context.text_of(page, part))
        return all(word.text in text for word in words)

    is_line = element.tag not in ("html", "body") and has_all(element)
    return is_line and not any(map(has_all, page.children(element)))


def _in_order(page: Inventory, scores: dict[int, float]) -> list[Element]:
    elements, parents, positions = page.elements, page.parents, page.positions
    keyed = []
    for element_id, score in scores.items():
        element = elements[element_id]
        above = 0 if element.flags & Flag.INTERACTIVE else parents.get(element_id, 0)
        # The span inside a button that matched adds nothing to the button.
        for _ in range(_CONTROL_REACH if above else 0):
            if scores.get(above, 0) >= score and elements[above].flags & Flag.INTERACTIVE:
                break
            above = parents.get(above, 0)
        else:
            total = score + (1000 if element.flags & Flag.VISIBLE else 0)
            keyed.append((-total, positions[element_id], element))
    keyed.sort()
    return [element for _, _, element in keyed]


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


def tests_for(page: Inventory, filters: Filters) -> list[Keep]:
    tests: list[Keep] = []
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
            place = f"{context.region_of(page, element)} {context.region_label(element)}"
            path = fold(f"{place} {element.name} {element.tag} {element.attrs.get('id', '')}")
            return all(word in path for word in words)

        roots = list(filter(fits, filter(context.is_region, page.elements.values())))
    return {member.id for root in roots for member in page.walk(root)}
