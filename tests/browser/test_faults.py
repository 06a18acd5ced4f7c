"""Tabs that crash, stick, churn or are discarded, a disk that fills, and a person who joins in."""

from contextlib import contextmanager

import psutil
import pytest
from websockets.sync.client import connect

from tabwarden.session.events import CAUGHT_UP, EVENT
from tabwarden.session.state import fold
from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Response
from tests.support.waiting import eventually

SENDER = (
    "<button style='position: fixed; inset: 0' onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"
)
RESTLESS = """<button onclick="fetch('/save', {method: 'POST'})">Save</button><button id=idle>Idle</button><ul id=feed></ul>
<script>
changes = 0;
setInterval(() => {
  for (let due = Math.min(performance.now() - changes, 50); due > 0; due--) {
    feed.append(Object.assign(document.createElement("li"), { textContent: `Price ${changes++}` }));
    if (feed.children.length > 100) feed.firstChild.remove();
  }
}, 4);
</script>"""
# With a listener for its end, Chrome has to ask the page to close, and cannot just end its process.
RELOADING = """<script>
onunload = onpagehide = () => {};
onload = () => setTimeout(() => (location.search = Math.random()));
</script>"""

can_limit_files = pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs prlimit")


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    flags = ["--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG]
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        yield bridge


@pytest.fixture
def devtools(bridge):
    with DevTools(bridge.home / "profile") as devtools:
        yield devtools


@pytest.mark.parametrize("fault", ["crash", "discard"])
def test_a_dead_tab_is_refused_clearly_and_another_can_be_bound(visit, agent, site, devtools, fault):
    healthy = agent.browse(site.page("<h1>Healthy</h1>").replace(site.origin, site.cross_origin)).tab_id
    doomed = agent.browse(site.page("<button>Doomed</button>", "/doomed"), newTab=True)
    if fault == "crash":
        devtools.post("Page.crash", devtools.attach("page", doomed.url))
    else:
        devtools.in_worker(f"chrome.tabs.discard({doomed.tab_id})")
    reply = eventually(lambda: (reply := agent.act("hover", "button")).status == "refused" and reply)
    assert reply.reason == "no_tab" and "bind" in reply.text, reply.text
    assert agent.call("tabs", action="bind", tabId=healthy).status == "done"
    assert "Healthy" in agent.call("read").text


def test_browse_revives_a_crashed_tab(visit, agent, site, devtools):
    devtools.post("Page.crash", devtools.attach("page", visit("Doomed").url))
    eventually(lambda: "crashed" in agent.call("read").text)
    visit(SENDER)
    agent.act("click", "button")
    assert len(site.writes) == 1


def test_a_stuck_page_gets_a_bounded_answer_and_other_tabs_go_on(visit, agent, site):
    other = agent.browse(site.page("<h1>Other</h1>").replace(site.origin, site.cross_origin)).tab_id
    agent.browse(site.page("<button onclick='for (;;);'>Spin</button>"), newTab=True)
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    assert "Other" in agent.call("read", tabId=other).text
    reply = agent.wait(ticket)
    assert reply.effect == "unverifiable" and "stopped answering" in reply.text
    assert agent.call("tabs", action="close").status == "done"


@pytest.mark.parametrize("closer", ["agent", "hand"])
def test_tabs_that_keep_navigating_can_be_closed(agent, site, devtools, closer):
    site.route("/reloading", Response(RELOADING))
    for _ in range(4):
        url = agent.browse(site.page("<h1>Calm</h1>"), newTab=True).url
        # While a tab navigates, DevTools may give it no address.
        [target] = [tab["targetId"] for tab in devtools.targets("page") if tab["url"] == url]
        asked = len(site.requests)
        site.start("location = '/reloading'")
        eventually(lambda asked=asked: len(site.requests) > asked + 3)
        if closer == "agent":
            assert agent.call("tabs", action="close").effect == "confirmed"
        else:
            devtools.close_tabs(lambda tab, target=target: tab["targetId"] == target)
        eventually(lambda target=target: all(tab["targetId"] != target for tab in devtools.targets("page")))


def test_a_page_that_changes_a_thousand_times_a_second_is_read_and_used(visit, agent, site):
    other = agent.browse(site.page("<h1>Other</h1>").replace(site.origin, site.cross_origin)).tab_id
    agent.browse(site.page(RESTLESS), newTab=True)
    clicking = agent.call("act", action="click", ref=agent.ref("Save"), wait=0)
    assert "Other" in agent.call("read", tabId=other).text
    clicked = agent.wait(clicking.ticket)
    assert clicked.status == "done" and len(site.writes) == 1
    idle = agent.act("click", "#idle")
    assert idle.status == "done" and idle.effect != "confirmed", idle.text
    read = agent.call("read")
    assert read.status == "done" and max(len(reply.text) for reply in (clicked, idle, read)) <= 8000
    assert site.evaluate("changes") > 200


@contextmanager
def full_disk(bridge):
    """The bridge alone can write no file past its first page, which leaves room for its log."""
    process = psutil.Process(bridge.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)


@pytest.mark.safety
@can_limit_files
def test_with_a_full_disk_reads_go_on_and_no_mutation_runs(visit, bridge, agent, operator, site):
    visit(SENDER)
    with full_disk(bridge):
        replies = [
            agent.act("click", "button"),
            agent.call("act", steps=[{"action": "click", "ref": "button"}]),
            agent.call("evaluate", script="document.querySelector('button').click()"),
            agent.call("browse", url=f"{site.origin}/unsubscribe"),
        ]
        assert [reply.reason for reply in replies] == ["not_recorded"] * 4
        assert "Save" in agent.call("read").text
        operator.set_mode("ask")
        ticket = agent.ask("act", action="click", ref="button")
        assert operator.card()["id"] in state_for_a_new_console(bridge).cards
    assert site.writes == [] and "/unsubscribe" not in [request.path for request in site.requests]

    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done" and len(site.writes) == 1
    steps = [step for step in bridge.state().steps.values() if step.result]
    assert [step.result.reply.status for step in steps[-6:]] == ["refused"] * 4 + ["done"] * 2


def state_for_a_new_console(bridge):
    headers = {"Authorization": f"Bearer {bridge.operator_key}"}
    with connect(f"ws{bridge.url[4:]}/api/events", additional_headers=headers, proxy=None) as events:
        return fold(map(EVENT.validate_json, iter(events.recv, CAUGHT_UP)))


@pytest.mark.safety
@can_limit_files
@pytest.mark.parametrize("kind", ["write", "dialog"])
def test_what_is_approved_as_the_disk_fills_is_not_sent(visit, bridge, agent, operator, site, kind):
    visit(SENDER.replace("fetch", "confirm('Sure?') && fetch") if kind == "dialog" else SENDER)
    operator.set_mode("writes")
    clicking = agent.call("act", action="click", ref="button", wait=None if kind == "dialog" else 0)
    card = operator.card()
    with full_disk(bridge):
        operator.approve(card["id"])
        assert agent.wait(clicking.ticket).reason == "not_recorded"
    assert card["kind"] == kind and site.writes == []
    if kind == "dialog":
        for again in ("dialog", "write"):
            card = operator.card()
            assert card["kind"] == again
            operator.approve(card["id"])
        assert eventually(lambda: site.writes)


@pytest.mark.safety
def test_what_the_person_sends_from_an_agents_tab_is_not_held(visit, bridge, agent, operator, site, devtools):
    visit(SENDER, "/shared")
    operator.set_mode("writes")
    agent.act("hover", "button")
    # The page hears of an action's end after the reply has gone, and before the next call.
    agent.call("read")
    session = devtools.attach("page", "/shared")
    click = {"x": 50, "y": 50, "button": "left", "clickCount": 1}
    devtools.send("Input.dispatchMouseEvent", session, type="mousePressed", **click)
    agent.call("read")
    devtools.send("Input.dispatchMouseEvent", session, type="mouseReleased", **click)
    assert eventually(lambda: site.writes) and operator.approvals() == []
