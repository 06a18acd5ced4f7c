"""Everything that the bridge can ask of the extension's worker, each after the type of its answer."""

from typing import Literal

from pydantic import Field

from tabwarden.model import Model
from tabwarden.protocol.input import (
    DialogSettled,
    Download,
    ElementAddress,
    Gesture,
    GestureSettled,
    InvalidField,
    LateChange,
    Point,
    PointerSpot,
    ScreenPlacement,
    ScrolledBox,
    Settled,
)
from tabwarden.protocol.messages import ChromeId, Command, Json, Number, TabCommand
from tabwarden.protocol.page import Search

# The extension


class Ping(Command[bool]):
    pass


class ReloadExtension(Command[None]):
    pass


class IsHeadless(Command[bool]):
    pass


class ShowCards(Command[None]):
    """For the extension's badge and popup."""

    total: int
    headings: list[str]
    """Of the oldest few."""


# Tabs and windows


class OpenTab(Command[ChromeId]):
    """Opens a blank tab, attaches to it, and answers with its id."""

    group: str
    """The title of its tab group, or nothing for none."""


class CloseTab(TabCommand[bool]):
    """False if the tab is still there, as when its page asks whether to leave."""


class ActivateTab(TabCommand[None]):
    window: bool
    """Also raises the tab's window."""


class ReleaseTab(TabCommand[None]):
    """Gives a tab back to the person: no debugger and no script."""


class MoveTab(TabCommand[None]):
    window_id: ChromeId


class Reattach(TabCommand[str]):
    """Answers with why there is still no debugger, if there is none."""


class HoldProblem(TabCommand[str]):
    """Answers with why an input could make the page send what nothing holds, or with nothing."""


class DebuggerProblem(TabCommand[str]):
    """Answers with why the debugger is not attached, or with nothing if it is."""


class BrowserWindow(Model):
    window_id: ChromeId
    type: str | None = None
    state: str | None = None
    focused: bool


class ListWindows(Command[list[BrowserWindow]]):
    pass


class FocusWindow(Command[bool]):
    """False if the desktop has not given it the focus."""

    window_id: ChromeId


class ScreenAngle(Model):
    type: Literal["portraitPrimary", "landscapePrimary"]
    angle: int


class DeviceMetrics(Model):
    """As Emulation.setDeviceMetricsOverride takes them."""

    width: int
    height: int
    device_scale_factor: float
    mobile: bool
    screen_orientation: ScreenAngle


class NetworkConditions(Model):
    """As Network.emulateNetworkConditions takes them."""

    offline: bool
    latency: float
    download_throughput: float
    upload_throughput: float


class Emulate(TabCommand[None]):
    screen: DeviceMetrics | None = None
    touch: bool = False
    network: NetworkConditions | None = None


# Pages


class DocumentAddress(Model):
    tab_id: ChromeId
    document: str


class Navigate(TabCommand[Settled]):
    url: str | None = None
    shown_in: DocumentAddress | None = None
    """For a masked address: the document that has the real one, as its own or in a link."""
    history: Literal["back", "forward", "reload"] | None = None
    commits: bool = False
    """Its own request is a change, and is reported even if it is not held."""


class PageLoad(Model):
    """Its fields are those of `WriteHeld`."""

    method: str
    url: str
    content_type: str = ""
    body: str = ""
    complete: bool = True


class LoadedBy(TabCommand[PageLoad | None]):
    """Answers with the request that loaded the page, if that was seen."""


class FetchedResponse(Model):
    number: int
    at: float
    method: str
    url: str
    body: str
    """In base64."""


class FetchedData(TabCommand[list[FetchedResponse]]):
    """Answers with the JSON that the page has been sent since the response numbered `after`."""

    after: int


class HistoryAddress(TabCommand[str | None]):
    """Answers with the address that going back or forward would load, if that can be known."""

    direction: Literal["back", "forward"]


class ClickHandlers(Model):
    """The source of each."""

    own: list[str] = Field(default_factory=list)
    inherited: list[str] = Field(default_factory=list)
    """Those of its ancestors."""


class ListClickHandlers(TabCommand[ClickHandlers]):
    target: ElementAddress
    inherited: bool = True
    """Those of its ancestors too, which takes much longer."""


