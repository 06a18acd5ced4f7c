"""The socket over which `tabwarden mcp` sends its client's calls. It may change in any release.

While it is open, its agent has a name of its own. Each message starts with a call's number. A tool and
its arguments follow to start the call, nothing to give it up, and the reply in answer.
"""

import asyncio
from contextlib import suppress
from urllib.parse import unquote

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.address import AGENT_HEADER
from tabwarden.calls.agents import Agent
from tabwarden.calls.hub import Hub
from tabwarden.calls.pipeline import Pipeline
from tabwarden.reply import MAX_WAIT
from tabwarden.server.requests import object_in, refusal_of

FORWARDING_PATH = "/api/forwarding"


async def _answer(socket: WebSocket, agent: Agent, number: str, call: str) -> None:
    pipeline: Pipeline = socket.app.state.pipeline
    tool, _, body = call.partition(" ")
    try:
        arguments = object_in(body.encode())
    except ValueError as error:
        reply = refusal_of(error)
    else:
        reply = await pipeline.submit(agent, tool, arguments, MAX_WAIT)
    answer = reply.model_dump_json(include={"status", "text", "image"})
    with suppress(RuntimeError, WebSocketDisconnect):
        await socket.send_text(f"{number} {answer}")


async def take_calls(socket: WebSocket) -> None:
    hub: Hub = socket.app.state.hub
    await socket.accept()
    agent = hub.agents.first_free(unquote(socket.headers.get(AGENT_HEADER, "")))
    agent.present = True
    calls: dict[str, asyncio.Task[None]] = {}
    try:
        async for message in socket.iter_text():
            number, _, call = message.partition(" ")
            if given_up := calls.get(number):
                given_up.cancel()
            calls = {key: task for key, task in calls.items() if not task.done()}
            if call:
                calls[number] = asyncio.create_task(_answer(socket, agent, number, call))
    finally:
        # A client that has left must stop counting as present, or its action would run unobserved.
        agent.present = False
        for task in calls.values():
            task.cancel()


ROUTES = [WebSocketRoute(FORWARDING_PATH, take_calls)]
