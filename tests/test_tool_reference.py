import json

from mcp import types

from scripts.tool_reference import REFERENCE, reference
from tabwarden.tools.registry import listing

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
