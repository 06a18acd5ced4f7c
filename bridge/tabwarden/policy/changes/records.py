"""Compares two trees record by record. Lists are matched by their ids, and not by position."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tabwarden.policy.bodies import Path
from tabwarden.policy.changes.documents import Node, by_id, count_values, is_same, text_of, unpacked
from tabwarden.policy.tokens import words_in

RecordKind = Literal["changed", "added", "removed", "sent"]
"""`sent`: nothing is known of how it was before."""
NoiseKind = Literal["", "token", "timestamp"]

ANY = "*"
"""Stands for a record's id or position in a path."""
QUERY = "?"
"""Where the values of a write's address are, in its own record."""
ORDER = "(order)"
_MAX_UNCHANGED = 300
"""Those of one record that are kept, to name it by. The rest are only counted."""
_ABSENT = object()
_COUNT = re.compile(r"[0-9]{1,15}")
_COUNTERS = frozenset({"version", "rev", "revision", "seq", "sequence", "counter", "tick", "beat", "n", "i"})


@dataclass
class Value:
    """One field of a record."""

    path: Path
    before: str | None
    """None if the record did not have it, or if that is not known."""
    after: str | None
    """None if the write takes it away."""
    is_changed: bool = True
    is_flag: bool = False
    """It is a checkbox, or true or false."""
    label: str = ""
    shown_before: str | None = None
    """In the page's words, where those differ."""
    shown_after: str | None = None
    is_entered: bool = False
    is_pressed: bool = False
    """It was entered by pressing a control that stands for it, so its words are the page's."""
    is_hidden: bool = False
    is_from_form: bool = False
    """Its `before` is only what the page put in a field, which the server need never have had."""
    noise: NoiseKind = ""
    element_id: int = 0
    """The control that holds it, if one does."""

    @property
    def key(self) -> str:
        return next((name for name in reversed(self.path) if isinstance(name, str)), "")

    @property
    def is_counter(self) -> bool:
        """It takes the name too, or one more of something in a basket would pass for one."""
        if not (self.before and self.after):
            return False
        numbers = [int(text) for text in (self.before, self.after) if _COUNT.fullmatch(text)]
        is_up = len(numbers) == 2 and numbers[0] < numbers[1]
        return is_up and not self.is_entered and not _COUNTERS.isdisjoint(words_in(self.key)[-1:])

    @property
    def title(self) -> str:
        return self.label or ".".join(map(str, self.path)) or "text"


@dataclass
class Record:
    place: Path
    """Where its list is in the write. Empty for the write itself."""
    kind: RecordKind
    id: str = ""
    name: str = ""
    values: list[Value] = field(default_factory=list)
    holder: "Record | None" = None
    """The record whose list it is in."""

    @property
    def changed(self) -> list[Value]:
        return [value for value in self.values if value.is_changed]

    @property
    def news(self) -> list[Value]:
        """What has changed, but for tokens, times and counters."""
        return [value for value in self.changed if not (value.noise or value.is_counter)]


