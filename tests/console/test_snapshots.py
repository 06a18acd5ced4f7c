"""The main screens as text. After a deliberate change: UPDATE_SNAPSHOTS=1 pytest tests/console"""

import os
import time
from pathlib import Path

import pytest

from tests.console.driver import SMALL, WIDE, console
from tests.console.scripted import ScriptedSession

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
