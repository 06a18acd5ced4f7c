"""The main screens as text. After a deliberate change: UPDATE_SNAPSHOTS=1 pytest tests/console"""

import os
import time
from pathlib import Path

import pytest

from tabwarden.reply import Reply
from tests.console.driver import SMALL, WIDE, console
from tests.console.scenes import lose_the_target, swap_a_tool
from tests.console.scripted import ScriptedSession, finished_session

SNAPSHOTS = Path(__file__).parent / "snapshots"
pytestmark = pytest.mark.parametrize("size", [WIDE, SMALL], ids=["160x45", "80x24"])


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    monkeypatch.setattr(time, "localtime", time.gmtime)


async def matches(ui, name):
    file = SNAPSHOTS / f"{name}-{ui.app.size.width}x{ui.app.size.height}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        await ui.pilot.pause(0.5)
        file.write_text(ui.screen + "\n", encoding="utf-8")
    expected = file.read_text(encoding="utf-8").removesuffix("\n")
    try:
        await ui.until(lambda: ui.screen == expected)
    finally:
        assert ui.screen == expected


async def test_first_run(own_home, size):
    async with console(ScriptedSession(), own_home, size) as ui:
        await matches(ui, "first-run")


async def test_working(session, opened, size):
    card = session.ask_refund()
    async with opened(size) as ui:
        ui.rest()
        await matches(ui, "card")
        session.close(card, "approved")
        session.finish("confirmed", allowed_by="operator")
        session.ask_dialog("prompt", "How much should be refunded?", "84.00")
        await ui.sees("prompt dialog")
        await ui.press("4", "k", "k", "3")
        ui.rest()
        await matches(ui, "dialog-and-past")
        await ui.press("?")
        await matches(ui, "help")


async def test_supervising(session, opened, size):
    session.put_in_force()
    card = session.ask_write()
    async with opened(size) as ui:
        await ui.sees("SEND a request")
        ui.rest()
        await matches(ui, "write")
        await ui.press("g")
        await matches(ui, "always-allow")
        await ui.press("escape", "P")
        await matches(ui, "permissions")
        await ui.press("escape")
        session.close(card, "denied")
        session.finish("denied", Reply(status="denied", text="denied"), allowed_by=None)
        session.put_in_force(problem="policy.toml, line 3: decison is unknown. Did you mean decision?")
        session.ask_question()
        await ui.press("space")
        await ui.sees("ASKS you")
        ui.rest()
        await matches(ui, "paused-question")


async def test_looking_back(own_home, size):
    async with console(finished_session().record(own_home.data_dir / "s.sqlite"), own_home, size) as ui:
        await ui.press("J", "J", "J")
        await matches(ui, "recording")


async def test_tools_and_replay(session, opened, size):
    swap_a_tool(session)
    async with opened(size) as ui:
        await ui.press("t", "j", "j")
        await matches(ui, "tools")
        await ui.press("enter", *"1042", "down")
        await matches(ui, "tool-form")
        await ui.press("escape")
        lose_the_target(session)
        await matches(ui, "replay")
