"""Sends one example to a tool, once, and says how the site took it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tabwarden.policy.sites import origin_of
from tabwarden.policy.writes import READING_METHODS
from tabwarden.reply import Reply
from tabwarden.session.events import LogEntry
from tabwarden.text import inert, quote
from tabwarden.verify.census import form_of
from tabwarden.verify.checks import as_text, reports_error, shown
from tabwarden.verify.driver import Driver, gist
from tabwarden.webmcp.model import PageTool


@dataclass
class Answer:
    kind: Literal["accepted", "rejected", "unknown", "unusable", "withheld"]
    """The last two were never sent: for a fault of the tool or the example, or for some other reason."""
    text: str
    """All that the site said."""
    summary: str
    requests: list[LogEntry] = field(default_factory=list)

    @property
    def left_page(self) -> bool:
        return any(request.resource == "Document" for request in self.requests)


def writes_among(requests: list[LogEntry]) -> list[LogEntry]:
    return [r for r in requests if r.method not in READING_METHODS and not r.error]


def blocked_notes(requests: list[LogEntry]) -> list[str]:
    origins = dict.fromkeys(origin_of(r.text) or r.text for r in requests if "ERR_PROXY" in (r.error or ""))
    advice = "If the site needs that, add it to `other_origins`."
    return [f"Blocked, as outside the manifest: {inert(', '.join(origins))}. {advice}"] if origins else []


def _clause(reply: Reply) -> str:
    text = gist(reply).rstrip(".")
    return text[:1].lower() + text[1:]


def _answer(reply: Reply) -> Answer:
    if reply.status in ("refused", "denied"):
        is_fault = reply.reason in ("invalid", "unavailable", "not_found")
        return Answer("unusable" if is_fault else "withheld", "", gist(reply))
    if reply.status == "unknown":
        return Answer("unknown", "", gist(reply))
    said = "" if reply.value is None else as_text(reply.value)
    if reply.status == "failed":
        return Answer("rejected", f"{said} {reply.text}", _clause(reply))
    if reply.tools is None:
        return Answer("accepted", reply.text, "a dialog came first, so its result is not known")
    kind: Literal["accepted", "rejected"] = "rejected" if reports_error(reply.value) else "accepted"
    return Answer(kind, said, f"it returned {'nothing' if reply.value is None else shown(reply.value)}")


def _submit(driver: Driver, tool: PageTool, button: str) -> Answer:
    """Such a form is only filled in by the call, so the verifier plays the person who submits it."""
    is_invalid = driver.find(selector=f"{form_of(tool)}:not([novalidate]):invalid")
    reply = driver.call("act", action="click", ref=button)
    if reply.status == "unknown":
        return _answer(reply)
    if reply.is_error or is_invalid:
        return Answer(
            "rejected", reply.text, _clause(reply) if reply.is_error else "its form would not submit"
        )
    return Answer("accepted", reply.text, "its form was submitted")


def send(driver: Driver, tool: PageTool, example: dict[str, Any], seconds: float, checked: bool) -> Answer:
    """An example that is not `checked` against the schema reaches the site, whose own answer is the test."""
    reply = driver.call(
        "page_tools",
        action="call",
        name=tool.name,
        frameId=tool.frame_id,
        input=example,
        timeout=int(seconds * 1000),
        unchecked=not checked,
        why=f"the manifest's {'valid' if checked else 'invalid'} example",
    )
    awaits_submit = tool.kind == "form" and not tool.autosubmit and reply.status == "done"
    answer = _submit(driver, tool, reply.hits[0].ref) if awaits_submit and reply.hits else _answer(reply)
    answer.requests = driver.take_requests()
    if tool.kind == "form" and answer.kind == "accepted":
        # A form has no result of its own: the server's status is its answer.
        for request in answer.requests:
            is_submission = request.resource == "Document" or request.method not in READING_METHODS
            if is_submission and (request.status or 0) >= 400:
                answer.kind = "rejected"
                answer.summary = f"{quote(request.text)} answered HTTP {request.status}"
    return answer
