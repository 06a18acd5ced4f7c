"""The link's own logic, by scripted exchanges."""

import asyncio
import json

import pytest

from tabwarden.browser.connection import Connection
from tabwarden.errors import BrowserFailed
from tabwarden.protocol.commands import DebuggerProblem, Ping
from tabwarden.protocol.events import Connected, Disconnected, Greeting, TabClosed, ToolsReported, WriteHeld

GREETING = Greeting(browser="Chromium", platform="linux", run="1", tabs=[], dialogs=[])


@pytest.mark.parametrize("answer", [{"result": 1}, {"fault": {"code": "no_tab", "message": "Closed."}}])
async def test_a_request_that_is_cancelled_as_its_answer_arrives_stays_cancelled(answer):
    link, sent = Connection().first, asyncio.Queue()
    link.up(sent.put, GREETING)
    asking = asyncio.create_task(link.send(Ping()))
    request = json.loads(await sent.get())

    link.receive(json.dumps({"id": request["id"], **answer}))
    asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking


def heard(kind, *messages):
    connection, events = Connection(), []
    connection.on(kind, events.append)
    for message in messages:
        connection.first.receive(json.dumps(message))
    return events


async def test_an_answer_of_the_wrong_type_is_the_browsers_failure():
    link = Connection().first

    async def answer(text):
        request = json.loads(text)
        assert (request["op"], request["args"]) == ("debuggerProblem", {"tabId": 7})
        link.receive(json.dumps({"id": request["id"], "result": ["no", "text"]}))

    link.up(answer, GREETING)
    with pytest.raises(BrowserFailed):
        await link.send(DebuggerProblem(tab_id=7))


@pytest.mark.parametrize("kind", [Connected, Disconnected, TabClosed])
def test_the_extension_cannot_send_the_bridges_own_events(kind):
    names = ["up", "down", "connected", "disconnected", "tabClosed", kind.__name__]
    assert heard(kind, *({"event": name, "tabId": 7, "greeting": GREETING.to_json()} for name in names)) == []


def test_an_event_that_lacks_a_field_is_dropped_and_the_next_is_heard():
    write = {"event": "write", "tabId": 7, "method": "POST", "url": "http://shop.test/", "resource": "XHR"}
    assert [event.id for event in heard(WriteHeld, write, write | {"id": "second"})] == ["second"]


def test_a_forged_list_of_tools_arrives_empty_so_that_the_earlier_tools_go():
    report = {"event": "tools", "tabId": 7, "acting": False, "origin": "http://shop.test", "mechanism": {}}
    [event] = heard(ToolsReported, report | {"frames": [{"tools": "forged"}]})
    assert (event.tab_id, event.frames, event.mechanism.kind) == (7, [], "polyfill")
    assert event.mechanism.problem
