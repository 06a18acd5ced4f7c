"""What the session's state forgets, and looking back needs: earlier modes, and all of a step's cards."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Card
from tabwarden.policy.modes import Mode
from tabwarden.session import events
from tabwarden.session.events import CardClosed, Event
from tabwarden.session.recording import Recording


@dataclass
class History:
    recording: Recording | None = None
    """Where a step's events are read from, when they did not come one by one."""
    _card_events: defaultdict[int, list[Event]] = field(default_factory=lambda: defaultdict(list))
    _modes: list[tuple[int, Mode]] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        match event:
            case events.CardOpened():
                self._card_events[event.card.step].append(event)
            case events.CardClosed():
                self._card_events[event.step].append(event)
            case events.SessionStarted() | events.ModeChanged():
                self._modes.append((event.seq, event.mode))

    def mode_at(self, seq: int) -> Mode | None:
        before = bisect_right(self._modes, seq, key=lambda change: change[0])
        return self._modes[before - 1][1] if before else None

    def cards_of(self, step_id: int) -> list[tuple[Card, CardClosed | None]]:
        """Each with what became of it. One step may have asked several times."""
        own = self._card_events.get(step_id, [])
        # A damaged step says so in its result.
        with suppress(TabwardenError):
            own = self.recording.events_of(step_id) if self.recording else own
        closings = {event.card_id: event for event in own if isinstance(event, CardClosed)}
        return [(e.card, closings.get(e.card.id)) for e in own if isinstance(e, events.CardOpened)]
