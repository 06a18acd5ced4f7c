"""What one write of a row looks like on the wire, and how another write differs from that."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.bodies import Path
from tabwarden.policy.changes.records import Record, RecordKind, Value
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.changes.wording import texts_of
from tabwarden.policy.plans.spellings import PLAIN, Row, Spelling, Template
from tabwarden.policy.tokens import is_random
from tabwarden.text import MASK, quote, squeeze

SEGMENT = "/"
"""Where the parts of a write's path are, among its own record's values."""
OWN_ID = "record"
"""The place of the id by which a record's earlier state was found."""

Source = tuple[Literal["field"], Path] | tuple[Literal["heading", "row", "question"], int]
"""A place that says which record a write is for."""


@dataclass(frozen=True)
class Binding:
    template: Template
    spelling: Spelling = PLAIN

    def expected(self, row: Row) -> Hashable:
        return self.spelling.of_cell(self.template.filled(row))


@dataclass(frozen=True)
class Key:
    """The column that names the record, and where the page gives that name."""

    binding: Binding
    source: Source
    pattern: re.Pattern[str] | None = None
    """Takes the name out of a heading or a question that says more."""

    def name_in(self, record: Record, reduction: Reduction) -> str:
        text = squeeze(names_of(record, reduction).get(self.source, ""))
        found = self.pattern.fullmatch(text) if self.pattern else None
        return found[1] if found else "" if self.pattern else text


@dataclass(frozen=True)
class FieldRule:
    kind: Literal["column", "constant", "unchanged", "noise", "counter", "id", "new id"]
    title: str
    text: str = ""
    """A constant's value, or the place where the page has an id."""
    bindings: tuple[Binding, ...] = ()
    is_entered: bool = False


@dataclass
class RecordShape:
    place: Path
    kind: RecordKind
    id: str | None
    """The only one that it may have, where no column says which record is meant."""
    keys: list[Key] = field(default_factory=list)
    rules: dict[Path, FieldRule] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """What a write has in a place that depends on the row."""

    binding: Binding
    found: Hashable
    title: str
    text: str
    is_key: bool = False


def values_of(record: Record, reduction: Reduction) -> list[Value]:
    segments = () if record.place else reduction.sent.segments
    path = [Value((SEGMENT, place), None, text, label="the address") for place, text in enumerate(segments)]
    return path + record.values


def names_of(record: Record, reduction: Reduction) -> dict[Source, str]:
    """All that said which record it is before the write, the surest first."""
    names: dict[Source, str] = {
        ("field", v.path): v.before for v in record.values if v.before and not v.noise
    }
    if not record.place:
        page = reduction.page
        names |= {("row", place): cell for place, cell in enumerate(page.row)}
        names |= {("heading", place): heading for place, heading in enumerate(page.headings)}
        names |= {("question", 0): page.question} if page.question else {}
    return names


def ids_beside(source: Source, record: Record, reduction: Reduction) -> dict[str, str]:
    """The ids that belong to the same record as the name in that place."""
    if source[0] == "row":
        given = reduction.page.row_input
        return given.marks if given else {}
    return {OWN_ID: record.id} if source[0] == "field" and record.id else reduction.page_ids


def is_step_up(value: Value) -> bool:
    before, after = value.before or "", value.after or ""
    return bool(re.fullmatch(r"[0-9]{1,15}", before)) and after == str(int(before) + 1)


def _without_numbers(names: list[str]) -> set[str]:
    return {re.sub(r"[\d,]+", "", name) for name in names}


def site_of(reduction: Reduction) -> str:
    return AccessRequest("write", reduction.sent.url).site


