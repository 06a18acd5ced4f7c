"""Where the console's events come from: a running bridge, which can also be acted on, or a recording."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from tabwarden.console_models import AgentOrder, TabPicture, ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, ReplayRequest
from tabwarden.reply import Reply
from tabwarden.session.events import Event, PagePatched
from tabwarden.session.files import is_live
from tabwarden.session.recording import Recording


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


@dataclass(frozen=True)
class RecordingError:
    """Why no more of a recording can be read."""

    message: str


Update = list[Event] | Event | SourceStatus | RecordingUpdate | RecordingError


class Source(Protocol):
    def updates(self) -> AsyncIterator[Update]:
        """The past as one list, then each event. After a broken link it starts again with the past."""

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        """The patches that add up to a tab's page as it was at an event."""


class OperatorControls(Protocol):
    """A recorded session has none. Each raises TabwardenError with a message for the operator."""

    async def decide(self, card_id: str, decision: Decision) -> None: ...

    async def set_mode(self, mode: Mode) -> None: ...

    async def set_paused(self, paused: bool) -> None: ...

    async def revoke(self, grant_id: str) -> None: ...

    async def manage_agent(self, order: AgentOrder) -> None: ...

    async def tools(self) -> list[ToolInfo]: ...

    async def call(self, tool: str, arguments: dict[str, Any]) -> Reply: ...

    async def show(self, tab_id: int, ref: str | None) -> None: ...

    async def picture(self, tab_id: int, ref: str | None) -> TabPicture: ...

    async def start_replay(self, request: ReplayRequest) -> None: ...

    async def steer_replay(self, command: ReplayCommand) -> None: ...

    def follow_replay(self) -> AsyncIterator[ReplayProgress]:
        """The latest replay, whole, at each change. It is silent until there is one."""


POLL_SECONDS = 0.3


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
                yield RecordingError(str(error))
                return

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        return self._recording.page_at(tab_id, seq)
