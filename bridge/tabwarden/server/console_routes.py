"""The routes that only the console uses. They may change in any release."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.calls.hub import Hub
from tabwarden.server.requests import hub_of, run_tool, unless_abandoned
from tabwarden.session.events import CAUGHT_UP
from tabwarden.tools.registry import listing


async def _send_events(socket: WebSocket, hub: Hub) -> None:
    recorder = hub.recorder
    with recorder.feed() as feed:
        # Selected with no await in between, so that no event is missed or sent twice.
        pages = [recorder.journal.page_at(tab_id, recorder.seq) for tab_id in hub.browser.mirrors]
        for past in [recorder.journal.history(), *pages, recorder.unwritten]:
            for event in past:
                await socket.send_text(event.decode())
        await socket.send_text(CAUGHT_UP)
        while live := await feed.get():
            await socket.send_text(live.decode())
    await socket.close(reason="The console fell too far behind.")


async def stream_events(socket: WebSocket) -> None:
    await socket.accept()
    hub: Hub = socket.app.state.hub
    hub.desk.consoles += 1
    try:
        await unless_abandoned(_send_events(socket, hub), socket.receive())
    except WebSocketDisconnect:
        return
    finally:
        hub.desk.consoles -= 1


async def past_page(request: Request) -> Response:
    seq = request.query_params.get("at", "")
    if not seq.isdecimal():
        raise HTTPException(400, "`at` is the number of an event.")
    patches = hub_of(request).recorder.journal.page_at(request.path_params["tab_id"], int(seq))
    return Response(b"[" + b",".join(patches) + b"]", media_type="application/json")


async def list_tools(_: Request) -> Response:
    return JSONResponse(listing())


async def call_as_operator(request: Request) -> Response:
    return await run_tool(request, hub_of(request).agents.operator)


ROUTES = [
    WebSocketRoute("/api/events", stream_events),
    Route("/api/pages/{tab_id:int}", past_page),
    Route("/api/operator/tools", list_tools),
    Route("/api/operator/tools/{name}", call_as_operator, methods=["POST"]),
]
