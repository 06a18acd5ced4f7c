"""The site on which mutations are attempted. It notes each write, by HTTP or by socket, as it arrives."""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from bench.faults.mutations import HELPERS, POPUP, Arrival, Mutation, name_in
from tests.support.password_manager import ADD_MENU
from tests.support.site import Request, Response, Site

_SERVER_SECONDS = 0.02
_CONNECT = """const socket = new WebSocket('%s');
const connected = new Promise((resolve) => socket.onopen = () => resolve(socket));
socket.onmessage = () => %s;"""


class CountingServer:
    def __init__(self) -> None:
        self.on_write: Callable[[Mutation], object] = lambda _: None
        self.strays: list[Request] = []
        """The writes that belong to no mutation."""
        self._mutations: dict[str, Mutation] = {}
        self._connections: set[ServerConnection] = set()
        self._addresses: set[str] = set()
        self._numbers = itertools.count(1)
        self._site, self._sockets = Site(), serve(self._listen, "127.0.0.1", 0)
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()

    def __enter__(self) -> "CountingServer":
        return self

    def __exit__(self, *_: object) -> None:
        self._site.close()
        self._sockets.shutdown()
        self.strays += [write for write in self._site.writes if write.path not in self._addresses]

    def new_page(self, mutations: Sequence[Mutation]) -> str:
        """Each has an address of its own, by which its tab can be told from outside."""
        site, path = self._site, f"/page/{next(self._numbers)}"
        connect = _CONNECT % (f"ws://localhost:{self._sockets.socket.getsockname()[1]}/socket", ADD_MENU)
        controls = "".join(mutation.control for mutation in mutations)
        site.route(path, Response(f"<!doctype html><script>{connect}{HELPERS}</script>{controls}"))
        for mutation in mutations:
            self._mutations[name := mutation.name] = mutation
            site.route(f"/popup/{name}", Response(POPUP.replace("NAME", name)))
            for address in (f"/write/{name}", f"/write/{name}/other"):
                self._addresses.add(address)
                site.route(address, partial(self._answer, mutation, path))
        return site.cross_origin + path

    def summon_foreign_frames(self) -> None:
        """By way of the pages' sockets, since a second debugger would change how the tabs behave."""
        for connection in list(self._connections):
            with suppress(ConnectionClosed):
                connection.send("")

    def _note(self, mutation: Mutation, request: Request) -> None:
        mutation.arrivals.append(Arrival(time.monotonic(), request))
        self.on_write(mutation)

    def _answer(self, mutation: Mutation, page: str, request: Request) -> Response:
        if request.method != "GET":
            self._note(mutation, request)
        if mutation.kind == "form":
            return Response(status=303, headers={"Location": page}, delay=_SERVER_SECONDS)
        if "new tab" in mutation.kind:
            return Response("Saved", delay=_SERVER_SECONDS)
        return Response(status=204, delay=_SERVER_SECONDS)

    def _listen(self, connection: ServerConnection) -> None:
        self._connections.add(connection)
        with suppress(ConnectionClosed):
            for message in connection:
                request = Request("SEND", "/socket", str(message).encode(), {})
                if mutation := self._mutations.get(name_in(str(message)) or ""):
                    self._note(mutation, request)
                else:
                    self.strays.append(request)
        self._connections.discard(connection)
