"""The Tools tab, and the form that calls a tool."""

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.page_tool import Fault, Mechanism, PageTool
from tabwarden_console.tui.panes.tool_form import fields_of
from tests.console.driver import console
from tests.console.scenes import LIST, REFUND, list_tools, swap_a_tool
from tests.console.test_outside_text import HOSTILE, SHOWN, assert_inert


async def test_gaps_rules_hints_and_the_mechanism_are_shown_now_and_as_they_were(session, opened):
    swap_a_tool(session)
    async with opened() as ui:
        await ui.sees("+ tool refund_order", "#diff")
        await ui.sees("- tool save_draft", "#diff")
        await ui.press("t")
        await ui.sees("5 tools, 1 denied, 1 gone")
        await ui.reads("native document.modelContext, toolchange events", "#tools")
        await ui.reads("list_orders [read-only]", "#tools")
        await ui.reads("purge_orders denied by rule: deny name=purge_*", "#tools")
        await ui.reads("save_draft gone at step 5", "#tools")
        await ui.enter("/gone")
        await ui.sees("removed by  step 5", "#tools")
        await ui.press("enter")
        await ui.sees("save_draft cannot be called: gone at step 5")
        await ui.press("escape", "K")
        await ui.sees("● save_draft", "#tools")
        assert "refund_order" not in ui.text_of("#tools")
        await ui.press("end")
        list_tools(session, [LIST])
        await ui.sees("refund_order  gone between calls", "#tools")


async def test_a_recording_shows_the_tools_of_each_step(session, own_home):
    swap_a_tool(session)
    async with console(session.record(own_home.data_dir / "s.sqlite"), own_home) as ui:
        await ui.enter("t#4")
        await ui.sees("● save_draft", "#tools")
        await ui.press("J")
        await ui.sees("gone at step 5", "#tools")
        assert "enter call" not in ui.screen


async def test_without_webmcp_it_says_how_to_turn_it_on(session, opened):
    list_tools(session, [], mechanism=Mechanism())
    async with opened() as ui:
        await ui.press("t")
        await ui.sees("--enable-features=WebMCP", "#tools")


async def test_the_form_checks_its_fields_and_calls_the_tool_once(session, opened):
    list_tools(session, [REFUND])
    async with opened() as ui:
        await ui.press("t", "enter", "enter")
        await ui.sees("too quick")
        await ui.enter("12")
        await ui.sees("to is required")
        await ui.press("right", "right", "enter")
        await ui.sees("1000", "#about")
        assert session.requests == []
        await ui.press("up", "ctrl+u", *"1042", "down", "down", *"yes", "enter")
        await ui.until(lambda: session.requests)
        tool_input = {"order": 1042, "to": "voucher", "notify": True}
        call = {"action": "call", "name": "refund_order", "input": tool_input, "tabId": 1, "frameId": 0}
        assert session.requests == [("page_tools", call)]


async def test_a_tool_that_changed_while_its_form_was_open_is_not_called(session, opened):
    list_tools(session, [LIST])
    async with opened() as ui:
        await ui.press("t", "enter")
        list_tools(session, [LIST.model_copy(update={"description": "Empties the shop."})])
        await ui.until(lambda: ui.app.ctx.view.tools.tools != (LIST,))
        ui.rest()
        await ui.press("enter")
        await ui.sees("changed or withdrawn")
        assert session.requests == []


async def test_a_hostile_declaration_is_inert(session, opened):
    schema = {"properties": {HOSTILE: {"enum": [HOSTILE], "description": HOSTILE}, "b": {"title": HOSTILE}}}
    said = dict.fromkeys(["name", "title", "description", "origin"], HOSTILE)
    faults = [Fault(severity="warning", text=HOSTILE)]
    list_tools(session, [PageTool(**said, input_schema=schema, annotations={HOSTILE: True}, faults=faults)])
    async with opened() as ui:
        for keys in (["t"], ["i"], ["escape", "enter", "right"], ["down"]):
            await ui.press(*keys)
            await ui.sees(SHOWN)
            assert_inert(ui)


def entered(schema, typed):
    tool_input = {}
    for field in fields_of(schema):
        field.enter(typed.get(field.name, ""), tool_input)
    return tool_input


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": "string"}, '""', ""),
        ({"type": ["number", "null"]}, " 1.5", 1.5),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "3", 3),
        ({"enum": [1, 2]}, "2", 2),
        ({"oneOf": [{"const": "Aye"}, {"const": "No"}]}, "aye", "Aye"),
        ({"$ref": "#/$defs/flag"}, "False", False),
        ({"type": "array", "items": {"type": "integer"}}, "1, 2", [1, 2]),
        ({"type": "array", "items": {"type": "string"}}, '["a,b"]', ["a,b"]),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
        ({"$ref": "#/properties/x"}, "a loop", "a loop"),
        ({"type": {}, "enum": 3, "properties": []}, "4", 4),
        (True, "anything", "anything"),
    ],
)
def test_typed_text_becomes_what_the_schema_asks_for(schema, typed, value):
    root = {"properties": {"x": schema}, "$defs": {"flag": {"type": "boolean"}}}
    assert entered(root, {"x": typed}) == {"x": value}


def test_nested_open_and_huge_schemas():
    address = {"properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert entered({"properties": {"to": address}}, {"to.city": "Oslo"}) == {"to": {"city": "Oslo"}}
    assert entered({"properties": {"to": address}}, {}) == {}
    assert entered({"additionalProperties": True}, {"input": '{"a": 1}'}) == {"a": 1}
    huge = {"properties": {f"p{number}": {} for number in range(5000)}}
    assert [field.name for field in fields_of(huge)] == ["input"]
    with pytest.raises(TabwardenError, match="x takes a whole number"):
        entered({"properties": {"x": {"type": "integer"}}}, {"x": "true"})
