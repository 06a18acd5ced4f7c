"""A command that waits for the link is not given to an extension that has forgotten its tab's holds."""

import asyncio
from contextlib import closing

import pytest

from tabwarden.browser.connection import Connection
from tabwarden.browser.documents import RefNumbers
from tabwarden.browser.tabs import Browser
from tabwarden.errors import Refused
from tabwarden.protocol.commands import Settle
from tabwarden.protocol.events import Greeting, TabInfo
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder


async def test_a_command_from_before_a_restart_is_not_sent(tmp_path):
    connection, sent = Connection(), []

    async def transmit(message):
        sent.append(message)

    def connect(run):
        tabs = [TabInfo(id=1, window_id=1, index=0, url="about:blank")]
        connection.first.up(
            transmit, Greeting(browser="Any", platform="linux", run=run, tabs=tabs, dialogs=[])
        )

    with closing(Recorder(Journal.create(tmp_path / "session.sqlite"))) as recorder:
        browser = Browser(connection, recorder, RefNumbers(tmp_path / "refs.json"))
        connect("one")
        mirror = browser.attach(1, "agent")
        connection.first.down()
        sending = asyncio.create_task(mirror.send(Settle()))
        await asyncio.sleep(0)
        connect("two")
        with pytest.raises(Refused):
            await sending
    assert sent == []
