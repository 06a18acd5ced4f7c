"""The routes that programs may rely on: tools, approvals and the mode."""

import time
from typing import TypeVar
from urllib.parse import unquote

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.address import AGENT_HEADER
from tabwarden.calls import supervision
from tabwarden.errors import TabwardenError
from tabwarden.model import Model
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.server.requests import body_of, hub_of, run_tool
from tabwarden.text import inert

M = TypeVar("M", bound=Model)


class ModeChoice(Model):
    mode: Mode


async def parse(request: Request, model: type[M]) -> M:
    try:
        return model.model_validate(await body_of(request))
    except ValidationError as error:
        problem = error.errors()[0]
        raise HTTPException(400, inert(f"`{problem['loc'][0]}`: {problem['msg']}.")) from None
    except ValueError as error:
        raise HTTPException(400, str(error)) from None


async def call_tool(request: Request) -> Response:
    label = unquote(request.headers.get(AGENT_HEADER, ""))
    return await run_tool(request, hub_of(request).agents.named(label))


async def list_approvals(request: Request) -> Response:
    desk = hub_of(request).desk
    desk.polled_at = time.monotonic()
    return JSONResponse([card.to_json() for card in desk.cards])


async def decide(request: Request) -> Response:
    decision = await parse(request, Decision)
    try:
        hub_of(request).desk.decide(request.path_params["id"], decision)
    except LookupError as error:
        raise HTTPException(404, str(error)) from None
    except TabwardenError as error:
        raise HTTPException(400, str(error)) from None
    return JSONResponse({"id": request.path_params["id"], "decision": decision.decision})


async def set_mode(request: Request) -> Response:
    choice = await parse(request, ModeChoice)
    await supervision.set_mode(hub_of(request), choice.mode)
    return JSONResponse(choice.to_json())


ROUTES = [
    Route("/api/tools/{name}", call_tool, methods=["POST"]),
    Route("/api/approvals", list_approvals),
    Route("/api/approvals/{id}", decide, methods=["POST"]),
    Route("/api/mode", set_mode, methods=["PUT"]),
]
