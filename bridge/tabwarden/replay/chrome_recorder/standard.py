"""The standard Recorder steps that come closest to a step of a flow, for players other than Tabwarden."""

import json
from typing import Any

from tabwarden.replay import flow
from tabwarden.replay.chrome_recorder.keys import MODIFIERS, keys_pressed
from tabwarden.replay.flow import FlowStep, Target, ToolCall
from tabwarden.replay.hints import Hints

Raw = dict[str, Any]

_TYPES = {
    "viewport": "setViewport",
    "network": "emulateNetworkConditions",
    "scroll": "scroll",
    "element": "waitForElement",
    "expression": "waitForExpression",
    "custom": "customStep",
}


def script(source: str) -> Raw:
    """The format has no step that runs a script, but this one runs it until it gives true."""
    return {"type": "waitForExpression", "expression": f"({source}, true)"}


def placed(step: FlowStep, raw: Raw) -> Raw:
    """In the step's tab and frame."""
    frames = [host.index for host in step.target.frames] if step.target else []
    has_frame = frames and ("selectors" in raw or raw["type"] in ("scroll", "waitForExpression"))
    target = "main" if step.tab == 0 or not step.url else step.url
    return {"type": raw["type"], "target": target} | ({"frame": frames} if has_frame else {}) | raw


def click(target: Target, kind: str = "click", **more: str) -> Raw:
    # A recording holds no sizes. This point is inside a checkbox, and clear of a round button's corner.
    x, y = target.offset or (3 if len(target.name) == 1 and target.role == "link" else 10, 8)
    return {"type": kind, "selectors": target.selectors, "offsetX": x, "offsetY": y, **more}


def _holding(keys: list[str], steps: list[Raw]) -> list[Raw]:
    downs, ups = ([{"type": kind, "key": key} for key in keys] for kind in ("keyDown", "keyUp"))
    return [*downs, *steps, *reversed(ups)]


def _change(target: Target, value: object) -> Raw:
    return {"type": "change", "selectors": target.selectors, "value": str(value)}


def _set(target: Target, hints: Hints, value: object) -> list[Raw]:
    if hints.choices and hints.choices[0].selectors:
        return [click(Target(selectors=hints.choices[0].selectors))]
    if target.tag == "select":
        # The format can choose only one.
        return [_change(target, hints.choices[0].value)] if len(hints.choices) == 1 else []
    if hints.checks is not None:
        return [click(target)] if hints.checks != hints.was_checked else []
    if target.role not in ("combobox", "listbox", "button") or "list" in target.attrs:
        return [_change(target, value)]
    steps = []
    for label in value if isinstance(value, list) else [value]:
        if target.role != "listbox":
            steps.append(_change(target, label) if hints.is_editable else click(target))
        roles = ("option", "menuitem", "menuitemradio")
        steps.append(click(Target(selectors=[[f'aria/{label}[role="{role}"]'] for role in roles])))
    return steps


def _act(step: FlowStep, arguments: Raw) -> list[Raw]:
    action, target = arguments.get("action"), step.target
    if action == "key":
        return _holding(keys_pressed(arguments), [])
    if target is None and "x" in arguments:
        target = Target(selectors=[["html"]], offset=(arguments["x"], arguments["y"]))
    if target is None or not target.selectors:
        return []
    held = [key for key, name in MODIFIERS.items() if name in arguments.get("modifiers", ())]
    match action:
        case "click" | "doubleclick":
            return _holding(held, [click(target, "click" if action == "click" else "doubleClick")])
        case "rightclick":
            return _holding(held, [click(target, button="secondary")])
        case "hover":
            return [{"type": "hover", "selectors": target.selectors}]
        case "type":
            return [_change(target, arguments.get("text", ""))]
        case "form":
            return _set(target, step.hints or Hints(), arguments.get("value"))
    return []


def _wait(arguments: Raw) -> list[Raw]:
    selectors = [arguments.get("selector"), arguments.get("text") and f"text/{arguments['text']}"]
    gone = {"visible": False} if arguments.get("gone") else {}
    return [{"type": "waitForElement", "selectors": [[one]]} | gone for one in selectors if one]


def _call(step: FlowStep, call: ToolCall) -> list[Raw]:
    arguments, arrival = call.arguments, step.expect.navigation
    if call.tool == "act":
        return _act(step, arguments)
    if call.tool == "wait":
        return _wait(arguments)
    if call.tool == "tabs" and arguments.get("action") == "close":
        return [{"type": "close"}]
    if call.tool == "browse" and (url := arguments.get("url") or (arrival and arrival.url)):
        if step.tab and arguments.get("newTab"):
            return [script(f"open({json.dumps(url)})") | {"target": "main"}]
        return [{"type": "navigate", "url": url}]
    return []


def standard_steps(step: FlowStep) -> list[Raw]:
    """Empty for what the format cannot say, such as an upload or a drag."""
    operation = step.do
    if isinstance(operation, flow.AnswerDialog):
        return []
    if isinstance(operation, ToolCall):
        steps = _call(step, operation)
    elif isinstance(operation, flow.MoveKey):
        steps = [{"type": "keyDown" if operation.down else "keyUp", "key": operation.key}]
    else:
        fields = operation.model_dump(
            mode="json", exclude={"kind"}, exclude_defaults=operation.kind == "element"
        )
        selectors = {"selectors": step.target.selectors} if step.target and step.target.selectors else {}
        steps = [{"type": _TYPES[operation.kind], **selectors, **fields}]
    return [placed(step, raw) for raw in steps]
