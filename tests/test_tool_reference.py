import json

import pytest
from mcp import types

from scripts.tool_reference import REFERENCE, reference
from tabwarden.calls.arguments import validate
from tabwarden.tools.registry import TOOLS, listing

MAX_LIST_BYTES = 18_000
"""Agents pay for every byte of it, in every conversation."""


def test_the_reference_matches_the_declarations():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "Run `make docs`."


def test_the_tool_list_is_small():
    tools = types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in listing()])
    size = len(tools.model_dump_json(by_alias=True, exclude_none=True).encode())
    assert size < MAX_LIST_BYTES, "Shorten a description, or add an action to a tool instead of a tool."


def test_every_tool_and_argument_is_described():
    for tool in listing():
        assert tool["description"], tool["name"]
        assert "$ref" not in json.dumps(tool), tool["name"]
        for name, argument in tool["inputSchema"]["properties"].items():
            assert argument.get("description"), (tool["name"], name)


def test_no_schema_has_what_some_clients_reject():
    def parts_of(schema):
        yield schema
        for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
            yield from parts_of(inner)

    for part in (part for tool in listing() for part in parts_of(tool["inputSchema"])):
        assert isinstance(part.get("type"), str), part
        assert not part.keys() & {"anyOf", "oneOf", "allOf", "$ref", "$defs"}, part


@pytest.mark.parametrize(
    ("tool", "fixed", "name", "value"),
    [
        ("find", {}, "attr", {"name": "data-id", "value": "7"}),
        ("debug", {"op": "evaluate"}, "query", {"selector": "h1", "extract": "html"}),
        ("act", {"action": "form", "ref": "e1"}, "value", 4.5),
    ],
)
def test_what_a_schema_calls_text_may_come_as_a_value_or_as_its_json(tool, fixed, name, value):
    one, other = (
        validate(TOOLS[tool].arguments, tool, fixed | {name: v}) for v in (value, json.dumps(value))
    )
    assert one == other
