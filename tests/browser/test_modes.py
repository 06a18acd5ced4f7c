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


def test_ask_mode_asks_once_for_a_site_and_lets_reads_pass(agent, operator, site):
    operator.set_mode("ask")
    url = site.page("<div style='height: 3000px'><button>Go</button></div>")
    ticket = agent.ask("browse", url=url)
    assert site.requests == []
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).url == url
    agent.browse(site.page("<div style='height: 3000px'><button>Next</button></div>"))
    assert agent.act("hover", "button").status == agent.act("scroll").status == "done"
    agent.ask("act", action="click", ref="button")
    assert operator.card()["callClass"] == "input"


def test_a_query_string_asks_unless_a_page_offered_it(visit, agent, operator, site):
    visit("<a href='?page=2'>Next</a>", "/list")
    operator.set_mode("ask")
    agent.browse(f"{site.origin}/list?page=2")
    agent.ask("browse", url=f"{site.origin}/list?leak=secret")
    assert "query string" in operator.card()["summary"]
    assert not any("leak" in request.path for request in site.requests)


def test_a_site_reached_by_a_link_is_unreadable_until_allowed(visit, agent, operator, site):
    site.page("<title>Vault</title><h1>Balance 900</h1>", "/bank")
    visit(f"<a href='{site.cross_origin}/bank'>Bank</a>")
    operator.set_mode("ask")
    _, clicked = approve(agent, operator, "act", action="click", ref="a")
    assert clicked.navigation.to == f"{site.cross_origin}/bank"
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


def test_a_frame_from_a_new_site_shows_only_its_origin(agent, operator, site):
    site.page("<button>Secret plan</button>", "/inner")
    operator.set_mode("ask")
    _, page = approve(
        agent, operator, "browse", url=site.page(f"<iframe src='{site.cross_origin}/inner'></iframe>")
    )
    assert site.cross_origin in page.text
    assert "Secret" not in str([page, agent.call("read"), agent.call("page_slice"), agent.find("secrett")])
    assert agent.act("click", "button").reason == "not_found"
    assert agent.act("click", x=40, y=30).reason == "unavailable"
    frame_id = int(page.text.split("\nframe ")[1].split()[0])
    _, found = approve(agent, operator, "find", query="secret", frameId=frame_id)
    assert found.hits[0].name == "Secret plan"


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
    assert operator.card()["agent"] == "operator (agent)"


def test_reloading_a_posted_page_is_a_commit(visit, agent, operator, site):
    visit("<form method=post action=/pay><button>Pay</button></form>")
    agent.act("click", "button")
    operator.set_mode("ask")
    agent.ask("browse", history="reload")
    assert operator.card()["callClass"] == "commit"
    assert len(site.writes) == 1


@pytest.mark.parametrize(
    "url",
    ["file:///etc/hostname", "javascript:alert(1)", " JavaScript:1", "chrome://settings", "data:text/html,x"],
)
def test_only_web_addresses_may_be_opened(agent, url):
    assert agent.call("browse", url=url).status == "denied"


def test_the_bridges_own_address_is_denied(bridge, agent):
    for url in (bridge.url, bridge.url.replace("127.0.0.1", "localhost") + "/api/approvals"):
        assert agent.call("browse", url=url).status == "denied"
