"""The routes by which the console and `tabwarden replay` drive a replay. They may change in any release."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.replay.manager import ReplayManager
from tabwarden.replay.progress import ReplayCommand, ReplayRequest
from tabwarden.server.requests import as_conflict, parse, unless_abandoned

_POLL_SECONDS = 20


@dataclass
class ReplayRoutes:
    _replays: ReplayManager

    @property
    def routes(self) -> list[Route]:
        return [
            Route("/api/replay", self.start, methods=["POST"]),
            Route("/api/replay", self.follow),
            Route("/api/replay/commands", self.command, methods=["POST"]),
        ]

    async def start(self, request: Request) -> Response:
        try:
            # A long recording's flow is past the limit that other requests have.
            wanted = ReplayRequest.model_validate_json(await request.body())
        except ValidationError:
            raise HTTPException(
                400, "The bridge cannot read this flow. Restart it, if it is an older version."
            ) from None
        with as_conflict():
            await self._replays.start(wanted)
        return JSONResponse({})

    async def command(self, request: Request) -> Response:
        with as_conflict():
            await self._replays.command(await parse(request, ReplayCommand))
        return JSONResponse({})

    async def follow(self, request: Request) -> Response:
        """Null if nothing changes for a while."""
        after = request.query_params.get("after", "0")
        if not after.isdecimal():
            raise HTTPException(400, "`after` is the version of the progress that you last had.")
        update = await unless_abandoned(self._replays.progress_after(int(after)), _given_up(request))
        return JSONResponse(update and {"progress": update[0].to_json(), "total": update[1]})


async def _given_up(request: Request) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_POLL_SECONDS):
            while (await request.receive())["type"] != "http.disconnect":
                pass
