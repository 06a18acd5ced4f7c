"""The dialogs that the operator answered in a plan's first row, to be answered alike in the others."""

from dataclasses import dataclass, field
from typing import ClassVar

from tabwarden.policy.cards import Decision
from tabwarden.policy.plans.plan import Plan
from tabwarden.policy.plans.spellings import Template
from tabwarden.reply import Dialog


@dataclass
class Answers:
    is_scripted: ClassVar[bool] = False
    """They were written down beforehand, and so are given in `auto` too."""
    _plan: Plan
    _given: list[tuple[Dialog, Decision]] = field(default_factory=list)

    def note(self, dialog: Dialog, decision: Decision) -> None:
        plan = self._plan
        if dialog.type in ("alert", "confirm", "prompt") and plan.first in (None, plan.current):
            self._given.append((dialog, decision))

    def forget(self) -> None:
        """They led to a write that is no row's."""
        if not self._plan.is_learnt:
            self._given.clear()

    def answer_to(self, dialog: Dialog) -> Decision | None:
        """None unless it differs from one of them only by the values of a row that is due."""
        plan = self._plan
        if plan.first is None:
            return None
        first = plan.rows[plan.first]
        for earlier, decision in reversed(self._given):
            message, text = (
                Template.found_in(said, first) for said in (earlier.message, decision.value or "")
            )
            due = (
                row for number, row in enumerate(plan.rows) if plan.is_open(number) or number == plan.current
            )
            texts = {text.filled(row) for row in due if message.filled(row) == dialog.message}
            if earlier.type == dialog.type and len(texts) == 1:
                return Decision(
                    decision=decision.decision, value=texts.pop() if dialog.type == "prompt" else None
                )
        return None
