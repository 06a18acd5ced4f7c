"""Plays one step: sends its call through the gate or answers its dialog, and checks the effect."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.flows.model import AnswerDialog, FlowStep, Target, ToolCall
from tabwarden.flows.similarity import steady
from tabwarden.flows.variables import entered, map_texts, secrets_of
from tabwarden.page.element import Element, Flag
from tabwarden.policy.sites import origin_of
from tabwarden.replay.observer import EffectObserver
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.replay.recorder_tool import call_for
from tabwarden.replay.resolver import StepResolver, point_of
from tabwarden.replay.session import Diverged, ReplaySession, not_done
from tabwarden.replay.substitutions import Substitutions
from tabwarden.reply import Dialog, Reply
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.supervision.dialogs import OpenDialog
from tabwarden.text import MASK, quote, squeeze
from tabwarden.tools.act.fields import has_fixed_format

_PASSING = ("not_found", "stale", "changed", "covered", "disabled", "hidden", "unresponsive", "busy")
"""Refusals that a page which is still settling may put right. Nothing was dispatched, so retrying is safe."""
_REF_ARGUMENTS = {
    "act": {"target": "ref", "drop": "toRef"},
    "tabs": {"target": "toSelector", "source": "fromSelector"},
}


@dataclass
class CallPlayer:
    """One step, over as many attempts as the operator asks for."""

    stage: ReplaySession
    adapter: Substitutions
    step: FlowStep
    report: StepReport
    timeout: int
    is_changed: bool
    """It enters another value than the recorded one, so it may do other things to its page."""
    chosen: dict[str, int] = field(default_factory=dict)
    """The elements that the operator has pointed at, by the field of the step that they stand for."""
    lost: str = "target"
    watch: EffectObserver | None = None

    @property
    def _aim(self) -> StepResolver:
        return StepResolver(self.stage, self.adapter, self.step, self.timeout)

    async def run(self) -> Reply:
        """Raises Diverged if the step could not be sent, or did not end well."""
        do, stage, number = self.step.do, self.stage, self.step.tab
        opens_tab = do.kind in ("viewport", "network") or (isinstance(do, ToolCall) and do.tool == "browse")
        if isinstance(do, ToolCall) and do.tool == "ask":
            stage.bind(stage.tabs.get(number or 0))
            outcome = await stage.call("ask", do.arguments)
        elif opens_tab and number is not None and number not in stage.tabs:
            outcome = await self._open_tab(number)
        else:
            self.report.tab_id = tab_id = await self._aim.tab(number)
            outcome = await self._send_when_ready(tab_id)
        if outcome.reply.status != "done":
            raise not_done(outcome)
        return outcome.reply

    async def check(self, reply: Reply) -> None:
        do, expected = self.step.do, self.step.expect
        action = do.arguments.get("action") if isinstance(do, ToolCall) else None
        if action == "type" and not self.is_changed:
            self._check_value(reply)
        if self.watch is None or action == "close":
            return
        # A field that held the value already has nothing more to do.
        was_set = action in ("type", "form") and not (reply.diff and reply.diff.mutated)
        strictly = not (self.is_changed or was_set or action in ("scroll", "hover"))
        try:
            await self.watch.check(expected, reply, self.timeout, strictly=strictly)
        finally:
            self.report.live = self.watch.diff

    def _check_value(self, reply: Reply) -> None:
        typed, was, now = entered(self.step), self.step.expect.value, reply.value
        if was == typed and isinstance(now, str) and MASK not in now and squeeze(now) != squeeze(typed):
            problem, expected, found = "The field holds another text.", [quote(typed, 200)], [quote(now, 200)]
            raise Diverged(Divergence(problem=problem, expected=expected, found=found, dispatched=True))

    async def _open_tab(self, number: int) -> Outcome:
        stage = self.stage
        stage.bind(None)
        outcome = await self._send(None, {})
        if stage.bound_tab is not None:
            self.report.tab_id = stage.tabs[number] = stage.bound_tab
        return outcome

    async def _send(self, tab_id: int | None, aimed: dict[str, Any]) -> Outcome:
        do = self.step.do
        self.watch = EffectObserver(self.stage, self.adapter, tab_id)
        if not isinstance(do, ToolCall):
            url = self.adapter.address(self.step.url)
            tool, arguments = call_for(self.step.model_copy(update={"timeout": self.timeout, "url": url}))
            return await self.stage.call(tool, self._revealed(arguments, tab_id) | {"tabId": tab_id})
        arguments = self.adapter.arguments(do) | {"tabId": tab_id} | aimed
        arguments.pop("newTab", None)
        if do.tool != "page_tools" and arguments.get("action") not in ("type", "form"):
            arguments = self._revealed(arguments, tab_id)
        return await self.stage.call(do.tool, arguments)

    def _revealed(self, arguments: dict[str, Any], tab_id: int | None) -> dict[str, Any]:
        """For a tool that knows no placeholders. The vault keeps the values out of all that is shown."""
        given = self.stage.agent.secrets
        for name in given.keys() & secrets_of(self.step):
            self.stage.vault.keep(given[name], tab_id or 0)
        return dict(map_texts(arguments, lambda text: PLACEHOLDER.sub(lambda m: given.get(m[1], m[0]), text)))

    async def _send_between_dialogs(self, tab_id: int) -> Outcome:
        """A step that meets a dialog waits for the operator's answer, as one with a target does."""
        was_refused = False
        async for _ in self.stage.moments(self.timeout, tab_id):
            if was_refused and tab_id in self.stage.dialogs:
                continue
            outcome = await self._send(tab_id, {})
            was_refused = (
                outcome.reply.status == "refused"
                and outcome.reply.reason == "dialog_open"
                and not outcome.reply.diff
            )
            if not was_refused:
                return outcome
        raise self._aim.not_there(tab_id, None)

    async def _send_when_ready(self, tab_id: int) -> Outcome:
        do, aim = self.step.do, self._aim
        if (
            not isinstance(do, ToolCall)
            or do.tool in ("browse", "wait")
            or do.arguments.get("action") == "close"
        ):
            return await self._send_between_dialogs(tab_id)
        obstacle, refused_at = aim.not_there(tab_id, None), None
        async for _ in self.stage.moments(self.timeout, tab_id):
            view = await self.stage.look(
                tab_id, into_frames=bool(self.step.target and self.step.target.frames)
            )
            try:
                if view is None or not (self.chosen or aim.is_the_page(view)):
                    raise aim.not_there(tab_id, view)
                aimed = await self._aimed(view, do)
            except Diverged as absence:
                obstacle, refused_at = absence, None
                continue
            # Each try is a line in the recording, so another needs a page that has changed.
            if refused_at == view.page.version and do.tool == "act":
                continue
            outcome = await self._send(tab_id, aimed)
            if (
                outcome.reply.status != "refused"
                or outcome.reply.reason not in _PASSING
                or outcome.reply.diff
            ):
                return outcome
            obstacle, refused_at = not_done(outcome), view.page.version
            obstacle.divergence.is_lost = self.step.target is not None
        raise obstacle

    async def _element(self, view: View, part: str, target: Target) -> Element:
        if element := view.page.elements.get(self.chosen.get(part, 0)):
            return element
        matches = await self._aim.matches(view, target)
        if len(matches) != 1:
            self.lost = part
            raise self._aim.lost(view, target, matches)
        return matches[0]

    async def _aimed(self, view: View, do: ToolCall) -> dict[str, Any]:
        """The arguments that name the step's targets as they are now."""
        step, aimed = self.step, dict[str, Any]()
        if "fromSelector" in do.arguments or step.source:
            aimed["fromTab"] = await self._aim.tab(step.source_tab or 0)
        for part in ("source", "drop", "target"):
            if (target := getattr(step, part)) is None:
                continue
            seen = await self.stage.look(aimed["fromTab"]) if part == "source" else view
            if seen is None:
                raise self._aim.not_there(aimed["fromTab"], None)
            element = await self._element(seen, part, target)
            if do.tool in _REF_ARGUMENTS and element.tag != "html":
                aimed[_REF_ARGUMENTS[do.tool][part]] = seen.show([element])[0].ref
            else:
                aimed["frameId"] = seen.page.frame_of(element).id
            if part == "target":
                self._guard(view, element, target)
                aimed |= {} if target.role else await _as_imported(view, element, target, do.arguments)
        return aimed

    def _guard(self, view: View, element: Element, target: Target) -> None:
        frame, step = view.page.frame_of(element), self.step
        recorded = origin_of(self.adapter.address(target.frames[-1].url if target.frames else step.url))
        if target.role and secrets_of(step) and recorded not in (None, frame.origin) and not self.chosen:
            problem = "The field for a secret is on another site than the recorded one."
            raise Diverged(
                Divergence(problem=problem, expected=[recorded or ""], found=[frame.origin], is_lost=True)
            )
        for part in (element, *view.page.ancestors(element)):
            address = part.attrs.get("formaction") or part.attrs.get(
                "action" if part.tag == "form" else "href"
            )
            if address and address.startswith(("http", "//")) and self._strays(frame.url, address):
                problem = "It would go back to the site that the flow was moved from."
                raise Diverged(Divergence(problem=problem, found=[quote(address, 200)]))

    def _strays(self, base: str, address: str) -> bool:
        try:
            return self.adapter.has_strayed(urljoin(base, address))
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


