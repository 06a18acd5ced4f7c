"""Requests that pages send: compared with their cards, held for the operator, or blocked."""

import asyncio
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tabwarden.browser.connection import Connection
from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome, Release
from tabwarden.calls.receipt import Receipt
from tabwarden.calls.step import Step, StepHandler, Steps
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.write_review import WriteReview
from tabwarden.errors import BrowserFailed, CallError, Denied, LinkLost, Refused
from tabwarden.policy.access_requests import AccessRequest, path_pattern
from tabwarden.policy.authority import BY_OPERATOR, BY_PLAN, Authority, Forbidden, by_mode
from tabwarden.policy.bodies import BodyField
from tabwarden.policy.cards import ASKS_AGAIN, CAUSED_BY, NOT_AS_APPROVED, Fact, Intent
from tabwarden.policy.grants import offers_for
from tabwarden.policy.request_shapes import UNREADABLE
from tabwarden.policy.ruling import Ruling
from tabwarden.policy.writes import Write
from tabwarden.protocol.commands import ReleaseWrite, StallWrite
from tabwarden.protocol.events import Disconnected, TabClosed, WriteBlocked, WriteEnded, WriteHeld
from tabwarden.protocol.input import READING_METHODS
from tabwarden.reply import Reply
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.gate import Gate, Permissions
from tabwarden.supervision.interception import GAPS, Cause, Causes
from tabwarden.supervision.plans import RunningPlan
from tabwarden.supervision.tab_access import Lease, TabAccess
from tabwarden.supervision.wire_checks import Comparison, WireChecks
from tabwarden.tasks import Tasks, first_of
from tabwarden.text import quote

MAX_HELD = 50
"""Beyond this a page's writes are dropped, so that it cannot bury the operator in cards."""
MAX_REPORTED = 200
"""Kinds of blocked request that become steps, for a tab. Its network log has the rest."""
_MAX_UNREPORTED = 100
REPEAT = "To send it, repeat the action: the operator is then asked to let it send without a hold."


def write_intent(method: str, url: str, tab_id: int, page: str | None, facts: list[Fact]) -> Intent:
    subject = f"{method} {quote(url, 120)}"
    return Intent(verb="send", subject=subject, call_class="write", tab_id=tab_id, url=page, facts=facts)


def _fields_of(write: Write) -> tuple[BodyField, ...]:
    """To rules and grants, a header that overrides the method is like the field that does."""
    is_overridden = write.override and write.method not in READING_METHODS
    override = [BodyField(("_method",), write.override)] if is_overridden else []
    return (*([UNREADABLE] if write.body_fields is None else write.body_fields), *override)


