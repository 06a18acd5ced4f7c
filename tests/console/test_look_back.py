"""Recordings in the console: real files, with no bridge and no browser."""

import sqlite3
from contextlib import closing

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.reply import Reply
from tabwarden.session import events
from tabwarden.session.journal import Journal
from tabwarden.settings import Settings
from tabwarden_console.tui.app import run_recording
from tabwarden_console.tui.panes import timeline
from tabwarden_console.tui.render.text import clock_time
from tests.console.driver import SMALL, console
from tests.console.scripted import SITE, finished_session
from tests.console.test_outside_text import HOSTILE, SHOWN, ask_about, assert_inert, session_saying


@pytest.fixture
def stored(own_home):
    return finished_session().record(own_home.folder("sessions") / "earlier.sqlite")


async def test_each_step_shows_the_panes_and_the_decision_as_they_were(stored, own_home):
    before = stored.read_bytes()
    async with console(stored, own_home) as ui:
        await ui.sees("step 1 of 7")
        await ui.sees("Alan Kay", "#inventory")
        await ui.sees("allowed by  mode ask", "#past-card")
        await ui.press("J", "J")
        await ui.sees('+ status "Draft saved"', "#diff")
        await ui.press("J")
        await ui.sees("denied by the operator", "#past-card")
        await ui.sees("“wrong order”", "#past-card")
        await ui.sees("/orders/1042/refund", "#past-card")
        await ui.press("J")
        await ui.sees("accepted by the operator", "#past-card")
        await ui.sees("How much should be refunded?", "#past-card")
        await ui.sees("! dialog", "#tabs")
        await ui.sees("mode: ask", "#header")
        await ui.press("J")
        await ui.sees("Print receipt", "#inventory")
        await ui.sees("mode: auto", "#header")
        await ui.sees("Receipt", "#tabs")
        await ui.press("K")
        await ui.sees("Alan Kay", "#inventory")
        await ui.loses("Receipt", "#tabs")
    assert stored.read_bytes() == before


async def test_nothing_in_a_recording_can_be_decided_or_acted_on(stored, own_home):
    async with console(stored, own_home) as ui:
        await ui.press("end")
        await ui.sees("not decided", "#past-card")
        await ui.sees("Print receipt", "#inventory")
        await ui.sees("never ran", "#timeline")
        await ui.sees("never ran", "#diff")
        assert "approve" not in ui.text_of("#past-card") + ui.text_of("#footer")
        assert not any("\a" in written for written in ui.terminal)
        await ui.enter(":click e3")
        await ui.sees("A recording takes no calls")
        await ui.press("enter")
        await ui.sees("Inspect")
        assert "Click" not in ui.screen


async def test_jumping_and_searching(stored, own_home):
    async with console(stored, own_home, SMALL) as ui:
        await ui.enter("#5")
        await ui.sees("step 5 of 7")
        await ui.enter(f"#{clock_time(ui.app.ctx.view.state.steps[2].at)}")
        await ui.sees("step 2 of 7")
        await ui.enter(":99")
        await ui.sees("There is no step 99. They run from 1 to 7.")
        await ui.enter("#soon")
        await ui.sees("Give a step's number")
        await ui.enter("4/draft saved")
        await ui.sees("1 of 7 steps")
        await ui.press("2", "J")
        await ui.sees("step 3 of 7")
        await ui.enter(":6")
        await ui.sees("step 6 of 7")


async def test_a_search_reads_a_long_recording_in_slices_and_finds_its_last_step(
    session, own_home, monkeypatch
):
    monkeypatch.setattr(timeline, "_SLICE_SECONDS", 0.001)
    for number in range(300):
        session.plan("find", "read", subject=f"item {number}")
    async with console(session.record(own_home.data_dir / "long.sqlite"), own_home, SMALL) as ui:
        await ui.enter("4/299")
        await ui.sees("item 299", "#timeline")
        await ui.sees("1 of 303 steps")


async def test_playing_visits_every_step_and_stops_at_the_end(stored, own_home):
    async with console(stored, own_home) as ui:
        view, visited = ui.app.ctx.view, []
        go_to = view.go_to
        view.go_to = lambda step: (visited.append(step.id), go_to(step))
        await ui.press(*"------", "space")
        await ui.sees("▶ 0.25×")
        await ui.press("space")
        await ui.sees("‖ 0.25×")
        await ui.press(*"+++++++++", "space")
        await ui.sees("‖ 32×  step 7 of 7")
        assert visited == [2, 3, 4, 5, 6, 7]


async def test_a_session_that_is_still_being_written_keeps_growing(session, own_home, tmp_path):
    with closing(Journal.create(tmp_path / "running.sqlite")) as journal:
        session.write_to(journal)
        async with console(journal.path, own_home) as ui:
            await ui.sees("step 1 of 3+")

            def browse(name):
                written = len(session.history)
                session.browse(f"{SITE}/next", name)
                session.write_to(journal, written)

            browse("Later")
            await ui.sees("step 1 of 4+")
            await ui.press("end")
            browse("Latest")
            await ui.sees("Latest", "#inventory")
            journal.close()
            await ui.until(lambda: ui.lines[0].rstrip().endswith("step 5 of 5"))


async def test_damage_is_named_and_the_rest_can_still_be_read(stored, own_home):
    with closing(sqlite3.connect(stored)) as database, database:
        database.execute("UPDATE events SET body = x'00' WHERE step = 2 OR kind = 'page_patched'")
    async with console(stored, own_home) as ui:
        await ui.reads("is damaged at or just after step 1", "#message")
        await ui.press("J")
        await ui.reads("is damaged at step 2", "#diff")
        await ui.press("J")
        await ui.sees("Draft saved", "#diff")


def test_a_file_that_is_no_recording_is_refused_before_anything_is_drawn(stored, own_home):
    stored.write_bytes(stored.read_bytes()[:5000])
    with pytest.raises(TabwardenError, match="truncated"):
        run_recording(stored, own_home, Settings())


async def test_the_picker_opens_a_session_while_the_live_one_is_still_watched(session, opened, stored):
    stored.with_name("broken.sqlite").write_text("not a database")
    async with opened() as ui:
        await ui.enter("Sunreadable")
        await ui.reads("is not a Tabwarden recording", "#message")
        await ui.enter("Sclaude")
        await ui.sees("step 1 of 7")
        session.ask_refund()
        await ui.sees("A card waits in the live session")
        assert any("\a" in written for written in ui.terminal)
        ui.rest()
        await ui.press("a", "escape")
        await ui.sees("wants to CLICK", "#card")
        await ui.press("d")
        await ui.sees("the card had only just appeared")
        assert session.requests == []
        await ui.enter(":open earl")
        await ui.sees("RECORDING")
        await ui.press("S", "enter")
        await ui.loses("RECORDING")
        await ui.decide("a")
        await ui.until(lambda: session.requests == [("c4", {"decision": "approve"})])


async def test_hostile_text_in_a_recording_is_inert(own_home):
    session = session_saying(HOSTILE)
    session.emit(
        events.CardClosed(card_id=ask_about(session, HOSTILE), step=2, outcome="denied", note=HOSTILE)
    )
    session.finish(HOSTILE, Reply(status="denied", text=HOSTILE, edit={HOSTILE: HOSTILE}), allowed_by=None)
    async with console(session.record(own_home.folder("sessions") / "s.sqlite"), own_home) as ui:
        await ui.press("J")
        await ui.sees(f"“{SHOWN}", "#past-card")
        assert_inert(ui)
        await ui.press("S")
        await ui.sees(SHOWN, ".box")
        assert_inert(ui)
