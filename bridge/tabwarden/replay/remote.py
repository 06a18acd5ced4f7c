"""Drives a bridge's replay from another process: the console, or `tabwarden replay`."""

from collections.abc import AsyncIterator

import httpx

from tabwarden.client import explaining_failures, payload_of
from tabwarden.replay.progress import ReplayCommand, ReplayProgress, ReplayRequest, StepReport

_PATH = "/api/replay"


class RemoteReplay:
    """Each method raises TabwardenError with a message for the operator."""

    def __init__(self, http: httpx.AsyncClient) -> None:
        """`http` carries the operator's key."""
        self._http = http

    async def start(self, order: ReplayRequest) -> None:
        with explaining_failures():
            payload_of(await self._http.post(_PATH, json=order.model_dump(mode="json")))

    async def command(self, command: ReplayCommand) -> None:
        with explaining_failures():
            payload_of(await self._http.post(f"{_PATH}/commands", json=command.to_json()))

    async def follow(self) -> AsyncIterator[ReplayProgress]:
        """The bridge's latest replay, whole, at each change. It waits for one, and goes on to the next."""
        version = 0
        steps: list[StepReport] = []
        while True:
            with explaining_failures():
                news = payload_of(await self._http.get(_PATH, params={"after": version}))
            if news is None:
                continue
            progress = ReplayProgress.model_validate(news["progress"])
            changed = {report.index: report for report in progress.steps}
            steps = [changed.get(index) or steps[index] for index in range(news["total"])]
            version, progress.steps = progress.version, steps
            yield progress
