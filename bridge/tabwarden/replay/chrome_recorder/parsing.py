"""From the text of a Recorder file to a flow, or to a message that names the mistake and its step."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from tabwarden.calls.arguments import validate
from tabwarden.errors import Refused, TabwardenError
from tabwarden.replay.chrome_recorder import notes, schema
from tabwarden.replay.chrome_recorder.importing import flow_step, held_after
from tabwarden.replay.flow import Flow, FlowStep, ToolCall
from tabwarden.text import inert, quote, shorten, squeeze, suggest
from tabwarden.tools.registry import TOOLS

MAX_BYTES = 50_000_000
MAX_STEPS = 50_000

M = TypeVar("M", bound=BaseModel)


class Mistake(Exception):
    pass


def _explain(problem: ErrorDetails) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    place = inert(shorten(place.lstrip("."), 80))
    if problem["type"] == "missing":
        return f"`{place}` is missing"
    message = inert(shorten(problem["msg"].removeprefix("Value error, ").rstrip("."), 300))
    if problem["type"] in ("model_type", "dict_type"):
        message = "Input should be an object"
    return f"`{place}` {message.partition(' ')[2]}" if " should " in message[:20] else f"`{place}`: {message}"


def _validated(model: type[M], raw: Any) -> M:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise Mistake("; ".join(map(_explain, error.errors()[:3]))) from None


def standard_step(raw: Any) -> schema.BaseStep:
    if not isinstance(raw, dict):
        raise Mistake('a step is an object with a `type`, such as {"type": "click", …}')
    kind = raw.get("type")
    if not isinstance(kind, str):
        raise Mistake("`type` is missing, or is not a string")
    if kind not in schema.STEP_TYPES:
        raise Mistake(f"there is no step type {quote(kind)}. {suggest(kind, schema.STEP_TYPES)}")
    return _validated(schema.STEP_TYPES[kind], raw)


def _note_in(step: schema.CustomStep) -> notes.Note:
    version = step.parameters.get("version") if isinstance(step.parameters, dict) else None
    if isinstance(version, int) and version > notes.VERSION:
        raise Mistake(
            f"it is from a newer version of Tabwarden (flow format {version}, and this one reads "
            f"{notes.VERSION}). Upgrade Tabwarden"
        )
    note = _validated(notes.Note, step.parameters if version else {})
    if note.step:
        _check(note.step)
    return note


def _check(step: FlowStep) -> None:
    for target in (step.target, step.drop, step.source):
        _validated(schema.Found, {"selectors": (target and target.selectors) or None})
    if not isinstance(call := step.do, ToolCall):
        return
    if call.tool not in TOOLS:
        raise Mistake(f"there is no tool {quote(call.tool)}")
    targets = {
        "act": {"ref": step.target, "toRef": step.drop},
        "tabs": {"toSelector": step.target, "fromSelector": step.source},
    }
    refs = {name: "e1" for name, target in targets.get(call.tool, {}).items() if target}
    try:
        checked = validate(TOOLS[call.tool].arguments, call.tool, refs | call.arguments).to_json()
    except Refused as refusal:
        raise Mistake(inert(squeeze(str(refusal))).rstrip(".")) from None
    call.arguments = {name: checked[name] for name in call.arguments if name in checked}


def _edited(written: FlowStep, noted: FlowStep) -> FlowStep:
    """A step that was changed by hand runs as written. On the same element, it keeps what still applies."""
    if not (written.target and noted.target and written.target.selectors == noted.target.selectors):
        return written
    kept = written.expect.model_copy(update={"dialog": noted.expect.dialog, "opens": noted.expect.opens})
    same = {name: getattr(noted, name) for name in ("target", "tab", "url", "variable")}
    return written.model_copy(update=same | {"expect": kept})


class _Reader:
    def __init__(self) -> None:
        self.steps: list[FlowStep] = []
        self._unclaimed: list[schema.BaseStep] = []
        """The standard steps since the last note."""
        self._held: list[str] = []

    def read(self, raw: Any, number: int) -> None:
        step = standard_step(raw)
        if isinstance(step, schema.CustomStep) and step.name == notes.NAME:
            self._apply(_note_in(step))
            self._unclaimed = []
        else:
            self._held = held_after(step, self._held)
            self._unclaimed.append(step)
            self.steps.append(flow_step(step, number, self._held))

    def _apply(self, note: notes.Note) -> None:
        claimed = self._unclaimed[-note.replaces :] if note.replaces else []
        if len(claimed) == note.replaces and notes.digest_of(claimed) == note.digest:
            self.steps[len(self.steps) - len(claimed) :] = [note.step] if note.step else []
        elif note.step and len(claimed) == 1:
            self.steps[-1] = _edited(self.steps[-1], note.step)


def _recording(text: str) -> schema.Recording:
    if len(text) > MAX_BYTES:
        raise Mistake(f"it is larger than {MAX_BYTES // 1_000_000} MB. Split it into several flows")
    if not text.strip():
        raise Mistake("it is empty")
    try:
        raw = from_json(text.encode(errors="replace"), allow_inf_nan=False)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "it nests deeper than 200 levels")
        hint = ". The file seems cut short" if cause.startswith("EOF") else ""
        raise Mistake(f"it is not valid JSON: {cause}{hint}") from None
    if not isinstance(raw, dict) or "steps" not in raw:
        shape = json.dumps({"title": "…", "steps": []}, ensure_ascii=False)
        raise Mistake(f"it is JSON, but no Chrome Recorder flow, which has `steps` and looks like {shape}")
    recording = _validated(schema.Recording, raw)
    if len(recording.steps) > MAX_STEPS:
        raise Mistake(f"it has more than {MAX_STEPS:,} steps. Split it into several flows")
    return recording


def _problem(place: str, mistake: Mistake) -> TabwardenError:
    return TabwardenError(f"{inert(place)}: {mistake}{'' if str(mistake).endswith('?') else '.'}")


def parse(text: str, name: str) -> Flow:
    """`name` is the file's, for messages."""
    try:
        recording = _recording(text)
    except Mistake as mistake:
        raise _problem(f"{name} cannot be read", mistake) from None
    reader = _Reader()
    for number, raw in enumerate(recording.steps, 1):
        try:
            reader.read(raw, number)
        except Mistake as mistake:
            kind = raw.get("type") if isinstance(raw, dict) else None
            known = f" ({kind})" if isinstance(kind, str) and kind in schema.STEP_TYPES else ""
            raise _problem(f"{name}, step {number}{known}", mistake) from None
    timeout = round(recording.timeout) if recording.timeout else None
    return Flow(title=recording.title, steps=reader.steps, timeout=timeout)
