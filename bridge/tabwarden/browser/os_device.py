"""The real mouse and keyboard, from the optional `os` extra."""

import asyncio
import importlib.util
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from tabwarden.browser import os_driver
from tabwarden.errors import Refused

_ANSWER_SECONDS = 10
_INSTEAD = 'or use how "auto".'
_in_use = asyncio.Lock()


def require_device() -> None:
    if importlib.util.find_spec("autopy") is None:
        advice = "Install Tabwarden from its checkout as '.[os]',"
        raise Refused("unavailable", f"OS input needs the `os` extra. {advice} {_INSTEAD}")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise Refused("unavailable", f"OS input needs X11. Start the bridge with DISPLAY set, {_INSTEAD}")


@dataclass
class Device:
    process: Process
    at: tuple[int, int] = (0, 0)
    """Where the pointer was put, in the screen's pixels. Nothing is pressed once it has left."""

    async def move(self, x: float, y: float) -> None:
        self.at = round(x), round(y)
        await self.order("move")

    async def order(self, what: str, **details: object) -> None:
        assert self.process.stdin and self.process.stdout
        answer = b""
        with suppress(OSError, TimeoutError):
            self.process.stdin.write(json.dumps({"do": what, "at": self.at, **details}).encode() + b"\n")
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = await self.process.stdout.readline()
        if not answer:
            advice = "Check that the bridge may control the screen (on macOS: Accessibility),"
            raise Refused("unavailable", f"The mouse and keyboard could not be used. {advice} {_INSTEAD}")
        if problem := answer.decode().strip():
            raise Refused("unavailable", f"{problem}, so no real input was sent. Try again, {_INSTEAD}")


@asynccontextmanager
async def device() -> AsyncIterator[Device]:
    """There is one mouse, so calls in all tabs take turns with it."""
    async with _in_use:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", os_driver.__file__, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        try:
            yield Device(process)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
