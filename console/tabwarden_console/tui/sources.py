"""Where the console's events come from: a recording, or a running bridge (live_source.py)."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from tabwarden.errors import TabwardenError
from tabwarden.session.events import Event, PagePatched
from tabwarden.session.files import is_live
from tabwarden.session.recording import Recording

POLL_SECONDS = 0.3


class SourceStatus(Enum):
    """The console's own link to the session, as opposed to the bridge's link to the browser."""

    CONNECTING = auto()
    UP = auto()
    LOST = auto()
    REJECTED = auto()
    """A bridge answers, but not to this console's key."""
    FOREIGN = auto()
    """It sends events that this version does not know."""


@dataclass(frozen=True)
class RecordingUpdate:
    """A recording, as far as it has been written."""

    recording: Recording
    goes_on: bool


Update = list[Event] | Event | SourceStatus | RecordingUpdate | TabwardenError
"""An error says why no more of a recording can be read."""


class Source(Protocol):
    def updates(self) -> AsyncIterator[Update]:
        """The past as one list, then each event. After a broken link it starts again with the past."""

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        """The patches that add up to a tab's page as it was at an event."""


class RecordedSession:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    async def updates(self) -> AsyncIterator[Update]:
        recording, growing = self._recording, True
        yield RecordingUpdate(recording, is_live(recording.path))
        # Asked before reading, so that what a bridge wrote just as it ended is not missed.
        while growing:
            await asyncio.sleep(POLL_SECONDS)
            growing = is_live(recording.path)
            try:
                if recording.refresh() or not growing:
                    yield RecordingUpdate(recording, growing)
            except TabwardenError as error:
                yield error
                return

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        return self._recording.page_at(tab_id, seq)
