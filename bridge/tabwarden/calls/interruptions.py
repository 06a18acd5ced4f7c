"""The browser's own dialogs: printing, another program, a permission. Only the person can answer them."""

from contextlib import suppress
from dataclasses import dataclass, field

from tabwarden.browser.connection import Connection
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.step import Step, StepHandler, Steps
from tabwarden.errors import CallError, Denied, Refused
from tabwarden.policy.authority import BY_OPERATOR, Authority
from tabwarden.policy.cards import Fact, Intent
from tabwarden.protocol.commands import AnswerInterruption
from tabwarden.protocol.events import Disconnected, Interrupted, InterruptionEnded, TabClosed
from tabwarden.reply import Reply
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.text import quote

_PERMISSIONS = {
    "geolocation": "your location",
    "notifications": "notifications",
    "camera": "the camera",
    "microphone": "the microphone",
    "clipboard-read": "the clipboard",
    "midi": "MIDI devices",
    "screen": "your screen",
    "device": "a device",
}
_CHOICES = [
    Fact(label="approve", text="brings the tab to the front, where you answer Chrome's own dialog"),
    Fact(label="deny", text="opens nothing, and the page goes on"),
]


def _wish(event: Interrupted) -> tuple[str, str]:
    """As a verb and its subject. None of the words are the page's."""
    if event.kind == "permission":
        things = (_PERMISSIONS.get(name, "something") for name in event.detail.split())
        return "ask", f"permission for {' and '.join(things)}"
    return ("print", "") if event.kind == "print" else ("open", "another program, by an external protocol")


@dataclass
class InterruptionStep(StepHandler):
    step: Step
    event: Interrupted
    _connection: Connection
    has_ended: bool = False

    async def prepare(self) -> Intent:
        event, (verb, subject) = self.event, _wish(self.event)
        facts = [Fact(label="address", text=event.detail)] if event.kind == "protocol" else []
        return Intent(
            verb=verb,
            subject=subject,
            call_class="commit",
            tab_id=event.tab_id,
            url=event.origin or None,
            facts=[*facts, *_CHOICES],
        )

    async def decide(self) -> Authority:
        if self.has_ended or not (decision := await self.step.ask("interruption")):
            raise Refused("changed", "The page that asked has gone, so nothing opened.")
        if not decision.approved:
            raise Denied("The operator said no, so nothing opened. Go on without it.")
        return BY_OPERATOR

    async def dispatch(self) -> Outcome:
        await self._answer(allow=True)
        text = (
            "The operator has the browser's dialog in front of them. The tab may not answer until it closes."
        )
        return Outcome(Reply(text=text), "shown")

    async def abort(self, error: Exception) -> Outcome:
        if not (self.has_ended or self.step.dispatched):
            with suppress(CallError):
                await self._answer(allow=False)
        return await super().abort(error)

    async def _answer(self, *, allow: bool) -> None:
        await self._connection.send(
            AnswerInterruption(tab_id=self.event.tab_id, id=self.event.id, allow=allow)
        )


@dataclass
class Interruptions:
    """Starts a step for each, and tells the tab's agent at once. The tab stays usable meanwhile."""

    _connection: Connection
    _gate: Gate
    _access: TabAccess
    _steps: Steps
    _open: list[InterruptionStep] = field(default_factory=list)

    def __post_init__(self) -> None:
        connection = self._connection
        connection.on(Interrupted, self._begin)
        connection.on(
            InterruptionEnded, lambda ended: self._end([s for s in self._open if s.event.id == ended.id])
        )
        connection.on(
            TabClosed, lambda closed: self._end([s for s in self._open if s.event.tab_id == closed.tab_id])
        )
        connection.on(Disconnected, self._link_lost)

    def _begin(self, event: Interrupted) -> None:
        agent = self._access.holder_of(event.tab_id)
        step = self._steps.new(agent, "interruption", tab_id=event.tab_id)
        may_read = self._gate.permissions(agent).in_tab(event.tab_id).could_read(event.origin)
        address = f" ({quote(event.detail, 200)})" if event.kind == "protocol" and may_read else ""
        agent.tell(
            f"The page in tab {event.tab_id} wants to {' '.join(_wish(event)).rstrip()}{address}. "
            "Only the person can answer the browser's dialog for that, so they have a card. "
            f'Go on, or wait {{"ticket": "{step.ticket.id}"}}.'
        )
        handler = InterruptionStep(step, event, self._connection)
        self._open = [*(other for other in self._open if not other.step.ticket.outcome), handler]
        self._steps.start(handler)

    def _link_lost(self, event: Disconnected) -> None:
        link = self._connection.links[event.link]
        self._end([handler for handler in self._open if link.owns(handler.event.tab_id)])

    def _end(self, handlers: list[InterruptionStep]) -> None:
        for handler in handlers:
            handler.has_ended = True
            handler.step.withdraw_card()
