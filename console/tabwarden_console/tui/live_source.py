"""A running bridge, as the console's source of events and its controls."""

import asyncio
from collections.abc import AsyncIterator

from pydantic import ValidationError

from tabwarden.client.console import ConsoleClient
from tabwarden.client.transport import Endpoint
from tabwarden.errors import KeyRejectedError, TabwardenError
from tabwarden_console.tui.sources import SourceStatus, Update

RETRY_SECONDS = 0.5


class LiveBridge(ConsoleClient):
    def __init__(self, url: str, operator_key: str) -> None:
        super().__init__(Endpoint(url, operator_key))

    async def updates(self) -> AsyncIterator[Update]:
        while True:
            ending = SourceStatus.LOST
            try:
                async for update in self.events():
                    yield update
            except KeyRejectedError:
                ending = SourceStatus.REJECTED
            except ValidationError:
                yield SourceStatus.FOREIGN
                return
            except TabwardenError:
                pass
            yield ending
            await asyncio.sleep(RETRY_SECONDS)
