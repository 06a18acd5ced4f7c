"""The Recorder steps that no listed tool does. They are calls like any other, so they meet the gate."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall, Tool
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Intent
from tabwarden.policy.modes import CallClass
from tabwarden.replay import flow
from tabwarden.replay.chrome_recorder.finding import point_of, select
from tabwarden.replay.chrome_recorder.keys import stroke_of
from tabwarden.replay.chrome_recorder.notes import compact
from tabwarden.replay.chrome_recorder.waiting import plan_element, plan_expression, plan_scroll
from tabwarden.replay.flow import FlowStep
from tabwarden.reply import Reply
from tabwarden.text import MASK
from tabwarden.tools.act.action import get_ready, perform
from tabwarden.tools.act.arguments import ActionArguments
from tabwarden.tools.act.driver import InputDriver, Stroke
from tabwarden.tools.act.keyboard import KeyAction
from tabwarden.tools.act.target import ResolvedTarget
from tabwarden.tools.locators import resolve_focus

__all__ = ["call_for", "point_of", "select"]


class RecorderArguments(PageArguments):
    step: FlowStep

    def given(self) -> dict[str, Any]:
        return super().given() | {"step": compact(self.step)}


class _HalfPress(KeyAction):
    move: flow.MoveKey

    @cached_property
    def stroke(self) -> Stroke:
        return stroke_of(self.move.key, self.move.modifiers)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        half = self.stroke.to_json() | {"only": "down" if self.move.down else "up"}
        settled = await driver.do(self.target, "key", strokes=[half])
        driver.observation.evidence.delivered = settled.delivery == "delivered"
        return None


async def _plan_key(call: ToolContext, arguments: RecorderArguments, move: flow.MoveKey) -> PreparedCall:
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
        await get_ready(action)

    subjects = [replace(subject, tool="act") for subject in action.requests]
    return PreparedCall(intent, lambda: perform(action), recheck, requests=subjects)


async def _plan_emulation(
    call: ToolContext, tab_id: int | None, subject: str, call_class: CallClass, **settings: object
) -> PreparedCall:
    """Most files set the screen before they go anywhere, so this may have to open the tab."""
    hub, agent = call.hub, call.agent
    await hub.link.require()
    tab = await call.tab(tab_id) if tab_id is not None or agent.tab_id in hub.browser.tabs else None

    async def run() -> Outcome:
        if tab is None:
            agent.tab_id = await hub.agents.open_tab(agent)
            agent.tabs.add(agent.tab_id)
        mirror = await call.take_turn(await call.tab(tab_id))
        await mirror.request("emulate", **settings)
        return Outcome(Reply(text=f"The tab now has {subject}."), "emulated")

    return PreparedCall(
        Intent(verb="emulate", subject=subject, call_class=call_class, tab_id=tab.id if tab else None), run
    )


async def _plan_viewport(call: ToolContext, tab_id: int | None, viewport: flow.SetViewport) -> PreparedCall:
    kind, angle = ("landscapePrimary", 90) if viewport.is_landscape else ("portraitPrimary", 0)
    screen = {
        "width": viewport.width,
        "height": viewport.height,
        "deviceScaleFactor": viewport.device_scale_factor,
        "mobile": viewport.is_mobile,
        "screenOrientation": {"type": kind, "angle": angle},
    }
    subject = f"a viewport of {viewport.width}×{viewport.height}"
    return await _plan_emulation(call, tab_id, subject, "read", screen=screen, touch=viewport.has_touch)


async def _plan_network(call: ToolContext, tab_id: int | None, line: flow.EmulateNetwork) -> PreparedCall:
    is_offline = not line.download and not line.upload
    network = {
        "offline": is_offline,
        "latency": line.latency,
        "downloadThroughput": line.download,
        "uploadThroughput": line.upload,
    }
    speed = f" and {line.download:,.0f} bytes a second" if line.download > 0 else ""
    subject = "no network" if is_offline else f"a network with {line.latency:g} ms of latency{speed}"
    return await _plan_emulation(call, tab_id, subject, "input", network=network)


async def _plan(call: ToolContext, arguments: RecorderArguments) -> PreparedCall:
    step, tab_id = arguments.step, arguments.tab_id
    match step.do:
        case flow.MoveKey():
            return await _plan_key(call, arguments, step.do)
        case flow.SetViewport():
            return await _plan_viewport(call, tab_id, step.do)
        case flow.EmulateNetwork():
            return await _plan_network(call, tab_id, step.do)
        case flow.ScrollTo():
            return await plan_scroll(call, tab_id, step, step.do)
        case flow.WaitForElement():
            return await plan_element(call, tab_id, step, step.do)
    assert isinstance(step.do, flow.WaitForExpression)
    return await plan_expression(call, tab_id, step, step.do.expression)


_TOOL = Tool(
    name="recorder",
    title="Run a step of a Chrome Recorder file",
    description="Only a replay can call it.",
    arguments=RecorderArguments,
    prepare=_plan,
    classes="as act for a key; commit for an expression; input for the network; otherwise read",
)


def call_for(step: FlowStep) -> tuple[Tool[RecorderArguments], dict[str, Any]]:
    return _TOOL, {"step": compact(step)}