class PageMessage(Model):
    """A message that has appeared or gone since the last sync."""

    serial: int
    node: int
    """0 if it is no longer in the page."""
    holder: int
    """The lasting node in which it appeared."""
    role: Literal["alert", "status", "spoken", "toast", "text"]
    text: str
    state: Literal["showing", "over", "routine"]
    is_new: bool
    """No sync has told of it before."""


class FrameDelta(Model):
    """What changed in one frame. Elements go by the page's own numbers, its nodes."""

    frame_id: int
    document: str
    parent: str | None = None
    """The document around it."""
    host: int | None = None
    """The iframe in that document that shows it."""
    url: str
    origin: str
    version: int
    full: bool
    """`elements` are all that there are."""
    walked: bool
    root: int
    last_id: int
    sync: int = 0
    """The document's own count of its syncs."""
    parts: int = 0
    """How many `PartWalked` came ahead with more of `elements`."""
    elements: str
    """A JSON list of records. One string crosses much faster than as many objects."""
    removed: list[int]
    causes: dict[int, str] | None = None
    scrolled: list[ScrolledBox] | None = None
    messages: list[PageMessage] | None = None
    moved_itself: bool | None = None
    """Its address changed during the action, but not because of it."""
    invalid: list[InvalidField] | None = None
    late: list[LateChange] | None = None
    is_pdf: bool = False
    matched: list[int] | None = None
    """What the sync's search found, unless what it was to look in has left the page."""


class Sync(TabCommand[list[FrameDelta]]):
    known: dict[str, int]
    """The version that the bridge has of each document."""
    sweep: bool = False
    fresh: bool = False
    trace: bool = False
    """Asks for the changes' causes, and for what was scrolled."""
    searches: dict[str, Search] = Field(default_factory=dict)
    """By document. Each is run in the same turn of the page as its sync."""


class BoxOf(TabCommand[list[Number]]):
    """Answers with x, y, width and height in the tab's viewport. Scrolls nothing."""

    target: ElementAddress


class Highlight(TabCommand[None]):
    target: ElementAddress


class Picture(Model):
    data: str
    width: int
    height: int
    scale: float
    """Picture pixels for each CSS pixel."""
    left: float
    top: float
    """Where the picture starts in the viewport: not at 0, 0 once the person has pinched to zoom."""
    blanked: int
    box: list[int] | None


class TakePicture(TabCommand[Picture]):
    open: list[str]
    """The documents that may be seen, the top one first."""
    target: ElementAddress | None
    longest_edge: int
    mime_type: str
    quality: int


class AccessibilityNode(Model):
    depth: int
    role: str
    name: str
    value: str
    states: list[str]


class AccessibilityTree(TabCommand[list[AccessibilityNode]]):
    document: str


class EditorText(Model):
    text: str
    kind: Literal["rich", "code", "terminal"]
    """The elements of a `rich` one say all that there is to read."""
    is_whole: bool
    """False if only the lines in view could be read."""


class ReadEditors(TabCommand[list[EditorText]]):
    """Sends the page no event, and moves neither its focus nor its selection."""

    document: str
    nodes: list[int]


class FlushLog(TabCommand[None]):
    """The entries that are waiting arrive before the answer."""


class ScriptResult(Model):
    value: Json = None
    error: str | None = None
    unfinished: bool | None = None


class ScriptSettled(Settled):
    result: ScriptResult


class RunScript(TabCommand[ScriptSettled]):
    document: str
    source: str
    args: list[Json]
    seconds: float


# Input


class AimPointer(TabCommand[PointerSpot]):
    target: ElementAddress
    hover: bool


class Perform(TabCommand[GestureSettled]):
    target: ElementAddress
    gesture: Gesture
    first: bool
    """An action of several gestures has one window of causes, which the first opens."""
    verify: bool


class Settle(TabCommand[Settled]):
    grace: bool = False
    """Also waits a while for something to happen at all."""


class EndWatch(TabCommand[None]):
    """Ends the action's window of causes."""


class HandleDialog(TabCommand[DialogSettled]):
    accept: bool
    text: str
    """For a login, "user:password"."""
    rest: bool
    """Also dismisses the dialogs that follow this one."""


