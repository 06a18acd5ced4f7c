"""The routes that call tools: over HTTP, and over the socket of `tabwarden mcp`."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.address import AGENT_HEADER, FORWARDING_PATH
from tabwarden.calls.outcome import outcome_of
from tabwarden.calls.pipeline import Pipeline
from tabwarden.errors import Refused
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.server.requests import body_of, object_in, unless_abandoned
from tabwarden.supervision.agents import Agent, Agents
from tabwarden.tools.registry import listing, why_unknown


def _seconds_to_wait(request: Request) -> float:
    try:
        seconds = float(request.query_params.get("wait", MAX_WAIT))
    except ValueError:
        seconds = -1
    if not seconds >= 0:
        raise ValueError(f"`wait` is a number of seconds, from 0 to {MAX_WAIT:g}.")
    return seconds


def _refusal(error: ValueError) -> Reply:
    return outcome_of(Refused("invalid", str(error))).reply


@dataclass
class ToolRoutes:
    _agents: Agents
    _pipeline: Pipeline

    @property
    def routes(self) -> list[BaseRoute]:
        """Only the first is public. The others may change in any release."""
        return [
            Route("/api/tools/{name}", self.call_as_agent, methods=["POST"]),
            Route("/api/operator/tools", self.list_tools),
            Route("/api/operator/tools/{name}", self.call_as_operator, methods=["POST"]),
            WebSocketRoute(FORWARDING_PATH, self.take_forwarded_calls),
        ]

    async def list_tools(self, _: Request) -> Response:
        return JSONResponse(listing())

    async def call_as_agent(self, request: Request) -> Response:
        return await self._call(request, self._agents.named(unquote(request.headers.get(AGENT_HEADER, ""))))

    async def call_as_operator(self, request: Request) -> Response:
        return await self._call(request, self._agents.operator)

    async def _call(self, request: Request, agent: Agent) -> Response:
        name = request.path_params["name"]
        if problem := why_unknown(name):
            raise HTTPException(404, problem)
        try:
            arguments, wait = await body_of(request), _seconds_to_wait(request)
        except ValueError as error:
            return JSONResponse(_refusal(error).to_json())
        outcome = await unless_abandoned(
            self._pipeline.submit(agent, name, arguments, wait), request.receive()
        )
        return JSONResponse(outcome.reply.to_json()) if outcome else Response(status_code=499)

    async def take_forwarded_calls(self, socket: WebSocket) -> None:
        """While the socket is open, its agent has a name of its own.

        Each message starts with a call's number. A tool and its arguments follow to start the call,
        nothing to give it up, and the reply in answer.
        """
        await socket.accept()
        agent = self._agents.first_free(unquote(socket.headers.get(AGENT_HEADER, "")))
        agent.present = True
        calls: dict[str, asyncio.Task[None]] = {}
        try:
            async for message in socket.iter_text():
                number, _, call = message.partition(" ")
                if given_up := calls.get(number):
                    given_up.cancel()
                calls = {key: task for key, task in calls.items() if not task.done()}
                if call:
                    calls[number] = asyncio.create_task(self._answer(socket, agent, number, call))
        finally:
            # A client that has left must stop counting as present, or its action would run unobserved.
            agent.present = False
            for task in calls.values():
                task.cancel()

    async def _answer(self, socket: WebSocket, agent: Agent, number: str, call: str) -> None:
        tool, _, body = call.partition(" ")
        try:
            arguments = object_in(body.encode())
        except ValueError as error:
            reply = _refusal(error)
        else:
            reply = (await self._pipeline.submit(agent, tool, arguments, MAX_WAIT)).reply
        answer = reply.model_dump_json(include={"status", "text", "image"})
        with suppress(RuntimeError, WebSocketDisconnect):
            await socket.send_text(f"{number} {answer}")
