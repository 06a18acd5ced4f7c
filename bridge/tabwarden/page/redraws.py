"""Pairs the elements that a page drew anew with those that they replaced.

Many pages redraw a whole list to change one value. A record is known by its first words, as many as
tell it from its neighbours, so one record in place of another is never paired, however alike they look.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice, pairwise

from tabwarden.page.context import ROWS, Lookup
from tabwarden.page.element import Element, Flag
from tabwarden.page.roles import DIALOGS

RECORDS = ROWS | {"option", "treeitem"}

_WORD = re.compile(r"\w+|[^\w\s]")
_NUMBER = re.compile(r"(\d{1,4})[.)]?")
_COUNT_OR_SIGN = re.compile(r"^(?:\d{1,3}\W* |\W)+")
_KEY = re.compile(r"id|data-(?:[\w-]+-)?(?:id|key)")
_LASTING_KEYS = ("data-id", "data-key")
_TEXTS_READ = 16
_PARTS_READ = 300
_NEIGHBOURS = 20
_MANY = 3


class Version:
    """The page as it was, or as it is."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup
        self._shapes: dict[int, int] = {}
        self._texts: dict[int, list[str]] = {}

    def shape(self, root: int) -> int:
        """The same for two subtrees that differ in nothing but their ids."""
        shapes, lookup = self._shapes, self.lookup
        unknown = [] if root in shapes else [lookup(root)]
        for element in unknown:
            unknown += [lookup(part) for part in element.content if type(part) is int and part not in shapes]
        for e in reversed(unknown):
            parts = [shapes[part] if type(part) is int else part for part in e.content]
            shapes[e.id] = hash((e.tag, e.flags, e.name, e.value, *e.attrs.items(), *parts))
        return shapes[root]

    def texts(self, root: int) -> list[str]:
        """What a record begins with, less the buttons that all records have."""
        if root not in self._texts:
            self._texts[root] = list(islice(self._runs(root), _TEXTS_READ))
        return self._texts[root]

    def _runs(self, root: int) -> Iterator[str]:
        stack: list[int | str] = [root]
        is_visible = self.lookup(root).visible
        while stack:
            if isinstance(part := stack.pop(), str):
                if text := part.strip():
                    yield text
            elif (element := self.lookup(part)).visible == is_visible:
                if element.value:
                    yield element.value
                elif element.role != "button" or part == root:
                    stack += reversed(element.content)

    def kinds(self, element: Element) -> tuple[Hashable, ...]:
        """What it is built like, from the closest description to the loosest."""
        loose = (element.tag, element.role)
        styled = (*loose, *element.attrs.get("class", "").split()[:1])
        inside = frozenset(self.lookup(part).tag for part in element.content[:8] if type(part) is int)
        return (styled, inside), styled, loose

    def features(self, root: int) -> set[Hashable]:
        """What a box is made of. Its records are left out, since a list with others in it is that list."""
        found: set[Hashable] = set()
        queue = deque([self.lookup(root)])
        for _ in range(_PARTS_READ):
            if not queue:
                break
            element = queue.popleft()
            found.add((self.kinds(element)[1], element.name or element.own_text))
            children = [self.lookup(child) for child in element.child_ids[:_PARTS_READ]]
            builds = Counter(self.kinds(child)[0] for child in children)
            for child in children:
                if child.role in RECORDS or (builds[self.kinds(child)[0]] >= _MANY and child.child_ids):
                    found.add(child.tag)
                else:
                    queue.append(child)
        return found


@dataclass
class Pairs:
    """Old ids by the id of their replacement."""

    identical: dict[int, int] = field(default_factory=dict)
    changed: dict[int, int] = field(default_factory=dict)
    records: set[int] = field(default_factory=set)
    """Those of the changed that are one of several like things."""
    twins: set[int] = field(default_factory=set)
    """Those of the identical that could as well have been paired with another."""


def _words(texts: Iterable[str]) -> list[str]:
    return _WORD.findall(" ".join(texts))


