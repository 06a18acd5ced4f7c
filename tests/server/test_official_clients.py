import asyncio
import json

import httpx2
import pytest

from tabwarden.client.http import http_options
from tabwarden.client.transport import Endpoint
from tabwarden.server import mcp_http
from tests.support.demo_task import WAYS, do_demo_task


@pytest.mark.parametrize("way", WAYS, ids="-".join)
async def test_an_official_client_completes_the_demo_task(bridge, operator, way):
    operator.set_mode("ask")
    await do_demo_task(bridge, *way)


@pytest.mark.usefixtures("fake")
def test_a_call_that_waits_for_the_operator_is_not_silent(bridge, operator, monkeypatch):
    assert mcp_http.BEAT_SECONDS < 5, "An httpx client gives up after that"
    monkeypatch.setattr(mcp_http, "BEAT_SECONDS", 0.05)
    version, scope = "2026-07-28", "io.modelcontextprotocol"
    headers = {"Mcp-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": "ask"}
    meta = {f"{scope}/protocolVersion": version, f"{scope}/clientCapabilities": {}}
    params = {"name": "ask", "arguments": {"question": "Which colour?"}, "_meta": meta}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with (
        httpx2.Client(**http_options(Endpoint(bridge.url, bridge.agent_key))) as http,
        http.stream("POST", "/mcp", json=request, headers=headers) as response,
    ):
        lines = response.iter_lines()
        assert next(lines) == ": waiting"
        operator.approve(operator.card()["id"], value="Teal")
        [answer] = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
    assert "Teal" in answer["result"]["content"][0]["text"]


def start(content_type, status=200):
    return {"type": "http.response.start", "status": status, "headers": [(b"content-type", content_type)]}


def body(content, **more):
    return {"type": "http.response.body", "body": content, **more}


JSON = [start(b"application/json"), body(b'{"id"', more_body=True), body(b":1}")]
STREAM = [start(b"text/event-stream"), body(b'event: message\ndata: {"id":1}\n\n')]


@pytest.mark.parametrize(
    ("before", "after"), [([], JSON), ([], STREAM), (STREAM[:1], STREAM[1:])], ids=["json", "late", "stream"]
)
async def test_a_slow_answer_is_one_stream_with_comments_before_it(monkeypatch, before, after):
    monkeypatch.setattr(mcp_http, "BEAT_SECONDS", 0)
    sent = asyncio.Queue()
    response = mcp_http.Heartbeat(sent.put)
    for message in before:
        await response.send(message)
    beating = asyncio.create_task(response.beat())
    head, comment = await sent.get(), await sent.get()
    for message in after:
        await response.send(message)
    await asyncio.sleep(0)
    beating.cancel()

    *comments, last = comment, *(sent.get_nowait() for _ in range(sent.qsize()))
    assert (head["status"], dict(head["headers"])[b"content-type"]) == (200, b"text/event-stream")
    assert all(message["body"].startswith(b":") and message["more_body"] for message in comments)
    assert last == STREAM[1]


async def test_a_prompt_answer_is_left_as_it_is():
    sent = asyncio.Queue()
    response, refusal = mcp_http.Heartbeat(sent.put), [start(b"application/json", 400), body(b"{}")]
    for message in refusal:
        await response.send(message)
    assert [sent.get_nowait() for _ in range(sent.qsize())] == refusal
