"""Tabs that crash, stick or are discarded, a worker that dies, and a person who joins in."""

import pytest

from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.waiting import eventually

SENDER = (
    "<button style='position: fixed; inset: 0' onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"
)


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    flags = ["--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG]
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        yield bridge


@pytest.fixture
def devtools(bridge):
    with DevTools(bridge.home / "profile") as devtools:
        yield devtools


def stop_worker(bridge, devtools):
    """Returns once a new one has connected."""

    def links():
        return [event.state for event in bridge.events() if event.kind == "link_changed"]

    before = len(links())
    [worker] = [target for target in devtools.targets("service_worker") if "main.js" in target["url"]]
    devtools.send("Target.closeTarget", targetId=worker["targetId"])
    eventually(lambda: "lost" in links()[before:])
    # Any tab event wakes it, which spares the test the wait for its alarm.
    devtools.send("Target.createTarget", url="about:blank", background=True)
    eventually(lambda: links()[-1] == "connected", timeout=45)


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


def test_an_approval_outlives_the_worker_and_runs_once(visit, bridge, agent, operator, site, devtools):
    visit(SENDER)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    stop_worker(bridge, devtools)
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    assert len(site.writes) == 1


def test_a_hold_that_breaks_is_reported_as_possibly_sent(visit, bridge, agent, operator, site, devtools):
    visit(SENDER)
    operator.set_mode("writes")
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    operator.card()
    stop_worker(bridge, devtools)
    reply = agent.wait(ticket)
    assert reply.status == "unknown" and "possibly sent" in reply.text
    assert operator.approvals() == []


def test_what_the_person_sends_from_an_agents_tab_is_not_held(visit, bridge, agent, operator, site, devtools):
    visit(SENDER, "/shared")
    operator.set_mode("writes")
    agent.act("hover", "button")
    session = devtools.attach("page", "/shared")
    click = {"x": 50, "y": 50, "button": "left", "clickCount": 1}
    devtools.send("Input.dispatchMouseEvent", session, type="mousePressed", **click)
    agent.call("read")
    devtools.send("Input.dispatchMouseEvent", session, type="mouseReleased", **click)
    assert eventually(lambda: site.writes) and operator.approvals() == []