async def _release(connection: Connection, write: Write, *, send: bool) -> None:
    with suppress(CallError):
        await connection.send(ReleaseWrite(id=write.id, send=send))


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
    checks: WireChecks
    gets: ChangingGets
    review: WriteReview
    comparison: Comparison
    resumed: asyncio.Event | None
    """Clear while agents are paused. None for a write that no agent caused, which a pause does not stop."""
    dropped: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the hold ends with no word from the bridge."""
    advice: str = ""
    """Why that was, and the way to go on, if there is one."""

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
        self.checks.note_asked(self.write, self.intent.url or "")
        # The action that caused the write stops waiting for its response.
        await self.connection.post(StallWrite(id=self.write.id))
        is_off_plan = self.review.verdict and self.review.verdict.is_alike
        offers = (
            [] if ruling.rule else self.review.offers or ([] if is_off_plan else offers_for([self.request]))
        )
        facts = self.review.plan_facts + self.intent.facts
        is_gone = self.dropped.is_set() or self._is_taken_back
        try:
            decision = None if is_gone else await self.step.ask("write", offers=offers, facts=facts)
        except Refused:
            self.checks.decided(self.write, approved=False)
            raise Refused(
                "expired", f"The page's {self._title} expired unanswered, and was blocked."
            ) from None
        if decision is None:
            raise Refused(
                "changed",
                f"The page's {self._title} was dropped before the operator decided, and not sent."
                + self.advice,
            )
        self.checks.decided(self.write, approved=decision.approved)
        if not decision.approved:
            self.review.note_denied()
            raise Denied(
                f"The operator said no to the page's {self._title}, so it was not sent. Do not retry it."
            )
        self.step.approved = True
        self.review.note_allowed(for_all=bool(decision.grant and decision.grant.scope == "plan"))
        return BY_OPERATOR

    def _uphold(self) -> Ruling:
        if (ruling := self.permissions.rule_on([self.request])).permit == "deny":
            raise Forbidden(f"The page's {self._title} was blocked. {ruling.denial}", ruling.by)
        if self.step.approved:
            return ruling
        if self.review.is_background and not (ruling.rule or self.comparison.is_retry):
            return Ruling("allow", Authority("background"))
        verdict, running = self.review.judge(), self.review.running
        if (ruling.rule and ruling.permit == "ask") or not (verdict and running):
            return ruling
        if self.permissions.mode == "auto":
            return replace(ruling, permit="allow")
        if verdict.kind == "faithful" and running.by.is_human:
            return Ruling("allow", BY_PLAN)
        # A grant for the like of a row's write must not let a wrong one through.
        is_allowed = ruling.by.kind != "mode" and not (verdict.is_alike or verdict.lesson)
        # A request that an approved card has named has a step only to be counted in the plan.
        if self.comparison.met and not verdict.lesson:
            return Ruling("allow", BY_OPERATOR)
        return ruling if is_allowed else Ruling("ask", by_mode(self.permissions.mode))

    async def _sit_out_pause(self) -> None:
        while self.resumed and not self.resumed.is_set() and not self.dropped.is_set():
            await self.connection.post(StallWrite(id=self.write.id))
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
            self.permissions.spend(ruling)
            self.review.note_allowed(for_all=self.permissions.mode == "auto")
        return self.step.approved or ruling.permit == "allow"

    async def dispatch(self) -> Outcome:
        self.gets.note_sent(self.write)
        self.review.note_sending(self.step)
        try:
            await self.connection.send(ReleaseWrite(id=self.write.id, send=True))
        except BrowserFailed as error:
            # This may open the reply of a later call, which must not be taken for the one in doubt.
            raise LinkLost(f"The page's {self._title} was released. {error}") from None
        text = f"The page's {self._title} was let through by the {self.step.allowed_by}."
        release = Release(self.write.method, self.write.url, str(self.step.allowed_by))
        return Outcome(Reply(text=text), "sent", release=release)

    async def abort(self, error: Exception) -> Outcome:
        await _release(self.connection, self.write, send=False)
        outcome = self.step.explain(error)
        self.review.note_unsent(is_certain=outcome.reply.status != "unknown")
        return outcome

    def shut_down(self) -> Outcome:
        if self.step.dispatched:
            return super().shut_down()
        return self.step.explain(Denied(f"The page's {self._title} was blocked, as the bridge shut down."))


@dataclass
class HeldWrites:
    """Gives each write that matters a step, and lets the others through."""

    _browser: Browser
    _gate: Gate
    _approvals: Approvals
    _access: TabAccess
    _causes: Causes
    _checks: WireChecks
    _gets: ChangingGets
    _receipt: Receipt
    _steps: Steps
    _tasks: Tasks

    def __post_init__(self) -> None:
        self.unreported: defaultdict[int, deque[Ticket]] = defaultdict(lambda: deque(maxlen=_MAX_UNREPORTED))
        """By tab: the held writes that no action's reply has accounted for yet."""
        self._held: dict[str, WriteStep] = {}
        self._blocked: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
        connection = self._browser.connection
        connection.on(WriteHeld, self._on_held)
        connection.on(WriteEnded, self._on_ended)
        connection.on(WriteBlocked, self._on_blocked)
        connection.on(Disconnected, self._end_all)
        connection.on(TabClosed, self._forget_tab)

    def _on_held(self, event: WriteHeld) -> None:
        write, tab = Write.model_construct(**dict(event)), self._browser.tabs.get(event.tab_id)
        grounds = self._gets.judge(write, tab.url if tab else "", self._checks.pending(write.tab_id))
        if grounds is None:
            self._tasks.spawn(_release(self._browser.connection, write, send=True))
        else:
            self._decide(write, grounds)

    def _decide(self, write: Write, grounds: list[Fact]) -> None:
        connection, tab = self._browser.connection, self._browser.tabs.get(write.tab_id)
        cause = self._causes.of(write.tab_id) or self._gets.cause_of_redirect(write)
        # What a page sends by habit is no more the agent's doing as it is left than before.
        if write.parting and not write.habitual:
            cause = self._causes.of_leaving(write.tab_id)
        agent = cause.agent if cause else self._access.holder_of(write.tab_id)
        permissions = self._gate.permissions(agent, writing_in=write.tab_id)
        comparison, running = self._checks.compare(write), self._gate.plans.for_write(agent, write.tab_id)
        request = AccessRequest(
            "write",
            write.url,
            method=write.meant_method if write.method in READING_METHODS else write.method,
            operation=write.operation,
            agent=agent.name,
            unexpected=bool(comparison.differences) or write.tab_id in self._gate.plans.by_tab,
            fields=_fields_of(write),
            navigates=write.resource == "Document",
            trigger=self._causes.trigger_of_write(write.tab_id),
        )
        ruling = permissions.rule_on([request])
        self._held = {key: held for key, held in self._held.items() if not held.step.ticket.outcome}
        passes = self._passes_quietly(write, ruling, comparison, cause, tab.url if tab else "", running)
        # Read-only mode leaves GETs to be blocked here, and a page may try one again and again.
        is_blocked = bool(grounds) and not (passes or cause) and ruling.by == by_mode("read-only")
        if is_blocked:
            self._on_blocked(WriteBlocked(tab_id=write.tab_id, method=write.method, url=write.url))
        if passes and (comparison.met or not write.is_foreign_beacon([tab.url if tab else ""])):
            self._gets.note_sent(write)
            self._receipt.note_unasked(write, cause)
        if passes or is_blocked or len(self._held) >= MAX_HELD:
            self._tasks.spawn(_release(connection, write, send=passes))
            return
        facts = comparison.facts() + grounds + ([Fact(label=CAUSED_BY, text=cause.action)] if cause else [])
        intent = write_intent(write.method, write.url, write.tab_id, tab.url if tab else None, facts)
        step = self._steps.new(agent, "write", tab_id=write.tab_id)
        lease = self._access.lease(agent, write.tab_id)
        resumed = self._browser.resumed if cause and not agent.is_operator else None
        why_no_plan = self._gate.plans.why_not(agent, request.site)
        review = WriteReview(self._receipt.outgoing(write), self._receipt, running, why_no_plan)
        self._held[write.id] = WriteStep(
            step,
            write,
            intent,
            request,
            permissions,
            lease,
            connection,
            self._checks,
            self._gets,
            review,
            comparison,
            resumed,
        )
        self._causes.note_write(write.tab_id)
        # The action that left the page has done its job, and its reply only tells of this.
        if not write.stranded:
            self.unreported[cause.tab_id if cause else write.tab_id].append(step.ticket)
        self._steps.start(self._held[write.id])

    def _passes_quietly(
        self,
        write: Write,
        ruling: Ruling,
        comparison: Comparison,
        cause: Cause | None,
        page: str,
        running: RunningPlan | None,
    ) -> bool:
        """Whether a write needs neither a card nor a step of its own."""
        if cause is None and self._browser.is_off_limits(write.tab_id):
            return True
        is_beacon = write.is_foreign_beacon([page, cause.site if cause else ""])
        is_harmless = write.only_reads or (
            is_beacon
            and not comparison.repeats_values
            and not (running and running.plan.is_told_by(write.fields))
        )
        if ruling.permit == "deny":
            # A rule against a class of calls is not meant for a request that only reads.
            return is_harmless and bool(ruling.rule and ruling.rule.call_class)
        is_ruled = ruling.rule and ruling.permit == "ask"
        if (met := comparison.met) and (met.is_bound_for(write) or not is_ruled):
            self._checks.spend(write, met)
            self._causes.note_write(write.tab_id)
            if cause:
                cause.sent_as_shown.append(f"{write.method} {quote(write.url, 200)}")
            return not (running and running.is_in_force)
        if is_harmless or (write.redirected and not is_ruled):
            return True
        # With no cause it is the page's own doing, or the person's, and only a rule has a say.
        if cause is None and not (is_ruled or comparison.differences):
            return True
        return not running and ruling.permit == "allow" and ruling.by.kind in ("operator", "mode")

    def was_dropped(self, ticket: Ticket) -> bool:
        """Whether the write's hold has ended with no release."""
        steps = (held.step for held in self._held.values() if held.dropped.is_set())
        return any(step.ticket is ticket and not step.dispatched for step in steps)

    def _on_ended(self, ended: WriteEnded) -> None:
        held, cause = self._held.get(ended.id), self._causes.of(ended.tab_id)
        if held and cause and ended.lost_debugger:
            self._causes.note_blocked(cause, "debugger", held.write.facts())
            held.advice = f" {GAPS['debugger'].capitalize()}. {REPEAT}"
        self._end(ended.id)

    def _end(self, write_id: str) -> None:
        if held := self._held.get(write_id):
            if not (held.dropped.is_set() or held.step.dispatched or held.step.ticket.outcome):
                self._checks.note_refused(held.write)
            held.dropped.set()
            self._approvals.withdraw(lambda card: card.step == held.step.id)

    def _end_all(self, _: Disconnected) -> None:
        for write_id in self._held:
            self._end(write_id)

    def _forget_tab(self, closed: TabClosed) -> None:
        self._blocked.pop(closed.tab_id, None)
        self.unreported.pop(closed.tab_id, None)

    def _on_blocked(self, write: WriteBlocked) -> None:
        """Each kind of request is reported once for a tab, however often the page tries again."""
        if not (tab := self._browser.tabs.get(write.tab_id)):
            return
        kind, reported = (write.method, path_pattern(write.url)), self._blocked[tab.id]
        if kind in reported or len(reported) >= MAX_REPORTED:
            return
        reported.add(kind)
        step = self._steps.new(self._access.holder_of(tab.id), "write", tab_id=tab.id)
        step.announce(write_intent(write.method, write.url, tab.id, tab.url, []))
        text = f"Read-only mode blocked the page's {write.method} {quote(write.url, 200)}."
        step.finish(Outcome(Reply(status="denied", text=text), "blocked", denied_by=by_mode("read-only")))
