"""The Recorder steps that no listed tool does. They are calls like any other, so they meet the gate."""

import operator
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.flows import model
from tabwarden.flows.model import FlowStep, Target, WaitForElement
from tabwarden.flows.recorder_format import compact, stroke_of
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Intent
from tabwarden.policy.modes import CallClass
from tabwarden.polling import async_attempts
from tabwarden.protocol.commands import DeviceMetrics, Emulate, NetworkConditions, ScreenAngle
from tabwarden.protocol.input import Stroke
from tabwarden.protocol.page import NextFrame, Properties, ScrollExactly
from tabwarden.replay.resolver import alternatives, frame_for, select
from tabwarden.reply import Reply
from tabwarden.text import MASK, count, quote
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.keyboard import KeyAction
from tabwarden.tools.act.target import ResolvedTarget
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.evaluate import prepare_script
from tabwarden.tools.locators import resolve_focus

_DEFAULT_TIMEOUT = 5000
_POLL_SECONDS = 0.1
_COMPARISONS = {">=": operator.ge, "==": operator.eq, "<=": operator.le}
_LANDSCAPE = ScreenAngle(type="landscapePrimary", angle=90)
_PORTRAIT = ScreenAngle(type="portraitPrimary", angle=0)
_POLLING = """() => (async (test, end) => {
  for (;; await new Promise((resume) => setTimeout(resume, 50))) {
    const problem = await test().then((value) => (value ? "" : `it is ${value}`), (e) => `it throws ${e}`);
    if (!problem || Date.now() > end) return problem;
  }
})(async () => (%s
), Date.now() + %d)"""
_POLLING_MS = 5000
"""For one run of the script, which has a time limit of its own."""

Obstacle = Callable[[View], Awaitable[str]]
"""Says what is still amiss, or nothing."""


class RecorderArguments(PageArguments):
    step: FlowStep

    def given(self) -> dict[str, Any]:
        return super().given() | {"step": compact(self.step)}


def _seconds(step: FlowStep) -> float:
    return (step.timeout or _DEFAULT_TIMEOUT) / 1000


def _frame_url(step: FlowStep) -> str:
    return step.url if step.tab is None else ""


def _named(target: Target) -> str:
    return quote(" >>>> ".join(target.selectors[0])) if target.selectors else "the page"


async def _until_clear(call: ToolContext, view: View, step: FlowStep, obstacle: Obstacle) -> View:
    async for _ in async_attempts(_seconds(step), _POLL_SECONDS):
        try:
            view = await call.view(view.tab_id, sweep=True)
            frame = frame_for(view.page, step.target, _frame_url(step))
            if frame and not view.may_see(frame):
                # Naming a frame is how a call asks for its site.
                await call.view(view.tab_id, frame.id)
            if not (amiss := await obstacle(view)):
                return view
        except Refused as refusal:
            if refusal.reason not in ("stale", "unavailable"):
                raise
            amiss = str(refusal).rstrip(".")
        call.unlock()
    raise Failed(f"Timed out after {_seconds(step):g} s: {amiss}.")


def _is_within(wanted: Any, actual: Any) -> bool:
    if isinstance(wanted, dict | list) and isinstance(actual, dict):
        entries = wanted.items() if isinstance(wanted, dict) else enumerate(wanted)
        return all(_is_within(value, actual.get(str(key))) for key, value in entries)
    return bool(wanted == actual) and isinstance(wanted, bool) == isinstance(actual, bool)


async def _mismatch(view: View, element: Element, wait: WaitForElement) -> str:
    for name, value in wait.attributes.items():
        if (actual := element.attrs.get(name, element.attrs.get(name.lower()))) != value:
            return f"its attribute {quote(name)} is {'missing' if actual is None else quote(actual)}"
    if wait.properties:
        found = (await view.mirror.ask_about(element, Properties(wanted=wait.properties))).value
        for name, value in wait.properties.items():
            if not _is_within(value, found.get(name)):
                return f"its property {quote(name)} is {quote(str(found.get(name, 'undefined')))}"
    return ""


