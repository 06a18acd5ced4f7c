"""What the HTTP routes share: reading a body, and running a tool for as long as its client stays."""

import asyncio
import codecs
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tabwarden.calls.agents import Agent
from tabwarden.calls.hub import Hub
from tabwarden.calls.pipeline import Pipeline
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.tools.registry import why_unknown

MAX_BODY = 4 * 1024 * 1024
TOO_LARGE = f"A request may hold {MAX_BODY >> 20} MB at most. Nothing was done: send less at a time."
MAX_NESTING = 200
"""Where pydantic's parser stops."""

T = TypeVar("T")


def hub_of(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


async def body_of(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, TOO_LARGE)
    return object_in(body)


def object_in(body: bytes | bytearray) -> dict[str, Any]:
    """Raises ValueError for anything but a JSON object. No body is an empty one."""
    if len(body) > MAX_BODY:
        raise ValueError(TOO_LARGE)
    try:
        parsed = from_json(body.removeprefix(codecs.BOM_UTF8).strip() or b"{}", allow_inf_nan=False)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", f"it nests deeper than {MAX_NESTING} levels")
        raise ValueError(f"The body is not valid JSON: {cause}.") from None
    if not isinstance(parsed, dict):
        raise ValueError('The body must be a JSON object, such as {"url": "example.org"}.')
    return parsed


def refusal_of(error: ValueError) -> Reply:
    return Reply(status="refused", reason="invalid", text=f"refused (invalid): {error}")


async def unless_abandoned(work: Coroutine[Any, Any, T], abandoned: Awaitable[object]) -> T | None:
    """A client that has left must stop counting as present, or its action would run unobserved."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(abandoned)
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        leaving.cancel()


def _seconds_to_wait(request: Request) -> float:
    try:
        seconds = float(request.query_params.get("wait", MAX_WAIT))
    except ValueError:
        seconds = -1
    if not seconds >= 0:
        raise ValueError(f"`wait` is a number of seconds, from 0 to {MAX_WAIT:g}.")
    return seconds


async def run_tool(request: Request, agent: Agent) -> Response:
    name = request.path_params["name"]
    if problem := why_unknown(name):
        raise HTTPException(404, problem)
    try:
        arguments, wait = await body_of(request), _seconds_to_wait(request)
    except ValueError as error:
        return JSONResponse(refusal_of(error).to_json())
    pipeline: Pipeline = request.app.state.pipeline
    reply = await unless_abandoned(pipeline.submit(agent, name, arguments, wait), request.receive())
    return JSONResponse(reply.to_json()) if reply else Response(status_code=499)
