"""MCP over streamable HTTP. The SDK starts with the first request, so a bridge that gets none never pays."""

import asyncio
import importlib
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from tabwarden.address import AGENT_HEADER
from tabwarden.calls.hub import Hub
from tabwarden.calls.pipeline import Pipeline
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.server.heartbeat import Heartbeat
from tabwarden.server.requests import MAX_BODY, TOO_LARGE, unless_abandoned

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from tabwarden.server.mcp_server import Context

_LEFT = "tabwarden.client_left"
_HEARTBEAT = "tabwarden.heartbeat"
_INVALID_REQUEST = -32600
_IDLE_SECONDS = 7 * 24 * 3600
"""The SDK would end a session after half an hour's silence, and its own clients do not start another."""


class McpRoute:
    def __init__(self, hub: Hub, pipeline: Pipeline) -> None:
        self._hub, self._pipeline = hub, pipeline
        self._manager: asyncio.Future[StreamableHTTPSessionManager] = asyncio.Future()
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK's own refusal does not name the limit.
        if int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY:
            refusal = {
                "jsonrpc": "2.0",
                "id": None,
                "error": {"code": _INVALID_REQUEST, "message": TOO_LARGE},
            }
            return await JSONResponse(refusal, 413)(scope, receive, send)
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
        agent = self._hub.agents.named(unquote(request.headers.get(AGENT_HEADER, "")) or client)
        submitting = self._pipeline.submit(agent, tool, arguments, MAX_WAIT)
        beating = asyncio.create_task(request.scope[_HEARTBEAT].beat())
        try:
            reply = await unless_abandoned(submitting, request.scope[_LEFT].wait())
        finally:
            beating.cancel()
        return reply or Reply(
            status="pending", text="The connection closed. Send the same call again to rejoin it."
        )

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.gather(self._running, return_exceptions=True)
