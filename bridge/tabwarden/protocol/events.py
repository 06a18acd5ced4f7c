"""The handshake, everything that the extension says unasked, and the bridge's own word on the link."""

import math
from typing import Literal, Self

from pydantic import Field, ModelWrapValidatorHandler, ValidationError, model_validator

from tabwarden.model import Model
from tabwarden.page_tool import Mechanism
from tabwarden.protocol.input import MaskedValue
from tabwarden.protocol.messages import ChromeId, ExtensionEvent, Json, LinkEvent

MAX_PROFILE_NAME = 40

# Tabs


class TabInfo(Model):
    id: ChromeId
    window_id: ChromeId
    index: int = 0
    opener_id: ChromeId | None = None
    title: str = ""
    url: str = ""
    active: bool = False
    loading: bool = False
    discarded: bool = False


class TabsUpdated(ExtensionEvent):
    event = "tabs"
    changed: list[TabInfo] = Field(default_factory=list)
    removed: list[ChromeId] = Field(default_factory=list)


class PopupOpened(ExtensionEvent):
    event = "popup"
    tab_id: ChromeId
    opener_id: ChromeId


class PopupRecalled(ExtensionEvent):
    """Sent as a link comes up, since its `PopupOpened` may have been lost with the last one."""

    event = "popupRecalled"
    tab_id: ChromeId
    opener_id: ChromeId


class PageDirty(ExtensionEvent):
    """The page may have changed since the last sync."""

    event = "dirty"
    tab_id: ChromeId


class PartWalked(ExtensionEvent):
    """Some records of a long walk, ahead of its sync's answer."""

    event = "walked"
    tab_id: ChromeId
    document: str
    sync: int
    last_id: int
    elements: str


class PageTouched(ExtensionEvent):
    """The person clicked or typed in it."""

    event = "touched"
    tab_id: ChromeId


class PersonActed(ExtensionEvent):
    """In a tab in which a job is being taught. `edit` is the first key in a field, and `type` its last."""

    event = "acted"
    tab_id: ChromeId
    document: str
    node: int
    action: Literal[
        "click", "doubleclick", "rightclick", "edit", "type", "form", "upload", "key", "go", "done"
    ]
    value: str | bool | list[str]


class LogEntry(Model):
    kind: Literal["network", "console"]
    at: float
    text: str
    """A message, or a request's URL."""
    level: str | None = None
    method: str | None = None
    status: int | None = None
    error: str | None = None
    resource: str | None = None
    duration_ms: int | None = None
    source: str | None = None
    """The origin or the address of the document that it came from."""
    chain: str | None = Field(default=None, exclude=True)
    """As in its write. It is not recorded."""

    @property
    def is_failure(self) -> bool:
        """Of a page or of a write."""
        return (self.status or 0) >= 400 and (self.resource == "Document" or self.method != "GET")


class EntriesLogged(ExtensionEvent):
    event = "log"
    tab_id: ChromeId
    entries: list[LogEntry]


# Page tools


class FormFault(Model):
    """Something wrong with a form that is meant to be a tool."""

    kind: Literal[
        "noName",
        "badName",
        "noDescription",
        "sharedName",
        "noButton",
        "namelessField",
        "requiredField",
        "blockingField",
    ]
    field: str = ""
    """The label of a field with no name. A `blockingField` is required and empty."""


class ToolDeclaration(Model):
    name: str
    title: str = ""
    description: str = ""
    schema_text: str | None = Field(None, alias="schema")
    oversized: bool = False
    hints: list[str] = Field(default_factory=list)
    autosubmit: bool | None = None
    form_faults: list[FormFault] = Field(default_factory=list)
    stamp: int
    """The page checks this once more as it calls the tool."""


class FrameTools(Model):
    frame_id: int
    document: str
    url: str
    origin: str
    mechanism: Mechanism
    tools: list[ToolDeclaration]


