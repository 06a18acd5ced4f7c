"""Puts the operator's values into the page, and has the page send its write again.

Altering the request alone would leave the page with the old value, which its next save would bring back.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tabwarden.calls.outcome import Outcome, corrected
from tabwarden.page.element import parse_ref
from tabwarden.policy.changes.corrections import Correction
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.reply import MAX_WAIT, Reply
from tabwarden.session.events import WRITE_CORRECTED
from tabwarden.supervision.agents import Agent

_AWAITED_SECONDS = 600

Submit = Callable[[Agent, str, dict[str, Any], float], Awaitable[Outcome]]


@dataclass
class Corrections:
    _submit: Submit
    _awaited: dict[int, tuple[Correction, float]] = field(default_factory=dict)
    """By tab, each with the time until which its write needs no card."""

    def covers(self, tab_id: int, reduction: Reduction) -> bool:
        correction, until = self._awaited.get(tab_id, (None, 0))
        return bool(correction and time.monotonic() < until and correction.is_made_by(reduction))

    def spend(self, tab_id: int) -> None:
        self._awaited.pop(tab_id, None)

    async def make(
        self,
        agent: Agent,
        tab_id: int,
        reduction: Reduction,
        values: Mapping[str, str],
        refs: Mapping[str, str],
    ) -> Outcome:
        """For a write that has been dropped. It is the agent's call, so all that follows is checked."""
        by_element = {parse_ref(refs[name]) or 0: value for name, value in values.items()}
        self._awaited[tab_id] = Correction.of(reduction, by_element), time.monotonic() + _AWAITED_SECONDS
        steps = [{"action": "form", "ref": refs[name], "value": value} for name, value in values.items()]
        arguments = {"tabId": tab_id, "steps": steps + _press_again(reduction), "why": corrected(values)}
        while (outcome := await self._submit(agent, "act", arguments, MAX_WAIT)).reply.status == "pending":
            pass
        again = outcome.reply
        if again.status == "refused":
            text = f"{corrected(values)} Nothing was sent. Enter that yourself, and send it again."
            return Outcome(Reply(status="refused", reason="changed", text=text), WRITE_CORRECTED)
        text = f"{corrected(values)} It was entered in the page, and that was done again:\n{again.text}"
        reply = Reply(status=again.status, effect=again.effect, reason=again.reason, text=text)
        return Outcome(reply, WRITE_CORRECTED, is_superseded=True)


def _press_again(reduction: Reduction) -> list[dict[str, str]]:
    """A page that saves as a field is edited needs none."""
    return [
        {"action": last.action, "ref": f"e{last.element_id}"} | ({"key": last.value} if last.value else {})
        for last in reduction.page.inputs[-1:]
        if last.action == "key" or (last.action in ("click", "doubleclick") and not last.sets_field)
    ]
