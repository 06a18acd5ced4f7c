"""What each element of a page says about itself, in the form in which it is searched."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tabwarden.page.context import is_region, text_of, text_runs
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.labels import guess_label, hint_in_markup, is_picture
from tabwarden.page.query import spaced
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
    if element.value and not element.flags & Flag.SECRET:
        extras.append(element.value[:200])
    return extras


def _wording_of(page: Inventory, element: Element) -> Wording | None:
    if element.tag in _WORDLESS_TAGS:
        return None
    is_drawn = element.interactive or is_picture(element)
    label = element.name or (guess_label(page, element) if is_drawn else element.own_text)
    if not label and element.role in ("generic", "none") and not element.interactive:
        return None
    extras = _extras(page, element)
    if is_drawn and not _LETTER.search(element.name):
        hint = hint_in_markup(page, element)
        extras += [hint, *(_ICON_MEANINGS.get(sign, "") for sign in [*hint.split(), element.name])]
    label = squeeze(fold(label))
    label_words = spaced(label)
    text = f"{label}\n{squeeze(fold(' '.join(extras)))}" if extras else label
    words = spaced(text) if extras else label_words
    return Wording(element, element.kind, label.rstrip(": *") or label, text, label_words, words)


class Index:
    """Good until the page next changes."""

    def __init__(self, page: Inventory) -> None:
        self._page = page
        known: dict[int, Wording | None] = page.cache("wording")
        for element_id, element in page.elements.items():
            # A nameless control is known by its neighbours, whose changes do not touch its own entry.
            if element_id not in known or (not element.name and element.flags & Flag.INTERACTIVE):
                known[element_id] = _wording_of(page, element)
        self.by_id = known
        self.wordings = [wording for element_id in page.positions if (wording := known[element_id])]
        """In document order."""
        # One string is searched many times faster than thousands that lie scattered in memory.
        self._text = "\n".join([wording.text for wording in self.wordings])
        self._ends = list(accumulate([len(wording.text) + 1 for wording in self.wordings]))

    def containing(self, text: str) -> list[Wording]:
        find, ends, found = self._text.find, self._ends, []
        place, offset = 0, find(text) if ends else -1
        while offset >= 0:
            place = bisect_right(ends, offset, place)
            found.append(self.wordings[place])
            offset = find(text, ends[place])
        return found

    @cached_property
    def by_kind(self) -> dict[str, list[Wording]]:
        kinds: dict[str, list[Wording]] = {}
        for wording in self.wordings:
            kinds.setdefault(wording.kind, []).append(wording)
        return kinds

    @cached_property
    def regions(self) -> list[Element]:
        return [wording.element for wording in self.wordings if is_region(wording.element)]

    @cached_property
    def running_text(self) -> str:
        """The page as it reads, in which a word that markup splits is whole."""
        page = self._page
        roots = (page.elements[frame.root] for frame in page.frames.values())
        return fold(
            "".join(run for root in roots for run in text_runs(page.elements.__getitem__, root, _never))
        )


def _never(_: Element) -> bool:
    return False


def index_of(page: Inventory) -> Index:
    # Any change in the page drops what is kept for its root, but a frame can go without one.
    cache = page.cache("index")
    root = page.top.root if page.top else 0
    frames = list(page.frames.values())
    if root not in cache or cache[root][0] != frames:
        cache[root] = frames, Index(page)
    index: Index = cache[root][1]
    return index
