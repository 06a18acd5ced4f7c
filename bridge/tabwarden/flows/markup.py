"""What in a page's markup can point to an element: its attributes, and the text around it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from tabwarden.page.css_paths import css_tag
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import timeless
from tabwarden.page.selectors import in_document
from tabwarden.text import MASK

_LARGEST_ROW = 300
REACH = 8
"""How many ancestors may say which of several like elements is meant."""
MAX_TEXT = 80
_MAX_ANCHORS = 8
_TEST_IDS = ("data-testid", "data-test", "data-cy", "data-qa")
_NAMING = ("name", "href", "aria-label", "placeholder", "title", "alt")
_KINDS = ("type", "role", "contenteditable")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_-]*")
"""With no digits, which usually count rows or come from a generator."""
_INDEXED = re.compile(r"[-_.\[]\d\d?(?!\d)")
"""As in name="rows-0-delete", which follows the position."""
_CLOCK = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d|\d{6}|[0-9a-f]{8}")
Attributes = dict[str, str]


def _normalized(text: str) -> str:
    """As by XPath, to which a no-break space is a letter."""
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def runs_of(element: Element) -> list[str]:
    return [_normalized(part) for part in element.content if isinstance(part, str)]


class FrameIndex:
    """Finding a selector that matches one element alone means trying many. Lists are in document order."""

    def __init__(self, page: Inventory, root: Element) -> None:
        self.root = root
        self.elements = list(in_document(page, root))
        self.by_tag: defaultdict[str, list[Element]] = defaultdict(list)
        for element in self.elements:
            self.by_tag[element.tag].append(element)
        self._places = {element.id: place for place, element in enumerate(self.elements)}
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
            parts = (part if isinstance(part, str) else raw[part] for part in element.content)
            raw[element.id] = "".join(parts)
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
        size = self._end(element) - self._place(element)
        return element.tag not in ("body", "html") and size < _LARGEST_ROW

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


def is_lasting(text: str) -> bool:
    """Whether a text is likely to read the same on another day."""
    is_whole = 0 < len(text) <= MAX_TEXT and MASK not in text and text.isprintable()
    return is_whole and timeless(text) == text and not _CLOCK.search(text)


def anchors_in(page: Inventory, holder: Element) -> list[str]:
    """Texts that may tell a row from its neighbours. Words come first, since a bare number may be a rank."""
    parts = islice(in_document(page, holder), 200)
    runs = (run for part in parts if part.visible and part.tag != "option" for run in runs_of(part))
    lasting = dict.fromkeys(run for run in runs if is_lasting(run) and any(map(str.isalnum, run)))
    return sorted(islice(lasting, _MAX_ANCHORS), key=str.isdigit)


def telling_attributes(element: Element) -> Iterator[Attributes]:
    """Sets of attributes by which to know it, the most deliberate first."""
    attrs = {name: value for name, value in element.attrs.items() if is_lasting(value)}
    attrs = {name: value for name, value in attrs.items() if name == "href" or not _INDEXED.search(value)}
    yield from ({name: attrs[name]} for name in _TEST_IDS if name in attrs)
    if _IDENTIFIER.fullmatch(attrs.get("id", "")):
        yield {"id": attrs["id"]}
    yield from ({name: attrs[name]} for name in (*_NAMING, *_KINDS) if name in attrs)
    if element.value is None and "value" in attrs:
        yield {name: attrs[name] for name in ("name", "value") if name in attrs}


def css_for(element: Element, attributes: Attributes) -> str:
    if "id" in attributes:
        return f"{css_tag(element)}#{attributes['id']}"
    escaped = {name: re.sub(r'["\\]', r"\\\g<0>", value) for name, value in attributes.items()}
    return css_tag(element) + "".join(f'[{name}="{value}"]' for name, value in escaped.items())


def classes_of(element: Element) -> list[str]:
    return [word for word in element.attrs.get("class", "").split() if _IDENTIFIER.fullmatch(word)]
