"""Native dialogs. Each is a step of its own, with a ticket and a card, and nothing answers it by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tabwarden.browser.tabs import Browser
from tabwarden.calls.observation import DIFF_BUDGET, Observation, Observer
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.step import Step, StepHandler, Steps
from tabwarden.calls.view import View
from tabwarden.policy.authority import BY_OPERATOR, BY_PERSON, BY_PLAN, Authority
from tabwarden.policy.cards import Decision, Fact, Intent
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.commands import HandleDialog, Settle
from tabwarden.protocol.events import Connected, DialogClosed, DialogOpened, TabClosed
from tabwarden.reply import Dialog
from tabwarden.session.events import DIALOG_ACCEPTED, DIALOG_DISMISSED
from tabwarden.supervision.dialogs import Dialogs, OpenDialog
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.plans import Plans
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.supervision.wire_checks import WireChecks
from tabwarden.text import MASK, count, quote


def _choices(event: DialogOpened) -> list[Fact]:
    """Chrome gives no message for a page that asks before it is left."""
    if event.dialog.type != "beforeunload":
        return []
    where = "closes the tab" if event.closes else f"goes to {event.destination or 'another page'}"
    return [
        Fact(label="leave", text=f"{where}, and what is not saved is lost"),
        Fact(label="stay", text="keeps the page as it is"),
    ]


@dataclass
class DialogStep(StepHandler):
    step: Step
    opened: OpenDialog
    observation: Observation
    reopen: Callable[[], None]
    _dialogs: Dialogs
    _access: TabAccess
    _checks: WireChecks
    _plans: Plans

    async def prepare(self) -> Intent:
        # The agent can list its own steps, and this is one. The card has the whole dialog.
        told = self._dialogs.restricted(self.opened, self.step.agent)
        subject = told.gist if told.withheld else quote(told.message)
        url, tab_id = self.opened.dialog.url, self.opened.tab_id
        return Intent(verb=told.type, subject=subject, call_class="commit", tab_id=tab_id, url=url)

    async def decide(self) -> Authority:
        """A proposal withdraws the card, and the next one shows it."""
        self._note_question()
        opened, running = self.opened, self._plans.of(self.step.agent)
        link = self.observation.view.mirror.link
        if running and (running.link is not link or origin_of(opened.dialog.url) not in running.plan.sites):
            running = None
        is_free = running and self._dialogs.may_answer_by_plan(
            self.step.agent, opened.tab_id, is_scripted=running.answers.is_scripted
        )
        if running and is_free and (alike := running.answers.answer_to(opened.dialog)):
            self._dialogs.settle(opened, alike, BY_PLAN)
        while not self.opened.answer.done():
            if decision := await self._ask():
                self._dialogs.settle(self.opened, decision, BY_OPERATOR)
        decision, by = opened.answer.result()
        if running and by != BY_PLAN:
            running.answers.note(
                opened.dialog, decision.model_copy(update={"value": opened.text_for(decision)})
            )
        return by

    def _note_question(self) -> None:
        if self.opened.dialog.type in ("confirm", "prompt"):
            self.observation.view.mirror.entries.question = self.opened.dialog.message

    async def _ask(self) -> Decision | None:
        dialog, proposal, facts = self.opened.dialog, self.opened.proposal, [*self.opened.facts]
        if proposal:
            text = proposal.decision.value
            given = f" with {quote(MASK if dialog.type == 'login' else text, None)}" if text else ""
            verb = "accept" if proposal.decision.approved else "dismiss"
            facts.append(Fact(label="the agent proposes", text=verb + given))
            if text and dialog.type == "prompt":
                dialog = dialog.model_copy(update={"default": text})
        why = proposal.why if proposal else None
        return await self.step.ask(
            "dialog", self.opened.check, expires=False, dialog=dialog, facts=facts, why=why
        )

    async def recheck(self) -> bool:
        self.step.ticket.enter("running")
        await self.step.lock(self.observation.view.mirror)
        return True

    async def dispatch(self) -> Outcome:
        decision, by = self.opened.answer.result()
        if decision.approved and by.is_human and self.opened.dialog.type == "prompt":
            self._checks.note_answer(self.opened.tab_id, self.opened.text_for(decision))
        async with self.observation:
            outcome = await self._answer(decision, by)
        await self._detach_if_given_back()
        return outcome

    async def abort(self, error: Exception) -> Outcome:
        await self._detach_if_given_back()
        return await super().abort(error)

    async def _detach_if_given_back(self) -> None:
        if self.opened.tab_id not in self._dialogs:
            await self._access.detach_if_given_back(self.opened.tab_id)

    async def _answer(self, decision: Decision, by: Authority) -> Outcome:
        opened, observation, mirror = self.opened, self.observation, self.observation.view.mirror
        text, told = opened.text_for(decision), self._dialogs.restricted(opened, self.step.agent)
        dismissed = None
        if observation.is_tab_closed:
            observation.settled.gone = "The tab was closed."
        elif by == BY_PERSON:
            await observation.absorb(mirror.send(Settle()))
        else:
            answer = HandleDialog(accept=decision.approved, text=text, rest=decision.rest)
            dismissed = (await observation.absorb(mirror.send(answer))).result
        verb = "accepted" if decision.approved else "dismissed"
        action = f"{'you' if by.kind == 'agent' else f'the {by}'} {verb} the {told.type} dialog {told.gist}"
        # A prompt's suggestion is the page's words too.
        tells_text = decision.approved and told.type == "prompt" and not told.withheld
        if tells_text:
            action += f" with {quote(text, 200)}"
        if dismissed:
            action += f", and dismissed {count(dismissed, 'more dialog')}"
        outcome = await observation.conclude(action)
        outcome.summary = DIALOG_ACCEPTED if decision.approved else DIALOG_DISMISSED
        if tells_text:
            outcome.reply.value = text
        return outcome

    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        is_open = self._dialogs.by_tab.get(self.opened.tab_id) is self.opened
        if is_open and outcome.reply.reason == "not_recorded":
            # It needs a card for when there is room on the disk again.
            self.reopen()


@dataclass
class DialogListener:
    """Keeps the list of open dialogs true, and starts a step for each."""

    _browser: Browser
    _gate: Gate
    _dialogs: Dialogs
    _access: TabAccess
    _checks: WireChecks
    _steps: Steps
    _observe: Observer

    def __post_init__(self) -> None:
        connection = self._browser.connection
        connection.on(DialogOpened, self._opened)
        connection.on(DialogClosed, lambda e: self._closed(e.tab_id, accepted=e.accepted, text=e.text))
        connection.on(TabClosed, lambda closed: self._closed(closed.tab_id))
        connection.on(Connected, self._reconcile)

    def _opened(self, event: DialogOpened) -> None:
        tab_id = event.tab_id
        if tab_id not in self._browser.tabs:
            return
        self._closed(tab_id)
        lease = self._access.lease_of_holder(tab_id)
        mirror = self._browser.mirrors.get(tab_id) if lease.revoked else self._access.attach(lease)
        if mirror is None:
            # The tab has been detached since, so the dialog is the person's.
            return
        step = self._steps.new(lease.agent, "dialog", tab_id=tab_id)
        dialog = Dialog(**dict(event.dialog), ticket=step.ticket.id)
        self._dialogs.by_tab[tab_id] = opened = OpenDialog(tab_id, dialog, _choices(event))
        view = View(mirror, self._gate.permissions(lease.agent))
        observation, reopen = self._observe(step, view, lease, DIFF_BUDGET), partial(self._opened, event)
        self._steps.start(
            DialogStep(
                step, opened, observation, reopen, self._dialogs, self._access, self._checks, self._gate.plans
            )
        )

    def _closed(self, tab_id: int, *, accepted: bool = False, text: str | None = None) -> None:
        if opened := self._dialogs.by_tab.pop(tab_id, None):
            decision = Decision(decision="approve" if accepted else "deny", value=text)
            self._dialogs.settle(opened, decision, BY_PERSON)

    def _reconcile(self, connected: Connected) -> None:
        """Dialogs may have come and gone while the link was down."""
        known = self._dialogs.by_tab
        still_open = {event.tab_id: event for event in connected.greeting.dialogs}
        link = self._browser.connection.links[connected.link]
        for tab_id in filter(link.owns, known.keys() - still_open.keys()):
            self._closed(tab_id)
        for tab_id, event in still_open.items():
            if tab_id not in known or known[tab_id].answer.done():
                self._opened(event)