_QUANTITY = re.compile(r"\b\d+(?= [^\W\d])")


def in_words(dialog: Dialog | AnswerDialog) -> str:
    return f"the {dialog.type} dialog {quote(dialog.message, 300)}"


def is_same_dialog(answer: AnswerDialog, dialog: Dialog, adapter: Substitutions) -> bool:
    """Times and tokens may differ. "Delete 300 items?" is another question than "Delete 3 items?"."""

    def form(message: str) -> str:
        return steady(_QUANTITY.sub(lambda number: f"#{number[0]}", message))

    return answer.type == dialog.type and form(adapter.text(answer.message)) == form(dialog.message)


@dataclass
class SeenDialog:
    """A dialog as it was first seen. The operator may answer it before the replay gets to it."""

    opened: OpenDialog
    ticket: Ticket
    watch: EffectObserver


def raised_in(stage: ReplaySession, adapter: Substitutions, tab_id: int | None) -> SeenDialog | None:
    opened = stage.dialogs.by_tab.get(tab_id or 0)
    return (
        SeenDialog(opened, stage.ticket_of(opened), EffectObserver(stage, adapter, tab_id))
        if opened
        else None
    )


@dataclass
class DialogPlayer:
    stage: ReplaySession
    adapter: Substitutions
    step: FlowStep
    answer: AnswerDialog
    report: StepReport
    timeout: int

    def _unexpected(self, problem: str, found: str, *, dispatched: bool = False) -> Diverged:
        expected = [in_words(self.answer)]
        return Diverged(Divergence(problem=problem, expected=expected, found=[found], dispatched=dispatched))

    async def _appearing(self) -> SeenDialog:
        tab_id = await StepResolver(self.stage, self.adapter, self.step, self.timeout).tab(self.step.tab)
        async for _ in self.stage.moments(self.timeout, tab_id):
            if raised := raised_in(self.stage, self.adapter, tab_id):
                return raised
        raise self._unexpected("The dialog never opened.", "no dialog")

    async def run(self, raised: SeenDialog | None, *, is_changed: bool) -> SeenDialog | None:
        """Returns the next dialog, if the answer raised one."""
        raised = raised or await self._appearing()
        opened, answer, stage = raised.opened, self.answer, self.stage
        self.report.tab_id = opened.tab_id
        if not is_same_dialog(answer, opened.dialog, self.adapter):
            problem = "Another dialog opened, so it was not answered."
            raise self._unexpected(problem, in_words(opened.dialog))
        if not opened.answer.done():
            arguments = {"action": "dialog", "tabId": opened.tab_id, "accept": answer.accept}
            outcome = await stage.call(
                "act", arguments | {"text": self._text(opened.tab_id), "why": "as recorded"}
            )
            if not opened.answer.done():
                raise not_done(outcome)
        outcome = await raised.ticket.result()
        if (reply := outcome.reply).status != "done":
            raise not_done(outcome)
        if opened.answer.result()[0].approved != answer.accept and answer.type != "alert":
            found = "dismissed" if answer.accept else "accepted"
            raise self._unexpected("The operator gave another answer.", found, dispatched=True)
        following = raised_in(stage, self.adapter, opened.tab_id) if reply.dialog else None
        try:
            strictly = not is_changed and reply.value == self.step.expect.value
            await raised.watch.check(self.step.expect, reply, self.timeout, strictly=strictly)
        finally:
            self.report.live = raised.watch.diff
        return following

    def _text(self, tab_id: int) -> str | None:
        given = self.stage.agent.secrets
        for name in PLACEHOLDER.findall(self.answer.text or ""):
            self.stage.vault.keep(given[name], tab_id)
        return self.answer.text and PLACEHOLDER.sub(lambda match: given[match[1]], self.answer.text)
