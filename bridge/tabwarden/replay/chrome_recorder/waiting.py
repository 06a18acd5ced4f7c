"""The Recorder steps that wait: for elements, for an expression, and for a box to scroll."""

import asyncio
import operator
import time
from collections.abc import Awaitable, Callable
from typing import Any

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page.element import Element
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.replay.chrome_recorder.finding import alternatives, frame_for, select
from tabwarden.replay.flow import FlowStep, ScrollTo, Target, WaitForElement
from tabwarden.reply import Reply
from tabwarden.text import count, quote
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.evaluate import prepare_script

_DEFAULT_TIMEOUT = 5000
_POLL_SECONDS = 0.1
_COMPARISONS = {">=": operator.ge, "==": operator.eq, "<=": operator.le}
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


def _seconds(step: FlowStep) -> float:
    return (step.timeout or _DEFAULT_TIMEOUT) / 1000


def _frame_url(step: FlowStep) -> str:
    return step.url if step.tab is None else ""


def _named(target: Target) -> str:
    return quote(" >>>> ".join(target.selectors[0])) if target.selectors else "the page"


async def _until_clear(call: ToolContext, view: View, step: FlowStep, obstacle: Obstacle) -> View:
    deadline = time.monotonic() + _seconds(step)
    while True:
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
        if time.monotonic() > deadline:
            raise Failed(f"Timed out after {_seconds(step):g} s: {amiss}.")
        call.end_turn()
        await asyncio.sleep(_POLL_SECONDS)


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
        found = (await view.mirror.ask_about(element, "properties", wanted=wait.properties))["value"]
        for name, value in wait.properties.items():
            if not _is_within(value, found.get(name)):
                return f"its property {quote(name)} is {quote(str(found.get(name, 'undefined')))}"
    return ""


async def plan_element(
    call: ToolContext, tab_id: int | None, step: FlowStep, wait: WaitForElement
) -> PreparedCall:
    target = step.target or Target()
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

    page = PageArguments(tab_id=tab_id)
    return await call.prepare_read(page, "wait", f"for {wanted} of {_named(target)}", run)


async def plan_scroll(call: ToolContext, tab_id: int | None, step: FlowStep, to: ScrollTo) -> PreparedCall:
    target = step.target or Target()

    async def obstacle(view: View) -> str:
        found = await select(view, target, _frame_url(step))
        if len(found) != 1:
            return f"{_named(target)} matches {count(len(found), 'element')}"
        await view.mirror.ask_about(found[0], "scrollExactly", left=to.x, top=to.y)
        await view.mirror.ask_about(found[0], "nextFrame")
        return ""

    async def run(view: View) -> Outcome:
        await _until_clear(call, view, step, obstacle)
        return Outcome(Reply(text=f"Scrolled {subject}."), "scrolled")

    subject = f"{_named(target)} to {to.x:g}, {to.y:g}"
    return await call.prepare_read(PageArguments(tab_id=tab_id), "scroll", subject, run)


async def plan_expression(
    call: ToolContext, tab_id: int | None, step: FlowStep, expression: str
) -> PreparedCall:
    """An approval holds for one document. If another takes its place, the gate is met again."""

    async def lacks_frame(view: View) -> str:
        return "" if frame_for(view.page, step.target, _frame_url(step)) else "its frame is not there"

    view = await _until_clear(call, await call.view(tab_id), step, lacks_frame)
    frame = frame_for(view.page, step.target, _frame_url(step))
    assert frame
    source = _POLLING % (expression, min(_seconds(step) * 1000, _POLLING_MS))
    script = await prepare_script(
        call, DebugArguments(op="evaluate", func=source, tab_id=tab_id, frame_id=frame.id)
    )
    intent = script.intent
    intent.verb, intent.subject, intent.facts[0].text = "wait", "until a script gives true", expression

    async def run() -> Outcome | PreparedCall:
        deadline = time.monotonic() + _seconds(step)
        while True:
            result = await script.run()
            assert isinstance(result, Outcome)
            reply, left = result.reply, deadline - time.monotonic()
            if reply.value == "" or reply.dialog:
                reply.text, reply.value, result.outcome = "The expression is true.", None, "true"
                return result
            if reply.is_error:
                return result
            if left <= 0:
                raise Failed(
                    f"Timed out after {_seconds(step):g} s: {quote(reply.value or 'it gave no answer', 200)}."
                )
            now = (await call.view(view.tab_id)).page.frames.get(frame.id)
            if now is None or now.document != frame.document:
                remainder = step.model_copy(update={"timeout": max(round(left * 1000), 1)})
                return await plan_expression(call, tab_id, remainder, expression)

    subjects = [
        AccessRequest("commit", url, tool="debug", action="evaluate")
        for url in {view.page.url, frame.address}
    ]
    return PreparedCall(intent, run, script.recheck, requests=subjects)
