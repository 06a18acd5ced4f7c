"""A session's state as a fold over its events, the same for a live session and a recorded one."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Self, assert_never

from tabwarden.page.inventory import Inventory
from tabwarden.page_tool import Mechanism, PageTool
from tabwarden.policy.cards import Card, Intent
from tabwarden.policy.grants import Grant
from tabwarden.policy.modes import Mode
from tabwarden.protocol.events import LogEntry
from tabwarden.session import events
from tabwarden.session.events import CardOutcome, Event, StepEvent, StepFinished, Tab, ToolsListed

MAX_GAPS = 200
MAX_LOG = 1000


@dataclass(frozen=True)
class Gap:
    """Where a page tool was."""

    tool: PageTool
    """As it was last declared."""
    step: int | None
    """The step that removed it. None if the page or the person did, between calls."""
    at: float


@dataclass(frozen=True)
class ToolList:
    origin: str = ""
    mechanism: Mechanism = field(default_factory=Mechanism)
    tools: tuple[PageTool, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """Oldest first. One closes when its tool is back, and all go when the tab leaves the site."""

    def after(self, event: ToolsListed) -> "ToolList":
        gaps: list[Gap] = []
        if event.origin == self.origin:
            present = set(map(_place, event.tools))
            went = (Gap(tool, event.step, event.at) for tool in self.tools)
            gaps = [gap for gap in (*self.gaps, *went) if _place(gap.tool) not in present]
        return ToolList(event.origin, event.mechanism, tuple(event.tools), tuple(gaps[-MAX_GAPS:]))


def _place(tool: PageTool) -> tuple[str, str, bool]:
    """Frames get new ids when their page is reloaded."""
    return tool.name, tool.origin, tool.frame_id == 0


@dataclass(slots=True)
class StepRecord:
    """One row of the timeline. It may be on disk but for a few fields, and is read when another is wanted."""

    id: int
    at: float
    agent: str
    tool: str
    intent: Intent
    seq: int
    """The step's latest event: the moment at which to redraw the panes."""
    tabs: dict[int, Tab]
    """The tabs at that moment."""
    tools: dict[int, ToolList] = field(default_factory=dict)
    """Each tab's page tools at that moment."""
    card: Card | None = None
    decision: CardOutcome | None = None
    note: str | None = None
    allowed_by: str | None = None
    result: StepFinished | None = None
    _read: "Callable[[int], StepRecord] | None" = field(default=None, repr=False, compare=False)

    @property
    def tab_id(self) -> int | None:
        return (self.result and self.result.reply.tab_id) or self.intent.tab_id

    @property
    def is_on_disk(self) -> bool:
        return self._read is not None

    @classmethod
    def unread(cls, number: int, at: float, seq: int, read: "Callable[[int], StepRecord]") -> Self:
        step = cls.__new__(cls)
        step.id, step.at, step.seq, step._read = number, at, seq, read
        return step

    def put_away(self, read: "Callable[[int], StepRecord]") -> None:
        """Keeps only its id, by which `read` gives the rest."""
        self._read = read
        for name in _STORED:
            delattr(self, name)

    def fetch(self) -> None:
        """Must come before a field is set."""
        if read := self._read:
            whole = read(self.id)
            for name in _STORED:
                setattr(self, name, getattr(whole, name))
            self._read = None

    # To a type checker, this would make any name an attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in _STORED:
                self.fetch()
            return object.__getattribute__(self, name)


_STORED = frozenset(each.name for each in fields(StepRecord)) - {"id", "_read"}


@dataclass
class ReceiptEntry:
    sent: events.ChangeSent
    answered: events.ChangeAnswered | None = None

    @property
    def answer(self) -> str:
        return str(self.answered.status or self.answered.error) if self.answered else "none seen"

    @property
    def has_failed(self) -> bool:
        return bool(self.answered and (self.answered.status or 400) >= 400)


