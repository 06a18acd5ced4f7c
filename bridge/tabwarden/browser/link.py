"""The bridge's end of the link to one profile's extension: commands out, answers and events in."""

import asyncio
import itertools
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import get_args

from pydantic import ValidationError

from tabwarden.errors import BrowserFailed, LinkLost, Refused
from tabwarden.protocol.events import EXTENSION_EVENTS, Connected, Disconnected, Greeting
from tabwarden.protocol.messages import IDS_OF_A_LINK, Command, Json, LinkEvent, R
from tabwarden.reply import Reason
from tabwarden.tasks import is_set_within
from tabwarden.text import inert, quote, squeeze

ANSWER_SECONDS = 90
"""A backstop: the extension bounds each of its own waits well below this."""
RECONNECT_SECONDS = 3
LOOKING_SECONDS = 9
"""An extension looks for a bridge at least this often."""
_TURNED_AWAY_SECONDS = 40
"""An extension that was turned away tries again within this time, for as long as its browser runs."""
MAX_MESSAGE = 256 * 1024 * 1024
_UNREADABLE = "The browser's answer could not be read. If that goes on, reload the extension."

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


class Link:
    """It outlasts its socket, and a restart of its browser."""

    def __init__(self, number: int, announce: Callable[[LinkEvent], None]) -> None:
        self.number = number
        self.profile = self.browser = self.platform = ""
        self.is_named = False
        self.run = ""
        """Names one run of the browser. Tab ids from another run mean nothing."""
        self.connected = asyncio.Event()
        self.stopped = False
        """The person pressed the extension's stop button."""
        self._announce = announce
        self._transmit: Send | None = None
        self._turned_away: tuple[str, float] | None = None
        self._expected_until = 0.0
        self._ids = itertools.count(1)
        self._awaited: dict[int, tuple[int | None, asyncio.Future[dict[str, Json]]]] = {}
        """By request: its tab, and its answer."""
        self._backlogs: dict[int | None, list[Callable[[], object]]] = {}
        """By tab: the handling of its messages, while that is held back."""

    @property
    def is_up(self) -> bool:
        return self._transmit is not None

    def owns(self, chrome_id: int) -> bool:
        return chrome_id // IDS_OF_A_LINK == self.number

    def up(self, send: Send, greeting: Greeting) -> None:
        self._transmit, self.stopped, self._turned_away = send, False, None
        self.profile, self.is_named = inert(squeeze(greeting.profile)), greeting.is_named
        self.browser, self.platform = greeting.browser, greeting.platform
        is_new_run, self.run = self.run not in ("", greeting.run), greeting.run
        self.connected.set()
        own = Greeting.model_validate(greeting.model_dump(), context=self.number)
        self._announce(Connected(link=self.number, greeting=own, is_new_run=is_new_run))

    def down(self, *, stopped: bool = False) -> None:
        while self._backlogs:
            self._go_on(*next(iter(self._backlogs.items())))
        self._transmit, self.stopped = None, stopped
        self.connected.clear()
        for _, answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(LinkLost("The link to the browser dropped."))
        self._announce(Disconnected(link=self.number, stopped=stopped))

    def expect_extension(self) -> None:
        """As the bridge starts. An extension that has long been without one looks only now and then."""
        self._expected_until = time.monotonic() + LOOKING_SECONDS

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
                    event = EXTENSION_EVENTS[name].model_validate(message, context=self.number)
                except ValidationError:
                    log.warning("A malformed %s event from the extension was dropped", name)
                else:
                    self._in_turn(getattr(event, "tab_id", None), partial(self._announce, event))
            case {"id": int(request_id)}:
                if request_id in self._awaited:
                    tab_id, answer = self._awaited[request_id]
                    self._in_turn(tab_id, lambda: None if answer.done() else answer.set_result(message))
            case _:
                log.warning("A malformed message of length %s from the extension was dropped", len(text))

    def _in_turn(self, tab_id: int | None, handle: Callable[[], object]) -> None:
        if tab_id in self._backlogs:
            self._backlogs[tab_id].append(handle)
        else:
            handle()

    def hold_back(self, tab_id: int, until: asyncio.Future[object], then: Callable[[], object]) -> None:
        """For an event that takes long to read. What follows from its tab keeps its place behind it."""
        self._backlogs[tab_id] = backlog = [then]
        until.add_done_callback(lambda _: None if until.cancelled() else self._go_on(tab_id, backlog))

    def _go_on(self, tab_id: int | None, backlog: list[Callable[[], object]]) -> None:
        if self._backlogs.get(tab_id) is backlog:
            for handle in self._backlogs.pop(tab_id):
                try:
                    self._in_turn(tab_id, handle)
                except Exception:
                    log.exception("An event of the browser's could not be handled")

    async def require(self) -> Send:
        """Waits a moment for an extension that was here before: its worker may be restarting."""
        patience = RECONNECT_SECONDS if self.run else self._expected_until - time.monotonic()
        if not (self._transmit or self.stopped or self._turned_away) and patience > 0:
            await is_set_within(self.connected, patience)
        if self._transmit:
            return self._transmit
        if self.stopped:
            raise Refused(
                "no_browser", "The person pressed Stop in the extension's popup. Only they can resume."
            )
        if self._turned_away and time.monotonic() < self._turned_away[1]:
            raise Refused("no_browser", self._turned_away[0])
        if self.is_named or self.number:
            advice = "Ask the person to open it, or browse with another `profile`."
            raise Refused("no_browser", f"The profile {quote(self.profile)} is not connected. {advice}")
        raise Refused(
            "no_browser",
            "No browser is connected. Open Chrome with the extension that `tabwarden setup` writes, "
            "or start the bridge with --launch.",
        )

    async def post(self, command: Command[None]) -> None:
        """For a command that needs no answer. The extension starts commands in the order sent."""
        if self._transmit:
            with suppress(LinkLost):
                await self._transmit(json.dumps({"id": 0} | command.encode(self.number)))

    async def send(self, command: Command[R]) -> R:
        """Sent once, and never again: what gets no answer may still have happened."""
        transmit = await self.require()
        request_id = next(self._ids)
        answer = asyncio.get_running_loop().create_future()
        self._awaited[request_id] = getattr(command, "tab_id", None), answer
        try:
            await transmit(json.dumps({"id": request_id} | command.encode(self.number)))
            async with asyncio.timeout(ANSWER_SECONDS):
                message = await answer
        except TimeoutError:
            raise LinkLost("The browser did not answer.") from None
        finally:
            del self._awaited[request_id]
        try:
            return command.decode_result(_result_of(message), self.number)
        except ValidationError:
            raise BrowserFailed(_UNREADABLE) from None
