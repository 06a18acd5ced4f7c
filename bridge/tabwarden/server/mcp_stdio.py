"""MCP over stdio: lists the tools itself, and forwards each call to whichever bridge is running then."""

from typing import Any

import httpx
from mcp.server.stdio import stdio_server

from tabwarden.client import explaining_failures, http_options, payload_of, tool_path
from tabwarden.errors import NoBridgeError, TabwardenError
from tabwarden.home import Home
from tabwarden.reply import Reply
from tabwarden.server.mcp_server import Context, build_server


async def serve_stdio(home: Home) -> None:
    clients: dict[tuple[str, str | None], httpx.AsyncClient] = {}

    async def forward(_: Context, agent: str | None, tool: str, arguments: dict[str, Any]) -> Reply:
        try:
            url = home.address().url
            if (url, agent) not in clients:
                clients[url, agent] = httpx.AsyncClient(**http_options(url, home.key("agent"), agent))
            with explaining_failures():
                response = await clients[url, agent].post(tool_path(tool), json=arguments)
            return Reply.model_validate(payload_of(response))
        except TabwardenError as error:
            return Reply(status="refused" if isinstance(error, NoBridgeError) else "unknown", text=str(error))

    server = build_server(forward)
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        for client in clients.values():
            await client.aclose()
