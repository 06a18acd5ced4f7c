"""The person's tabs, and sites that are not allowed, show in the console and stay out of replies and recordings."""

import pytest

from tabwarden.exports.formats import FORMATS
from tabwarden.flows.loader import load_flow
from tests.support.site import Response
from tests.support.waiting import eventually


@pytest.fixture
def diary(site):
    return site.page("<title>Private title</title><p>Private text", "/private-path")


@pytest.fixture
def far_diary(site, diary):
    return diary.replace(site.origin, site.cross_origin)


def assert_unrecorded(bridge, *words):
    bridge.as_operator("guide")
    kept = [event.model_dump_json() for event in bridge.events()]
    kept += [FORMATS[name].export(bridge.session, None) for name in ("html", "jsonl", "mermaid")]
    assert [text for text in kept if any(word in text.lower() for word in ("private", *words))] == []


def await_title(bridge, tab_id):
    eventually(lambda: (tab := bridge.live_state().tabs.get(tab_id)) and tab.title == "Private title")


def test_the_persons_tab_is_live_through_a_list_and_a_reconnect(bridge, fake, agent, visit, site, far_diary):
    visit("<title>Work</title>")
    own = fake.open_tab(far_diary)
    await_title(bridge, own)
    assert "Private title" in agent.call("tabs", all=True).text
    assert far_diary in bridge.as_operator("tabs", action="windows", all=True)["text"]
    fake.drop_link()
    fake.connect()
    assert agent.call("read").status == "done"
    assert bridge.as_operator("tabs", action="close", tabId=own)["status"] == "done"
    assert_unrecorded(bridge, site.cross_origin)
    listing = bridge.state().steps[2]
    assert own in listing.tabs and "Work" in listing.result.reply.text


@pytest.mark.parametrize("action", ["bind", "close", "switch"])
def test_a_denied_card_shows_the_tab_to_the_operator_alone(
    bridge, fake, agent, operator, site, far_diary, action
):
    operator.set_mode("ask")
    await_title(bridge, own := fake.open_tab(far_diary))
    ticket = agent.ask("tabs", action=action, tabId=own)
    card = operator.card()
    assert "Private title" in card["summary"] and bridge.live_state().cards[card["id"]].url == far_diary
    operator.deny(card["id"])
    told = [agent.wait(ticket), agent.call("debug", op="session")]
    assert told[0].status == "denied" and "private" not in str(told).lower()
    assert_unrecorded(bridge, site.cross_origin)


@pytest.mark.parametrize("how", ["pause", "question", "take-back", "unannounced"])
def test_where_the_person_takes_an_agents_tab_is_not_recorded(
    bridge, fake, agent, operator, visit, diary, far_diary, how
):
    tab_id = visit("<title>Work</title><h1>Orders</h1>").tab_id
    operator.set_mode("ask")
    if how == "pause":
        bridge.console.put("/api/pause", json={"paused": True})
    elif how == "question":
        ticket = agent.ask("ask", question="Please log in")
    elif how == "take-back":
        bridge.console.post(
            "/api/agents", json={"agent": bridge.state().tabs[tab_id].holder, "takeBack": tab_id}
        )
    fake.go_to(tab_id, far_diary if how in ("unannounced", "question") else diary)
    await_title(bridge, tab_id)
    bridge.console.put("/api/pause", json={"paused": False})
    if how == "question":
        operator.approve(operator.card()["id"])
        agent.call("wait", ticket=ticket, wait=0)
    agent.call("tabs")
    if how != "pause":
        agent.call("read", tabId=tab_id, wait=0)
        for card in eventually(operator.approvals):
            operator.deny(card["id"])
    assert_unrecorded(bridge)


def test_the_log_of_the_persons_page_goes_when_an_agent_leaves_it_unread(bridge, fake, agent, visit, diary):
    tab_id = visit("<h1>Orders</h1>").tab_id
    bridge.console.put("/api/pause", json={"paused": True})
    fake.go_to(tab_id, diary)
    await_title(bridge, tab_id)
    bridge.console.put("/api/pause", json={"paused": False})
    fake.log(fake.tabs[tab_id], kind="console", text="Private line")
    # Its answer comes over the link after that line.
    agent.call("tabs", action="windows")
    visit("<h1>Back</h1>")
    assert "Private" not in agent.call("debug", op="logs").text
    assert_unrecorded(bridge)


def test_a_page_that_an_agent_reads_after_a_pause_is_recorded(bridge, fake, agent, visit, diary):
    tab_id = visit("<h1>Orders</h1>").tab_id
    bridge.console.put("/api/pause", json={"paused": True})
    fake.go_to(tab_id, diary)
    await_title(bridge, tab_id)
    bridge.console.put("/api/pause", json={"paused": False})
    assert "Private text" in agent.call("read").text
    state = bridge.state()
    assert state.tabs[tab_id].url == state.pages[tab_id].url == diary


@pytest.mark.parametrize("way", ["link", "popup"])
def test_a_site_that_is_not_allowed_is_only_its_origin(
    bridge, fake, agent, operator, site, visit, far_diary, way
):
    target = "target=_blank" if way == "popup" else ""
    hop = site.route("/hop", Response(status=302, headers={"Location": far_diary}))
    visit(f"<a href='{hop}' {target}>Go</a>")
    operator.set_mode("writes")
    told = [agent.act("click", "a"), agent.call("tabs")]
    ticket = agent.ask("tabs", all=True)
    operator.approve(operator.card()["id"])
    told.append(agent.wait(ticket))
    [there] = [tab["tabId"] for tab in told[1].tabs if tab["url"] == site.cross_origin]
    ticket = agent.ask("read", tabId=there)
    assert far_diary in operator.card()["summary"]
    operator.deny(operator.card()["id"])
    told += [
        agent.wait(ticket),
        agent.browse(site.page("Back"), tabId=there),
        agent.call("debug", op="session"),
    ]
    assert "private" not in str(told).lower()
    assert_unrecorded(bridge)


def test_a_flow_still_expects_the_page_whose_site_was_allowed_afterwards(
    bridge, fake, agent, operator, visit, far_diary
):
    visit(f"<a href='{far_diary}'>Go</a>")
    operator.set_mode("writes")
    agent.act("click", "a")
    ticket = agent.ask("read")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    expected = load_flow(bridge.session, None).steps[-1].expect.navigation
    assert (expected.url, expected.title) == (far_diary, "Private title")
