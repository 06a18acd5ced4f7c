"""Native dialogs. Each is a step of its own, with a ticket and a card, and nothing answers it by itself."""

import asyncio
import time
from dataclasses import dataclass, field, replace

from tabwarden.browser.connection import Message
from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import explain
from tabwarden.calls.hub import Hub
from tabwarden.calls.observation import Observation
from tabwarden.calls.plans import Outcome
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.policy.cards import Decision, Fact, Intent
from tabwarden.protocol.commands import AnswerDialog, Settle
from tabwarden.reply import Dialog
from tabwarden.session.events import OPERATOR, StepDispatched
from tabwarden.text import count, quote

IN_BROWSER = "person at the browser"


@dataclass
class OpenDialog:
    call: ToolContext
    tab_id: int
    dialog: Dialog
    card_id: str = ""
    proposed_text: str | None = None
    answer: asyncio.Future[tuple[Decision, str]] = field(default_factory=asyncio.Future)
    """The decision, and who made it."""

    def propose(self, facts: list[Fact], text: str | None = None, why: str | None = None) -> None:
        """Shows the card. An agent's proposal is new content, so it comes on a new one."""
        self.proposed_text = text
        prefilled = text if text and self.dialog.type == "prompt" else self.dialog.default
        call, desk = self.call, self.call.hub.desk
        dialog = self.dialog.model_copy(update={"default": prefilled})
        desk.close(self.card_id, "withdrawn")
        card = call.card("dialog", facts=facts, why=why, dialog=dialog, expires_at=None)
        self.card_id = card.id
        desk.open(card, self.check).add_done_callback(self._decided)

    def check(self, decision: Decision) -> None:
        if self.dialog.type == "login" and decision.approved and ":" not in self.text_for(decision):
            raise Refused("invalid", 'A login needs a `value` of the form "user:password".')

    def _decided(self, card: asyncio.Future[Decision | None]) -> None:
        if decision := card.result():
            self.settle(decision, OPERATOR)

    def settle(self, decision: Decision, by: str) -> None:
        self.call.hub.desk.close(self.card_id, "withdrawn")
        if not self.answer.done():
            self.answer.set_result((decision, by))

    def text_for(self, decision: Decision) -> str:
        return next(t for t in (decision.value, self.proposed_text, self.dialog.default) if t is not None)


class DialogListener:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        hub.link.on("dialog", self._opened)
        hub.link.on("dialogClosed", self._closed)
        hub.link.on("tabClosed", self._closed)
        hub.link.on("up", self._reconcile)

    def _opened(self, event: Message) -> None:
        hub, tab_id = self._hub, event["tabId"]
        if tab_id not in hub.browser.tabs:
            return
        self._closed({"tabId": tab_id})
        call = ToolContext.of_page(hub, tab_id, "dialog")
        ticket = call.ticket
        ticket.enter("operator")
        dialog = Dialog.model_validate(event["dialog"] | {"ticket": ticket.id})
        # The agent can list its own steps, and this is one. The card has the whole dialog.
        told = hub.as_told_to(call.agent, dialog, tab_id)
        subject = told.gist if told.withheld else quote(dialog.message)
        call.announce(
            Intent(verb=dialog.type, subject=subject, call_class="commit", tab_id=tab_id, url=dialog.url)
        )
        self._hub.open_dialogs[tab_id] = opened = OpenDialog(call, tab_id, dialog)
        view = View(hub.browser.hold(tab_id, call.agent.name), call.agent, hub.desk)
        hub.tickets.start(ticket, _see_through(opened, Observation(call, view)))
        opened.propose([])

    def _closed(self, event: Message) -> None:
        if opened := self._hub.open_dialogs.pop(event["tabId"], None):
            decision = Decision(
                decision="approve" if event.get("accepted") else "deny", value=event.get("text")
            )
            opened.settle(decision, IN_BROWSER)

    def _reconcile(self, greeting: Message) -> None:
        """Dialogs may have come and gone while the link was down."""
        still_open = {event["tabId"]: event for event in greeting["dialogs"]}
        for tab_id in self._hub.open_dialogs.keys() - still_open.keys():
            self._closed({"tabId": tab_id})
        for tab_id, event in still_open.items():
            if tab_id not in self._hub.open_dialogs or self._hub.open_dialogs[tab_id].answer.done():
                self._opened(event)


async def _see_through(opened: OpenDialog, observation: Observation) -> None:
    call = opened.call
    decision, by = await opened.answer
    call.started, call.note = time.monotonic(), decision.note
    call.ticket.enter("running")
    try:
        result = await _answer(opened, observation, decision, by)
    except Exception as error:
        result = explain(call, error)
    await observation.end()
    call.finish(result)
    if result.reply.reason == "not_recorded" and call.hub.open_dialogs.get(opened.tab_id) is opened:
        # It is still open, and needs a card for when there is room again.
        call.hub.link.announce("dialog", {"tabId": opened.tab_id, "dialog": opened.dialog.to_json()})


async def _answer(opened: OpenDialog, observation: Observation, decision: Decision, by: str) -> Outcome:
    call, dialog, mirror = opened.call, opened.dialog, observation.view.mirror
    text = opened.text_for(decision)
    told = call.hub.as_told_to(call.agent, dialog, opened.tab_id)
    # A prompt's suggestion is the page's words too.
    tells_text = decision.approved and dialog.type == "prompt" and not told.withheld
    if opened.tab_id in call.hub.browser.tabs:
        await call.take_turn(call.hub.browser.tabs[opened.tab_id])
    call.hub.recorder.emit(StepDispatched(step=call.step, allowed_by=by), durable=True)
    call.dispatched = True
    cause = call.hub.wards.causes.get(opened.tab_id)
    # "Delete it?" was the question about this change, so the request that follows is not another.
    if cause and decision.approved and dialog.type in ("confirm", "prompt") and by in (OPERATOR, IN_BROWSER):
        call.hub.wards.causes[opened.tab_id] = replace(cause, approved=True)
    if opened.tab_id not in call.hub.browser.tabs:
        observation.settled.gone = "The tab was closed."
    elif by == IN_BROWSER:
        await observation.absorb(mirror.send(Settle()))
    else:
        answering = mirror.send(AnswerDialog(accept=decision.approved, text=text, rest=decision.rest))
        await observation.absorb(answering)
    verb = "accepted" if decision.approved else "dismissed"
    who = f"the {by}" if by in (OPERATOR, IN_BROWSER) else "you"
    action = f"{who} {verb} the {dialog.type} dialog {told.gist}"
    if tells_text:
        action += f" with {quote(text, 200)}"
    if observation.settled.result:
        action += f", and dismissed {count(observation.settled.result, 'more dialog')}"
    result = await observation.conclude(action)
    result.outcome = verb
    if tells_text:
        result.reply.value = text
    return result
