"""What a web page can reach of a bridge that the tests started."""

import json

import pytest

from tests.safety.test_access import link_changes

pytestmark = pytest.mark.safety


def test_a_web_page_cannot_open_the_bridges_sockets(bridge, agent, site, visit):
    visit("<button>Still here</button>")
    before = link_changes(bridge)
    paths = ["/extension", "/api/events"]
    outcomes = site.evaluate(f"""Promise.all({json.dumps(paths)}.map((path) => new Promise((done) => {{
        const socket = new WebSocket("{bridge.url.replace("http", "ws", 1)}" + path);
        socket.onopen = () => done("opened");
        socket.onerror = () => done("refused");
    }})))""")
    assert outcomes == ["refused", "refused"]
    assert agent.find("still here").matched == 1
    assert link_changes(bridge) == before