def _share_half(one: list[str], other: list[str]) -> bool:
    shared = (Counter(one) & Counter(other)).total()
    return shared > 0 and shared * 2 >= min(len(one), len(other))


def _is_numbered(version: Version, records: list[int]) -> bool:
    """Whether the first column only counts the rows."""
    firsts = (_NUMBER.fullmatch("".join(version.texts(record)[:1])) for record in records[:_PARTS_READ])
    numbers = [int(first[1]) if first else -1 for first in firsts]
    return bool(numbers) and min(numbers) >= 0 and all(b == a + 1 for a, b in pairwise(numbers))


class _Matcher:
    def __init__(self, old: Version, gone: list[int], new: Version, came: list[int], kept: list[int]) -> None:
        self.old, self.new, self.all_gone, self.all_came = old, new, gone, came
        self.gone, self.came = dict.fromkeys(gone), dict.fromkeys(came)
        """Those that are not paired yet."""
        self.kept = kept[:_NEIGHBOURS]
        self.pairs = Pairs()

    def pair_identical(self) -> None:
        waiting: defaultdict[int, deque[int]] = defaultdict(deque)
        for root in self.gone:
            waiting[self.old.shape(root)].append(root)
        repeated = {shape for shape, roots in waiting.items() if len(roots) > 1}
        for root in self.all_came:
            if alike := waiting.get(shape := self.new.shape(root)):
                self.pairs.identical[root] = alike.popleft()
                del self.came[root], self.gone[self.pairs.identical[root]]
                if shape in repeated:
                    self.pairs.twins.add(root)

    def pair(self, was: int, now: int) -> None:
        old, new = self.old.lookup(was), self.new.lookup(now)
        is_another = any(old.attrs.get(key) != new.attrs.get(key) for key in _LASTING_KEYS)
        # The agent must be told of a field or a dialog that it has not met.
        if new.flags & Flag.FIELD or new.role in DIALOGS:
            is_another |= (old.name, old.attrs.get("name")) != (new.name, new.attrs.get("name"))
        if (old.tag, old.role) == (new.tag, new.role) and not is_another:
            self.pairs.changed[now] = was
            del self.came[now], self.gone[was]
            if new.role in RECORDS or self.builds[self.new.kinds(new)[0]] > 1:
                self.pairs.records.add(now)

    @cached_property
    def builds(self) -> Counter[Hashable]:
        return Counter(self.new.kinds(self.new.lookup(root))[0] for root in self.all_came + self.kept)

    def sole(self, keys: Callable[[Version, Element], Iterable[Hashable]]) -> Iterator[tuple[int, int]]:
        """The unpaired ones that share a key which no other sibling has."""
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, version, roots in ((0, self.old, self.all_gone), (1, self.new, self.all_came + self.kept)):
            for root in roots:
                for key in keys(version, version.lookup(root)):
                    groups[key][side].append(root)
        for before, after in groups.values():
            if len(before) == len(after) == 1 and before[0] in self.gone and after[0] in self.came:
                yield before[0], after[0]

    def pair_by_kind(self, level: int, *, is_redrawn: bool) -> None:
        for was, now in self.sole(lambda version, element: [version.kinds(element)[level]]):
            old, new = self.old.lookup(was), self.new.lookup(now)
            if new.role in RECORDS:
                continue
            if new.interactive:
                is_same = old.name == new.name
            elif old.child_ids or new.child_ids:
                before, after = self.old.features(was), self.new.features(now)
                is_same = len(before & after) * 2 >= min(len(before), len(after))
            else:
                is_same = is_redrawn or not any(map(str.isalpha, old.own_text + new.own_text))
            if is_same:
                self.pair(was, now)

    def pair_by_first_words(self, trimmed: Callable[[list[str]], list[str]]) -> None:
        """Splits the siblings by one word after another, until one old and one new are left together."""
        if not (self.gone and self.came):
            return
        sides = ((self.old, self.gone), (self.new, [*self.came, *self.pairs.identical, *self.kept]))
        everyone = [
            (side, root, _words(trimmed(version.texts(root))))
            for side, (version, roots) in enumerate(sides)
            for root in roots
        ]
        stack = [(0, everyone)]
        while stack:
            depth, group = stack.pop()
            before = [root for side, root, _ in group if not side]
            after = [root for side, root, _ in group if side and root in self.came]
            if depth and len(group) == 2 and before and after:
                was, now = trimmed(self.old.texts(before[0])), trimmed(self.new.texts(after[0]))
                has_neighbours = len(everyone) > 2 or len(was) == len(now) == 1
                if was[0] == now[0] or (has_neighbours and _share_half(group[0][2], group[1][2])):
                    self.pair(before[0], after[0])
            elif before and after:
                by_word = defaultdict(list)
                for member in group:
                    if depth < len(member[2]):
                        by_word[member[2][depth]].append(member)
                stack += [(depth + 1, members) for members in by_word.values()]

    def pair_by_key(self) -> None:
        """A key may only be a position, so it is not enough by itself."""
        for was, now in self.sole(lambda _, e: [pair for pair in e.attrs.items() if _KEY.fullmatch(pair[0])]):
            before, after = _words(self.old.texts(was)), _words(self.new.texts(now))
            is_lasting = any(key in self.new.lookup(now).attrs for key in _LASTING_KEYS)
            if before == after or is_lasting or _share_half(before, after):
                self.pair(was, now)

    def pair_by_label(self) -> None:
        """A value that follows the same label as before."""
        former, following = self.pairs.identical | self.pairs.changed, dict(pairwise(self.all_gone))
        for label, now in pairwise(self.all_came):
            was, value = following.get(former.get(label, 0), 0), self.new.lookup(now)
            if was in self.gone and now in self.came and not value.interactive and value.role not in RECORDS:
                kind = self.new.kinds(self.new.lookup(label))[1]
                if kind != self.new.kinds(value)[1] and len(self.new.texts(now)) <= 1:
                    self.pair(was, now)

    def pair_by_position(self) -> None:
        """The cells of a row."""
        for was, now in zip(self.all_gone, self.all_came, strict=True):
            if was in self.gone and now in self.came:
                old, new = self.old.lookup(was), self.new.lookup(now)
                if new.role not in RECORDS and (old.interactive, old.visible) == (
                    new.interactive,
                    new.visible,
                ):
                    self.pair(was, now)

    def pair_records(self) -> None:
        """Numbers that count the rows move on when one goes, so they identify a row only at the last."""
        # The first line may be a header.
        is_numbered = _is_numbered(self.old, self.all_gone[1:]) and _is_numbered(self.new, self.all_came[1:])
        if is_numbered:
            self.pair_by_first_words(lambda texts: texts[1:])
        if not is_numbered or len(self.gone) == len(self.came) == 1:
            self.pair_by_first_words(lambda texts: texts)
        self.pair_by_first_words(_without_count)


def _without_count(texts: list[str]) -> list[str]:
    """As in "3 × Apples" or "☑ Milk"."""
    return list(filter(None, [_COUNT_OR_SIGN.sub("", "".join(texts[:1])), *texts[1:]]))


def pair_up(
    old: Version,
    gone: list[int],
    new: Version,
    came: list[int],
    kept: list[int],
    *,
    is_redrawn: bool,
    in_record: bool,
) -> Pairs:
    """Of one parent's children. `is_redrawn`: the parent was paired too. `in_record`: as a row or in one."""
    matcher = _Matcher(old, gone, new, came, kept)
    by_kind = [partial(matcher.pair_by_kind, level, is_redrawn=is_redrawn) for level in range(3)]
    by_position = [matcher.pair_by_position] if in_record and len(gone) == len(came) else []
    surest_first: tuple[Callable[[], None], ...] = (
        matcher.pair_identical,
        *by_position,
        by_kind[0],
        matcher.pair_records,
        matcher.pair_by_key,
        *by_kind[1:],
        matcher.pair_by_label,
    )
    for attempt in surest_first:
        if matcher.gone and matcher.came:
            attempt()
    return matcher.pairs
