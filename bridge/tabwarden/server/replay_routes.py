"""The routes by which the console and `tabwarden replay` drive a replay. They may change in any release."""

import asyncio
from contextlib import suppress

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.errors import TabwardenError
from tabwarden.replay.manager import ReplayManager
from tabwarden.replay.progress import ReplayCommand, ReplayRequest
from tabwarden.server.public_routes import parse
from tabwarden.server.requests import unless_abandoned

_POLL_SECONDS = 20


def _director(request: Request) -> ReplayManager:
    director: ReplayManager = request.app.state.director
    return director


async def start(request: Request) -> Response:
    try:
        # A long recording's flow is past the limit that other requests have.
        await _director(request).start(ReplayRequest.model_validate_json(await request.body()))
    except ValidationError:
        raise HTTPException(
            400, "The bridge cannot read this flow. Restart it, if it is an older version."
        ) from None
    except TabwardenError as error:
        raise HTTPException(409, str(error)) from None
    return JSONResponse({})


async def command(request: Request) -> Response:
    try:
        await _director(request).command(await parse(request, ReplayCommand))
    except TabwardenError as error:
        raise HTTPException(409, str(error)) from None
    return JSONResponse({})


async def follow(request: Request) -> Response:
    """Null if nothing changes for a while."""
    after = request.query_params.get("after", "0")
    if not after.isdecimal():
        raise HTTPException(400, "`after` is the version of the progress that you last had.")
    news = await unless_abandoned(_director(request).news(int(after)), _given_up(request))
    return JSONResponse(news and {"progress": news[0].to_json(), "total": news[1]})


async def _given_up(request: Request) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_POLL_SECONDS):
            while (await request.receive())["type"] != "http.disconnect":
                pass


ROUTES = [
    Route("/api/replay", start, methods=["POST"]),
    Route("/api/replay", follow),
    Route("/api/replay/commands", command, methods=["POST"]),
]
