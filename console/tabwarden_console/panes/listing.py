"""A page as the inventory lists it, built so that a keystroke in the filter costs one pass over strings."""

from collections.abc import Iterator
from typing import Literal, get_args

from tabwarden.page.context import guess_label, is_region, row_of, row_text
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.page.search import Filters, search
from tabwarden.text import fold
from tabwarden_console.typed.filters import parse_filter

Style = Literal["controls", "regions", "all"]
STYLES: tuple[Style, ...] = get_args(Style)
TERMS = ("role", "tag", "region", "attr", "is")
_CONTROL = Flag.INTERACTIVE | Flag.VISIBLE
_CHUNK = 100


def label_of(page: Inventory, element: Element) -> str:
    return element.name or (guess_label(page, element) if element.interactive else element.own_text)


class Listing:
    """Good for one version of a page. A row is an element's id or, negated, a region's as a heading."""

    def __init__(self, page: Inventory) -> None:
        self.page, self.version = page, page.version
        self._region: dict[int, int] = {}
        """The nearest region around each element, or 0."""
        self._styles: dict[Style, list[int]] = {"controls": [], "regions": [], "all": list(page.positions)}
        self._pools: dict[object, list[int]] = {}
        self._own: dict[int, str] = page.cache("listing.own")
        self._row_ids: dict[int, int] = page.cache("listing.row_id")
        self._row_texts: dict[int, str] = page.cache("listing.row")
        self._with_row: dict[int, str] = {}
        inside = {0: 0}
        for element_id in page.positions:
            element = page.elements[element_id]
            inside[element_id] = self._region[element_id] = inside[page.parents.get(element_id, 0)]
            if element.flags & _CONTROL == _CONTROL:
                self._styles["controls"].append(element_id)
            if is_region(element):
                inside[element_id] = element_id
            if element.flags & Flag.VISIBLE and (
                inside[element_id] == element_id or element.role == "heading"
            ):
                self._styles["regions"].append(element_id)

    def describes(self, page: Inventory) -> bool:
        return self.page is page and self.version == page.version

    def regions_around(self, element_id: int) -> list[Element]:
        """Outermost first."""
        regions = []
        while element_id := self._region[element_id]:
            regions.append(self.page.elements[element_id])
        return regions[::-1]

    def prepare(self) -> Iterator[None]:
        """Works out the searchable text ahead of need, pausing often."""
        for done, element_id in enumerate(self._styles["controls"] + self._styles["all"]):
            self._full_text(element_id)
            if done % _CHUNK == 0:
                yield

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

    def _pool(self, style: Style, terms: dict[str, str]) -> list[int]:
        """A term that names a kind of element looks at all of them, as `find` does."""
        if not terms:
            return self._styles[style]
        key = style, *sorted(terms.items())
        if key not in self._pools:
            attr, has_value, value = terms.get("attr", "").partition("=")
            filters = Filters(
                role=terms.get("role"), tag=terms.get("tag"), region=terms.get("region"), attr=attr or None,
                attr_value=value if has_value else None,
            )  # fmt: skip
            found = search(self.page, filters) if terms.keys() - {"is"} else self.page.elements.values()
            ids = {element.id for element in found if "is" not in terms or _is(element, terms["is"].lower())}
            among = self._styles[style if terms.keys() == {"region"} else "all"]
            self._pools[key] = [element_id for element_id in among if element_id in ids]
        return self._pools[key]

    def find(self, style: Style, typed: str) -> list[int]:
        """In document order. A row's text counts only when no element says all the words itself."""
        wanted = parse_filter(typed, TERMS)
        pool = self._pool(style, wanted.terms)
        if not wanted.words:
            return pool
        if (element_id := parse_ref(typed) or 0) in self._region:
            return [element_id]
        for known, text_of in ((self._own, self._own_text), (self._with_row, self._full_text)):
            found = pool
            for word in wanted.words:
                found = [i for i in found if word in (known.get(i) or text_of(i))]
            if found:
                return found
        return []

    def with_headings(self, ids: list[int]) -> list[int]:
        rows, current, regions = [], 0, self._region
        for element_id in ids:
            if (region := regions[element_id]) != current:
                current = region
                rows.append(-region)
            rows.append(element_id)
        return rows


def _is(element: Element, quality: str) -> bool:
    flags = {"interactive": Flag.INTERACTIVE, "focusable": Flag.FOCUSABLE, "field": Flag.FIELD}
    if quality in ("visible", "hidden"):
        return element.visible == (quality == "visible")
    return bool(element.flags & flags[quality]) if quality in flags else quality in element.states
