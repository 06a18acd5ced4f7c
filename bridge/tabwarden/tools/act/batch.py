"""Several actions on one card."""

from dataclasses import dataclass, field, replace
from typing import Any

from tabwarden.calls.arguments import masked, without_typed
from tabwarden.calls.observation import DIFF_BUDGET
from tabwarden.calls.outcome import APPROVED, Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext, VisitNeeded
from tabwarden.calls.view import View
from tabwarden.errors import CallError, Refused
from tabwarden.page.diff import merge, without_repeats
from tabwarden.page.identity import differences
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import BATCH_STEP, BATCH_VERB, Fact, Intent
from tabwarden.policy.modes import gravest
from tabwarden.policy.shown_values import ShownValue
from tabwarden.protocol.commands import HoldProblem
from tabwarden.reply import Diff, Effect
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, count, quote, shorten
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActArguments, ActionArguments
from tabwarden.tools.act.kinds import prepare_action
from tabwarden.tools.act.target import shown_value_of

_CURABLE = ("not_found", "hidden", "covered", "disabled", "ambiguous")
"""Refusals that an earlier step may yet put right."""
_STEP_LINE = 110


@dataclass
class Batch:
    """Several actions on one card. A step that the card did not cover gets a new one."""

    call: ToolContext
    arguments: ActArguments
    steps: list[ActionArguments]
    results: list[Outcome] = field(default_factory=list)
    shown: dict[int, Action] = field(default_factory=dict)
    """By position: the steps that the latest card could describe."""
    own_nodes: set[int] = field(default_factory=set)
    """The fields that steps of this batch have set."""
    entered: dict[int, ShownValue] = field(default_factory=dict)
    """By element: what those fields hold."""

    async def _view(self) -> View:
        return await self.call.view(self.call.tab_id or self.arguments.tab_id, self.arguments.frame_id)

    async def prepare(self) -> PreparedCall:
        """For the steps that have not run yet."""
        view, first = await self._view(), len(self.results)
        pending = range(first, len(self.steps))
        self.shown = {}
        for position in pending:
            try:
                self.shown[position] = await prepare_action(self.call, view, self.steps[position])
            except Refused as refusal:
                if position == first or refusal.reason not in _CURABLE:
                    raise Refused(
                        refusal.reason, f"Step {position + 1}: {refusal}", refusal.candidates
                    ) from None
        set_earlier: frozenset[int] = frozenset()
        for action in self.shown.values():
            action.set_earlier = set_earlier
            if action.args.action in ("type", "form"):
                set_earlier |= _fields_set_by(action)
        unseen = [self.steps[position] for position in pending if position not in self.shown]
        # Nobody knows yet whether these type a password.
        blind = {"steps": [step.given() for step in unseen]}
        own_why = self.arguments.why and without_typed(self.arguments.why, blind)
        steps_why = without_typed("; ".join(filter(None, (step.why for step in self.steps))), blind)
        intent = Intent(
            verb=BATCH_VERB,
            subject=count(len(pending), "more step" if first else "step"),
            call_class=gravest([self.shown[p].call_class if p in self.shown else "input" for p in pending]),
            tab_id=view.tab_id,
            url=view.page.url,
            target=self.shown[first].target.hit,
            facts=[fact for position in pending for fact in self._facts(position)],
            why=own_why or steps_why or None,
            arguments=self.arguments.given()
            | ({"why": own_why} if own_why else {})
            | {"steps": [self._shown_arguments(p) for p in range(len(self.steps))]},
        )
        requests = [request for action in self.shown.values() for request in action.requests]
        requests += [AccessRequest("input", view.page.url, action=step.action or "") for step in unseen]
        return PreparedCall(intent, self._run, self._recheck, requests=requests)

    def _shown_arguments(self, position: int) -> dict[str, Any]:
        action = self.shown.get(position)
        return action.shown_arguments() if action else masked(self.steps[position].given())

    def _facts(self, position: int) -> list[Fact]:
        step, action, label = self.steps[position], self.shown.get(position), f"{BATCH_STEP}{position + 1}"
        if action is None:
            value = step.value and (MASK if is_secret_name(step.target or "", "locator") else str(step.value))
            typed = [step.typed] if step.names_a_secret else [MASK if step.text else None, value]
            details = [step.target, step.key, *typed]
            told = " ".join(quote(detail, None) for detail in details if isinstance(detail, str))
            return [Fact(label=label, text=f"{step.action} {told} (not on the page yet)")]
        row = f" in row {quote(action.target.hit.row, None)}" if action.target.hit.row else ""
        return [Fact(label=label, text=f"{step.action} {action.subject}{row}"), *action.facts()]

    async def _recheck(self) -> None:
        await self._view()
        for action in self.shown.values() if self.call.approved else ():
            await action.target.verify(details_too=True)

    def _was_shown(self, position: int, action: Action) -> bool:
        """Whether the card covers this step as it now stands."""
        shown = self.shown.get(position)
        call = self.call
        requests = [
            replace(request, tool=request.tool or call.tool, agent=call.agent.name)
            for request in action.requests
        ]
        ruling = call.permissions.rule_on(requests)
        if ruling.permit == "deny" or (
            ruling.permit == "ask" and (not call.approved or (ruling.rule and not shown))
        ):
            return False
        if shown is None:
            # The card could not tell what it would type into, so it could not show the text.
            return action.call_class != "commit" and (action.args.text is None or action.is_secret)
        was, now = shown.target, action.target
        if was.identity.document != now.identity.document:
            return False
        if action.call_class != "commit":
            return was.element.id == now.element.id or not differences(was.identity, now.identity)
        is_same = not differences(was.identity, now.identity) and shown.call_class == "commit"
        return is_same and not was.details.differences(now.details, self.own_nodes)

    async def _can_hold(self, action: Action) -> bool:
        """An earlier step may have led to a page whose writes cannot be held, and then input asks."""
        call = self.call
        if call.permissions.mode != "writes" or call.approved or action.call_class != "input":
            return True
        problem = await action.view.mirror.send(HoldProblem())
        return not problem

    async def _run(self) -> Outcome | PreparedCall:
        call, first = self.call, len(self.results)
        for position in range(first, len(self.steps)):
            try:
                action = await prepare_action(call, await self._view(), self.steps[position])
                if position > first and not (
                    self._was_shown(position, action) and await self._can_hold(action)
                ):
                    return await self.prepare()
                if position > first:
                    call.begin_later_action(action.view.tab_id, action.requests)
                call.record_action(action.intent("input"))
                await action.get_ready()
                self.own_nodes |= _fields_set_by(action)
                action.entered = tuple(self.entered.values())
                result = await action.run(DIFF_BUDGET // len(self.steps))
                self._note_entry(action)
            except VisitNeeded as visit:
                visit.intent.arguments = masked(self.arguments.given())
                return visit.then(self.prepare)
            except CallError as error:
                if not self.results:
                    raise
                result = call.explain(error)
                result.reply.status = "failed" if result.reply.status == "refused" else result.reply.status
            self.results.append(result)
            call.record_result(result)
            approval = APPROVED if result.approved else ""
            call.progress.append(f"step {position + 1} {shorten(result.headline + approval, _STEP_LINE)}")
            if result.reply.status != "done" or result.reply.dialog:
                break
        return self._conclude()

    def _note_entry(self, action: Action) -> None:
        """The next button that is pressed must send what was entered. Later ones may."""
        page = action.view.page
        if action.args.action in ("type", "form") and (
            control := page.elements.get(action.target.element.id)
        ):
            self.entered[control.id] = shown_value_of(page, control)
        elif action.target.needs.use != "other":
            self.entered = {key: replace(value, is_optional=True) for key, value in self.entered.items()}

    def _conclude(self) -> Outcome:
        self.call.progress.clear()
        last = self.results[-1]
        room = (DIFF_BUDGET * 2) // len(self.results)
        texts = [shorten("\n".join([result.headline, *result.details]), room) for result in self.results]
        effects = {result.reply.effect for result in self.results}
        order: tuple[Effect, ...] = ("failed", "confirmed", "unverifiable", "suspected_noop")
        effect = "failed" if last.reply.is_error else next(effect for effect in order if effect in effects)
        done = sum(not result.reply.is_error for result in self.results)
        lines = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        headline = f"{effect}: {done} of {count(len(self.steps), 'step')} done"
        text = "\n".join([headline, without_repeats("\n".join(lines))])
        reply = last.reply.model_copy(update={"text": text, "effect": effect})
        reply.navigation = next(
            (r.reply.navigation for r in reversed(self.results) if r.reply.navigation), None
        )
        diff = merge([result.diff or Diff() for result in self.results])
        return Outcome(reply, effect, diff, last.denied_by, approved=self.call.approved, names_diff=True)


def _fields_set_by(action: Action) -> set[int]:
    """A radio takes its group's other members with it."""
    page, element = action.view.page, action.target.element
    name = element.attrs.get("name")
    group = [element]
    if name and element.role == "radio":
        group = [e for e in page.elements.values() if e.attrs.get("name") == name]
    return {action.view.mirror.address_of(member).node for member in group}
