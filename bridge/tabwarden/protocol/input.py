"""Where input goes, the gestures that make it up, and what the browser did while the page settled."""

from typing import Annotated, Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.protocol.messages import ChromeId
from tabwarden.text import quote

READING_METHODS = ("GET", "HEAD", "OPTIONS")
MODIFIER_BITS = {"alt": 1, "ctrl": 2, "meta": 4, "shift": 8}


class Point(Model):
    """In CSS pixels."""

    x: float
    y: float


class ElementAddress(Model):
    """How the extension names an element."""

    document: str
    node: int
    point: Point | None = None
    """In the element's own frame, when the agent named a point."""


class ScrollOffsets(Model):
    x: int
    y: int
    max_x: int
    max_y: int


class ScrolledBox(ScrollOffsets):
    node: int


class InvalidField(Model):
    """One for which the browser would not send its form."""

    node: int
    message: str


class LateChange(Model):
    """One that an action made after its reply."""

    node: int
    action: int


class Stroke(Model):
    key: str
    code: str = ""
    key_code: int = 0
    modifiers: int = 0
    text: str = ""
    commands: list[str] = Field(default_factory=list)
    """On macOS, editing shortcuts are the system's, so Chrome must be told what they mean."""
    only: Literal["down", "up"] | None = None
    """For half of a press."""

    @property
    def is_shortcut(self) -> bool:
        return bool(self.modifiers & (MODIFIER_BITS["ctrl"] | MODIFIER_BITS["meta"]))

    @property
    def uses_clipboard(self) -> bool:
        is_classic = self.key in ("Insert", "Delete") and self.modifiers & MODIFIER_BITS["shift"]
        return bool(is_classic) or not {"copy", "cut", "paste"}.isdisjoint(self.commands)


class FilePayload(Model):
    name: str
    type: str
    data: str
    """In base64."""


class BaseGesture(Model):
    point: Point | None = None
    """Where the pointer was aimed, in the tab's viewport."""


class ClickGesture(BaseGesture):
    kind: Literal["click"] = "click"
    button: str = "left"
    count: int = 1
    modifiers: int = 0


class HoverGesture(BaseGesture):
    kind: Literal["hover"] = "hover"


class KeyGesture(BaseGesture):
    kind: Literal["key"] = "key"
    strokes: list[Stroke]


class TypeGesture(BaseGesture):
    kind: Literal["type"] = "type"
    text: str
    keys: dict[str, Stroke]
    """By character: its key. What has none is composed, as by an input method."""
    at_once: bool = False
    """The page gets no beginnings of the text, and still sees a key at the end."""
    append: bool = False
    is_editor: bool = False
    """It may keep its text in a model."""
    commits: bool = False
    """The field may be made to fire `change`, if a disabled button seems to wait for that."""
    select_all: Stroke
    to_end: Stroke
    backspace: Stroke


class ScrollGesture(BaseGesture):
    kind: Literal["scroll"] = "scroll"
    delta_x: float
    delta_y: float


class DragGesture(BaseGesture):
    kind: Literal["drag"] = "drag"
    to: ElementAddress
    modifiers: int = 0


class UploadGesture(BaseGesture):
    kind: Literal["upload"] = "upload"
    files: list[FilePayload]


class ChooseGesture(BaseGesture):
    kind: Literal["choose"] = "choose"
    options: list[int]
    """The nodes of a select's options."""


class SetValueGesture(BaseGesture):
    kind: Literal["setValue"] = "setValue"
    value: str


Gesture = Annotated[
    ClickGesture
    | HoverGesture
    | KeyGesture
    | TypeGesture
    | ScrollGesture
    | DragGesture
    | UploadGesture
    | ChooseGesture
    | SetValueGesture,
    Field(discriminator="kind"),
]


class PageRequest(Model):
    method: str
    url: str
    resource: str
    status: int | None = None
    error: str | None = None
    done: bool = False

    @property
    def is_write(self) -> bool:
        return self.method not in READING_METHODS

    def line(self) -> str:
        if self.resource == "WebSocket":
            return "sent a WebSocket message"
        outcome = self.status or self.error or "no answer yet"
        return f"sent {self.method} {quote(self.url, 120)}: {outcome}"


