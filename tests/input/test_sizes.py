"""Requests and arguments at each limit of size or nesting, and just past it, sent to a running bridge."""

import json
from importlib.metadata import version

import httpx2
import pytest
from mcp import MCPError
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tabwarden.browser import pairing
from tabwarden.calls.arguments import MAX_ARGUMENT
from tabwarden.client.http import http_options
from tabwarden.client.transport import Endpoint
from tabwarden.home import Home
from tabwarden.json_values import MAX_DEPTH
from tabwarden.server.requests import MAX_BODY, MAX_NESTING
from tabwarden.tools.act.arguments import MAX_STEPS
from tabwarden.tools.debug.arguments import MAX_SCRIPT
from tests.support.bridge import RunningBridge
from tests.support.mcp_clients import in_python, text_of
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """It has no browser, so a call that is let in is refused for that."""
    with RunningBridge(tmp_path_factory.mktemp("home"), "--mode", "auto") as alone:
        yield alone


def post(bridge, body):
    with httpx2.Client(**http_options(Endpoint(bridge.url, bridge.agent_key))) as http:
        return http.post("/api/tools/guide", content=body)


def nest(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    ("tool", "limit", "sized"),
    [
        ("act", MAX_ARGUMENT, lambda size: {"action": "type", "text": "é" * size}),
        ("act", MAX_ARGUMENT, lambda size: {"action": "form", "ref": "e1", "value": "x" * size}),
        ("wait", MAX_ARGUMENT, lambda size: {"text": "x" * size}),
        ("page_tools", MAX_ARGUMENT, lambda n: {"action": "call", "name": "a", "input": {"": "x" * (n - 7)}}),
        ("evaluate", MAX_SCRIPT, lambda size: {"script": "1" * size}),
        ("act", MAX_STEPS, lambda size: {"steps": [{"action": "scroll"}] * size}),
        ("type_text", MAX_STEPS, lambda size: {"fields": [{"ref": "e1", "text": "a"}] * size}),
        ("main_world", MAX_DEPTH, lambda size: {"func": "f", "args": json.loads(nest(size))}),
    ],
)
def test_arguments(alone, tool, limit, sized):
    with alone.agent() as agent:
        assert agent.call(tool, sized(limit)).reason == "no_browser"
        refusal = agent.call(tool, sized(limit + 1))
    assert refusal.reason == "too_large" and f" {limit:,} " in refusal.text and len(refusal.text) < 200


def test_a_body(alone):
    assert post(alone, b"\xef\xbb\xbf{}".ljust(MAX_BODY)).json()["status"] == "done"
    for body in b"{}".ljust(MAX_BODY + 1), iter([b"{}", *[b" " * MAX_BODY] * 3]):
        refusal = post(alone, body)
        assert refusal.status_code == 413 and "4 MB" in refusal.json()["error"]
    assert "200 levels" not in post(alone, f'{{"a": {nest(MAX_NESTING - 1)}}}').json()["text"]
    for depth in MAX_NESTING + 1, 10**6:
        assert "200 levels" in post(alone, f'{{"a": {nest(depth)}}}').json()["text"]


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_an_mcp_client_is_told_the_limit_and_goes_on(alone, transport):
    async with in_python(alone, transport, "sizes", "auto") as client:

        async def told(arguments):
            try:
                return text_of(await client.call_tool("wait", arguments))
            except MCPError as error:
                return str(error)

        assert "100,000 characters" in await told({"text": "x" * (MAX_BODY - 2000)})
        assert "4 MB" in await told({"text": "x" * MAX_BODY})
        assert "32 levels" in await told({"text": json.loads(nest(150))})
        assert "no_browser" in await told({"text": "Saved"})


def socket_to(bridge, path, **options):
    return connect(bridge.url.replace("http", "ws", 1) + path, proxy=None, max_size=None, **options)


def test_the_consoles_socket_takes_no_messages(alone):
    key = {"Authorization": f"Bearer {alone.operator_key}"}
    with socket_to(alone, "/api/events", additional_headers=key) as socket, pytest.raises(ConnectionClosed):
        socket.send("{}")
        while True:
            socket.recv()
    assert alone.operator.approvals() == []


def test_the_link_outlives_frames_that_mean_nothing(alone):
    secret, port = Home.at(alone.home).key("pairing"), httpx2.URL(alone.url).port
    with socket_to(alone, "/extension", origin=pairing.EXTENSION_ORIGIN) as socket:
        socket.send(json.dumps({"nonce": "1", "version": version("tabwarden"), "build": pairing.own_build()}))
        proof = pairing.proof(secret, port, "extension", ["1", json.loads(socket.recv())["nonce"]])
        greeting = {"browser": "Stand-in", "platform": "linux", "run": "1", "tabs": [], "dialogs": []}
        socket.send(json.dumps({"proof": proof} | greeting))
        tabs = json.dumps({"event": "tabs", "changed": [{"id": 7, "windowId": 1}]})
        for frame in b"\xff\x00", "", "{", "null", nest(10**5), tabs:
            socket.send(frame)
        eventually(lambda: 7 in alone.live_state().tabs)
