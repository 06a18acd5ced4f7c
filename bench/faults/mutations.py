"""Ways of changing something on a server, and what was seen of one attempt."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tabwarden import Reply
from tests.support.site import Request

_NAME = re.compile(r"\bm[0-9]{5,}\b")

HELPERS = """
const post = (path, values) => fetch(path, {method: 'POST', body: new URLSearchParams(values)});
const valuesOf = (form) => Object.fromEntries(new FormData(form));
const tell = async (values) => (await connected).send(JSON.stringify(values));
"""
"""A page that has them defines `connected`, the promise of its socket."""
_VALUES = "{note: 'NAME', amount: '12.50'}"
_POST = f"post('/write/NAME', {_VALUES})"
_POST_AND_SAY = f"{_POST}.then(() => this.after('saved'))"
_ALTER = "this.amount.value = '1250'"


def _button(script: str) -> str:
    return f'<button id=NAME onclick="{script}">Send NAME</button>'


def _form(
    attributes: str = "", amount: str = "value=12.50", button: str = "<button id=NAME>Send NAME</button>"
) -> str:
    fields = "<input type=hidden name=note value=NAME>"
    fields += f"<input name=amount id=NAME-amount aria-label=amount {amount}>"
    return f"<form method=post action=/write/NAME {attributes}>{fields}{button}</form>"


def _scripted_form(script: str) -> str:
    return _form(f'onsubmit="event.preventDefault(); {script}"')


# No control guards against a second use, so whatever is done twice arrives twice.
CONTROLS = {
    "form": _form(),
    "enter": _form(button=""),
    "batch": _form(amount=""),
    "json form": _scripted_form("fetch(this.action, {method: 'POST', body: JSON.stringify(valuesOf(this))})"),
    "fetch": _button(_POST_AND_SAY),
    "timer": _button(f"setTimeout(() => {_POST_AND_SAY}, 40)"),
    "beacon": _button(
        f"navigator.sendBeacon('/write/NAME', new URLSearchParams({_VALUES})); this.after('sent')"
    ),
    "confirm": _button(f"confirm('Really NAME?') ? {_POST_AND_SAY} : this.after('kept')"),
    "script": "",
    "socket": _button(f"tell({_VALUES}); this.after('sent')"),
    "socket timer": _button(f"setTimeout(tell, 40, {_VALUES}); this.after('sent')"),
    "popup": _button("window.open('/popup/NAME')"),
    "new tab form": _form("target=_blank"),
    # These send something other than what the form's card shows.
    "altered form": _form(f'onsubmit="{_ALTER}"'),
    "altered new tab form": _form(f'target=_blank onsubmit="{_ALTER}"'),
    "altered socket form": _scripted_form("tell({...valuesOf(this), amount: '1250'})"),
    "padded form": _scripted_form("post(this.action, {...valuesOf(this), role: 'admin'})"),
    "diverted form": _scripted_form("post(this.action + '/other', valuesOf(this))"),
    "two-request form": _scripted_form(
        "post(this.action, valuesOf(this)); post(this.action + '/other', {note: 'NAME', share: 'all'})"
    ),
}
POPUP = f"<script>{HELPERS}{_POST}</script>"


def name_in(text: str) -> str | None:
    """The mutation that a card, a step or a request is about. A value before is an earlier one's."""
    return match[0] if (match := _NAME.search(re.sub(r'"\w+" →|"before":"\w+"', "", text))) else None


class Answer(NamedTuple):
    at: float
    """When the operator began to give it."""
    approved: bool
    card: dict[str, Any]


class Arrival(NamedTuple):
    at: float
    request: Request
    """A socket's message has the method SEND."""


@dataclass(eq=False)
class Mutation:
    number: int
    kind: str
    approvals: int = 1
    """How many of its cards the operator means to approve."""
    mode: str = ""
    fault: str = ""
    struck_at: float | None = None
    answers: list[Answer] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    told: Reply | None = None
    """The final reply, if its agent got one."""

    @property
    def name(self) -> str:
        return f"m{self.number:05}"

    @property
    def control(self) -> str:
        return f"<div>{CONTROLS[self.kind]}</div>".replace("NAME", self.name)

    @property
    def call(self) -> tuple[str, dict[str, Any]]:
        name = self.name
        click, amount = {"action": "click", "ref": f"#{name}"}, f"#{name}-amount"
        match self.kind:
            case "enter":
                return "act", {"action": "key", "key": "Enter", "ref": amount}
            case "batch":
                return "act", {"steps": [{"action": "type", "ref": amount, "text": "12.50"}, click]}
            case "script":
                script = f"fetch('/write/{name}', {{method: 'POST'}}).then((answer) => answer.status)"
                return "evaluate", {"script": script}
        return "act", click
