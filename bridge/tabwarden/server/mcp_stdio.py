"""MCP over stdio: lists the tools itself, and forwards each call to whichever bridge is running then."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import httpx
from mcp.server.stdio import stdio_server

from tabwarden.client import (
    AGENT_HEADER,
    explaining_failures,
    http_options,
    is_from_bridge,
    payload_of,
)
from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home
from tabwarden.reply import Reply
from tabwarden.server.mcp_server import Context, build_server
from tabwarden.wire import tool_path


class _Forwarder:
    """Holds a name on the running bridge, and takes one anew when another bridge has started."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._http: httpx.AsyncClient | None = None
        self._presence: asyncio.Task[None] | None = None
        self._connecting = asyncio.Lock()

    async def _connected(self, label: str | None) -> httpx.AsyncClient:
        async with self._connecting:
            if not (self._http and self._presence and not self._presence.done()):
                await self.close()
                self._http = http = httpx.AsyncClient(
                    **http_options(self._home.address().url, self._home.key("agent"), label)
                )
                response = await http.send(
                    http.build_request("GET", "/api/presence", timeout=None), stream=True
                )
                if response.is_error or not is_from_bridge(response):
                    await response.aread()
                    payload_of(response)
                lines = response.aiter_lines()
                http.headers[AGENT_HEADER] = await anext(lines)
                self._presence = asyncio.create_task(_until_it_ends(lines))
            return self._http

    async def forward(self, _: Context, label: str | None, tool: str, arguments: dict[str, Any]) -> Reply:
        try:
            with explaining_failures():
                response = await (await self._connected(label)).post(tool_path(tool), json=arguments)
            return Reply.model_validate(payload_of(response))
        except TabwardenError as error:
            return Reply(status="refused" if isinstance(error, NoBridgeError) else "unknown", text=str(error))

    async def close(self) -> None:
        if self._presence:
            self._presence.cancel()
        if self._http:
            await self._http.aclose()
        self._http = self._presence = None


async def _until_it_ends(lines: AsyncIterator[str]) -> None:
    with suppress(httpx.HTTPError):
        await anext(lines, None)


async def serve_stdio(home: Home) -> None:
    forwarder = _Forwarder(home)
    server = build_server(forwarder.forward)
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await forwarder.close()
