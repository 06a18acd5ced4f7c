"""Holds a plan until a rule, a grant, the mode or else the operator allows it."""

import time
from dataclasses import replace
from typing import Any

from tabwarden.calls.arguments import Arguments, masked, unmasked, validate
from tabwarden.calls.call import ToolContext
from tabwarden.calls.desk import Check
from tabwarden.calls.plans import PreparedCall
from tabwarden.errors import Denied, Refused
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Decision, Fact
from tabwarden.policy.grants import offers_for
from tabwarden.policy.ruling import Ruling
from tabwarden.session.events import OPERATOR


def subjects_of(call: ToolContext, plan: PreparedCall) -> list[AccessRequest]:
    intent = plan.intent
    tab = call.hub.browser.tabs.get(intent.tab_id or 0)
    action = call.arguments.get("action" if call.tool != "debug" else "op") or ""
    plain = AccessRequest(intent.call_class, intent.url or (tab.url if tab else ""), action=str(action))
    subjects = plan.requests or [plain]
    return [replace(subject, tool=subject.tool or call.tool, agent=call.agent.name) for subject in subjects]


def uphold(call: ToolContext, plan: PreparedCall) -> Ruling:
    """Raises if the plan is forbidden as things stand now. Not even an approval outranks that."""
    ruling = call.hub.desk.rule_on(call.agent, subjects_of(call, plan), allowed_before=plan.allowed_before)
    if ruling.outcome == "deny":
        call.denied_by = ruling.by
        raise Denied(ruling.denial)
    return ruling


async def pass_gate(
    call: ToolContext, plan: PreparedCall, arguments: Arguments
) -> tuple[str, Arguments | None]:
    """Who or what allowed the plan, and the arguments if the operator edited them. Raises if nothing did."""
    desk = call.hub.desk
    if plan.intent.call_class != "free":
        await call.sit_out_pause()
    ruling = uphold(call, plan)
    if call.approved or call.agent.is_operator:
        return OPERATOR, None
    reason = await _reason_to_ask(call, plan, ruling)
    if ruling.outcome == "allow" and not reason:
        return "run on" if call.agent.name in desk.running_on else ruling.by, None
    desk.running_on.discard(call.agent.name)

    def edit_in(decision: Decision) -> dict[str, Any]:
        # A masked secret that comes back unchanged is no edit.
        given = decision.arguments if decision.approved and decision.arguments else {}
        return {name: value for name, value in given.items() if plan.intent.arguments.get(name) != value}

    def edited(decision: Decision) -> Arguments:
        if edit_in(decision) and call.dispatched:
            raise Refused(
                "invalid", "Part of this call has run, and an edit would start it over. Deny it with a note."
            )
        given = arguments.given()
        return validate(type(arguments), call.tool, given | unmasked(edit_in(decision), given))

    decision = await _ask_operator(call, plan, reason, check=edited)
    call.approved = True
    if not edit_in(decision):
        return OPERATOR, None
    call.edit = masked(edit_in(decision))
    return OPERATOR, edited(decision)


async def _reason_to_ask(call: ToolContext, plan: PreparedCall, ruling: Ruling) -> str | None:
    """Beyond the mode's own asking. A grant would not spare the operator these, so none is offered."""
    if ruling.rule and ruling.outcome == "ask":
        return ruling.rule.because or ruling.by
    tab_id = plan.intent.tab_id
    if tab_id in call.agent.taken_back:
        return "you took this tab back from this agent"
    relies_on_hold = ruling.by == "mode writes" and plan.intent.call_class == "input" and tab_id is not None
    if relies_on_hold and (problem := await call.hub.link.request("debuggerProblem", tab_id=tab_id)):
        return f"what the page sends cannot be held: {problem}"
    return None


async def _ask_operator(call: ToolContext, plan: PreparedCall, reason: str | None, check: Check) -> Decision:
    """Returns an approval, once the agent is there to see what comes of it."""
    intent, asked_at = plan.intent, time.monotonic()
    facts = intent.facts + ([Fact(label="asked because", text=reason)] if reason else [])
    grantable = not reason and call.hub.desk.mode != "step"
    card = call.card("action", facts=facts, offers=offers_for(subjects_of(call, plan)) if grantable else [])
    decision = await call.put_to_operator(card, check)
    if decision is None:
        uphold(call, plan)
        if intent.tab_id in call.agent.taken_back:
            raise Denied("The operator took this tab back. Work in one of your own.")
        raise Refused("no_tab", "The tab was closed while the call waited. Nothing ran.")
    if not decision.approved:
        action = f"{intent.verb} {intent.subject}".rstrip()
        raise Denied(f"The operator said no to: {action}. Do not retry it, or try another way to do it.")
    call.ticket.enter("running")
    async with call.waiting(since=asked_at):
        await call.ticket.attended.wait()
    await call.sit_out_pause()
    return decision
