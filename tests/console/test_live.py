"""Each flow by keystrokes, against a real bridge. The site is the judge."""

import asyncio
import time
from contextlib import aclosing, asynccontextmanager

import pytest
from websockets.asyncio.server import serve

from tabwarden_console.tui.live_source import LiveBridge
from tests.console.driver import WIDE, console
from tests.console.test_outside_text import assert_inert
from tests.support.bridge import RunningBridge

ORDERS = """<title>Orders</title><main><h1>Orders</h1>
<form method=post action=/refund><label>Reason <input name=reason></label><button>Send</button></form>
<table><tr><td>Ada</td><td><button
  onclick="confirm('Really?') && this.closest('tr').remove()">Remove</button></td></tr>
<tr><td>Alan</td><td><button
  onclick="confirm('Really?') && this.closest('tr').remove()">Remove</button></td></tr></table>
<button onclick="document.title = prompt('New name?', 'Orders')">Rename</button></main>"""


@asynccontextmanager
async def attached(bridge, home, size=WIDE):
    async with (
        aclosing(LiveBridge(bridge.url, bridge.operator_key)) as live,
        console(live, home, size, now=time.time) as ui,
    ):
        yield ui


@pytest.fixture
def live(bridge, own_home):
    return lambda: attached(bridge, own_home)


def calling(agent, tool, **arguments):
    return asyncio.create_task(asyncio.to_thread(agent.call, tool, **arguments))


async def test_a_person_does_the_whole_job_by_hand(live, site):
    async with live() as ui:
        await ui.until(lambda: ui.app.ctx.tools)
        await ui.enter(f":browse {site.page(ORDERS)}")
        await ui.sees("Rename", "#inventory")
        await ui.press(*"/remove alan", "enter", "enter", *"click", "enter")
        await ui.sees("Really?", "#card")
        await ui.decide("a")
        await ui.sees('- row "Alan', "#diff")
        assert site.evaluate("document.querySelector('table').innerText.trim()") == "Ada\tRemove"

        await ui.press("escape", *"/reason", "enter", "enter", *"type", "enter", *"too small", "enter")
        await ui.sees('"too small"', "#diff")
        await ui.press(*":click sen", "tab", "enter")
        await ui.until(lambda: site.writes)
        assert [request.form for request in site.writes] == [{"reason": "too small"}]


@pytest.mark.usefixtures("fake")
async def test_an_edit_and_a_note_reach_the_agent(live, agent, operator, site, visit):
    visit(ORDERS)
    operator.set_mode("ask")
    async with live() as ui:
        typing = calling(agent, "act", action="type", ref="input", text="fraud")
        await ui.decide("e")
        await ui.press("ctrl+u", *"damaged", "enter")
        edited = await typing
        assert edited.edit == {"text": "damaged"}
        assert "damaged" in edited.text
        assert site.evaluate("select('input').value") == "damaged"

        sending = calling(agent, "act", action="click", ref="form button", why="it is due")
        for fact in (f"POST {site.origin}/refund", '"Reason"  damaged', "“it is due”  unverified"):
            await ui.sees(fact, "#card")
        await ui.decide("n")
        await ui.enter("ask Ada first")
        denied = await sending
        assert (denied.status, denied.note, site.writes) == ("denied", "ask Ada first", [])
        assert "Do not retry" in denied.text
        await ui.sees("denied: ask Ada first", "#timeline")


async def test_a_batch_is_listed_and_its_prompt_answered(live, agent, operator, site, visit):
    visit(ORDERS)
    operator.set_mode("ask")
    steps = [{"action": "type", "ref": "input", "text": "hi"}, {"action": "click", "ref": "main > button"}]
    async with live() as ui:
        batch = calling(agent, "act", steps=steps)
        await ui.sees('step 2  click button "Rename"', "#card")
        await ui.decide("a")
        await ui.sees("New name?", "#card")
        await ui.sees("! dialog", "#tabs")
        await ui.decide("e")
        await ui.press("ctrl+u", *"Returns", "enter")
        await ui.sees("Returns", "#tabs")
        assert (await batch).dialog.type == "prompt"
        assert site.evaluate("document.title") == "Returns"


