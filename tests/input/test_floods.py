"""Too many calls, agents or events: the last one within each limit is served, and the next is not."""

import json

import pytest

from tabwarden.browser.throttle import LOG_ENTRIES, TAB_CHANGES
from tabwarden.calls.tickets import MAX_OPEN, MAX_OPEN_OF_AN_AGENT
from tabwarden.calls.writes import MAX_REPORTED
from tabwarden.policy.cards import Decision
from tabwarden.session.events import EVENT
from tabwarden.session.recorder import MAX_BACKLOG
from tabwarden.session.state import MAX_LOG, fold
from tabwarden.supervision.agents import CALLS_IN_ALL, CALLS_OF_AN_AGENT, MAX_AGENTS, RateLimit


def from_extension(parts, event, **details):
    parts.browser.connection.first.receive(json.dumps({"event": event, **details}))


async def call(parts, *request):
    return (await parts.pipeline.submit(*request)).reply


def name_tab(parts, title, tab_id=7):
    from_extension(parts, "tabs", changed=[{"id": tab_id, "windowId": 1, "title": title}])


def recorded(recorder, kind):
    return [event for event in recorder.journal.events() if event.kind == kind]


async def test_open_calls(parts):
    parts.approvals.consoles = 1

    def ask(agent, number):
        return call(parts, agent, "ask", {"question": f"Order {number}?"}, 0)

    first = parts.agents.named("first")
    replies = [await ask(first, number) for number in range(MAX_OPEN_OF_AN_AGENT)]
    assert f"{MAX_OPEN_OF_AN_AGENT} open calls" in (await ask(first, "more")).text
    assert (await ask(first, 0)).ticket == replies[0].ticket
    replies += [await ask(parts.agents.named(f"n{n % 9}"), n) for n in range(MAX_OPEN - MAX_OPEN_OF_AN_AGENT)]
    assert {reply.status for reply in replies} == {"pending"}
    late = await ask(parts.agents.named("late"), 0)
    assert late.reason == "busy" and f"{MAX_OPEN} open calls" in late.text
    assert (await call(parts, parts.agents.operator, "guide", {}, 9)).status == "done"

    assert len(parts.approvals.cards) == MAX_OPEN
    parts.approvals.decide(replies[0].ticket, Decision(decision="approve", value="Yes"))
    assert (await call(parts, first, "wait", {"ticket": replies[0].ticket}, 9)).value == "Yes"
    assert (await ask(first, "more")).status == "pending"


async def test_agents(parts, recorder):
    *_, last, surplus = [parts.agents.named(f"agent {number}") for number in range(MAX_AGENTS + 1)]
    events = recorder.seq
    refusal = await call(parts, surplus, "guide", {}, 9)
    assert refusal.reason == "busy" and "1,000 agents" in refusal.text
    assert (recorder.seq, len(parts.agents.all)) == (events, MAX_AGENTS)
    assert (await call(parts, parts.agents.named(last.name), "guide", {}, 9)).status == "done"


async def test_the_rate_of_calls(parts, clock):
    limit = RateLimit()

    def served(name):
        agent = parts.agents.named(name)
        return next(number for number in range(10**6) if limit.refusal(agent))

    assert served("first") == CALLS_OF_AN_AGENT.burst
    assert str(CALLS_OF_AN_AGENT) in limit.refusal(parts.agents.named("first"))
    assert sum(served(f"n{number}") for number in range(9)) == CALLS_IN_ALL.burst - CALLS_OF_AN_AGENT.burst
    assert str(CALLS_IN_ALL) in limit.refusal(parts.agents.named("late"))
    assert limit.refusal(parts.agents.operator) is None
    clock.now += 1
    assert served("first") == CALLS_OF_AN_AGENT.per_second


def heard(feed):
    return [EVENT.validate_json(feed.get_nowait()) for _ in range(feed.qsize())]


async def test_a_page_that_keeps_renaming_itself(parts, recorder):
    with recorder.feed() as feed:
        for number in range(1 + TAB_CHANGES.burst + 500):
            name_tab(parts, str(number))
        assert len(heard(feed)) == 1 + TAB_CHANGES.burst
        assert parts.browser.tabs[7].title == str(number)
        assert EVENT.validate_json(await feed.get()).changed[0].title == str(number)
        name_tab(parts, "Held back")
        name_tab(parts, "Another", tab_id=8)
        name_tab(parts, "Held back again")
        from_extension(parts, "tabs", removed=[7])
        parts.browser.close()
        assert list(fold(heard(feed)).tabs) == [8]


async def test_a_page_that_keeps_logging(parts, recorder):
    name_tab(parts, "Noisy")
    with recorder.feed() as feed:
        for start in range(0, LOG_ENTRIES.burst + 300, 100):
            entries = [{"kind": "console", "at": 1, "text": str(start + n)} for n in range(100)]
            from_extension(parts, "log", tabId=7, entries=entries)
        parts.browser.close()
        *kept, notice = [entry.text for event in heard(feed) for entry in event.entries]
    assert len(kept) == LOG_ENTRIES.burst and "300 lines not recorded" in notice
    assert (len(parts.browser.logs[7]), parts.browser.logs[7][-1].text) == (MAX_LOG, str(start + 99))


async def test_a_page_that_keeps_trying_to_write(parts, recorder):
    name_tab(parts, "Stubborn")
    for number in range(MAX_REPORTED + 5):
        path = "".join("ghijklmnop"[int(digit)] for digit in str(number))
        from_extension(parts, "blocked", tabId=7, method="POST", url=f"https://shop.example/{path}")
    assert len(recorded(recorder, "step_finished")) == MAX_REPORTED


@pytest.mark.parametrize("excess", [0, 1])
async def test_a_console_that_falls_behind_is_told_to_start_again(parts, recorder, excess):
    with recorder.feed() as feed:
        for _ in range(MAX_BACKLOG - 1 + excess):
            feed.put_nowait(b"{}")
        name_tab(parts, "The last straw")
        *_, last = (feed.get_nowait() for _ in range(feed.qsize()))
        assert (last is None) == excess
