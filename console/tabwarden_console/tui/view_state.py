"""What the operator is looking at: which moment, which tab, which element and which card."""

from array import array
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, field

from tabwarden.errors import TabwardenError
from tabwarden.page.element import parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.policy.cards import Card
from tabwarden.policy.modes import Mode
from tabwarden.protocol.events import LogEntry
from tabwarden.replay.progress import ReplayProgress
from tabwarden.routines.requests import LessonState
from tabwarden.session import events
from tabwarden.session.events import OPERATOR, CardClosed, Event, PagePatched, StepFinished, Tab
from tabwarden.session.recording import Recording
from tabwarden.session.shelf import Shelf
from tabwarden.session.state import SessionState, StepRecord, ToolList
from tabwarden_console.tui.sources import SourceStatus


@dataclass
class History:
    """What the session's state forgets, and looking back needs: earlier modes, and all of a step's cards."""

    recording: Recording | None = None
    """Where a step's events are read from, when they did not come one by one."""
    shelf: Shelf = field(default_factory=Shelf)
    _card_events: dict[int, int] = field(default_factory=dict)
    """By step: their place on the shelf."""
    _modes: list[tuple[int, Mode]] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        match event:
            case events.CardOpened():
                self._keep(event.card.step, event)
            case events.CardClosed():
                self._keep(event.step, event)
            case events.SessionStarted() | events.ModeChanged():
                self._modes.append((event.seq, event.mode))

    def _keep(self, step_id: int, event: Event) -> None:
        self._card_events[step_id] = self.shelf.put([*self._kept(step_id), event])

    def _kept(self, step_id: int) -> list[Event]:
        return [] if (place := self._card_events.get(step_id)) is None else list(self.shelf.get(place))

    def mode_at(self, seq: int) -> Mode | None:
        before = bisect_right(self._modes, seq, key=lambda change: change[0])
        return self._modes[before - 1][1] if before else None

    def cards_of(self, step_id: int) -> list[tuple[Card, CardClosed | None]]:
        """Each with what became of it. One step may have asked several times."""
        own = self._kept(step_id)
        # A damaged step says so in its result.
        with suppress(TabwardenError):
            own = self.recording.events_of(step_id) if self.recording else own
        closings = {event.card_id: event for event in own if isinstance(event, CardClosed)}
        return [(e.card, closings.get(e.card.id)) for e in own if isinstance(e, events.CardOpened)]


@dataclass(frozen=True)
class _PastPage:
    tab_id: int
    seqs: range
    """The events during which it looked like this."""
    page: Inventory
    made_of: list[int]
    """The seqs of its patches."""


def _only_looked(step: StepRecord) -> bool:
    """A write that was let through changes no page either. What the operator asks for, they want to see."""
    result, call_class = step.result, step.intent.call_class
    if not result or step.agent == OPERATOR or (result.diff and result.diff.mutated):
        return False
    return call_class in ("free", "read") or (call_class == "write" and not result.reply.is_error)


