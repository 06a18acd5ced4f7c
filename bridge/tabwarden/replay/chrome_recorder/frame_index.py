"""Indexes of one frame, since finding a selector that matches one element alone means trying many."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import in_document

_LARGEST_ROW = 300


def _normalized(text: str) -> str:
    """As by XPath, to which a no-break space is a letter."""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def runs_of(element: Element) -> list[str]:
    return [_normalized(part) for part in element.content if isinstance(part, str)]


class FrameIndex:
    """Its lists are all in document order."""

    def __init__(self, page: Inventory, root: Element) -> None:
        self.root = root
        self.elements = list(in_document(page, root))
        self.by_tag: defaultdict[str, list[Element]] = defaultdict(list)
        self._places: dict[int, int] = {}
        for place, element in enumerate(self.elements):
            self.by_tag[element.tag].append(element)
            self._places[element.id] = place
        self._page = page

    @classmethod
    def around(cls, page: Inventory, element: Element) -> "FrameIndex":
        root, cache = page.elements[page.frame_of(element).root], page.cache("frame index")
        if root.id not in cache:
            cache[root.id] = cls(page, root)
        index: FrameIndex = cache[root.id]
        return index

    def __contains__(self, element: Element) -> bool:
        return element.id in self._places

    @cached_property
    def by_run(self) -> dict[str, list[Element]]:
        """The elements that have some run of text as their own."""
        holders: dict[str, list[Element]] = {}
        for element in self.elements:
            for run in set(runs_of(element)):
                holders.setdefault(run, []).append(element)
        return holders

    @cached_property
    def texts(self) -> dict[int, str]:
        """Each element's, as the DOM has it: hidden text too, and no gaps between blocks."""
        raw: dict[int, str] = {}
        for element in reversed(self.elements):
            raw[element.id] = "".join(
                part if isinstance(part, str) else raw[part] for part in element.content
            )
        return {element_id: _normalized(text) for element_id, text in raw.items()}

    @cached_property
    def by_text(self) -> dict[str, list[Element]]:
        """The innermost elements that say just that. A button's text may be its value."""
        speakers: dict[str, list[Element]] = {}
        for element in self.elements:
            text = element.attrs.get("value", "") if element.tag == "input" else self.texts[element.id]
            if all(self.texts[child] != text for child in element.child_ids):
                speakers.setdefault(text, []).append(element)
        return speakers

    def _place(self, element: Element) -> int:
        return self._places[element.id]

    def _end(self, element: Element) -> int:
        while children := element.child_ids:
            element = self._page.elements[children[-1]]
        return self._place(element)

    def may_be_a_row(self, element: Element) -> bool:
        return (
            element.tag not in ("body", "html") and self._end(element) - self._place(element) < _LARGEST_ROW
        )

    def is_alone_in(self, scopes: Iterable[Element], alike: list[Element], element: Element) -> bool:
        """Whether, of all that are `alike`, the element and no other lies in the scopes."""
        is_inside = False
        for scope in scopes:
            start = bisect_right(alike, self._place(scope), key=self._place)
            stop = bisect_left(alike, self._end(scope) + 1, key=self._place)
            if stop > start and (stop - start > 1 or alike[start].id != element.id):
                return False
            is_inside |= stop > start
        return is_inside
