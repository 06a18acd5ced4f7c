"""Several actions on one card."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from tabwarden.calls.arguments import masked, without_typed
from tabwarden.calls.observation import DIFF_BUDGET
from tabwarden.calls.outcome import APPROVED, Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext, VisitNeeded
from tabwarden.calls.view import View
from tabwarden.errors import CallError, Refused
from tabwarden.page.diff import merge
from tabwarden.page.diff_text import without_repeats
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import identity_of, relocate
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import BATCH_STEP, BATCH_VERB, NOT_AS_SHOWN, Fact, Intent
from tabwarden.policy.modes import gravest
from tabwarden.policy.shown_values import ShownValue
from tabwarden.protocol.commands import HoldProblem
from tabwarden.reply import Diff, Effect, Hit
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, count, fitting, quote, shorten
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActArguments, ActionArguments
from tabwarden.tools.act.details import context_in_words, shown_value_of
from tabwarden.tools.act.driver import FieldAltered
from tabwarden.tools.act.foresight import DormantStep, is_as_shown, is_foretold
from tabwarden.tools.act.keyboard import KeyAction, only_moves
from tabwarden.tools.act.kinds import prepare_action
from tabwarden.tools.act.ledger import FieldLedger
from tabwarden.tools.act.preview import preview_of, with_values
from tabwarden.tools.act.target import ATTEMPTS
from tabwarden.tools.locators import resolve

_UNUSABLE, _UNRESOLVED = ("hidden", "covered", "disabled"), ("not_found", "ambiguous")
"""Refusals that an earlier step may yet put right."""
_MAX_CHANGES = 8
_STEP_LINE = 110
_OTHER_VALUES = "a field does not hold what the last card showed"


@dataclass
class Batch:
    """Several actions on one card. A step that the card did not cover gets a new one."""

    call: ToolContext
    arguments: ActArguments
    steps: list[ActionArguments]
    results: list[Outcome] = field(default_factory=list)
    shown: dict[int, Action] = field(default_factory=dict)
    """By position: the steps that the latest card could describe."""
    dormant: dict[int, DormantStep] = field(default_factory=dict)
    """Those of which it could describe only the target."""
    newest: int = 0
    """The highest id on the page when that card was made."""
    own_nodes: set[int] = field(default_factory=set)
    """The fields that steps of this batch have set since its latest card."""
    own_states: dict[int, Element] = field(default_factory=dict)
    """By node: the boxes that they have clicked and their file inputs, as they were left."""
    own_rows: set[int] = field(default_factory=set)
    """The rows in which they have acted."""
    keyed: dict[int, str] = field(default_factory=dict)
    """By element: the characters that their keys have put into it."""
    entered: dict[int, ShownValue] = field(default_factory=dict)
    """By element: what the fields that it has set hold."""
    ledger: FieldLedger | None = None

    async def _view(self) -> View:
        return await self.call.view(self.call.tab_id or self.arguments.tab_id, self.arguments.frame_id)

    async def _foresee(self, view: View, position: int) -> Action | None:
        """A step as it will stand. None for one that goes to the focus, if nobody can tell where that is."""
        step, earlier = self.steps[position], range(len(self.results), position)
        movers = [p for p in earlier if self.steps[p].action not in ("hover", "scroll")]
        if not (step.goes_to_focus and movers):
            return await prepare_action(self.call, view, step)
        mover = self.shown.get(movers[-1])
        focus = mover and mover.next_focus
        if not focus or (step.action == "type" and not focus.flags & Flag.EDITABLE):
            return None
        return await prepare_action(self.call, view, step, focus)

    async def prepare(self, asks_because: str | None = None, changes: Sequence[Fact] = ()) -> PreparedCall:
        """For the steps that have not run yet. `changes` are those since the last card."""
        view, first = await self._view(), len(self.results)
        pending = range(first, len(self.steps))
        self.shown, self.dormant, self.own_nodes, self.own_rows = {}, {}, set(), set()
        self.keyed = {}
        self.own_states = {}
        for position in pending:
            try:
                if action := await self._foresee(view, position):
                    self.shown[position] = action
            except Refused as refusal:
                if position == first or refusal.reason not in _UNUSABLE + _UNRESOLVED:
                    raise Refused(
                        refusal.reason, f"Step {position + 1}: {refusal}", refusal.candidates
                    ) from None
                if refusal.reason in _UNUSABLE and (locator := self.steps[position].target):
                    with suppress(Refused):
                        element = await resolve(view, locator)
                        self.dormant[position] = DormantStep(
                            identity_of(view.page, element), hit_for(view.page, element)
                        )
        set_earlier: frozenset[int] = frozenset()
        for action in self.shown.values():
            action.set_earlier = set_earlier
            set_earlier = set_earlier.union(_fields_set_by(action))
        self.entered = self.entered | {
            control.id: replace(
                shown_value_of(view.page, control),
                is_optional=control.id not in self.entered or self.entered[control.id].is_optional,
            )
            for control in (self.ledger.surprises() if self.ledger else ())
        }
        on_card = {field for action in self.shown.values() for field in action.target.form_fields}
        self.ledger, held = (
            self.ledger.restated(on_card, approved=self.call.approved)
            if self.ledger
            else (FieldLedger(view.mirror), [])
        )
        unseen = [self.steps[position] for position in pending if position not in self.shown]
        self.newest = max(view.page.elements) if unseen else 0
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
            facts=[*changes, *held, *(fact for position in pending for fact in self._facts(position))],
            why=own_why or steps_why or None,
            arguments=self.arguments.given()
            | ({"why": own_why} if own_why else {})
            | {"steps": [self._shown_arguments(p) for p in range(len(self.steps))]},
        )
        requests = [request for action in self.shown.values() for request in action.requests]
        requests += [AccessRequest("input", view.page.url, action=step.action or "") for step in unseen]
        preview = None if unseen or first else partial(preview_of, [*self.shown.values()], intent.facts)
        return PreparedCall(
            intent,
            self._run,
            self._recheck,
            requests=requests,
            asks_because=asks_because,
            preview=preview,
            with_values=partial(with_values, [*self.shown.values()]),
            submits=next(filter(None, (action.submitted_form for action in self.shown.values())), None),
            renew=self._renew,
        )

    async def _renew(self) -> PreparedCall | None:
        """On a copy, since this batch's card stands until the new one has taken its place."""
        now = replace(self)
        prepared = await now.prepare()
        pairs = [(was.target, now.shown[p].target) for p, was in self.shown.items() if p in now.shown]
        is_edited = any(was.shows_other_values(present) for was, present in pairs)
        is_edited |= bool(self.results and self.ledger and self.ledger.surprises())
        return prepared if is_edited and all(was.is_same_as(present) for was, present in pairs) else None

    def _shown_arguments(self, position: int) -> dict[str, Any]:
        action = self.shown.get(position)
        return action.shown_arguments() if action else masked(self.steps[position].given())

    def _facts(self, position: int) -> list[Fact]:
        step, action, label = self.steps[position], self.shown.get(position), f"{BATCH_STEP}{position + 1}"
        if action is None:
            given = ", ".join(step.value) if isinstance(step.value, list) else str(step.value)
            value = step.value and (MASK if is_secret_name(step.target or "", "locator") else given)
            typed = [step.typed] if step.names_a_secret else [MASK if step.text else None, value]
            dormant = self.dormant.get(position)
            details = [None if dormant else step.target, step.key, *typed]
            told = " ".join(quote(detail, None) for detail in details if isinstance(detail, str))
            if dormant:
                what = " ".join(filter(None, [title_of(dormant.hit), told]))
                link = [Fact(label="link to", text=dormant.hit.href)] if dormant.hit.href else []
                return [
                    Fact(label=label, text=f"{step.action} {what}{self._context(position)} (not usable yet)"),
                    *link,
                ]
            where = "wherever the focus is by then" if step.goes_to_focus else "not on the page yet"
            return [Fact(label=label, text=f"{step.action} {told} ({where})")]
        repeated = self._repeated_later(position)
        return [
            Fact(
                label=label, text=f"{step.action} {action.subject}{self._context(position)}{_ticking(action)}"
            ),
            *(fact for fact in action.facts() if fact not in repeated),
        ]

    def _repeated_later(self, position: int) -> list[Fact]:
        """A form is listed once, at the step that submits it."""
        action = self.shown[position]
        details = action.target.details
        later = (other.target.details for at, other in self.shown.items() if at > position)
        if details.submits or details.href or not any(map(details.is_submitted_by, later)):
            return []
        return details.facts(action.set_earlier)

    def _hit(self, position: int) -> Hit | None:
        action, dormant = self.shown.get(position), self.dormant.get(position)
        return action.target.hit if action else dormant.hit if dormant else None

    def _context(self, position: int) -> str:
        """Headings that all the steps share are given once."""
        if (hit := self._hit(position)) is None:
            return ""
        is_shared = all(
            other.group == hit.group for other in filter(None, map(self._hit, [*self.shown, *self.dormant]))
        )
        is_said = is_shared and position > len(self.results)
        return context_in_words(hit.model_copy(update={"group": None}) if is_said else hit)

    async def _recheck(self) -> None:
        await self._view()
        for action in self.shown.values() if self.call.approved else ():
            await action.target.verify(details_too=True)
        if self.ledger and self.call.approved and self.results and (fields := self.ledger.surprises()):
            raise Refused(
                "changed", f"While the call waited, a field changed: {self.ledger.describe(fields[0])}."
            )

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
        if shown is None and action.args.action == "key" and action.args.goes_to_focus:
            return action.call_class != "commit" and only_moves(action.args)
        if shown is None:
            # The card could not tell what it would type into, so it could not show the text.
            is_light = action.call_class != "commit" and (action.args.text is None or action.is_secret)
            return is_light and (not call.approved or self._was_foreseen(position, action))
        keyed = self.keyed.get(action.target.element.id, "")
        if not is_as_shown(shown, action, self.own_rows, keyed) or (
            action.call_class == "commit" and shown.call_class != "commit"
        ):
            return False
        # A script may send the form from any button in it.
        has_pane = bool(shown.target.details.pane.lines)
        may_send = action.call_class == "commit" or action.target.element.role == "button" or has_pane
        return not may_send or self._has_values_shown(shown, action)

    def _has_values_shown(self, shown: Action, action: Action) -> bool:
        """Each field is as the card showed it, or as the card said that an earlier step would set it."""
        page, details = action.view.page, action.target.details
        own = self.own_nodes | {
            node
            for node, left in self.own_states.items()
            if page.elements.get(left.id, left).field_state == left.field_state
        }
        nodes = {entry.node for entry in details.form.fields} if details.form else set()
        return nodes & shown.set_earlier <= own and not shown.target.details.differences(details, own)

    def _changes(self, position: int, action: Action) -> list[Fact]:
        """How the step's link or form differs from the one that was approved."""
        shown = self.shown.get(position) if self.call.approved else None
        found = shown.target.details.differences(action.target.details, self.own_nodes) if shown else []
        return [Fact(label=NOT_AS_SHOWN, text=text) for text in found[:_MAX_CHANGES]]

    def _was_foreseen(self, position: int, action: Action) -> bool:
        """For a step that the card could not describe whole."""
        if dormant := self.dormant.get(position):
            return dormant.covers(action)
        known = {group for shown in self.shown.values() for group in shown.target.identity.context.groups}
        return is_foretold(action, self.steps[position].target or "", known, self.newest)

    async def _resolve(self, position: int, *, is_first: bool) -> Action:
        """The step as it now stands. Where its selector has lost the record on the card, that record's."""
        view, step, shown = await self._view(), self.steps[position], self.shown.get(position)

        async def on_shown_record() -> Action | None:
            element = shown and step.target and relocate(view.page, shown.target.identity)
            return await prepare_action(self.call, view, step, element) if element else None

        try:
            action = await prepare_action(self.call, view, step)
        except Refused as refusal:
            if self.call.approved and refusal.reason in _UNRESOLVED and (followed := await on_shown_record()):
                action = followed
            else:
                raise
        # A later step may be meant for whatever an earlier one brings to its place, so that gets a card.
        if not (is_first and shown) or is_as_shown(shown, action):
            return action
        if (followed := await on_shown_record()) and is_as_shown(shown, followed):
            return followed
        raise Refused(
            "changed",
            f"Step {position + 1} no longer means {shown.subject}. Decide again from what is there now.",
        )

    async def _can_hold(self, action: Action) -> bool:
        """An earlier step may have led to a page whose writes cannot be held, and then input asks."""
        call = self.call
        if not call.permissions.relies_on_holds or call.approved or action.call_class != "input":
            return True
        problem = await action.view.mirror.send(HoldProblem())
        return not problem

    def _holds_other_values(self, ledger: FieldLedger, action: Action) -> bool:
        """Whether the fields call for a new card. With no card to renew, a wrong value ends the batch."""
        if self.call.approved:
            return bool(self.results and ledger.surprises(action))
        if fields := ledger.mistyped(action):
            held = "; ".join(map(ledger.describe, fields))
            raise Refused("changed", f"This step was not done, because {held}, which is not what you typed.")
        return False

    async def _get_ready(self, ledger: FieldLedger, action: Action) -> bool:
        """False if moving the pointer has changed a field."""
        action.target.watched = ledger.watched_by(action)
        try:
            await action.get_ready()
        except Refused as refusal:
            if refusal.reason != "changed":
                raise
            await action.view.mirror.sync()
            if not self._holds_other_values(ledger, action):
                raise
        return not self._holds_other_values(ledger, action)

    async def _run_step(self, position: int, *, is_checked: bool) -> Outcome | PreparedCall:
        """Gives the rest of the batch back if the card does not cover this step."""
        call, ledger = self.call, self.ledger
        assert ledger
        is_begun = is_checked
        for attempts_left in reversed(range(ATTEMPTS)):
            action = await self._resolve(position, is_first=is_checked)
            if self._holds_other_values(ledger, action):
                return await self.prepare(_OTHER_VALUES)
            if not is_checked and not (self._was_shown(position, action) and await self._can_hold(action)):
                return await self.prepare(changes=self._changes(position, action))
            if not (is_begun := is_begun or call.begin_later_action(action.view.tab_id, action.requests)):
                return await self.prepare()
            if not await self._get_ready(ledger, action):
                return await self.prepare(_OTHER_VALUES)
            call.record_action(action.intent("input"))
            action.entered = dict(self.entered)
            try:
                result = await action.run(self._budget(position, len(self.steps)))
                break
            except FieldAltered as refusal:
                if not attempts_left:
                    raise
                call.record_result(call.explain(refusal))
                is_checked = False
        self.own_rows.add(action.target.identity.row_id or 0)
        if isinstance(action, KeyAction) and len(key := action.stroke.key) == 1:
            self.keyed[action.target.element.id] = self.keyed.get(action.target.element.id, "") + key
        ledger.note(action)
        self._note_fields(position, action)
        return result

    def _note_fields(self, position: int, action: Action) -> None:
        """What a step has set as its card said is no news to the steps after it."""
        page, shown = action.view.page, self.shown.get(position)
        control = page.elements.get((action.toggled or action.target.element).id)
        if action.sets_field:
            self.own_nodes.update(_fields_set_by(action))
        elif control and shown and _has_set(shown, action, control):
            self.own_states |= _fields_set_by(action)
        else:
            return
        if not control:
            return
        if action.sets_field:
            self.entered[control.id] = shown_value_of(page, control)
        # A total or a preview follows the fields of its own pane.
        around = page.with_ancestors([control.id])
        for later in (later.target for p, later in self.shown.items() if p > position):
            if later.details.pane.holder in around:
                later.details.pane = later.pane(later.details.form)

    async def _run(self) -> Outcome | PreparedCall:
        call, first = self.call, len(self.results)
        for position in range(first, len(self.steps)):
            try:
                result = await self._run_step(position, is_checked=position == first)
                if isinstance(result, PreparedCall):
                    return result
            except VisitNeeded as visit:
                visit.intent.arguments = masked(self.arguments.given())
                return visit.then(self.prepare)
            except CallError as error:
                if not self.results:
                    raise
                result = call.explain(error)
            self.results.append(result)
            call.record_result(result)
            approval = APPROVED if result.approved else ""
            call.progress.append(f"step {position + 1} {shorten(result.headline + approval, _STEP_LINE)}")
            if result.reply.status != "done" or result.reply.dialog:
                break
        return self._conclude()

    @staticmethod
    def _budget(position: int, steps: int) -> int:
        """The last step's result is what the agent goes on from, so it gets at least a third."""
        last = DIFF_BUDGET // min(steps, 3)
        return last if position == steps - 1 else (DIFF_BUDGET - last) // (steps - 1)

    def _conclude(self) -> Outcome:
        self.call.progress.clear()
        last = self.results[-1]
        rooms = (2 * self._budget(position, len(self.results)) for position in range(len(self.results)))
        texts = [
            _step_text(result, room, f"d{self.call.step_id}")
            for result, room in zip(self.results, rooms, strict=True)
        ]
        effect = _effect_of(self.results)
        summary = effect or last.reply.status
        done = sum(not result.reply.is_error for result in self.results)
        lines = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        headline = f"{summary}: {done} of {count(len(self.steps), 'step')} done"
        text = "\n".join([headline, without_repeats("\n".join(lines))])
        reply = last.reply.model_copy(update={"text": text, "effect": effect})
        reply.navigation = next(
            (r.reply.navigation for r in reversed(self.results) if r.reply.navigation), None
        )
        reply.downloads = [saved for r in self.results for saved in r.reply.downloads or ()] or None
        diff = merge([result.diff or Diff() for result in self.results])
        return Outcome(reply, summary, diff, last.denied_by, approved=self.call.approved, names_diff=True)


