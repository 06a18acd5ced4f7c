"""The bridge's end of the link to the extension: commands out, answers and events in."""

import asyncio
import itertools
import json
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from tabwarden.errors import BrowserFailed, LinkLost, Refused
from tabwarden.protocol.events import EXTENSION_EVENTS, Connected, Disconnected, Greeting
from tabwarden.protocol.messages import Command, Json, LinkEvent, R
from tabwarden.reply import Reason
from tabwarden.text import inert

ANSWER_SECONDS = 90
"""A backstop: the extension bounds each of its own waits well below this."""
RECONNECT_SECONDS = 3
_TURNED_AWAY_SECONDS = 40
"""An extension that was turned away tries again within this time, for as long as its browser runs."""
MAX_MESSAGE = 256 * 1024 * 1024
_UNREADABLE = "The browser's answer could not be read. If that goes on, reload the extension."

E = TypeVar("E", bound=LinkEvent)
Send = Callable[[str], Awaitable[None]]

log = logging.getLogger(__name__)


def _result_of(answer: dict[str, Json]) -> Json:
    match answer:
        case {"fault": {"code": code, "message": str(message)}} if code in get_args(Reason):
            raise Refused(code, inert(message))
        case {"fault": {"message": str(message)}}:
            raise BrowserFailed(f"The browser reported an error: {inert(message)}")
        case {"result": result} if "fault" not in answer:
            return result
    raise BrowserFailed(_UNREADABLE)


class Connection:
    def __init__(self) -> None:
        self.connected = asyncio.Event()
        self.stopped = False
        """The person pressed the extension's stop button."""
        self._transmit: Send | None = None
        self._was_connected = False
        self._turned_away: tuple[str, float] | None = None
        self._ids = itertools.count(1)
        self._awaited: dict[int, asyncio.Future[dict[str, Json]]] = {}
        self._handlers: defaultdict[type[LinkEvent], list[Callable[[Any], object]]] = defaultdict(list)

    def on(self, kind: type[E], handler: Callable[[E], object]) -> None:
        self._handlers[kind].append(handler)

    def announce(self, event: LinkEvent) -> None:
        for handler in self._handlers.get(type(event), ()):
            try:
                handler(event)
            except Exception:
                log.exception("The browser's %s event could not be handled", type(event).__name__)

    def up(self, send: Send, greeting: Greeting) -> None:
        self._transmit, self.stopped, self._was_connected = send, False, True
        self._turned_away = None
        self.connected.set()
        self.announce(Connected(greeting=greeting))

    def down(self, *, stopped: bool = False) -> None:
        self._transmit, self.stopped = None, stopped
        self.connected.clear()
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(LinkLost("The link to the browser dropped."))
        self.announce(Disconnected(stopped=stopped))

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
            case {"event": str(name)} if name in EXTENSION_EVENTS:
                try:
                    event = EXTENSION_EVENTS[name].model_validate(message)
                except ValidationError:
                    log.warning("A malformed %s event from the extension was dropped", name)
                else:
                    self.announce(event)
            case {"id": int(request_id)}:
                if (answer := self._awaited.get(request_id)) and not answer.done():
                    answer.set_result(message)
            case _:
                log.warning("A malformed message of length %s from the extension was dropped", len(text))

    async def require(self) -> Send:
        """Waits a moment for an extension that was here before: its worker may be restarting."""
        if not self._transmit and self._was_connected and not self.stopped:
            with suppress(TimeoutError):
                async with asyncio.timeout(RECONNECT_SECONDS):
                    await self.connected.wait()
        if self._transmit:
            return self._transmit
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

    async def post(self, command: Command[None]) -> None:
        """For a command that needs no answer. The extension starts commands in the order sent."""
        if self._transmit:
            with suppress(LinkLost):
                await self._transmit(json.dumps({"id": 0} | command.encode()))

    async def send(self, command: Command[R]) -> R:
        """Sent once, and never again: what gets no answer may still have happened."""
        transmit = await self.require()
        request_id = next(self._ids)
        self._awaited[request_id] = answer = asyncio.get_running_loop().create_future()
        try:
            await transmit(json.dumps({"id": request_id} | command.encode()))
            async with asyncio.timeout(ANSWER_SECONDS):
                message = await answer
        except TimeoutError:
            raise LinkLost("The browser did not answer.") from None
        finally:
            del self._awaited[request_id]
        try:
            return command.decode_result(_result_of(message))
        except ValidationError:
            raise BrowserFailed(_UNREADABLE) from None
