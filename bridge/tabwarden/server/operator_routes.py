"""The routes by which the operator decides: cards, the mode, pausing, grants and agents."""

import time
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.console_models import AgentOrder
from tabwarden.errors import TabwardenError
from tabwarden.model import Model
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.server.requests import as_conflict, parse
from tabwarden.supervision.agents import Agents
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.policy_store import PolicyStore
from tabwarden.supervision.supervisor import Supervisor
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.text import quote


class ModeChoice(Model):
    mode: Mode


class PauseChoice(Model):
    paused: bool


@dataclass
class OperatorRoutes:
    _approvals: Approvals
    _supervisor: Supervisor
    _store: PolicyStore
    _agents: Agents
    _access: TabAccess

    @property
    def routes(self) -> list[Route]:
        """The first three are public. The others are the console's, and may change in any release."""
        return [
            Route("/api/approvals", self.list_approvals),
            Route("/api/approvals/{id}", self.decide, methods=["POST"]),
            Route("/api/mode", self.set_mode, methods=["PUT"]),
            Route("/api/pause", self.pause, methods=["PUT"]),
            Route("/api/grants", self.list_grants),
            Route("/api/grants/{id}", self.revoke_grant, methods=["DELETE"]),
            Route("/api/agents", self.manage_agent, methods=["POST"]),
        ]

    async def list_approvals(self, _: Request) -> Response:
        self._approvals.polled_at = time.monotonic()
        return JSONResponse([card.to_json() for card in self._approvals.cards])

    async def decide(self, request: Request) -> Response:
        decision = await parse(request, Decision)
        try:
            self._approvals.decide(request.path_params["id"], decision)
        except LookupError as error:
            raise HTTPException(404, str(error)) from None
        except TabwardenError as error:
            raise HTTPException(400, str(error)) from None
        return JSONResponse({"id": request.path_params["id"], "decision": decision.decision})

    async def set_mode(self, request: Request) -> Response:
        choice = await parse(request, ModeChoice)
        await self._supervisor.set_mode(choice.mode)
        return JSONResponse(choice.to_json())

    async def pause(self, request: Request) -> Response:
        choice = await parse(request, PauseChoice)
        await self._supervisor.set_paused(choice.paused)
        return JSONResponse(choice.to_json())

    async def list_grants(self, _: Request) -> Response:
        return JSONResponse([grant.to_json() for grant in self._store.grants])

    async def revoke_grant(self, request: Request) -> Response:
        with as_conflict():
            if not self._store.revoke(request.path_params["id"]):
                raise HTTPException(404, "There is no such grant. It may have been revoked already.")
        return JSONResponse({})

    async def manage_agent(self, request: Request) -> Response:
        order = await parse(request, AgentOrder)
        agent = next((agent for agent in self._agents.all if agent.name == order.agent), None)
        if agent is None:
            raise HTTPException(404, f"No agent named {quote(order.agent)} has called yet.")
        with as_conflict():
            if order.cut_off is not None:
                await self._supervisor.set_cut_off(agent, order.cut_off)
            if order.tell:
                agent.words.append(f"The operator says: {quote(order.tell, None)}")
            if order.end_plan:
                self._supervisor.end_plan(agent)
            if order.share is not None:
                await self._supervisor.share_tab(agent, order.share)
            if order.take_back is not None:
                await self._supervisor.take_back(agent, {order.take_back})
        tabs = sorted(self._access.tabs_of(agent))
        return JSONResponse({"agent": agent.name, "tabs": tabs, "cutOff": agent.cut_off})
