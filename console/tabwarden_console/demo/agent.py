"""The demo's agent is an ordinary MCP client: it has the agent's key, and reads only the replies' text."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from tabwarden.errors import TabwardenError
from tabwarden.reply import MAX_WAIT

NAME = "demo-agent"

_PAGE_CONTENT = re.compile(r"<page-content>.*?</page-content>", re.DOTALL)
_CALL_TO_WAIT = re.compile(r'wait \{"ticket": "(\w+)"\}')


class Stopped(TabwardenError):
    """A call did not go through. The message is its reply."""


class Agent:
    def __init__(self, client: Client, pause: float) -> None:
        self._client, self._pause = client, pause

    async def linger(self, beats: float = 1) -> None:
        """Gives a person the time to read the screen."""
        await asyncio.sleep(beats * self._pause)

    async def call(self, tool: str, **arguments: object) -> str:
        """The reply's text, once the operator has decided."""
        text = await self._call_once(tool, arguments)
        while text.startswith("pending"):
            text = await self._call_once("wait", {"ticket": ticket_in(text)})
        return text

    async def _call_once(self, tool: str, arguments: dict[str, object]) -> str:
        result = await self._client.call_tool(tool, arguments)
        text = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
        if result.is_error:
            raise Stopped(text)
        return text


def ticket_in(reply: str) -> str | None:
    """The ticket that a reply says to wait on."""
    match = _CALL_TO_WAIT.search(_PAGE_CONTENT.sub("", reply))
    return match[1] if match else None


@asynccontextmanager
async def connected(url: str, key: str, *, pause: float) -> AsyncIterator[Agent]:
    headers = {"Authorization": f"Bearer {key}"}
    identity = types.Implementation(name=NAME, version=version("tabwarden"))
    async with (
        httpx2.AsyncClient(headers=headers, timeout=MAX_WAIT + 10, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), client_info=identity) as client,
    ):
        yield Agent(client, pause)
