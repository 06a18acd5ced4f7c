"""MCP over stdio: lists the tools itself, and forwards each call to whichever bridge is running then."""

import asyncio
import itertools
import json
from contextlib import aclosing, suppress
from typing import Any

from mcp.server.stdio import stdio_server
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from tabwarden.address import FORWARDING_PATH
from tabwarden.client.http import open_socket
from tabwarden.client.transport import TIMEOUT, Endpoint, stopped_answering
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.reply import Reply
from tabwarden.server.mcp_server import Context, build_server


class _CallSocket:
    """One socket to one bridge, shared by the calls that are under way."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self._numbers = map(str, itertools.count(1))
        self._awaited: dict[str, asyncio.Future[Reply]] = {}
        self.listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        try:
            while True:
                number, _, answer = (await self.socket.recv(decode=True)).partition(" ")
                if (reply := self._awaited.get(number)) and not reply.done():
                    reply.set_result(Reply.model_validate_json(answer))
        except ConnectionClosed as error:
            for reply in self._awaited.values():
                if not reply.done():
                    reply.set_exception(error)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Reply:
        number = next(self._numbers)
        self._awaited[number] = reply = asyncio.Future[Reply]()
        try:
            async with asyncio.timeout(TIMEOUT):
                await self.socket.send(f"{number} {tool} {json.dumps(arguments, ensure_ascii=False)}")
                return await reply
        except (ConnectionClosed, TimeoutError) as error:
            raise stopped_answering(error) from None
        finally:
            del self._awaited[number]
            if reply.cancelled() or not reply.done():
                # The SDK cancels a handler again at each wait, so this must not depend on one.
                await asyncio.shield(self._give_up(number))

    async def _give_up(self, number: str) -> None:
        with suppress(ConnectionClosed):
            await self.socket.send(number)


class _Forwarder:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._calls: _CallSocket | None = None
        self._connecting = asyncio.Lock()

    async def forward(self, _: Context, label: str | None, tool: str, arguments: dict[str, Any]) -> Reply:
        try:
            async with self._connecting:
                if not self._calls or self._calls.listening.done():
                    endpoint = Endpoint.of_agent(self._home, agent=label)
                    socket = await open_socket(endpoint, FORWARDING_PATH, ping_interval=None)
                    self._calls = _CallSocket(socket)
        except TabwardenError as error:
            return Reply(status="refused", text=str(error))
        try:
            return await self._calls.call(tool, arguments)
        except TabwardenError as error:
            return Reply(status="unknown", text=str(error))

    async def aclose(self) -> None:
        if self._calls:
            await self._calls.socket.close()


async def serve_stdio(home: Home) -> None:
    async with aclosing(_Forwarder(home)) as forwarder, stdio_server() as (incoming, outgoing):
        server = build_server(forwarder.forward)
        await server.run(incoming, outgoing, server.create_initialization_options())
