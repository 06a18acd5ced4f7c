"""A long body is read aside. Other tabs go on meanwhile, and its own tab keeps its order."""

import asyncio
import json

import pytest

from tabwarden.browser.link import Link
from tabwarden.protocol.commands import LoadedBy
from tabwarden.protocol.events import Disconnected, Greeting
from tests.support.waiting import eventually

GREETING = Greeting(browser="Chromium", platform="linux", run="r", profile="p", dialogs=[], tabs=[])


@pytest.mark.parametrize("ending", ["read", "link lost"])
def test_only_what_follows_from_its_own_tab_waits(ending):
    async def play():
        handled, sent = [], asyncio.Queue()
        link = Link(0, lambda event: handled.append(getattr(event, "tab_id", type(event))))
        link.up(sent.put, GREETING)
        handled.clear()
        asked = {tab: asyncio.create_task(link.send(LoadedBy(tab_id=tab))) for tab in (1, 2)}
        link.hold_back(1, reading := asyncio.Future(), lambda: handled.append("the write"))
        for tab in asked:
            link.receive(json.dumps({"event": "dirty", "tabId": tab}))
            link.receive(json.dumps({"id": json.loads(await sent.get())["id"], "result": None}))
        await asked[2]
        assert (handled, asked[1].done()) == ([2], False)

        if ending == "link lost":
            link.down()
        reading.set_result(None)
        await asked[1]
        assert handled == [2, "the write", 1, *[Disconnected] * (ending == "link lost")]

    asyncio.run(play())


def test_it_waits_for_its_card_ahead_of_the_next_write(visit, agent, operator, site):
    visit("""<script>import json; items = json.dumps([{"id": n, "name": f"Item {n}"} for n in range(5000)])</script>
      <button onclick="fetch('/state', 'PUT', items); post('/next')">Go</button>""")
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="button")
    cards = eventually(lambda: len(cards := operator.approvals()) == 2 and cards)
    first, second = sorted(cards, key=lambda card: card["step"])
    assert ("/state" in first["subject"], "Item 4999" in first["summary"], site.writes) == (True, True, [])
    operator.approve(first["id"])
    operator.deny(second["id"])
    agent.wait(ticket)
    assert [len(json.loads(write.body)) for write in site.writes] == [5000]
