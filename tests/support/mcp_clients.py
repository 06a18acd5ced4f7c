"""The official MCP clients, with their default timeouts, over either transport and on either revision."""

import asyncio
import json
import os
import sys
import tempfile
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import MCP_DEFAULT_SSE_READ_TIMEOUT, MCP_DEFAULT_TIMEOUT

from tests.support import forks, needs
from tests.support.bridge import TABWARDEN, environment_for

_SDK_TIMEOUT = httpx2.Timeout(MCP_DEFAULT_TIMEOUT, read=MCP_DEFAULT_SSE_READ_TIMEOUT)


def _client(server, name, mode):
    return Client(server, mode=mode, client_info=types.Implementation(name=name, version="1"))


@contextmanager
def _stdio_command(home):
    """`tabwarden mcp`. With no browser it is a fork, and two `cat`s carry the client's pipes to it."""
    if needs.may_start_browser:
        yield [*TABWARDEN, "mcp"]
        return
    with tempfile.TemporaryDirectory() as folder:
        pipes = {name: f"{folder}/{name}" for name in ("stdin", "stdout")}
        for pipe in pipes.values():
            os.mkfifo(pipe)
        server = forks.Fork(forks.tabwarden, ["mcp"], env=environment_for(home), stderr=sys.stderr, **pipes)
        try:
            yield ["sh", "-c", 'cat "$1" & exec cat > "$0"', *pipes.values()]
            assert server.wait(30) == 0
        finally:
            server.kill()


@asynccontextmanager
async def over_stdio(home, name="mcp-test", mode="auto"):
    with _stdio_command(home) as (program, *arguments):
        server = StdioServerParameters(command=program, args=arguments, env=environment_for(home))
        async with _client(server, name, mode) as client:
            yield client


def browse_and_act(transport, where, name, mode, url, action):
    """A whole client, for a process of its own."""

    async def work():
        async with {"stdio": over_stdio, "http": over_http}[transport](*where, name, mode) as client:
            await client.call_tool("browse", {"url": url})
            await client.call_tool("act", action)

    asyncio.run(work())


@asynccontextmanager
async def over_http(url, key, name="mcp-test", mode="auto", timeout=_SDK_TIMEOUT):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=timeout, trust_env=False) as http,
        _client(streamable_http_client(f"{url}/mcp", http_client=http), name, mode) as client,
    ):
        yield client


def in_python(bridge, transport, name, mode):
    if transport == "stdio":
        return over_stdio(bridge.home, name, mode)
    # Whoever makes an httpx client just to send the key gets its 5 seconds, and not the SDK's own.
    timeout = {"http": _SDK_TIMEOUT, "plain-httpx": 5}[transport]
    return over_http(bridge.url, bridge.agent_key, name, mode, timeout)


class _TypeScriptClient:
    """As much of the Python client's interface as an agent needs."""

    def __init__(self, process):
        self._process = process

    async def _answer(self):
        line = await self._process.stdout.readline()
        assert line, "The TypeScript client ended. Its error is on stderr."
        return json.loads(line)

    async def start(self):
        greeting = await self._answer()
        self.protocol_version = greeting.pop("revision")
        self._tools = types.ListToolsResult.model_validate(greeting)
        return self

    async def list_tools(self):
        return self._tools

    async def call_tool(self, name, arguments):
        self._process.stdin.write(json.dumps({"name": name, "arguments": arguments}).encode() + b"\n")
        return types.CallToolResult.model_validate(await self._answer())


@asynccontextmanager
async def in_typescript(bridge, transport, name, mode):
    needs.node_modules()
    command, *args = [*TABWARDEN, "mcp"]
    server = {
        "stdio": {"command": command, "args": args},
        "http": {"url": f"{bridge.url}/mcp", "key": bridge.agent_key},
    }[transport]
    process = await asyncio.create_subprocess_exec(
        needs.program("node"),
        Path(__file__).with_name("typescript_client.js"),
        json.dumps({"name": name, "mode": mode, **server}),
        stdin=PIPE,
        stdout=PIPE,
        env=environment_for(bridge.home),
    )
    try:
        yield await _TypeScriptClient(process).start()
        process.stdin.close()
        assert await process.wait() == 0
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def text_of(result):
    [block] = result.content
    return block.text
