"""A page as the inventory lists it, built so that a keystroke in the filter costs one pass over strings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain
from typing import Literal, NamedTuple, get_args

from tabwarden.page.context import is_region, row_of, row_text
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label
from tabwarden.page.search import Filters, tests_for
from tabwarden.text import fold
from tabwarden_console.tui.panes.pane import IncrementalFilter, parse_filter

_CONTROL = Flag.INTERACTIVE | Flag.VISIBLE
_MAX_KEPT = 200
"""A larger branch is put together from its parts, or a deep page would be kept many times over."""


class PageOutline(NamedTuple):
    ids: list[int]
    around: list[int]
    """For each of `ids`, the nearest region around it, or 0."""
    controls: list[int]
    regions: list[int]


def outline_of(page: Inventory) -> PageOutline:
    """Branches that no patch has touched are copied from the last time, not walked."""
    kept = _kept_branches(page)
    whole = ids, around, controls, regions = PageOutline([], [], [], [])
    # An entry with marks closes a branch: they say where its part of each list began.
    stack: list[tuple[int, int, tuple[int, int, int] | None]] = [(page.top.root, 0, None)] if page.top else []
    while stack:
        element_id, region, marks = stack.pop()
        if marks:
            first, control, heading = marks
            if len(ids) - first <= _MAX_KEPT:
                kept[element_id] = PageOutline(
                    ids[first:], around[first:], controls[control:], regions[heading:]
                )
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


def _kept_branches(page: Inventory) -> dict[int, PageOutline]:
    """A frame can go without a patch to the element that held it, so any change of frames drops them all."""
    kept, roots = page.cache("outline"), page.cache("outline.frames")
    hosts = {frame.id: (frame.host, frame.root) for frame in page.frames.values()}
    if roots.get(0) != hosts:
        kept.clear()
        roots[0] = hosts
    return kept


def _add(outline: PageOutline, element: Element, region: int) -> int:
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


Style = Literal["controls", "regions", "all"]
STYLES: tuple[Style, ...] = get_args(Style)
TERMS = ("role", "tag", "region", "attr", "is")
_CHUNK = 100


def label_of(page: Inventory, element: Element) -> str:
    return element.name or (guess_label(page, element) if element.interactive else element.own_text)


class InventoryListing:
    """Good for one version of a page. A row is an element's id or, negated, a region's as a heading."""

    def __init__(self, page: Inventory) -> None:
        self.page, self.version = page, page.version
        outline = outline_of(page)
        self._region = dict(zip(outline.ids, outline.around, strict=True))
        """The nearest region around each element, or 0."""
        self._styles: dict[Style, list[int]] = {
            "controls": outline.controls,
            "regions": outline.regions,
            "all": outline.ids,
        }
        self._filters = {
            style: (IncrementalFilter(ids, self._own_text), IncrementalFilter(ids, self._full_text))
            for style, ids in self._styles.items()
        }
        self._met: tuple[object, set[int]] = None, set()
        self._own: dict[int, str] = page.cache("listing.own")
        self._row_ids: dict[int, int] = page.cache("listing.row_id")
        self._row_texts: dict[int, str] = page.cache("listing.row")
        self._with_row: dict[int, str] = {}

    def describes(self, page: Inventory) -> bool:
        return self.page is page and self.version == page.version

    def regions_around(self, element_id: int) -> list[Element]:
        """Outermost first."""
        regions = []
        while region := self.page.elements.get(element_id := self._region[element_id]):
            regions.append(region)
        return regions[::-1]

    def prepare(self) -> Iterator[bool]:
        """Works out the searchable text ahead of need, pausing often. Only while it `describes` the page."""
        for done, element_id in enumerate(self._styles["controls"] + self._styles["all"]):
            self._full_text(element_id)
            if done % _CHUNK == 0:
                yield True
        for by_words in chain.from_iterable(self._filters.values()):
            by_words.find(())
            yield True
        self._meeting({})

    def _own_text(self, element_id: int) -> str:
        if element_id not in self._own:
            element = self.page.elements[element_id]
            value = "" if element.flags & Flag.SECRET else (element.value or "")[:200]
            extras = f"{value} {element.attrs.get('placeholder', '')} {element.attrs.get('title', '')}"
            self._own[element_id] = fold(f"{element.kind} {label_of(self.page, element)[:1000]} {extras}")
        return self._own[element_id]

    def _full_text(self, element_id: int) -> str:
        """With the row's text, which is kept under the row's id so that it goes when the row changes."""
        if element_id not in self._with_row:
            page, element = self.page, self.page.elements[element_id]
            if element_id not in self._row_ids:
                row = row_of(page, element) if element.interactive else None
                self._row_ids[element_id] = row.id if row else 0
            row_id = self._row_ids[element_id]
            if row_id in page.elements and row_id not in self._row_texts:
                self._row_texts[row_id] = fold(row_text(page, page.elements[row_id]))
            self._with_row[element_id] = f"{self._own_text(element_id)} {self._row_texts.get(row_id, '')}"
        return self._with_row[element_id]

    @cached_property
    def _by_kind(self) -> list[list[int]]:
        """Ids grouped so that one member answers `role:` and `tag:` for all of its group."""
        groups: defaultdict[object, list[int]] = defaultdict(list)
        for element in self.page.elements.values():
            groups[element.role, element.tag, element.flags & Flag.INTERACTIVE].append(element.id)
        return list(groups.values())

    def _meeting(self, terms: dict[str, str]) -> set[int]:
        key, elements = tuple(sorted(terms.items())), self.page.elements
        if key != self._met[0]:
            kinds = tests_for(self.page, Filters(role=terms.get("role"), tag=terms.get("tag")))
            groups = (ids for ids in self._by_kind if all(keep(elements[ids[0]]) for keep in kinds))
            found: Iterable[int] = chain.from_iterable(groups)
            attr, has_value, value = terms.get("attr", "").partition("=")
            others = Filters(region=terms.get("region"), attr=attr, attr_value=value if has_value else None)
            qualities = [partial(_is, terms["is"].lower())] if "is" in terms else []
            for keep in tests_for(self.page, others) + qualities:
                found = [element_id for element_id in found if keep(elements[element_id])]
            self._met = key, set(found)
        return self._met[1]

    def find(self, style: Style, typed: str) -> list[int]:
        """In document order. A row's text counts only when no element says all the words itself."""
        if (element_id := parse_ref(typed) or 0) in self._region:
            return [element_id]
        wanted = parse_filter(typed, TERMS)
        # A term that names a kind of element looks at all of them, as `find` does.
        among = style if wanted.terms.keys() <= {"region"} else "all"
        for by_words in self._filters[among]:
            found = by_words.find(wanted.words) if wanted.words else self._styles[among]
            if wanted.terms:
                meeting = self._meeting(wanted.terms)
                found = list(filter(meeting.__contains__, found)) if meeting else []
            if found:
                return found
        return []

    def with_headings(self, ids: list[int]) -> list[int]:
        if ids is self._styles["controls"]:
            return self._controls_with_headings
        return self._add_headings(ids)

    @cached_property
    def _controls_with_headings(self) -> list[int]:
        return self._add_headings(self._styles["controls"])

    def _add_headings(self, ids: list[int]) -> list[int]:
        rows, current, regions = [], 0, self._region
        for element_id in ids:
            if (region := regions[element_id]) != current:
                current = region
                rows.append(-region)
            rows.append(element_id)
        return rows


def _is(quality: str, element: Element) -> bool:
    flags = {"interactive": Flag.INTERACTIVE, "focusable": Flag.FOCUSABLE, "field": Flag.FIELD}
    if quality in ("visible", "hidden"):
        return element.visible == (quality == "visible")
    return bool(element.flags & flags[quality]) if quality in flags else quality in element.states
