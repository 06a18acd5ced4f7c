"""Chrome Recorder's file format: its key names, its steps, and the note that Tabwarden adds to them."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from tabwarden.calls.arguments import MAX_ARGUMENT
from tabwarden.errors import Refused
from tabwarden.flows import model
from tabwarden.flows.model import FlowStep
from tabwarden.model import Model
from tabwarden.page.selectors import chain_of
from tabwarden.protocol.input import MODIFIER_BITS, Stroke
from tabwarden.text import quote
from tabwarden.tools.act.arguments import Modifier
from tabwarden.tools.act.driver import bits_of, parse_key
from tabwarden.tools.debug.arguments import MAX_SCRIPT

MAX_TIMEOUT = 30_000
MAIN = "main"
MODIFIERS: dict[str, Modifier] = {"Alt": "alt", "Control": "ctrl", "Meta": "meta", "Shift": "shift"}
_CODE = re.compile(r"Key([A-Z])|(?:Digit|Numpad)(\d|Enter)|(Alt|Control|Meta|Shift)(?:Left|Right)")
_SILENT = frozenset({
    "AltGraph", "CapsLock", "Clear", "Dead", "NumLock", "Pause", "PrintScreen", "Process", "ScrollLock",
    "Unidentified",
})  # fmt: skip
"""Chrome records these too. They type nothing."""


def key_name(text: str) -> str:
    """As KeyboardEvent.key has it. A file may also use Puppeteer's codes."""
    if code := _CODE.fullmatch(text):
        return code[1].lower() if code[1] else code[2] or code[3]
    if text in _SILENT or (len(text) == 1 and text.isprintable()):
        return text
    try:
        stroke = parse_key(text)
    except Refused:
        stroke = None
    if stroke is None or stroke.modifiers:
        raise ValueError(f'{quote(text)} is no key. Give one key a step, such as "Enter", "Shift" or "a"')
    return stroke.key


def stroke_of(key: str, modifiers: list[str]) -> Stroke:
    if key in _SILENT:
        return Stroke(key=key, code=key, modifiers=bits_of(modifiers))
    return parse_key(key, modifiers)


def modifiers_held(arguments: dict[str, Any]) -> list[str]:
    """The keys that an `act` holds down while it clicks."""
    return [key for key, name in MODIFIERS.items() if name in arguments.get("modifiers", ())]


def keys_pressed(arguments: dict[str, Any]) -> list[str]:
    """The modifiers and then the key that an `act` presses. Empty if the key is masked."""
    try:
        stroke = parse_key(str(arguments.get("key")), arguments.get("modifiers", ()))
    except Refused:
        return []
    return [*(key for key, name in MODIFIERS.items() if stroke.modifiers & MODIFIER_BITS[name]), stroke.key]


def _selector(text: str) -> str:
    try:
        chain_of(text)
    except Refused as refusal:
        raise ValueError(str(refusal)) from None
    return text


def _key(text: str) -> str:
    key_name(text)
    return text


Chain = Annotated[
    list[Annotated[str, Field(max_length=2000), AfterValidator(_selector)]],
    Field(min_length=1, max_length=20),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]
Selectors = Annotated[list[Chain], Field(min_length=1, max_length=20)]
Timeout = Annotated[float, Field(ge=1, le=MAX_TIMEOUT)]
Pixels = Annotated[float, Field(ge=1, le=10_000)]


