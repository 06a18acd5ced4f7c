"""The console's routes for pausing, grants and agents. They may change in any release."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.calls import supervision
from tabwarden.console_models import AgentOrder
from tabwarden.errors import CallError, TabwardenError
from tabwarden.model import Model
from tabwarden.server.public_routes import parse
from tabwarden.server.requests import hub_of
from tabwarden.text import quote


class Pause(Model):
    paused: bool


async def pause(request: Request) -> Response:
    order = await parse(request, Pause)
    await supervision.set_paused(hub_of(request), order.paused)
    return JSONResponse(order.to_json())


async def list_grants(request: Request) -> Response:
    return JSONResponse([grant.to_json() for grant in hub_of(request).desk.rulebook.grants])


async def revoke_grant(request: Request) -> Response:
    try:
        if not hub_of(request).desk.rulebook.revoke(request.path_params["id"]):
            raise HTTPException(404, "There is no such grant. It may have been revoked already.")
    except TabwardenError as error:
        raise HTTPException(409, str(error)) from None
    return JSONResponse({})


async def manage_agent(request: Request) -> Response:
    hub, order = hub_of(request), await parse(request, AgentOrder)
    agent = next((agent for agent in hub.agents.all if agent.name == order.agent), None)
    if agent is None:
        raise HTTPException(404, f"No agent named {quote(order.agent)} has called yet.")
    try:
        if order.cut_off is not None:
            await supervision.set_cut_off(hub, agent, order.cut_off)
        if order.share is not None:
            await supervision.share_tab(hub, agent, order.share)
        if order.take_back is not None:
            await supervision.take_back_tab(hub, agent, order.take_back)
    except CallError as error:
        raise HTTPException(409, str(error)) from None
    return JSONResponse({"agent": agent.name, "tabs": sorted(agent.tabs), "cutOff": agent.cut_off})


ROUTES = [
    Route("/api/pause", pause, methods=["PUT"]),
    Route("/api/grants", list_grants),
    Route("/api/grants/{id}", revoke_grant, methods=["DELETE"]),
    Route("/api/agents", manage_agent, methods=["POST"]),
]