async def _prepare_element(call: ToolContext, given: RecorderArguments, wait: WaitForElement) -> PreparedCall:
    step, target = given.step, given.step.target or Target()
    wanted = f"{'' if wait.visible else 'not '}{wait.operator} {wait.count}"

    async def obstacle(view: View) -> str:
        found: list[Element] = await anext(alternatives(view, target, _frame_url(step)), [])
        tally = f"{_named(target)} matches {count(len(found), 'element')}"
        amiss = "" if _COMPARISONS[wait.operator](len(found), wait.count) else f"{tally}, not {wanted}"
        for element in found:
            if not amiss and (mismatch := await _mismatch(view, element, wait)):
                amiss = f"{tally}, but {mismatch}"
        # As in Puppeteer, `visible: false` waits for the opposite of all the rest.
        return amiss if wait.visible else "" if amiss else f"still, {tally}"

    async def run(view: View) -> Outcome:
        await _until_clear(call, view, step, obstacle)
        return Outcome(Reply(text=f"{_named(target)} is as expected."), "there" if wait.visible else "gone")

    prepared = await call.prepare_read(given, "wait", f"for {wanted} of {_named(target)}", run)
    return replace(prepared, counts_as=("wait", ""))


async def _prepare_scroll(call: ToolContext, given: RecorderArguments, to: model.ScrollTo) -> PreparedCall:
    step, target = given.step, given.step.target or Target()

    async def obstacle(view: View) -> str:
        found = await select(view, target, _frame_url(step))
        if len(found) != 1:
            return f"{_named(target)} matches {count(len(found), 'element')}"
        frame = view.page.frame_of(found[0])
        await view.mirror.ask_about(found[0], ScrollExactly(left=to.x, top=to.y))
        await view.mirror.ask(frame, NextFrame())
        return ""

    async def run(view: View) -> Outcome:
        await _until_clear(call, view, step, obstacle)
        return Outcome(Reply(text=f"Scrolled {subject}."), "scrolled")

    subject = f"{_named(target)} to {to.x:g}, {to.y:g}"
    return replace(await call.prepare_read(given, "scroll", subject, run), counts_as=("act", "scroll"))


async def _prepare_expression(
    call: ToolContext, tab_id: int | None, step: FlowStep, expression: str
) -> PreparedCall:
    """An approval holds for one document. If another takes its place, the gate is met again."""

    async def lacks_frame(view: View) -> str:
        return "" if frame_for(view.page, step.target, _frame_url(step)) else "its frame is not there"

    view = await _until_clear(call, await call.view(tab_id), step, lacks_frame)
    frame = frame_for(view.page, step.target, _frame_url(step))
    assert frame
    source = _POLLING % (expression, min(_seconds(step) * 1000, _POLLING_MS))
    evaluate = DebugArguments(op="evaluate", func=source, tab_id=tab_id, frame_id=frame.id)
    script = await prepare_script(call, evaluate)
    intent = script.intent
    intent.verb, intent.subject, intent.facts[0].text = "wait", "until a script gives true", expression

    async def run() -> Outcome | PreparedCall:
        deadline = time.monotonic() + _seconds(step)
        while True:
            outcome = await script.run()
            assert isinstance(outcome, Outcome)
            reply, left = outcome.reply, deadline - time.monotonic()
            if reply.value == "" or reply.dialog:
                reply.text, reply.value = "The expression is true.", None
                return Outcome(reply, "true", outcome.diff)
            if reply.is_error:
                return outcome
            if left <= 0:
                last = quote(reply.value or "it gave no answer", 200)
                raise Failed(f"Timed out after {_seconds(step):g} s: {last}.")
            now = (await call.view(view.tab_id)).page.frames.get(frame.id)
            if now is None or now.document != frame.document:
                remainder = step.model_copy(update={"timeout": max(round(left * 1000), 1)})
                return await _prepare_expression(call, tab_id, remainder, expression)

    return PreparedCall(intent, run, script.recheck, requests=script.requests)


class _HalfPress(KeyAction):
    move: model.MoveKey

    @cached_property
    def stroke(self) -> Stroke:
        return stroke_of(self.move.key, self.move.modifiers)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        half = self.stroke.model_copy(update={"only": "down" if self.move.down else "up"})
        settled = await driver.press(self.target, half)
        driver.observation.evidence.delivered = settled.delivery == "delivered"
        return None


