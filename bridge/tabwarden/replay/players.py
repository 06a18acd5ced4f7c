"""Plays one step: sends its call through the gate or answers its dialog, and checks the effect."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.flows.model import REF_ARGUMENTS, DialogAnswer, FlowStep, Target, ToolCall, step_in_words
from tabwarden.flows.recorder_format import compact
from tabwarden.flows.similarity import is_same_question
from tabwarden.flows.variables import entered, secrets_of, takes_placeholders
from tabwarden.page.element import Element, Flag
from tabwarden.policy.sites import origin_of
from tabwarden.replay.observer import EffectObserver
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.replay.recorder_tool import RECORDER
from tabwarden.replay.resolver import StepResolver, point_of
from tabwarden.replay.session import Diverged, ReplaySession, not_done
from tabwarden.replay.substitutions import Substitutions
from tabwarden.reply import Dialog, Reason, Reply
from tabwarden.supervision.dialogs import OpenDialog
from tabwarden.text import MASK, quote, squeeze
from tabwarden.tools.act.widgets.native import has_fixed_format

_TRANSIENT: tuple[Reason, ...] = (
    "not_found", "stale", "changed", "covered", "disabled", "hidden", "unresponsive", "busy",
)  # fmt: skip
"""Refusals that a page which is still settling may put right. Nothing was dispatched, so retrying is safe."""


def _was_refused(outcome: Outcome, reasons: tuple[Reason, ...]) -> bool:
    """For one of these reasons, and before the page felt anything."""
    return outcome.reply.status == "refused" and outcome.reply.reason in reasons and not outcome.dispatched


@dataclass
class _Player:
    session: ReplaySession
    substitutions: Substitutions
    step: FlowStep
    report: StepReport
    timeout: int
    is_changed: bool
    """It enters another value than the recorded one, so it may do other things to its page."""

    def __post_init__(self) -> None:
        self._resolver = StepResolver(self.session, self.substitutions, self.step, self.timeout)


@dataclass
class CallPlayer(_Player):
    """A step that is a call, over as many attempts as the operator asks for."""

    chosen: dict[str, int] = field(default_factory=dict)
    """The elements that the operator has pointed at, by the field of the step that they stand for."""
    lost: str = "target"
    """The field of the step whose element was last not found."""
    observer: EffectObserver | None = None
    """Set as the call is sent."""
    secrets_site: str | None = None
    """Where alone a secret may be typed, for a step that names no page."""

    async def run(self) -> Reply:
        """Raises Diverged if the step could not be sent, or did not end well."""
        step, session, number = self.step, self.session, self.step.tab
        opens_tab = step.do.kind in ("viewport", "network") or step.tool == "browse"
        if step.tool == "ask":
            session.bind(session.tabs.get(number or 0))
            outcome = await session.call("ask", step.arguments)
        elif opens_tab and number is not None and number not in session.tabs:
            outcome = await self._open_tab(number)
        else:
            self.report.tab_id = tab_id = await self._resolver.tab(number)
            outcome = await self._send_when_ready(tab_id)
        if outcome.reply.status != "done":
            raise not_done(outcome)
        self.report.remark = self._resolver.remark
        return outcome.reply

    async def check(self, reply: Reply) -> None:
        action = self.step.arguments.get("action")
        if action == "type" and not self.is_changed:
            self._check_value(reply)
        if self.observer is None or action == "close":
            return
        # A field that held the value already has nothing more to do.
        was_set = action in ("type", "form") and not (reply.diff and reply.diff.mutated)
        strictly = not (self.is_changed or was_set or action in ("scroll", "hover"))
        self.observer.is_typing = action == "type"
        await self.observer.check(self.step.expect, reply, self.timeout, self.report, strictly=strictly)

    def _check_value(self, reply: Reply) -> None:
        typed, was, now = entered(self.step), self.step.expect.value, reply.value
        if was == typed and isinstance(now, str) and MASK not in now and squeeze(now) != squeeze(typed):
            problem, expected, found = "The field holds another text.", [quote(typed, 200)], [quote(now, 200)]
            raise Diverged(Divergence(problem=problem, expected=expected, found=found, dispatched=True))

    async def _open_tab(self, number: int) -> Outcome:
        session = self.session
        session.bind(None)
        outcome = await self._send(None, {})
        if session.bound_tab is not None:
            self.report.tab_id = session.tabs[number] = session.bound_tab
        return outcome

    async def _send(self, tab_id: int | None, refs: dict[str, Any]) -> Outcome:
        do, session = self.step.do, self.session
        self.observer = EffectObserver(session, self.substitutions, tab_id)
        if not isinstance(do, ToolCall):
            url = self.substitutions.address(self.step.url)
            step = compact(self.step.model_copy(update={"timeout": self.timeout, "url": url}))
            return await session.call(RECORDER, {"step": session.with_secrets(step, tab_id), "tabId": tab_id})
        arguments = self.substitutions.arguments(do) | {"tabId": tab_id} | refs
        arguments.pop("newTab", None)
        if not takes_placeholders(self.step):
            arguments = session.with_secrets(arguments, tab_id)
        return await session.call(do.tool, arguments)

    async def _send_between_dialogs(self, tab_id: int) -> Outcome:
        """A step that meets a dialog waits for the operator's answer, as one with a target does."""
        was_refused = False
        async for _ in self.session.attempts(self.timeout, tab_id):
            if was_refused and self.session.dialog_in(tab_id):
                continue
            outcome = await self._send(tab_id, {})
            was_refused = _was_refused(outcome, ("dialog_open",))
            if not was_refused:
                return outcome
        raise self._resolver.not_there(tab_id, None)

    async def _send_when_ready(self, tab_id: int) -> Outcome:
        do, resolver = self.step.do, self._resolver
        needs_no_page = self.step.tool in ("browse", "wait") or self.step.arguments.get("action") == "close"
        if needs_no_page or not isinstance(do, ToolCall):
            return await self._send_between_dialogs(tab_id)
        obstacle, refused_at = resolver.not_there(tab_id, None), None
        is_in_frame = bool(self.step.target and self.step.target.frames)
        async for _ in self.session.attempts(self.timeout, tab_id):
            view = await self.session.look(tab_id, into_frames=is_in_frame)
            try:
                if view is None or not (self.chosen or resolver.is_the_page(view)):
                    raise resolver.not_there(tab_id, view)
                refs = await self._refs(view, do)
            except Diverged as absence:
                obstacle, refused_at = absence, None
                continue
            # Each try is a line in the recording, so another needs a page that has changed.
            if refused_at == view.page.version and do.tool == "act":
                continue
            outcome = await self._send(tab_id, refs)
            if not _was_refused(outcome, _TRANSIENT):
                return outcome
            obstacle, refused_at = not_done(outcome), view.page.version
            obstacle.divergence.is_lost = self.step.target is not None
        raise obstacle

    async def _element(self, view: View, part: str, target: Target) -> Element:
        if element := view.page.elements.get(self.chosen.get(part, 0)):
            return element
        matches = await self._resolver.matches(view, target)
        if len(matches) != 1:
            self.lost = part
            raise self._resolver.lost(view, target, matches)
        return matches[0]

    async def _refs(self, view: View, do: ToolCall) -> dict[str, Any]:
        """The arguments that name the step's targets as they are now."""
        step, refs = self.step, dict[str, Any]()
        if "fromSelector" in do.arguments or step.source:
            refs["fromTab"] = await self._resolver.tab(step.source_tab or 0)
        for part in ("source", "drop", "target"):
            if (target := getattr(step, part)) is None:
                continue
            seen = await self.session.look(refs["fromTab"]) if part == "source" else view
            if seen is None:
                raise self._resolver.not_there(refs["fromTab"], None)
            element = await self._element(seen, part, target)
            if do.tool in REF_ARGUMENTS and element.tag != "html":
                refs[REF_ARGUMENTS[do.tool][part]] = seen.show([element])[0].ref
            else:
                refs["frameId"] = seen.page.frame_of(element).id
            if part == "target":
                self._guard(view, element, target)
                refs |= {} if target.role else await _as_imported(view, element, target, do.arguments)
        return refs

    def _guard(self, view: View, element: Element, target: Target) -> None:
        frame, step = view.page.frame_of(element), self.step
        recorded = origin_of(self.substitutions.address(target.frames[-1].url if target.frames else step.url))
        recorded = recorded or self.secrets_site
        if (
            (target.role or self.secrets_site)
            and secrets_of(step)
            and recorded not in (None, frame.origin)
            and not self.chosen
        ):
            problem = "The field for a secret is on another site than the recorded one."
            expected, found = [recorded or ""], [frame.origin]
            raise Diverged(Divergence(problem=problem, expected=expected, found=found, is_lost=True))
        for part in (element, *view.page.ancestors(element)):
            attribute = "action" if part.tag == "form" else "href"
            address = part.attrs.get("formaction") or part.attrs.get(attribute)
            if address and address.startswith(("http", "//")) and self._strays(frame.url, address):
                problem = "It would go back to the site that the flow was moved from."
                raise Diverged(Divergence(problem=problem, found=[quote(address, 200)]))

    def _strays(self, base: str, address: str) -> bool:
        try:
            return self.substitutions.has_strayed(urljoin(base, address))
        except ValueError:
            return False