def _effect_of(results: Sequence[Outcome]) -> Effect | None:
    last = results[-1].reply
    # An agent repeats what has failed, and must repeat neither of these.
    if last.status in ("denied", "unknown"):
        return None
    effects = {result.reply.effect for result in results}
    order: tuple[Effect, ...] = ("failed", "confirmed", "unverifiable", "suspected_noop")
    return "failed" if last.is_error else next(effect for effect in order if effect in effects)


def _step_text(result: Outcome, room: int, handle: str) -> str:
    headline = shorten(result.headline, room)
    details = fitting(result.details, room - len(headline))
    if rest := len(result.details) - len(details):
        details.append(f"({count(rest, 'more line')}: page_slice {handle})")
    return "\n".join([headline, *details])


def _ticks(box: Element) -> bool:
    return box.role == "radio" or not box.flags & Flag.CHECKED


def _ticking(action: Action) -> str:
    """What a click does to its box, unless an earlier step has been at that too."""
    box = action.toggled
    if not box or box.role == "radio" or not action.set_earlier.isdisjoint(_fields_set_by(action)):
        return ""
    return ", which ticks it" if _ticks(box) else ", which unticks it"


def _has_set(shown: Action, action: Action, control: Element) -> bool:
    """Whether a click or an upload has left its field as the card said."""
    if action.args.action == "upload":
        return bool(action.read_back and control.value == action.read_back.value)
    return bool(shown.toggled and _ticks(shown.toggled) == bool(control.flags & Flag.CHECKED))


def _fields_set_by(action: Action) -> dict[int, Element]:
    """By node. A radio takes its group's other members with it."""
    page, element = action.view.page, action.toggled or action.target.element
    is_file_input = action.args.action == "upload" and element.attrs.get("type") == "file"
    if not (action.sets_field or action.toggled or is_file_input) or element.id not in page.elements:
        return {}
    name = element.attrs.get("name")
    group = [page.elements[element.id]]
    if action.args.action == "form" and not element.flags & Flag.FIELD:
        group += [part for part in page.walk(group[0]) if part.flags & Flag.FIELD]
    if name and element.role == "radio":
        group = [e for e in page.elements.values() if e.attrs.get("name") == name]
    return {action.view.mirror.address_of(member).node: member for member in group}
