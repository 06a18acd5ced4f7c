from contextlib import closing
from types import SimpleNamespace

import pytest

from tabwarden import rates
from tabwarden.home import Home
from tabwarden.server.wiring import wire
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings


@pytest.fixture
def clock(monkeypatch):
    """For rates, time passes only when a test adds to `now`."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rates, "time", clock)
    return clock


@pytest.fixture
def recorder(tmp_path):
    with closing(Recorder(Journal.create(tmp_path / "session.sqlite"))) as recorder:
        yield recorder


@pytest.fixture
async def parts(tmp_path, clock, recorder):
    """A bridge's parts, with no server and no browser."""
    parts = wire(Home.at(tmp_path), Settings(mode="ask"), recorder, 1)
    yield parts
    parts.browser.connection.first.down()
    await parts.close()
