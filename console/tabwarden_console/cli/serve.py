"""`tabwarden serve`."""

import asyncio
import dataclasses
import gc
import json
import logging
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import typer

from tabwarden.address import StartedBridge
from tabwarden.home import Home
from tabwarden.server.bridge import running_bridge
from tabwarden.settings import Settings
from tabwarden_console.lifetime import on_ending

if sys.platform == "win32":
    from asyncio import run
else:
    # asyncio's own loop allocates 256 KB for each read, which leaves ever more holes in the heap.
    from uvloop import run


def run_bridge(home: Home, settings: Settings, *, as_json: bool, owned: bool) -> None:
    """An `owned` bridge keeps the operator's key off the disk, and ends when its stdin closes."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    # A refused request is the caller's news, and uvicorn's own errors at shutdown are no news at all.
    logging.getLogger("uvicorn.error").addFilter(_is_our_fault)
    # A large page is 100,000 new objects, which by default are searched for cycles over and over. But steps
    # leave cycles behind so slowly that the older generations must come round soon, or never would.
    gc.freeze()
    gc.set_threshold(5000, 1, 1)
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        run(_serve(home, settings, as_json=as_json, owned=owned))


def _is_our_fault(record: logging.LogRecord) -> bool:
    return bool(record.exc_info and isinstance(record.exc_info[1], Exception))


def _take_stdin() -> int:
    """On Windows, whatever so much as looks at stdin would hang while a thread is reading it."""
    taken = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return taken


async def _serve(home: Home, settings: Settings, *, as_json: bool, owned: bool) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task

    def stop(*_: object) -> None:
        # A second signal must not cut the cleaning up short.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(lambda: task.cancelling() or task.cancel())

    def stop_with_owner(pipe: int) -> None:
        while os.read(pipe, 1024):
            pass
        stop()

    on_ending(stop)
    if owned:
        threading.Thread(target=stop_with_owner, args=[_take_stdin()], daemon=True).start()
    async with running_bridge(home, settings, attachable=not owned) as bridge:
        typer.echo(json.dumps(dataclasses.asdict(bridge)) if as_json else _greeting(bridge, settings))
        await asyncio.Future()


def _greeting(bridge: StartedBridge, settings: Settings) -> str:
    return (
        f"The bridge is at {bridge.url}, in {settings.mode} mode, recording to {bridge.session}\n"
        "Run `tabwarden` in another terminal to supervise it. Ctrl+C stops it."
    )
