import gc
import itertools
import re
from contextlib import closing

import hypothesis
import pytest

from tabwarden.home import Home
from tabwarden.server.wiring import wire
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.settings import Settings
from tests.support.bridge import LocalBridge, RunningBridge
from tests.support.fake_browser import FakeBrowser
from tests.support.replays import Replays
from tests.support.site import Site
from tests.support.xvfb import virtual_display

pytest_plugins = ["tests.support.django_admin", "tests.support.selection"]

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
hypothesis.settings.load_profile("seeded")

_numbers = itertools.count(1)

# At Python's own thresholds, a third of the console's tests' time goes to looking for garbage.
gc.set_threshold(500_000, 5, 5)


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    """Pytest looks for garbage five times as it ends. Only the first look has anything to find."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="module")
def shared_bridge(chromium, tmp_path_factory):
    """One for each module, so that no test depends on how long a history other files have left."""
    with RunningBridge(tmp_path_factory.mktemp("home"), "--launch", "--headless", "--mode", "auto") as bridge:
        yield bridge


@pytest.fixture(scope="module")
def display():
    with virtual_display() as display:
        yield display


@pytest.fixture
def real_bridge(shared_bridge):
    """It must end the test with no error in its log."""
    logged = shared_bridge.log.stat().st_size
    yield shared_bridge
    shared_bridge.reset()
    assert not re.search(r"ERROR|Traceback", shared_bridge.log.read_text()[logged:])


@pytest.fixture
def bridge_settings():
    """Of the bridge behind `fake`. Change them with `parametrize("bridge_settings", [{...}])`."""
    return {}


@pytest.fixture
def local_bridge(tmp_path_factory, bridge_settings):
    """A new bridge in this process, with no browser. It must end the test with no error in its log."""
    bridge = LocalBridge(tmp_path_factory.mktemp("home"), **{"mode": "auto"} | bridge_settings)
    yield bridge
    bridge.stop(wait=False)
    assert bridge.errors == []


@pytest.fixture
def fake(local_bridge):
    """The fake browser. In a test that uses it, it takes Chromium's place in all the fixtures below."""
    with FakeBrowser(local_bridge) as browser:
        yield browser


@pytest.fixture
def bridge(request):
    """A bridge in auto mode, with a browser."""
    if "fake" not in request.fixturenames:
        return request.getfixturevalue("real_bridge")
    request.getfixturevalue("fake")
    return request.getfixturevalue("local_bridge")


@pytest.fixture
def agent(bridge):
    with bridge.agent(f"agent-{next(_numbers)}") as agent:
        yield agent


@pytest.fixture
def operator(bridge):
    return bridge.operator


@pytest.fixture
def site(request):
    if "fake" in request.fixturenames:
        yield request.getfixturevalue("fake").site
    else:
        with Site() as site:
            yield site


@pytest.fixture
def set_policy(bridge):
    """Saves policy.toml and, as its author would, confirms the edit."""

    def save(text):
        (bridge.home / "policy.toml").write_text(text)
        # Any ruling reads the file first.
        bridge.as_operator("tabs")
        for card in bridge.operator.approvals():
            if card["tool"] == "policy.toml":
                bridge.operator.approve(card["id"])

    yield save
    save("")


@pytest.fixture
async def routes(tmp_path):
    """Every HTTP route of a bridge's API."""
    with closing(Recorder(Journal.create(tmp_path / "session.sqlite"))) as recorder:
        parts = wire(Home.at(tmp_path), Settings(), recorder, 1)
        await parts.close()
    return [route for route in parts.routes if hasattr(route, "methods")]


@pytest.fixture
def upload_folder(tmp_path):
    return tmp_path


@pytest.fixture
def visit(agent, site):
    """Serves some HTML and has the agent browse to it."""
    return lambda html, path=None: agent.browse(site.page(html, path))


@pytest.fixture
def replays(bridge):
    replays = Replays(bridge)
    yield replays
    replays.stop()
