"""The official MCP client, over either transport and on either revision."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.support.bridge import TABWARDEN, environment_for


def _client(server, name, mode):
    return Client(server, mode=mode, client_info=types.Implementation(name=name, version="1"))


def over_stdio(home, name="mcp-test", mode="auto"):
    program, *arguments = [*TABWARDEN, "mcp"]
    return _client(
        StdioServerParameters(command=program, args=arguments, env=environment_for(home)), name, mode
    )


@asynccontextmanager
async def over_http(url, key, name="mcp-test", mode="auto"):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        _client(streamable_http_client(f"{url}/mcp", http_client=http), name, mode) as client,
    ):
        yield client


def text_of(result):
    [block] = result.content
    return block.text
