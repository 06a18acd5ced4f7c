"""The one lifecycle of a step, whether an agent's call, a held write, a dialog or an edit to the policy."""

import asyncio
import itertools
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome, compose, operator_remarks, outcome_of
from tabwarden.calls.tickets import Ticket, Tickets
from tabwarden.errors import CallError, LinkLost, Refused
from tabwarden.page.diff import cut_short
from tabwarden.policy.authority import Authority
from tabwarden.policy.cards import Card, CardKind, Decision, Fact, Intent, correctable
from tabwarden.secrets.vault import Vault
from tabwarden.session.events import ActionBegun, ActionEnded, StepDispatched, StepFinished, StepPlanned
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.approvals import Approvals, DecisionCheck
from tabwarden.supervision.dialogs import Dialogs
from tabwarden.tasks import Tasks
from tabwarden.text import MASK

_HOLDS_A_SECRET = Fact(label="beware", text=f"{MASK} stands for a password or a card number")

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass
class Step:
    """One row of the timeline while it runs: its cards, its tab lock, and what is recorded of it."""

    _recorder: Recorder
    _vault: Vault
    _approvals: Approvals
    _dialogs: Dialogs
    _browser: Browser
    _lifetime: float
    id: int
    tool: str
    ticket: Ticket
    arguments: dict[str, Any] = field(default_factory=dict)
    """As they may be shown and recorded."""
    intent: Intent | None = None
    approved: bool = False
    """Whether the operator has approved the present intent on a card."""
    allowed_by: Authority | None = None
    dispatched: bool = False
    """Whether something that changes the browser has been sent."""
    preface: list[str] = field(default_factory=list)
    """Lines for the top of the reply, however the step ends."""
    progress: list[str] = field(default_factory=list)
    """What has already been done, for a step that may yet end in a refusal."""
    edit: dict[str, Any] | None = None
    """The arguments that the operator changed."""
    locked: Mirror | None = None
    _note: str | None = None
    _cards_shown: int = 0
    _started: float = field(default_factory=time.monotonic)
    """Moves on by the time spent waiting for a person."""

    @property
    def agent(self) -> Agent:
        return self.ticket.agent

    def hide(self, value: T, key: str = "") -> T:
        return self._vault.hide(value, self.ticket.tab_id, key=key)

    def announce(self, intent: Intent) -> None:
        intent.arguments = self.hide(intent.arguments or self.arguments)
        if intent.tab_id is not None:
            connection = self._browser.connection
            intent.profile = connection.shown_profile(connection.link_of(intent.tab_id))
        self.intent, self.approved = intent, False
        self._recorder.emit(
            StepPlanned(step=self.id, agent=self.agent.name, tool=self.tool, intent=self.hide(intent))
        )

    def withdraw_card(self) -> bool:
        """False if none waits."""
        waiting = [card for card in self._approvals.cards if card.step == self.id]
        for card in waiting:
            self._approvals.close(card.id, "withdrawn")
        return bool(waiting)

    async def ask(
        self, kind: CardKind, check: DecisionCheck | None = None, *, expires: bool = True, **details: Any
    ) -> Decision | None:
        """Shows the intent on a card, with `details` in place of its own. None if the card is withdrawn.

        Raises Refused when it expires.
        """
        card = self._card(kind, details, expires=expires)
        answer = self._approvals.open(card, check)
        self.ticket.enter("operator")
        try:
            async with self.waiting(expires=expires):
                decision = await answer
        except Refused:
            self._approvals.close(card.id, "expired")
            raise
        finally:
            self._approvals.close(card.id, "withdrawn")
        self._note = self.hide(decision.note if decision else None, "note") or self._note
        return decision

    def _card(self, kind: CardKind, details: dict[str, Any], *, expires: bool) -> Card:
        assert self.intent
        now = time.time()
        fields = dict(self.intent) | details
        if (facts := self.hide(fields["facts"])) is not fields["facts"]:
            fields["facts"] = [*facts, _HOLDS_A_SECRET]
        fields["changes"] = self.agent.readings.marked(fields["changes"], self.intent.url or "")
        fields["correctable"] = [*correctable(fields["changes"])]
        self._cards_shown += 1
        card = Card(
            **fields,
            id=self.ticket.id if self._cards_shown == 1 else f"{self.ticket.id}-{self._cards_shown}",
            kind=kind,
            agent=self.agent.name,
            mode=self.agent.own_mode.mode if self.agent.own_mode else None,
            tool=self.tool,
            step=self.id,
            opened_at=now,
            expires_at=now + self._lifetime if expires else None,
        )
        return self.hide(card)

    @asynccontextmanager
    async def waiting(self, since: float | None = None, *, expires: bool = True) -> AsyncIterator[None]:
        """Time spent on a person: it frees the tab, counts for nothing in the timeline, and runs out."""
        self.unlock()
        self.ticket.repeatable = False
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._lifetime - (started - (since or started)) if expires else None):
                yield
        except TimeoutError:
            raise Refused(
                "expired", "The ticket expired before it could run. Ask again if you still want it."
            ) from None
        finally:
            self._started += time.monotonic() - started

    async def sit_out_pause(self) -> None:
        ticket = self.ticket
        while self._browser.paused and not self.agent.is_operator:
            phase, repeatable = ticket.phase, ticket.repeatable
            ticket.enter("paused")
            async with self.waiting():
                await self._browser.resumed.wait()
                ticket.enter(phase)
                await ticket.attended.wait()
            ticket.repeatable = repeatable

    async def lock(self, mirror: Mirror) -> None:
        """Steps in one tab run one after another. The lock lasts until the step ends or must wait."""
        if self.locked is not mirror:
            self.unlock()
            await mirror.lock.acquire()
            self.locked = mirror

    def unlock(self) -> None:
        if self.locked:
            self.locked.lock.release()
            self.locked = None

    def record(self, allowed_by: Authority) -> None:
        """Raises Refused unless the intent to change something is on disk."""
        assert self.intent
        mutates = self.intent.mutates
        self._recorder.emit(StepDispatched(step=self.id, allowed_by=str(allowed_by)), durable=mutates)
        self.allowed_by = allowed_by
        self.ticket.repeatable &= not mutates
        self.dispatched |= mutates
        self.ticket.enter("running")

    def record_action(self, intent: Intent) -> None:
        """One action of a batch, so that it can be found and checked when it runs again."""
        self._recorder.emit(ActionBegun(step=self.id, intent=self.hide(intent)))

    def record_result(self, outcome: Outcome) -> None:
        diff = outcome.diff and cut_short(outcome.diff)
        reply = outcome.reply.model_copy(update={"text": "", "diff": diff})
        self._recorder.emit(ActionEnded(step=self.id, reply=self.hide(reply)))

    def explain(self, error: Exception) -> Outcome:
        if not isinstance(error, CallError):
            log.error("Step %s failed", self.id, exc_info=error)
            text = f"Tabwarden itself went wrong ({type(error).__name__}); its log has the details."
            error = LinkLost(text) if self.dispatched else CallError(text)
        dialog = self._dialogs.told_to(self.agent, self.ticket.tab_id)
        if dialog and isinstance(error, Refused) and error.reason == "dialog_open":
            error = Refused("dialog_open", self._dialogs.notice(dialog, self.agent))
        return outcome_of(error, dispatched=self.dispatched, partly_done=bool(self.progress), dialog=dialog)

    def finish(self, outcome: Outcome) -> None:
        """Records the reply, and only then lets the agent have it."""
        self.unlock()
        reply, diff, handle = outcome.reply, outcome.diff, f"d{self.id}"
        reply.note, reply.edit = self._note or reply.note, self.edit
        reply.tab_id = reply.tab_id or self.ticket.tab_id
        if diff:
            diff.handle = handle
            reply.diff = cut_short(diff)
        # The console shows the page live, and only a reply's first line.
        preface = [] if self.agent.is_operator else self.preface
        remarks = operator_remarks(reply, self._note)
        own_text = "\n".join([outcome.headline, *outcome.details, *remarks])
        reply = compose(reply, preface, [*self.progress, *outcome.lines(handle), *remarks], self.hide)
        recorded = (
            compose(outcome.recorded, preface, [outcome.recorded.text], self.hide)
            if outcome.recorded
            else reply
        )
        self._recorder.emit(
            StepFinished(
                step=self.id,
                reply=recorded.model_copy(update={"image": None, "diff": None}),
                outcome=outcome.summary,
                diff=diff,
                denied_by=str(outcome.denied_by) if outcome.denied_by else None,
                elapsed_ms=round((time.monotonic() - self._started) * 1000),
            )
        )
        self.agent.steps.note(self.id, recorded)
        self.ticket.finish(
            Outcome(
                reply,
                outcome.summary,
                denied_by=outcome.denied_by,
                had_card=self.approved,
                release=outcome.release,
                is_superseded=outcome.is_superseded,
                own_text=own_text,
            )
        )


