import pytest

from tests.support.waiting import eventually


def tabs(agent, action, **arguments):
    reply = agent.call("tabs", action=action, **arguments)
    assert reply.status == "done", reply.text
    return reply


def own_tab(agent, tab_id):
    return next(tab for tab in tabs(agent, "list").tabs if tab["tabId"] == tab_id)


def test_bind_leaves_a_tab_behind_and_switch_shows_it(agent, site):
    first, second = (agent.browse(site.page(f"<h1>{name}</h1><p>More"), newTab=True).tab_id for name in "AB")
    tabs(agent, "bind", tabId=first)
    assert "A" in agent.call("read").value and not own_tab(agent, first)["active"]
    assert tabs(agent, "switchread", tabId=second, selector="h1").value.strip() == "# B"
    assert own_tab(agent, second)["bound"] and not own_tab(agent, second)["active"]
    tabs(agent, "switch", tabId=first)
    assert own_tab(agent, first)["active"] and own_tab(agent, first)["bound"]
    tabs(agent, "close", tabId=first)
    assert [tab["tabId"] for tab in tabs(agent, "list").tabs] == [second]


@pytest.mark.safety
def test_a_closed_frame_shows_only_its_origin(agent, operator, site, visit):
    site.page("<iframe src=/nested></iframe>", "/private")
    visit("<p>First")
    operator.set_mode("ask")
    visit(f"<iframe src='{site.cross_origin}/private'></iframe>")
    reply = tabs(agent, "frames")
    assert [(frame["origin"], frame["open"]) for frame in reply.records] == [
        (site.origin, True),
        (site.cross_origin, False),
    ]
    assert "private" not in reply.model_dump_json()


def test_windows_are_listed_and_focused_and_a_tab_moves_between_them(agent, site, visit):
    site.page("<p>Popup", "/popup")
    tab = visit("<button onclick='open(`/popup`, ``, `width=300,height=300`)'>Open</button>").tab_id
    popup = agent.act("click", agent.ref("Open")).tabs[0]["tabId"]
    home, away = own_tab(agent, tab)["windowId"], own_tab(agent, popup)["windowId"]
    assert {window["windowId"] for window in tabs(agent, "windows").records} == {home, away} != {home}
    assert tabs(agent, "focus", windowId=home).effect == "confirmed"
    assert agent.call("tabs", action="move", windowId=1).reason == "not_found"
    assert agent.call("tabs", action="move", tabId=tab, windowId=away).reason == "unavailable"
    tabs(agent, "move", tabId=popup, windowId=home)
    assert eventually(lambda: own_tab(agent, popup)["windowId"] == home)
