"""MCP through the official client, over both transports and on both revisions."""

import asyncio
import itertools
import os
import re
import sys

import pytest

from tabwarden.tools.registry import listing
from tests.support.bridge import RunningBridge
from tests.support.forks import Fork
from tests.support.mcp_clients import browse_and_act, in_python, over_stdio, text_of
from tests.support.processes import assert_all_end, family_of
from tests.support.waiting import eventually

PAY = "<title>Till</title><form method=post action=/pay><input name=sum value=84><button>Pay</button></form>"
CLICK = {"action": "click", "ref": "button"}

every_way = pytest.mark.parametrize(
    ("transport", "mode"), list(itertools.product(["http", "stdio"], ["auto", "legacy"]))
)


def where(bridge, transport):
    return [str(bridge.home)] if transport == "stdio" else [bridge.url, bridge.agent_key]


@pytest.mark.usefixtures("fake")
@every_way
async def test_a_client_lists_the_tools_and_works_through_the_gate(bridge, operator, site, transport, mode):
    name = f"{transport}-{mode}"
    async with in_python(bridge, transport, name, mode) as client:
        assert client.protocol_version.startswith("2025" if mode == "legacy" else "2026")
        listed = await client.list_tools()
        assert [tool.name for tool in listed.tools] == [tool["name"] for tool in listing()]
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) < 18_000

        page = await client.call_tool("browse", {"url": site.page(PAY)})
        assert (page.is_error, page.structured_content) == (False, None)
        assert 'button "Pay"' in text_of(page)

        operator.set_mode("ask")
        for decide, is_error, posts in [(operator.deny, True, 0), (operator.approve, False, 1)]:
            clicking = asyncio.create_task(client.call_tool("act", CLICK))
            card = await asyncio.to_thread(operator.card)
            assert card["agent"] == name
            decide(card["id"])
            assert ((await clicking).is_error, len(site.writes)) == (is_error, posts)

        for tool, arguments, advice in [("brows", {}, "browse"), ("act", {"action": "click"}, "`ref`")]:
            refusal = await client.call_tool(tool, arguments)
            assert refusal.is_error
            assert advice in text_of(refusal)


@pytest.mark.safety
@pytest.mark.usefixtures("fake")
@every_way
async def test_nothing_runs_for_a_client_that_has_vanished(bridge, operator, site, agent, transport, mode):
    name, url = f"doomed-{transport}-{mode}", site.page(PAY)
    agent.browse(url)
    operator.set_mode("ask")
    plan = [transport, where(bridge, transport), name, mode, url, CLICK]
    client = Fork(browse_and_act, plan, env=os.environ, stderr=sys.stderr)
    try:
        [card] = eventually(operator.approvals, timeout=60)
        family = family_of(client.pid)
    finally:
        client.kill()
    assert_all_end(family)

    # A round trip through the browser: the bridge has seen the connection close, and then the approval.
    agent.find("pay")
    operator.approve(card["id"])
    agent.browse(url)
    step = bridge.state().steps[card["step"]]
    assert (step.decision, step.allowed_by, site.writes) == ("approved", None, [])

    async with in_python(bridge, "http", name, mode) as returned:
        assert text_of(await returned.call_tool("act", CLICK)).startswith("confirmed")
    assert [request.form for request in site.writes] == [{"sum": "84"}]


@pytest.mark.safety
@pytest.mark.usefixtures("fake")
@every_way
async def test_nothing_runs_for_a_call_that_was_cancelled(bridge, operator, site, transport, mode):
    async with in_python(bridge, transport, f"fickle-{transport}-{mode}", mode) as client:
        await client.call_tool("browse", {"url": site.page(PAY)})
        operator.set_mode("ask")
        clicking = asyncio.create_task(client.call_tool("act", CLICK))
        card = await asyncio.to_thread(operator.card)
        clicking.cancel()
        await asyncio.wait([clicking])
        await client.call_tool("read", {})
        operator.approve(card["id"])
        await client.call_tool("read", {})
        assert (bridge.state().steps[card["step"]].allowed_by, site.writes) == (None, [])


async def test_stdio_waits_out_a_missing_bridge_and_finds_the_next(tmp_path):
    async with over_stdio(tmp_path / "home") as client:
        assert len((await client.list_tools()).tools) == len(listing())
        missing = await client.call_tool("guide", {})
        assert missing.is_error
        assert "`tabwarden serve`" in text_of(missing)
        with RunningBridge(tmp_path / "home"):
            assert not (await client.call_tool("guide", {})).is_error
        assert text_of(await client.call_tool("guide", {})) == text_of(missing)


@pytest.mark.parametrize("tool", listing(), ids=lambda tool: tool["name"])
def test_a_tool_and_its_arguments_are_described(tool):
    assert re.fullmatch(r"[a-z_]+", tool["name"])
    assert 40 < len(tool["description"]) < 2000
    assert tool["annotations"].keys() >= {"title", "readOnlyHint", "destructiveHint", "openWorldHint"}
    assert not (tool["annotations"]["readOnlyHint"] and tool["annotations"]["destructiveHint"])
    arguments = tool["inputSchema"].get("properties", {})
    assert [name for name, schema in arguments.items() if not schema.get("description")] == []
