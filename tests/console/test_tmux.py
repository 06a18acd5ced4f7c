"""The real command in a real terminal."""

import shlex
import subprocess

from tests.support import needs
from tests.support.bridge import TABWARDEN
from tests.support.waiting import eventually


def test_a_card_is_approved_in_tmux(bridge, agent, operator, site, visit, tmp_path_factory):
    program, socket = needs.program("tmux"), tmp_path_factory.mktemp("tmux") / "s"

    def tmux(*arguments):
        command = [program, "-u", "-f", "/dev/null", "-S", socket, *arguments]
        return subprocess.run(
            command, env=bridge.environment, capture_output=True, text=True, check=True
        ).stdout

    def sees(text):
        eventually(lambda: text in tmux("capture-pane", "-p"))

    visit("<form method=post action=/pay><input name=sum value=84><button>Pay</button></form>")
    operator.set_mode("ask")
    tmux("new-session", "-d", "-x", "80", "-y", "24", f"{shlex.join(TABWARDEN)}; echo ended with $?; cat")
    try:
        sees("Pay")
        ticket = agent.ask("act", action="click", ref="button")
        sees("a approve")
        assert 'wants to CLICK button "Pay"' in tmux("display-message", "-p", "#{pane_title}")
        tmux("send-keys", "a")
        assert agent.wait(ticket).status == "done"
        assert [request.form for request in site.writes] == [{"sum": "84"}]
        tmux("send-keys", "4")
        sees("✓ confirmed")
        tmux("send-keys", "C-q")
        sees("ended with 0")
    finally:
        tmux("kill-server")
