"""Which calls ask in which mode, and what counts as a visit."""

import pytest

from tests.support.site import Response


def approve(agent, operator, tool, **arguments):
    ticket = agent.ask(tool, **arguments)
    card = operator.card()
    operator.approve(card["id"])
    return card, agent.wait(ticket)


def test_step_mode_asks_before_a_read_but_never_before_the_guide(visit, agent, operator):
    visit("<button>Go</button>")
    operator.set_mode("step")
    assert agent.call("guide").status == "done"
    card, reply = approve(agent, operator, "find", query="go")
    assert (card["callClass"], reply.matched) == ("read", 1)


def test_a_query_string_asks_unless_a_page_offered_it(visit, agent, operator, site):
    visit("<a href='?page=2'>Next</a>", "/list")
    operator.set_mode("ask")
    agent.browse(f"{site.origin}/list?page=2")
    agent.ask("browse", url=f"{site.origin}/list?leak=secret")
    assert operator.card()["callClass"] == "visit"
    assert not any("leak" in request.path for request in site.requests)


def test_a_site_reached_by_a_link_is_unreadable_until_allowed(visit, agent, operator, site):
    site.page("<title>Vault</title><h1>Balance 900</h1>", "/bank")
    visit(f"<a href='{site.cross_origin}/bank'>Bank</a>")
    operator.set_mode("ask")
    _, clicked = approve(agent, operator, "act", action="click", ref="a")
    assert clicked.navigation.to == site.cross_origin
    told = [clicked, agent.call("page_slice", diff=clicked.diff.handle), agent.call("tabs")]
    assert "Balance" not in str(told) and "Vault" not in str(told)
    card, reply = approve(agent, operator, "read")
    assert card["callClass"] == "visit" and site.cross_origin in card["summary"]
    assert "Balance 900" in reply.text


def test_a_redirect_to_another_site_asks_again(visit, agent, operator, site):
    site.page("<h1>Balance 900</h1>", "/bank")
    hop = site.route("/hop", Response(status=302, headers={"Location": f"{site.cross_origin}/bank"}))
    visit("Start")
    operator.set_mode("ask")
    pending = agent.call("browse", url=hop, wait=0)
    operator.deny(operator.card()["id"])
    reply = agent.wait(pending.ticket)
    assert reply.status == "denied" and "Balance" not in reply.text


def test_someone_elses_tab_is_asked_for(visit, bridge, operator):
    tab_id = visit("<h1>Mine</h1>").tab_id
    operator.set_mode("ask")
    with bridge.agent("newcomer") as newcomer:
        assert newcomer.call("tabs").tabs == []
        card, reply = approve(newcomer, operator, "tabs", action="bind", tabId=tab_id)
        assert (card["callClass"], reply.status) == ("visit", "done")
        assert "Mine" in newcomer.call("read").text
        newcomer.ask("tabs", all=True)


def test_calling_oneself_the_operator_gives_nothing(bridge, operator, site):
    operator.set_mode("ask")
    with bridge.agent("operator") as pretender:
        pretender.ask("browse", url=site.page("Hello"))
    assert operator.card()["agent"] != "operator"


@pytest.mark.parametrize(
    "url",
    ["file:///etc/hostname", "javascript:alert(1)", " JavaScript:1", "chrome://settings", "data:text/html,x"],
)
def test_only_web_addresses_may_be_opened(agent, url):
    assert agent.call("browse", url=url).status == "denied"


def test_the_bridges_own_address_is_denied(bridge, agent):
    for url in (bridge.url, bridge.url.replace("127.0.0.1", "localhost") + "/api/approvals"):
        assert agent.call("browse", url=url).status == "denied"


def test_reloading_a_posted_page_is_a_commit(visit, agent, operator, site):
    visit("<form method=post action=/pay><button>Pay</button></form>")
    agent.act("click", "button")
    operator.set_mode("ask")
    agent.ask("browse", history="reload")
    assert operator.card()["callClass"] == "commit"
    assert len(site.writes) == 1


def test_each_op_has_its_class(agent, operator, visit):
    visit("<p>Page")
    operator.set_mode("step")
    reads = dict.fromkeys(["status", "session", "logs", "screenshot", "ax", "explore_page"], "read")
    commits = dict.fromkeys(["cookies", "clipboard", "evaluate", "main_world", "reload", "respawn"], "commit")
    classes = {}
    for op in reads | commits:
        ticket = agent.ask("debug", op=op, func="1" if op in ("evaluate", "main_world") else None)
        card = operator.card()
        classes[op] = card["callClass"]
        operator.deny(card["id"])
        assert agent.wait(ticket).status == "denied"
    assert classes == reads | commits
    assert agent.call("debug", op="guide").status == "done"


def test_cookies_of_a_new_site_ask_for_the_site_first(agent, operator, site):
    operator.set_mode("ask")
    agent.ask("cookies", url=site.origin)
    assert operator.card()["callClass"] == "visit"
