"""Notices edits to policy.toml, and asks the operator before one that loosens it takes effect."""

import asyncio

from tabwarden.calls.agents import Agent
from tabwarden.calls.call import ToolContext
from tabwarden.calls.hub import Hub
from tabwarden.calls.plans import Outcome
from tabwarden.calls.tickets import Ticket
from tabwarden.policy.cards import Decision, Fact, Intent
from tabwarden.policy.rules import Policy
from tabwarden.reply import Reply
from tabwarden.session.events import OPERATOR, POLICY_FILE, StepDispatched

_POLL_SECONDS = 0.5


async def watch_policy(hub: Hub) -> None:
    rulebook = hub.desk.rulebook

    def on_change() -> None:
        hub.desk.withdraw(lambda card: card.tool == POLICY_FILE)
        if rulebook.proposed:
            _confirm(hub, rulebook.proposed)

    rulebook.listeners.append(on_change)
    while True:
        rulebook.refresh()
        await asyncio.sleep(_POLL_SECONDS)


def _confirm(hub: Hub, proposed: Policy) -> None:
    rulebook = hub.desk.rulebook
    call = ToolContext(hub, Ticket(Agent(POLICY_FILE), None), POLICY_FILE, next(hub.step_ids))
    facts = [Fact(label="the edit", text=loosening) for loosening in rulebook.loosenings]
    facts.append(Fact(label="beware", text="an agent with a shell could have made it: approve only your own"))
    call.announce(Intent(verb="loosen", subject="the policy", call_class="commit", facts=facts))

    def conclude(answer: asyncio.Future[Decision | None]) -> None:
        decision = answer.result()
        if decision and decision.approved and rulebook.proposed is proposed:
            hub.recorder.emit(StepDispatched(step=call.step, allowed_by=OPERATOR))
            rulebook.adopt(proposed)
            call.finish(Outcome(Reply(text="The edit is in force."), "in force"))
        else:
            text = "Only the edit's restrictions are in force. A restart reads the whole file."
            call.finish(Outcome(Reply(status="denied", text=text), "not in force"))

    hub.desk.open(call.card("action", expires_at=None)).add_done_callback(conclude)
