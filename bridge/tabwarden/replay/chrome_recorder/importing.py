"""What each standard step of a Recorder file means in a flow."""

import re
from typing import Any

from tabwarden.replay import flow
from tabwarden.replay.chrome_recorder import schema
from tabwarden.replay.chrome_recorder.keys import MODIFIERS, key_name
from tabwarden.replay.flow import Arrival, Expected, FlowStep, FrameHost, Operation, Target, ToolCall

_NEW_TAB_PAGE = re.compile(r"about:blank|(chrome|edge)://new-?tab(-page)?/?")


def _act(action: str, **arguments: Any) -> ToolCall:
    return ToolCall(tool="act", arguments={"action": action, **arguments})


def _click(step: schema.Click, held: list[str]) -> ToolCall:
    if step.button in ("back", "forward"):
        return ToolCall(tool="browse", arguments={"history": step.button})
    action = "rightclick" if step.button == "secondary" else step.type.lower()
    # A middle click opens a link in a new tab, and so does this.
    modifiers = sorted({*held, "ctrl"}) if step.button == "auxiliary" else held
    return _act(action, modifiers=modifiers) if modifiers else _act(action)


def _own_fields(step: schema.BaseStep) -> dict[str, Any]:
    return {name: value for name, value in step if name not in (*schema.BaseStep.model_fields, "selectors")}


_SAME_FIELDS: dict[type[schema.BaseStep], Any] = {
    schema.Scroll: flow.ScrollTo,
    schema.EmulateNetworkConditions: flow.EmulateNetwork,
    schema.WaitForElement: flow.WaitForElement,
    schema.WaitForExpression: flow.WaitForExpression,
    schema.CustomStep: flow.CustomStep,
}


def _operation(step: schema.BaseStep, held: list[str]) -> Operation:
    match step:
        case schema.Click():
            return _click(step, held)
        case schema.Hover():
            return _act("hover")
        case schema.Change():
            return _act("type", text=step.value)
        case schema.Key():
            return flow.MoveKey(key=key_name(step.key), down=step.type == "keyDown", modifiers=held)
        case schema.Close():
            return ToolCall(tool="tabs", arguments={"action": "close"})
        case schema.Navigate() if _NEW_TAB_PAGE.fullmatch(step.url):
            # Many recordings start there. No extension may go there, and a new tab is blank anyway.
            return flow.CustomStep(name="start from a new tab")
        case schema.Navigate():
            return ToolCall(tool="browse", arguments={"url": step.url})
        case schema.SetViewport():
            size = {"width": round(step.width), "height": round(step.height)}
            return flow.SetViewport.model_validate(_own_fields(step) | size)
    operation: Operation = _SAME_FIELDS[type(step)](**_own_fields(step))
    return operation


def _target(step: schema.BaseStep, operation: Operation) -> Target | None:
    selectors = getattr(step, "selectors", None) or []
    frames = [FrameHost(index=index) for index in step.frame or ()]
    offset = (step.offset_x, step.offset_y) if isinstance(step, schema.Click) else None
    if isinstance(operation, ToolCall) and operation.tool != "act":
        return None
    is_in_frame = frames and isinstance(step, schema.Scroll | schema.WaitForExpression)
    return Target(selectors=selectors, frames=frames, offset=offset) if selectors or is_in_frame else None


def held_after(step: schema.BaseStep, held: list[str]) -> list[str]:
    """The modifier keys that are down once the step has run."""
    if not isinstance(step, schema.Key) or not (modifier := MODIFIERS.get(key_name(step.key))):
        return held
    return sorted({*held, modifier} if step.type == "keyDown" else set(held) - {modifier})


def flow_step(step: schema.BaseStep, number: int, held: list[str]) -> FlowStep:
    operation = _operation(step, held)
    events = [] if isinstance(operation, flow.CustomStep) else step.asserted_events or []
    arrivals = (Arrival(url=event.url or "", title=event.title or "") for event in events)
    is_main = step.target in (schema.MAIN, "")
    return FlowStep(
        number=number,
        do=operation,
        tab=0 if is_main else None,
        url="" if is_main else step.target,
        target=_target(step, operation),
        expect=Expected(navigation=next(arrivals, None)),
        timeout=round(step.timeout) if step.timeout else None,
    )
