"""A tab that the operator took back stays taken, whatever its agent's call was waiting for."""

import pytest

from tabwarden.protocol import commands
from tests.support.waiting import eventually

PAGE = """<p id=note>Draft</p><input>
<button id=save onclick="post('/save', 'a=1')">Save</button>
<button id=ask onclick="note.text = 'Gone' if confirm('Delete it?') else 'Kept'">Delete</button>"""


@pytest.fixture(params=["takeBack", "cutOff"])
def take(request, bridge):
    def take(tab_id):
        order = {request.param: tab_id if request.param == "takeBack" else True}
        holder = bridge.state().tabs[tab_id].holder
        assert bridge.console.post("/api/agents", json={"agent": holder} | order).status_code == 200
        return bridge.events()[-1].seq

    return take


def assert_stays_taken(bridge, fake, tab_id, since):
    assert bridge.state().tabs[tab_id].holder is None
    assert not fake.tabs[tab_id].attached
    assert [event for event in bridge.events() if event.seq > since and event.kind == "page_patched"] == []


def test_while_a_write_waits(bridge, fake, agent, operator, site, visit, take):
    tab_id = visit(PAGE).tab_id
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="#save")
    card = operator.card()
    site.evaluate("note.text = 'Private'")
    taken_at = take(tab_id)
    assert (
        bridge.console.post(f"/api/approvals/{card['id']}", json={"decision": "approve"}).status_code == 404
    )
    reply = agent.wait(ticket)
    assert reply.is_error and "Private" not in str(reply.to_json()) and site.writes == []
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_between_an_approval_and_its_agents_return(bridge, fake, agent, operator, visit, take):
    tab_id = visit(PAGE).tab_id
    operator.set_mode("ask")
    ticket = agent.ask("tabs", action="switch", tabId=tab_id)
    operator.approve(operator.card()["id"])
    taken_at = take(tab_id)
    assert agent.wait(ticket).status == "denied"
    assert fake.sent(commands.ActivateTab) == []
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_while_a_dialog_is_open(bridge, fake, agent, operator, visit, take):
    tab_id = visit(PAGE).tab_id
    dialog = agent.act("click", "#ask").dialog
    taken_at = take(tab_id)
    operator.approve(operator.card()["id"])
    reply = agent.wait(dialog.ticket)
    assert reply.status == "done" and "Gone" not in str(reply.to_json())
    assert fake.tabs[tab_id].page.select("#note")[0].text == "Gone"
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_while_the_page_is_being_read(bridge, fake, agent, site, visit, take):
    tab_id = visit(PAGE).tab_id
    reading = fake.delay(commands.Sync, lambda sync: sync.trace)
    ticket = agent.ask("act", action="type", ref="input", text="Private")
    reading.wait()
    taken_at = take(tab_id)
    reading.release()
    assert agent.wait(ticket).diff.counts == {}
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_in_the_middle_of_a_batch(bridge, fake, agent, site, visit, take):
    tab_id = visit(PAGE).tab_id
    first = fake.delay(commands.Perform)
    steps = [{"action": "type", "ref": "input", "text": "x"}, {"action": "click", "ref": "#save"}]
    ticket = agent.ask("act", steps=steps)
    first.wait()
    taken_at = take(tab_id)
    first.release()
    assert (agent.wait(ticket).status, site.writes) == ("denied", [])
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_a_tab_that_is_shared_again_does_not_revive_the_call(bridge, agent, operator, site, visit):
    tab_id = visit(PAGE).tab_id
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#save")
    card = operator.card()
    operator.approve(card["id"])
    for order in ("takeBack", "share"):
        bridge.console.post("/api/agents", json={"agent": card["agent"], order: tab_id})
    assert (agent.wait(ticket).status, site.writes) == ("denied", [])
    assert agent.call("read").status == "done"


def test_another_agent_keeps_the_tab(bridge, fake, agent, operator, site, visit, take):
    tab_id = visit(PAGE).tab_id
    with bridge.agent("other") as other:
        assert other.call("read", tabId=tab_id).status == "done"
        operator.set_mode("writes")
        ticket = agent.ask("act", action="click", ref="#save")
        operator.card()
        site.evaluate("note.text = 'Private'")
        take(tab_id)
        assert "Private" not in str(agent.wait(ticket).to_json())
        assert eventually(lambda: bridge.state().tabs[tab_id].holder) == "other"
        assert "Private" in other.call("read", tabId=tab_id).value


def test_preflight_leaves_alone_a_tab_that_the_operator_had_bound(bridge, fake, visit, take):
    tab_id = visit(PAGE).tab_id
    assert bridge.as_operator("tabs", action="bind", tabId=tab_id)["status"] == "done"
    taken_at = take(tab_id)
    reply = bridge.as_operator("preflight")
    assert reply["status"] == "done", reply["text"]
    assert_stays_taken(bridge, fake, tab_id, taken_at)
