"""Gives a running client a name of its own, for as long as it keeps this request open."""

import asyncio
from collections.abc import AsyncIterator
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from tabwarden.client import AGENT_HEADER
from tabwarden.server.requests import hub_of


async def claim_name(request: Request) -> Response:
    async def hold() -> AsyncIterator[str]:
        agent = hub_of(request).agents.first_free(unquote(request.headers.get(AGENT_HEADER, "")))
        agent.present = True
        try:
            yield f"{quote(agent.name)}\n"
            await asyncio.Future()
        finally:
            agent.present = False

    return StreamingResponse(hold(), media_type="text/plain")


ROUTES = [Route("/api/presence", claim_name)]
