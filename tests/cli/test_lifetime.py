"""Starting and ending: whose bridge it is, where the keys go, and what is left afterwards."""

import json
import shlex
import signal

import pytest

from tabwarden import Client
from tabwarden.home import Home
from tabwarden.settings import Settings
from tabwarden_console.lifetime import owned_bridge
from tests.support import needs
from tests.support.bridge import RunningBridge, environment_for
from tests.support.processes import assert_all_end, family_of, has_browser, in_terminal


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_bridge_takes_its_browser_with_it(home, scratch, ending):
    with RunningBridge(home, "--launch", "--headless", TMPDIR=str(scratch)) as bridge:
        family = family_of(bridge.process.pid)
        assert has_browser(family)
        bridge.process.send_signal(ending)
        assert_all_end(family)
    if ending != signal.SIGKILL:
        assert (bridge.process.returncode, bridge.log.read_text()) == (0, "")
        assert list(scratch.iterdir()) == []
        assert not (home / "bridge.json").exists()


@pytest.mark.usefixtures("chromium")
def test_a_browser_that_ignores_load_extension_is_launched_all_the_same(home, tmp_path, site):
    branded = tmp_path / "branded chrome"
    branded.write_text(
        "#!/bin/sh\n"
        'for flag; do shift; case $flag in --load-extension*) ;; *) set -- "$@" "$flag";; esac; done\n'
        f'exec {shlex.quote(needs.browser())} "$@"\n'
    )
    branded.chmod(0o755)
    flags = [
        "--launch",
        "--headless",
        "--mode=auto",
        f"--browser={branded}",
        "--browser-arg=--user-agent=Branded",
        "--browser-arg=--enable-features=Another",
    ]
    with RunningBridge(home, *flags) as bridge, bridge.agent() as agent:
        agent.browse(site.page("<h1>Hello</h1>"))
        assert site.evaluate("[navigator.userAgent, navigator.webdriver]") == ["Branded", False]
        assert site.evaluate("'modelContext' in document || 'modelContext' in navigator")


def test_the_operators_key_of_an_owned_bridge_is_in_no_file(home, tmp_path, monkeypatch):
    (tmp_path / "typer.py").write_text("raise SystemExit('The current folder was on the import path.')")
    monkeypatch.chdir(tmp_path)
    with owned_bridge(Home.at(home), Settings(port=0)) as bridge:
        with Client(bridge.url, bridge.agent_key) as agent:
            assert agent.call("guide").status == "done"
        stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert bridge.agent_key.encode() in stored
    assert bridge.operator_key.encode() not in stored


@pytest.mark.parametrize("ending", ["quit", "SIGTERM", "SIGKILL"])
def test_the_console_starts_a_bridge_that_ends_with_it(home, ending):
    with in_terminal(environment_for(home), "--port", "0", "--mode", "step") as terminal:
        terminal.sees("mode: step")
        family = terminal.family
        assert len(family) == 2
        assert json.loads((home / "bridge.json").read_text()).keys() == {"url"}
        if ending == "quit":
            with in_terminal(environment_for(home)) as second:
                second.sees("belongs to a console")
                second.sees("ended with 2")
            terminal.press("C-q")
            terminal.sees("ended with 0")
        else:
            family[0].send_signal(getattr(signal, ending))
            terminal.sees("ended with")
        assert_all_end(family)
        assert not (home / "bridge.json").exists()
        assert ending == "SIGKILL" or (terminal.is_restored and "Traceback" not in terminal.screen)


def test_the_console_attaches_to_a_running_bridge_and_leaves_it_running(home):
    with RunningBridge(home, "--mode", "step") as bridge, in_terminal(bridge.environment) as terminal:
        terminal.sees("mode: step")
        assert len(terminal.family) == 1
        assert (home / "bridge.json").stat().st_mode & 0o077 == 0
        terminal.press("C-q")
        terminal.sees("ended with 0")
        assert bridge.operator.approvals() == []
