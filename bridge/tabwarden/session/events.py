"""Everything that happens in a session. The journal stores these, and the console draws from them.

They are the recording's format: a change that an older file would not satisfy needs a new
`FORMAT_VERSION` and a migration in journal.py.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from tabwarden.model import Model
from tabwarden.page.inventory import Patch
from tabwarden.page_tool import Mechanism, PageTool
from tabwarden.policy.cards import Card, FieldChange, Intent
from tabwarden.policy.changes.fields import SentWrite
from tabwarden.policy.grants import Grant
from tabwarden.policy.modes import Mode
from tabwarden.protocol.events import LogEntry, TabInfo
from tabwarden.reply import Diff, Reply, RowState


class Tab(TabInfo):
    holder: str | None = None
    """The agent that works in it, or "operator"."""
    profile: str | None = None


class BaseEvent(Model):
    seq: int = 0
    at: float = 0.0


class SessionStarted(BaseEvent):
    kind: Literal["session_started"] = "session_started"
    version: str
    recording: str
    mode: Mode


LinkState = Literal["connected", "lost", "stopped"]
"""`stopped`: the person pressed the extension's stop button."""


class LinkChanged(BaseEvent):
    kind: Literal["link_changed"] = "link_changed"
    state: LinkState
    browser: str = ""
    link: int = 0
    """Each profile has its own."""
    profile: str = ""


class ModeChanged(BaseEvent):
    kind: Literal["mode_changed"] = "mode_changed"
    mode: Mode


class AgentJoined(BaseEvent):
    kind: Literal["agent_joined"] = "agent_joined"
    agent: str


class AgentChanged(BaseEvent):
    kind: Literal["agent_changed"] = "agent_changed"
    agent: str
    cut_off: bool


class PauseChanged(BaseEvent):
    kind: Literal["pause_changed"] = "pause_changed"
    paused: bool


class PolicyChanged(BaseEvent):
    kind: Literal["policy_changed"] = "policy_changed"
    rules: list[str]
    """Those in force, each in a line."""
    problem: str | None = None
    """What is wrong with the file. While there is a problem, everything is denied."""


class GrantsChanged(BaseEvent):
    kind: Literal["grants_changed"] = "grants_changed"
    grants: list[Grant]


PlanEnding = Literal["finished", "time", "operator", "replaced"]


class PlanChanged(BaseEvent):
    kind: Literal["plan_changed"] = "plan_changed"
    step: int
    """The one that proposed it, which has its goal and its rows."""
    agent: str
    total: int
    rows: dict[int, RowState]
    """By position: those that may have changed. All begin as `todo`."""
    is_learnt: bool
    """Whether the operator has approved a first row for all."""
    ends_at: float
    ended: PlanEnding | None = None
    seconds_left: float | None = None


class ChangeSent(BaseEvent):
    """One entry of the receipt."""

    kind: Literal["change_sent"] = "change_sent"
    number: int
    step: int
    """The write's own, or else that of the action that led to it."""
    agent: str
    allowed_by: str
    request: str
    changes: list[FieldChange]
    write: SentWrite | None = None
    """As a replay or a routine will expect it."""
    tab_id: int | None = None
    began: float | None = None
    profile: str | None = None
    """Given once several have linked."""


class ChangeAnswered(BaseEvent):
    kind: Literal["change_answered"] = "change_answered"
    number: int
    status: int | None = None
    error: str | None = None
    is_unsent: bool | None = None
    """Its release failed, so it is no part of the receipt."""


class TabsChanged(BaseEvent):
    kind: Literal["tabs_changed"] = "tabs_changed"
    changed: list[Tab] = Field(default_factory=list)
    """In a recording, the person's own have no title or address."""
    removed: list[int] = Field(default_factory=list)


class PagePatched(BaseEvent):
    kind: Literal["page_patched"] = "page_patched"
    tab_id: int
    patch: Patch


class ToolsListed(BaseEvent):
    """All that getTools() gives in a tab's frames, whenever that or a rule about it has changed."""

    kind: Literal["tools_listed"] = "tools_listed"
    tab_id: int
    origin: str
    """The top page's."""
    mechanism: Mechanism
    tools: list[PageTool]
    step: int | None = None
    """The step that caused the change, if one did."""


