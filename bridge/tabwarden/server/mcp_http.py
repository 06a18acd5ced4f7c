"""MCP over streamable HTTP. The SDK starts with the first request, so a bridge that gets none never pays."""

import asyncio
import importlib
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from tabwarden.address import AGENT_HEADER
from tabwarden.calls.pipeline import Pipeline
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.server.requests import MAX_BODY, TOO_LARGE, unless_abandoned
from tabwarden.supervision.agents import Agents

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from tabwarden.server.mcp_server import Context

BEAT_SECONDS = 2
_EVENTS = "text/event-stream"
_LEFT = "tabwarden.client_left"
_HEARTBEAT = "tabwarden.heartbeat"
_INVALID_REQUEST = -32600
_IDLE_SECONDS = 7 * 24 * 3600
"""The SDK would end a session after half an hour's silence, and its own clients do not start another."""


class Heartbeat:
    """Keeps one response from falling silent while its call waits for a person.

    The SDK says nothing for 15 seconds. Its Python client, given a key in an httpx client with the default
    timeouts, hangs up after 5.
    """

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


class McpRoute:
    def __init__(self, agents: Agents, pipeline: Pipeline) -> None:
        self._agents, self._pipeline = agents, pipeline
        self._manager: asyncio.Future[StreamableHTTPSessionManager] = asyncio.Future()
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK's own refusal does not name the limit.
        if int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY:
            error = {"code": _INVALID_REQUEST, "message": TOO_LARGE}
            refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 413)
            return await refusal(scope, receive, send)
        self._running = self._running or asyncio.create_task(self._run())
        manager = await asyncio.shield(self._manager)
        # On the 2025 revisions the SDK lets a call go on after its connection has closed.
        scope[_LEFT] = left = asyncio.Event()
        scope[_HEARTBEAT] = heartbeat = Heartbeat(send)

        async def watched_receive() -> Message:
            message = await receive()
            if message["type"] == "http.disconnect":
                left.set()
            return message

        try:
            await manager.handle_request(scope, watched_receive, heartbeat.send)
        finally:
            left.set()

    async def _run(self) -> None:
        await asyncio.to_thread(importlib.import_module, "tabwarden.server.mcp_server")
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from tabwarden.server.mcp_server import build_server

        manager = StreamableHTTPSessionManager(
            build_server(self._call), session_idle_timeout=_IDLE_SECONDS, max_request_body_size=MAX_BODY
        )
        async with manager.run():
            self._manager.set_result(manager)
            await asyncio.Future()

    async def _call(
        self, context: "Context", client: str | None, tool: str, arguments: dict[str, Any]
    ) -> Reply:
        request: Any = context.request
        agent = self._agents.named(unquote(request.headers.get(AGENT_HEADER, "")) or client)
        submitting = self._pipeline.submit(agent, tool, arguments, MAX_WAIT)
        beating = asyncio.create_task(request.scope[_HEARTBEAT].beat())
        try:
            outcome = await unless_abandoned(submitting, request.scope[_LEFT].wait())
        finally:
            beating.cancel()
        if outcome is None:
            return Reply(
                status="pending", text="The connection closed. Send the same call again to rejoin it."
            )
        return outcome.reply

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.gather(self._running, return_exceptions=True)
