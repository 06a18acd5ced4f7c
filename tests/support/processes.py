"""Commands as a person runs them, and what they leave behind."""

import shlex
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support import needs
from tests.support.bridge import TABWARDEN
from tests.support.waiting import eventually


def family_of(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def has_browser(family):
    return any("--type=renderer" in " ".join(_command_of(process)) for process in family)


def _command_of(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []


def assert_all_end(family):
    eventually(lambda: not any(map(is_alive, family)))


@contextmanager
def scratch_folder():
    """For TMPDIR. Chromium puts a socket there, and pytest's paths are too long for one."""
    with tempfile.TemporaryDirectory(prefix="tw") as folder:
        yield Path(folder)


class Terminal:
    """`tabwarden` in a tmux server of its own."""

    def __init__(self, socket, environment, arguments):
        self._command = [needs.program("tmux"), "-u", "-f", "/dev/null", "-S", socket]
        self._environment = environment
        command = shlex.join([*TABWARDEN, *arguments])
        script = f"trap : INT; {command}; status=$?; trap '' INT; echo ended with $status; exec cat"
        self._tmux("new-session", "-d", "-x", "150", "-y", "42", "sh", "-c", script)

    def _tmux(self, *arguments):
        return subprocess.check_output([*self._command, *arguments], env=self._environment, text=True)

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    @property
    def is_restored(self):
        return self._tmux("display-message", "-p", "#{alternate_on} #{mouse_any_flag}").split() == ["0", "0"]

    @property
    def family(self):
        """The command's process first."""
        return family_of(int(self._tmux("display-message", "-p", "#{pane_pid}")))[1:]

    def sees(self, text):
        try:
            eventually(lambda: text in self.screen, timeout=60)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared:\n{self.screen}") from None

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def close(self):
        subprocess.run([*self._command, "kill-server"], capture_output=True, check=False)


@contextmanager
def in_terminal(environment, *arguments):
    with scratch_folder() as folder:
        terminal = Terminal(folder / "tmux", environment, arguments)
        try:
            yield terminal
        finally:
            terminal.close()
