"""Keeps an MCP response from falling silent while its call waits for a person.

The SDK says nothing for 15 seconds. Its Python client, given a key in an httpx client with the default
timeouts, hangs up after 5.
"""

import asyncio

from starlette.datastructures import Headers
from starlette.types import Message, Send

BEAT_SECONDS = 2
_EVENTS = "text/event-stream"


class Heartbeat:
    """Stands between the SDK and one response."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._has_begun = self._is_stream = False
        self._json: bytes | None = None
        """What the SDK has written of a JSON answer, which must now travel as an event."""

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            is_stream = Headers(raw=message["headers"]).get("content-type", "").startswith(_EVENTS)
            if self._has_begun:
                self._json = None if is_stream else b""
                return
            self._has_begun, self._is_stream = True, is_stream
        elif not message.get("more_body"):
            self._is_stream = False
        if self._json is None:
            await self._send(message)
            return
        self._json += message.get("body", b"")
        if not message.get("more_body"):
            await self._send({**message, "body": b"event: message\ndata: %b\n\n" % self._json})

    async def beat(self) -> None:
        """Runs until cancelled. An answer that comes before the first beat stays as the SDK made it."""
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            if not self._has_begun:
                headers = [(b"content-type", _EVENTS.encode()), (b"cache-control", b"no-cache")]
                await self.send({"type": "http.response.start", "status": 200, "headers": headers})
            if self._is_stream:
                await self._send({"type": "http.response.body", "body": b": waiting\n\n", "more_body": True})
