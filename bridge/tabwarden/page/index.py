"""A page's wordings, kept ready to search. After a change only the blocks that it touched are built again."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from tabwarden.page.context import is_region, text_runs
from tabwarden.page.element import Element, Flag
from tabwarden.page.inventory import Inventory
from tabwarden.page.search_wording import Wording, wording_of
from tabwarden.text import fold

_BLOCK = 512
"""Consecutive ids."""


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
        self._nameless: set[int] = set()
        """Such a control is known by its neighbours, whose changes do not touch its own entry."""
        self._version = 0

    def refresh(self, page: Inventory) -> Iterator[None]:
        """Yields after each block. It may be abandoned there, and must be if the page changes."""
        if self._version == page.version:
            return
        current = page.cache("indexed")
        due = (page.elements.keys() - current.keys()) | (self.by_id.keys() - current.keys()) | self._nameless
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
        self._nameless.difference_update(ids)
        for element_id in ids:
            if (element := page.elements.get(element_id)) is None:
                self.by_id.pop(element_id, None)
                continue
            self.by_id[element_id], current[element_id] = wording_of(page, element), True
            if not element.name and element.flags & Flag.INTERACTIVE:
                self._nameless.add(element_id)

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
