"""A recording opens in whatever state it was left, says what is wrong with it, and is never changed."""

import json
import sqlite3
import stat
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.exports.formats import FORMATS
from tabwarden.session.events import EVENT, PagePatched, StepDispatched
from tabwarden.session.files import FORMAT_VERSION
from tabwarden.session.journal import Journal
from tabwarden.session.library import summarize
from tabwarden.session.recorder import Recorder
from tabwarden.session.recording import Recording
from tabwarden.session.state import fold

WRITER = """
import sys, pathlib
from tabwarden.session.files import FORMAT_VERSION
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
source, target = map(pathlib.Path, sys.argv[1:])
recorder = Recorder(Journal.create(target))
for event in Journal.open(source).events():
    recorder.emit(event)
print(flush=True)
sys.stdin.read()
"""


def contents(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


def change(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement, parameters)


def events_in(path):
    with closing(Journal.open(path)) as journal:
        return list(journal.events())


@pytest.fixture
def killed(recording, tmp_path):
    (folder := tmp_path / "killed").mkdir()
    command = [sys.executable, "-c", WRITER, recording, path := folder / "a b#?%.sqlite"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert (summarize(path).status, summarize(path).steps) == ("live", 6)
        writer.kill()
    return path


def test_what_a_killed_writer_leaves_is_private_whole_and_left_as_it_is(killed):
    folder = killed.parent
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}
    for lost in (None, "-live", "-shm"):
        if lost:
            (folder / f"{killed.name}{lost}").unlink()
        before = contents(folder)
        folder.chmod(0o500)
        assert (summarize(killed).status, summarize(killed).steps) == ("interrupted", 6)
        assert "Not yet" in FORMATS["html"].export(killed, None)
        folder.chmod(0o700)
        assert contents(folder) == before
    (folder / f"{killed.name}-wal").unlink()
    with pytest.raises(TabwardenError, match="-wal along with it"):
        Recording(killed)


def test_a_live_recording_is_followed_and_still_ends_as_one_file(recording, tmp_path):
    (folder := tmp_path / "live").mkdir()
    events = events_in(recording)
    with closing(Journal.create(path := folder / "session.sqlite")) as journal:
        recorder = Recorder(journal)
        for event in events[:21]:
            recorder.emit(event)
        followed = Recording(path)
        assert followed.state.steps[2].result is None and not followed.refresh()
        for event in events[21:]:
            recorder.emit(event)
        assert followed.refresh() and followed.state.steps[2].result.outcome == "confirmed"
    assert summarize(path).status == "ended"
    assert followed.state.steps[6].note == "Not yet"
    assert list(folder.iterdir()) == [path]


def test_a_dispatched_step_with_no_result_is_unknown_once_its_bridge_is_gone(recording, tmp_path):
    with closing(Journal.create(path := tmp_path / "cut.sqlite")) as journal:
        recorder = Recorder(journal)
        for event in events_in(recording)[:24]:
            recorder.emit(event)
        followed = Recording(path)
        assert followed.state.steps[2].result is None
    assert followed.refresh() and followed.state.steps[2].result.reply.status == "unknown"
    assert '"status":"unknown"' in FORMATS["jsonl"].export(path, None).splitlines()[-1]
    assert "? unknown" in FORMATS["html"].export(path, None)


def test_steps_read_on_demand_equal_those_of_a_whole_fold(recording):
    lazy, events = Recording(recording), events_in(recording)
    assert [step.seq for step in lazy.state.steps.values()] == [19, 27, 33, 36, 44, 42]
    for number, step in fold(events).steps.items():
        assert lazy.state.steps[number].card == step.card and lazy.state.steps[number] == step
        so_far = fold(events[: step.seq])
        assert lazy.log_at(step.tab_id, step.seq) == list(so_far.logs[step.tab_id])
        assert fold(lazy.page_at(step.tab_id, step.seq)).pages[step.tab_id].elements == (
            so_far.pages[step.tab_id].elements
        )


def test_a_long_chain_of_patches_is_cut_and_gives_the_same_page(recording, tmp_path):
    whole = next(event for event in events_in(recording) if isinstance(event, PagePatched))
    heading, tab_id = whole.patch.elements[5], whole.tab_id
    sent = [whole]
    for number in range(1500):
        changed = {"elements": [heading._replace(id=100 + number)], "removed": [98 + number], "reset": False}
        sent.append(PagePatched(tab_id=tab_id, patch=whole.patch.model_copy(update=changed)))
    with closing(Journal.create(tmp_path / "long.sqlite")) as journal:
        recorder = Recorder(journal)
        with recorder.feed() as feed:
            for event in sent:
                recorder.emit(event)
                recorder.emit(StepDispatched(step=1, allowed_by="operator"))
        assert sum(b'"reset":true' in feed.get_nowait() for _ in sent * 2) == 1
        for seq in range(1, len(sent), 83):
            chain = list(map(EVENT.validate_json, journal.page_at(tab_id, sent[seq - 1].seq)))
            assert len(chain) < 300
            assert fold(chain).pages[tab_id].elements == fold(sent[:seq]).pages[tab_id].elements


def cut(size):
    return lambda path: path.write_bytes(path.read_bytes()[:size])


def with_body(seq, body):
    return lambda path: change(path, "UPDATE events SET body = ? WHERE seq = ?", body, seq)


def overwrite_a_late_block(path):
    data = path.read_bytes()
    path.write_bytes(data[:-4096] + b"\xff" * 4096)


DAMAGE = {
    "is empty": cut(0),
    "is truncated: only 60 bytes": cut(60),
    "is truncated.*before its first step": cut(5000),
    "is truncated.*breaks off at step [2-6]": cut(-4096),
    "is truncated: it has 32,758 of its 32,768 bytes": cut(-10),
    "is damaged after step [2-6]": overwrite_a_late_block,
    "not a Tabwarden recording: those are SQLite": lambda path: path.write_text("name,age\n" * 50),
    "not a Tabwarden recording, but another": lambda path: change(path, "PRAGMA application_id = 7"),
    "format 99, from a newer version": lambda path: change(path, "PRAGMA user_version = 99"),
    "is damaged: no such table": lambda path: change(path, "DROP TABLE events"),
    "at step 2: event 27 is corrupt": with_body(27, b"\x00garbage"),
    "at step 3: event 30 is corrupt": with_body(30, "text"),
    "at step 2: event 24 .*allowedBy": with_body(24, zlib.compress(b'{"kind":"step_dispatched","step":2}')),
    "at step 2: event 23 is of an unknown kind": with_body(23, zlib.compress(b'{"kind":"later"}')),
    "after step 2: event 26 is corrupt": with_body(26, zlib.compress(b"{}" * 99)[:-6]),
    "at step 4: event 33 is corrupt": lambda path: change(path, "UPDATE events SET step = 4 WHERE seq = 33"),
    "at step 3: .* beginning is missing": lambda path: change(path, "DELETE FROM events WHERE seq = 29"),
}


@pytest.mark.parametrize("told", DAMAGE)
def test_damage_is_named_and_the_file_is_left_alone(recording, told):
    DAMAGE[told](recording)
    before = contents(recording.parent)
    for read in (events_in, lambda path: FORMATS["html"].export(path, None)):
        with pytest.raises(TabwardenError, match=told):
            read(recording)
    assert contents(recording.parent) == before


def test_a_flow_is_pointed_to_replay(tmp_path):
    (tmp_path / "flow.json").write_text('{"steps": []}')
    with pytest.raises(TabwardenError, match="`tabwarden replay` runs a flow"):
        Journal.open(tmp_path / "flow.json")


def test_a_folder_and_a_missing_file_are_named(tmp_path):
    with pytest.raises(TabwardenError, match="is a folder"):
        Journal.open(tmp_path)
    with pytest.raises(TabwardenError, match="There is no file"):
        Journal.open(tmp_path / "gone.sqlite")
    assert not list(tmp_path.iterdir())


def test_the_steps_beside_a_damaged_one_can_still_be_seen_and_exported(recording):
    with_body(27, b"garbage")(recording)
    steps = Recording(recording).state.steps
    assert [step.result.outcome for step in steps.values()][:3] == ["11 elements", "damaged", "confirmed"]
    assert "at step 2" in steps[2].result.reply.text
    assert "Clear all?" in FORMATS["jsonl"].export(recording, range(3, 7))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_real_file_of_each_format_opens_whole(version):
    path = Path(__file__).with_name("files") / f"session-{version}.sqlite"
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (version,)
        stored = [
            json.loads(zlib.decompress(body)) for (body,) in database.execute("SELECT body FROM events")
        ]
    events = events_in(path)
    assert [event.kind for event in events] == [event["kind"] for event in stored]
    assert [bool(step.result) for step in fold(events).steps.values()] == [True] * 6
    assert all(export.export(path, None) for export in FORMATS.values())
