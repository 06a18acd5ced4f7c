"""The steps of a recording that are to be shown or exported, each with all that was decided about it."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Card
from tabwarden.session import events
from tabwarden.session.events import CardClosed, CardOpened, Event
from tabwarden.session.journal import Journal, Row, inflate
from tabwarden.session.library import Summary, summarize
from tabwarden.session.recording import Recording
from tabwarden.session.state import ReceiptEntry, SessionState, StepRecord
from tabwarden.session.wording import verdict_of
from tabwarden.text import count, quote

_RANGE = re.compile(r"(?P<first>[0-9]{1,9})? *(?:(?P<dash>-|–|\.\.) *(?P<last>[0-9]{1,9})?)?")
_ANSWERS = {"dialog": {"approved": "accepted", "denied": "dismissed"}, "question": {"approved": "answered"}}
_LINK = {"lost": "The link to the browser ended", "stopped": "The extension's stop button was pressed"}


def parse_steps(text: str) -> range:
    match = _RANGE.fullmatch(text.strip())
    if match and (match["first"] or match["last"]):
        first = int(match["first"] or 1)
        if (last := int(match["last"] or sys.maxsize - 1) if match["dash"] else first) >= first:
            return range(first, last + 1)
    raise TabwardenError(f"{quote(text)} is no range of steps. Write 3-9, 3- (to the end), -9 or just 3.")


@dataclass(frozen=True)
class Asked:
    """A card, and what came of it."""

    card: Card
    closed: CardClosed | None

    @property
    def outcome(self) -> str:
        return self.closed.outcome if self.closed else "unanswered"

    @property
    def answer(self) -> str:
        """The outcome, in the word that suits the card."""
        return _ANSWERS.get(self.card.kind, {}).get(self.outcome, self.outcome)


@dataclass(frozen=True)
class ExcerptEntry:
    step: StepRecord
    began: int
    """Its first event."""
    asked: list[Asked]
    """One step can ask several times: for a site and then the action, or again after an edit."""
    verdict: str
    tone: str

    @classmethod
    def of(cls, recording: Recording, number: int) -> Self:
        history = recording.events_of(number)
        step = recording.fold_step(number, history)
        closings = {event.card_id: event for event in history if isinstance(event, CardClosed)}
        cards = [event.card for event in history if isinstance(event, CardOpened)]
        verdict, tone = verdict_of(step)
        if not step.result and not recording.live:
            verdict, tone = "never ran", "muted"
        asked = [Asked(card, closings.get(card.id)) for card in cards]
        return cls(step, history[0].seq, asked, verdict, tone)

    @property
    def denied_by(self) -> str | None:
        return self.step.result.denied_by if self.step.result else None

    @property
    def authority(self) -> str:
        """Who or what let it run, or stopped it."""
        step = self.step
        if self.denied_by:
            return f"denied by {self.denied_by}"
        if step.decision in ("approved", "denied"):
            edited = ", edited" if step.result and step.result.reply.edit else ""
            return f"{self.asked[-1].answer} by operator{edited}"
        if not step.allowed_by or (step.card and step.card.kind == "question"):
            return step.decision or ""
        return f"{'answered' if step.card and step.card.dialog else 'allowed'} by {step.allowed_by}"


class Excerpt:
    """Raises TabwardenError if any of it is damaged. Damage to other steps does not matter."""

    def __init__(self, path: Path, steps: range | None = None) -> None:
        self.summary: Summary = summarize(path)
        self.recording = recording = Recording(path)
        numbers = [number for number in recording.state.steps if steps is None or number in steps]
        self.entries = [ExcerptEntry.of(recording, number) for number in numbers]
        self.partial = len(self.entries) < len(recording.state.steps)
        if steps is not None and not self.entries:
            last = max(recording.state.steps, default=0)
            has = f"Its last is {last}." if last else "It has none at all."
            raise TabwardenError(f"{path} has no step in that range. {has}")
        self.rows = self._own_rows()
        for row in self.rows:
            if row.kind in ("page_patched", "logged"):
                inflate(path, row)

    def _own_rows(self) -> list[Row]:
        with closing(Journal.open(self.summary.path)) as journal:
            if not self.partial:
                return journal.rows()
            first = min(entry.began for entry in self.entries)
            last = max(entry.step.seq for entry in self.entries)
            rows = journal.rows("seq BETWEEN :first AND :last", first=first, last=last)
        numbers = {None, *(entry.step.id for entry in self.entries)}
        return [row for row in rows if row.step in numbers]

    @property
    def receipt(self) -> list[ReceiptEntry]:
        numbers = {entry.step.id for entry in self.entries}
        return [entry for entry in self.recording.state.receipt.values() if entry.sent.step in numbers]

    @property
    def steps(self) -> list[StepRecord]:
        return [entry.step for entry in self.entries]


class Notice(NamedTuple):
    """What changed between steps that bears on them: the mode, a pause, the rules, grants or the link."""

    began: int
    at: float
    text: str


def _told(event: Event, before: SessionState) -> Iterator[str]:
    match event:
        case events.ModeChanged() if event.mode != before.mode:
            yield f"The mode changed from {before.mode} to {event.mode}"
        case events.PauseChanged() if event.paused != before.paused:
            yield f"The operator {'paused' if event.paused else 'resumed'} the session"
        case events.AgentChanged():
            yield f"The operator {'cut off' if event.cut_off else 'let back in'} {event.agent}"
        case events.LinkChanged():
            which = f" ({event.profile})" if event.link or len(before.links) > 1 else ""
            yield _LINK.get(event.state, f"{event.browser} connected") + which
        case events.PolicyChanged() if event.problem:
            yield f"policy.toml is broken, so every call is denied: {event.problem}"
        case events.PolicyChanged() if event.rules or before.policy:
            yield "; ".join([f"{count(len(event.rules), 'rule')} in force", *event.rules])
        case events.GrantsChanged():
            were, are = ({grant.id: grant for grant in side.grants} for side in (before, event))
            for new in (grant for grant in event.grants if grant.id not in were):
                terms = [new.permission.text, new.agent and f"{new.agent} only", new.what_is_left(event.at)]
                yield f"Granted: {'; '.join(filter(None, terms))}"
            for old in (grant for grant in before.grants if grant.id not in are):
                has_run_out = old.uses_left == 1 or old.has_ended(event.at)
                yield f"{'Ended' if has_run_out else 'Revoked'}: {old.permission.text}"


def notices_in(excerpt: Excerpt) -> list[Notice]:
    """A part of a session begins with the mode that it was in."""
    first, last = excerpt.rows[0], excerpt.rows[-1]
    state, notices = SessionState(), []
    for event in excerpt.recording.session_events:
        if event.seq <= first.seq:
            state.apply(event)
            notices = [Notice(0, first.at, f"The mode is {state.mode}")]
        elif event.seq <= last.seq:
            notices += [Notice(event.seq, event.at, text) for text in _told(event, state)]
            state.apply(event)
    return notices
