"""A recording on disk, as the console's source. It needs no bridge and no browser."""

import asyncio
from collections.abc import AsyncIterator

from tabwarden.errors import TabwardenError
from tabwarden.session.events import PagePatched
from tabwarden.session.files import is_live
from tabwarden.session.recording import Recording
from tabwarden_console.source import Damage, Growth, Update

POLL_SECONDS = 0.3


class RecordedSession:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    async def updates(self) -> AsyncIterator[Update]:
        recording, growing = self._recording, True
        yield Growth(recording, is_live(recording.path))
        # Asked before reading, so that what a bridge wrote just as it ended is not missed.
        while growing:
            await asyncio.sleep(POLL_SECONDS)
            growing = is_live(recording.path)
            try:
                if recording.refresh() or not growing:
                    yield Growth(recording, growing)
            except TabwardenError as error:
                yield Damage(str(error))
                return

    async def page_at(self, tab_id: int, seq: int) -> list[PagePatched]:
        return self._recording.page_at(tab_id, seq)
