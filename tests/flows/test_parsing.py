"""Recorder files with mistakes in them, and hostile ones. No browser."""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabwarden import TabwardenError
from tabwarden.exports import playwright, recorder
from tabwarden.exports.formats import FORMATS
from tabwarden.flows.from_recorder import MAX_BYTES, MAX_STEPS, parse_recorder_file
from tabwarden.flows.loader import load_flow
from tabwarden.flows.model import DialogAnswer
from tabwarden.text import inert

FILES = Path(__file__).parent / "files"
RECORDING = Path(__file__).parents[1] / "session" / "files" / "session-1.sqlite"
SAMPLE = (FILES / "chrome-recorder.json").read_text(encoding="utf-8")
START = {"type": "navigate", "url": "https://example.org/"}
CLICK = {"type": "click", "selectors": ["#a"], "offsetX": 1, "offsetY": 1}


def file_with(*steps):
    return json.dumps({"title": "t", "steps": [START, *steps]})


def note(**parameters):
    return {"type": "customStep", "name": "tabwarden", "parameters": parameters}


MISTAKES = {
    'step 2: there is no step type "clik". Did you mean click?': file_with(CLICK | {"type": "clik"}),
    "step 3 (click): `selectors` is missing": file_with(CLICK, {"type": "click", "offsetX": 1, "offsetY": 1}),
    "step 2 (click): `offsetX` should be a valid number": file_with(CLICK | {"offsetX": "1"}),
    'step 2 (click): `selectors[0][1]`: The selector "text/" is empty': file_with(
        CLICK | {"selectors": [["a", "text/"]]}
    ),
    "step 2 (click): `timeout` should be less than or equal to 30000": file_with(CLICK | {"timeout": 1e9}),
    'step 2 (keyDown): `key`: "Entr" is no key': file_with({"type": "keyDown", "key": "Entr"}),
    "step 2: a step is an object": file_with("click"),
    "step 2 (customStep): it is from a newer version of Tabwarden": file_with(note(version=3, step="?")),
    'there is no tool "sh"': file_with(
        note(version=1, step={"number": 1, "do": {"kind": "call", "tool": "sh"}})
    ),
    "Wrong arguments for act": file_with(
        note(
            version=1,
            step={"number": 1, "do": {"kind": "call", "tool": "act", "arguments": {"action": "fly"}}},
        )
    ),
    "trailing comma at line 3": '{"title": "t",\n"steps": [\n{},]}',
    "The file seems cut short": SAMPLE[:900],
    "it is empty": " \n",
    "no Chrome Recorder flow": '{"name": "package"}',
    "`title` is missing": '{"steps": []}',
    "nests deeper than 200 levels": "[" * 100_000,
    f"more than {MAX_STEPS:,} steps": file_with(*[0] * MAX_STEPS),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_with_its_step(message):
    with pytest.raises(TabwardenError) as raised:
        parse_recorder_file(MISTAKES[message], "flow.json")
    assert str(raised.value).startswith("flow.json") and message in str(raised.value)


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "recorder"])
def test_an_export_that_cannot_be_replayed_names_the_one_that_can(kind, tmp_path):
    (file := tmp_path / "export").write_text(FORMATS[kind].export(RECORDING, None), encoding="utf-8")
    with pytest.raises(TabwardenError, match="export it with `--format recorder`"):
        load_flow(file)


def test_a_puppeteer_script_from_devtools_is_told_from_broken_json(tmp_path):
    (file := tmp_path / "flow.js").write_text("const puppeteer = require('puppeteer');", encoding="utf-8")
    with pytest.raises(TabwardenError, match="In DevTools, export as JSON"):
        load_flow(file)


def test_a_file_from_windows_reads_the_same(tmp_path):
    (file := tmp_path / "flow.json").write_text(SAMPLE, encoding="utf-8-sig", newline="\r\n")
    assert load_flow(file) == load_flow(FILES / "chrome-recorder.json")


def test_a_flow_saved_in_format_1_still_reads():
    steps = load_flow(FILES / "flow-1.json").steps
    delete, answer = steps[1:3]
    assert (delete.target.name, delete.target.row.key, delete.expect.dialog) == (
        "Delete",
        ["Venus"],
        "confirm",
    )
    assert answer.do == DialogAnswer(type="confirm", message="Delete Venus?", accept=True)
    assert steps[3].do.arguments["text"] == "{{secret:password}}" and len(steps) == 4


def test_a_flow_saved_in_format_2_still_reads():
    target = load_flow(FILES / "flow-2.json").steps[1].target
    assert (target.row.cells, target.column, target.groups) == (["Ops", "Bob"], ["Write"], ["Ops"])


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
_HOSTILE = st.text(
    st.sampled_from("\"'\\\n\r\x00\u2028#{}%(); a/>") | st.characters(), min_size=1, max_size=12
)


def without_numbers(flow):
    return [step.model_copy(update={"number": 0}) for step in flow.steps]


def spots_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from spots_in(value[key])


@pytest.mark.parametrize("name", ["chrome-recorder.json", "flow-1.json"])
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_file_is_refused_clearly_or_survives_both_exports(name, data):
    damaged = json.loads((FILES / name).read_bytes())
    spots = list(spots_in(damaged))
    holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[key] = data.draw(_HOSTILE | _JSON)
    try:
        flow = parse_recorder_file(json.dumps(damaged), name)
    except TabwardenError as error:
        assert str(error).startswith(name) and inert(str(error)) == str(error)
        return
    assert without_numbers(parse_recorder_file(recorder.export(flow), name)) == without_numbers(flow)
    ast.parse(playwright.export(flow))


def shape_of(text):
    steps = [
        {"type": "change", "selectors": [f"text/x{text}x"], "value": text},
        {"type": "waitForExpression", "expression": text, "target": f"x{text}"},
        {"type": "customStep", "name": text},
    ]
    flow = parse_recorder_file(json.dumps({"title": text, "steps": [START, *steps]}), "flow.json")
    return [type(node) for node in ast.walk(ast.parse(playwright.export(flow)))]


@given(_HOSTILE.filter(lambda text: ">>>" not in text and not any("\ud800" <= c <= "\udfff" for c in text)))
def test_hostile_text_never_changes_the_code_of_a_playwright_test(text):
    assert shape_of(text) == shape_of("plain")


def test_a_file_that_is_too_large_is_told_the_documented_limit(tmp_path):
    with (path := tmp_path / "flow.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(TabwardenError, match="may hold 50 MB"):
        load_flow(path)
