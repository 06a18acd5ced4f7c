"""Requests that pages send: compared with their cards, held for the operator, or blocked."""

import asyncio
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from tabwarden.browser.tabs import Browser
from tabwarden.calls.corrections import Corrections
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.receipt import Receipt
from tabwarden.calls.step import Steps
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.write_review import WriteReview
from tabwarden.calls.write_step import WriteStep, release
from tabwarden.policy.access_requests import AccessRequest, path_pattern
from tabwarden.policy.authority import by_mode
from tabwarden.policy.cards import CAUSED_BY, Fact, Intent
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.ruling import Ruling
from tabwarden.policy.writes import Write
from tabwarden.protocol.events import Disconnected, TabClosed, WriteBlocked, WriteEnded, WriteHeld
from tabwarden.protocol.input import READING_METHODS
from tabwarden.reply import Reply
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import GAPS, Cause, Causes
from tabwarden.supervision.plans import RunningPlan
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.supervision.wire_checks import Comparison, WireChecks
from tabwarden.tasks import Tasks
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
    _corrections: Corrections
    _steps: Steps
    _tasks: Tasks

    def __post_init__(self) -> None:
        self.unreported: defaultdict[int, deque[Ticket]] = defaultdict(lambda: deque(maxlen=_MAX_UNREPORTED))
        """By tab: the held writes that no action's reply has accounted for yet."""
        self._held: dict[tuple[int, str], WriteStep] = {}
        """By tab and id."""
        self._blocked: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
        connection = self._browser.connection
        connection.on(WriteHeld, self._on_held)
        connection.on(WriteEnded, self._on_ended)
        connection.on(WriteBlocked, self._on_blocked)
        connection.on(Disconnected, self._end_all)
        connection.on(TabClosed, self._forget_tab)
        self._approvals.on_request_grant = self._release_granted

    def _release_granted(self) -> None:
        """A page's background requests come in bursts, so the like of one may be waiting already."""
        waiting = {card.step for card in self._approvals.cards}
        granted = {
            held.step.id for held in self._held.values() if held.step.id in waiting and held.note_grant()
        }
        self._approvals.withdraw(lambda card: card.step in granted)

    def _on_held(self, event: WriteHeld) -> None:
        write = Write.model_construct(**dict(event))
        if write.is_bulky:
            studying = self._tasks.spawn(asyncio.to_thread(write.study))
            self._browser.connection.link_of(write.tab_id).hold_back(
                write.tab_id, studying, lambda: self._sort(write)
            )
        else:
            self._sort(write)

    def _sort(self, write: Write) -> None:
        tab = self._browser.tabs.get(write.tab_id)
        grounds = self._gets.judge(write, tab.url if tab else "", self._checks.pending(write.tab_id))
        if grounds is None:
            self._tasks.spawn(release(self._browser.connection, write, send=True))
        else:
            self._decide(write, grounds)

    def _cause_of(self, write: Write) -> Cause | None:
        # What a page sends by habit is no more the agent's doing as it is left than before.
        if write.parting and not write.habitual:
            return self._causes.of_leaving(write.tab_id)
        return self._causes.of(write.tab_id) or self._gets.cause_of_redirect(write)

    def _request_of(self, write: Write, agent: Agent, comparison: Comparison) -> AccessRequest:
        return AccessRequest(
            "write",
            write.url,
            method=write.meant_method if write.method in READING_METHODS else write.method,
            operation=write.operation,
            agent=agent.name,
            unexpected=bool(comparison.differences) or write.tab_id in self._gate.plans.by_tab,
            fields=write.ruled_fields,
            navigates=write.resource == "Document",
            trigger=self._causes.trail_of(write.tab_id).of_write(time.monotonic()),
        )

    def _decide(self, write: Write, grounds: list[Fact]) -> None:
        tab, cause = self._browser.tabs.get(write.tab_id), self._cause_of(write)
        load = self._causes.take_load(write)
        page, agent = tab.url if tab else "", cause.agent if cause else self._access.holder_of(write.tab_id)
        comparison, running = self._checks.compare(write), self._gate.plans.for_write(agent, write.tab_id)
        request = self._request_of(write, agent, comparison)
        ruling = self._gate.permissions(agent, writing_in=write.tab_id).rule_on([request])
        self._held = {key: held for key, held in self._held.items() if held.is_under_way}
        passes = self._passes_quietly(write, ruling, comparison, cause, page, running)
        # Read-only mode leaves GETs to be blocked here, and a page may try one again and again.
        is_blocked = bool(grounds) and not (passes or cause) and ruling.by == by_mode("read-only")
        if is_blocked:
            self._on_blocked(WriteBlocked(tab_id=write.tab_id, method=write.method, url=write.url))
        if passes and (comparison.met or not write.is_foreign_beacon([page])):
            self._gets.note_sent(write)
            self._receipt.note_unasked(write, load or cause, is_load=bool(load))
        waiting = sum(not held.step.ticket.outcome for held in self._held.values())
        if passes or is_blocked or waiting >= MAX_HELD:
            self._tasks.spawn(release(self._browser.connection, write, send=passes))
            return
        facts = comparison.facts() + grounds + ([Fact(label=CAUSED_BY, text=cause.action)] if cause else [])
        intent = write_intent(write.method, write.url, write.tab_id, page or None, facts)
        self._start(write, intent, request, comparison, agent, cause)

    def _start(
        self,
        write: Write,
        intent: Intent,
        request: AccessRequest,
        comparison: Comparison,
        agent: Agent,
        cause: Cause | None,
    ) -> None:
        plans, tab_id = self._gate.plans, write.tab_id
        running, why_no_plan = plans.for_write(agent, tab_id), plans.why_not(agent, request.site)
        self._held[tab_id, write.id] = held = WriteStep(
            step=self._steps.new(agent, "write", tab_id=tab_id),
            write=write,
            intent=intent,
            request=request,
            permissions=self._gate.permissions(agent, writing_in=tab_id),
            lease=self._access.lease(agent, tab_id),
            connection=self._browser.connection,
            mirror=self._browser.mirrors.get(tab_id),
            checks=self._checks,
            gets=self._gets,
            corrections=self._corrections,
            review=WriteReview(self._receipt.outgoing(write), self._receipt, running, why_no_plan),
            comparison=comparison,
            trail=self._causes.trail_of(tab_id),
            resumed=self._browser.resumed if cause and not agent.is_operator else None,
        )
        self._causes.note_write(tab_id)
        # The action that left the page has done its job, and its reply only tells of this.
        if not write.stranded:
            self.unreported[cause.tab_id if cause else tab_id].append(held.step.ticket)
        self._steps.start(held)

    def drafts_of(self, tab_id: int, form: Expectation) -> list[WriteStep]:
        """The writes with a form's values that a script has begun, and that have no answer yet."""
        own = (held for held in self._held.values() if held.write.tab_id == tab_id and held.is_under_way)
        return [held for held in own if held.write.resource != "Document" and form.has_entries(held.write)]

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
        held, cause = self._held.get((ended.tab_id, ended.id)), self._causes.of(ended.tab_id)
        if held and cause and ended.lost_debugger:
            self._causes.note_blocked(cause, "debugger", held.write.facts())
            held.advice = f" {GAPS['debugger'].capitalize()}. {REPEAT}"
        if held:
            self._end(held)

    def _end(self, held: WriteStep) -> None:
        if not (held.dropped.is_set() or held.step.dispatched or held.step.ticket.outcome):
            self._checks.note_refused(held.write)
        held.dropped.set()
        self._approvals.withdraw(lambda card: card.step == held.step.id)

    def _end_all(self, event: Disconnected) -> None:
        link = self._browser.connection.links[event.link]
        for held in self._held.values():
            if link.owns(held.write.tab_id):
                self._end(held)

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
