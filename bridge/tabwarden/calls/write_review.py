"""What one held write would change, and how that stands to its agent's plan."""

import asyncio
from dataclasses import dataclass, field

from tabwarden.calls.receipt import Receipt
from tabwarden.calls.step import Step
from tabwarden.policy.cards import OUTSIDE_PLAN, Fact, FieldChange
from tabwarden.policy.changes.background import is_impersonal, is_own_state
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.changes.wording import MAX_CHANGES, changes_of, facts_of
from tabwarden.policy.grants import Permission
from tabwarden.policy.plans.plan import Verdict
from tabwarden.policy.plans.shapes import site_of
from tabwarden.policy.triggers import TYPING, TriggerTrail
from tabwarden.protocol.events import LogEntry
from tabwarden.supervision.page_data import Outgoing, is_failure
from tabwarden.supervision.plans import RunningPlan
from tabwarden.text import count, quote

_MAX_NUMBERED = 8


@dataclass
class WriteReview:
    _outgoing: Outgoing
    _receipt: Receipt
    running: RunningPlan | None
    _why_no_plan: str
    reduction: Reduction = field(init=False)
    _changes: list[FieldChange] = field(init=False)
    verdict: Verdict | None = None
    _is_counted: bool = False
    _entry: int | None = None
    """In the receipt."""

    async def prepare(self) -> tuple[list[FieldChange], list[Fact]]:
        """Its changes, and all that its card says of the request itself."""
        self.reduction = await self._outgoing.reduce()
        return await self._outgoing.aside(self._put_in_words)

    def _put_in_words(self) -> tuple[list[FieldChange], list[Fact]]:
        self._changes = changes = changes_of(self.reduction)
        is_told = self.reduction.is_readable and len(changes) < MAX_CHANGES
        sends, *request = self._outgoing.write.facts(is_told=is_told)
        # By field number, a long message says less than the actions that led to it.
        is_decoded = not self.reduction.is_readable and self._outgoing.write.body_fields is not None
        is_numbered = is_decoded and len(request) > _MAX_NUMBERED
        for fact in request:
            is_detail = fact.label not in ("as", "and") if is_told else is_numbered and fact.label == "with"
            fact.is_detail = bool(is_detail) or None
        return changes, [sends, *facts_of(self.reduction), *request]

    @property
    def is_background(self) -> bool:
        return self._outgoing.is_background

    def is_housekeeping(self, trail: TriggerTrail) -> bool:
        """It follows another write of the same input, or saves the page's own state or session."""
        is_follow_up = trail.has_written and trail.latest != TYPING
        is_routine = not trail.owes_change and (
            is_own_state(self.reduction) or self._outgoing.write.is_upkeep
        )
        return (is_follow_up or is_routine) and is_impersonal(self.reduction)

    @property
    def answer(self) -> asyncio.Future[LogEntry]:
        return self._outgoing.answer

    def judge(self) -> Verdict | None:
        """Anew each time: another write may have taken its row, or the plan may have ended."""
        self.verdict = self.running.judge(self.reduction) if self.running else None
        return self.verdict

    @property
    def plan_facts(self) -> list[Fact]:
        verdict, running = self.verdict, self.running
        if not (verdict and running):
            return [Fact(label=OUTSIDE_PLAN, text=self._why_no_plan)] if self._why_no_plan else []
        facts = [Fact(label=OUTSIDE_PLAN, text=text) for text in verdict.differences]
        if verdict.row is not None:
            rows = running.plan.rows
            cells = ", ".join(quote(cell) for cell in rows[verdict.row].values())
            facts.append(
                Fact(label="plan", text=f"row {verdict.row + 1} of {count(len(rows), 'row')}: {cells}")
            )
            if lesson := verdict.lesson:
                absent = [quote(name) for name in lesson.shape.lacks(rows[verdict.row])]
                notes = {"every row gets": lesson.constants, "not checked here": absent}
                facts += [Fact(label=label, text=", ".join(told)) for label, told in notes.items() if told]
        return facts

    @property
    def offers(self) -> list[Permission]:
        can_teach = self.verdict and self.verdict.lesson
        return (
            [Permission(scope="plan", site=site_of(self.reduction), call_class="write")] if can_teach else []
        )

    def note_allowed(self, *, for_all: bool = False) -> None:
        if self.running and self.verdict and not self._is_counted:
            self._is_counted = True
            self.running.plan.note_allowed(self.verdict, for_all=for_all)
            if self.verdict.row is None:
                self.running.answers.forget()
            self.running.announce([self.verdict.row])

    def note_denied(self) -> None:
        if self.running and self.verdict:
            self.running.plan.note_denied(self.verdict)
            self.running.announce([self.verdict.row])

    def note_sending(self, step: Step) -> None:
        outgoing, by = self._outgoing, str(step.allowed_by)
        outgoing.await_answer()
        outgoing.answer.add_done_callback(lambda answer: self._answered(answer.result()))
        self._entry = self._receipt.note(
            outgoing, self.reduction, self._changes, step.id, step.agent.name, by
        )

    def note_unsent(self, *, is_certain: bool) -> None:
        if is_certain:
            self._outgoing.forget()
        if is_certain and self._entry:
            self._receipt.take_back(self._entry)
        if self.running and self.verdict and self._is_counted:
            plan = self.running.plan
            (plan.note_unsent if is_certain else plan.note_doubt)(self.verdict)
            self.running.announce([self.verdict.row])

    def _answered(self, answer: LogEntry) -> None:
        if is_failure(answer):
            self.note_unsent(is_certain=False)
