"""Learns the shape of a row's write from one that the operator has seen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tabwarden.page.entries import ID_NAME
from tabwarden.policy.bodies import Path
from tabwarden.policy.changes.documents import looks_like_id
from tabwarden.policy.changes.records import Record, Value
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.changes.wording import texts_of
from tabwarden.policy.plans.shapes import (
    SEGMENT,
    Binding,
    FieldRule,
    Key,
    RecordShape,
    Shape,
    ids_beside,
    is_step_up,
    names_of,
    site_of,
    values_of,
)
from tabwarden.policy.plans.spellings import (
    PLAIN,
    SLUG,
    TELLING,
    WORDS,
    Row,
    Template,
    plain,
    spellings_between,
)
from tabwarden.policy.tokens import is_random, words_in
from tabwarden.text import quote, squeeze

_MAX_VALUES = 5000
"""A write with more that nothing is known of is no row."""


@dataclass
class Lesson:
    """What approving a write for the whole plan would teach."""

    shape: Shape
    contradictions: list[str] = field(default_factory=list)
    """Where a field that is named like a column has another value than the row."""
    constants: list[str] = field(default_factory=list)
    """What every row would get, though no column says so."""


def _is_named_for(value: Value, column: str) -> bool:
    own = set(words_in(column))
    return bool(own) and any(own <= set(words_in(name)) for name in (value.label, value.key))


def _is_called(value: Value, column: str) -> bool:
    return words_in(column) in (words_in(value.label), words_in(value.key))


def _is_id(value: Value) -> bool:
    is_segment = value.path[:1] == (SEGMENT,)
    return looks_like_id(value.after or "") if is_segment else bool(ID_NAME.search(value.key))


def _bindings(values: list[Value], row: Row) -> dict[int, list[Binding]]:
    """By the position of a value. Where two columns fit alike, later rows must fit both."""
    bound: defaultdict[int, list[Binding]] = defaultdict(list)
    echoes: list[tuple[int, list[Binding]]] = []
    for column, cell in row.items():
        fits = []
        for position, value in enumerate(values):
            is_sent = value.after is not None and not value.noise
            if ways := spellings_between(cell, value) if is_sent else []:
                rank = (_is_called(value, column), _is_named_for(value, column), value.is_entered)
                fits.append((rank, position, [Binding(Template.of_column(column), way) for way in ways]))
        best = max((rank for rank, _, _ in fits), default=None)
        for rank, position, bindings in fits:
            value = values[position]
            is_telling = len(cell.strip()) >= TELLING and not value.is_flag
            if rank == best and (any(rank) or is_telling or (len(fits) == 1 and cell and value.is_changed)):
                bound[position] += bindings
            elif is_telling and value.is_changed and (not _is_id(value) or bindings[0].spelling is SLUG):
                echoes.append((position, bindings))
    for position, bindings in echoes:
        bound.setdefault(position, bindings)
    for position, value in enumerate(values):
        if position not in bound and value.is_changed and value.after and not value.noise:
            template = Template.found_in(value.after, row)
            if template.columns and template.parts != ("", template.columns[0], ""):
                bound[position] = [Binding(template)]
    return bound | dict(_numbers_in_ids(values, row, bound))


def _numbers_in_ids(
    values: list[Value], row: Row, bound: dict[int, list[Binding]]
) -> Iterator[tuple[int, list[Binding]]]:
    """For the columns and the values that are left."""
    placed = _columns_in(bound.values())
    rest = {column: cell for column, cell in row.items() if column not in placed}
    for position, value in enumerate(values):
        is_free = position not in bound and _is_id(value) and not value.noise
        if is_free and (template := Template.numbered_in(value.after or "", rest)).columns:
            yield position, [Binding(template)]


def _columns_in(bound: Iterable[list[Binding]]) -> set[str]:
    return {name for bindings in bound for binding in bindings for name in binding.template.columns}


def _keys_for(column: str, cell: str, record: Record, reduction: Reduction) -> Iterator[Key]:
    binding = Binding(Template.of_column(column), PLAIN if plain(cell) != cell.strip() else WORDS)
    for source, name in names_of(record, reduction).items():
        if binding.spelling.of_cell(cell) == binding.spelling.of_text(name):
            yield Key(binding, source)
        elif source[0] != "field":
            parts = Template.found_in(squeeze(name), {column: squeeze(cell)}, shortest=1).parts
            if len(parts) == 3:
                around = (re.sub(r"\d+", r"\\d+", re.escape(part)) for part in parts[::2])
                yield Key(binding, source, re.compile("(.+)".join(around)))


def _keys(
    record: Record, reduction: Reduction, row: Row, rows: Sequence[Row], set_by: set[str], carried: set[str]
) -> list[Key]:
    """As few columns as tell the rows apart, and any that nothing else checks: records may share a name.

    `carried` are the columns that the write has, and `set_by` those of them whose values it brings.
    """
    wanted = {value.after for value in values_of(record, reduction) if _is_id(value) and value.is_changed}

    def sureness(key: Key) -> tuple[int, bool]:
        tied = wanted & set(ids_beside(key.source, record, reduction).values())
        return len(tied), key.pattern is None

    found = {
        column: max(keys, key=sureness)
        for column, cell in row.items()
        if cell.strip() and column not in set_by and (keys := [*_keys_for(column, cell, record, reduction)])
    }

    def spread(columns: list[str]) -> int:
        return len({tuple(other.get(column) for column in columns) for other in rows})

    chosen: list[str] = []
    for column in sorted(found, key=lambda name: (squeeze(row[name]) not in record.name, -spread([name]))):
        if not chosen or spread([*chosen, column]) > spread(chosen):
            chosen.append(column)
        if spread(chosen) == len(rows):
            break
    chosen += (column for column in found if column not in chosen and column not in carried)
    return [found[column] for column in chosen]


def _id_rules(values: list[Value], ids: dict[str, str]) -> dict[Path, FieldRule]:
    """For the values that are the id of the record that the key names."""
    places: dict[str | None, str] = {}
    for place, text in sorted(ids.items(), key=lambda entry: not re.search(r"address|id\b", entry[0])):
        places.setdefault(text, place)
    tied = [value for value in values if value.is_changed and value.after in places and not value.is_flag]
    in_path = [value for value in tied if value.path[:1] == (SEGMENT,) and _is_id(value)]
    named = [value for value in tied if value.path[:1] != (SEGMENT,) and _is_id(value)]
    others = [value for value in tied if value.path[:1] != (SEGMENT,) and looks_like_id(value.after or "")]
    chosen = [*in_path[-1:], *named] or others[:1]
    return {value.path: FieldRule("id", value.title, places[value.after]) for value in chosen}


def _other_rule(value: Value, record: Record, *, is_named: bool, is_whole_row: bool) -> FieldRule | None:
    """`is_named`: a column says which record it is, so the fields that it keeps are that record's own."""
    after, title = value.after or "", value.title
    if value.noise:
        return FieldRule("noise", title)
    if not value.is_changed and not value.is_from_form:
        return None
    if not value.is_changed and is_named:
        return FieldRule("unchanged", title)
    is_new = (
        after == record.id if record.kind == "added" else is_whole_row and _is_id(value) and is_random(after)
    )
    if is_new and value.before is None and not value.is_entered:
        return FieldRule("new id", title)
    if is_step_up(value) and not value.is_entered and not _is_id(value):
        return FieldRule("counter", title)
    return FieldRule("constant", title, after, is_entered=value.is_entered)


