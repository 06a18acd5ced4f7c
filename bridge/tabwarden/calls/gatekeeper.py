"""Holds a plan until the mode, or else the operator, allows it."""

import asyncio
import time
from typing import Any

from tabwarden.calls.agents import OPERATOR
from tabwarden.calls.arguments import Arguments, masked, validate
from tabwarden.calls.call import Call
from tabwarden.calls.desk import Check
from tabwarden.calls.plans import Plan, Tool
from tabwarden.errors import Denied, Refused
from tabwarden.gate.cards import Card, Decision, Intent
from tabwarden.gate.modes import must_ask


async def pass_gate(
    call: Call, plan: Plan, tool: Tool[Any], arguments: Arguments
) -> tuple[str, Arguments | None]:
    """Who allowed the plan, and the arguments if the operator edited them. Raises if nobody did."""
    desk = call.hub.desk
    if call.agent.is_operator:
        return OPERATOR, None
    if not must_ask(desk.mode, plan.intent.call_class, allowed_before=plan.allowed_before):
        return f"mode {desk.mode}", None
    if call.agent.name in desk.running_on:
        if not must_ask("ask", plan.intent.call_class, allowed_before=plan.allowed_before):
            return "run on", None
        desk.running_on.discard(call.agent.name)

    def edit_in(decision: Decision) -> dict[str, Any]:
        # A masked secret that comes back unchanged is no edit.
        given = decision.arguments if decision.approved and decision.arguments else {}
        return {name: value for name, value in given.items() if plan.intent.arguments.get(name) != value}

    def edited(decision: Decision) -> Arguments:
        return validate(type(arguments), tool.name, arguments.given() | edit_in(decision))

    decision = await _ask_operator(call, plan.intent, check=edited)
    call.approved = True
    if not edit_in(decision):
        return OPERATOR, None
    call.edit = masked(edit_in(decision))
    return OPERATOR, edited(decision)


async def _ask_operator(call: Call, intent: Intent, check: Check) -> Decision:
    """Returns an approval, once the agent is there to see what comes of it."""
    desk, lifetime = call.hub.desk, call.hub.settings.ticket_seconds
    now, asked_at = time.time(), time.monotonic()
    card = Card(
        **dict(intent),
        id=call.next_card_id(),
        kind="action",
        agent=call.agent.name,
        tool=call.tool,
        step=call.step,
        opened_at=now,
        expires_at=now + lifetime,
    )
    call.end_turn()
    answer = desk.open(card, check)
    call.ticket.repeatable = False
    call.ticket.enter("operator")
    try:
        async with asyncio.timeout(lifetime):
            decision = await answer
            if decision is None:
                raise Refused("no_tab", "The tab was closed while the call waited. Nothing ran.")
            call.note = decision.note or call.note
            if not decision.approved:
                action = f"{intent.verb} {intent.subject}".rstrip()
                raise Denied(
                    f"The operator said no to: {action}. Do not retry it, or try another way to do it."
                )
            call.ticket.enter("running")
            await call.ticket.attended.wait()
            return decision
    except TimeoutError:
        desk.close(card.id, "expired")
        raise Refused(
            "expired", "The ticket expired before it could run. Ask again if you still want it."
        ) from None
    finally:
        desk.close(card.id, "withdrawn")
        call.started += time.monotonic() - asked_at
