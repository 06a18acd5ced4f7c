"""Pausing, handing over, and several agents on one bridge."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tabwarden.protocol.commands import Perform, Sync
from tabwarden.session.events import Logged, PagePatched
from tests.support.disk import full_disk
from tests.support.waiting import eventually


def manage(bridge, name, **order):
    response = bridge.console.post("/api/agents", json={"agent": name, **order})
    assert response.is_success, response.text


def page_events_since(bridge, seq):
    return [e for e in bridge.events() if e.seq > seq and isinstance(e, PagePatched | Logged)]


def test_an_approved_action_does_not_run_during_a_pause(visit, bridge, agent, operator, site):
    visit("<form method=post><button>Pay</button></form>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    bridge.console.put("/api/pause", json={"paused": True})
    operator.approve(operator.card()["id"])
    assert agent.call("wait", ticket=ticket, wait=0.2).status == "pending"
    assert site.writes == []


def test_ask_hands_the_tab_over_and_tells_what_changed(visit, bridge, agent, operator, site):
    visit("<h1 id=h>Sign in</h1>")
    ticket = agent.ask("ask", question="Please sign in")
    card = operator.card()
    seq = bridge.events()[-1].seq
    assert card["kind"] == "question" and "Please sign in" in card["summary"]
    site.evaluate("h.text = 'Welcome'")
    assert agent.call("read").reason == "busy"
    assert agent.call("wait", ticket=ticket, wait=0.5).status == "pending"
    assert page_events_since(bridge, seq) == []
    operator.approve(card["id"], value="Use the test account")
    reply = agent.wait(ticket)
    assert reply.value == "Use the test account" and "Welcome" in reply.text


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
        assert guest.find("mine").tab_id == tab_id
        ticket = guest.ask("act", action="click", ref="button")
        manage(bridge, "guest", takeBack=tab_id)
        assert guest.wait(ticket).status == "denied"
        assert bridge.state().tabs[tab_id].holder is None
        operator.set_mode("auto")
        guest.ask("read", tabId=tab_id)
        assert operator.card()["tabId"] == tab_id


def test_a_cut_off_agent_is_denied_and_the_others_go_on(visit, bridge, agent, operator, site):
    visit("<h1>Mine</h1>")
    with bridge.agent("rogue") as rogue:
        rogue.browse(site.page("<button>Go</button>"))
        operator.set_mode("ask")
        ticket = rogue.ask("act", action="click", ref="button")
        manage(bridge, "rogue", cutOff=True)
        assert [rogue.wait(ticket).status, rogue.call("tabs").status] == ["denied", "denied"]
        assert operator.approvals() == []
        assert "Mine" in agent.call("read").text
        manage(bridge, "rogue", cutOff=False)
        assert rogue.call("tabs").tabs == []


@pytest.mark.parametrize("repair", [False, True])
def test_preflight_reads_nothing_from_a_tab_that_is_handed_over(bridge, agent, site, visit, repair):
    visit("<p id=note>Draft</p>")
    agent.ask("ask", question="Please log in")
    site.evaluate("note.text = 'Private'")
    assert agent.call("preflight", repair=repair).status == "done"
    assert not any("Private" in event.model_dump_json() for event in bridge.events())


def test_a_call_that_queued_for_its_tab_does_not_read_it_during_a_pause(visit, bridge, fake, agent):
    tab_id = visit("<input>").tab_id
    typing = fake.delay(Perform)
    ticket = agent.ask("act", action="type", ref="input", text="x")
    typing.wait()
    with bridge.agent("other") as other, ThreadPoolExecutor() as pool:
        reading = pool.submit(other.call, "read", tabId=tab_id, wait=0)
        eventually(lambda: bridge.state().tabs[tab_id].holder == "other")
        bridge.console.put("/api/pause", json={"paused": True})
        earlier = len(fake.sent(Sync))
        typing.release()
        agent.wait(ticket)
        assert (reading.result().status, fake.sent(Sync)[earlier:]) == ("pending", [])


def test_a_policy_edit_that_a_full_disk_stopped_can_be_approved_later(bridge, operator):
    (bridge.home / "policy.toml").write_text('[[rule]]\ndecision = "allow"\nsite = "example.org"')
    first = operator.card()
    with full_disk():
        operator.approve(first["id"])
        second = operator.card()
    operator.approve(second["id"])
    assert eventually(lambda: bridge.state().steps[second["step"]].result).reply.status == "done"
    assert [e.rules for e in bridge.events() if e.kind == "policy_changed"][-1] == ["allow site=example.org"]
