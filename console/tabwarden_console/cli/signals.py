"""Signals end a command as quitting does: with the terminal restored and everything cleared away."""

import asyncio
import signal
import sys

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def exit_on_signals() -> None:
    for ending in _ENDINGS:
        signal.signal(ending, _exit)


def ignore_signals() -> None:
    """For when the command is ending anyway: a signal must not cut the cleaning up short."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)


def _exit(number: int, _: object) -> None:
    ignore_signals()
    try:
        # Between two of the loop's callbacks, so that every task unwinds by being cancelled.
        asyncio.get_running_loop().call_soon_threadsafe(sys.exit, 128 + number)
    except RuntimeError:
        sys.exit(128 + number)