@dataclass
class ViewState:
    recorded: bool = False
    """It comes from a file, so there is no present: only the last step so far."""
    state: SessionState = field(default_factory=SessionState)
    history: History = field(default_factory=History)
    link: SourceStatus = SourceStatus.CONNECTING
    past: StepRecord | None = None
    """The step chosen in the timeline. None is live."""
    picked_tab: int | None = None
    """None follows the agent, as does `picked_element`."""
    picked_element: int | None = None
    picked_card: str | None = None
    last_finished: StepRecord | None = None
    last_change: StepRecord | None = None
    """The last finished step that was more than an agent's look at the page."""
    replay: ReplayProgress | None = None
    lesson: LessonState | None = None
    """The routine that is being taught."""
    growing: bool = False
    damage: str | None = None
    playing: bool = False
    speed: float = 1
    revision: int = 0
    """Goes up with every event but a page's, so that panes can tell when to rebuild."""
    _patch_seqs: "dict[int, array[int]]" = field(default_factory=dict)
    """When each tab's page last changed before a step, and since, as far back as the source has told."""
    _last_step_seq: int = 0
    _recalled: _PastPage | None = None

    def start(self, past: list[Event]) -> None:
        self.state, self.link, self._patch_seqs = SessionState(), SourceStatus.UP, {}
        self.last_finished = self.last_change = self._recalled = self.picked_card = None
        self.history, self.replay = History(), None
        self._last_step_seq = 0
        self.revision += 1
        for event in past:
            self.apply(event)
        self.go_live()

    def take_in(self, recording: Recording) -> None:
        """A recording opens at its first step, and keeps its place as it grows."""
        steps, opening = recording.state.steps, self.history.recording is None
        self.state, self.link, self.history = recording.state, SourceStatus.UP, History(recording)
        for event in recording.session_events:
            self.history.apply(event)
        self.past = next(iter(steps.values()), None) if opening else self.past and steps[self.past.id]
        self.revision += 1

    def apply(self, event: Event) -> None:
        self.state.apply(event)
        self.history.apply(event)
        if isinstance(event, PagePatched):
            changes = self._patch_seqs.setdefault(event.tab_id, array("Q"))
            if changes and changes[-1] > self._last_step_seq:
                changes.pop()
            changes.append(event.seq)
            return
        if isinstance(event, events.StepEvent):
            self._last_step_seq = event.seq
        self.revision += 1
        if isinstance(event, StepFinished):
            self.last_finished = self.state.steps[event.step]
            self.history.shelf.add(self.last_finished)
            if not _only_looked(self.last_finished):
                self.last_change = self.last_finished

    def go_live(self) -> None:
        self.go_to(None)

    def go_to(self, step: StepRecord | None) -> None:
        self.past, self.picked_tab, self.picked_element = step, None, None

    @property
    def following(self) -> bool:
        return self.past is None and self.picked_tab is None and self.picked_element is None

    @property
    def bulk(self) -> int:
        """Roughly how much it holds in memory, in elements."""
        pages = [*self.state.pages.values(), *([self._recalled.page] if self._recalled else [])]
        return sum(map(len, pages)) + sum(not step.is_on_disk for step in self.state.steps.values()) // 4

    @property
    def ended(self) -> bool:
        return self.recorded and not self.growing

    @property
    def mode(self) -> Mode:
        return (self.past and self.history.mode_at(self.past.seq)) or self.state.mode

    @property
    def agents(self) -> list[str]:
        return [agent for agent in dict.fromkeys(self.state.agents) if agent != OPERATOR]

    @property
    def plans(self) -> list[events.PlanChanged]:
        """Those in force."""
        return [plan for plan in self.state.plans.values() if not plan.ended]

    @property
    def cards(self) -> list[Card]:
        """With the link down, nobody knows what still waits."""
        return list(self.state.cards.values()) if self.link is SourceStatus.UP else []

    @property
    def card(self) -> Card | None:
        cards = self.cards
        return next((card for card in cards if card.id == self.picked_card), cards[0] if cards else None)

    @property
    def step(self) -> StepRecord | None:
        """The step whose result is on show."""
        return self.earlier or self.last_finished

    @property
    def changing_step(self) -> StepRecord | None:
        """The step whose diff is on show."""
        return self.earlier or self.last_change or self.last_finished

    @property
    def leading_step(self) -> StepRecord | None:
        if self.past:
            return self.past
        if card := self.card:
            return self.state.steps[card.step]
        return next(reversed(self.state.steps.values()), None)

    @property
    def earlier(self) -> StepRecord | None:
        """The step as of which everything is shown, unless that is the present."""
        return self.leading_step if self.recorded else self.past

    @property
    def tabs(self) -> dict[int, Tab]:
        return self.earlier.tabs if self.earlier else self.state.tabs

    @property
    def tab(self) -> Tab | None:
        tabs = self.tabs
        steps = (self.leading_step, self.step)
        for tab_id in (self.picked_tab, *(step.tab_id for step in steps if step)):
            if tab_id is not None and tab_id in tabs:
                return tabs[tab_id]
        return max(tabs.values(), key=lambda tab: (bool(tab.holder), tab.active), default=None)

    @property
    def tools(self) -> ToolList | None:
        tab = self.tab
        return (self.earlier or self.state).tools.get(tab.id) if tab and tab.holder else None

    @property
    def target(self) -> int | None:
        """The element that the leading step is about, if it is in the tab on show."""
        step, tab = self.leading_step, self.tab
        if not step or not tab or step.tab_id != tab.id:
            return None
        hits = step.result.reply.hits if step.result and step.tool == "find" else None
        hit = step.intent.target or (hits[0] if hits else None)
        return parse_ref(hit.ref) if hit else None

    @property
    def _moment(self) -> tuple[int, int] | None:
        """The tab and event at which the page is wanted, unless the live page is that page."""
        tab, step = self.tab, self.earlier
        if not step or not tab or not tab.holder:
            return None
        changes = self._patch_seqs.get(tab.id, ())
        before = bisect_right(changes, step.seq)
        if before == len(changes) and tab.id in self.state.pages:
            return None
        return tab.id, changes[before - 1] if before else step.seq

    @property
    def page_to_recall(self) -> tuple[int, int] | None:
        """The past page that must be fetched before `page` can give it."""
        moment, kept = self._moment, self._recalled
        return None if moment and kept and kept.tab_id == moment[0] and moment[1] in kept.seqs else moment

    def recall(self, tab_id: int, seq: int, patches: list[PagePatched]) -> None:
        """Going forward, the page on show is only patched, so the panes keep what they know of it."""
        kept, made_of = self._recalled, [event.seq for event in patches]
        goes_on = kept and kept.tab_id == tab_id and made_of[: len(kept.made_of)] == kept.made_of
        page, known = (kept.page, len(kept.made_of)) if kept and goes_on else (Inventory(), 0)
        for event in patches[known:]:
            page.apply(event.patch)
        self._recalled = _PastPage(tab_id, range(made_of[-1] if patches else seq, seq + 1), page, made_of)

    @property
    def page(self) -> Inventory | None:
        tab = self.tab
        if not tab or not tab.holder or self.page_to_recall:
            return None
        page = self._recalled.page if self._recalled and self._moment else self.state.pages.get(tab.id)
        return page if page and page.top else None

    @property
    def log(self) -> list[LogEntry]:
        tab = self.tab
        if tab and self.earlier and self.history.recording:
            with suppress(TabwardenError):
                return self.history.recording.log_at(tab.id, self.earlier.seq)
        entries = self.state.logs.get(tab.id, ()) if tab else ()
        if not self.past:
            return list(entries)
        until = self.past.result.at if self.past.result else self.past.at
        return [entry for entry in entries if entry.at <= until]
