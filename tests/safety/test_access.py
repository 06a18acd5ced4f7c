"""Who reaches which route of a bridge that the tests started."""

import json

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tabwarden.browser.pairing import EXTENSION_ORIGIN
from tests.support.waiting import eventually


def status(bridge, method, path, key=None, **headers):
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    with httpx2.Client(trust_env=False, verify=False) as http:
        return http.request(method, bridge.url + path, headers=headers).status_code


def socket_to(bridge, path, **options):
    return connect(bridge.url.replace("http", "ws", 1) + path, proxy=None, **options)


def turned_away(bridge):
    """The frame with which the bridge closes on an extension that does not know the secret."""
    with socket_to(bridge, "/extension", origin=EXTENSION_ORIGIN) as socket:
        socket.send(json.dumps({"nonce": "1", "version": "0.1.0"}))
        socket.recv()
        socket.send(json.dumps({"proof": "wrong"}))
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv()
    return closed.value.rcvd


def link_changes(bridge):
    return [event for event in bridge.events() if event.kind == "link_changed"]


def test_operator_routes_need_the_operators_key(bridge, routes):
    operator_routes = [
        (min(route.methods), route.path_format.format_map(dict.fromkeys(route.param_convertors, 1)))
        for route in routes
        if route.path != "/api/tools/{name}"
    ]
    assert ("GET", "/api/approvals") in operator_routes
    for method, path in operator_routes:
        answers = [status(bridge, method, path, key) for key in (None, "wrong", bridge.agent_key)]
        assert answers == [401, 401, 403], path
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(bridge, "/api/events", additional_headers={"Authorization": f"Bearer {bridge.agent_key}"})


def test_an_agent_cannot_approve_its_own_card(bridge, agent, operator, site, visit):
    visit("<form method=post><button>Pay</button></form>")
    operator.set_mode("ask")
    agent.ask("act", action="click", ref="button")
    card = operator.card()
    answer = httpx2.post(
        f"{bridge.url}/api/approvals/{card['id']}",
        json={"decision": "approve"},
        headers={"Authorization": f"Bearer {bridge.agent_key}"},
        trust_env=False,
    )
    assert (answer.status_code, operator.card(), site.writes) == (403, card, [])


@pytest.mark.parametrize("path", ["/mcp", "/api/tools/guide"])
def test_agent_routes_need_a_key_and_the_bridges_own_name(bridge, site, path):
    assert status(bridge, "POST", path) == 401
    for header in ({"Origin": site.origin}, {"Origin": "null"}, {"Host": "shop.example"}):
        assert status(bridge, "POST", path, bridge.agent_key, **header) == 403


def test_an_extension_without_the_secret_does_not_replace_the_real_one(bridge, agent, visit):
    visit("<button>Still here</button>")
    before = eventually(lambda: link_changes(bridge))
    assert turned_away(bridge).code == 4001
    assert agent.find("still here").matched == 1
    assert link_changes(bridge) == before