class Logged(BaseEvent):
    kind: Literal["logged"] = "logged"
    tab_id: int
    entries: list[LogEntry]


class StepPlanned(BaseEvent):
    """A call is understood. It comes again when the call moves on to another intent."""

    kind: Literal["step_planned"] = "step_planned"
    step: int
    agent: str
    tool: str
    intent: Intent


class CardOpened(BaseEvent):
    kind: Literal["card_opened"] = "card_opened"
    card: Card

    @property
    def step(self) -> int:
        return self.card.step


CardOutcome = Literal["approved", "denied", "expired", "withdrawn"]


class CardClosed(BaseEvent):
    kind: Literal["card_closed"] = "card_closed"
    card_id: str
    step: int
    outcome: CardOutcome
    note: str | None = None


class StepDispatched(BaseEvent):
    """On disk before anything reaches the browser."""

    kind: Literal["step_dispatched"] = "step_dispatched"
    step: int
    allowed_by: str
    """Such as "operator", "mode auto", "rule: allow site=…" or "grant: every input on …"."""


class ActionBegun(BaseEvent):
    """One action of a batch. Its step tells only of the whole."""

    kind: Literal["action_begun"] = "action_begun"
    step: int
    intent: Intent


class ActionEnded(BaseEvent):
    kind: Literal["action_ended"] = "action_ended"
    step: int
    reply: Reply
    """Without its text, which is in the step's."""


class StepFinished(BaseEvent):
    kind: Literal["step_finished"] = "step_finished"
    step: int
    reply: Reply
    outcome: str
    """A word or two for the timeline: "confirmed", "3 hits", "refused: stale". See DIALOG_ACCEPTED."""
    diff: Diff | None = None
    """In full. The reply is recorded without its own, shorter copy."""
    denied_by: str | None = None
    """The rule or the mode that denied it, if one did."""
    elapsed_ms: int
    """Without the time spent waiting for the operator."""


StepEvent = StepPlanned | CardOpened | CardClosed | StepDispatched | StepFinished
"""Those that a step's record is made of."""
Event = Annotated[
    SessionStarted
    | LinkChanged
    | ModeChanged
    | AgentJoined
    | AgentChanged
    | PauseChanged
    | PolicyChanged
    | GrantsChanged
    | PlanChanged
    | ChangeSent
    | ChangeAnswered
    | TabsChanged
    | PagePatched
    | ToolsListed
    | Logged
    | StepEvent
    | ActionBegun
    | ActionEnded,
    Field(discriminator="kind"),
]
# A cache of values would fill with refs and ids that never come again.
EVENT: TypeAdapter[Event] = TypeAdapter(Event, config=ConfigDict(cache_strings="keys"))

CAUGHT_UP = '{"kind":"caught_up"}'
"""On the events socket, what separates the past from live events. It is no event itself."""

OPERATOR = "operator"
"""The agent of the console's own calls."""
REPLAY_AGENT = "replay"
DIALOG_ACCEPTED, DIALOG_DISMISSED = "accepted", "dismissed"
"""The outcomes of a dialog's step. Nothing else in a recording has the answer, unless a card gave it."""
WRITE_CORRECTED = "corrected"
"""The outcome of a write that was dropped for one with the operator's values."""
POLICY_FILE = "policy.toml"
"""The tool of a step that edits the policy."""
LATE_SECONDS = 5
"""For this long after a step, a request that fails is still put down to it."""


def encode(event: Event, elements: list[bytes] | None = None) -> bytes:
    """`elements` are those of its patch, if they have been encoded already."""
    if elements and isinstance(event, PagePatched):
        bare = event.model_copy(update={"patch": event.patch.model_copy(update={"elements": []})})
        head, key, tail = encode(bare).rpartition(b'"elements":')
        return b"".join([head, key, b"[", b",".join(elements), tail.removeprefix(b"[")])
    return EVENT.dump_json(event, exclude_none=True)


def step_of(event: Event) -> int | None:
    return event.step if isinstance(event, StepEvent) else None
