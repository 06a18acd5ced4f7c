"""The way of a call. Every call takes it, whoever makes it and by whatever route."""

import asyncio
import json
from typing import Any

from tabwarden.calls.admission import Admission
from tabwarden.calls.agents import Agent
from tabwarden.calls.arguments import Arguments, masked, validate
from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import explain
from tabwarden.calls.gatekeeper import pass_gate, uphold
from tabwarden.calls.hub import Hub
from tabwarden.calls.plans import Outcome, PreparedCall, Resolver, Tool, VisitNeeded
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.wards import Cause
from tabwarden.errors import Denied, Failed, LinkLost, Refused
from tabwarden.policy.cards import Intent
from tabwarden.reply import Reply
from tabwarden.session.events import StepDispatched


class Pipeline:
    def __init__(self, hub: Hub, resolve: Resolver) -> None:
        self._hub, self._resolve = hub, resolve
        self._admission = Admission()

    async def submit(self, agent: Agent, called: str | Tool[Any], raw: dict[str, Any], wait: float) -> Reply:
        """Starts the call, or joins it if it is already open, and attends it for `wait` seconds.

        Only the bridge itself can pass a tool that has no public name.
        """
        if turned_away := self._admission.refusal(agent):
            return turned_away
        hub = self._hub
        name = called if isinstance(called, str) else called.name
        try:
            tool, raw = self._resolve(called, raw) if isinstance(called, str) else (called, raw)
            arguments = validate(tool.arguments, name, raw)
            if ticket_id := arguments.waits_for():
                return await hub.tickets.get(agent, ticket_id).attend(wait)
            request = json.dumps([tool.name, arguments.given() | {"why": None}], sort_keys=True)
            if open_ticket := hub.tickets.to_join(
                agent, request, getattr(arguments, "tab_id", None) or agent.tab_id
            ):
                return await open_ticket.attend(wait)
            hub.tickets.check_room(agent)
            if agent.cut_off:
                raise Denied("The operator has cut you off from the browser.")
        except (Refused, Denied) as refusal:
            call = ToolContext(hub, Ticket(agent, name), name, next(hub.step_ids), masked(raw))
            _conclude(call, explain(call, refusal))
            return await call.ticket.result()
        call = ToolContext(hub, Ticket(agent, request), tool.name, next(hub.step_ids), arguments.given())
        hub.tickets.start(call.ticket, _run_to_its_end(call, tool, arguments))
        return await call.ticket.attend(wait)


async def _run(call: ToolContext, tool: Tool[Any], arguments: Arguments) -> Outcome:
    """Plan, pass the gate, check again, record the intent, dispatch."""
    outcome: PreparedCall | Outcome = await _plan(call, tool, arguments)
    while isinstance(outcome, PreparedCall):
        plan = outcome
        call.announce(plan.intent)
        allowed_by, edited = await _clear(call, plan, arguments)
        if edited:
            arguments, call.arguments = edited, edited.given()
            plan = await _plan_edit(call, tool, arguments)
        _note_cause(call, plan)
        changes_things = plan.intent.call_class not in ("free", "read")
        call.hub.recorder.emit(StepDispatched(step=call.step, allowed_by=allowed_by), durable=changes_things)
        call.ticket.repeatable &= not changes_things
        call.dispatched |= changes_things
        call.ticket.enter("running")
        try:
            outcome = await plan.run()
        except VisitNeeded as visit:
            # Planning again would repeat the call, which is harmless only if it merely reads.
            if plan.intent.call_class != "read":
                raise Failed("The tab moved to a site that is not allowed yet. Browse it to ask.") from None
            outcome = _visit_first(call, tool, arguments, visit)
    return outcome


async def _clear(call: ToolContext, plan: PreparedCall, arguments: Arguments) -> tuple[str, Arguments | None]:
    """Passes the gate and checks the plan again, and does both over if a pause comes in between."""
    edited, browser_run = None, call.hub.browser.run
    while True:
        allowed_by, edit = await pass_gate(call, plan, arguments)
        edited = edited or edit
        await _require_same_browser(call, plan, browser_run)
        await _recheck(plan)
        uphold(call, plan)
        if plan.intent.call_class == "free" or call.agent.is_operator or not call.hub.browser.paused:
            return allowed_by, edited


def _note_cause(call: ToolContext, plan: PreparedCall) -> None:
    """Whatever the tab's page sends from now on is put down to this call."""
    intent = plan.intent
    acts = intent.call_class in ("input", "commit") or (intent.target and intent.call_class == "read")
    if not acts or intent.tab_id is None:
        return
    # Closing a tab, say, sets off nothing in its page. Its approval must not cover an earlier click's write.
    if not call.has_turn and intent.tab_id in call.hub.wards.causes:
        return
    site = (intent.target and intent.target.frame) or intent.url or ""
    approved = intent.call_class == "commit" and (call.approved or call.hub.desk.mode != "auto")
    call.hub.wards.causes[intent.tab_id] = Cause(
        call.step, call.agent, f"{intent.verb} {intent.subject}", site, approved
    )


async def _plan(call: ToolContext, tool: Tool[Any], arguments: Arguments) -> PreparedCall:
    try:
        return await tool.prepare(call, arguments)
    except VisitNeeded as visit:
        return _visit_first(call, tool, arguments, visit)


def _visit_first(
    call: ToolContext, tool: Tool[Any], arguments: Arguments, visit: VisitNeeded
) -> PreparedCall:
    async def plan_again() -> PreparedCall:
        call.dispatched = False
        call.ticket.enter("planning")
        return await _plan(call, tool, arguments)

    visit.intent.arguments = masked(arguments.given())
    return visit.then(plan_again)


async def _plan_edit(call: ToolContext, tool: Tool[Any], arguments: Arguments) -> PreparedCall:
    """The operator wrote these arguments, so their plan needs no card of its own."""
    plan = await _plan(call, tool, arguments)
    call.announce(plan.intent)
    call.approved = True
    call.edit = {name: plan.intent.arguments.get(name) for name in call.edit or ()}
    await _clear(call, plan, arguments)
    return plan


async def _require_same_browser(call: ToolContext, plan: PreparedCall, browser_run: str) -> None:
    if plan.intent.tab_id is not None and plan.intent.call_class not in ("free", "read"):
        await call.hub.link.require()
    if browser_run not in ("", call.hub.browser.run):
        raise Refused(
            "changed", "The browser restarted while this call waited, so nothing ran. Browse again."
        )


async def _recheck(plan: PreparedCall) -> None:
    try:
        if plan.recheck:
            await plan.recheck()
    except VisitNeeded:
        raise Refused("changed", "The tab moved to another site meanwhile. Browse it again.") from None


async def _run_to_its_end(call: ToolContext, tool: Tool[Any], arguments: Arguments) -> None:
    try:
        result = await _run(call, tool, arguments)
    except asyncio.CancelledError:
        _conclude(call, explain(call, LinkLost("The bridge is shutting down.")))
        raise
    except Exception as error:
        result = explain(call, error)
    _conclude(call, result)


def _conclude(call: ToolContext, result: Outcome) -> None:
    if call.intent is None:
        verb = call.arguments.get("action") if call.tool == "act" else None
        intent = Intent(verb=str(verb or call.tool), call_class="free", tab_id=call.ticket.tab_id)
        call.arguments = masked(call.arguments)
        call.announce(intent)
    happenings = [reply.text for reply in call.hub.tickets.take_page_news(call.agent)[-3:]]
    call.news[:0], call.agent.notices = [*call.agent.notices, *happenings], []
    call.finish(result)
