"""The way of a tool call. Every call takes it, whoever makes it and by whatever route."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from tabwarden.browser.tabs import Browser
from tabwarden.calls.arguments import Arguments, masked, unmasked, validate
from tabwarden.calls.outcome import Outcome, corrected, missed_lines, outcome_of
from tabwarden.calls.renewal import Renewal
from tabwarden.calls.step import Step, StepHandler, Steps
from tabwarden.calls.tickets import Tickets
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext, VisitNeeded
from tabwarden.calls.writes import HeldWrites
from tabwarden.errors import Denied, Failed, Refused
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, BY_PLAN, Authority, Forbidden
from tabwarden.policy.cards import BATCH_VERB, MATCHES, OUTSIDE_PLAN, Decision, Fact, Intent, correctable
from tabwarden.policy.grants import offers_for
from tabwarden.policy.ruling import Ruling
from tabwarden.protocol.commands import DebuggerProblem, HoldProblem
from tabwarden.supervision.agents import Agent, RateLimit
from tabwarden.supervision.gate import CUT_OFF, Gate
from tabwarden.supervision.interception import GAPS, Cause, Causes, Control, Excuse, Interception
from tabwarden.supervision.tab_access import TabAccess, taken_back
from tabwarden.supervision.wire_checks import WireChecks
from tabwarden.text import quote

_PROPOSE_A_PLAN = (
    "If your job has more than a few steps, propose it with `plan` next: it is then approved once."
)

_WORDS_AT_ONCE = 5

Resolver = Callable[[str, dict[str, Any]], tuple[Tool[Any], dict[str, Any]]]
"""From the name that was called, which may be an alias, to a tool and its arguments."""


@dataclass
class CallStep(StepHandler):
    step: Step
    _context: ToolContext
    _tool: Tool[Any]
    _arguments: Arguments
    _browser: Browser
    _gate: Gate
    _access: TabAccess
    _interception: Interception
    _causes: Causes
    _checks: WireChecks
    _writes: HeldWrites
    _tickets: Tickets
    _prepared: PreparedCall = field(init=False)
    _next: PreparedCall | None = None
    _edited: Arguments | None = None
    """The operator's arguments, until they have been prepared in turn."""
    _browser_run: str = ""
    _excuse: Excuse | None = None
    """What its card says cannot be held."""
    _caveat: str = ""
    """What cannot be held beside a form's request, which can."""
    _is_renewed: bool = False
    """Its card was replaced, and the new one has not been shown yet."""
    _refs: dict[str, str] = field(default_factory=dict)
    """Of the controls that hold the values on its card, by field."""

    def __post_init__(self) -> None:
        self._renewal = Renewal(self.step, self._browser)

    async def prepare(self) -> Intent:
        self._prepared, self._next = self._next or await self._prepare_tool(), None
        intent, context = self._prepared.intent, self._context
        self._browser_run = context.link.run
        if link := context.link if intent.mutates else context.settled_link:
            intent.profile = self._browser.connection.shown_profile(link)
        return intent

    async def _prepare_tool(self) -> PreparedCall:
        self._renewal.restart()
        try:
            return await self._tool.prepare(self._context, self._arguments)
        except VisitNeeded as visit:
            return self._visit_first(visit)

    def _visit_first(self, visit: VisitNeeded) -> PreparedCall:
        async def prepare_again() -> PreparedCall:
            self.step.dispatched = False
            self.step.ticket.enter("preparing")
            return await self._prepare_tool()

        visit.intent.arguments = masked(self._arguments.given())
        return visit.then(prepare_again)

    @property
    def _requests(self) -> list[AccessRequest]:
        step, intent = self.step, self._prepared.intent
        tab = self._browser.tabs.get(intent.tab_id or 0)
        action = getattr(self._arguments, "op", None) or getattr(self._arguments, "action", None) or ""
        tool, action = self._prepared.counts_as or (step.tool, action)
        plain = AccessRequest(intent.call_class, intent.url or (tab.url if tab else ""), tool, action)
        requests = self._prepared.requests or [plain]
        return [
            replace(request, tool=request.tool or step.tool, agent=step.agent.name) for request in requests
        ]

    def _uphold(self) -> Ruling:
        """Raises if the call is forbidden as things stand now. Not even an approval outranks that."""
        ruling = self._context.permissions.rule_on(
            self._requests, allowed_before=self._prepared.allowed_before
        )
        if ruling.permit == "deny":
            raise Forbidden(ruling.denial, ruling.by)
        self._context.tabs.require_leases()
        return ruling

    async def decide(self) -> Authority:
        """A rule, a grant or the mode, or else the operator."""
        step, running_on = self.step, self._gate.running_on
        if self._prepared.intent.call_class != "free":
            await step.sit_out_pause()
        if await self._let_drafts_finish() and (renewed := await self._renewal.renewed(self._prepared)):
            self._renew(renewed, is_shown=step.approved)
        ruling = self._uphold()
        if step.approved:
            return BY_OPERATOR
        own_reason = self._reason_to_ask(ruling)
        self._excuse, why_unheld = await self._why_unheld(ruling)
        if step.agent.is_operator:
            return BY_OPERATOR
        reasons = [
            own_reason,
            why_unheld and f"what the page sends cannot be held: {why_unheld}",
        ]
        reason = "; ".join(filter(None, reasons))
        if ruling.permit == "allow" and not reason and not self._is_renewed:
            return Authority("run_on") if step.agent.name in running_on else ruling.by
        running_on.discard(step.agent.name)
        if not (decision := await self._ask_operator(reason)):
            return await self.decide()
        step.approved = True
        if edit := self._edit_in(decision):
            step.edit, self._edited = masked(edit), self._with_edit(decision)
        elif decision.values:
            self._edited = self._with_edit(decision)
            step.preface.append(corrected(decision.values))
        return BY_OPERATOR

    async def _let_drafts_finish(self) -> bool:
        """A hold must not make a form overtake its own autosave, whose answer may change where it goes."""
        step, form, tab_id = self.step, self._prepared.submits, self._prepared.intent.tab_id
        if not (drafts := self._writes.drafts_of(tab_id, form) if form and tab_id else []):
            return False
        step.ticket.enter("operator")
        async with step.waiting():
            for draft in drafts:
                await draft.wait_until_over()
        return True

    def _reason_to_ask(self, ruling: Ruling) -> str | None:
        """Beyond the mode's own asking. A grant would not spare the operator these, so none is offered."""
        intent = self._prepared.intent
        if ruling.rule and ruling.permit == "ask":
            return ruling.rule.because or str(ruling.by)
        if self._prepared.asks_because:
            return self._prepared.asks_because
        if self._access.was_taken_from(self.step.agent, intent.tab_id):
            return "you took this tab back from this agent"
        return None

    @property
    def _control(self) -> Control:
        intent = self._prepared.intent
        target = (intent.target.role, intent.target.name) if intent.target else ()
        return (self.step.tool, intent.verb, *target)

    async def _why_unheld(self, ruling: Ruling) -> tuple[Excuse | None, str]:
        """What approving the action would let go without a hold, and why something in it cannot be held."""
        intent, send = self._prepared.intent, self._browser.connection.send
        acts = intent.call_class == "input" or (intent.call_class == "commit" and self.step.locked)
        if not acts or intent.tab_id is None:
            return None, ""
        problem = self._caveat = ""
        # A grant or a rule allows the action that it names, and not what the page then sends.
        must_hold = self._context.permissions.relies_on_holds and not self.step.agent.is_operator
        if must_hold and (intent.call_class == "input" or ruling.by == BY_PLAN):
            problem = await send(HoldProblem(tab_id=intent.tab_id))
            may_lack_debugger = bool(problem)
        else:
            # The request that a card names is held, in any mode.
            may_lack_debugger = ruling.permit == "ask" or self._interception.holds(intent.tab_id)
        if blocked := self._causes.blocked_before(intent.tab_id, self._control):
            reasons = filter(None, [problem, f"the last time, {GAPS[blocked.gap]}"])
            return "all" if blocked.gap == "debugger" else "unholdable", "; ".join(reasons)
        if may_lack_debugger and (lack := await send(DebuggerProblem(tab_id=intent.tab_id))):
            # A form's card shows values that its handler may not send, so its request must be seen first.
            shows_form = any(request.call_class == "write" for request in self._requests)
            self._caveat = f"a message on a socket cannot be held: {lack}" if shows_form else ""
            return (None, "") if shows_form else ("unholdable", lack)
        if must_hold and intent.call_class == "commit":
            problem = await send(HoldProblem(tab_id=intent.tab_id))
        return None, problem

    async def _ask_operator(self, reason: str | None) -> Decision | None:
        """Returns an approval, once the agent is there to see what comes of it. None if it was renewed."""
        step, intent, asked_at = self.step, self._prepared.intent, time.monotonic()
        changes, facts = (self._prepared.preview and await self._prepared.preview()) or ([], intent.facts)
        facts = facts + ([Fact(label="asked because", text=reason)] if reason else [])
        facts += [Fact(label="beware", text=self._caveat)] if self._caveat else []
        plans, typed = self._gate.plans, intent.arguments.get("text")
        if isinstance(typed, str) and (place := step.agent.readings.place_of(typed, intent.url or "")):
            facts.append(Fact(label=MATCHES, text=place))
        if outside := plans.why_not(step.agent, self._requests[0].site):
            facts = [Fact(label=OUTSIDE_PLAN, text=outside), *facts]
        step.ticket.advice = "" if plans.latest_of(step.agent) else _PROPOSE_A_PLAN
        if self._excuse and (blocked := self._causes.blocked_before(intent.tab_id or 0, self._control)):
            facts += blocked.facts
        offers = offers_for(self._requests) if not reason and self._context.permissions.mode != "step" else []
        self._is_renewed, self._refs = False, correctable(changes)
        details = {"changes": changes, "facts": facts, "offers": offers, "profiles": self._prepared.profiles}
        watching = asyncio.create_task(self._follow_operator())
        try:
            decision = await step.ask("action", self._with_edit, expires=True, **details)
        finally:
            watching.cancel()
            # It may hold the tab's lock.
            await asyncio.wait([watching])
        if decision is None and self._is_renewed:
            return None
        if decision is None:
            self._uphold()
            if self._access.was_taken_from(step.agent, intent.tab_id):
                raise taken_back()
            raise Refused("no_tab", "The tab was closed while the call waited. Nothing ran.")
        if not decision.approved:
            action = f"{intent.verb} {intent.bare_subject or intent.subject}".rstrip()
            raise Denied(f"The operator said no to: {action}. Do not retry it, or try another way to do it.")
        step.ticket.enter("running")
        async with step.waiting(since=asked_at):
            await step.ticket.attended.wait()
        await step.sit_out_pause()
        return decision

    async def _follow_operator(self) -> None:
        """A card that has been decided meanwhile stands, and the recheck sees the change."""
        if (renewed := await self._renewal.watch(self._prepared)) and self.step.withdraw_card():
            self._renew(renewed)

    def _renew(self, prepared: PreparedCall, *, is_shown: bool = True) -> None:
        self._prepared, self._is_renewed = prepared, is_shown or self._is_renewed
        self.step.announce(prepared.intent)

    def _edit_in(self, decision: Decision) -> dict[str, Any]:
        """A masked secret that comes back unchanged is no edit."""
        given = decision.arguments if decision.approved and decision.arguments else {}
        if decision.approved and decision.profile not in (None, self._prepared.intent.profile):
            given = given | {"profile": decision.profile}
        shown = self._prepared.intent.arguments
        return {name: value for name, value in given.items() if shown.get(name) != value}

    def _with_edit(self, decision: Decision) -> Arguments:
        edit, given = self._edit_in(decision), self._arguments.given()
        if decision.values and self._prepared.with_values:
            edit = self._prepared.with_values(
                {self._refs[name]: text for name, text in decision.values.items()}
            )
        if edit and self.step.dispatched:
            raise Refused(
                "invalid", "Part of this call has run, and an edit would start it over. Deny it with a note."
            )
        return validate(type(self._arguments), self.step.tool, given | unmasked(edit, given))

    async def recheck(self) -> bool:
        """False after a pause or a stricter ruling has come in between, an edit, or a renewal."""
        step, intent = self.step, self._prepared.intent
        await self._let_drafts_finish()
        await self._require_same_browser()
        await self._require_interception()
        self._context.tabs.require_leases()
        if step.approved and not self._edited and (renewed := await self._renewal.renewed(self._prepared)):
            self._renew(renewed)
            return False
        try:
            if self._prepared.recheck:
                await self._prepared.recheck()
        except VisitNeeded:
            raise Refused("changed", "The tab moved to another site meanwhile. Browse it again.") from None
        await self._require_interception()
        if (ruling := self._uphold()).permit == "ask" and not step.approved:
            return False
        if self._browser.paused and intent.call_class != "free" and not step.agent.is_operator:
            return False
        if self._edited:
            await self._adopt(self._edited)
            return False
        if not step.approved:
            self._context.permissions.spend(ruling)
        return True

    async def _require_interception(self) -> None:
        """It costs nothing unless the mode or the policy has changed."""
        if self._prepared.intent.mutates and not await self._interception.apply():
            raise Refused("unavailable", "The browser has not confirmed the mode, so nothing ran. Try again.")

    async def _require_same_browser(self) -> None:
        if self._prepared.intent.tab_id is not None and self._prepared.intent.mutates:
            await self._context.link.require()
        if self._browser_run not in ("", self._context.link.run):
            raise Refused(
                "changed", "The browser restarted while this call waited, so nothing ran. Browse again."
            )

    async def _adopt(self, edited: Arguments) -> None:
        """The operator wrote these arguments, so what is prepared from them needs no card of its own."""
        step = self.step
        self._arguments, step.arguments, self._edited = edited, edited.given(), None
        step.announce(intent := await self.prepare())
        step.approved = True
        step.edit = {name: intent.arguments.get(name) for name in step.edit or ()} or None

    async def dispatch(self) -> Outcome | None:
        self._note_cause()
        self._renewal.restart()
        if self.step.agent.is_operator and self.step.locked and self._prepared.intent.mutates:
            self.step.locked.touches.note()
        # An earlier action's excuse must not cover this one.
        if not await self._interception.apply() and self.step.locked and self._prepared.intent.mutates:
            raise Refused("unavailable", "The browser has not confirmed the hold, so nothing ran. Try again.")
        try:
            result = await self._prepared.run()
        except VisitNeeded as visit:
            # Preparing again would repeat the call, which is harmless only if it merely reads.
            if self._prepared.intent.call_class != "read":
                raise Failed("The tab moved to a site that is not allowed yet. Browse it to ask.") from None
            result = self._visit_first(visit)
        if isinstance(result, Outcome):
            return result
        self._next = result
        return None

    def _note_cause(self) -> None:
        """Whatever the tab's page sends from now on is put down to this call."""
        step, intent = self.step, self._prepared.intent
        acts = intent.call_class in ("input", "commit") or (intent.target and intent.call_class == "read")
        if not acts or intent.tab_id is None:
            return
        # A call with no lock, such as moving a tab, does nothing in its page.
        if not step.locked and (intent.call_class == "commit" or self._causes.of(intent.tab_id)):
            return
        site = (intent.target and intent.target.frame) or intent.url or ""
        hit = intent.target if intent.verb != BATCH_VERB else None
        place = {"row": hit.row, "column": hit.column} if hit else {}
        where = "".join(f" in {part} {quote(text, 60)}" for part, text in place.items() if text)
        action = f"{intent.verb} {intent.subject}{where}"
        self._causes.note_trigger(intent.tab_id, self._requests[0])
        cause = Cause(
            step.id,
            step.agent,
            action,
            site,
            intent.tab_id,
            self._control,
            self._excuse,
            str(step.allowed_by),
        )
        self._causes.note(intent.tab_id, cause)
        if intent.mutates:
            self._checks.next_input(intent.tab_id, step.id)

    def finish(self, outcome: Outcome) -> None:
        step = self.step
        _finish(step, outcome, self._tickets)
        if step.intent and step.intent.mutates and step.tool != "browse":
            step.agent.readings.note(json.dumps(step.intent.arguments, ensure_ascii=False))
        if tab := self._browser.tabs.get(outcome.reply.tab_id or 0):
            step.agent.readings.note(outcome.reply.text, outcome.reply.url or tab.url)


