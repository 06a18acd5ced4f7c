"""The Recorder's file format. Like Chrome, it ignores keys that it does not know."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from tabwarden.calls.arguments import MAX_ARGUMENT
from tabwarden.errors import Refused
from tabwarden.model import Model
from tabwarden.page.selectors import chain_of
from tabwarden.replay.chrome_recorder.keys import key_name
from tabwarden.tools.debug.arguments import MAX_SCRIPT

MAX_TIMEOUT = 30_000
MAIN = "main"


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
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Navigation(_Part):
    type: Literal["navigation"]
    url: str | None = None
    title: str | None = None


class BaseStep(_Part):
    type: str
    target: str = MAIN
    """Another tab or a cross-origin frame is named by its address."""
    frame: list[Annotated[int, Field(ge=0)]] | None = Field(None, max_length=20)
    timeout: Timeout | None = None
    asserted_events: list[Navigation] | None = None


class Click(BaseStep):
    type: Literal["click", "doubleClick"]
    selectors: Selectors
    offset_x: float
    offset_y: float
    button: Literal["primary", "auxiliary", "secondary", "back", "forward"] | None = None
    device_type: Literal["mouse", "pen", "touch"] | None = None
    duration: float | None = None


class Hover(BaseStep):
    selectors: Selectors


class Change(BaseStep):
    selectors: Selectors
    value: str = Field(max_length=MAX_ARGUMENT)


class Key(BaseStep):
    type: Literal["keyDown", "keyUp"]
    key: Annotated[str, AfterValidator(_key)]


class Close(BaseStep):
    pass


class Navigate(BaseStep):
    url: str = Field(min_length=1, max_length=8000)


class Found(_Part):
    selectors: Selectors | None = None


class Scroll(BaseStep, Found):
    x: float = 0
    y: float = 0


class SetViewport(BaseStep):
    width: Pixels
    height: Pixels
    device_scale_factor: float = Field(ge=0, le=10)
    is_mobile: bool
    has_touch: bool
    is_landscape: bool


class EmulateNetworkConditions(BaseStep):
    download: float
    upload: float
    latency: float


class WaitForElement(BaseStep):
    selectors: Selectors
    operator: Literal[">=", "==", "<="] = ">="
    count: int = Field(1, ge=0)
    visible: bool = True
    properties: dict[str, Any] = Field(default_factory=dict)
    attributes: dict[str, str] = Field(default_factory=dict)


class WaitForExpression(BaseStep):
    expression: str = Field(min_length=1, max_length=MAX_SCRIPT // 2)


class CustomStep(BaseStep):
    name: str
    parameters: Any = None


STEP_TYPES: dict[str, type[BaseStep]] = {
    "change": Change,
    "click": Click,
    "close": Close,
    "customStep": CustomStep,
    "doubleClick": Click,
    "emulateNetworkConditions": EmulateNetworkConditions,
    "hover": Hover,
    "keyDown": Key,
    "keyUp": Key,
    "navigate": Navigate,
    "scroll": Scroll,
    "setViewport": SetViewport,
    "waitForElement": WaitForElement,
    "waitForExpression": WaitForExpression,
}


class Recording(_Part):
    steps: list[Any]
    title: str
    timeout: Timeout | None = None
