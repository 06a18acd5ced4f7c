"""What each element says about itself, kept ready to search. A change rebuilds only the blocks it touched."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from tabwarden.page.context import is_region, row_of, text_of, text_runs
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.icons import hint_in_markup, is_picture
from tabwarden.page.inventory import Inventory
from tabwarden.page.nameless import guess_label, picture_label
from tabwarden.page.query import spaced
from tabwarden.page.records import is_surface
from tabwarden.text import fold, squeeze

_DESCRIBING_ATTRS = ("placeholder", "title", "alt")
_FIELD_ATTRS = ("name", "id", "type")
_WORDLESS_TAGS = UNRENDERED_TAGS | {"title"}
_LETTER = re.compile(r"[^\W_]")
_ICON_MEANINGS = {
    sign: meaning
    for meaning, signs in {
        "delete remove": "trash destroy bin delete remove 🗑",
        "close": "times xmark dismiss × ✕ ✖ ✗",
        "edit": "pencil pen ✎ ✏",
        "settings": "cog gear ⚙",
        "search": "magnifier magnify 🔍",
        "menu": "hamburger bars ☰",
        "more": "ellipsis kebab dots ⋮ ⋯",
        "add": "plus +",
        "previous": "prev ‹ « <",
        "next": "› » >",
        "rectangle square": "rect",
    }.items()
    for sign in signs.split()
}

_BLOCK = 512
"""Consecutive ids."""


class Wording(NamedTuple):
    element: Element
    kind: str
    label: str
    """Its name, or what stands in for one."""
    text: str
    """The label and all else that it says."""
    label_words: str
    words: str
    """As `label_words`, these are set between spaces, so that a whole word is found without a pattern."""


def _extras(page: Inventory, element: Element) -> list[str]:
    if not element.interactive:
        return [element.own_text] if element.name else []
    names = _DESCRIBING_ATTRS + (_FIELD_ATTRS if element.flags & Flag.FIELD else ())
    extras = [element.attrs[name] for name in names if name in element.attrs]
    if "aria-label" in element.attrs or "aria-labelledby" in element.attrs:
        extras.append(text_of(page, element))
    if (value := element.spoken_value) and not element.flags & Flag.SECRET:
        extras.append(value[:200])
    return extras


def wording_of(page: Inventory, element: Element) -> Wording | None:
    if element.tag in _WORDLESS_TAGS:
        return None
    is_drawn = element.interactive or is_picture(element)
    describe = guess_label if element.interactive else picture_label
    label = element.name or (describe(page, element) if is_drawn else element.own_text)
    if not label and element.role in ("generic", "none") and not element.interactive:
        return None
    extras = _extras(page, element)
    if is_drawn and (not _LETTER.search(element.name) or is_surface(page, element)):
        hint = hint_in_markup(page, element)
        extras += [
            hint,
            describe(page, element) if element.name else "",
            *(_ICON_MEANINGS.get(sign, "") for sign in [*hint.split(), element.name]),
        ]
    label = squeeze(fold(label))
    label_words = spaced(label)
    text = f"{label}\n{squeeze(fold(' '.join(extras)))}" if extras else label
    words = spaced(text) if extras else label_words
    return Wording(element, element.kind, label.rstrip(": *") or label, text, label_words, words)


class _Block:
    def __init__(self, wordings: list[Wording]) -> None:
        self.wordings = wordings
        # One string is searched many times faster than hundreds that lie scattered in memory.
        self._text = "\n".join([wording.text for wording in wordings])
        self._ends = list(accumulate([len(wording.text) + 1 for wording in wordings]))
        self.regions = [wording.element for wording in wordings if is_region(wording.element)]
        self.by_kind: dict[str, list[Wording]] = {}
        for wording in wordings:
            self.by_kind.setdefault(wording.kind, []).append(wording)

    def containing(self, text: str) -> list[Wording]:
        find, ends, found = self._text.find, self._ends, []
        place, offset = 0, find(text)
        while offset >= 0:
            place = bisect_right(ends, offset, place)
            found.append(self.wordings[place])
            offset = find(text, ends[place])
        return found


class Index:
    def __init__(self) -> None:
        self.by_id: dict[int, Wording | None] = {}
        self._blocks: dict[int, _Block] = {}
        self._nameless: dict[int, int] = {}
        """Such a control is known by its neighbours, whose changes do not touch its own entry.

        Each has the id of its row, beyond which it has none, or else 0.
        """
        self._version = 0

    def refresh(self, page: Inventory) -> Iterator[None]:
        """Yields after each block. It may be abandoned there, and must be if the page changes."""
        if self._version == page.version:
            return
        current = page.cache("indexed")
        due = (page.elements.keys() - current.keys()) | (self.by_id.keys() - current.keys())
        due.update(element_id for element_id, row in self._nameless.items() if row not in current)
        # Should this be abandoned, a row that is done must not vouch for its controls.
        for element_id in due:
            current.pop(element_id, None)
        by_block: dict[int, list[int]] = {}
        for element_id in due:
            by_block.setdefault(element_id // _BLOCK, []).append(element_id)
        for number in sorted(by_block):
            self._renew(page, by_block[number])
            ids = range(number * _BLOCK, (number + 1) * _BLOCK)
            self._blocks.pop(number, None)
            if wordings := list(filter(None, map(self.by_id.get, ids))):
                self._blocks[number] = _Block(wordings)
            yield
        self._blocks = dict(sorted(self._blocks.items()))
        self._version = page.version

    def _renew(self, page: Inventory, ids: list[int]) -> None:
        current = page.cache("indexed")
        for element_id in ids:
            self._nameless.pop(element_id, None)
            if (element := page.elements.get(element_id)) is None:
                self.by_id.pop(element_id, None)
                continue
            self.by_id[element_id], current[element_id] = wording_of(page, element), True
            if element.flags & Flag.INTERACTIVE and not _LETTER.search(element.name):
                row = row_of(page, element)
                self._nameless[element_id] = row.id if row else 0

    def containing(self, text: str) -> list[Wording]:
        return [wording for block in self._blocks.values() for wording in block.containing(text)]

    def of_kinds(self, kinds: Iterable[str]) -> list[Wording]:
        return [
            said for kind in kinds for block in self._blocks.values() for said in block.by_kind.get(kind, ())
        ]

    @property
    def regions(self) -> list[Element]:
        return [region for block in self._blocks.values() for region in block.regions]


def running_text(page: Inventory) -> str:
    """The page as it reads, in which a word that markup splits is whole."""
    roots = (page.elements[frame.root] for frame in page.frames.values())
    runs = (run for root in roots for run in text_runs(page.elements.__getitem__, root, lambda _: False))
    return page.derived("running text", lambda: fold("".join(runs)))


def _kept_index(page: Inventory) -> Index:
    # No element has the id 0, so this lasts until the page is replaced.
    index: Index = page.cache("index").setdefault(0, Index())
    return index


def index_of(page: Inventory) -> Index:
    index = _kept_index(page)
    for _ in index.refresh(page):
        pass
    return index


def prepare_index(page: Inventory) -> Iterator[None]:
    """Builds it in short slices ahead of the first search, for as long as the page stays as it is."""
    version = page.version
    for _ in _kept_index(page).refresh(page):
        yield
        if page.version != version:
            return
    running_text(page)
