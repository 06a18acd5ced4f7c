"""A write is compared with its line of the routine."""

from tabwarden.policy.changes.fields import MAX_FIELDS, sent_write
from tabwarden.routines.enforcement import value_differences
from tabwarden.routines.model import Line
from tests.support.changes import posted, reduced


def test_a_field_that_comes_after_more_than_a_recording_keeps_is_checked_too():
    fields = {f"note{number}": "fine" for number in range(MAX_FIELDS + 5)}
    line = Line.model_validate({"sends": "POST /items", "with": fields})
    write = sent_write(reduced(posted("/items", fields | {"admin": "yes"})), is_whole=True)
    assert [*value_differences(line, write, {}, is_strict=True)] == ['an extra field: "admin" = "yes"']
