import base64
import io
import re

from PIL import Image

from tabwarden.session import events
from tests.console import pages
from tests.console.driver import SMALL, console
from tests.console.scripted import ScriptedSession


async def test_the_first_steps_are_ticked_off(own_home):
    session = ScriptedSession()
    guidance = ["Watch the agent"]
    async with console(session, own_home, banner=lambda: guidance[-1]) as ui:
        assert "1 Load the extension" in ui.screen
        assert "Watch the agent" in ui.screen
        guidance.append("Now decide")
        await ui.sees("Now decide")
        session.connect()
        await ui.sees("✓ Load the extension  Chrome 156")
        session.emit(events.AgentJoined(agent="cursor"))
        await ui.sees("✓ Connect an agent  cursor")
        session.emit(events.LinkChanged(state="lost"))
        await ui.sees("Link to the browser lost")


async def test_the_inventory_follows_the_agent_until_the_operator_moves(session, opened):
    async with opened() as ui:
        await ui.sees("▌▶e10")
        session.plan("click", target=session.hit("Refund"))
        await ui.sees("▌▶e20")
        await ui.press("k")
        session.plan("click", target=session.hit("Refund", 2))
        await ui.sees(" ▶e32")
        assert "▌ e11" in ui.screen
        await ui.press("end")
        await ui.sees("▌▶e32")


async def test_the_timeline_shows_the_panes_as_they_were(session, opened):
    session.plan("browse", "visit", subject="http://shop.localhost:8400/bye")
    session.show_page(pages.patch_of([pages.node("button", "Sign in")]), title="Signed out")
    session.finish("3 elements")
    async with opened() as ui:
        await ui.sees("Sign in", "#inventory")
        await ui.press("4", "k")
        await ui.sees("Alan Kay", "#inventory")
        assert "Orders" in ui.text_of("#tabs")
        assert "Draft saved" in ui.text_of("#diff")
        assert "◀ step 3" in ui.screen
        await ui.press("end")
        await ui.sees("Sign in", "#inventory")
        assert "Signed out" in ui.text_of("#tabs")


async def test_the_timeline_filters_by_agent_verdict_and_text(session, opened):
    session.plan("click", agent="cursor", subject="claude's button")
    session.finish("suspected_noop")
    async with opened() as ui:
        await ui.press("4")
        for typed, steps in (
            ("agent:claude", [1, 2, 3]),
            ("agent:code verdict:approved", [3]),
            ("verdict:noop", [4]),
            ("DAMAGED", [3]),
            ("agent:cursor damaged", []),
        ):
            await ui.press("/", "ctrl+u", *typed, "enter")
            assert [step.id for step in ui.app.main.panes.timeline.rows.items] == steps


async def test_a_tab_that_nobody_holds_is_opened_only_by_a_key(session, opened):
    async with opened() as ui:
        await ui.press("1", "j", "j", "3", "[")
        await ui.sees("Nobody holds this tab")
        assert session.requests == []
        await ui.press("1", "enter")
        assert session.requests == [("tabs", {"action": "bind", "tabId": 3})]


async def test_the_diff_folds_and_its_neighbours_show_reply_log_and_picture(opened):
    async with opened() as ui:
        assert "Open orders" not in ui.text_of("#diff")
        await ui.press("3", "G", "enter")
        await ui.sees('table "Open orders" moved', "#diff")
        await ui.press("3", "3")
        await ui.sees("confirmed: type", "#reply")
        await ui.press("3")
        await ui.sees("GET   200  /orders", "#log")
        await ui.enter("/error")
        await ui.loses("GET", "#log")
        assert "Stock is not defined" in ui.text_of("#log")
        await ui.press("3")
        await ui.sees("e10 outlined", "#view")


async def test_the_diff_keeps_the_last_change_while_the_agent_only_reads(session, opened):
    async with opened() as ui:
        session.plan("find", "read", subject='"invoice"')
        session.finish("2 hits")
        await ui.sees("step 3, the last change")
        assert "Draft saved" in ui.text_of("#diff")
        await ui.press("3", "3", "3")
        await ui.sees("2 hits", "#reply")
        await ui.press("3", "3", "3")
        session.plan("find", "read", agent="operator", subject='"receipt"')
        session.finish("5 hits")
        await ui.sees("5 hits", "#diff")


async def test_refs_selectors_urls_and_diffs_are_copied(opened):
    async with opened() as ui:
        for choice, copied in (("ref", "e10"), ("selector", "#reason"), ("page", pages.SHOP)):
            await ui.enter(f"y{choice}")
            assert ui.app.clipboard == copied
        await ui.enter("3ydiff")
        assert '~ textbox "Reason" "lost in transit" → "damaged in transit"' in ui.app.clipboard


async def test_the_mouse_picks_rows_views_and_actions(session, opened):
    async with opened() as ui:
        await ui.click("Reply")
        await ui.sees("confirmed: type", "#reply")
        await ui.click("Alan Kay", times=2)
        await ui.sees('e26 button "Refund"')
        await ui.click("Click ", times=2)
        await ui.until(lambda: session.requests == [("act", {"action": "click", "ref": "e26", "tabId": 1})])


async def test_enter_held_down_acts_once(session, opened):
    async with opened() as ui:
        await ui.press("G", *["enter"] * 8)
        assert session.requests == [("act", {"action": "click", "ref": "e32", "tabId": 1})]


async def test_a_pane_zooms_and_a_small_terminal_shows_one_at_a_time(opened):
    async with opened() as ui:
        await ui.press("4", "z")
        await ui.loses("Alan Kay")
        await ui.press("escape")
        await ui.sees("Alan Kay")
        await ui.pilot.resize_terminal(*SMALL)
        await ui.loses("Alan Kay")
        await ui.press("2")
        await ui.sees("Alan Kay")
        assert "confirmed" not in ui.screen


async def test_space_pauses_and_resumes_but_not_by_repeat(opened):
    async with opened() as ui:
        await ui.enter("mauto")
        await ui.sees("mode: auto")
        await ui.press("space")
        await ui.sees("PAUSED", "#header")
        await ui.sees("press space to resume")
        await ui.press("space")
        await ui.sees("the key was held")
        assert "PAUSED" in ui.screen
        ui.rest()
        await ui.press("space")
        await ui.loses("PAUSED")
        assert "mode: auto" in ui.screen


async def test_without_colour_focus_and_picture_still_show(opened, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with opened() as ui:
        await ui.press("3", "[")
        await ui.sees("##########", "#view")
        assert ui.text_of("#view").startswith("┏")
        styles = [segment.style for strip in ui.strips for segment in strip if segment.style]
        colours = {c.triplet for style in styles for c in (style.color, style.bgcolor) if c and c.triplet}
        assert all(red == green == blue for red, green, blue in colours)


async def test_a_terminal_with_graphics_gets_a_true_picture_only_while_it_is_in_view(opened, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-kitty")
    async with opened() as ui:
        await ui.press("3", "[")
        await ui.until(lambda: "a=T" in ui.terminal[-1])
        data = "".join(re.findall(r"m=[01];([^\x1b]*)", ui.terminal[-1]))
        colours = {colour for _, colour in Image.open(io.BytesIO(base64.b64decode(data))).getcolors()}
        assert colours == {(255, 255, 255), (255, 139, 148)}
        for key, command in (("?", "a=d"), ("escape", "a=T"), ("3", "a=d")):
            await ui.press(key)
            await ui.until(lambda command=command: command in ui.terminal[-1])
