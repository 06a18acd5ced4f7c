"""A recording holds enough to redraw every step, and one of each format still opens whole."""

import shutil
import stat
from contextlib import closing
from pathlib import Path

import pytest

from tabwarden.errors import Refused
from tabwarden.session.events import EVENT, ModeChanged
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.session.state import fold

FILES = Path(__file__).with_name("files")


def words_at(journal, step):
    page = fold(map(EVENT.validate_json, journal.page_at(step.tab_id, step.seq))).pages[step.tab_id]
    return [element.own_text for element in page.walk() if element.tag in ("h1", "li")]


def test_a_recording_of_format_2_opens_whole(tmp_path):
    with closing(Journal.open(Path(shutil.copy(FILES / "session-2.sqlite", tmp_path)))) as journal:
        state = fold(journal.events())
    steps = list(state.steps.values())
    assert [step.result.outcome for step in steps[1:]] == ["denied", "denied", "2 hits", "confirmed", "sent"]
    assert (steps[4].intent.target.row, steps[4].intent.target.column) == ("Bob", "Write")
    assert [(grant.agent, grant.uses_left) for grant in state.grants] == [("claude-code", 3)]


def test_a_recording_of_format_1_opens_whole(tmp_path):
    file = Path(shutil.copy(FILES / "session-1.sqlite", tmp_path))
    with closing(Journal.open(file)) as journal:
        steps = list(fold(journal.events()).steps.values())
        assert [(step.intent.verb, step.result.outcome, step.allowed_by) for step in steps] == [
            ("browse", "11 elements", "operator"),
            ("click", "confirmed", "operator"),
            ("click", "confirmed", "mode writes"),
            ("confirm", "dismissed", "operator"),
            ("click", "denied", "mode writes"),
            ("send", "denied", None),
        ]
        assert [words_at(journal, step) for step in steps[:2]] == [["Todos"], ["Todos", "Buy milk"]]
        assert steps[1].result.diff.structure[0].name == "Buy milk"
        assert steps[-1].note == "Not yet"


@pytest.mark.usefixtures("fake")
def test_every_step_of_a_live_session_can_be_redrawn(visit, bridge, agent):
    visit("<h1>One</h1><ul id=list></ul><button onclick=\"list.append('<li>Added')\">Add</button>")
    agent.act("click", "button")
    visit("<h1>Two</h1>")
    steps = list(bridge.state().steps.values())[-3:]
    with closing(Journal.open(bridge.session)) as journal:
        assert [words_at(journal, step) for step in steps] == [["One"], ["One", "Added"], ["Two"]]
    assert [step.tabs[step.tab_id].url[-1] for step in steps] == ["1", "1", "2"]
    assert stat.S_IMODE(bridge.session.stat().st_mode) == 0o600


def test_an_intent_that_cannot_be_recorded_is_refused(tmp_path):
    journal = Journal.create(tmp_path / "session.sqlite")
    journal.close()
    with pytest.raises(Refused, match="Nothing runs unrecorded"):
        Recorder(journal).emit(ModeChanged(mode="auto"), durable=True)
