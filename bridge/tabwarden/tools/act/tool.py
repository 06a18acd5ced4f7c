"""act: one action, a batch of them on one card, or the answer to a dialog."""

from dataclasses import dataclass, field, replace
from typing import Any

from tabwarden.calls.arguments import masked, without_typed
from tabwarden.calls.observation import DIFF_BUDGET
from tabwarden.calls.outcome import APPROVED, Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext, VisitNeeded
from tabwarden.calls.view import View
from tabwarden.errors import CallError, Refused
from tabwarden.page.diff import merge, without_repeats
from tabwarden.page.element import Element
from tabwarden.page.identity import differences
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import BATCH_STEP, BATCH_VERB, Decision, Fact, Intent
from tabwarden.policy.modes import agent_may_answer, gravest
from tabwarden.protocol.input import Point
from tabwarden.reply import Diff, Effect
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, count, quote, shorten
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.arguments import ActArguments, ActionArguments
from tabwarden.tools.act.driver import check_os_input
from tabwarden.tools.act.fields import SetValueAction, form_action_for, has_fixed_format
from tabwarden.tools.act.keyboard import KeyAction, TypeAction
from tabwarden.tools.act.pointer import ClickAction, DragAction, HoverAction, ScrollAction
from tabwarden.tools.act.target import ATTEMPTS, ResolvedTarget
from tabwarden.tools.act.upload import UploadAction
from tabwarden.tools.locators import resolve, resolve_focus, resolve_point

_KINDS: dict[str | None, type[Action]] = {
    "click": ClickAction,
    "doubleclick": ClickAction,
    "rightclick": ClickAction,
    "hover": HoverAction,
    "drag": DragAction,
    "scroll": ScrollAction,
    "type": TypeAction,
    "key": KeyAction,
    "upload": UploadAction,
}
_CURABLE = ("not_found", "hidden", "covered", "disabled", "ambiguous")
"""Refusals that an earlier step may yet put right."""
_STEP_LINE = 110


async def _named_element(view: View, args: ActionArguments) -> tuple[Element, Point | None]:
    if args.target:
        return await resolve(view, args.target), None
    if args.x is not None and args.y is not None:
        return await resolve_point(view, args.x, args.y)
    return view.root if args.action == "scroll" else await resolve_focus(view), None


async def prepare_action(call: ToolContext, view: View, args: ActionArguments) -> Action:
    """Refuses what cannot be done, so that the operator is never asked about it."""
    for _ in range(ATTEMPTS):
        try:
            return await _resolve_action(call, view, args)
        except Refused as refusal:
            version = view.page.version
            if refusal.reason not in ("stale", "not_found") or refusal.candidates:
                raise
            await view.mirror.sync()
            if view.page.version == version or view.page.top is None or not view.may_see(view.page.top):
                raise
    return await _resolve_action(call, view, args)


async def _resolve_action(call: ToolContext, view: View, args: ActionArguments) -> Action:
    if args.how == "os":
        await check_os_input(call, args)
    named, point = await _named_element(view, args)
    if args.names_a_secret:
        kind: type[Action] = TypeAction
    elif args.action == "form":
        kind = form_action_for(view, named, args)
    else:
        kind = SetValueAction if args.action == "type" and has_fixed_format(named) else _KINDS[args.action]
    action = kind(call, view, args)
    element = action.choose_element(named)
    action.target = await ResolvedTarget.of(
        view, element, action.needs(element), point if element is named else None
    )
    await action.prepare()
    return action


async def _prepare_one(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    view = await call.view(arguments.tab_id, arguments.frame_id)
    action = await prepare_action(call, view, arguments)
    intent, hit = action.intent(action.call_class), action.target.hit
    intent.subject, intent.why = action.subject, arguments.why
    if hit.row:
        intent.facts.append(Fact(label="in row", text=quote(hit.row, None)))
    if hit.frame_id != TOP_FRAME:
        intent.facts.append(Fact(label="in a frame from", text=hit.frame or ""))
    intent.facts += action.facts()

    async def recheck() -> None:
        if not call.has_lock:
            await call.view(view.tab_id)
        await action.get_ready()

    return PreparedCall(intent, action.run, recheck, requests=action.requests)


async def _prepare_answer(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    """An answer to a dialog in `auto` mode, and otherwise a proposal to the operator."""
    tab = await call.tab(arguments.tab_id)
    opened = call.open_dialog(tab.id)
    if opened is None:
        raise Refused(
            "not_found", "No native dialog is open in this tab. For one in the page, click its buttons."
        )
    dialog = opened.dialog
    text = arguments.text if arguments.value is None else str(arguments.value)
    decision = Decision(decision="approve" if arguments.accept else "deny", value=text)
    if text or agent_may_answer(call.permissions.mode, dialog.type):
        opened.check(decision)
    verb = "accept" if arguments.accept else "dismiss"
    shown_text = text and (MASK if dialog.type == "login" else text)

    async def run() -> Outcome:
        ended = await call.answer_dialog(opened, decision, arguments.why)
        return replace(ended, reply=ended.reply.model_copy(), summary="answered")

    shown = arguments.given() | {name: shown_text for name in ("text", "value") if name in arguments.given()}
    # The dialog's own card is the gate for this.
    intent = Intent(
        verb=verb, subject=f"the {dialog.type} dialog", call_class="free", tab_id=tab.id, arguments=shown
    )
    return PreparedCall(intent, run)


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
        requests = [replace(request, tool=call.tool, agent=call.agent.name) for request in action.requests]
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

    async def _run(self) -> Outcome | PreparedCall:
        call, first = self.call, len(self.results)
        for position in range(first, len(self.steps)):
            try:
                action = await prepare_action(call, await self._view(), self.steps[position])
                if position > first and not self._was_shown(position, action):
                    return await self.prepare()
                call.record_action(action.intent("input"))
                await action.get_ready()
                self.own_nodes |= _fields_set_by(action)
                result = await action.run(DIFF_BUDGET // len(self.steps))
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


async def prepare_act(call: ToolContext, arguments: ActArguments) -> PreparedCall:
    if arguments.steps:
        return await Batch(call, arguments, arguments.steps).prepare()
    if arguments.action == "dialog":
        return await _prepare_answer(call, arguments)
    return await _prepare_one(call, arguments)


ACT = Tool(
    name="act",
    title="Act on the page",
    description=(
        "Click, type, choose, drag, upload, scroll or answer a dialog, with real input, on a ref from "
        "browse or find. It changes the person's live accounts, and may wait for their approval. Returns a "
        "verdict (confirmed, suspected_noop, unverifiable, failed) and what changed, so there is no need to "
        "look again."
    ),
    arguments=ActArguments,
    prepare=prepare_act,
    classes="input; read to scroll or hover; commit to submit, upload, or use the clipboard or OS input",
    destructive=True,
)