def _finish(step: Step, outcome: Outcome, tickets: Tickets) -> None:
    """Even a call that was never prepared is a step, and its reply tells the agent what it has missed."""
    if step.intent is None:
        verb = step.arguments.get("action") if step.tool == "act" else None
        step.arguments = masked(step.arguments)
        step.announce(Intent(verb=str(verb or step.tool), call_class="free", tab_id=step.ticket.tab_id))
    missed = missed_lines(tickets.take_unawaited(step.agent))
    step.preface[:0], step.agent.notices = [*step.agent.notices, *missed], []
    step.finish(outcome)


@dataclass
class Pipeline:
    _resolve: Resolver
    _handler_for: Callable[[Step, Tool[Any], Arguments], CallStep]
    _steps: Steps
    _tickets: Tickets
    _access: TabAccess
    _rate_limit: RateLimit = field(default_factory=RateLimit)

    async def submit(
        self, agent: Agent, called: str | Tool[Any], raw: dict[str, Any], wait: float
    ) -> Outcome:
        """Starts the call, or joins it if it is already open, and attends it for `wait` seconds.

        Only the bridge itself can pass a tool that has no public name.
        """
        outcome = await self.submit_own(agent, called, raw, wait)
        if not agent.words:
            return outcome
        word, agent.words = agent.words[:_WORDS_AT_ONCE], agent.words[_WORDS_AT_ONCE:]
        text = "\n".join([*word, outcome.reply.text])
        return replace(outcome, reply=outcome.reply.model_copy(update={"text": text}))

    async def submit_own(
        self, agent: Agent, called: str | Tool[Any], raw: dict[str, Any], wait: float
    ) -> Outcome:
        """For a call that the bridge makes in the agent's name. What the operator has said stays for it."""
        if flood := self._rate_limit.refusal(agent):
            # Not a step, or the flood would fill the disk.
            return outcome_of(Refused("busy", flood))
        name, tickets = called if isinstance(called, str) else called.name, self._tickets
        try:
            tool, raw = self._resolve(called, raw) if isinstance(called, str) else (called, raw)
            arguments = validate(tool.arguments, name, raw)
            if ticket_id := arguments.waits_for():
                return await tickets.get(agent, ticket_id).attend(wait)
            request = json.dumps([tool.name, arguments.given() | {"why": None}], sort_keys=True)
            tab_id = getattr(arguments, "tab_id", None) or self._access.bound_tab(agent)
            if open_ticket := tickets.to_join(agent, request, tab_id):
                return await open_ticket.attend(wait)
            tickets.check_room(agent)
            if agent.cut_off:
                raise Denied(CUT_OFF)
        except (Refused, Denied) as refusal:
            step = self._steps.new(agent, name, request=name)
            step.arguments = masked(raw)
            _finish(step, step.explain(refusal), tickets)
            return await step.ticket.result()
        step = self._steps.new(agent, tool.name, request=request)
        step.arguments = arguments.given()
        self._steps.start(self._handler_for(step, tool, arguments))
        return await step.ticket.attend(wait)
