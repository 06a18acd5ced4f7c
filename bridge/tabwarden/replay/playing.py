"""Plays one step: finds its target, sends its call through the gate, and checks the effect."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from tabwarden.calls.view import View
from tabwarden.page.element import Element, Flag
from tabwarden.policy.sites import origin_of
from tabwarden.replay.adapting import Adapter
from tabwarden.replay.aiming import Aim
from tabwarden.replay.chrome_recorder.finding import point_of
from tabwarden.replay.chrome_recorder.running import call_for
from tabwarden.replay.flow import FlowStep, Target, ToolCall
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.replay.stage import Diverged, Stage, not_done
from tabwarden.replay.variables import entered, map_texts, secrets_of
from tabwarden.replay.watching import Watch
from tabwarden.reply import Reply
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, quote, squeeze
from tabwarden.tools.act.fields import has_fixed_format

_PASSING = ("not_found", "stale", "changed", "covered", "disabled", "hidden", "unresponsive", "busy")
"""Refusals that a page which is still settling may put right. Nothing was dispatched, so retrying is safe."""
_REF_ARGUMENTS = {
    "act": {"target": "ref", "drop": "toRef"},
    "tabs": {"target": "toSelector", "source": "fromSelector"},
}


@dataclass
class Play:
    """One step, over as many attempts as the operator asks for."""

    stage: Stage
    adapter: Adapter
    step: FlowStep
    report: StepReport
    timeout: int
    is_changed: bool
    """It enters another value than the recorded one, so it may do other things to its page."""
    chosen: dict[str, int] = field(default_factory=dict)
    """The elements that the operator has pointed at, by the field of the step that they stand for."""
    lost: str = "target"
    watch: Watch | None = None

    @property
    def _aim(self) -> Aim:
        return Aim(self.stage, self.adapter, self.step, self.timeout)

    async def run(self) -> Reply:
        """Raises Diverged if the step could not be sent, or did not end well."""
        do, stage, number = self.step.do, self.stage, self.step.tab
        opens_tab = do.kind in ("viewport", "network") or (isinstance(do, ToolCall) and do.tool == "browse")
        if isinstance(do, ToolCall) and do.tool == "ask":
            stage.agent.tab_id = stage.tabs.get(number or 0)
            reply = await stage.call("ask", do.arguments)
        elif opens_tab and number is not None and number not in stage.tabs:
            reply = await self._open_tab(number)
        else:
            self.report.tab_id = tab_id = await self._aim.tab(number)
            reply = await self._send_when_ready(tab_id)
        if reply.status != "done":
            raise not_done(reply)
        return reply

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

    async def _open_tab(self, number: int) -> Reply:
        stage = self.stage
        stage.agent.tab_id = None
        reply = await self._send(None, {})
        if stage.agent.tab_id is not None:
            self.report.tab_id = stage.tabs[number] = stage.agent.tab_id
        return reply

    async def _send(self, tab_id: int | None, aimed: dict[str, Any]) -> Reply:
        do = self.step.do
        self.watch = Watch(self.stage, self.adapter, tab_id)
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
            self.stage.hub.desk.vault.keep(given[name], tab_id or 0)
        return dict(map_texts(arguments, lambda text: PLACEHOLDER.sub(lambda m: given.get(m[1], m[0]), text)))

    async def _send_between_dialogs(self, tab_id: int) -> Reply:
        """A step that meets a dialog waits for the operator's answer, as one with a target does."""
        was_refused = False
        async for _ in self.stage.moments(self.timeout, tab_id):
            if was_refused and tab_id in self.stage.hub.open_dialogs:
                continue
            reply = await self._send(tab_id, {})
            was_refused = reply.status == "refused" and reply.reason == "dialog_open" and not reply.diff
            if not was_refused:
                return reply
        raise self._aim.not_there(tab_id, None)

    async def _send_when_ready(self, tab_id: int) -> Reply:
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
            reply = await self._send(tab_id, aimed)
            if reply.status != "refused" or reply.reason not in _PASSING or reply.diff:
                return reply
            obstacle, refused_at = not_done(reply), view.page.version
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
