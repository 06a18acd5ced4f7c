"""Polling tries at once, pauses between attempts, and has one last look when the time is up."""

import asyncio
from types import SimpleNamespace

import pytest

from tabwarden import polling


@pytest.mark.parametrize(("seconds", "times"), [(0, [0]), (4, [0, 2, 4]), (5, [0, 2, 4, 6])])
def test_when_the_attempts_come(monkeypatch, seconds, times):
    pauses = []

    async def pause(seconds):
        pauses.append(seconds)

    async def async_times():
        return [sum(pauses) async for _ in polling.async_attempts(seconds, 2)]

    monkeypatch.setattr(polling, "time", SimpleNamespace(monotonic=lambda: sum(pauses), sleep=pauses.append))
    monkeypatch.setattr(asyncio, "sleep", pause)
    assert [sum(pauses) for _ in polling.attempts(seconds, 2)] == times
    pauses.clear()
    assert asyncio.run(async_times()) == times
