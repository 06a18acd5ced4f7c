"""Whatever a page or an agent writes stays text, wherever the console shows it."""

import re

from rich.cells import cell_len

from tabwarden.page_tool import Mechanism, PageTool
from tabwarden.policy.cards import Fact
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import Change, Diff, Reply
from tabwarden.session import events
from tests.console.driver import SMALL, console
from tests.console.pages import node, patch_of
from tests.console.scripted import NOW, THIS_REQUEST, ScriptedSession

HOSTILE = "a[/b]\x1b[2J\u202e\x9b\a[@click=app.quit]x[/]"
SHOWN = r"a[/b]\x1b[2J\u202e"
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
# Keys that visit every pane, and the boxes that they open.
TOUR = (
    ["1"], ["x"], ["escape", "2"], ["enter"], ["escape", "i"], ["escape", "y"], ["escape", "]"], ["]"],
    ["3"], ["G", "enter"], ["escape", "3"], ["3"], ["3"], ["enter"], ["escape", "4"],
    ["home", "enter"],
)  # fmt: skip


def session_saying(text):
    session = ScriptedSession()
    session.emit(events.LinkChanged(state="connected", browser=text))
    session.emit(events.AgentJoined(agent=text))
    form = node("form", node("input", name=text, value=text, title=text), name=text)
    session.show_page(patch_of([form], f"http://shop.localhost/{text}"), title=text, agent=text)
    session.emit(events.Logged(tab_id=1, entries=[LogEntry(kind="console", at=NOW - 99, text=text)]))
    tools = [PageTool(name=text, description=text)]
    session.emit(events.ToolsListed(tab_id=1, origin=text, mechanism=Mechanism(), tools=tools))
    session.plan("type", agent=text, target=session.hit(text), arguments={"text": text})
    change = Change(kind="changed", ref="e4", role="textbox", name=text, before="", after=text, where=text)
    session.finish(text, Reply(text=text), Diff(content=[change]))
    return session


def ask_about(session, text):
    facts = [Fact(label="sends", text=text), Fact(label="script", text=text, language="javascript")]
    target = session.hit(text)
    return session.ask("type", agent=text, target=target, facts=facts, why=text, arguments={"text": text})


def assert_inert(ui):
    assert not UNSAFE.search(ui.screen)
    assert not any("@click" in s.style.meta for strip in ui.strips for s in strip if s.style)


async def test_hostile_text_is_inert_in_every_pane_and_box(own_home):
    async with console(session_saying(HOSTILE), own_home) as ui:
        await ui.press("z")
        for keys in TOUR:
            await ui.press(*keys)
            await ui.sees(SHOWN, ".box" if len(ui.app.screen_stack) > 1 else ".focused")
            assert_inert(ui)


async def test_hostile_text_is_inert_on_cards_in_the_title_and_in_notifications(own_home):
    session = session_saying(HOSTILE)
    async with console(session, own_home) as ui:
        card = ask_about(session, HOSTILE)
        await ui.until(lambda: ui.app.main.card.card and ui.text_of("#card").count(SHOWN) >= 5)
        assert_inert(ui)
        for key in ("v", "e"):
            await ui.decide(key)
            await ui.sees("a[/b]", ".box")
            assert_inert(ui)
            await ui.press("escape")
        session.close(card, "denied")
        session.ask_dialog("prompt", HOSTILE, HOSTILE)
        await ui.sees("prompt dialog")
        await ui.decide("e")
        await ui.sees(f"accept with: {SHOWN}")
        assert_inert(ui)
    payloads = re.findall(r"\x1b\][29];(.*?)\x1b\\", "".join(ui.terminal), re.DOTALL)
    assert sum(SHOWN in payload for payload in payloads) >= 4
    assert not any(UNSAFE.search(payload) for payload in payloads)


async def test_hostile_text_is_inert_in_questions_grants_rules_and_agents(own_home):
    session = session_saying(HOSTILE)
    session.put_in_force([HOSTILE], HOSTILE, THIS_REQUEST.model_copy(update={"operation": HOSTILE}))
    session.ask_question(HOSTILE)
    async with console(session, own_home) as ui:
        await ui.sees(SHOWN, "#notice")
        await ui.sees(SHOWN, "#card")
        for keys in (["P"], ["down"], ["down", "down"], ["escape", "A"]):
            await ui.press(*keys)
            await ui.sees(SHOWN, "#about")
            assert_inert(ui)


async def test_wide_and_right_to_left_text_keeps_the_frames_whole(own_home):
    text = "返金する注文 🧾 החזר כספי استرداد " * 4
    session = session_saying(text)
    ask_about(session, text)
    async with console(session, own_home, SMALL) as ui:
        for key in "1233334":
            await ui.press(key)
            await ui.sees("返金", ".focused")
            assert {cell_len(line) for line in ui.lines} == {80}
            assert all(line[-1] in "╮│╯┓┃┛" for line in ui.lines[2:-1])
