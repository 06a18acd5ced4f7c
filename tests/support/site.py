"""A loopback web site that is the tests' independent witness.

It records every request, and can run JavaScript in its own pages through a channel of its own. So
tests judge by what the server or the page saw, with no second debugger in the browser.
"""

import itertools
import json
import queue
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.support.waiting import eventually

WITNESS = """<script>
new EventSource("/witness?" + encodeURIComponent(location.pathname)).onmessage = async ({ data }) => {
  let answer;
  try { answer = { value: await (0, eval)(JSON.parse(data)) }; } catch (e) { answer = { error: String(e) }; }
  const socket = new EventSource("/witness-answer?" + encodeURIComponent(JSON.stringify(answer)));
  socket.onerror = () => socket.close();
};
</script>"""


@dataclass
class Request:
    method: str
    path: str
    body: bytes
    headers: dict

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """How slow a server to play."""
    endless: bool = False


class _QuietServer(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """A browser that closes a tab drops its connections."""


class _Served:
    def _start(self, handler):
        self._server = _QuietServer(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.cross_origin = f"http://localhost:{self._server.server_port}"
        """The same server as another site."""
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Folder(_Served):
    """Serves the files of a folder."""

    def __init__(self, folder):
        class Handler(SimpleHTTPRequestHandler):
            def __init__(self, *arguments):
                super().__init__(*arguments, directory=folder)

            def log_message(self, *_):
                pass

        self._start(Handler)


class Routes:
    """What a site answers, and what it was sent."""

    origin: str
    _HEAD = ""

    def __init__(self):
        self.requests = []
        self._routes = {}
        self._paths = (f"/page{number}" for number in itertools.count(1))
        self._latest = None

    def page(self, html, path=None):
        """Serves some HTML in which `evaluate` works, and returns its address."""
        self._latest = path = path or next(self._paths)
        return self.route(path, Response(f"<!doctype html><meta charset=utf-8>{self._HEAD}<body>{html}"))

    def route(self, path, response):
        """`response` is a Response, or a function from the Request to one."""
        self._routes[path] = response
        return self.origin + path

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def respond(self, request):
        self.requests.append(request)
        path = request.path.partition("?")[0]
        fallback = (
            Response("<h1>Not here</h1>", 404) if request.method == "GET" else Response("<h1>Saved</h1>")
        )
        response = self._routes.get(path, Response(status=204) if path == "/favicon.ico" else fallback)
        return response(request) if callable(response) else response


class Site(Routes, _Served):
    _HEAD = WITNESS

    def __init__(self):
        super().__init__()
        self._channels = {}
        self._answers = queue.Queue()
        self._closed = threading.Event()
        self.unreadable = []
        """The first lines of the requests that were refused as bad HTTP, before any route saw them."""
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site._handle(self)

            do_POST = do_PUT = do_DELETE = do_PATCH = do_OPTIONS = do_GET

            def send_error(self, *reason):
                site.unreadable.append(self.requestline)
                super().send_error(*reason)

            def log_message(self, *_):
                pass

        self._start(Handler)

    def evaluate(self, script, path=None):
        """Runs a script in the page that was defined last, or in the one at `path`."""
        eventually(lambda: self._channels.get(path or self._latest)).put(script)
        answer = self._answers.get(timeout=20)
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def start(self, script, path=None):
        """Like `evaluate`, for a script that blocks or leaves its page and so gives no answer."""
        eventually(lambda: self._channels.get(path or self._latest)).put(f"{script}; new Promise(() => {{}})")

    def close(self):
        self._closed.set()
        for channel in self._channels.values():
            channel.put(None)
        super().close()

    def _handle(self, handler):
        path, _, query = handler.path.partition("?")
        if path.startswith("/witness"):
            return self._witness(handler, path, dict(parse_qsl(f"q={query}"))["q"])
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        response = self.respond(Request(handler.command, handler.path, body, dict(handler.headers)))
        self._closed.wait(response.delay)
        handler.send_response(response.status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | response.headers).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(response.body.encode() if isinstance(response.body, str) else response.body)
        return response.endless and self._closed.wait()

    def _witness(self, handler, path, message):
        handler.send_response(204 if path == "/witness-answer" else 200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.end_headers()
        if path == "/witness-answer":
            return self._answers.put(json.loads(message))
        if older := self._channels.get(message):
            older.put(None)
        self._channels[message] = channel = queue.Queue()
        while script := channel.get():
            handler.wfile.write(f"data: {json.dumps(script)}\n\n".encode())
        return None