class _Part(Model):
    """Like Chrome, it ignores keys that it does not know."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class RecorderNavigation(_Part):
    type: Literal["navigation"]
    url: str | None = None
    title: str | None = None


class RecorderStep(_Part):
    type: str
    target: str = MAIN
    """Another tab or a cross-origin frame is named by its address."""
    frame: list[Annotated[int, Field(ge=0)]] | None = Field(None, max_length=20)
    timeout: Timeout | None = None
    asserted_events: list[RecorderNavigation] | None = None


class RecorderClick(RecorderStep):
    type: Literal["click", "doubleClick"]
    selectors: Selectors
    offset_x: float
    offset_y: float
    button: Literal["primary", "auxiliary", "secondary", "back", "forward"] | None = None
    device_type: Literal["mouse", "pen", "touch"] | None = None
    duration: float | None = None


class RecorderHover(RecorderStep):
    selectors: Selectors


class RecorderChange(RecorderStep):
    selectors: Selectors
    value: str = Field(max_length=MAX_ARGUMENT)


class RecorderKey(RecorderStep):
    type: Literal["keyDown", "keyUp"]
    key: Annotated[str, AfterValidator(_key)]


class RecorderClose(RecorderStep):
    pass


class RecorderNavigate(RecorderStep):
    url: str = Field(min_length=1, max_length=8000)


class OptionalSelectors(_Part):
    selectors: Selectors | None = None


class RecorderScroll(RecorderStep, OptionalSelectors):
    x: float = 0
    y: float = 0


class RecorderSetViewport(RecorderStep):
    width: Pixels
    height: Pixels
    device_scale_factor: float = Field(ge=0, le=10)
    is_mobile: bool
    has_touch: bool
    is_landscape: bool


class RecorderEmulateNetworkConditions(RecorderStep):
    download: float
    upload: float
    latency: float


class RecorderWaitForElement(RecorderStep):
    selectors: Selectors
    operator: Literal[">=", "==", "<="] = ">="
    count: int = Field(1, ge=0)
    visible: bool = True
    properties: dict[str, Any] = Field(default_factory=dict)
    attributes: dict[str, str] = Field(default_factory=dict)


class RecorderWaitForExpression(RecorderStep):
    expression: str = Field(min_length=1, max_length=MAX_SCRIPT // 2)


class RecorderCustomStep(RecorderStep):
    name: str
    parameters: Any = None


STEP_TYPES: dict[str, type[RecorderStep]] = {
    "change": RecorderChange,
    "click": RecorderClick,
    "close": RecorderClose,
    "customStep": RecorderCustomStep,
    "doubleClick": RecorderClick,
    "emulateNetworkConditions": RecorderEmulateNetworkConditions,
    "hover": RecorderHover,
    "keyDown": RecorderKey,
    "keyUp": RecorderKey,
    "navigate": RecorderNavigate,
    "scroll": RecorderScroll,
    "setViewport": RecorderSetViewport,
    "waitForElement": RecorderWaitForElement,
    "waitForExpression": RecorderWaitForExpression,
}
SAME_FIELDS: dict[str, type[model.RecorderOperation | model.CustomStep]] = {
    "customStep": model.CustomStep,
    "emulateNetworkConditions": model.EmulateNetwork,
    "scroll": model.ScrollTo,
    "setViewport": model.SetViewport,
    "waitForElement": model.WaitForElement,
    "waitForExpression": model.WaitForExpression,
}
"""By type of step: the operation that has its fields, under the same names."""


class RecorderFile(_Part):
    steps: list[Any]
    title: str
    timeout: Timeout | None = None


NOTE_NAME = "tabwarden"
NOTE_VERSION = 2
"""A target of version 1 has no column, groups or neighbours, and reads as one that had none."""


class Note(Model):
    """Our own `customStep`, which says in full what the standard steps just before it stand for."""

    version: int
    replaces: int = Field(0, ge=0)
    """How many of the steps before it."""
    digest: str = ""
    """Of those steps as they were written, so that an edit to one is noticed and not overruled."""
    step: FlowStep | None = None
    """None if those steps only help other players along."""


def digest_of(steps: Sequence[RecorderStep]) -> str:
    """Unmoved by what Chrome does to a file that it saves: key order, defaults and spelling of numbers."""
    canonical = json.dumps([step.model_dump(exclude_defaults=True) for step in steps], sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:12] if steps else ""


def compact(step: FlowStep) -> dict[str, Any]:
    """As JSON with no defaults in it."""
    written = step.model_dump(mode="json", exclude_defaults=True)
    return written | {"do": {"kind": step.do.kind, **written["do"]}}