@pytest.mark.usefixtures("fake")
async def test_step_mode_waits_for_each_call_and_one_key_runs_on(live, agent, site, visit):
    visit(ORDERS)
    async with live() as ui:
        await ui.enter("mstep")
        await ui.sees("mode: step")
        first = calling(agent, "find", query="remove")
        await ui.decide("a")
        assert (await first).matched == 2
        second = calling(agent, "read")
        await ui.sees("last result  · 2 hits", "#card")
        await ui.decide("r")
        assert (await second).status == "done"
        assert (await calling(agent, "find", query="send")).status == "done"

        mutation = calling(agent, "act", action="click", ref="form button")
        await ui.sees("wants to CLICK")
        await ui.decide("d")
        assert (await mutation).status == "denied"
        third = calling(agent, "find", query="rename")
        await ui.sees("wants to FIND")
        await ui.decide("d")
        assert ((await third).status, site.writes) == ("denied", [])


@pytest.mark.usefixtures("fake")
async def test_the_timeline_recalls_a_page_from_before_the_console_attached(live, visit):
    visit(ORDERS)
    visit("<button>Sign in</button>")
    async with live() as ui:
        await ui.sees("Sign in", "#inventory")
        await ui.press("4", "k")
        await ui.sees("Rename", "#inventory")
        await ui.press("end")
        await ui.sees("Sign in", "#inventory")


async def test_the_target_is_pictured_and_shown_and_the_log_is_live(live, agent, operator, site, visit):
    visit(f"<style>html {{ background: blue }}</style>{ORDERS}")
    operator.set_mode("ask")
    async with live() as ui:
        click = calling(agent, "act", action="click", ref="form button")
        await ui.sees("wants to CLICK")
        await ui.press("3", "[")
        await ui.sees("outlined", "#view")
        drawn = {tuple(s.style.color.triplet) for strip in ui.strips for s in strip if "▀" in s.text}
        assert (255, 139, 148) in drawn
        assert any(blue > 240 and red < 15 for red, _, blue in drawn)
        assert not ui.app.ctx.view.tab.active
        await ui.press("o")
        await ui.until(lambda: ui.app.ctx.view.tab.active)
        # The tab is in front before its element is scrolled to and highlighted. The click must not race that.
        await ui.until(lambda: not any(worker.group == "default" for worker in ui.app.workers))
        assert ui.app.ctx.message is None
        await ui.decide("a")
        await ui.press("[")
        await ui.sees("POST  200  /refund", "#log")
        assert (await click).effect == "confirmed"


async def test_a_pages_own_words_stay_inert(live, agent, operator, visit):
    words = "[@click=app.quit]x[/] a[/b] &#27;[2J &#x202e;"
    visit(f'<title>{words}</title><button onclick="alert(this.textContent)">{words}</button>')
    operator.set_mode("ask")
    async with live() as ui:
        click = calling(agent, "act", action="click", ref="button")
        for heading in ("wants to CLICK", "alert dialog"):
            await ui.sees(heading)
            await ui.sees(r"[@click=app.quit]x[/] a[/b] \x1b[2J \u202e", "#card")
            assert_inert(ui)
            await ui.decide("a")
        assert (await click).status == "done"


async def test_a_bridge_that_goes_and_one_that_follows_it_are_both_named(tmp_path, own_home):
    first = RunningBridge(tmp_path / "bridge")
    async with attached(first, own_home) as ui:
        await asyncio.to_thread(first.stop)
        await ui.sees("Link to the bridge lost, reconnecting")
        port = first.url.rpartition(":")[2]
        with await asyncio.to_thread(RunningBridge, tmp_path / "bridge", "--port", port):
            await ui.sees("Another bridge now has this port")
            assert not ui.app.ctx.can_act


async def test_a_bridge_of_another_version_is_named(own_home):
    async with serve(lambda socket: socket.send('{"kind": "from_the_future"}'), "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with aclosing(LiveBridge(url, "key")) as live, console(live, own_home) as ui:
            assert "from another version of Tabwarden" in ui.screen
