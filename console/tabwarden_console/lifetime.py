"""How a command ends: signals end it as quitting does, and a bridge that it started ends with it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tabwarden.address import StartedBridge, is_locked
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.processes import APART
from tabwarden.settings import Settings

# Windows has no SIGHUP, and sends SIGBREAK for Ctrl+Break and for a closed window.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def on_ending(handler: Callable[[int, object], None] | signal.Handlers) -> None:
    for name in _NAMES:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def exit_on_signals() -> None:
    on_ending(_exit)


def ignore_signals() -> None:
    """For when the command is ending anyway: a signal must not cut the cleaning up short."""
    on_ending(signal.SIG_IGN)


def _exit(number: int, _: object) -> None:
    ignore_signals()
    try:
        # Between two of the loop's callbacks, so that every task unwinds by being cancelled.
        asyncio.get_running_loop().call_soon_threadsafe(sys.exit, 128 + number)
    except RuntimeError:
        sys.exit(128 + number)


_EXIT_SECONDS = 15


def _flags(settings: Settings) -> list[str]:
    flags = [f"--port={settings.port}", f"--mode={settings.mode}"]
    flags += ["--launch"] * settings.launch + ["--headless"] * settings.headless
    flags += [f"--browser={settings.browser}"] if settings.browser else []
    return flags + [f"--browser-arg={argument}" for argument in settings.browser_args]


@contextmanager
def owned_bridge(home: Home, settings: Settings) -> Iterator[StartedBridge]:
    """The operator's key comes back through a pipe, and never touches the disk."""
    # -P: a module in the current folder must not stand in for one of ours.
    python = [sys.executable, "-P"]
    command = [*python, "-m", "tabwarden_console", "serve", "--json", "--owned", *_flags(settings)]
    environment = os.environ | ({} if home == Home.locate() else {"TABWARDEN_HOME": str(home.data_dir)})
    log_path = home.folder("") / "bridge.log"
    log_path.touch(mode=0o600)
    with log_path.open("ab") as log:
        # A bridge that is about to be refused must not wipe the log of the one that runs.
        start = log.tell() if is_locked(home) else log.truncate(0)
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment, **APART
        )
    assert process.stdout
    try:
        if not (ready := process.stdout.readline()):
            process.wait()
            complaint = log_path.read_bytes()[start:].decode(errors="replace").strip()
            raise TabwardenError(complaint.removeprefix("tabwarden: ") or "The bridge ended as it started.")
        yield StartedBridge(**json.loads(ready))
    finally:
        try:
            process.communicate(timeout=_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
