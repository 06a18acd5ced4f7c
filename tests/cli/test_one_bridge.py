"""A home has one bridge at a time, and a killed one neither blocks the next nor misleads a client."""

import json
import shutil
import socket

import pytest

from tabwarden import Client, Operator, TabwardenError
from tabwarden.browser import launch
from tabwarden.home import Home
from tabwarden.settings import Settings
from tabwarden_console.lifetime import owned_bridge
from tests.support import forks
from tests.support.bridge import RunningBridge, environment_for, run_cli
from tests.support.processes import assert_all_end, family_of
from tests.support.waiting import eventually


def test_a_second_bridge_is_refused_and_the_first_is_still_found(home):
    with RunningBridge(home) as first:
        for port in ("0", first.url.rpartition(":")[2]):
            second = run_cli(home, "serve", "--port", port)
            assert (second.returncode, second.stdout) == (2, "")
            assert f"running at {first.url} (process {first.process.pid})" in second.stderr
        assert run_cli(home, "call", "guide").returncode == 0
        assert list((home / "sessions").glob("*.sqlite")) == [first.session]


def test_a_refused_bridge_of_a_console_keeps_the_log_of_the_first(home):
    with owned_bridge(Home.at(home), Settings(port=0)) as first:
        (home / "bridge.log").write_text("Of the first\n")
        with (
            pytest.raises(TabwardenError, match=f"^A bridge is already running at {first.url} "),
            owned_bridge(Home.at(home), Settings(port=0)),
        ):
            pass
        assert (home / "bridge.log").read_text().startswith("Of the first\n")


def test_of_bridges_that_start_at_once_one_runs(home, tmp_path):
    outputs, errors = ([tmp_path / f"{kind}-{number}" for number in range(3)] for kind in ("out", "err"))
    arguments = ["serve", "--json", "--port", "0"]
    rivals = [
        forks.Fork(forks.tabwarden, arguments, env=environment_for(home), stdout=output, stderr=error)
        for output, error in zip(outputs, errors, strict=True)
    ]
    try:
        eventually(lambda: sum(rival.returncode is None for rival in rivals) <= 1)
        [winner] = [number for number, rival in enumerate(rivals) if rival.returncode is None]
        ready = eventually(outputs[winner].read_text)
        named = f"{json.loads(ready)['url']} (process {rivals[winner].pid})"
        assert [named in error.read_text() for error in errors if error != errors[winner]] == [True, True]
        assert sum(bool(output.read_text()) for output in outputs) == 1
    finally:
        for rival in rivals:
            rival.terminate()
            rival.wait()


def test_the_new_owner_of_a_killed_bridges_port_is_sent_nothing(home, monkeypatch):
    with RunningBridge(home) as killed:
        killed.process.kill()
    monkeypatch.setenv("TABWARDEN_HOME", str(home))
    with socket.create_server(("127.0.0.1", int(killed.url.rpartition(":")[2]))) as owner:
        assert "No Tabwarden bridge" in run_cli(home, "call", "guide").stderr
        for kind in (Client, Operator):
            with pytest.raises(TabwardenError, match="No Tabwarden bridge"):
                kind()
        owner.setblocking(False)
        with pytest.raises(BlockingIOError):
            owner.accept()


def test_an_address_copied_from_elsewhere_is_used_even_where_a_bridge_was_killed(home, tmp_path, monkeypatch):
    with RunningBridge(home) as killed:
        killed.process.kill()
    monkeypatch.setenv("TABWARDEN_HOME", str(home))
    with RunningBridge(tmp_path / "desk") as remote:
        shutil.copy(remote.home / "bridge.json", home)
        with Operator() as operator:
            assert operator.approvals() == []


@pytest.mark.usefixtures("chromium")
def test_a_launch_straight_after_a_kill_starts(home):
    with RunningBridge(home, "--launch", "--headless") as killed:
        family = family_of(killed.process.pid)
        killed.process.kill()
        with RunningBridge(home, "--launch", "--headless"):
            assert run_cli(home, "call", "tabs").returncode == 0
    assert_all_end(family)


async def test_a_profile_is_waited_for_only_while_its_browser_answers(scratch, monkeypatch):
    monkeypatch.setattr(launch, "_PROFILE_SECONDS", 0.01)
    (scratch / "SingletonSocket").symlink_to(scratch / "socket")
    with socket.create_server(str(scratch / "socket"), family=socket.AF_UNIX):  # noqa: SIM117
        with pytest.raises(TabwardenError, match="Another browser is using"):
            await launch._wait_for_profile(scratch)
    await launch._wait_for_profile(scratch)