class Download(Model):
    url: str
    name: str
    bytes: int
    state: str
    path: str | None = None
    id: str | None = None
    """The bridge's, by which its agent can read it."""
    number: int | None = Field(None, exclude=True)
    """Chrome's."""
    source: str = Field("", exclude=True)
    """Where it came from, after any redirects."""
    ended_at: float | None = Field(None, exclude=True)

    def line(self) -> str:
        verb = {"completed": "downloaded", "canceled": "could not download"}.get(self.state, "is downloading")
        place = f" to {quote(self.path, 300)}" if self.path else ""
        text = (
            f'. read {{"download": "{self.id}"}} gives its text'
            if self.id and self.state != "canceled"
            else ""
        )
        return f"{verb} {quote(self.name)} ({self.bytes} bytes){place}{text}"


class Settled(Model):
    """What the browser did from the start of an action until its page was calm."""

    loading: Literal["requested", "committed", "parsed"] | None = None
    """How far the top frame's load had come, if it is unfinished."""
    committed: bool = False
    load_error: str = ""
    requests: list[PageRequest] = Field(default_factory=list)
    popups: list[ChromeId] = Field(default_factory=list)
    downloads: list[Download] = Field(default_factory=list)
    file_chooser: bool = False
    delivery: Literal["unseen", "delivered", "missed", "changed", "altered", "astray"] = "unseen"
    """The last four were swallowed: by the target's frame, or (`astray`) by another. Of an `altered`
    press the page saw the first half, which made it change a field."""
    action_id: int = 0
    """By which the page names the action, if it has an effect later."""
    set_timer: bool = False
    """One of its timers is soon to fire."""
    sent_message: bool = False
    """On a socket, so a reply may come."""
    unasked_navigation: bool = False
    unasked_dialog: bool = False
    """These two were set off by a timer of the page's that is older than the action."""
    unshown_question: str | None = None
    """Of a dialog that a hidden tab with no debugger could not show. The script was stopped."""
    was_hidden: bool = False
    was_interrupted: bool = False
    """The page has asked for one of the browser's own dialogs."""
    eventful: bool = False
    """Whether anything happened during this wait."""
    unresponsive: bool = False
    gone: str = ""
    debugger_problem: str = ""
    was_cut_off: bool = False
    """The debugger left in the middle of the gesture."""

    @property
    def status(self) -> int | None:
        """Of the page that was loaded."""
        documents = [r for r in self.requests if r.resource == "Document" and r.status]
        return next((r.status for r in documents if r.status and not 300 <= r.status < 400), None)

    def load_lines(self) -> list[str]:
        if self.load_error:
            return [f"The page could not be loaded: {quote(self.load_error)}."]
        if self.loading == "requested":
            return ["The server has not answered yet."]
        lines = ["The page has not finished loading. This is what it has so far."] if self.loading else []
        if self.committed and (self.status or 0) >= 400:
            lines.append(f"The server answered HTTP {self.status}.")
        return lines


class PointerSpot(Model):
    """Where the pointer reaches a target, or else the node in `document` that covers it."""

    point: Point | None = None
    cover: int | None = None
    document: str | None = None
    moved_on: bool = False
    """The target did not hold still, so what was asked meanwhile saw the pointer elsewhere."""


class ScreenPlacement(Model):
    point: Point
    """The target, in the tab's viewport."""
    middle: Point
    """Of the window, on the screen."""
    zoom: float
    density: float


class GestureSettled(Settled):
    result: ScrolledBox | None = None
    """For a scroll: the box that the wheel turned, as it stood before."""


class DialogSettled(Settled):
    result: int | None = None
    """How many more dialogs were dismissed."""


class MaskedValue(Model):
    """Stands for a value that must not leave the browser, so that it can still be told from another."""

    name: str
    """Empty for a part of a path."""
    serial: int
    """The same for the same value, and never shown or recorded. 0 for one that no card has had."""
    in_address: bool = False
    is_legible: bool = False
    """A write has it in clear, as it is too short or too plain to mask."""
