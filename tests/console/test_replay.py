"""Starting and steering a replay, and saving steps as a flow, against a scripted bridge."""

import json

import pytest

from tabwarden.replay.progress import Divergence
from tests.console.driver import console
from tests.console.scenes import flow_reports, lose_the_target, status_diff
from tests.console.scripted import SITE, ScriptedSession
from tests.console.test_outside_text import HOSTILE, SHOWN, assert_inert

LOGIN = {
    "title": "Sign in",
    "steps": [
        {"type": "navigate", "url": f"{SITE}/login"},
        {"type": "change", "selectors": [["aria/User"]], "value": "ada"},
        {"type": "change", "selectors": [["aria/Password"]], "value": "{{secret:password}}"},
    ],
}


@pytest.fixture
def visits(own_home):
    """A stored session that went to three pages."""
    session = ScriptedSession()
    for page in ("one", "two", "three"):
        session.browse(f"{SITE}/{page}")
    return session.record(own_home.folder("sessions") / "visits.sqlite")


def addresses_in(file):
    steps = json.loads(file.read_text(encoding="utf-8"))["steps"]
    return [step["url"].removeprefix(SITE) for step in steps if step["type"] == "navigate"]


async def test_stepping_running_skipping_and_stopping(session, opened):
    replay = session.replay
    async with opened() as ui:
        replay.report("held", 2, flow_reports("passed", "passed"))
        await ui.sees("replay held at 3 of 4")
        await ui.reads('+ status "Draft saved" + status "Draft saved"', "#comparison")
        assert "≠" not in ui.text_of("#comparison")
        await ui.press(".", "N")
        await ui.sees("you were typing")
        for key in "Nc":
            ui.rest()
            await ui.press(key)
        replay.report("running", 2, flow_reports("passed", "passed", "running"))
        await ui.sees("c hold")
        await ui.press(".", "c", "Q")
        ui.rest()
        await ui.press("enter")
        await ui.until(lambda: len(replay.commands) == 5)
        assert [command["do"] for command in replay.commands] == ["step", "skip", "run", "hold", "stop"]
        replay.report("passed", 4, flow_reports("passed", "passed", "skipped", "passed"))
        await ui.sees("passed, 1 skipped")
        await ui.loses("skip", "#footer")
        await ui.press("4")
        await ui.sees("3 steps", "#timeline")


async def test_another_effect_is_shown_beside_the_recorded_one_and_a_held_key_does_not_accept_it(
    session, opened
):
    differs = Divergence(problem="Its effect differs.", dispatched=True)
    reports = flow_reports(
        "passed", "passed", "diverged", divergence=differs, live=status_diff("Out of funds")
    )
    session.replay.report("held", 2, flow_reports("passed", "passed"))
    async with opened() as ui:
        await ui.sees("replay held")
        await ui.press(".")
        session.replay.report("stuck", 2, reports)
        await ui.sees(". accept")
        await ui.reads('≠ + status "Refunded" ≠ + status "Out of funds"', "#comparison")
        assert any("stuck at step 3" in written and "\a" in written for written in ui.terminal)
        await ui.press(".")
        await ui.sees("the key was held")
        assert session.replay.commands == [{"do": "step"}]


async def test_a_lost_step_is_pointed_at_a_candidate_or_at_any_element(session, opened):
    lose_the_target(session)
    async with opened() as ui:
        await ui.sees("p point at")
        await ui.press("p", "down")
        ui.rest()
        await ui.press("enter", "p", "down", "down")
        ui.rest()
        await ui.press("enter")
        await ui.sees("Put the cursor on the element")
        await ui.press(*"/mo li", "enter", "p")
        ui.rest()
        await ui.press("enter")
        await ui.until(lambda: len(session.replay.commands) == 2)
        pointed = [{"do": "retarget", "ref": session.hit("Refund", nth).ref} for nth in (1, 2)]
        assert session.replay.commands == pointed


async def test_hostile_text_in_a_replay_is_inert(session, opened):
    divergence = Divergence(problem=HOSTILE, expected=[HOSTILE], found=[HOSTILE])
    said = {"summary": HOSTILE, "remark": HOSTILE, "live": status_diff(HOSTILE), "divergence": divergence}
    session.replay.report("stuck", 2, flow_reports(**said))
    async with opened() as ui:
        await ui.sees(SHOWN, "#comparison")
        assert_inert(ui)
        await ui.press("enter")
        await ui.sees(SHOWN, ".box")
        assert_inert(ui)


async def test_a_file_is_replayed_with_values_and_a_secret_that_is_never_shown(
    session, opened, own_home, tmp_path
):
    file = tmp_path / "sign in.json"
    file.write_text(json.dumps(LOGIN), encoding="utf-8")
    session.replay.refusal = "The secret password is missing."
    async with opened() as ui:
        await ui.enter(f':replay "{file}" user=alan http://127.0.0.1:9/?a=b')
        await ui.sees("3 steps, in ask mode")
        ui.rest()
        await ui.press("enter")
        await ui.sees("The secret password is missing.")
        session.replay.refusal = None
        await ui.press("up", *"hunter2")
        assert "hunter2" not in ui.screen
        await ui.press("up")
        await ui.sees("••••")
        await ui.press("enter")
        [order] = session.replay.orders
        assert order.values == {"user": "alan", "password": "hunter2"}
        assert (order.base_url, order.held) == ("http://127.0.0.1:9/?a=b", True)
    assert not (own_home.data_dir / "console.json").exists()


async def test_a_stored_session_or_a_range_of_it_is_replayed_from_the_picker(session, opened, visits):
    async with opened() as ui:
        await ui.press("S", "ctrl+r")
        await ui.sees("Replay visits")
        ui.rest()
        await ui.press("enter", "S", "enter")
        await ui.sees("step 1 of 3")
        await ui.press("4", "V", "j", "ctrl+r")
        await ui.sees("2 steps, in ask mode")
        ui.rest()
        await ui.press("enter")
        await ui.loses("RECORDING")
        assert [len(order.flow.steps) for order in session.replay.orders] == [3, 2]


async def test_a_range_is_saved_and_no_file_is_replaced_unasked(visits, own_home, tmp_path):
    file = tmp_path / "flow.json"
    async with console(visits, own_home) as ui:
        await ui.press("4", "G", "V", "k")
        await ui.sees("steps 2 to 3 marked")
        await ui.press("w", "ctrl+u", *f"{tmp_path}/nowhere/flow.json", "enter")
        await ui.reads("cannot be written", ".box")
        for name, complaint in ((visits, "Tabwarden's own files"), ("~nobody-here/a", "no such user")):
            await ui.press("ctrl+u", *str(name), "enter")
            await ui.reads(complaint, ".box")
        await ui.press("ctrl+u", *str(file), "enter")
        await ui.sees("Saved 2 steps")
        assert addresses_in(file) == ["/two", "/three"]

        await ui.press("w", "ctrl+u", *str(file), "enter")
        await ui.sees("flow.json exists")
        assert addresses_in(file) == ["/two", "/three"]
        ui.rest()
        await ui.press("down", "enter")
        await ui.sees("Saved 3 steps")
        assert addresses_in(file) == ["/one", "/two", "/three"]
        await ui.press("ctrl+r")
        await ui.sees("A replay needs a browser")
