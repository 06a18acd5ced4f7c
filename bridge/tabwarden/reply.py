"""What a call answers."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tabwarden.model import VERBATIM, Model, Token
from tabwarden.page_tool import Mechanism, PageTool, ToolChanges
from tabwarden.text import quote

MAX_TEXT = 8000
"""Characters in a reply's text."""
BODY_BUDGET = 6400
"""What a tool may fill of that. The rest is for its heading and for changes since the last call."""
MAX_WAIT = 45.0
"""Seconds for which a call blocks. Several MCP clients give up at 60."""

Status = Literal["done", "pending", "denied", "refused", "failed", "unknown"]
Effect = Literal["confirmed", "suspected_noop", "unverifiable", "failed"]
RowState = Literal["todo", "done", "denied", "unknown"]
Reason = Literal[
    "invalid", "not_found", "ambiguous", "stale", "changed", "covered", "disabled", "hidden", "dialog_open",
    "no_browser", "no_tab", "unavailable", "unresponsive", "expired", "busy", "too_large", "not_recorded",
]  # fmt: skip


class Hit(Model):
    """An element: what it is and where."""

    ref: Token
    role: Token
    name: str
    tag: Token
    label: str | None = None
    """For a control with no name, what its surroundings call it."""
    value: str | None = None
    states: list[str] = Field(default_factory=list)
    active: str | None = None
    """The name of the option that the keys are on, in a list, a menu or a combobox."""
    visible: bool = True
    interactive: bool = False
    href: Token | None = None
    row: str | None = None
    column: str | None = None
    group: str | None = None
    """The headings that it comes under, outermost first."""
    region: str | None = None
    ancestors: list[str] | None = None
    frame_id: int = 0
    frame: str | None = None
    """The origin of the frame, unless it is the top one."""
    index: int | None = None


class Navigation(Model):
    from_: str = Field(alias="from")
    to: str


class Dialog(Model):
    type: Literal["alert", "confirm", "prompt", "beforeunload", "login"]
    message: str
    url: str = ""
    default: str = ""
    ticket: Token = ""
    withheld: bool | None = None
    """Its site is not allowed yet, so `message` is empty and `url` is only the origin."""

    @property
    def gist(self) -> str:
        return f"from {quote(self.url, 200)}" if self.withheld else quote(self.message, 200)


ChangeKind = Literal[
    "added", "removed", "shown", "hidden", "changed", "moved", "rebuilt", "scrolled", "flashed"
]
Notice = Literal["dialog", "message", "minor"]


class Change(Model):
    """One line of a diff."""

    kind: ChangeKind
    """`flashed` is a message that came and went."""
    ref: Token
    role: Token
    name: str
    label: str | None = None
    """For a control with no name, what its surroundings call it."""
    field: str | None = None
    """What changed: text, value, state, name, role, order, or an attribute as `@name`."""
    before: str | None = None
    after: str | None = None
    where: str | None = None
    controls: list[Hit] | None = None
    """The controls inside something that was added or shown."""
    more_controls: int | None = None
    """How many of them are left out."""
    length: int | None = None
    """Of the element's whole text, if that is long."""
    notice: Notice | None = None
    """Set if it stands out, or if a person would hardly notice it."""
    rank: int | None = None
    """Its place in the order in which a person would notice the changes. Old recordings have none."""


class Diff(Model):
    handle: Token = ""
    mutated: bool = False
    structure: list[Change] = Field(default_factory=list)
    content: list[Change] = Field(default_factory=list)
    visual: list[Change] = Field(default_factory=list)
    viewport: list[Change] = Field(default_factory=list)
    ambient: list[Change] = Field(default_factory=list)
    """What the page changed by itself meanwhile. It never counts as the action's effect."""
    hidden: list[Change] = Field(default_factory=list)
    """What changed where nobody could see it."""
    tools: ToolChanges | None = None
    """The page tools that came and went."""
    counts: dict[str, int] = Field(default_factory=dict)
    """The true size of each group: a reply's lists may be cut short."""


class Image(Model):
    data: Annotated[str, VERBATIM]
    mime_type: Token
    width: int
    height: int


class Reply(Model):
    """The answer to one call. `text` is what an agent reads; the other fields say the same for programs."""

    status: Status = "done"
    text: str = ""
    reason: Reason | None = None
    effect: Effect | None = None
    ticket: Token | None = None
    tab_id: int | None = None
    url: str | None = None
    title: str | None = None
    hits: list[Hit] | None = None
    matched: int | None = None
    cursor: Token | None = None
    diff: Diff | None = None
    navigation: Navigation | None = None
    dialog: Dialog | None = None
    value: Any = None
    """A field's value as read back, or a tool's result."""
    records: list[dict[str, Any]] | None = None
    rows: list[RowState] | None = None
    """What has become of each row of a plan."""
    tabs: list[dict[str, Any]] | None = None
    downloads: list[dict[str, Any]] | None = None
    tools: list[PageTool] | None = None
    """The page's tools, or the one that was called."""
    mechanism: Mechanism | None = None
    counts: dict[str, int] | None = None
    image: Image | None = None
    note: str | None = None
    """The operator's note."""
    edit: dict[str, Any] | None = None
    """The arguments that the operator changed."""

    @property
    def is_error(self) -> bool:
        return self.status not in ("done", "pending")