async def _prepare_key(call: ToolContext, arguments: RecorderArguments, move: model.MoveKey) -> PreparedCall:
    view = await call.view(arguments.tab_id)
    action = _HalfPress(call, view, ActionArguments(action="key"))
    action.move = move
    focus = await resolve_focus(view)
    # Enter acts on its way down, and the space bar on its way up too.
    needs = action.needs(focus) if move.down or move.key == " " else replace(action.needs(focus), use="other")
    action.target = await ResolvedTarget.of(view, focus, needs)
    shown = arguments.given()
    if action.is_secret:
        shown["step"]["do"]["key"] = MASK
    intent = Intent(
        verb="press" if move.down else "release",
        subject=action.subject,
        call_class=action.call_class,
        tab_id=view.tab_id,
        url=view.page.url,
        target=action.target.hit,
        facts=action.facts(),
        arguments=shown,
    )

    async def recheck() -> None:
        await call.view(view.tab_id)
        await action.get_ready()

    requests = [replace(request, tool=request.tool or "act") for request in action.requests]
    return PreparedCall(intent, action.run, recheck, requests=requests)


async def _prepare_emulation(
    call: ToolContext, tab_id: int | None, subject: str, call_class: CallClass, command: Emulate
) -> PreparedCall:
    """Most files set the screen before they go anywhere, so this may have to open the tab."""
    await call.link.require()
    tab = await call.tab(tab_id) if tab_id is not None or call.tabs.bound in call.browser.tabs else None

    async def run() -> Outcome:
        if tab is None:
            await call.tabs.open(call.link)
        mirror = await call.lock((await call.tab(tab_id)).id)
        await mirror.send(command)
        return Outcome(Reply(text=f"The tab now has {subject}."), "emulated")

    intent = Intent(verb="emulate", subject=subject, call_class=call_class, tab_id=tab.id if tab else None)
    return PreparedCall(intent, run)


async def _prepare_viewport(
    call: ToolContext, tab_id: int | None, viewport: model.SetViewport
) -> PreparedCall:
    screen = DeviceMetrics(
        width=viewport.width,
        height=viewport.height,
        device_scale_factor=viewport.device_scale_factor,
        mobile=viewport.is_mobile,
        screen_orientation=_LANDSCAPE if viewport.is_landscape else _PORTRAIT,
    )
    subject = f"a viewport of {viewport.width}×{viewport.height}"
    command = Emulate(screen=screen, touch=viewport.has_touch)
    return await _prepare_emulation(call, tab_id, subject, "read", command)


async def _prepare_network(call: ToolContext, tab_id: int | None, line: model.EmulateNetwork) -> PreparedCall:
    is_offline = not line.download and not line.upload
    network = NetworkConditions(
        offline=is_offline,
        latency=line.latency,
        download_throughput=line.download,
        upload_throughput=line.upload,
    )
    speed = f" and {line.download:,.0f} bytes a second" if line.download > 0 else ""
    subject = "no network" if is_offline else f"a network with {line.latency:g} ms of latency{speed}"
    return await _prepare_emulation(call, tab_id, subject, "input", Emulate(network=network))


async def _prepare(call: ToolContext, arguments: RecorderArguments) -> PreparedCall:
    step, tab_id = arguments.step, arguments.tab_id
    match step.do:
        case model.MoveKey():
            return await _prepare_key(call, arguments, step.do)
        case model.SetViewport():
            return await _prepare_viewport(call, tab_id, step.do)
        case model.EmulateNetwork():
            return await _prepare_network(call, tab_id, step.do)
        case model.ScrollTo():
            return await _prepare_scroll(call, arguments, step.do)
        case WaitForElement():
            return await _prepare_element(call, arguments, step.do)
    assert isinstance(step.do, model.WaitForExpression)
    return await _prepare_expression(call, tab_id, step, step.do.expression)


RECORDER = Tool(
    name="recorder",
    title="Run a step of a Chrome Recorder file",
    description="Only a replay can call it.",
    arguments=RecorderArguments,
    prepare=_prepare,
    classes="as act for a key; commit for an expression; input for the network; otherwise read",
)
