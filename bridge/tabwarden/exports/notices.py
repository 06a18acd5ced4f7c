"""What changed between steps that bears on them: the mode, a pause, the rules, grants and the link."""

from collections.abc import Iterator
from typing import NamedTuple

from tabwarden.exports.excerpt import Excerpt
from tabwarden.session import events
from tabwarden.session.events import Event
from tabwarden.session.state import SessionState
from tabwarden.text import count

_LINK = {"lost": "The link to the browser ended", "stopped": "The extension's stop button was pressed"}


class Notice(NamedTuple):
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
            yield _LINK.get(event.state, f"{event.browser} connected")
        case events.PolicyChanged() if event.problem:
            yield f"policy.toml is broken, so every call is denied: {event.problem}"
        case events.PolicyChanged() if event.rules or before.policy:
            yield "; ".join([f"{count(len(event.rules), 'rule')} in force", *event.rules])
        case events.GrantsChanged():
            yield from (f"Granted: {new.permission.text}" for new in event.grants if new not in before.grants)
            yield from (f"Revoked: {old.permission.text}" for old in before.grants if old not in event.grants)


def notices_in(excerpt: Excerpt) -> list[Notice]:
    """A part of a session begins with the mode that it was in."""
    first, last = excerpt.rows[0], excerpt.rows[-1]
    state, notices = SessionState(), []
    for event in excerpt.recording.standing:
        if event.seq <= first.seq:
            state.apply(event)
            notices = [Notice(0, first.at, f"The mode is {state.mode}")]
        elif event.seq <= last.seq:
            notices += [Notice(event.seq, event.at, text) for text in _told(event, state)]
            state.apply(event)
    return notices
