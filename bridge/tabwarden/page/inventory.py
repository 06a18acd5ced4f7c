"""Every element of a tab, kept current by patches, and a log of how they were before."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import Field, PlainSerializer
from pydantic_core import to_json

from tabwarden.model import Model
from tabwarden.page.element import Element
from tabwarden.page.messages import MessageLog

TOP_FRAME = 0

T = TypeVar("T")


class Frame(Model):
    id: int
    document: str
    url: str
    origin: str
    root: int
    host: int | None = None
    """The iframe element that shows it."""

    @property
    def address(self) -> str:
        """Its URL or, for one such as about:srcdoc, the site that it belongs to."""
        return self.url if self.url.startswith(("http", "file:")) else self.origin


def _as_tuple(element: Element) -> tuple[object, ...]:
    """Pydantic writes plain tuples several times faster than named or typed ones."""
    return element[:-1] if element.tables is None else tuple(element)


def _as_tuples(elements: list[Element]) -> list[tuple[object, ...]]:
    return [*map(_as_tuple, elements)]


def encode_element(element: Element) -> bytes:
    """As a patch has it."""
    return to_json(_as_tuple(element))


class Patch(Model):
    """What changed in a tab. With `reset` it replaces all that came before."""

    reset: bool = False
    frames: list[Frame]
    elements: Annotated[list[Element], PlainSerializer(_as_tuples, return_type=Any)] = Field(
        default_factory=list
    )
    removed: list[int] = Field(default_factory=list)


def _add_html_ids(index: dict[str, set[int]], elements: Iterable[Element]) -> None:
    for element in elements:
        if html_id := element.attrs.get("id"):
            index.setdefault(html_id, set()).add(element.id)


class Inventory:
    def __init__(self) -> None:
        self.elements: dict[int, Element] = {}
        self.parents: dict[int, int] = {}
        self.frames: dict[int, Frame] = {}
        self.hosted: dict[int, Frame] = {}
        """Frames by the id of their iframe element."""
        self.version = 0
        self._touched: dict[int, int] = {}
        self._reset_at = 0
        self._caches: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        self._derived: dict[Hashable, Any] = {}
        self._positions: dict[int, int] | None = None
        self._by_html_id: dict[str, set[int]] | None = None
        """Made on first use, and then patched."""

    def __len__(self) -> int:
        return len(self.elements)

    @property
    def top(self) -> Frame | None:
        return self.frames.get(TOP_FRAME)

    @property
    def url(self) -> str:
        return self.top.url if self.top else ""

    def apply(self, patch: Patch) -> None:
        self.version += 1
        self._derived.clear()
        if patch.reset:
            self.elements, self.parents, self._touched = {}, {}, {}
            self._caches.clear()
            self._reset_at = self.version
        if patch.reset or self._reshapes(patch):
            self._positions = None
        self._index_html_ids(patch)
        tables: list[dict[int, Any]] = [self.elements, self.parents, self._touched, *self._caches.values()]
        for gone in patch.removed:
            for table in tables:
                table.pop(gone, None)
        for element in patch.elements:
            self.elements[element.id] = element
            for part in element.content:
                if type(part) is int:
                    self.parents[part] = element.id
        self.frames = {frame.id: frame for frame in patch.frames}
        self.hosted = {frame.host: frame for frame in patch.frames if frame.host}
        self.parents.update((frame.root, host) for host, frame in self.hosted.items())
        if not patch.reset:
            self._touch(element.id for element in patch.elements)

    def _index_html_ids(self, patch: Patch) -> None:
        if patch.reset:
            self._by_html_id = None
        if (index := self._by_html_id) is None:
            return
        for old in filter(None, map(self.elements.get, [*patch.removed, *(e.id for e in patch.elements)])):
            if (html_id := old.attrs.get("id", "")) in index:
                index[html_id].discard(old.id)
                if not index[html_id]:
                    del index[html_id]
        _add_html_ids(index, patch.elements)

    def referred_to(self, element: Element, attribute: str) -> list[Element]:
        """The elements whose ids an attribute lists. Shadow roots repeat ids, so the nearest counts."""
        if not (html_ids := element.attrs.get(attribute, "").split()):
            return []
        if self._by_html_id is None:
            self._by_html_id = {}
            _add_html_ids(self._by_html_id, self.elements.values())
        frame, lineage = self.frame_of(element), self.with_ancestors([element.id])
        found = []
        for html_id in html_ids:
            namesakes = [self.elements[i] for i in sorted(self._by_html_id.get(html_id, ()))]
            if near := [e for e in namesakes if self.frame_of(e) is frame]:
                found.append(max(near, key=lambda e: len(lineage & self.with_ancestors([e.id]))))
        return found

    def _reshapes(self, patch: Patch) -> bool:
        return patch.frames != list(self.frames.values()) or any(
            new.id not in self.elements or new.child_ids != self.elements[new.id].child_ids
            for new in patch.elements
        )

    def _touch(self, ids: Iterable[int]) -> None:
        for touched in self.with_ancestors(ids):
            self._touched[touched] = self.version
            for cache in self._caches.values():
                cache.pop(touched, None)

    def touched_at(self, element: Element) -> int:
        """The version at which the element, or anything in it, last changed."""
        return self._touched.get(element.id, self._reset_at)

    def cache(self, purpose: str) -> dict[int, Any]:
        """A memo by element id. An entry goes when its element, or anything in it, changes."""
        return self._caches[purpose]

    def derived(self, purpose: Hashable, compute: Callable[[], T]) -> T:
        """A memo that lasts until anything in the page changes."""
        if purpose not in self._derived:
            self._derived[purpose] = compute()
        found: T = self._derived[purpose]
        return found

    def parent(self, element: Element) -> Element | None:
        return self.elements.get(self.parents.get(element.id, 0))

    def ancestors(self, element: Element) -> Iterator[Element]:
        """Nearest first, on through the frames that hold it."""
        elements, parents = self.elements, self.parents
        current: Element | None = element
        while current := current and elements.get(parents.get(current.id, 0)):
            yield current

    def with_ancestors(self, ids: Iterable[int]) -> set[int]:
        found: set[int] = set()
        for current in ids:
            while current and current not in found:
                found.add(current)
                current = self.parents.get(current, 0)
        return found

    def children(self, element: Element) -> list[Element]:
        ids = [self.hosted[element.id].root] if element.id in self.hosted else element.child_ids
        return [self.elements[child] for child in ids]

    def walk(self, start: Element | None = None) -> Iterator[Element]:
        """`start` and all in it, or the whole tab, in document order."""
        if start is None and self.top is None:
            return
        stack = [start.id if start else self.frames[TOP_FRAME].root]
        while stack:
            element = self.elements[stack.pop()]
            yield element
            if element.id in self.hosted:
                stack.append(self.hosted[element.id].root)
            stack.extend([part for part in reversed(element.content) if type(part) is int])

    @property
    def positions(self) -> dict[int, int]:
        """Each element's place in document order; the keys are in that order."""
        if self._positions is None:
            # As `walk` does, at a third of its cost.
            elements, hosted, order = self.elements, self.hosted, []
            stack: list[str | int] = [self.top.root] if self.top else []
            while stack:
                if type(part := stack.pop()) is int:
                    order.append(part)
                    if part in hosted:
                        stack.append(hosted[part].root)
                    stack += elements[part].content[::-1]
            self._positions = dict(zip(order, range(len(order)), strict=True))
        return self._positions

    def frame_of(self, element: Element) -> Frame:
        for ancestor in self.ancestors(element) if self.hosted else ():
            if ancestor.id in self.hosted:
                return self.hosted[ancestor.id]
        return self.frames[TOP_FRAME]

    def ancestry_of_frame(self, frame_id: int | None) -> list[Frame]:
        """From the top frame down to this one."""
        frame = self.frames[frame_id or TOP_FRAME]
        above = self.ancestry_of_frame(self.frame_of(self.elements[frame.host]).id) if frame.host else []
        return [*above, frame]

    def ids_in_frames(self, frame_ids: Collection[int]) -> set[int]:
        roots = (self.elements[self.frames[frame_id].root] for frame_id in frame_ids)
        return {element.id for root in roots for element in self.walk(root)}


class ChangeLog:
    """Remembers how a page was, at the cost of only what has changed since."""

    def __init__(self, page: Inventory) -> None:
        self.page = page
        self.restart()

    def restart(self) -> None:
        """Makes the page as it is now the one to compare with."""
        self.before: dict[int, Element | None] = {}
        """Each changed element as it was, or None if it is new."""
        self.url = self.page.url
        self.frame_roots = {host: frame.root for host, frame in self.page.hosted.items()}
        self.replaced = False
        """Whether the tab has another document now, which leaves nothing to compare."""
        self.messages = MessageLog()
        self.late: dict[int, int] = {}
        """By element, the id of an action that changed it after its reply."""

    def note(self, patch: Patch) -> None:
        """Call before the patch is applied."""
        if patch.reset or self.replaced:
            self.before, self.replaced = {}, True
            return
        for element in patch.elements:
            self.before.setdefault(element.id, self.page.elements.get(element.id))
        for gone in patch.removed:
            if self.before.setdefault(gone, self.page.elements[gone]) is None:
                del self.before[gone]

    def old(self, element_id: int) -> Element:
        return self.before.get(element_id) or self.page.elements[element_id]

    def is_new(self, element_id: int) -> bool:
        return element_id in self.before and self.before[element_id] is None
