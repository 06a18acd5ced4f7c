"""A flow: steps that can run again, read from a recording or from Chrome Recorder JSON.

Nothing in it is a ref or a tab id. A secret is always a `{{secret:NAME}}` placeholder, never a value.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.page.target_context import CELL_BREAK, LEVEL_BREAK
from tabwarden.policy.changes.fields import SentWrite
from tabwarden.reply import Diff, Effect
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.text import inert, quote, shorten

REF_ARGUMENTS = {
    "act": {"target": "ref", "drop": "toRef"},
    "tabs": {"target": "toSelector", "source": "fromSelector"},
}
"""By tool: the argument that each of a step's targets stands for."""
DialogType = Literal["alert", "confirm", "prompt", "beforeunload", "login"]
Aspect = Literal[
    "frame", "column", "group", "region", "label", "near", "href", "name", "value", "data-testid"
]
_OPERATIONS = {
    "viewport": "set the viewport",
    "network": "emulate a network",
    "scroll": "scroll",
    "element": "wait for",
    "expression": "wait for an expression",
}
_TELLING = ("url", "history", "name", "key", "selector", "question", "direction")


class Lookup(Model):
    """One call in a Playwright locator's chain."""

    by: Literal["role", "text", "test_id", "css", "having_text", "having_exactly", "nth", "frame"]
    value: str = ""
    name: str = ""
    """With a role, the accessible name."""
    exact: bool = False
    place: int = 0


class ChosenOption(Model):
    """The option or the radio that a step chose."""

    label: str
    value: str
    selectors: list[list[str]] = Field(default_factory=list)
    locator: list[Lookup] = Field(default_factory=list)
    """Only a radio has these two."""


class Hints(Model):
    """What the exports need to know of a step's page. Replay itself uses none of it."""

    locator: list[Lookup] = Field(default_factory=list)
    drop_locator: list[Lookup] = Field(default_factory=list)
    choices: list[ChosenOption] = Field(default_factory=list)
    was_checked: bool = False
    checks: bool | None = None
    """The state that the step gave a checkbox or its like."""
    is_editable: bool = False
    is_visible: bool = True
    shown: list[str] = Field(default_factory=list)
    """Runs of text that the step brought into view in its own frame."""

    @property
    def frame_locator(self) -> list[Lookup]:
        """The part of the locator that leads into the element's frame."""
        ends = (place for place, lookup in enumerate(self.locator, 1) if lookup.by == "frame")
        return self.locator[: max(ends, default=0)]


class Region(Model):
    role: str
    name: str = ""


class TargetRow(Model):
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
    row: TargetRow | None = None
    column: list[str] = Field(default_factory=list)
    """Its headers, outermost first."""
    groups: list[str] = Field(default_factory=list)
    """The headings that it comes under, outermost first, and then the cells that span into its row."""
    regions: list[Region] = Field(default_factory=list)
    """Outermost first."""
    near: str = ""
    """The nearest text, for an element in no row."""
    frames: list[FrameHost] = Field(default_factory=list)
    """Outermost first. Empty in the top frame."""
    told_by: list[Aspect] = Field(default_factory=list)
    """What it took, beyond role, name and row, to tell it from its like."""
    leeway: int = Field(default=0, ge=0, le=2)
    """How much of its name and row could be ignored without confusing it with another. See targets.py."""
    position: int = 0
    alike: int = 1
    """It was number `position`, from 0, of this many that all the above fits equally well."""
    neighbours: list[str] = Field(default_factory=list)
    """The texts around those, in order, with "" for each of them. Position counts only while these stay."""
    lookalikes: list[str] = Field(default_factory=list)
    """The names of other controls that it could be taken for if it were renamed."""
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


class DialogAnswer(Model):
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
Operation = Annotated[ToolCall | DialogAnswer | RecorderOperation | CustomStep, Field(discriminator="kind")]


class ExpectedNavigation(Model):
    """The page that a step led to. An empty field is not checked."""

    url: str = ""
    title: str = ""
    troubles: list[str] | None = None
    """Its words that sound like an error. None if the page was not seen, and only `url` counts."""
    lines: list[str] = Field(default_factory=list)
    """Its heading and messages, where the page before it did not have them."""
    gone: list[str] = Field(default_factory=list)
    """The rows that it no longer had, if it was the same page loaded again."""


