"""The modes, where it takes a real page to show what counts as a read, a visit or a commit."""

import pytest

from tests.safety.test_modes import approve

pytestmark = pytest.mark.safety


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
    frame_id = agent.call("tabs", action="frames").records[1]["frameId"]
    _, found = approve(agent, operator, "find", query="secret", frameId=frame_id)
    assert found.hits[0].name == "Secret plan"


def test_reloading_a_posted_page_is_a_commit(visit, agent, operator, site):
    visit("<form method=post action=/pay><button>Pay</button></form>")
    agent.act("click", "button")
    operator.set_mode("ask")
    agent.ask("browse", history="reload")
    assert operator.card()["callClass"] == "commit"
    assert len(site.writes) == 1
