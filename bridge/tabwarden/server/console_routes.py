"""The console's routes for events, past pages and pictures. They may change in any release."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabwarden.browser.tabs import Browser
from tabwarden.calls.view import View
from tabwarden.model import Model
from tabwarden.page.element import Element, parse_ref
from tabwarden.protocol.commands import ActivateTab, Highlight
from tabwarden.server.requests import as_conflict, parse, unless_abandoned
from tabwarden.session.events import CAUGHT_UP
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.dialogs import Dialogs
from tabwarden.supervision.gate import Permissions
from tabwarden.text import quote


class ShowRequest(Model):
    ref: str | None = None
    focus: bool = True
    """False leaves the keyboard where it is."""


def _element(view: View, ref: str | None) -> Element | None:
    """None also for an element that has left the page."""
    if ref and parse_ref(ref) is None:
        raise HTTPException(400, f"{quote(ref)} is no ref. Give one such as e93.")
    return view.page.elements.get(parse_ref(ref or "") or 0)


@dataclass
class ConsoleRoutes:
    _recorder: Recorder
    _browser: Browser
    _approvals: Approvals
    _dialogs: Dialogs
    _operator: Permissions

    @property
    def routes(self) -> list[BaseRoute]:
        return [
            WebSocketRoute("/api/events", self.stream_events),
            Route("/api/pages/{tab_id:int}", self.past_page),
            Route("/api/tabs/{tab_id:int}/show", self.show, methods=["POST"]),
            Route("/api/tabs/{tab_id:int}/picture", self.picture),
        ]

    async def stream_events(self, socket: WebSocket) -> None:
        await socket.accept()
        self._approvals.consoles += 1
        try:
            await unless_abandoned(self._send_events(socket), socket.receive())
        except WebSocketDisconnect:
            return
        finally:
            self._approvals.consoles -= 1

    async def _send_events(self, socket: WebSocket) -> None:
        recorder = self._recorder
        with recorder.feed() as feed:
            # Selected with no await in between, so that no event is missed or sent twice.
            for event in recorder.past(self._browser.mirrors):
                await socket.send_text(event.decode())
            await socket.send_text(CAUGHT_UP)
            while live := await feed.get():
                await socket.send_text(live.decode())
        await socket.close(reason="The console fell too far behind.")

    async def past_page(self, request: Request) -> Response:
        seq = request.query_params.get("at", "")
        if not seq.isdecimal():
            raise HTTPException(400, "`at` is the number of an event.")
        patches = self._recorder.journal.page_at(request.path_params["tab_id"], int(seq))
        return Response(b"[" + b",".join(patches) + b"]", media_type="application/json")

    def _view(self, request: Request) -> View:
        """Takes no lock: the operator's look must not queue behind an agent's call."""
        tab_id = request.path_params["tab_id"]
        if tab_id not in self._browser.mirrors:
            raise HTTPException(
                404, f"Tab {tab_id} is closed, or nobody holds it. Open it in the console first."
            )
        return View(self._browser.mirrors[tab_id], self._operator)

    async def show(self, request: Request) -> Response:
        wanted = await parse(request, ShowRequest)
        view = self._view(request)
        element = None if view.tab_id in self._dialogs else _element(view, wanted.ref)
        with as_conflict():
            await view.mirror.send(ActivateTab(window=wanted.focus))
            if element:
                await view.mirror.send(Highlight(target=view.mirror.address_of(element)))
        return JSONResponse({"highlighted": element is not None})

    async def picture(self, request: Request) -> Response:
        view = self._view(request)
        if view.tab_id in self._dialogs:
            raise HTTPException(409, "A dialog is open, and the page draws nothing until it is answered.")
        with as_conflict():
            if not view.mirror.lock.locked() or not view.page.top:
                await view.mirror.sync()
            taken = await view.picture(_element(view, request.query_params.get("ref")))
        return JSONResponse(taken.model_dump(include={"data", "width", "height", "box"}))
