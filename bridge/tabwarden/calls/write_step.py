"""The step of one held write: it passes by a rule, a grant or a plan, is denied, or gets a card."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tabwarden.browser.connection import Connection
from tabwarden.browser.mirror import Mirror
from tabwarden.calls.corrections import Corrections
from tabwarden.calls.outcome import Outcome, Release
from tabwarden.calls.step import Step, StepHandler
from tabwarden.calls.write_review import WriteReview
from tabwarden.errors import BrowserFailed, CallError, Denied, LinkLost, Refused
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, BY_PLAN, Authority, Forbidden, by_mode
from tabwarden.policy.cards import ASKS_AGAIN, NOT_AS_APPROVED, Decision, Intent, correctable
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.grants import offers_for
from tabwarden.policy.ruling import Ruling
from tabwarden.policy.triggers import TriggerTrail
from tabwarden.policy.writes import Write
from tabwarden.protocol.commands import ReleaseWrite, StallWrite
from tabwarden.reply import Reply
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.gate import Permissions
from tabwarden.supervision.tab_access import Lease
from tabwarden.supervision.wire_checks import Comparison, WireChecks
from tabwarden.tasks import first_of
from tabwarden.text import quote

_ANSWER_SECONDS = 5
_REDRAW_SECONDS = 1.5
"""A page may take an answer in by stages: first its address, and then its fields."""
_POLL_SECONDS = 0.05


async def release(connection: Connection, write: Write, *, send: bool) -> None:
    with suppress(CallError):
        await connection.send(ReleaseWrite(tab_id=write.tab_id, id=write.id, send=send))


@dataclass
class WriteStep(StepHandler):
    """Decides one held write that `HeldWrites` did not let through."""

    step: Step
    write: Write
    intent: Intent
    request: AccessRequest
    permissions: Permissions
    lease: Lease | None
    """None if its agent had already lost the tab when the page sent it."""
    connection: Connection
    mirror: Mirror | None
    checks: WireChecks
    gets: ChangingGets
    corrections: Corrections
    review: WriteReview
    comparison: Comparison
    trail: TriggerTrail
    """As it stood when the write was held."""
    resumed: asyncio.Event | None
    """Clear while agents are paused. None for a write that no agent caused, which a pause does not stop."""
    dropped: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the hold ends with no word from the bridge."""
    advice: str = ""
    """Why that was, and the way to go on, if there is one."""
    _values: dict[str, str] = field(default_factory=dict)
    """The operator's corrections, for which it is to be dropped."""
    _answer_by: float = 0
    _is_granted: bool = False

    @property
    def is_under_way(self) -> bool:
        """It is undecided, or has just been sent and has no answer yet."""
        if not (self.step.ticket.outcome or self._values):
            return True
        return not self.review.answer.done() and time.monotonic() < self._answer_by

    async def wait_until_over(self) -> None:
        while self.is_under_way:
            await asyncio.wait([self.review.answer], timeout=_POLL_SECONDS)

    @property
    def _title(self) -> str:
        return f"{self.write.method} {quote(self.write.url, 200)}"

    @property
    def _is_taken_back(self) -> bool:
        return bool(self.lease and self.lease.revoked)

    async def prepare(self) -> Intent:
        self.intent.changes, facts = await self.review.prepare()
        leading = [fact for fact in self.intent.facts if fact.label in (NOT_AS_APPROVED, ASKS_AGAIN)]
        self.intent.facts = [*leading, *facts, *(fact for fact in self.intent.facts if fact not in leading)]
        self.request = replace(self.request, is_housekeeping=self.review.is_housekeeping(self.trail))
        return self.intent

    async def decide(self) -> Authority:
        if self.write.escaped:
            self.step.dispatched = True
            if self.review.judge():
                self.review.note_allowed()
            if self.write.messages:
                raise LinkLost(f"The page's {self._title} went past the hold, and was sent unasked.")
            raise LinkLost(f"The debugger left as the page started {self._title}, so it was possibly sent.")
        if (ruling := self._uphold()).permit == "allow":
            return ruling.by
        if self.write.stranded:
            raise Refused(
                "unavailable",
                f"The page's {self._title} could not be held, as its page was being left for another site, "
                "so it was blocked. To send it, open the page again and leave it for one of its own site.",
            )
        if not (decision := await self._ask(ruling)):
            return await self.decide()
        self.step.approved = True
        self._values = decision.values or {}
        if not self._values:
            self.checks.decided(self.write, self.comparison, approved=True)
            self.review.note_allowed(for_all=bool(decision.grant and decision.grant.scope == "plan"))
        return BY_OPERATOR

    def note_grant(self) -> bool:
        """Whether a grant that was given on another card makes its own needless."""
        with suppress(Forbidden):
            ruling = self._uphold()
            self._is_granted = ruling.permit == "allow" and ruling.by.kind == "grant"
        return self._is_granted

    async def _ask(self, ruling: Ruling) -> Decision | None:
        """Raises unless the operator approves it, or gives a grant for it meanwhile."""
        self._is_granted = False
        self.checks.note_asked(self.write, self.intent.url or "")
        # The action that caused the write stops waiting for its response.
        await self.connection.post(StallWrite(tab_id=self.write.tab_id, id=self.write.id))
        is_off_plan = self.review.verdict and self.review.verdict.is_alike
        offers = (
            [] if ruling.rule else self.review.offers or ([] if is_off_plan else offers_for([self.request]))
        )
        facts = self.review.plan_facts + self.intent.facts
        is_gone = self.dropped.is_set() or self._is_taken_back
        try:
            decision = None if is_gone else await self.step.ask("write", offers=offers, facts=facts)
        except Refused:
            self.checks.decided(self.write, self.comparison, approved=False)
            raise Refused(
                "expired", f"The page's {self._title} expired unanswered, and was blocked."
            ) from None
        if decision is None and self._is_granted:
            return None
        if decision is None:
            raise Refused(
                "changed",
                f"The page's {self._title} was dropped before the operator decided, and not sent."
                + self.advice,
            )
        if not decision.approved:
            self.checks.decided(self.write, self.comparison, approved=False)
            self.review.note_denied()
            raise Denied(
                f"The operator said no to the page's {self._title}, so it was not sent. Do not retry it."
            )
        return decision

    @property
    def _is_correction(self) -> bool:
        return self.corrections.covers(self.write.tab_id, self.review.reduction)

    @property
    def _card_for_change(self) -> Expectation | None:
        return self.checks.card_for_change(self.write, self.comparison, self.review.reduction)

    def _uphold(self) -> Ruling:
        if (ruling := self.permissions.rule_on([self.request])).permit == "deny":
            raise Forbidden(f"The page's {self._title} was blocked. {ruling.denial}", ruling.by)
        if self.step.approved:
            return ruling
        if self.review.is_background and not (ruling.rule or self.comparison.is_retry):
            return Ruling("allow", Authority("background"))
        verdict, running = self.review.judge(), self.review.running
        if verdict and verdict.is_forbidden:
            raise Forbidden(f"The page's {self._title} was blocked: {verdict.differences[0]}.", BY_PLAN)
        if self._is_correction:
            return Ruling("allow", BY_OPERATOR)
        if ruling.rule and ruling.permit == "ask":
            return ruling
        if not (verdict and running):
            return Ruling("allow", BY_OPERATOR) if self._card_for_change else ruling
        if self.permissions.mode == "auto" and not verdict.is_enforced:
            return replace(ruling, permit="allow")
        if verdict.kind == "faithful" and running.is_approved:
            return Ruling("allow", BY_PLAN)
        # A grant for the like of a row's write must not let a wrong one through.
        is_allowed = ruling.by.kind != "mode" and not (verdict.is_alike or verdict.lesson)
        # A request that an approved card has named has a step only to be counted in the plan.
        if (self.comparison.met or self._card_for_change) and not verdict.lesson:
            return Ruling("allow", BY_OPERATOR)
        return ruling if is_allowed else Ruling("ask", by_mode(self.permissions.mode))

    def _spend(self, ruling: Ruling) -> None:
        """Whatever allows it with no card of its own covers one write."""
        self.permissions.spend(ruling)
        if is_correction := self._is_correction:
            self.corrections.spend(self.write.tab_id)
        if is_correction or self._is_granted:
            self.checks.decided(self.write, self.comparison, approved=True)
        elif shown := self._card_for_change:
            self.checks.spend(self.write, shown)
        self.review.note_allowed(for_all=self.permissions.mode == "auto")

    async def _sit_out_pause(self) -> None:
        while self.resumed and not self.resumed.is_set() and not self.dropped.is_set():
            await self.connection.post(StallWrite(tab_id=self.write.tab_id, id=self.write.id))
            self.step.ticket.enter("paused")
            async with self.step.waiting():
                await first_of(self.resumed, self.dropped)

    async def recheck(self) -> bool:
        await self._sit_out_pause()
        ruling = self._uphold()
        if self._is_taken_back:
            raise Denied(f"The page's {self._title} was blocked, as the operator took its tab back.")
        if self.dropped.is_set():
            raise Refused("changed", f"The page's {self._title} was dropped while it waited, and not sent.")
        if not self.step.approved and ruling.permit == "allow":
            self._spend(ruling)
        return self.step.approved or ruling.permit == "allow"

    async def _correct(self) -> Outcome:
        await release(self.connection, self.write, send=False)
        self.step.unlock()
        tab_id, refs = self.write.tab_id, correctable(self.intent.changes)
        return await self.corrections.make(self.step.agent, tab_id, self.review.reduction, self._values, refs)

    async def dispatch(self) -> Outcome:
        if self._values:
            return await self._correct()
        self._answer_by = time.monotonic() + _ANSWER_SECONDS
        # Its answer may rewrite a form that another card shows.
        if mirror := self.mirror:
            mirror.touches.note()
            self.review.answer.add_done_callback(lambda _: mirror.touches.note(_REDRAW_SECONDS))
        self.gets.note_sent(self.write)
        self.review.note_sending(self.step)
        try:
            await self.connection.send(ReleaseWrite(tab_id=self.write.tab_id, id=self.write.id, send=True))
        except BrowserFailed as error:
            # This may open the reply of a later call, which must not be taken for the one in doubt.
            raise LinkLost(f"The page's {self._title} was released. {error}") from None
        text = f"The page's {self._title} was let through by the {self.step.allowed_by}."
        sent = Release(self.write.method, self.write.url, str(self.step.allowed_by))
        return Outcome(Reply(text=text), "sent", release=sent)

    async def abort(self, error: Exception) -> Outcome:
        await release(self.connection, self.write, send=False)
        outcome = self.step.explain(error)
        self.review.note_unsent(is_certain=outcome.reply.status != "unknown")
        return outcome

    def shut_down(self) -> Outcome:
        if self.step.dispatched:
            return super().shut_down()
        return self.step.explain(Denied(f"The page's {self._title} was blocked, as the bridge shut down."))
