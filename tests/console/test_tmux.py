"""The real command in a real terminal."""

import shlex
import subprocess

import pytest

from tests.console.scripted import finished_session
from tests.support import needs
from tests.support.bridge import TABWARDEN, environment_for
from tests.support.processes import assert_all_end, family_of
from tests.support.waiting import eventually


class Tmux:
    def __init__(self, socket):
        self._command = [needs.program("tmux"), "-u", "-f", "/dev/null", "-S", socket]

    def __call__(self, *arguments, environment=None):
        return subprocess.check_output([*self._command, *arguments], env=environment, text=True)

    def start(self, environment, *arguments):
        command = f"{shlex.join([*TABWARDEN, *arguments])}; echo ended with $?; cat"
        self("new-session", "-d", "-x", "80", "-y", "24", command, environment=environment)

    def sees(self, text):
        eventually(lambda: text in self("capture-pane", "-p"))


@pytest.fixture
def tmux(tmp_path_factory):
    tmux = Tmux(tmp_path_factory.mktemp("tmux") / "s")
    yield tmux
    tmux("kill-server")


@pytest.mark.usefixtures("fake")
def test_a_card_is_approved_in_tmux(tmux, bridge, agent, operator, site, visit):
    visit("<form method=post action=/pay><input name=sum value=84><button>Pay</button></form>")
    operator.set_mode("ask")
    tmux.start(environment_for(bridge.home))
    tmux.sees("Pay")
    ticket = agent.ask("act", action="click", ref="button")
    tmux.sees("a approve")
    assert 'wants to CLICK button "Pay"' in tmux("display-message", "-p", "#{pane_title}")
    tmux("send-keys", "a")
    assert agent.wait(ticket).status == "done"
    assert [request.form for request in site.writes] == [{"sum": "84"}]
    tmux("send-keys", "4")
    tmux.sees("✓ confirmed")
    tmux("send-keys", "C-q")
    tmux.sees("ended with 0")


def test_a_recording_opens_in_tmux_with_no_bridge(tmux, tmp_path):
    tmux.start(environment_for(tmp_path), "open", str(finished_session().record(tmp_path / "s.sqlite")))
    tmux.sees("step 1 of 7")
    tmux("send-keys", "#", "4", "Enter")
    tmux.sees("denied by the operator")
    tmux("send-keys", "C-q")
    tmux.sees("ended with 0")


def test_the_console_ends_when_its_terminal_is_closed(tmux, tmp_path):
    tmux.start(environment_for(tmp_path), "open", str(finished_session().record(tmp_path / "s.sqlite")))
    tmux.sees("step 1 of 7")
    family = family_of(int(tmux("display-message", "-p", "#{pane_pid}")))
    tmux("respawn-pane", "-k", "cat")
    assert_all_end(family)
