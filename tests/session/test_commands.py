"""`tabwarden sessions` and `tabwarden open`, on stored files."""

import json
import time
from contextlib import closing

import pytest
from typer.testing import CliRunner

from tabwarden.errors import TabwardenError
from tabwarden.session.events import EVENT
from tabwarden.session.journal import Journal
from tabwarden_console.cli import app
from tests.support.bridge import run_cli

DAY = 86_400


@pytest.fixture
def tabwarden(tmp_path):
    def run(*arguments):
        environment = {"TABWARDEN_HOME": str(tmp_path)}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def record(recording):
    """Stores the sample again as if it were some days old, and leaves it open."""
    with closing(Journal.open(recording)) as journal:
        events = list(journal.events())

    def store(name, days_old, length=None):
        journal = Journal.create(recording.with_stem(name))
        for event in events[:length]:
            event.at = time.time() - days_old * DAY
            journal.append(event, EVENT.dump_json(event))
        return journal

    recording.unlink()
    return store


def names_in(home):
    return sorted(file.name.removesuffix(".sqlite") for file in (home / "sessions").iterdir())


def test_the_list_tells_each_sessions_state_newest_first(tabwarden, record, recording):
    assert "No session" in tabwarden("sessions", "list")
    record("older", 3).close()
    recording.with_stem("broken\x1b").write_text("not a database")
    with closing(record("running", 1)):
        listed = json.loads(tabwarden("sessions", "list", "--json"))
        table = tabwarden("sessions", "list")
    assert [(one["name"], one["status"], one["steps"]) for one in listed] == [
        ("broken\x1b", "unreadable", 0),
        ("running", "live", 6),
        ("older", "ended", 6),
    ]
    assert (listed[1]["agents"], listed[1]["sites"]) == (["example"], ["http://127.0.0.1:42193"])
    assert "live" in table.splitlines()[2] and "not a Tabwarden recording" in table and "\x1b" not in table


def test_a_session_is_found_by_path_name_beginning_or_last(tabwarden, record, recording):
    for name, days_old, length in (("day-1", 9, None), ("day-12", 5, None), ("idle", 0, 4)):
        record(name, days_old, length).close()
    wanted = {"last": "day-12", "day-1": "day-1", "id": "idle", recording.with_stem("day-1"): "day-1"}
    for given, name in wanted.items():
        assert f"{name}.sqlite" in tabwarden("sessions", "show", given)
    for given, told in (("day", "2 sessions begin with"), ("night", "no file or session named")):
        with pytest.raises(TabwardenError, match=told):
            tabwarden("sessions", "show", given)


@pytest.mark.parametrize(("steps", "kept"), [("2-3", [2, 3]), ("5-", [5, 6]), ("-2", [1, 2]), ("4", [4])])
def test_a_range_exports_only_its_steps(tabwarden, recording, steps, kept):
    events = map(json.loads, tabwarden("sessions", "export", "last", "--steps", steps).splitlines())
    assert sorted(event["step"] for event in events if event["kind"] == "step_finished") == kept


def test_a_range_of_a_report_says_so_and_begins_with_its_mode(tabwarden, recording):
    report = tabwarden("sessions", "export", "last", "--format", "HTML", "--steps", "3-4")
    assert "steps 3 to 4 of 6" in report and "The mode is writes" in report and "Buy milk" not in report


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--steps", "9-3"], "no range of steps"),
        (["--steps", "7-9"], "Its last is 6"),
        (["--format", "pdf"], "Use one of: jsonl"),
        (["-o", "{file}.txt"], "implies no format"),
        (["--format", "jsonl", "-o", "{file}"], "is a recording"),
        (["--format", "jsonl", "-o", "{file}-wal"], "is a recording"),
        (["-o", "{file.parent}"], "is a folder"),
        (["-o", "{file}/inside.html"], "cannot be written"),
    ],
)
def test_a_mistaken_export_is_explained_and_writes_nothing(tabwarden, recording, arguments, told):
    before = recording.read_bytes()
    with pytest.raises(TabwardenError, match=told):
        tabwarden("sessions", "export", "last", *(argument.format(file=recording) for argument in arguments))
    assert list(recording.parent.iterdir()) == [recording] and recording.read_bytes() == before


def test_open_with_no_terminal_names_the_files_fault_first(recording, tmp_path):
    assert "needs a terminal" in run_cli(tmp_path, "open", "last").stderr
    recording.write_bytes(recording.read_bytes()[:9000])
    refused = run_cli(tmp_path, "open", recording)
    assert refused.returncode == 2 and "is truncated" in refused.stderr


def test_prune_by_default_spares_the_recent_and_the_newest_ten(tabwarden, record, tmp_path):
    for number in range(12):
        record(f"s{number:02}", 25 + number, length=6).close()
    assert "Would remove s11" in tabwarden("sessions", "prune", "--dry-run")
    assert len(names_in(tmp_path)) == 12
    assert "Removed 2 of 12 sessions" in tabwarden("sessions", "prune")
    assert names_in(tmp_path) == [f"s{number:02}" for number in range(10)]
    with pytest.raises(TabwardenError, match="no clear age"):
        tabwarden("sessions", "prune", "--older-than", "6m")
    tabwarden("sessions", "prune", "--older-than", "27.5d")
    assert names_in(tmp_path) == ["s00", "s01", "s02"]
    tabwarden("sessions", "prune", "--keep", "1")
    assert names_in(tmp_path) == ["s00"]


def test_prune_takes_companion_files_and_never_a_live_or_unknown_one(tabwarden, record, recording, tmp_path):
    record("old", 90).close()
    recording.with_name("old.sqlite-live").touch()
    recording.with_stem("unknown").write_text("something else")
    with closing(record("running", 400)):
        said = tabwarden("sessions", "prune", "--keep", "0")
    assert "Removed old (6 steps" in said and "Kept running" in said and "Kept unknown" in said
    assert names_in(tmp_path) == ["running", "unknown"]
