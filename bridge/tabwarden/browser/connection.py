"""The bridge's end of the link to the extension: requests out, answers and events in."""

import asyncio
import itertools
import json
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, get_args

from pydantic.alias_generators import to_camel

from tabwarden.errors import BrowserFailed, LinkLost, Refused
from tabwarden.reply import Reason
from tabwarden.text import inert

ANSWER_SECONDS = 90
"""A backstop: the extension bounds each of its own waits well below this."""
RECONNECT_SECONDS = 3
_TURNED_AWAY_SECONDS = 40
"""An extension that was turned away tries again within this time, for as long as its browser runs."""
MAX_MESSAGE = 256 * 1024 * 1024
_OWN_EVENTS = ("up", "down", "tabClosed")
"""The bridge announces these itself, so they are never taken from the extension."""

Message = dict[str, Any]
Send = Callable[[str], Awaitable[None]]

log = logging.getLogger(__name__)


def _encode(request_id: int, op: str, arguments: dict[str, object]) -> str:
    args = {to_camel(name): value for name, value in arguments.items()}
    return json.dumps({"id": request_id, "op": op, "args": args})


def _result_of(answer: Message) -> Any:
    match answer:
        case {"fault": {"code": code, "message": str(message)}} if code in get_args(Reason):
            raise Refused(code, inert(message))
        case {"fault": {"message": str(message)}}:
            raise BrowserFailed(f"The browser reported an error: {inert(message)}")
        case {"result": result} if "fault" not in answer:
            return result
    raise BrowserFailed("The browser's answer could not be read. If that goes on, reload the extension.")


class Connection:
    def __init__(self) -> None:
        self.connected = asyncio.Event()
        self.stopped = False
        """The person pressed the extension's stop button."""
        self._send: Send | None = None
        self._was_connected = False
        self._turned_away: tuple[str, float] | None = None
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[Message]] = {}
        self._handlers: defaultdict[str, list[Callable[[Message], object]]] = defaultdict(list)

    def on(self, event: str, handler: Callable[[Message], object]) -> None:
        """Besides the extension's events there are "up" (with its greeting), "down" and "tabClosed"."""
        self._handlers[event].append(handler)

    def announce(self, event: str, message: Message) -> None:
        for handler in self._handlers.get(event, ()):
            try:
                handler(message)
            except Exception:
                log.exception("The browser's %s event could not be handled", event)

    def up(self, send: Send, greeting: Message) -> None:
        self._send, self.stopped, self._was_connected = send, False, True
        self._turned_away = None
        self.connected.set()
        self.announce("up", greeting)

    def down(self, *, stopped: bool = False) -> None:
        self._send, self.stopped = None, stopped
        self.connected.clear()
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(LinkLost("The link to the browser dropped."))
        self.announce("down", {})

    def turn_away(self, why: str) -> None:
        """An extension came and could not be used. Refusals say why."""
        self._turned_away = why, time.monotonic() + _TURNED_AWAY_SECONDS

    def receive(self, text: str | bytes) -> None:
        """A malformed message is dropped, and the link stays up."""
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"event": str(event)} if event not in _OWN_EVENTS:
                self.announce(event, message)
            case {"id": int(request_id)}:
                if (answer := self._awaited.get(request_id)) and not answer.done():
                    answer.set_result(message)
            case _:
                log.warning("A malformed message of length %s from the extension was dropped", len(text))

    async def require(self) -> Send:
        """Waits a moment for an extension that was here before: its worker may be restarting."""
        if not self._send and self._was_connected and not self.stopped:
            with suppress(TimeoutError):
                async with asyncio.timeout(RECONNECT_SECONDS):
                    await self.connected.wait()
        if self._send:
            return self._send
        if self.stopped:
            raise Refused(
                "no_browser", "The person pressed Stop in the extension's popup. Only they can resume."
            )
        if self._turned_away and time.monotonic() < self._turned_away[1]:
            raise Refused("no_browser", self._turned_away[0])
        raise Refused(
            "no_browser",
            "No browser is connected. Open Chrome with the extension that `tabwarden setup` writes, "
            "or start the bridge with --launch.",
        )

    async def tell(self, op: str, /, **arguments: object) -> None:
        """For a command that needs no answer. The extension starts commands in the order sent."""
        if self._send:
            with suppress(LinkLost):
                await self._send(_encode(0, op, arguments))

    async def request(self, op: str, /, **arguments: object) -> Any:
        """Sent once, and never again: what gets no answer may still have happened."""
        send = await self.require()
        request_id = next(self._ids)
        self._awaited[request_id] = answer = asyncio.get_running_loop().create_future()
        try:
            await send(_encode(request_id, op, arguments))
            async with asyncio.timeout(ANSWER_SECONDS):
                message = await answer
        except TimeoutError:
            raise LinkLost("The browser did not answer.") from None
        finally:
            del self._awaited[request_id]
        return _result_of(message)
