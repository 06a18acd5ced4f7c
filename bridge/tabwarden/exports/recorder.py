"""A flow as Recorder JSON that other players can run, and from which Tabwarden gets it all back."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from tabwarden.flows import recorder_format
from tabwarden.flows.from_recorder import FormatError, flow_step, standard_step
from tabwarden.flows.locators import xpath_string
from tabwarden.flows.model import DialogAnswer, Flow, FlowStep, Hints, MoveKey, SetViewport, Target, ToolCall
from tabwarden.flows.recorder_format import MAX_TIMEOUT, NOTE_NAME, NOTE_VERSION, compact, digest_of
from tabwarden.page.selectors import parse_part
from tabwarden.text import MASK
from tabwarden.tools.act.pointer import wheel_delta

Raw = dict[str, Any]
Scrolled = dict[str, tuple[float, float]]
"""Where each box is. A wheel moves it by some amount, and the format moves it to some place."""

_TYPES = {operation: kind for kind, operation in recorder_format.SAME_FIELDS.items()}
_SCREEN = SetViewport(width=1280, height=900)
"""Puppeteer's own is so narrow that many sites fold their menus away."""
_ANSWERING = """((answers) => {
  const native = { alert, confirm, prompt };
  for (const type in native) window[type] = (message = "", ...rest) => {
    const isExpected = answers[0]?.type === type && answers[0].message === `${message}`;
    if (!isExpected) return native[type].call(window, message, ...rest);
    const { answer } = answers.shift();
    return type === "prompt" && answer === true ? rest[0] ?? "" : answer;
  };
})(%s)"""
_FINDING = {
    "css": "document.querySelector(%s)",
    "xpath": "document.evaluate(%s, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue",
}


def _script(source: str) -> Raw:
    """The format has no step that runs a script, but this one runs it until it gives true."""
    return {"type": "waitForExpression", "expression": f"({source}, true)"}


def _placed(step: FlowStep, raw: Raw) -> Raw:
    """In the step's tab and frame."""
    frames = [host.index for host in step.target.frames] if step.target else []
    has_frame = frames and ("selectors" in raw or raw["type"] in ("scroll", "waitForExpression"))
    target = "main" if step.tab == 0 or not step.url else step.url
    return {"type": raw["type"], "target": target} | ({"frame": frames} if has_frame else {}) | raw


def _click(target: Target, kind: str = "click", **more: str) -> Raw:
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
        return [_click(Target(selectors=hints.choices[0].selectors))]
    if target.tag == "select":
        # The format can choose only one.
        return [_change(target, hints.choices[0].value)] if len(hints.choices) == 1 else []
    if hints.checks is not None:
        return [_click(target)] if hints.checks != hints.was_checked else []
    if target.role not in ("combobox", "listbox", "button") or "list" in target.attrs:
        return [_change(target, value)]
    steps = []
    for label in value if isinstance(value, list) else [value]:
        if target.role != "listbox":
            steps.append(_change(target, label) if hints.is_editable else _click(target))
        roles = ("option", "menuitem", "menuitemradio")
        steps.append(_click(Target(selectors=[[f'aria/{label}[role="{role}"]'] for role in roles])))
    return steps


def _act(step: FlowStep, arguments: Raw) -> list[Raw]:
    action, target = arguments.get("action"), step.target
    if action == "key":
        return _holding(recorder_format.keys_pressed(arguments), [])
    if target is None and "x" in arguments:
        target = Target(selectors=[["html"]], offset=(arguments["x"], arguments["y"]))
    if target is None or not target.selectors:
        return []
    held = recorder_format.modifiers_held(arguments)
    match action:
        case "click" | "doubleclick":
            return _holding(held, [_click(target, "click" if action == "click" else "doubleClick")])
        case "rightclick":
            return _holding(held, [_click(target, button="secondary")])
        case "hover":
            return [{"type": "hover", "selectors": target.selectors}]
        case "type" if arguments.get("append"):
            # A Recorder step gives a field's whole value.
            return [] if step.expect.value in (None, MASK) else [_change(target, step.expect.value)]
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
    arguments, navigation = call.arguments, step.expect.navigation
    if call.tool == "act":
        return _act(step, arguments)
    if call.tool == "wait":
        return _wait(arguments)
    if call.tool == "tabs" and arguments.get("action") == "close":
        return [{"type": "close"}]
    if call.tool == "browse" and (url := arguments.get("url") or (navigation and navigation.url)):
        if step.tab and arguments.get("newTab"):
            return [_script(f"open({json.dumps(url)})") | {"target": "main"}]
        return [{"type": "navigate", "url": url}]
    return []


def _standard_steps(step: FlowStep) -> list[Raw]:
    """The closest that other players can run. Empty for what the format cannot say, such as a drag."""
    operation = step.do
    if isinstance(operation, DialogAnswer):
        return []
    if isinstance(operation, ToolCall):
        steps = _call(step, operation)
    elif isinstance(operation, MoveKey):
        steps = [{"type": "keyDown" if operation.down else "keyUp", "key": operation.key}]
    else:
        is_terse = operation.kind == "element"
        fields = operation.model_dump(mode="json", exclude={"kind"}, exclude_defaults=is_terse)
        selectors = {"selectors": step.target.selectors} if step.target and step.target.selectors else {}
        steps = [{"type": _TYPES[type(operation)], **selectors, **fields}]
    return [_placed(step, raw) for raw in steps]