@dataclass
class TreeDiff:
    """The write's own record comes first, and then each other that it touches."""

    records: list[Record]
    is_whole: bool = True
    left_out: list[str] = field(default_factory=list)
    """What was there before and is not sent, where the server may well keep it."""
    unchanged: int = 0

    def add_values(self, record: Record, path: Path, node: Node) -> None:
        """For what has no counterpart."""
        is_gone = record.kind == "removed"
        for inner, leaf in _leaves(path, node):
            before, after = (text_of(leaf), None) if is_gone else (None, text_of(leaf))
            record.values.append(Value(inner, before, after, is_flag=type(leaf) is bool))

    def compare(
        self, record: Record, path: Path, before: Node, after: Node, *, keeps_rest: bool = False
    ) -> None:
        """`keeps_rest`: a key that `after` lacks is only left out."""
        if before == after and (type(after) is not dict or len(record.values) > _MAX_UNCHANGED):
            self._keep(record, path, after)
            return
        before, after = (unpacked(before), unpacked(after)) if before != after else (before, after)
        if indexed := by_id(before, after):
            self._compare_records(record, path, *indexed, is_ordered=type(after) is list)
        elif type(before) is type(after) is dict:
            self._compare_members(record, path, before, after, keeps_rest)
        elif type(before) is type(after) is list and any(
            type(item) is dict for item in [*before[:1], *after[:1]]
        ):
            self._compare_items(record, path, before, after)
        elif is_same(before, after):
            self._keep(record, path, after)
        elif type(after) is dict and after and not before:
            self.add_values(record, path, after)
        else:
            record.values.append(Value(path, text_of(before), text_of(after), is_flag=type(after) is bool))

    def _keep(self, record: Record, path: Path, node: Node) -> None:
        size = count_values(node) if type(node) in (dict, list) else 1
        self.unchanged += size
        if size == 1 and len(record.values) <= _MAX_UNCHANGED:
            text = text_of(node)
            record.values.append(Value(path, text, text, is_changed=False, is_flag=type(node) is bool))

    def _compare_members(
        self, record: Record, path: Path, before: dict[str, Node], after: dict[str, Node], keeps_rest: bool
    ) -> None:
        for key, inner in after.items():
            if key in before:
                self.compare(record, (*path, key), before[key], inner)
            else:
                self.add_values(record, (*path, key), inner)
        for key, inner in before.items():
            if key in after:
                continue
            if keeps_rest:
                self.left_out.append(key)
                # They still say which record it is.
                if type(inner) in (str, bytes) and len(record.values) <= _MAX_UNCHANGED:
                    record.values.append(Value((*path, key), text_of(inner), None, is_changed=False))
            else:
                record.values.append(Value((*path, key), text_of(inner), None))

    def _open(self, holder: Record, path: Path, kind: RecordKind, record_id: str) -> Record:
        self.records.append(record := Record((*holder.place, *path, ANY), kind, record_id, holder=holder))
        return record

    def _compare_pair(self, holder: Record, path: Path, record_id: str, before: Node, after: Node) -> None:
        if before is _ABSENT or after is _ABSENT:
            record = self._open(holder, path, "added" if before is _ABSENT else "removed", record_id)
            self.add_values(record, (), after if before is _ABSENT else before)
            return
        position, record = len(self.records), self._open(holder, path, "changed", record_id)
        self.compare(record, (), before, after, keeps_rest=not self.is_whole)
        if not record.changed and len(self.records) == position + 1:
            self.records.pop()

    def _compare_records(
        self, holder: Record, path: Path, before: dict[str, Node], after: dict[str, Node], *, is_ordered: bool
    ) -> None:
        same = []
        for record_id, node in after.items():
            if (earlier := before.get(record_id, _ABSENT)) == node:
                same.append(node)
            else:
                self._compare_pair(holder, path, record_id, earlier, node)
        self.unchanged += count_values(same) if same else 0
        missing = [record_id for record_id in before if record_id not in after]
        if missing and not self.is_whole:
            self.left_out.append(f"{len(missing):,} other records")
        for record_id in missing if self.is_whole else ():
            self._compare_pair(holder, path, record_id, before[record_id], _ABSENT)
        was, now = ([key for key in one if key in other] for one, other in ((before, after), (after, before)))
        if is_ordered and was != now:
            holder.values.append(Value((*path, ORDER), ", ".join(was), ", ".join(now)))

    def _compare_items(self, holder: Record, path: Path, before: list[Node], after: list[Node]) -> None:
        """Items with no ids are the same if they are equal. The others pair up only if they are as many."""
        was, now = [*map(repr, before)], [*map(repr, after)]
        gone, came = _unmatched(was, now), _unmatched(now, was)
        new = set(came)
        self.unchanged += sum(count_values(item) for at, item in enumerate(after) if at not in new)
        if len(gone) == len(came):
            pairs = [(before[old], after[at]) for old, at in zip(gone, came, strict=True)]
        else:
            pairs = [*((_ABSENT, after[at]) for at in came), *((before[at], _ABSENT) for at in gone)]
        for old, item in pairs:
            self._compare_pair(holder, path, "", old, item)
        lost = set(gone)
        kept = [text for at, text in enumerate(was) if at not in lost]
        if kept != [text for at, text in enumerate(now) if at not in new]:
            holder.values.append(Value((*path, ORDER), "as it was", "another"))


def _unmatched(items: list[str], others: list[str]) -> list[int]:
    left, found = Counter(others), []
    for position, item in enumerate(items):
        left[item] -= 1
        if left[item] < 0:
            found.append(position)
    return found


def _leaves(path: Path, node: Node) -> Iterator[tuple[Path, Node]]:
    """A list of plain values is one value."""
    node = unpacked(node)
    if type(node) is dict and node:
        for key, inner in node.items():
            yield from _leaves((*path, key), inner)
    elif type(node) is list and any(type(inner) is dict for inner in node):
        for position, inner in enumerate(node):
            yield from _leaves((*path, position), inner)
    elif path or node != {}:
        yield path, node