async def _as_imported(view: View, element: Element, target: Target, given: dict[str, Any]) -> dict[str, Any]:
    """Recorder JSON has one step for changing any control, and a place for every click."""
    if given.get("action") == "type":
        takes_text = element.flags & Flag.EDITABLE or has_fixed_format(element)
        if takes_text or not element.flags & Flag.FIELD:
            return {}
        is_toggle = element.role in ("checkbox", "switch", "radio")
        value = given["text"].lower() not in ("", "false", "off") if is_toggle else given["text"]
        # It names an option by its value, which may be another option's label.
        options = (e for e in view.page.walk(element) if e.tag == "option" and e.attrs.get("value") == value)
        return {"action": "form", "text": None, "value": next((option.name for option in options), value)}
    point = await point_of(view, element, target.offset) if target.offset else None
    return {"ref": None, "x": point[0], "y": point[1]} if point else {}


def dialog_in_words(dialog: Dialog | DialogAnswer) -> str:
    return f"the {dialog.type} dialog {quote(dialog.message, 300)}"


def _is_same_dialog(answer: DialogAnswer, dialog: Dialog, substitutions: Substitutions) -> bool:
    return answer.type == dialog.type and is_same_question(substitutions.text(answer.message), dialog.message)


@dataclass
class SeenDialog:
    """A dialog as it was first seen. The operator may answer it before the replay gets to it."""

    opened: OpenDialog
    ticket: Ticket
    observer: EffectObserver