def _record_shape(
    record: Record, reduction: Reduction, row: Row, rows: Sequence[Row], bound: dict[Path, list[Binding]]
) -> RecordShape:
    values = values_of(record, reduction) if record.kind != "removed" else []
    brought = (v for v in values if v.is_changed and v.before is not None)
    set_by = _columns_in(bound.get(value.path, []) for value in brought)
    carried = _columns_in(bound.values())
    is_named_here = record.kind != "added" and (record.place or len(reduction.records) == 1)
    keys = _keys(record, reduction, row, rows, set_by, carried) if is_named_here else []
    is_named = bool(keys) or any(_is_id(value) and value.path in bound for value in values)
    is_fixed = record.kind in ("changed", "removed") and not is_named
    shape = RecordShape(record.place, record.kind, record.id if is_fixed else None, keys)
    is_whole_row = not keys and all(column in carried for column, cell in row.items() if cell)
    free = [value for value in values if value.path not in bound]
    ids = _id_rules(free, ids_beside(keys[0].source, record, reduction)) if keys else {}
    for value in values:
        if bindings := bound.get(value.path):
            shape.rules[value.path] = FieldRule("column", value.title, bindings=tuple(bindings))
        elif rule := ids.get(value.path) or _other_rule(
            value, record, is_named=is_named, is_whole_row=is_whole_row
        ):
            shape.rules[value.path] = rule
    return shape


def learn(reduction: Reduction, row: Row, rows: Sequence[Row]) -> Lesson | None:
    """None for a write that is too large to be a row's."""
    sent = reduction.sent
    owned = [
        (place, value)
        for place, record in enumerate(reduction.records)
        # What else a whole state holds is no part of the row.
        for value in (values_of(record, reduction) if record.kind != "removed" else ())
        if value.is_changed or record.place or len(reduction.records) == 1
    ]
    if len(owned) > _MAX_VALUES:
        return None
    bound: defaultdict[int, dict[Path, list[Binding]]] = defaultdict(dict)
    for position, bindings in _bindings([value for _, value in owned], row).items():
        bound[owned[position][0]][owned[position][1].path] = bindings
    records = [
        _record_shape(r, reduction, row, rows, bound[place]) for place, r in enumerate(reduction.records)
    ]
    left_out, is_readable = reduction.left_out, reduction.is_readable
    shape = Shape(
        sent.method, site_of(reduction), sent.operation, len(sent.segments), is_readable, left_out, records
    )
    lesson, missing = Lesson(shape), row.keys() - shape.columns
    for place, value in owned:
        rule, text = records[place].rules.get(value.path), quote(texts_of(value)[1] or "", 120)
        if (
            value.path[:1] == (SEGMENT,)
            or value.after is None
            or (rule and rule.kind not in ("constant", "unchanged"))
        ):
            continue
        if column := next((name for name in missing if _is_called(value, name)), None):
            title = quote(value.title, 60)
            lesson.contradictions.append(
                f"another value: {title} is {text}, where the row has {quote(row[column], 120)}"
            )
        elif rule and value.is_changed and value.after and (value.is_entered or value.before is not None):
            lesson.constants.append(f"{quote(value.title, 60)} = {text}")
    return lesson
