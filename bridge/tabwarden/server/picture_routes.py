"""The console's two ways to see a held tab: as a picture, and in the browser itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabwarden.calls.pictures import take_picture
from tabwarden.calls.view import View
from tabwarden.errors import CallError
from tabwarden.model import Model
from tabwarden.page.element import Element, parse_ref
from tabwarden.server.public_routes import parse
from tabwarden.server.requests import hub_of
from tabwarden.text import quote


class Pointed(Model):
    ref: str | None = None
    focus: bool = True
    """False leaves the keyboard where it is."""


def _held_view(request: Request) -> View:
    """Takes no turn in the tab: the operator's look must not queue behind an agent's call."""
    hub, tab_id = hub_of(request), request.path_params["tab_id"]
    if tab_id not in hub.browser.mirrors:
        raise HTTPException(404, f"Tab {tab_id} is closed, or nobody holds it. Open it in the console first.")
    return View(hub.browser.mirrors[tab_id], hub.agents.operator, hub.desk)


def _element(view: View, ref: str | None) -> Element | None:
    """None also for an element that has left the page."""
    if ref and parse_ref(ref) is None:
        raise HTTPException(400, f"{quote(ref)} is no ref. Give one such as e93.")
    return view.page.elements.get(parse_ref(ref or "") or 0)


@contextmanager
def _as_conflict() -> Iterator[None]:
    try:
        yield
    except CallError as error:
        raise HTTPException(409, str(error)) from None


async def show(request: Request) -> Response:
    pointed = await parse(request, Pointed)
    view = _held_view(request)
    element = None if hub_of(request).dialog_in(view.tab_id) else _element(view, pointed.ref)
    with _as_conflict():
        await view.mirror.request("activate", window=pointed.focus)
        if element:
            await view.mirror.request("highlight", target=view.mirror.address(element))
    return JSONResponse({"highlighted": element is not None})


async def picture(request: Request) -> Response:
    view = _held_view(request)
    if hub_of(request).dialog_in(view.tab_id):
        raise HTTPException(409, "A dialog is open, and the page draws nothing until it is answered.")
    with _as_conflict():
        if not view.mirror.turn.locked() or not view.page.top:
            await view.mirror.sync()
        taken = await take_picture(view, _element(view, request.query_params.get("ref")))
    return JSONResponse(taken.model_dump(include={"data", "width", "height", "box"}))


ROUTES = [
    Route("/api/tabs/{tab_id:int}/show", show, methods=["POST"]),
    Route("/api/tabs/{tab_id:int}/picture", picture),
]
