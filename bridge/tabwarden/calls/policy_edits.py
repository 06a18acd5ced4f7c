"""Notices edits to policy.toml, and asks the operator before one that loosens it takes effect."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.step import Step, StepHandler, Steps
from tabwarden.errors import Denied
from tabwarden.policy.authority import BY_OPERATOR, Authority
from tabwarden.policy.cards import Fact, Intent
from tabwarden.policy.rules import Policy
from tabwarden.reply import Reply
from tabwarden.session.events import POLICY_FILE
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.policy_store import PolicyStore

_POLL_SECONDS = 0.5
_BEWARE = Fact(label="beware", text="an agent with a shell could have made it: approve only your own")


@dataclass
class PolicyEditStep(StepHandler):
    step: Step
    proposed: Policy
    loosenings: list[str]
    _store: PolicyStore
    _ask_again: Callable[[], None]

    async def prepare(self) -> Intent:
        facts = [Fact(label="the edit", text=loosening) for loosening in self.loosenings]
        return Intent(verb="loosen", subject="the policy", call_class="commit", facts=[*facts, _BEWARE])

    async def decide(self) -> Authority:
        decision = await self.step.ask("action", expires=False) if self._is_latest else None
        if not (decision and decision.approved and self._is_latest):
            raise Denied
        return BY_OPERATOR

    @property
    def _is_latest(self) -> bool:
        return self._store.proposed is self.proposed

    async def dispatch(self) -> Outcome:
        self._store.adopt(self.proposed)
        return Outcome(Reply(text="The edit is in force."), "in force")

    async def abort(self, error: Exception) -> Outcome:
        return self.shut_down() if isinstance(error, Denied) else await super().abort(error)

    def shut_down(self) -> Outcome:
        text = "Only the edit's restrictions are in force. A restart reads the whole file."
        return Outcome(Reply(status="denied", text=text), "not in force")

    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        if outcome.reply.reason == "not_recorded":
            # It needs a card for when there is room on the disk again.
            self._ask_again()


async def watch_policy(store: PolicyStore, approvals: Approvals, steps: Steps) -> None:
    author = Agent(POLICY_FILE)

    def on_change() -> None:
        approvals.withdraw(lambda card: card.tool == POLICY_FILE)
        if store.proposed:
            step = steps.new(author, POLICY_FILE)
            steps.start(PolicyEditStep(step, store.proposed, store.loosenings, store, on_change))

    store.listeners.append(on_change)
    while True:
        store.refresh()
        await asyncio.sleep(_POLL_SECONDS)
