"""The pages that are measured, served with one button added, and what the pages themselves witnessed."""

import json
import re
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from queue import Empty, Queue
from typing import Any
from urllib.parse import quote

from bench.stdio import BenchError
from tests.support import needs
from tests.support.site import _Served

NAMES = ("index", "todomvc", "stdtypes", "genindex")
BUTTON = "Bench counter"

_BUTTON = f"""<button style="position:fixed;top:60px;right:30px;width:160px;height:30px;z-index:99999"
>{BUTTON} 0</button><script>(() => {{
  const button = document.currentScript.previousElementSibling;
  button.onclick = (event) => {{
    if (event.isTrusted) button.textContent = "{BUTTON} " + benchClicks.push(Date.now());
  }};
}})()</script>""".encode()
# The page reports only as it is left, so that no contender has a request to wait for after a click.
_WITNESS = b"""<script>
const benchClicks = [];
addEventListener("pagehide", () => navigator.sendBeacon("/bench-report", JSON.stringify({
  opened: performance.timeOrigin, clicks: benchClicks, storage: { ...localStorage },
  elements: document.querySelectorAll("*").length - 3,
})));
</script>"""


@dataclass(frozen=True)
class Page:
    root: Path
    path: str

    @classmethod
    def named(cls, name: str) -> "Page":
        """One of `NAMES`, or an HTML file. Its site is the highest folder above it with an index.html."""
        if name == "todomvc":
            return cls(needs.node_modules() / "todomvc" / "examples", "vanillajs/index.html")
        docs = {"index": "index.html", "stdtypes": "library/stdtypes.html", "genindex": "genindex-all.html"}
        file = needs.python_docs() / docs[name] if name in docs else Path(name).expanduser().absolute()
        if not file.is_file():
            raise BenchError(f"There is no page {name}. Name an HTML file, or one of: {', '.join(NAMES)}.")
        root = file.parent
        while root != root.parent and (root.parent / "index.html").exists():
            root = root.parent
        return cls(root, file.relative_to(root).as_posix())


@dataclass(frozen=True)
class Report:
    """The times are the page's own, in milliseconds since the epoch."""

    opened: float
    clicks: list[float]
    storage: dict[str, str]
    elements: int


class ProbedSite(_Served):
    def __init__(self, page: Page, *, button: bool = True) -> None:
        probe = _WITNESS + _BUTTON * button
        self._reports: Queue[Report] = Queue()
        reports = self._reports
        html = (page.root / page.path).read_bytes()
        start = body.end() if (body := re.search(rb"<body\b[^>]*>", html, re.IGNORECASE)) else len(html)
        pages = {
            "/bench-blank": b"<!doctype html><title>Blank</title><h1>Blank</h1>",
            "/bench-warm-up": b"<!doctype html><title>Warm-up</title><body>" + probe,
            quote(f"/{page.path}"): html[:start] + probe + html[start:],
        }

        class Handler(SimpleHTTPRequestHandler):
            def __init__(self, *arguments: Any) -> None:
                super().__init__(*arguments, directory=page.root)

            def do_GET(self) -> None:
                if self.path not in pages:
                    return super().do_GET()
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(pages[self.path])
                return None

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.path == "/bench-report":
                    reports.put(Report(**json.loads(body)))
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_: Any) -> None:
                pass

        self._start(Handler)
        self.url = self.origin + quote(f"/{page.path}")
        self.blank, self.warm_up = f"{self.origin}/bench-blank", f"{self.origin}/bench-warm-up"

    def report(self) -> Report:
        """From the page that has just been left."""
        try:
            return self._reports.get(timeout=60)
        except Empty:
            raise BenchError("The page made no report. Does its own policy forbid inline scripts?") from None
