from types import SimpleNamespace

import pytest

from tabwarden import rates
from tabwarden.calls.dialogs import DialogListener
from tabwarden.calls.hub import Hub
from tabwarden.calls.writes import WriteListener
from tabwarden.home import Home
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
async def hub(tmp_path, clock):
    """A bridge's parts, with no server and no browser."""
    recorder = Recorder(Journal.create(tmp_path / "session.sqlite"))
    hub = Hub(Home.at(tmp_path), Settings(mode="ask"), recorder, 1, {})
    DialogListener(hub)
    WriteListener(hub)
    yield hub
    hub.link.down()
    await hub.close()
    recorder.close()
