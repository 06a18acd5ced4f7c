"""Serves the shop on loopback."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tabwarden_console.demo.shop.pages import ROUTES, Form, Response, problem
from tabwarden_console.demo.shop.records import Records


class _Server(ThreadingHTTPServer):
    def __init__(self, records: Records) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._records, self._turn = records, threading.Lock()

    def answer(self, request: str, form: Form) -> Response:
        with self._turn:
            for pattern, route in ROUTES.items():
                if match := re.fullmatch(pattern, request):
                    return route(self._records, form, *map(int, match.groups()))
            return problem(self._records, 404, "There is no such page.")

    def handle_error(self, *_: object) -> None:
        """A browser that closes drops its connections, and the terminal belongs to the console."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        response = self.server.answer(f"{self.command} {self.path.partition('?')[0]}", dict(parse_qsl(body)))
        self.send_response(response.status)
        self.send_header("Content-Type", f"{response.content_type}; charset=utf-8")
        if response.location:
            self.send_header("Location", response.location)
        self.end_headers()
        self.wfile.write(response.body.encode())

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serving(records: Records) -> Iterator[str]:
    """Gives the shop's origin."""
    with _Server(records) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
