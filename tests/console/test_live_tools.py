"""The Tools tab on the demo's board meeting, in real Chromium. The page's own getTools() is the judge."""

import asyncio
import itertools
import re

import httpx2
import pytest

from tabwarden_console.demo.shop.board import ACTIONS
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tests.console.test_live import attached
from tests.support.page_tools import call
from tests.support.site import Response

COMPARISONS = 90
GET_TOOLS = "document.modelContext.getTools().then((tools) => tools.map((tool) => tool.name).sort())"
# Each changes the list of tools, and the last leads back to the first.
MEETING = [
    ("set_attendance", {"member": "Chiyo", "present": False}),
    ("set_attendance", {"member": "Chiyo", "present": True}),
    ("call_to_order", None),
    ("move_motion", {"member": "Amara", "text": "Buy a kiln"}),
    ("withdraw_motion", None),
    ("move_motion", {"member": "Bruno", "text": "Buy a wheel"}),
    ("second_motion", {"member": "Amara"}),
    ("amend_motion", {"member": "Chiyo", "text": "Buy two wheels"}),
    ("second_motion", {"member": "Bruno"}),
    ("call_vote", None),
    ("set_attendance", {"member": "Bruno", "present": False}),
    ("set_attendance", {"member": "Bruno", "present": True}),
    ("set_attendance", {"member": "Amara", "present": False}),
    ("adjourn", None),
    ("next_meeting", None),
    ("set_attendance", {"member": "Amara", "present": True}),
]


@pytest.fixture
def records():
    return Records()


@pytest.fixture
def board(site, records):
    """Serves the demo's page through the test site, which adds its witness and any `script`."""
    with serving(records) as shop, httpx2.Client(base_url=shop, trust_env=False) as http:

        def relay(request):
            answer = http.request(request.method, request.path, content=request.body)
            return Response(answer.text, answer.status_code, {"Content-Type": answer.headers["Content-Type"]})

        for path in ("/board.js", "/shop.css", *(f"/board/{action}" for action in ACTIONS)):
            site.route(path, relay)
        yield lambda script="": site.page(f"<script>{script}</script>{http.get('/board').text}", "/board")


def drawn(ui):
    """From the screen itself: the tools on offer, and for each gap the step that it names."""
    text = ui.text_of("#tools")
    return re.findall(r"[●!✗] (\w+)  ", text), dict(re.findall(r"○ (\w+) +gone (?:at step )?(\w+)", text))


@pytest.mark.parametrize(
    ("script", "mechanism"),
    [
        ("", "toolchange events"),
        ("document.modelContext.addEventListener = undefined", "no events, so polling"),
    ],
    ids=["native", "no-events"],
)
async def test_the_tab_never_diverges_from_get_tools(bridge, own_home, agent, site, board, script, mechanism):
    agent.browse(board(script))
    async with attached(bridge, own_home, (80, 30)) as ui:
        view = ui.app.ctx.view
        await ui.press("t")
        await ui.sees(f"native document.modelContext, {mechanism}", "#tools")
        offered, gaps = site.evaluate(GET_TOOLS), {}
        for name, given in itertools.islice(itertools.cycle(MEETING), COMPARISONS):
            step = max(view.state.steps) + 1
            reply = await asyncio.to_thread(call, agent, name, given)
            assert reply.effect == "confirmed", reply.text
            # It waits for the step's end alone, so the tab gets no time to catch up.
            await ui.until(lambda step=step: view.last_finished.id == step)
            ui.app.ctx.redraw()
            await ui.settle()
            before, offered = offered, site.evaluate(GET_TOOLS)
            gaps = {tool: gaps.get(tool, str(step)) for tool in [*gaps, *before] if tool not in offered}
            assert offered != before
            assert drawn(ui) == (offered, gaps), ui.screen

        site.evaluate("document.querySelector('#member-Amara button').click()")
        await ui.until(lambda: drawn(ui)[1].get("cast_vote") == "between")
        await ui.until(lambda: drawn(ui)[0] == ["adjourn", "get_meeting", "set_attendance"])
        assert drawn(ui)[0] == site.evaluate(GET_TOOLS)


async def test_the_operator_calls_tools_from_forms_and_sees_a_rule(
    bridge, own_home, board, records, set_policy
):
    async with attached(bridge, own_home) as ui:
        await ui.until(lambda: ui.app.ctx.tools)
        await ui.enter(f":browse {board()}")
        await ui.press("t")
        await ui.sees("● call_to_order", "#tools")
        await ui.press(*"/call_to", "enter", "enter")
        ui.rest()
        await ui.press("enter", "escape")
        await ui.sees("● move_motion", "#tools")
        await ui.press(*"/move_motion", "enter", "enter", *"bruno", "down", *"Buy a kiln", "enter")
        await ui.sees("○ move_motion", "#tools")
        assert [(motion.mover, motion.text) for motion in records.meeting.motions] == [
            ("Bruno", "Buy a kiln")
        ]
        await ui.press("escape")
        set_policy('[[rule]]\ntool = "page_tools"\nname = "adjourn"\ndecision = "deny"\n')
        await ui.until(lambda: re.search("✗ adjourn +denied by rule", ui.text_of("#tools")))
