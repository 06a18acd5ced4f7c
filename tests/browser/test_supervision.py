"""Pausing, handing over, and several agents on one bridge."""

import pytest

from tabwarden.session.events import Logged, PagePatched
from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Response
from tests.support.waiting import eventually


def manage(bridge, name, **order):
    response = bridge.console.post("/api/agents", json={"agent": name, **order})
    assert response.is_success, response.text


def page_events_since(bridge, seq):
    return [e for e in bridge.events() if e.seq > seq and isinstance(e, PagePatched | Logged)]


def test_a_pause_stops_every_call_and_reads_nothing_until_the_resume(visit, bridge, agent, site):
    visit("<h1 id=h>Sign in</h1><button onclick='window.clicks = 1'>Go</button>")
    bridge.console.put("/api/pause", json={"paused": True})
    seq = bridge.events()[-1].seq
    tickets = [agent.ask("read"), agent.ask("act", action="click", ref="button"), agent.ask("tabs")]
    assert agent.call("guide").status == "done"
    site.evaluate("h.textContent = 'Welcome'; console.log('private')")
    assert "paused" in agent.call("wait", ticket=tickets[0], wait=1).text
    assert page_events_since(bridge, seq) == []
    assert site.evaluate("window.clicks ?? 0") == 0
    bridge.console.put("/api/pause", json={"paused": False})
    told = agent.wait(tickets[0]).text
    assert "The operator paused you" in told and '"Sign in" -> "Welcome"' in told
    agent.wait(tickets[1])
    assert site.evaluate("window.clicks") == 1


def test_an_approved_action_does_not_run_during_a_pause(visit, bridge, agent, operator, site):
    visit("<form method=post><button>Pay</button></form>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    bridge.console.put("/api/pause", json={"paused": True})
    operator.approve(operator.card()["id"])
    assert "paused" in agent.call("wait", ticket=ticket, wait=0.5).text
    assert site.writes == []


def test_ask_hands_the_tab_over_and_tells_what_changed(visit, bridge, agent, operator, site):
    visit("<h1 id=h>Sign in</h1>")
    ticket = agent.ask("ask", question="Please sign in")
    card = operator.card()
    seq = bridge.events()[-1].seq
    assert card["kind"] == "question" and "Please sign in" in card["summary"]
    site.evaluate("h.textContent = 'Welcome'")
    assert agent.call("read").reason == "busy"
    assert agent.call("wait", ticket=ticket, wait=1).status == "pending"
    assert page_events_since(bridge, seq) == []
    operator.approve(card["id"], value="Use the test account")
    reply = agent.wait(ticket)
    assert reply.value == "Use the test account" and '"Sign in" -> "Welcome"' in reply.text


def test_a_declined_question_is_a_denial(agent, operator):
    ticket = agent.ask("ask", question="May I?")
    operator.deny(operator.card()["id"], note="No")
    assert (agent.wait(ticket).status, agent.wait(ticket).note) == ("denied", "No")


def test_a_tab_is_shared_and_taken_back(bridge, operator, site):
    tab_id = bridge.as_operator("browse", url=site.page("<button>Mine</button>"), newTab=True)["tabId"]
    operator.set_mode("ask")
    with bridge.agent("guest") as guest:
        guest.call("guide")
        manage(bridge, "guest", share=tab_id)
        assert f"shared tab {tab_id}" in guest.find("mine").text
        ticket = guest.ask("act", action="click", ref="button")
        manage(bridge, "guest", takeBack=tab_id)
        assert guest.wait(ticket).status == "denied"
        assert bridge.state().tabs[tab_id].holder is None
        operator.set_mode("auto")
        guest.ask("read", tabId=tab_id)
        assert "took this tab back" in operator.card()["summary"]
    bridge.as_operator("tabs", action="close", tabId=tab_id)


def test_a_cut_off_agent_is_denied_and_the_others_go_on(visit, bridge, agent, operator, site):
    visit("<h1>Mine</h1>")
    with bridge.agent("rogue") as rogue:
        tab_id = rogue.browse(site.page("<button>Go</button>")).tab_id
        operator.set_mode("ask")
        ticket = rogue.ask("act", action="click", ref="button")
        manage(bridge, "rogue", cutOff=True)
        assert [rogue.wait(ticket).status, rogue.call("tabs").status] == ["denied", "denied"]
        assert operator.approvals() == []
        assert "Mine" in agent.call("read").text
        manage(bridge, "rogue", cutOff=False)
        assert rogue.call("tabs").tabs == []
    bridge.as_operator("tabs", action="close", tabId=tab_id)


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
        assert len(listing.tabs) == 1 and "102 other tabs" in listing.text
        assert len(bridge.state().pages) == 2
        debugged = [target["url"] for target in devtools.targets("page") if target["attached"]]
        assert sorted(debugged) == [f"{site.origin}/{name}" for name in agents]