def _allowed(steps: list[Raw]) -> list[Raw]:
    """Nothing, if one of them breaks a limit of the format."""
    try:
        return [raw for raw in steps if standard_step(raw)]
    except FormatError:
        return []


def _noted(steps: list[Raw], step: FlowStep | None) -> list[Raw]:
    steps = _allowed(steps)
    parameters: Raw = {"version": NOTE_VERSION}
    if steps:
        parameters |= {"replaces": len(steps), "digest": digest_of(list(map(standard_step, steps)))}
    if step:
        parameters["step"] = compact(step)
    note = {"type": "customStep", "name": NOTE_NAME, "parameters": parameters}
    return [*steps, note] if steps or step else []


def _in_script(target: Target) -> str | None:
    links = (parse_part(chain[0]) for chain in target.selectors if len(chain) == 1)
    return next((_FINDING[kind] % json.dumps(source) for kind, source in links if kind in _FINDING), None)


def _answer(dialog: DialogAnswer) -> Raw:
    given = dialog.accept if dialog.text is None else dialog.text
    declined = False if dialog.type == "confirm" else None
    return {"type": dialog.type, "message": dialog.message, "answer": given if dialog.accept else declined}


def _preparations(step: FlowStep, previous: FlowStep | None, dialogs: list[DialogAnswer]) -> Iterator[Raw]:
    """Other players send a key to whatever has the focus, and cannot answer a dialog."""
    target = step.target
    has_focus = previous and previous.target and target and previous.target.selectors == target.selectors
    if step.act_action == "key" and target and target.selectors and target.tag != "body" and not has_focus:
        if found := _in_script(target):
            yield {"type": "waitForExpression", "expression": f"[{found}].some((e) => e && !e.focus())"}
        elif step.hints and step.hints.is_editable:
            yield _click(target)
    if answers := [_answer(dialog) for dialog in dialogs if dialog.type in ("alert", "confirm", "prompt")]:
        yield _script(_ANSWERING % json.dumps(answers))


def _scroll(step: FlowStep, scrolled: Scrolled) -> Raw:
    selectors = step.target.selectors if step.target and step.target.tag not in ("html", "body") else []
    box = json.dumps([step.tab, step.url, selectors])
    delta = wheel_delta(step.arguments.get("direction", "down"), step.arguments.get("amount", 5))
    x, y = (max(at + by, 0) for at, by in zip(scrolled.get(box, (0, 0)), delta, strict=True))
    scrolled[box] = x, y
    return _placed(step, {"type": "scroll", "x": x, "y": y} | ({"selectors": selectors} if selectors else {}))


def _timed_steps(step: FlowStep, answers: list[FlowStep], scrolled: Scrolled) -> list[Raw]:
    """The standard steps, with their timeout and the navigation that they wait for."""
    steps = [_scroll(step, scrolled)] if step.act_action == "scroll" else _standard_steps(step)
    if step.timeout:
        steps = [raw | {"timeout": min(step.timeout, MAX_TIMEOUT)} for raw in steps]
    navigations = [part.expect.navigation for part in (step, *answers) if part.expect.navigation]
    causes = [raw for raw in steps if raw["type"] != "keyUp"] or steps
    # Puppeteer would wait for the wrong tab or frame to load.
    opens_tab = step.tab and step.arguments.get("newTab")
    if navigations and causes and not opens_tab and not (step.hints and "frame" in causes[-1]):
        event = {"type": "navigation", "url": navigations[-1].url, "title": navigations[-1].title}
        causes[-1]["assertedEvents"] = [event]
        scrolled.clear()
    return steps


def _effects(step: FlowStep) -> list[Raw]:
    """Without these, other players would run ahead of the page."""
    texts = step.hints.shown if step.hints and not step.expect.navigation else []
    plain = [text for text in texts if not any(map(str.isdigit, text)) and "\\" not in text]
    if not plain:
        return []
    # text/ looks in shadow roots, and XPath overlooks line breaks in the source.
    ways = [[f"text/{plain[0]}"], [f"xpath///body[contains(normalize-space(), {xpath_string(plain[0])})]"]]
    return [_placed(step, {"type": "waitForElement", "selectors": ways})]


def _says_it_all(steps: list[Raw], step: FlowStep) -> bool:
    unsaid = {"number": step.number, "variable": step.variable}
    return len(steps) == 1 and flow_step(standard_step(steps[0]), 0, []).model_copy(update=unsaid) == step


def export(flow: Flow) -> str:
    written, scrolled = [], Scrolled()
    if not any(isinstance(step.do, SetViewport) for step in flow.steps):
        written += _noted(_standard_steps(FlowStep(number=0, do=_SCREEN)), None)
    for place, step in enumerate(flow.steps):
        following = (flow.steps[later] for later in range(place + 1, len(flow.steps)))
        answers = list(takewhile(lambda later: isinstance(later.do, DialogAnswer), following))
        steps = _allowed(_timed_steps(step, answers, scrolled))
        dialogs = [answer.do for answer in answers if isinstance(answer.do, DialogAnswer)]
        preparations = _preparations(step, flow.steps[place - 1] if place else None, dialogs) if steps else ()
        written += _noted([_placed(step, raw) for raw in preparations], None)
        written += steps if _says_it_all(steps, step) else _noted(steps, step)
        written += _noted(_effects(step), None) if steps or isinstance(step.do, DialogAnswer) else []
    timeout = {"timeout": min(flow.timeout, MAX_TIMEOUT)} if flow.timeout else {}
    return json.dumps({"title": flow.title, **timeout, "steps": written}, indent=2, ensure_ascii=False) + "\n"
