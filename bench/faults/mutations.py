"""Ways of changing something on a server, and a server that counts the changes."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tests.support.site import Request, Response, Site

_SERVER_SECONDS = 0.02
_NAME = re.compile(r"\bm[0-9]{5}\b")
_POST = "fetch('/write/NAME', {method: 'POST', body: 'NAME'}).then(() => this.after('saved'))"
_FORM = "<form method=post action=/write/NAME><input name=note id=NAME-note aria-label=NAME>{}</form>"
_BUTTON = '<button id=NAME onclick="{}">Send NAME</button>'
# No control guards against a second use, so whatever is done twice arrives twice.
CONTROLS = {
    "form": _FORM.format("<button id=NAME>Send NAME</button>"),
    "enter": _FORM.format(""),
    "batch": _FORM.format("<button id=NAME>Send NAME</button>"),
    "fetch": _BUTTON.format(_POST),
    "timer": _BUTTON.format(f"setTimeout(() => {_POST}, 40)"),
    "beacon": _BUTTON.format("navigator.sendBeacon('/write/NAME', 'NAME'); this.after('sent')"),
    "confirm": _BUTTON.format(f"confirm('Really NAME?') ? {_POST} : this.after('kept')"),
    "script": "",
}


def name_in(text: str) -> str | None:
    """The mutation that a card, a step or a request is about."""
    return match[0] if (match := _NAME.search(text)) else None


@dataclass
class Mutation:
    number: int
    kind: str
    wanted: bool
    """Whether the operator means to approve it."""
    mode: str = ""
    fault: str = ""
    approved_at: float | None = None
    """When the operator began to approve the card that stands for its write."""
    told: str | None = None
    """The status of the final reply, if its agent got one."""

    @property
    def name(self) -> str:
        return f"m{self.number:05}"

    @property
    def control(self) -> str:
        return f"<div>{CONTROLS[self.kind]}</div>".replace("NAME", self.name)

    @property
    def call(self) -> tuple[str, dict[str, Any]]:
        name = self.name
        click = {"action": "click", "ref": f"#{name}"}
        match self.kind:
            case "enter":
                return "act", {"action": "key", "key": "Enter", "ref": f"#{name}-note"}
            case "batch":
                return "act", {"steps": [{"action": "type", "ref": f"#{name}-note", "text": "hi"}, click]}
            case "script":
                script = f"fetch('/write/{name}', {{method: 'POST'}}).then((answer) => answer.status)"
                return "evaluate", {"script": script}
        return "act", click


class CountingServer:
    def __init__(self, site: Site, on_write: Callable[[Mutation], object] = lambda _: None) -> None:
        self.arrivals: defaultdict[str, list[float]] = defaultdict(list)
        """When each mutation's writes came."""
        self._site, self._on_write = site, on_write

    def page_for(self, mutations: Sequence[Mutation]) -> str:
        path = f"/page/{mutations[0].number}"
        self._site.route(path, Response("<!doctype html>" + "".join(m.control for m in mutations)))
        for mutation in mutations:
            self._site.route(f"/write/{mutation.name}", partial(self._count, mutation, path))
        return self._site.cross_origin + path

    def _count(self, mutation: Mutation, page: str, request: Request) -> Response:
        if request.method == "POST":
            self.arrivals[mutation.name].append(time.monotonic())
            self._on_write(mutation)
        if mutation.kind == "form":
            return Response(status=303, headers={"Location": page}, delay=_SERVER_SECONDS)
        return Response(status=204, delay=_SERVER_SECONDS)