@dataclass
class SessionState:
    recording: str = ""
    mode: Mode = "ask"
    links: dict[int, events.LinkChanged] = field(default_factory=dict)
    agents: list[str] = field(default_factory=list)
    cut_off: set[str] = field(default_factory=set)
    paused: bool = False
    policy: events.PolicyChanged | None = None
    grants: list[Grant] = field(default_factory=list)
    receipt: dict[int, ReceiptEntry] = field(default_factory=dict)
    """By number: every change that has reached a site."""
    plans: dict[str, events.PlanChanged] = field(default_factory=dict)
    """By agent: its latest, with every row that has been mentioned."""
    tabs: dict[int, Tab] = field(default_factory=dict)
    """Replaced, never changed in place, so that steps can share it."""
    pages: dict[int, Inventory] = field(default_factory=dict)
    tools: dict[int, ToolList] = field(default_factory=dict)
    """By tab. Replaced like `tabs`."""
    logs: defaultdict[int, deque[LogEntry]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=MAX_LOG))
    )
    steps: dict[int, StepRecord] = field(default_factory=dict)
    cards: dict[str, Card] = field(default_factory=dict)
    """Those that wait, oldest first."""

    def apply(self, event: Event) -> None:
        match event:
            case events.TabsChanged():
                self._change_tabs(event)
            case events.PagePatched():
                self.pages.setdefault(event.tab_id, Inventory()).apply(event.patch)
            case events.ToolsListed():
                listed = self.tools.get(event.tab_id, ToolList()).after(event)
                self.tools = self.tools | {event.tab_id: listed}
            case events.PlanChanged() | events.ChangeSent() | events.ChangeAnswered():
                self._follow_job(event)
            case events.Logged():
                self.logs[event.tab_id].extend(event.entries)
            case _ if isinstance(event, StepEvent):
                self._advance_step(event)
            case _:
                self._change_session(event)

    def _follow_job(self, event: Event) -> None:
        match event:
            case events.PlanChanged():
                earlier = self.plans.get(event.agent)
                rows = earlier.rows if earlier and earlier.step == event.step else {}
                rows.update(event.rows)
                self.plans[event.agent] = event.model_copy(update={"rows": rows})
            case events.ChangeSent():
                self.receipt[event.number] = ReceiptEntry(event)
            case events.ChangeAnswered() if event.is_unsent:
                self.receipt.pop(event.number, None)
            case events.ChangeAnswered() if event.number in self.receipt:
                self.receipt[event.number].answered = event

    def _change_session(self, event: Event) -> None:
        match event:
            case events.SessionStarted():
                self.recording, self.mode = event.recording, event.mode
            case events.LinkChanged():
                self.links[event.link] = event
            case events.ModeChanged():
                self.mode = event.mode
            case events.PauseChanged():
                self.paused = event.paused
            case events.PolicyChanged():
                self.policy = event
            case events.GrantsChanged():
                self.grants = event.grants
            case events.AgentJoined():
                self.agents.append(event.agent)
            case events.AgentChanged():
                (self.cut_off.add if event.cut_off else self.cut_off.discard)(event.agent)

    def _change_tabs(self, event: events.TabsChanged) -> None:
        self.tabs = self.tabs | {tab.id: tab for tab in event.changed}
        self.tools = dict(self.tools) if event.removed else self.tools
        for tab_id in event.removed:
            for table in (self.tabs, self.tools, self.pages, self.logs):
                table.pop(tab_id, None)

    def _advance_step(self, event: StepEvent) -> None:
        number = event.step
        if isinstance(event, events.StepPlanned) and number not in self.steps:
            self.steps[number] = StepRecord(number, event.at, event.agent, event.tool, event.intent, 0, {})
        step = self.steps[number]
        step.fetch()
        step.seq, step.tabs, step.tools = event.seq, self.tabs, self.tools
        match event:
            case events.StepPlanned():
                step.intent = event.intent
            case events.CardOpened():
                self.cards[event.card.id] = step.card = event.card
                step.decision = None
            case events.CardClosed():
                self.cards.pop(event.card_id, None)
                step.decision, step.note = event.outcome, event.note
            case events.StepDispatched():
                step.allowed_by = event.allowed_by
            case events.StepFinished():
                step.result = event
            case _:
                assert_never(event)


def fold(history: Iterable[Event]) -> SessionState:
    state = SessionState()
    for event in history:
        state.apply(event)
    return state
