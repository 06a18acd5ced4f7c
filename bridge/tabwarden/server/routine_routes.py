"""The routes by which routines are run and taught. They may change in any release."""

import asyncio
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.calls.pipeline import Pipeline
from tabwarden.replay.manager import ReplayManager
from tabwarden.routines.requests import POLL_SECONDS, LessonRequest, RunRequest
from tabwarden.routines.service import Routines
from tabwarden.routines.teaching import Teaching
from tabwarden.server.requests import as_conflict, parse
from tabwarden.supervision.agents import Agents, OwnMode


@dataclass
class RoutineRoutes:
    _agents: Agents
    _pipeline: Pipeline
    _replays: ReplayManager
    _routines: Routines
    _teaching: Teaching

    @property
    def routes(self) -> list[Route]:
        return [
            Route("/api/routines/calls", self.call, methods=["POST"]),
            Route("/api/routines/lesson", self.teach, methods=["POST"]),
            Route("/api/routines/lesson", self.lesson),
            Route("/api/routines/lesson", self.end_lesson, methods=["DELETE"]),
        ]

    async def call(self, request: Request) -> Response:
        """As the replay's agent, since the operator's own calls would meet no plan."""
        wanted, agent = await parse(request, RunRequest), self._agents.replay
        self._agents.join(agent)
        if wanted.tool == "routines":
            if self._routines.is_running(agent) or self._replays.is_running:
                raise HTTPException(
                    409, "Another run or replay is under way in this bridge. Wait for it to end."
                )
            with as_conflict():
                await self._replays.require_browser()
            agent.own_mode = OwnMode(wanted.mode) if wanted.mode else None
        outcome = await self._pipeline.submit(agent, wanted.tool, wanted.arguments, POLL_SECONDS)
        return JSONResponse(outcome.reply.to_json())

    async def teach(self, request: Request) -> Response:
        with as_conflict():
            await self._replays.require_browser()
            await self._teaching.begin(await parse(request, LessonRequest))
        return await self.lesson(request)

    async def lesson(self, _: Request) -> Response:
        if not (state := self._teaching.state):
            raise HTTPException(404, "No job is being taught.")
        return JSONResponse(state.to_json())

    async def end_lesson(self, request: Request) -> Response:
        await asyncio.shield(self._teaching.end(is_dropped="drop" in request.query_params))
        return await self.lesson(request)
