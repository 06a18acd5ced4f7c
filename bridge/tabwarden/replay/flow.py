"""A flow: steps that can run again, read from a recording or from Chrome Recorder JSON.

Nothing in it is a ref or a tab id. A secret is always a `{{secret:NAME}}` placeholder, never a value.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.replay.hints import Hints
from tabwarden.reply import Diff, Effect

DialogType = Literal["alert", "confirm", "prompt", "beforeunload", "login"]
Aspect = Literal["frame", "region", "label", "near", "href", "name", "value", "data-testid"]


class Region(Model):
    role: str
    name: str = ""


class Row(Model):
    """The record that a target belongs to: a table row, a list item, a card or a dialog."""

    role: str
    cells: list[str]
    key: list[str] = Field(default_factory=list)
    """The cells that no other row with such a target had."""
    others: list[str] = Field(default_factory=list)
    """Some of those rows. If they come back with the same ids, then ids do not vary on this page."""


class FrameHost(Model):
    """An iframe on the way to a target."""

    index: int
    """Among the frames of its parent."""
    url: str = ""
    name: str = ""
    title: str = ""


class Target(Model):
    """An element. One with a `role` is found by meaning, and one without by its `selectors`."""

    role: str = ""
    """As in the inventory, so "generic" for a plain div."""
    name: str = ""
    """Its accessible name or, failing that, its text."""
    label: str = ""
    """For a control with no name, what its surroundings call it."""
    tag: str = ""
    attrs: dict[str, str] = Field(default_factory=dict)
    """Those that may tell it from its like: id, name, type, href, placeholder, data-testid and such."""
    row: Row | None = None
    regions: list[Region] = Field(default_factory=list)
    """Outermost first."""
    near: str = ""
    """The nearest text, for an element in no row."""
    frames: list[FrameHost] = Field(default_factory=list)
    """Outermost first. Empty in the top frame."""
    told_by: list[Aspect] = Field(default_factory=list)
    """What it took, beyond role, name and row, to tell it from its like."""
    leeway: int = Field(default=0, ge=0, le=2)
    """How much of its name and row could be ignored without confusing it with another. See finding.py."""
    position: int = 0
    alike: int = 1
    """It was number `position`, from 0, of this many that all the above fits equally well."""
    selectors: list[list[str]] = Field(default_factory=list)
    """Alternatives, best first. Each is a chain, outermost first, as in Recorder JSON."""
    offset: tuple[float, float] | None = None
    """Where to press, from its top left corner."""


class ToolCall(Model):
    kind: Literal["call"] = "call"
    tool: str
    """A listed tool, never an alias. An `act` is one action, never a batch."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """As the tool takes them, without `tabId`, `frameId`, `why`, and what the step's targets stand for."""


class AnswerDialog(Model):
    """Follows the step that raised the dialog, if one did."""

    kind: Literal["dialog"] = "dialog"
    type: DialogType
    message: str
    accept: bool
    text: str | None = None
    """A prompt's text, or "user:password" for a login."""


class SetViewport(Model):
    kind: Literal["viewport"] = "viewport"
    width: int
    height: int
    device_scale_factor: float = 1
    is_mobile: bool = False
    has_touch: bool = False
    is_landscape: bool = False


class EmulateNetwork(Model):
    kind: Literal["network"] = "network"
    download: float
    upload: float
    """Bytes a second."""
    latency: float


class MoveKey(Model):
    """Half a key press."""

    kind: Literal["key"] = "key"
    key: str
    down: bool
    modifiers: list[str] = Field(default_factory=list)
    """Those held meanwhile."""


class ScrollTo(Model):
    """The step's target or, with none, the page."""

    kind: Literal["scroll"] = "scroll"
    x: float = 0
    y: float = 0


class WaitForElement(Model):
    """Until the number of elements that the step's target matches compares so with `count`."""

    kind: Literal["element"] = "element"
    operator: Literal[">=", "==", "<="] = ">="
    count: int = 1
    visible: bool = True
    properties: dict[str, Any] = Field(default_factory=dict)
    attributes: dict[str, str] = Field(default_factory=dict)


class WaitForExpression(Model):
    kind: Literal["expression"] = "expression"
    expression: str


class CustomStep(Model):
    """Another program's `customStep`. It is kept, and skipped when the flow runs."""

    kind: Literal["custom"] = "custom"
    name: str
    parameters: Any = None


RecorderOperation = SetViewport | EmulateNetwork | MoveKey | ScrollTo | WaitForElement | WaitForExpression
Operation = Annotated[ToolCall | AnswerDialog | RecorderOperation | CustomStep, Field(discriminator="kind")]


class Arrival(Model):
    """The page that a step led to. An empty field is not checked."""

    url: str = ""
    title: str = ""
    troubles: list[str] | None = None
    """Its words that sound like an error. None if the page was not seen, and only `url` counts."""
    lines: list[str] = Field(default_factory=list)
    """Its heading and messages, where the page before it did not have them."""
    gone: list[str] = Field(default_factory=list)
    """The rows that it no longer had, if it was the same page loaded again."""


class Expected(Model):
    """What a step did when it was recorded. An empty field is not checked."""

    effect: Effect | None = None
    diff: Diff | None = None
    """Its structure and content, cut short."""
    later: list[str] = Field(default_factory=list)
    """What appeared after the reply, and before the next step."""
    writes: bool = False
    """Whether it sent its own site a request that may change something."""
    http_errors: list[int] = Field(default_factory=list)
    navigation: Arrival | None = None
    dialog: DialogType | None = None
    opens: list[int] = Field(default_factory=list)
    """The tabs that it opened, as `FlowStep.tab` counts them."""
    downloads: list[str] = Field(default_factory=list)
    value: Any = None
    """A page tool's result, or what a field held afterwards."""


class FlowStep(Model):
    number: int
    """Its step in the recording, which the actions of a batch share, or its place in the file from 1."""
    do: Operation
    tab: int | None = 0
    """Counts the flow's tabs and popups from 0 as they appear. None: whichever shows `url`."""
    url: str = ""
    """The page on which it ran."""
    target: Target | None = None
    drop: Target | None = None
    """Where a drag ends."""
    source: Target | None = None
    source_tab: int | None = None
    """Where a transfer takes its text."""
    variable: str | None = None
    """The name by which `--set` replaces the `text` or `value` that it enters."""
    expect: Expected = Field(default_factory=Expected)
    timeout: int | None = None
    """Milliseconds to wait for its target and its effect."""
    hints: Hints | None = None


class Flow(Model):
    title: str
    steps: list[FlowStep]
    timeout: int | None = None
    """For each step that has none of its own."""
    left_out: list[int] = Field(default_factory=list)
    """The recording's steps that were denied, were refused, failed or never ended."""