class AnswerInterruption(TabCommand[None]):
    id: str
    allow: bool
    """Brings the tab to the front, and lets the browser show its own dialog there."""


class RevealAutofill(TabCommand[bool]):
    """Has Chrome hand the page a login that it has filled in. False with no debugger."""

    document: str


class FindDownload(Command[Download | None]):
    number: int


# Input by the real mouse and keyboard


class OsPrepare(TabCommand[ScreenPlacement]):
    target: ElementAddress


class OsPointer(TabCommand[Point]):
    """Answers with where in the tab the pointer is, once a frame has seen it at this place."""

    screen: Point


class OsBegin(TabCommand[None]):
    target: ElementAddress
    kind: str


class OsCheck(TabCommand[None]):
    """Fails unless input sent now would reach the target."""

    target: ElementAddress
    keys: bool


class OsAwait(TabCommand[None]):
    releases: int


class OsSettle(TabCommand[GestureSettled]):
    verify: bool


class OsEnd(TabCommand[None]):
    pass


# Interception


class SetInterception(Command[None]):
    hold: bool
    """Hold writes for the bridge to decide."""
    block: bool
    """Block them outright."""
    exempt: list[ChromeId]
    """Attached tabs that are the person's for now."""
    also_hold: list[ChromeId] = Field(default_factory=list)
    """Tabs whose writes are held even without `hold`."""
    in_jobs: list[ChromeId] = Field(default_factory=list)
    """Those of them that work under a plan."""
    excused: list[ChromeId] = Field(default_factory=list)
    """Tabs whose latest action may send what cannot be held."""
    waived: list[ChromeId] = Field(default_factory=list)
    """Those of them in which that action's writes are not held at all, since it would break their hold."""


class HoldGets(TabCommand[None]):
    """Which GETs are held whatever their address, while the tab's writes are, until its page is left.

    A confirm or a prompt sets it to `all`.
    """

    scope: Literal["none", "pages", "all"]
    but: str | None = None
    """With `pages`: one that is expected."""


class ReleaseWrite(TabCommand[None]):
    """Refused only if the request was certainly not sent."""

    id: str
    send: bool


class StallWrite(TabCommand[None]):
    """It waits for a person, so no action should wait for it."""

    id: str


# Page tools


class ProbeTools(TabCommand[None]):
    """Learns how the page's `modelContext` takes its input."""


class ToolStart(Model):
    name: str
    stamp: int
    input: dict[str, Json]
    waits_for_submit: bool


class PageToolResult(Model):
    fate: Literal[
        "returned", "threw", "filled", "changed", "cancelled", "timeout", "interrupted", "held", "lost"
    ]
    text: str = ""
    """Its result, or the error that its caller got."""
    length: int = 0
    """Of the whole result, which `text` may be only the start of."""
    thrown: str = ""
    """The exception itself, where the debugger saw it."""


class ToolSettled(Settled):
    result: PageToolResult


class CallTool(TabCommand[ToolSettled]):
    document: str
    timeout: int
    """In milliseconds."""
    start: ToolStart | None = None
    """With none, goes on waiting for a tool whose write was held."""
    secrets: list[str] = Field(default_factory=list)


class ToolAnswer(Model):
    result: PageToolResult | None = None


class ReadToolAnswer(TabCommand[ToolAnswer]):
    """The JSON-LD of a document that a form tool has loaded."""

    document: str


# Secrets and the profile


class ExpectSecret(TabCommand[str]):
    """Marks a field as secret before anything is typed into it. Answers with its document's true origin."""

    target: ElementAddress
    typed: str | None
    stored: list[str]


class Redact(TabCommand[list[str]]):
    """For text that the bridge already has, and that may hold a secret learnt since."""

    texts: list[str]


class Cookie(Model):
    name: str
    domain: str
    path: str
    expires: Number
    http_only: bool
    secure: bool
    same_site: str | None = None


class ListCookies(Command[list[Cookie]]):
    """Those that a request to `url` would carry, without their values."""

    url: str
    name: str | None
    clear: bool


class UseClipboard(Command[str]):
    """Copies `text` if there is one, and answers with what the clipboard then holds."""

    text: str | None
    limit: int
