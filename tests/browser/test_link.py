"""The link's own logic, by scripted exchanges."""

import asyncio
import json

import pytest

from tabwarden.browser.connection import Connection
from tabwarden.protocol.commands import Ping
from tabwarden.protocol.events import Greeting

GREETING = Greeting(browser="Chromium", platform="linux", run="1", tabs=[], dialogs=[])


@pytest.mark.parametrize("answer", [{"result": 1}, {"fault": {"code": "no_tab", "message": "Closed."}}])
async def test_a_request_that_is_cancelled_as_its_answer_arrives_stays_cancelled(answer):
    link, sent = Connection(), asyncio.Queue()
    link.up(sent.put, GREETING)
    asking = asyncio.create_task(link.send(Ping()))
    request = json.loads(await sent.get())

    link.receive(json.dumps({"id": request["id"], **answer}))
    asking.cancel()

    with pytest.raises(asyncio.CancelledError):
        await asking