class ToolsReported(ExtensionEvent):
    """All of a tab's page tools. It arrives before the answer to the sync that found them changed."""

    event = "tools"
    tab_id: ChromeId
    acting: bool
    """Whether an action is under way in the tab."""
    origin: str
    mechanism: Mechanism
    frames: list[FrameTools]

    @model_validator(mode="wrap")
    @classmethod
    def _survive_forgery(cls, report: Json, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """A page can forge its list. To drop the event would leave its earlier tools on offer."""
        try:
            return validate(report)
        except ValidationError:
            if not isinstance(report, dict):
                raise
            senseless = Mechanism(kind="polyfill", problem="it made no sense")
            return validate(report | {"frames": [], "mechanism": senseless})


# Dialogs


class DialogInfo(Model):
    type: Literal["alert", "confirm", "prompt", "beforeunload", "login"]
    message: str
    url: str = ""
    default: str = ""


class DialogOpened(ExtensionEvent):
    event = "dialog"
    tab_id: ChromeId
    dialog: DialogInfo
    destination: str = ""
    """For a page that asks before it is left: where the tab would go, if that is known."""
    closes: bool = False
    """Or else its tab would close."""


class DialogClosed(ExtensionEvent):
    event = "dialogClosed"
    tab_id: ChromeId
    accepted: bool = False
    text: str | None = None


class Interrupted(ExtensionEvent):
    """A page wants one of the browser's own dialogs. That has not opened, and the page goes on."""

    event = "interrupted"
    tab_id: ChromeId
    id: str
    kind: Literal["print", "protocol", "permission"]
    detail: str
    """The address for another program, or the permissions' names."""
    origin: str


class InterruptionEnded(ExtensionEvent):
    """Its page has gone."""

    event = "interruptionEnded"
    tab_id: ChromeId
    id: str


# Interception


class SentMessage(Model):
    """On a WebSocket, or a connection like one."""

    data: str
    """In base64."""
    binary: bool = False
    count: int = 1
    """More for a run of messages that each carry one key. `data` then has all the keys."""


class PageWrite(Model):
    """A request that a page sends, or its messages on a connection."""

    tab_id: ChromeId
    method: str
    url: str
    resource: str
    content_type: str = ""
    override: str = ""
    """The method that a header tells the server to take it for."""
    authorized: bool = False
    """Whether it has an Authorization header."""
    body: str = ""
    """In base64."""
    messages: list[SentMessage] = Field(default_factory=list)
    """In place of a body, with the method SEND. They are sent in this order, or none is."""
    complete: bool = True
    """False when the browser kept back part of the body, such as a file's bytes."""
    started_at: float = math.inf
    from_posted_page: bool = False
    """Its page is the answer to a form."""
    chain: str = ""
    """The same for a request and its redirects."""


class WriteHeld(ExtensionEvent, PageWrite):
    event = "write"
    id: str
    follows_redirect: bool = False
    suspect: bool = False
    """A GET that `HoldGets` takes in."""
    masked: list[MaskedValue] = Field(default_factory=list)
    escaped: bool = False
    """The debugger left in the moment before it could be parked, so nothing holds it. Or a message has
    gone past the hook in its page."""
    parting: bool = False
    """It comes from a page that its tab was told to leave."""
    outlived_page: bool = False
    """Its document had given way to the next by the time it was held, however that came about."""
    stranded: bool = False
    """Its page has given way to another site's, so it cannot wait for a card."""
    habitual: bool = False
    """The page keeps sending its like by itself."""
    redirected: bool = False
    """It has been sent already, and the page's own site has passed it on to another of its addresses."""


class PageLeft(ExtensionEvent):
    """A tab whose writes are held has gone to another page."""

    event = "pageLeft"
    tab_id: ChromeId
    new_document: bool
    """False if the page only changed its address."""


class WriteEnded(ExtensionEvent):
    """A hold ended without the bridge's word, and nothing was sent."""

    event = "writeEnded"
    id: str
    tab_id: ChromeId
    lost_debugger: bool = False


class WriteBlocked(ExtensionEvent):
    """By read-only mode."""

    event = "blocked"
    tab_id: ChromeId
    method: str
    url: str


Gap = Literal["debugger", "worker", "popup", "closing"]
"""Why a write could not be held."""


class WriteUnheld(ExtensionEvent, PageWrite):
    """An agent may have caused it, and it met no hold."""

    event = "unheld"
    gap: Gap
    sent: bool
    """Otherwise it was blocked."""


class WritePassed(ExtensionEvent, PageWrite):
    """It follows an agent's input in a tab whose writes are not held. A GET may yet turn out only to read."""

    event = "passed"
    suspect: bool = False


# The link itself


class KeepAlive(ExtensionEvent):
    """Chrome ends a worker whose socket is silent."""

    event = "ping"


EXTENSION_EVENTS = {kind.event: kind for kind in ExtensionEvent.__subclasses__()}


class Hello(Model):
    """The extension's first message."""

    nonce: str
    version: str
    build: str | None = None


class Challenge(Model):
    """The bridge's answer to that."""

    nonce: str
    session: str
    """A new bridge inherits no tabs from the last."""
    proof: str


class PairingProof(Model):
    """The extension's last message is this and its greeting in one. Any version's proof can be read."""

    proof: str


class Greeting(Model):
    """How the browser stands as the link comes up."""

    browser: str
    platform: str
    run: str
    """Names one run of the browser. Tab ids from another run mean nothing."""
    profile: str = Field("browser", min_length=1, max_length=MAX_PROFILE_NAME)
    is_named: bool = False
    """By the person. Otherwise the extension has made a name up."""
    tabs: list[TabInfo]
    dialogs: list[DialogOpened]


# The bridge announces these itself. They have no name on the link, so the extension cannot send them.


class Connected(LinkEvent):
    link: int
    greeting: Greeting
    is_new_run: bool


class Disconnected(LinkEvent):
    link: int
    stopped: bool = False
    """The person pressed the extension's stop button."""


class TabClosed(LinkEvent):
    tab_id: ChromeId
