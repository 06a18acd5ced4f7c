"""What an agent plainly means is accepted by every tool and alias, and the rest is refused with the fix."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic.alias_generators import to_snake

from tabwarden.calls.arguments import masked, several, validate
from tabwarden.errors import Refused
from tabwarden.page.element import parse_ref
from tabwarden.tools.registry import ALIASES, TOOLS, resolve

CALLS = [
    ("browse", {"url": "example.org", "newTab": True, "outline": False}),
    ("browse", {"history": "back", "tabId": 7}),
    ("find", {"attr": {"name": "id", "value": "A"}, "indices": [1, 2], "vp": False, "branchDepth": 2}),
    ("act", {"action": "doubleclick", "x": 1.5, "y": 2, "modifiers": ["ctrl"], "how": "trusted"}),
    (
        "act",
        {"steps": [{"action": "drag", "fromRef": "e1", "toRef": "e2"}, {"action": "scroll", "amount": 2}]},
    ),
    ("read", {"format": "text", "frameId": 3}),
    ("wait", {"text": "Saved", "gone": True, "timeout": 500}),
    ("page_slice", {"diff": "d4", "part": "visual"}),
    ("page_tools", {"action": "call", "name": "addTodo", "input": {"due_at": None, "N": "1"}}),
    ("tabs", {"action": "switchread", "tabId": 7, "selector": "h1"}),
    ("debug", {"op": "evaluate", "query": {"selector": "a", "extract": "html", "maxLen": 9}}),
    ("debug", {"op": "main_world", "func": "f", "args": [1, "Two"]}),
    ("debug", {"op": "cookies", "action": "clear_all"}),
    ("preflight", {"repair": True}),
    ("trusted_click", {"ref": "e1", "clickCount": 2, "autoClimb": True}),
    ("press_key", {"key": "a", "modifiers": ["ctrl", "shift"]}),
    ("type_text", {"fields": [{"ref": "e1", "text": "Ada", "clearFirst": True}]}),
    ("form", {"action": "upload", "ref": "e1", "filePath": "a.txt"}),
    ("ax", {"action": "click", "match": {"role": "button", "nameContains": "Pay"}}),
    ("main_world", {"func": "f", "allFrames": False}),
    ("session", {"action": "mermaid", "direction": "LR", "detail": "pages_actions"}),
    ("network_log", {"clear": False, "maxEntries": 5}),
]
CHOICES = ("action", "op", "history", "how", "format", "part", "extract", "direction", "detail")


def understood(name, arguments):
    tool, translated = resolve(name, arguments)
    return tool.name, validate(tool.arguments, name, translated).given()


def respelt(value, change):
    """With `change` applied to each argument, in steps and the like too. `input` is the page's."""
    if isinstance(value, list):
        return [respelt(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return dict(change(k, v if k == "input" else respelt(v, change)) for k, v in value.items())


SPELLINGS = {
    "snake_case": lambda name, value: (to_snake(name), value),
    "capitals": lambda name, value: (name.upper(), value.swapcase() if name in CHOICES else value),
    "all as text": lambda name, value: (name, value if isinstance(value, str) else json.dumps(value)),
    "Python's booleans": lambda name, value: (name, str(value) if isinstance(value, bool) else value),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_call_means_the_same_however_it_is_spelt(spelling):
    for name, arguments in CALLS:
        assert understood(name, respelt(arguments, SPELLINGS[spelling])) == understood(name, arguments)


def names_in(name):
    model = TOOLS[name].arguments if name in TOOLS else ALIASES[name]
    return [field.alias for field in model.model_fields.values()]


def test_null_is_an_argument_left_out():
    for name, arguments in CALLS:
        assert understood(name, dict.fromkeys(names_in(name)) | arguments) == understood(name, arguments)
    step = {"action": "click", "ref": "e1"}
    assert understood("act", {"steps": [step | {"how": None}]}) == ("act", {"steps": [step]})


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("act", {"action": "Right-Click", "ref": "e1"}, {"action": "rightclick"}),
        ("act", {"steps": {"action": "scroll"}}, {"steps": [{"action": "scroll"}]}),
        ("act", {"action": "type", "text": 42}, {"text": "42"}),
        ("act", {"action": "type", "text": True}, {"text": "true"}),
        ("act", {"action": "type", "text": '{"a": [1]}'}, {"text": '{"a": [1]}'}),
        ("act", {"action": "type", "text": "null"}, {"text": "null"}),
        ("act", {"action": "form", "ref": "e1", "value": 1}, {"value": "1"}),
        ("act", {"action": "form", "ref": "e1", "value": 0.0}, {"value": "0.0"}),
        ("act", {"action": "form", "ref": "e1", "value": "Yes"}, {"value": "Yes"}),
        ("act", {"action": "key", "key": "a", "modifiers": "Ctrl+Shift"}, {"modifiers": ["ctrl", "shift"]}),
        ("press_key", {"key": "a", "modifiers": "CTRL"}, {"modifiers": ["ctrl"]}),
        ("find", {"indices": 3, "cursor": 20, "limit": " 5 "}, {"indices": [3], "cursor": "20", "limit": 5}),
        ("find", {"indices": "1, 2"}, {"indices": [1, 2]}),
        ("debug", {"op": "logs", "query": '{"id": 7}'}, {"query": '{"id": 7}'}),
    ],
)
def test_what_is_plainly_meant(name, sent, meant):
    assert meant.items() <= understood(name, sent)[1].items()


@pytest.mark.parametrize(
    ("name", "sent", "advice"),
    [
        ("act", {"action": "click", "ref": 12}, 'write "e12"'),
        ("read", {"tabId": 1, "tab_id": 2}, "`tabId` is given twice"),
        ("read", {"tabId": True}, "`tabId`: Input should be a valid integer"),
        ("act", {"action": "clack", "ref": "e1"}, "'click'"),
        ("act", {"steps": '[{"action": "click"'}, "`steps`: Input should be a valid list"),
        ("act", {"action": "type", "text": {"a": 1}}, "`text`: Input should be a valid string"),
        ("browse", {"newTab": "perhaps"}, "`newTab`: Input should be a valid boolean"),
    ],
)
def test_what_is_unclear_is_refused_with_the_fix(name, sent, advice):
    with pytest.raises(Refused) as refusal:
        understood(name, sent)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "sent", "problem"),
    [
        (
            "type_text",
            {"fields": [1]},
            "`fields.0`: Input should be an object (it takes: ref, text, clearFirst).",
        ),
        (
            "find",
            {"attr": [1]},
            "`attr`: Input should be a valid string, or an object (it takes: name, value).",
        ),
        ("find", {"attr": {}}, "`attr.name` is required."),
        (
            "find",
            {"attr": {"name": "a", "x": 1}},
            'there is no argument "attr.x". It takes: name, value.',
        ),
        (
            "evaluate",
            {"query": {"selectr": "a"}},
            'there is no argument "query.selectr". Did you mean `selector`?',
        ),
        ("wait", {"gone": [1]}, "`gone`: Input should be a valid boolean, or a valid string."),
        ("act", {"steps": [{"value": [[1]]}]}, "`steps.0.value.0`: Input should be a valid string."),
    ],
)
def test_a_wrong_shape_is_refused_with_the_right_one(name, sent, problem):
    with pytest.raises(Refused) as refusal:
        understood(name, sent)
    assert str(refusal.value) == f"Wrong arguments for {name}: {problem}"


