"""Which writes and values a routine takes from its recording, and how a write is compared with its line."""

import pytest

from tabwarden.flows.evidence import sort_writes
from tabwarden.flows.model import Expected, ExpectedWrite, Flow, FlowStep, Target, ToolCall
from tabwarden.policy.changes.fields import MAX_FIELDS, SentField, SentWrite, sent_write
from tabwarden.routines.enforcement import value_differences
from tabwarden.routines.from_flow import routine_from
from tabwarden.routines.model import Line
from tabwarden.routines.steps import step_of
from tests.support.changes import posted, reduced


def test_a_field_that_comes_after_more_than_a_recording_keeps_is_checked_too():
    fields = {f"note{number}": "fine" for number in range(MAX_FIELDS + 5)}
    line = Line.model_validate({"sends": "POST /items", "with": fields})
    write = sent_write(reduced(posted("/items", fields | {"admin": "yes"})), is_whole=True)
    assert [*value_differences(line, write, {}, is_strict=True)] == ['an extra field: "admin" = "yes"']


def test_the_write_with_an_uploads_file_is_its_own_however_late_it_comes():
    def late(name):
        write = SentWrite(method="POST", url="/files", fields=[SentField(name="file", value=name)])
        return ExpectedWrite(write=write, delay=2)

    do = ToolCall(tool="act", arguments={"action": "upload", "filePath": "/scans/march.txt"})
    step = FlowStep(number=1, do=do, expect=Expected(sends=[late("ping"), late("march.txt")]))
    sort_writes([step])
    assert [sent.is_background for sent in step.expect.sends] == [True, False]


def routine_that_sets(target, value):
    calls = [
        ToolCall(tool="browse", arguments={"url": "http://shop.test/"}),
        ToolCall(tool="act", arguments={"action": "form", "value": value}),
    ]
    steps = [FlowStep(number=1, do=calls[0]), FlowStep(number=2, do=calls[1], target=target, variable="it")]
    return routine_from(Flow(title="", steps=steps), {})


@pytest.mark.parametrize(("value", "kind"), [("Low", "text"), ("50", "number")])
def test_a_slider_takes_the_kind_of_value_that_it_was_given(value, kind):
    slider = Target(role="slider", name="Priority", attrs={"type": "range"})
    assert routine_that_sets(slider, value).parameters["it"].kind == kind


def test_a_radio_that_was_set_is_chosen_by_name():
    given = routine_that_sets(Target(role="radio", name="Cash"), True).parameters["it"]
    assert (given.kind, given.example) == ("text", "Cash")


@pytest.mark.parametrize(("recorded", "chosen"), [(["team"], ["Lyon", "France"]), ("Oslo", "Lyon, France")])
def test_a_cell_lists_several_options_only_for_a_list_of_several(recorded, chosen):
    line = routine_that_sets(Target(role="combobox", name="Tags"), recorded).steps[-1]
    assert step_of(line, 1, {"it": "Lyon, France"}, "http://shop.test").arguments["value"] == chosen
