"""Faults in declarations, and checks against schemas that a hostile page wrote."""

import json

import pytest

from tabwarden.calls.arguments import validate
from tabwarden.errors import Refused
from tabwarden.page_tool import ToolChanges
from tabwarden.protocol.events import ToolDeclaration
from tabwarden.tools.page_tools.tool import PageToolsArguments
from tabwarden.webmcp import declarations
from tabwarden.webmcp.declarations import page_tool


def declared(schema, **more):
    text = schema if isinstance(schema, str) else json.dumps(schema)
    report = {"name": "t", "description": "d", "schema": text, "stamp": 0} | more
    return page_tool(ToolDeclaration.model_validate(report), 0, "https://example.org")


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ("{", "not valid JSON"),
        ([], "not an object"),
        ("[" * 20_000, "nested more than 32"),
        ({"properties": []}, "broken at schema.properties"),
        ({"$schema": 1}, "broken"),
        ({"$ref": "#/$defs/none"}, "leads nowhere"),
        ({"items": {"$ref": "other.json"}}, "is remote"),
        ({"$id": "https://example.org/a", "not": {"$dynamicRef": "b#c"}}, "is remote"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_schema_that_cannot_be_used_is_an_error(schema, words):
    [fault] = declared(schema).faults
    assert (fault.severity, words in fault.text) == ("error", True), fault.text


def test_a_sound_schema_has_no_faults_and_a_sloppy_declaration_has_warnings():
    sound = {"properties": {"$ref": {"$ref": "#/$defs/word"}}, "$defs": {"word": {"pattern": r"^\p{L}+$"}}}
    assert declared(sound).faults == []
    sloppy = declared(
        {"type": "array", "properties": {"a": {}}, "required": ["b"]}, name="a b", description=""
    )
    assert [fault.severity for fault in sloppy.faults] == ["warning"] * 5


def test_a_declaration_can_always_be_recorded():
    tool = declared('{"title": "\\ud800", "maximum": NaN, "default": ' + "9" * 5000 + "}")
    assert json.loads(tool.model_dump_json())["inputSchema"]["title"] == "?"


async def test_patterns_are_read_as_javascript_writes_them():
    schema = {"properties": {"name": {"pattern": r"^\p{L}+$"}, "code": {"pattern": r"^(?=.*\d)\w+$"}}}
    assert await declarations.problems_with(schema, {"name": "Zoë", "code": "a1"}) == []
    assert len(await declarations.problems_with(schema, {"name": "Z0", "code": "a"})) == 2


async def test_a_price_is_a_multiple_of_a_cent():
    schema = {"properties": {"price": {"multipleOf": 0.01}}}
    assert await declarations.problems_with(schema, {"price": 19.99}) == []
    assert await declarations.problems_with(schema, {"price": 19.995}) != []


@pytest.mark.parametrize(
    "schema",
    [{"patternProperties": {"^(a+)+$": {}}}, {"$ref": "#"}, {"allOf": [{}] * 5000, "type": "none"}],
    ids=["endless pattern", "loop", "heavy and broken"],
)
async def test_a_schema_that_cannot_be_checked_refuses_the_call(schema, monkeypatch):
    monkeypatch.setattr(declarations, "CHECK_SECONDS", 0.5)
    with pytest.raises(Refused, match="The tool was not called"):
        await declarations.problems_with(schema, {"a" * 60 + "!": 1})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"a": "x" * 100_000}, "100,000 characters"),
        ('{"a":' * 40 + "1" + "}" * 40, "32 levels"),
        ("{", "JSON object"),
    ],
    ids=["large", "deep", "no JSON"],
)
def test_an_input_past_the_limits_is_refused(given, words):
    with pytest.raises(Refused, match=words):
        validate(PageToolsArguments, "page_tools", {"action": "call", "name": "t", "input": given})


def test_a_batchs_changes_add_up():
    first, second = (
        ToolChanges(added=["a", "b"], removed=["c"]),
        ToolChanges(removed=["a"], changed=["b", "d"]),
    )
    assert first.then(second) == ToolChanges(added=["b"], removed=["c"], changed=["d"])
