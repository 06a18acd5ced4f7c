"""A Chrome Recorder file as a flow, or a message that names the mistake and its step."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from tabwarden.calls.arguments import validate
from tabwarden.errors import Refused, TabwardenError
from tabwarden.flows import model, recorder_format
from tabwarden.flows.model import Expected, ExpectedNavigation, Flow, FlowStep, Operation, Target, ToolCall
from tabwarden.flows.recorder_format import NOTE_VERSION, STEP_TYPES, Note, RecorderStep, key_name
from tabwarden.text import inert, quote, shorten, squeeze, suggest
from tabwarden.tools.registry import TOOLS

_NEW_TAB_PAGE = re.compile(r"about:blank|(chrome|edge)://new-?tab(-page)?/?")
MAX_BYTES = 50_000_000
MAX_STEPS = 50_000
M = TypeVar("M", bound=BaseModel)


def _act(action: str, **arguments: Any) -> ToolCall:
    return ToolCall(tool="act", arguments={"action": action, **arguments})


def _click(step: recorder_format.RecorderClick, held: list[str]) -> ToolCall:
    if step.button in ("back", "forward"):
        return ToolCall(tool="browse", arguments={"history": step.button})
    action = "rightclick" if step.button == "secondary" else step.type.lower()
    # A middle click opens a link in a new tab, and so does this.
    modifiers = sorted({*held, "ctrl"}) if step.button == "auxiliary" else held
    return _act(action, modifiers=modifiers) if modifiers else _act(action)


def _operation(step: RecorderStep, held: list[str]) -> Operation:
    match step:
        case recorder_format.RecorderClick():
            return _click(step, held)
        case recorder_format.RecorderHover():
            return _act("hover")
        case recorder_format.RecorderChange():
            return _act("type", text=step.value)
        case recorder_format.RecorderKey():
            return model.MoveKey(key=key_name(step.key), down=step.type == "keyDown", modifiers=held)
        case recorder_format.RecorderClose():
            return ToolCall(tool="tabs", arguments={"action": "close"})
        case recorder_format.RecorderNavigate() if _NEW_TAB_PAGE.fullmatch(step.url):
            # Many recordings start there. No extension may go there, and a new tab is blank anyway.
            return model.CustomStep(name="start from a new tab")
        case recorder_format.RecorderNavigate():
            return ToolCall(tool="browse", arguments={"url": step.url})
    fields = dict(step)
    if isinstance(step, recorder_format.RecorderSetViewport):
        fields |= {"width": round(step.width), "height": round(step.height)}
    return recorder_format.SAME_FIELDS[step.type].model_validate(fields)


def _target(step: RecorderStep, operation: Operation) -> Target | None:
    selectors = getattr(step, "selectors", None) or []
    frames = [model.FrameHost(index=index) for index in step.frame or ()]
    offset = (step.offset_x, step.offset_y) if isinstance(step, recorder_format.RecorderClick) else None
    if isinstance(operation, ToolCall) and operation.tool != "act":
        return None
    is_in_frame = frames and operation.kind in ("scroll", "expression")
    return Target(selectors=selectors, frames=frames, offset=offset) if selectors or is_in_frame else None


def _held_after(step: RecorderStep, held: list[str]) -> list[str]:
    """The modifier keys that are down once the step has run."""
    key = key_name(step.key) if isinstance(step, recorder_format.RecorderKey) else ""
    if not (modifier := recorder_format.MODIFIERS.get(key)):
        return held
    return sorted({*held, modifier} if step.type == "keyDown" else set(held) - {modifier})


def flow_step(step: RecorderStep, number: int, held: list[str]) -> FlowStep:
    operation = _operation(step, held)
    events = [] if isinstance(operation, model.CustomStep) else step.asserted_events or []
    navigations = (ExpectedNavigation(url=event.url or "", title=event.title or "") for event in events)
    is_main = step.target in (recorder_format.MAIN, "")
    return FlowStep(
        number=number,
        do=operation,
        tab=0 if is_main else None,
        url="" if is_main else step.target,
        target=_target(step, operation),
        expect=Expected(navigation=next(navigations, None)),
        timeout=round(step.timeout) if step.timeout else None,
    )


class FormatError(Exception):
    """A mistake in a file, before its place is known."""


def _explain(problem: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    place = inert(shorten(place.lstrip("."), 80))
    if problem["type"] == "missing":
        return f"`{place}` is missing"
    message = inert(shorten(problem["msg"].removeprefix("Value error, ").rstrip("."), 300))
    if problem["type"] in ("model_type", "dict_type"):
        message = "Input should be an object"
    return f"`{place}` {message.partition(' ')[2]}" if " should " in message[:20] else f"`{place}`: {message}"


def _validated(shape: type[M], raw: Any) -> M:
    try:
        return shape.model_validate(raw)
    except ValidationError as error:
        raise FormatError("; ".join(map(_explain, error.errors()[:3]))) from None


def standard_step(raw: Any) -> RecorderStep:
    if not isinstance(raw, dict):
        raise FormatError('a step is an object with a `type`, such as {"type": "click", …}')
    kind = raw.get("type")
    if not isinstance(kind, str):
        raise FormatError("`type` is missing, or is not a string")
    if kind not in STEP_TYPES:
        raise FormatError(f"there is no step type {quote(kind)}. {suggest(kind, STEP_TYPES)}")
    return _validated(STEP_TYPES[kind], raw)


def _note_in(step: recorder_format.RecorderCustomStep) -> Note:
    version = step.parameters.get("version") if isinstance(step.parameters, dict) else None
    if isinstance(version, int) and version > NOTE_VERSION:
        raise FormatError(
            f"it is from a newer version of Tabwarden (flow format {version}, and this one reads "
            f"{NOTE_VERSION}). Upgrade Tabwarden"
        )
    note = _validated(Note, step.parameters if version else {})
    if note.step:
        _check(note.step)
    return note


def _check(step: FlowStep) -> None:
    for target in (step.target, step.drop, step.source):
        _validated(recorder_format.OptionalSelectors, {"selectors": (target and target.selectors) or None})
    if not isinstance(call := step.do, ToolCall):
        return
    if call.tool not in TOOLS:
        raise FormatError(f"there is no tool {quote(call.tool)}")
    parts = model.REF_ARGUMENTS.get(call.tool, {})
    refs = {name: "e1" for part, name in parts.items() if getattr(step, part)}
    try:
        checked = validate(TOOLS[call.tool].arguments, call.tool, refs | call.arguments).to_json()
    except Refused as refusal:
        raise FormatError(inert(squeeze(str(refusal))).rstrip(".")) from None
    call.arguments = {name: checked[name] for name in call.arguments if name in checked}


def _edited(written: FlowStep, noted: FlowStep) -> FlowStep:
    """A step that was changed by hand runs as written. On the same element, it keeps what still applies."""
    if not (written.target and noted.target and written.target.selectors == noted.target.selectors):
        return written
    kept = written.expect.model_copy(update={"dialog": noted.expect.dialog, "opens": noted.expect.opens})
    same = {name: getattr(noted, name) for name in ("target", "tab", "url", "variable")}
    return written.model_copy(update=same | {"expect": kept})


class _StepReader:
    def __init__(self) -> None:
        self.steps: list[FlowStep] = []
        self._unclaimed: list[RecorderStep] = []
        """The standard steps since the last note."""
        self._held: list[str] = []

    def read(self, raw: Any, number: int) -> None:
        step = standard_step(raw)
        if isinstance(step, recorder_format.RecorderCustomStep) and step.name == recorder_format.NOTE_NAME:
            self._apply(_note_in(step))
            self._unclaimed = []
        else:
            self._held = _held_after(step, self._held)
            self._unclaimed.append(step)
            self.steps.append(flow_step(step, number, self._held))

    def _apply(self, note: Note) -> None:
        claimed = self._unclaimed[-note.replaces :] if note.replaces else []
        if len(claimed) == note.replaces and recorder_format.digest_of(claimed) == note.digest:
            self.steps[len(self.steps) - len(claimed) :] = [note.step] if note.step else []
        elif note.step and len(claimed) == 1:
            self.steps[-1] = _edited(self.steps[-1], note.step)


def _read_file(text: str) -> recorder_format.RecorderFile:
    if len(text) > MAX_BYTES:
        raise FormatError(f"it is larger than {MAX_BYTES // 1_000_000} MB. Split it into several flows")
    if not text.strip():
        raise FormatError("it is empty")
    try:
        raw = from_json(text.encode(errors="replace"), allow_inf_nan=False)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "it nests deeper than 200 levels")
        hint = ". The file seems cut short" if cause.startswith("EOF") else ""
        raise FormatError(f"it is not valid JSON: {cause}{hint}") from None
    if not isinstance(raw, dict) or "steps" not in raw:
        shape = '{"title": "…", "steps": []}'
        raise FormatError(
            f"it is JSON, but no Chrome Recorder flow, which has `steps` and looks like {shape}"
        )
    recording = _validated(recorder_format.RecorderFile, raw)
    if len(recording.steps) > MAX_STEPS:
        raise FormatError(f"it has more than {MAX_STEPS:,} steps. Split it into several flows")
    return recording


def _problem(place: str, mistake: FormatError) -> TabwardenError:
    return TabwardenError(f"{inert(place)}: {mistake}{'' if str(mistake).endswith('?') else '.'}")


def parse_recorder_file(text: str, name: str) -> Flow:
    """`name` is the file's, for messages."""
    try:
        recording = _read_file(text)
    except FormatError as mistake:
        raise _problem(f"{name} cannot be read", mistake) from None
    reader = _StepReader()
    for number, raw in enumerate(recording.steps, 1):
        try:
            reader.read(raw, number)
        except FormatError as mistake:
            kind = raw.get("type") if isinstance(raw, dict) else None
            known = f" ({kind})" if isinstance(kind, str) and kind in STEP_TYPES else ""
            raise _problem(f"{name}, step {number}{known}", mistake) from None
    timeout = round(recording.timeout) if recording.timeout else None
    return Flow(title=recording.title, steps=reader.steps, timeout=timeout)