def see_dialog(session: ReplaySession, substitutions: Substitutions, tab_id: int | None) -> SeenDialog | None:
    if opened := session.dialog_in(tab_id):
        return SeenDialog(opened, session.ticket_of(opened), EffectObserver(session, substitutions, tab_id))
    return None


@dataclass
class DialogPlayer(_Player):
    """Gives a dialog its recorded answer, but only if it is the dialog that was recorded."""

    answer: DialogAnswer

    def _unexpected(self, problem: str, found: str, *, dispatched: bool = False) -> Diverged:
        expected = [dialog_in_words(self.answer)]
        return Diverged(Divergence(problem=problem, expected=expected, found=[found], dispatched=dispatched))

    async def _appearing(self) -> SeenDialog:
        tab_id = await self._resolver.tab(self.step.tab)
        async for _ in self.session.attempts(self.timeout, tab_id):
            if seen := see_dialog(self.session, self.substitutions, tab_id):
                return seen
        raise self._unexpected("The dialog never opened.", "no dialog")

    async def run(self, seen: SeenDialog | None) -> SeenDialog | None:
        """Returns the next dialog, if the answer raised one."""
        seen = seen or await self._appearing()
        opened, answer, session = seen.opened, self.answer, self.session
        self.report.tab_id = opened.tab_id
        self.report.summary = step_in_words(
            self.step.model_copy(update={"do": answer.model_copy(update={"message": opened.dialog.message})})
        )
        if not _is_same_dialog(answer, opened.dialog, self.substitutions):
            problem = "Another dialog opened, so it was not answered."
            raise self._unexpected(problem, dialog_in_words(opened.dialog))
        if not opened.answer.done():
            arguments = {"action": "dialog", "tabId": opened.tab_id, "why": "as recorded"}
            given = {"accept": answer.accept, "text": session.with_secrets(answer.text, opened.tab_id)}
            outcome = await session.call("act", arguments | given)
            if not opened.answer.done():
                raise not_done(outcome)
        outcome = await seen.ticket.result()
        if (reply := outcome.reply).status != "done":
            raise not_done(outcome)
        if opened.answer.result()[0].approved != answer.accept and answer.type != "alert":
            found = "dismissed" if answer.accept else "accepted"
            raise self._unexpected("The operator gave another answer.", found, dispatched=True)
        following = see_dialog(session, self.substitutions, opened.tab_id) if reply.dialog else None
        strictly = not self.is_changed and reply.value == self.step.expect.value
        await seen.observer.check(self.step.expect, reply, self.timeout, self.report, strictly=strictly)
        return following