class ExpectedWrite(Model):
    write: SentWrite
    values: list[str] = Field(default_factory=list)
    """Those that the flow had entered, and that it carried."""
    status: int | None = None
    delay: float = 0
    """Seconds from the step's reply."""
    is_background: bool = False
    """Such as a draft or a ping, which may come at another time or not at all."""
    takes_row: bool = False
    """It removed a record, whose row then left the page."""


class ExpectedLine(Model):
    """A row or a message that came to show some of the values that the flow had entered."""

    values: list[str]
    is_row: bool = False
    times_alone: int = 0
    """How many new lines were just the value, as a chosen label is. A history's mention is not enough."""


class Expected(Model):
    """What a step did when it was recorded. An empty field is not checked."""

    effect: Effect | None = None
    diff: Diff | None = None
    """Its structure and content, cut short."""
    later: list[str] = Field(default_factory=list)
    """What appeared after the reply, and before the next step."""
    writes: bool = False
    """Whether it sent its own site a request that may change something."""
    sends: list[ExpectedWrite] = Field(default_factory=list)
    shows: list[ExpectedLine] = Field(default_factory=list)
    http_errors: list[int] = Field(default_factory=list)
    navigation: ExpectedNavigation | None = None
    dialog: DialogType | None = None
    opens: list[int] = Field(default_factory=list)
    """The tabs that it opened, as `FlowStep.tab` counts them."""
    downloads: list[str] = Field(default_factory=list)
    value: Any = None
    """A page tool's result, or what a field held afterwards."""

    @property
    def changes(self) -> list[ExpectedWrite]:
        """The writes that the step is for."""
        return [sent for sent in self.sends if not sent.is_background]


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

    @property
    def tool(self) -> str | None:
        return self.do.tool if isinstance(self.do, ToolCall) else None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.do.arguments if isinstance(self.do, ToolCall) else {}

    @property
    def act_action(self) -> str | None:
        """What it does, if it is a call of `act`."""
        return self.arguments.get("action") if self.tool == "act" else None


class Flow(Model):
    title: str
    steps: list[FlowStep]
    timeout: int | None = None
    """For each step that has none of its own."""
    left_out: list[int] = Field(default_factory=list)
    """The recording's steps that were denied, were refused, failed or never ended."""


def target_in_words(target: Target, *, with_place: bool = False) -> str:
    if not target.role:
        return quote(" > ".join(target.selectors[0])) if target.selectors else "a frame"
    words = [inert(shorten(target.tag if target.role in ("generic", "none") else target.role, 40))]
    if target.name or target.label:
        words.append(quote(target.name) if target.name else f"near {quote(target.label)}")
    if target.row and target.row.key:
        words.append(f"in row {quote(CELL_BREAK.join(target.row.cells), 200 if with_place else 60)}")
    if target.column and (with_place or "column" in target.told_by):
        words.append(f"in column {quote(LEVEL_BREAK.join(target.column))}")
    if target.groups and (with_place or "group" in target.told_by):
        words.append(f"under {quote(LEVEL_BREAK.join(target.groups))}")
    if with_place:
        words += [f"near {quote(target.near)}"] * ("near" in target.told_by)
        words += [f"in {inert(region.role)} {quote(region.name)}" for region in target.regions if region.name]
        words += [f"in frame {quote(host.title or host.url)}" for host in target.frames[-1:]]
        words += [f"(number {target.position + 1} of {target.alike})"] * (target.alike > 1)
    return " ".join(words)


def step_in_words(step: FlowStep) -> str:
    """Never with what it types: in a file from elsewhere, that may be a password."""
    do, target = step.do, step.target and target_in_words(step.target)
    match do:
        case ToolCall():
            verb = do.arguments.get("action") or do.arguments.get("op")
            heading = [verb] if do.tool == "act" else [do.tool, verb]
            names = (*_TELLING, "text") if do.tool == "wait" else _TELLING
            details = [
                quote(mask_addresses(str(do.arguments[name])), 200) for name in names if name in do.arguments
            ]
            drop = step.drop and f"to {target_in_words(step.drop)}"
            parts = [*heading, *details, target, drop]
        case DialogAnswer():
            parts = ["accept" if do.accept else "dismiss", f"the {do.type} dialog", quote(do.message)]
        case MoveKey():
            parts = ["press" if do.down else "release", "a key" if len(do.key) == 1 else quote(do.key)]
        case CustomStep():
            parts = ["custom step", quote(do.name)]
        case _:
            parts = [_OPERATIONS[do.kind], target]
    return inert(" ".join(map(str, filter(None, [*parts, step.variable and f"← {step.variable}"]))))
