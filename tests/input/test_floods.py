"""Too many calls, agents or events: the last one within each limit is served, and the next is not."""

import asyncio
import json

import pytest

from tabwarden.browser.chatter import LOG_ENTRIES, TAB_CHANGES
from tabwarden.calls.admission import CALLS_IN_ALL, CALLS_OF_AN_AGENT, Admission
from tabwarden.calls.agents import MAX_AGENTS
from tabwarden.calls.pipeline import Pipeline
from tabwarden.calls.tickets import MAX_OPEN, MAX_OPEN_OF_AN_AGENT
from tabwarden.calls.writes import MAX_REPORTED
from tabwarden.policy.cards import Decision
from tabwarden.session.recorder import MAX_BACKLOG
from tabwarden.session.state import MAX_LOG, fold
from tabwarden.tools.registry import resolve


def from_extension(hub, event, **details):
    hub.link.receive(json.dumps({"event": event, **details}))


def name_tab(hub, title, tab_id=7):
    from_extension(hub, "tabs", changed=[{"id": tab_id, "windowId": 1, "title": title}])


def recorded(hub, kind):
    return [event for event in hub.recorder.journal.events() if event.kind == kind]


async def test_open_calls(hub):
    pipeline = Pipeline(hub, resolve)
    hub.desk.consoles = 1

    def ask(agent, number):
        return pipeline.submit(agent, "ask", {"question": f"Order {number}?"}, 0)

    first = hub.agents.named("first")
    replies = [await ask(first, number) for number in range(MAX_OPEN_OF_AN_AGENT)]
    assert f"{MAX_OPEN_OF_AN_AGENT} open calls" in (await ask(first, "more")).text
    assert (await ask(first, 0)).ticket == replies[0].ticket
    replies += [await ask(hub.agents.named(f"n{n % 9}"), n) for n in range(MAX_OPEN - MAX_OPEN_OF_AN_AGENT)]
    assert {reply.status for reply in replies} == {"pending"}
    late = await ask(hub.agents.named("late"), 0)
    assert late.reason == "busy" and f"{MAX_OPEN} open calls" in late.text
    assert (await pipeline.submit(hub.agents.operator, "guide", {}, 9)).status == "done"

    assert len(hub.desk.cards) == MAX_OPEN
    hub.desk.decide(replies[0].ticket, Decision(decision="approve", value="Yes"))
    assert (await pipeline.submit(first, "wait", {"ticket": replies[0].ticket}, 9)).value == "Yes"
    assert (await ask(first, "more")).status == "pending"


async def test_agents(hub):
    pipeline = Pipeline(hub, resolve)
    *_, last, surplus = [hub.agents.named(f"agent {number}") for number in range(MAX_AGENTS + 1)]
    events = hub.recorder.seq
    refusal = await pipeline.submit(surplus, "guide", {}, 9)
    assert refusal.reason == "busy" and "1,000 agents" in refusal.text
    assert (hub.recorder.seq, len(hub.agents.all)) == (events, MAX_AGENTS)
    assert (await pipeline.submit(hub.agents.named(last.name), "guide", {}, 9)).status == "done"


async def test_the_rate_of_calls(hub, clock):
    admission = Admission()

    def served(name):
        agent = hub.agents.named(name)
        return next(number for number in range(10**6) if admission.refusal(agent))

    assert served("first") == CALLS_OF_AN_AGENT.burst
    assert str(CALLS_OF_AN_AGENT) in admission.refusal(hub.agents.named("first")).text
    assert sum(served(f"n{number}") for number in range(9)) == CALLS_IN_ALL.burst - CALLS_OF_AN_AGENT.burst
    assert str(CALLS_IN_ALL) in admission.refusal(hub.agents.named("late")).text
    assert admission.refusal(hub.agents.operator) is None
    clock.now += 1
    assert served("first") == CALLS_OF_AN_AGENT.per_second


async def test_a_page_that_keeps_renaming_itself(hub):
    for number in range(1 + TAB_CHANGES.burst + 500):
        name_tab(hub, str(number))
    assert len(recorded(hub, "tabs_changed")) == 1 + TAB_CHANGES.burst
    assert hub.browser.tabs[7].title == str(number)
    while fold(hub.recorder.journal.events()).tabs[7].title != str(number):
        await asyncio.sleep(0.3)
    name_tab(hub, "Held back")
    name_tab(hub, "Another", tab_id=8)
    name_tab(hub, "Held back again")
    from_extension(hub, "tabs", removed=[7])
    hub.browser.close()
    assert list(fold(hub.recorder.journal.events()).tabs) == [8]


async def test_a_page_that_keeps_logging(hub):
    name_tab(hub, "Noisy")
    for start in range(0, LOG_ENTRIES.burst + 300, 100):
        entries = [{"kind": "console", "at": 1, "text": str(start + n)} for n in range(100)]
        from_extension(hub, "log", tabId=7, entries=entries)
    hub.browser.close()
    *kept, notice = [entry.text for event in recorded(hub, "logged") for entry in event.entries]
    assert len(kept) == LOG_ENTRIES.burst and "300 lines not recorded" in notice
    assert (len(hub.browser.logs[7]), hub.browser.logs[7][-1].text) == (MAX_LOG, str(start + 99))


async def test_a_page_that_keeps_trying_to_write(hub):
    name_tab(hub, "Stubborn")
    for number in range(MAX_REPORTED + 5):
        path = "".join("ghijklmnop"[int(digit)] for digit in str(number))
        from_extension(hub, "blocked", tabId=7, method="POST", url=f"https://shop.example/{path}")
    assert len(recorded(hub, "step_finished")) == MAX_REPORTED


@pytest.mark.parametrize("excess", [0, 1])
async def test_a_console_that_falls_behind_is_told_to_start_again(hub, excess):
    with hub.recorder.feed() as feed:
        for _ in range(MAX_BACKLOG - 1 + excess):
            feed.put_nowait(b"{}")
        name_tab(hub, "The last straw")
        *_, last = (feed.get_nowait() for _ in range(feed.qsize()))
        assert (last is None) == excess