@dataclass
class Shape:
    method: str
    site: str
    operation: str
    segments: int
    is_readable: bool
    left_out: list[str]
    records: list[RecordShape]

    @property
    def bindings(self) -> list[Binding]:
        """In the order of a write's readings."""
        return [
            binding
            for record in self.records
            for binding in (
                *(key.binding for key in record.keys),
                *(binding for rule in record.rules.values() for binding in rule.bindings),
            )
        ]

    @property
    def columns(self) -> set[str]:
        return {column for binding in self.bindings for column in binding.template.columns}

    def lacks(self, row: Row) -> list[str]:
        """The columns in which the row has a value that this write has no place for."""
        columns = self.columns
        return [name for name, cell in row.items() if cell and name not in columns]

    def is_bound_like(self, reduction: Reduction) -> bool:
        """Whether a write goes the same way, whichever record it is for."""
        sent, own = reduction.sent, (self.method, self.site, self.operation, self.segments, self.is_readable)
        if own != (
            sent.method,
            site_of(reduction),
            sent.operation,
            len(sent.segments),
            reduction.is_readable,
        ):
            return False
        rules = (self.records[0].rules[SEGMENT, place] for place in range(self.segments))
        return all(
            rule.kind != "constant" or rule.text == segment or re.search(r"\d", rule.text)
            for rule, segment in zip(rules, sent.segments, strict=True)
        )

    def read(self, reduction: Reduction) -> tuple[list[str], list[Reading] | None]:
        """How a like write differs whatever its row, and what it says of its row, if it can."""
        differences: list[str] = []
        readings: list[Reading] = []
        others = list(reduction.records)
        is_complete = True
        for shape in self.records:
            like = (r for r in others if r.place == shape.place and (r.kind == shape.kind or not r.place))
            if (record := next(like, None)) is None:
                is_complete = False
                continue
            others = [other for other in others if other is not record]
            readings += _readings(shape, record, reduction)
            differences += _differences(shape, record, reduction)
        also = "also " if is_complete else ""
        verbs = {"added": "adds", "removed": "deletes", "changed": "changes", "sent": "sends"}
        differences[:0] = [f"it {also}{verbs[record.kind]} {quote(record.name)}" for record in others]
        if not (is_complete or others):
            differences.append("it does not make a row's change")
        if not _without_numbers(reduction.left_out) <= _without_numbers(self.left_out):
            differences.append(f"it leaves out {', '.join(map(quote, reduction.left_out[:5]))}")
        return differences, readings if is_complete else None


def _readings(shape: RecordShape, record: Record, reduction: Reduction) -> Iterator[Reading]:
    for key in shape.keys:
        name = key.name_in(record, reduction)
        yield Reading(key.binding, key.binding.spelling.of_text(name), "", name or record.name, is_key=True)
    values = {value.path: value for value in values_of(record, reduction)}
    for path, rule in shape.rules.items():
        value = values.get(path) or Value(path, None, None)
        for binding in rule.bindings:
            yield Reading(binding, binding.spelling.of_value(value), rule.title, texts_of(value)[1] or "")


def _differences(shape: RecordShape, record: Record, reduction: Reduction) -> Iterator[str]:
    if shape.id is not None and record.id != shape.id:
        yield f"another record: {quote(record.name)}"
    values = values_of(record, reduction)
    ids = ids_beside(shape.keys[0].source, record, reduction) if shape.keys else {}
    for value in values if record.kind != "removed" else ():
        rule = shape.rules.get(value.path)
        if value.is_changed and MASK in (value.after or "") and not value.noise:
            yield f"{quote(value.title, 60)} holds a secret, which cannot be compared with a row"
        elif not (_obeys(value, rule, record, ids) if rule else not (value.is_changed or value.is_from_form)):
            yield _breach(value, rule)
    had = {value.path for value in values}
    for path, rule in shape.rules.items():
        is_due = rule.kind not in ("column", "noise") and (reduction.is_readable or rule.is_entered)
        if is_due and path not in had:
            yield f"it leaves out {quote(rule.title, 60)}"


def _obeys(value: Value, rule: FieldRule, record: Record, ids: dict[str, str]) -> bool:
    after = value.after or ""
    match rule.kind:
        case "constant":
            return after == rule.text
        case "unchanged":
            return not value.is_changed
        case "noise":
            return bool(value.noise) or not value.is_changed
        case "counter":
            return is_step_up(value) or not value.is_changed
        case "id":
            return after == ids.get(rule.text)
        case "new id":
            return (record.kind == "added" and after == record.id) or is_random(after)
    return True


def _breach(value: Value, rule: FieldRule | None) -> str:
    before, after = (quote(text or "", 120) for text in texts_of(value))
    title = quote(value.title, 60)
    if value.path[:1] == (SEGMENT,):
        return f"another record: its address has {after}"
    if rule and rule.kind in ("id", "new id"):
        return f"another record: {title} is {after}"
    if rule and rule.kind == "constant" and (value.before is None or value.before != rule.text):
        return f"another value: {title} is {after}, where the first row had {quote(rule.text, 120)}"
    if value.before is None or not value.is_changed:
        return f"an extra field: {title} = {after}"
    return f"an extra field: {title} changes from {before} to {after}"
