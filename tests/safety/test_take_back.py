"""A tab that the operator took back stays taken, whatever its agent's call was waiting for."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tabwarden.protocol import commands, events
from tabwarden.protocol.page import Matching
from tests.support.disk import full_disk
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
    assert [e for e in bridge.events() if e.seq > since and e.kind in ("page_patched", "logged")] == []


def catch_up(bridge):
    """Returns once the bridge has heard all that the browser said before."""
    bridge.as_operator("tabs", action="windows")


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


def test_through_a_run_of_dialogs(bridge, fake, agent, operator, visit, take):
    script = "[confirm('One?'), confirm('Two?')]; note.text = 'Private'; post('/private', 'a=1')"
    tab_id = visit(f'<p id=note>Draft</p><button onclick="{script}">Go</button>').tab_id
    first = agent.act("click", "button").dialog
    taken_at = take(tab_id)
    operator.approve(operator.card()["id"])
    agent.wait(first.ticket)
    operator.approve(operator.card()["id"])
    eventually(lambda: not fake.tabs[tab_id].attached)
    assert fake.tabs[tab_id].page.select("#note")[0].text == "Private"
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_when_the_person_answers_a_dialog_on_a_full_disk(bridge, fake, agent, visit, take):
    tab_id = visit(PAGE).tab_id
    dialog = agent.act("click", "#ask").dialog
    take(tab_id)
    with full_disk():
        fake.notify(events.DialogClosed(tab_id=tab_id, accepted=False, text=""))
        assert agent.wait(dialog.ticket).reason == "not_recorded"
    assert not fake.tabs[tab_id].attached


def test_what_the_browser_had_already_sent_is_ignored(bridge, fake, operator, visit, take):
    tab_id = visit(PAGE).tab_id
    taken_at = take(tab_id)
    entry = events.LogEntry(kind="console", at=0, text="Private")
    fake.notify(events.EntriesLogged(tab_id=tab_id, entries=[entry]))
    dialog = events.DialogInfo(type="alert", message="Private", url=fake.tabs[tab_id].page.url)
    fake.notify(events.DialogOpened(tab_id=tab_id, dialog=dialog))
    catch_up(bridge)
    assert operator.approvals() == []
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_its_popup_is_the_persons_too(bridge, fake, agent, operator, site, visit, take):
    popup = site.page("<p>Private</p>")
    tab_id = visit(f"""<button onclick="confirm('Open?'); open('{popup}')">Go</button>""").tab_id
    dialog = agent.act("click", "button").dialog
    taken_at = take(tab_id)
    operator.approve(operator.card()["id"])
    assert popup not in str(agent.wait(dialog.ticket).to_json())
    [opened] = [tab for tab in fake.tabs.values() if tab.opener_id == tab_id]
    eventually(lambda: not opened.attached)
    assert_stays_taken(bridge, fake, opened.id, taken_at)


def test_while_the_link_is_down(bridge, fake, visit, take, monkeypatch):
    monkeypatch.setattr("tabwarden.browser.link.RECONNECT_SECONDS", 0)
    tab_id = visit(PAGE).tab_id
    fake.drop_link()
    eventually(lambda: bridge.events()[-1].kind == "link_changed")
    taken_at = take(tab_id)
    fake.connect()
    catch_up(bridge)
    assert_stays_taken(bridge, fake, tab_id, taken_at)


def test_an_earlier_approval_does_not_give_the_tab_again(bridge, fake, agent, operator, site, take):
    tab_id = bridge.as_operator("browse", url=site.page(PAGE), newTab=True)["tabId"]
    operator.set_mode("ask")
    tickets = [agent.ask(tool, tabId=tab_id) for tool in ("read", "browse")]
    for card in operator.approvals():
        operator.approve(card["id"])
    assert agent.wait(tickets[0]).status == "done"
    taken_at = take(tab_id)
    assert agent.wait(tickets[1]).status == "denied"
    assert_stays_taken(bridge, fake, tab_id, taken_at)


@pytest.fixture
def shared_tab(bridge, visit):
    """The agent's tab, which another agent may use too."""
    tab_id = visit(PAGE).tab_id
    with bridge.agent("other") as other:
        assert other.call("read", tabId=tab_id).status == "done"
    return tab_id


def test_the_pointer_is_not_moved_in_a_tab_that_another_agent_keeps(fake, agent, operator, shared_tab, take):
    operator.set_mode("writes")
    asking = fake.delay(commands.HoldProblem)
    with ThreadPoolExecutor() as pool:
        clicking = pool.submit(agent.act, "click", "#save")
        asking.wait()
        take(shared_tab)
        earlier = len(fake.sent(commands.AimPointer))
        asking.release()
    assert (clicking.result().status, fake.sent(commands.AimPointer)[earlier:]) == ("denied", [])


def test_no_diff_is_told_of_a_tab_that_another_agent_keeps(fake, agent, shared_tab, take):
    reading = fake.delay(commands.Sync, lambda sync: sync.trace)
    ticket = agent.ask("act", action="type", ref="input", text="Private")
    reading.wait()
    take(shared_tab)
    reading.release()
    assert agent.wait(ticket).diff.counts == {}


def test_no_reading_is_told_of_a_tab_that_another_agent_keeps(fake, agent, shared_tab, take):
    matching = fake.delay(Matching)
    ticket = agent.ask("read", ref="#note")
    matching.wait()
    take(shared_tab)
    matching.release()
    assert agent.wait(ticket).status == "denied"


@pytest.mark.parametrize("loser", ["holder", "other"])
def test_a_late_write_is_held_in_a_tab_that_an_agent_keeps(bridge, agent, operator, site, shared_tab, loser):
    operator.set_mode("writes")
    agent.act("type", "input", text="x")
    name = bridge.state().tabs[shared_tab].holder if loser == "holder" else loser
    bridge.console.post("/api/agents", json={"agent": name, "takeBack": shared_tab})
    site.evaluate("post('/autosave', 'a=1')")
    catch_up(bridge)
    assert site.writes == []
    assert operator.card()["kind"] == "write"
