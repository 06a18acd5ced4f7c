"""A write's values under their names on the wire, so that it can be expected again."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from tabwarden.model import Model
from tabwarden.page.entries import ID_NAME
from tabwarden.policy.changes.names import has_letters
from tabwarden.policy.changes.records import ANY, Record, Value
from tabwarden.policy.changes.reduction import TELLING, Reduction
from tabwarden.policy.changes.wording import texts_of

MAX_FIELDS = 200


class SentField(Model):
    name: str
    value: str
    shown: str | None = None
    """In the page's words, where those differ."""
    origin: Literal["entered", "kept", "id", "page"] = "page"
    """`kept`: it was entered, and the record had it already."""
    is_flag: bool | None = None

    @property
    def as_value(self) -> Value:
        return Value((self.name,), None, self.value, is_flag=bool(self.is_flag), shown_after=self.shown)


class SentWrite(Model):
    """What one write did."""

    method: str
    url: str
    record: str = ""
    """Of one that was there before."""
    removes: bool | None = None
    fields: list[SentField] = []  # noqa: RUF012
    is_readable: bool = True
    is_housekeeping: bool | None = None


def _name_of(record: Record, value: Value) -> str:
    parts = (part for part in (*record.place, *value.path) if isinstance(part, str) and part != ANY)
    return ".".join(parts) or "text"


def _field_of(record: Record, value: Value, is_entered: bool) -> SentField:
    text = texts_of(value)[1] or ""
    shown = text if value.shown_after else None
    field = SentField(
        name=_name_of(record, value),
        value=value.after or "" if shown else text,
        shown=shown,
        is_flag=value.is_flag or None,
    )
    if is_entered:
        field.origin = "entered" if value.is_changed else "kept"
    elif ID_NAME.search(value.key):
        field.origin = "id"
    return field


def _fields_in(reduction: Reduction) -> Iterator[SentField]:
    """What was typed counts as entered even if a draft has taken it to the site already."""
    typed = {text for text in reduction.page.typed if len(text) >= TELLING and has_letters(text)}
    for record in reduction.records:
        news = set(map(id, record.news))
        for value in record.values if record.kind != "removed" else ():
            is_blank = value.before is None and not value.after
            is_new_id = record.kind == "added" and value.after == record.id
            is_entered = value.is_entered or (value.after in typed and (value.is_changed or not record.place))
            if is_entered or (id(value) in news and not (is_blank or is_new_id)):
                yield _field_of(record, value, is_entered)


def edited_record(reduction: Reduction) -> Record | None:
    """The one that was there before, and that the write changes or removes."""
    for record in reversed(reduction.records):
        is_edit = record.kind == "changed" and any(v.before is not None for v in record.news)
        if is_edit or record.kind == "removed" or (reduction.is_removal and not record.place):
            return record
    return None


def sent_write(reduction: Reduction, *, is_housekeeping: bool = False, is_whole: bool = False) -> SentWrite:
    """Unless it `is_whole`, as a check needs it, it has at most one field more than `MAX_FIELDS`."""
    fields = _fields_in(reduction) if reduction.is_readable else ()
    edited = edited_record(reduction)
    return SentWrite(
        method=reduction.sent.method,
        url=reduction.sent.address,
        record=edited.name if edited else "",
        removes=reduction.is_removal or any(record.kind == "removed" for record in reduction.records) or None,
        fields=[*islice(fields, None if is_whole else MAX_FIELDS + 1)],
        is_readable=reduction.is_readable,
        is_housekeeping=is_housekeeping or None,
    )