@pytest.mark.parametrize("wrong", [[1], [[1]], {"x": 1}, {"name": [1]}, {"name": "a" * 100_001}])
def test_no_refusal_names_a_class_or_a_member_of_a_union(wrong):
    private = re.compile(r"instance of|Arguments|Attribute|DomQuery|AxMatch|TypedField|-str|\.bool|\w\[")
    for name in (*TOOLS, *ALIASES):
        for argument in names_in(name):
            try:
                understood(name, {argument: wrong})
            except Refused as refusal:
                assert not private.search(str(refusal))


def test_refs_and_lists_as_agents_write_them():
    assert {parse_ref(ref) for ref in ("e12", " E12", "@e12", "ref=e12", "[e12]", "[ref=e12]", "(e12)")} == {
        12
    }
    assert {parse_ref(css) for css in ("#e12", ".e12", "[e12", "a[ref=e12]", "12", "e", "")} == {None}
    assert [several(text) for text in ('["A", "B"]', "[1]", "[none]")] == [["A", "B"], ["[1]"], ["[none]"]]


@pytest.mark.parametrize(
    "sent",
    [{"TEXT": "hunter2"}, {"steps": '[{"text": "hunter2"}]'}, {"steps": {"text": "hunter2"}}],
    ids=["capitals", "JSON", "one step"],
)
def test_a_refused_call_records_no_typed_text_however_it_was_sent(sent):
    assert "hunter2" not in str(masked(sent | {"why": "to enter hunter2"}))


WORDS = st.sampled_from(["e1", "click", "type", "select", "[1]", '{"name": 1}', "null", "", "1", "true", "["])
VALUES = st.recursive(
    WORDS | st.text(max_size=5) | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS | st.just("ref"), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(CALLS + [(name, {}) for name in (*TOOLS, *ALIASES)]), st.data())
def test_any_arguments_are_understood_for_good_or_refused(call, data):
    name, arguments = call
    sent = arguments | data.draw(st.dictionaries(st.sampled_from([*names_in(name), "x"]), VALUES, max_size=3))
    try:
        tool, translated = resolve(name, sent)
        once = validate(tool.arguments, name, translated).given()
    except Refused as refusal:
        assert refusal.reason in ("invalid", "too_large") and json.dumps(masked(sent))
    else:
        # An operator's edit and a replay both read the arguments a second time.
        assert validate(tool.arguments, name, once).given() == once
