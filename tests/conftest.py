import itertools
import re

import pytest
from hypothesis import settings

from tests.support.bridge import RunningBridge
from tests.support.site import Site
from tests.support.xvfb import virtual_display

pytest_plugins = ["tests.support.django_admin"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    """One for each module, so that no test depends on how long a history other files have left."""
    with RunningBridge(tmp_path_factory.mktemp("home"), "--launch", "--headless", "--mode", "auto") as bridge:
        yield bridge


@pytest.fixture(scope="module")
def display():
    with virtual_display() as display:
        yield display


@pytest.fixture
def bridge(shared_bridge):
    """A bridge with a real Chromium, in auto mode. It must end the test with no error in its log."""
    logged = shared_bridge.log.stat().st_size
    yield shared_bridge
    shared_bridge.reset()
    assert not re.search(r"ERROR|Traceback", shared_bridge.log.read_text()[logged:])


@pytest.fixture
def agent(bridge):
    with bridge.agent(f"agent-{next(_numbers)}") as agent:
        yield agent


@pytest.fixture
def operator(bridge):
    return bridge.operator


@pytest.fixture
def site():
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
def upload_folder(tmp_path):
    return tmp_path


@pytest.fixture
def visit(agent, site):
    """Serves some HTML and has the agent browse to it."""
    return lambda html, path=None: agent.browse(site.page(html, path))
