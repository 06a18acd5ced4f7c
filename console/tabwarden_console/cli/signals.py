"""Signals end a command as quitting does: with the terminal restored and everything cleared away."""

import asyncio
import signal
import sys
from collections.abc import Callable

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