class StepHandler(ABC):
    """What one kind of step supplies to the lifecycle. Any of these may raise CallError to end the step."""

    step: Step

    @abstractmethod
    async def prepare(self) -> Intent:
        """Says what is about to happen, and changes nothing."""

    @abstractmethod
    async def decide(self) -> Authority:
        """Returns once something has allowed the step."""

    async def recheck(self) -> bool:
        """The last look before dispatch. False has the step decided again."""
        return True

    @abstractmethod
    async def dispatch(self) -> Outcome | None:
        """None if the step goes on to another intent, which is prepared and decided in its turn."""

    async def abort(self, error: Exception) -> Outcome:
        return self.step.explain(error)

    def shut_down(self) -> Outcome:
        return self.step.explain(LinkLost("The bridge is shutting down."))

    def finish(self, outcome: Outcome) -> None:
        self.step.finish(outcome)


async def run_step(handler: StepHandler) -> None:
    """Prepare, announce, decide, recheck, record, dispatch, finish. Nothing reaches a page any other way."""
    step, outcome = handler.step, None
    try:
        try:
            while outcome is None:
                step.announce(await handler.prepare())
                authority = await handler.decide()
                while not await handler.recheck():
                    authority = await handler.decide()
                step.record(authority)
                outcome = await handler.dispatch()
        except Exception as error:
            outcome = await handler.abort(error)
    finally:
        handler.finish(outcome or handler.shut_down())


@dataclass
class Steps:
    """Numbers a session's steps, and starts them."""

    _new_step: Callable[[int, str, Ticket], Step]
    _tickets: Tickets
    _tasks: Tasks
    _ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def new(self, agent: Agent, tool: str, *, request: str | None = None, tab_id: int | None = None) -> Step:
        """With no `request`, it is a step that nobody called for, such as a page's."""
        return self._new_step(next(self._ids), tool, self._tickets.issue(agent, request, tab_id))

    def start(self, handler: StepHandler) -> None:
        self._tasks.spawn(run_step(handler))
