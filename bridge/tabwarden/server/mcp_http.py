"""MCP over streamable HTTP. The SDK starts with the first request, so a bridge that gets none never pays."""

import asyncio
import importlib
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from starlette.types import Message, Receive, Scope, Send

from tabwarden.calls.hub import Hub
from tabwarden.calls.pipeline import Pipeline
from tabwarden.client import AGENT_HEADER
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.server.requests import unless_abandoned

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from tabwarden.server.mcp_server import Context

_LEFT = "tabwarden.client_left"


class McpRoute:
    def __init__(self, hub: Hub, pipeline: Pipeline) -> None:
        self._hub, self._pipeline = hub, pipeline
        self._manager: asyncio.Future[StreamableHTTPSessionManager] = asyncio.Future()
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._running = self._running or asyncio.create_task(self._run())
        manager = await asyncio.shield(self._manager)
        # On the 2025 revisions the SDK lets a call go on after its connection has closed.
        scope[_LEFT] = left = asyncio.Event()

        async def watched_receive() -> Message:
            message = await receive()
            if message["type"] == "http.disconnect":
                left.set()
            return message

        try:
            await manager.handle_request(scope, watched_receive, send)
        finally:
            left.set()

    async def _run(self) -> None:
        await asyncio.to_thread(importlib.import_module, "tabwarden.server.mcp_server")
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from tabwarden.server.mcp_server import build_server

        manager = StreamableHTTPSessionManager(build_server(self._call))
        async with manager.run():
            self._manager.set_result(manager)
            await asyncio.Future()

    async def _call(
        self, context: "Context", client: str | None, tool: str, arguments: dict[str, Any]
    ) -> Reply:
        request: Any = context.request
        agent = self._hub.agents.named(unquote(request.headers.get(AGENT_HEADER, "")) or client)
        submitting = self._pipeline.submit(agent, tool, arguments, MAX_WAIT)
        reply = await unless_abandoned(submitting, request.scope[_LEFT].wait())
        return reply or Reply(
            status="pending", text="The connection closed. Send the same call again to rejoin it."
        )

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.gather(self._running, return_exceptions=True)
