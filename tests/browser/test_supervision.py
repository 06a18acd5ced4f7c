"""Pausing, and several agents on one bridge."""

import pytest

from tabwarden.session.events import Logged, PagePatched
from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


def page_events_since(bridge, seq):
    return [e for e in bridge.events() if e.seq > seq and isinstance(e, PagePatched | Logged)]


def test_a_pause_stops_every_call_and_reads_nothing_until_the_resume(visit, bridge, agent, site):
    visit("<h1 id=h>Sign in</h1><button onclick='window.clicks = 1'>Go</button>")
    bridge.console.put("/api/pause", json={"paused": True})
    seq = bridge.events()[-1].seq
    tickets = [agent.ask("read"), agent.ask("act", action="click", ref="button"), agent.ask("tabs")]
    assert agent.call("guide").status == "done"
    site.evaluate("h.textContent = 'Welcome'; console.log('private')")
    assert agent.call("wait", ticket=tickets[0], wait=1).status == "pending"
    assert page_events_since(bridge, seq) == []
    assert site.evaluate("window.clicks ?? 0") == 0
    bridge.console.put("/api/pause", json={"paused": False})
    assert "Welcome" in agent.wait(tickets[0]).value
    agent.wait(tickets[1])
    assert site.evaluate("window.clicks") == 1


@pytest.mark.usefixtures("chromium")
@pytest.mark.timeout(240)
def test_two_agents_among_a_hundred_tabs_touch_only_their_own(tmp_path, site):
    bystander = site.route("/bystander", Response("Mine")).replace(site.origin, site.cross_origin)
    flags = ["--launch", "--headless", "--mode", "auto", "--browser-arg=--process-per-site", DEVTOOLS_FLAG]
    with RunningBridge(tmp_path / "home", *flags) as bridge, DevTools(bridge.home / "profile") as devtools:
        for _ in range(100):
            devtools.send("Target.createTarget", url=bystander, background=True)
        eventually(lambda: len(bridge.as_operator("tabs", all=True)["tabs"]) == 101, timeout=90)
        agents = {name: bridge.agent(name) for name in ("one", "two")}
        for name, agent in agents.items():
            agent.browse(site.page("<input id=f>", f"/{name}"))
        for name, agent in agents.items():
            assert agent.act("type", "#f", text=name).effect == "confirmed"
        assert [site.evaluate("f.value", f"/{name}") for name in agents] == list(agents)
        listing = agents["one"].call("tabs")
        assert len(listing.tabs) == 1 and "102" in listing.text
        assert len(bridge.state().pages) == 2
        debugged = [target["url"] for target in devtools.targets("page") if target["attached"]]
        assert sorted(debugged) == [f"{site.origin}/{name}" for name in agents]
