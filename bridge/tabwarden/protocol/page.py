"""Everything that the bridge can ask of one document's content script."""

from typing import Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.protocol.input import MaskedValue, Point, ScrollOffsets
from tabwarden.protocol.messages import ElementOperation, Json, PageOperation

# Finding elements


class Search(Model):
    kind: Literal["css", "pierce", "xpath"]
    selector: str
    within: list[int] | None = None


class Matching(PageOperation[list[int]]):
    search: Search


class InView(PageOperation[list[int]]):
    controls_only: bool = False
    """Controls, headings and frames."""


class Ticking(PageOperation[list[int]]):
    """Answers with those that keep changing with nobody acting on them."""

    nodes: list[int]


class Focused(PageOperation[int]):
    pass


class NodeAtPoint(Model):
    node: int
    point: Point
    """In the frame that the node shows, if it is an iframe."""


class ElementAt(PageOperation[NodeAtPoint | None]):
    point: Point


# Geometry and scrolling


class ViewportInfo(ScrollOffsets):
    width: int
    height: int
    status: int
    """Of the response that brought the document, or 0."""


class GetViewport(PageOperation[ViewportInfo]):
    pass


class BoxInFrame(ElementOperation[list[int]]):
    """Answers with x, y, width and height."""


class ScrollPosition(ElementOperation[ScrollOffsets]):
    pass


class ScrollableParts(ElementOperation[list[int]]):
    """Answers with the boxes in view in the element that may scroll, the largest first."""

    sideways: bool


class ScrollMove(Model):
    before: ScrollOffsets
    after: ScrollOffsets


class ScrollToY(ElementOperation[ScrollMove]):
    """Scrolls the box around the element or, with no element, the page."""

    y: float | None


class ScrollExactly(ElementOperation[None]):
    left: float
    top: float


class Centre(ElementOperation[None]):
    pass


class RevealPoint(ElementOperation[None]):
    """Scrolls a point of the element into view."""

    x: float
    y: float


class NextFrame(PageOperation[None]):
    pass


# Drags


class DropPlace(Model):
    point: Point | None = None
    cover: int | None = None
    untried: bool = False


class DropSpot(ElementOperation[DropPlace]):
    """Where a thing would be dropped on the element, or what stands in the way. Changes nothing."""

    dragged: int | None
    """The thing's node, if it is in the same document."""


class DragEnd(Model):
    fate: Literal["moved", "astray", "shifted", "stayed", "gone"]
    """Of the thing dragged. `astray`: it changed places in its own list, which is not where it was dropped.
    `shifted`: it lies elsewhere, with no change to itself."""
    left_its_place: bool = False
    was_carried: bool = False
    """It, a copy or the browser's picture of it went along with the pointer."""
    under: int | None = None
    """The node at the drop point, unless that floats above the page."""


class EndDrag(PageOperation[DragEnd | None]):
    """Answers once the thing last dragged in the document has come to rest."""

    quiet: int
    """For how many milliseconds since the drop it must have lain still."""


# Targets and fields


class SubmittedField(Model):
    """One name and value that a form would send."""

    node: int
    name: str
    """Empty for a control with no name, which only a script can send."""
    value: str
    """For a file, its name."""
    hidden: bool = False
    shown: str | None = None
    """For a select, the label of the option."""
    revision: int = 0
    """Stands in for a secret's value or a file's content when comparing."""
    is_file: bool = False
    is_secret: bool = False
    """Its value is masked, unless it is empty."""
    is_submitter: bool = False
    is_position: bool = False
    """The x or y of a click on an image button, which is not known until the click."""
    unset: bool = False
    """A control that sends nothing, such as an unticked box or a radio group with no choice."""
    is_autofilled: bool = False

    @property
    def is_withheld(self) -> bool:
        """Chrome has filled it in, and keeps the value from the page until a first gesture."""
        return self.is_autofilled and not self.value


class Submission(Model):
    """What a form would send."""

    method: str
    """GET, POST, or DIALOG for a form that only closes its dialog."""
    action: str
    has_action: bool = False
    """The markup gives an address. Without one, a script often sends the values its own way."""
    submits: bool
    """False for an element that is merely in the form."""
    searches: bool = False
    """It is a search form, whose submission only reads."""
    submitter: int | None = None
    encoding: str = "UTF-8"
    fields: list[SubmittedField]


class Inspection(Model):
    href: str | None = None
    form: Submission | None = None
    point: Point | None = None
    cover: int | None = None
    untried: bool = False
    """Nobody has looked yet whether a pointer can reach it."""
    disabled: bool = False
    inert: bool = False
    activated: int | None = None
    """The node that would really take a click."""
    taken_by: int | None = None
    """An item or a control in it, if the pointer reaches only such things and none stands for it."""
    masked: list[MaskedValue] = Field(default_factory=list)
    """The worker adds these: of the link, the form, and the document's secret fields."""
    withholds: bool = False
    """With `guard`: whether Chrome is keeping a login that it has filled in from the page."""
    ticking: list[int] | None = None
    """Those of the `nearby` nodes that keep changing with nobody acting, as a clock does."""


class ContextPart(Model):
    """A cell on the target's line, its column's header, or a heading that it comes under."""

    node: int
    words: list[str]
    """Those that it must go on saying."""
    lies: Literal["beside", "above", "before"]


class GuardTerms(Model):
    """What the page compares once more as the input lands."""

    row: int | None
    context: list[ContextPart]
    details: bool
    """Whether the link and the form count too."""
    ignored: str
    """A pattern for text whose changes do not count."""
    fields: list[int]
    """Nodes whose values count too, even if they change as the input takes the focus from them."""


class InspectTarget(ElementOperation[Inspection]):
    """What would happen if the element were used, and what stands in the way. Changes nothing."""

    use: Literal["press", "enter", "other"]
    """What could set off a link or a form: a click or the space bar, the Enter key, or nothing."""
    pointer: bool
    point: Point | None = None
    guard: GuardTerms | None = None
    nearby: list[int] | None = None


class Blur(ElementOperation[None]):
    pass


class TriedValue(Model):
    value: str
    problem: str


class TryValue(ElementOperation[TriedValue]):
    """What the browser would make of a value, tried on a copy of the input."""

    value: str


class FieldReading(Model):
    value: str | None
    matches: bool
    unchanged: bool


class ReadField(PageOperation[FieldReading | None]):
    """Reads the field that was last typed into."""

    expected: str
    """Compared in the page, because a password's value must not leave."""
    editor: int | None = None
    """Its node, if it may keep its text in a model."""


class PropertyValues(Model):
    value: dict[str, Json]


class Properties(ElementOperation[PropertyValues]):
    """Answers with the part of the element that `wanted` has keys for."""

    wanted: dict[str, Json]


class ToolFormDetails(Model):
    form: Submission | None = None
    node: int | None = None
    """The form's own."""
    secrets: list[str] | None = None
    """The names of the fields that hold one."""
    masked: list[MaskedValue] = Field(default_factory=list)


class ToolForm(PageOperation[ToolFormDetails]):
    """What the form behind a page tool would send."""

    name: str


class PdfBytes(Model):
    fate: Literal["read", "gone", "oversized"]
    data: str = ""
    """In base64."""


class FetchPdf(PageOperation[PdfBytes]):
    """The PDF that the document shows, from Chrome's cache if it is there."""

    may_ask_server: bool
    limit: int


class Teach(PageOperation[None]):
    """Tells what the person does, under a sign with the routine's name. With no name, it ends."""

    name: str
