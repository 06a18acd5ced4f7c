"""Chrome crashes if a page with tools calls getTools() on its way into the back/forward cache."""

from tests.support.page_tools import call, names, with_tools
from tests.support.waiting import eventually

FORM = """<form method=post action=/ship toolname=ship tooldescription=Ships toolautosubmit>
  <label>Town <input name=town></label><button>Ship</button></form>"""
CHURN = """let turn = 0
  setInterval(() => { if (turn) withdraw('passing'); offer('passing', () => 1); out.value = ++turn }, 2)"""


def test_the_browser_outlives_leaving_a_page_whose_tools_keep_changing(visit, agent, site):
    for town in ("Oslo", "Bergen"):
        visit(with_tools(CHURN, FORM))
        visit(with_tools(CHURN, FORM))
        assert call(agent, "ship", {"town": town}).status == "done"
    assert [write.form["town"] for write in site.writes] == ["Oslo", "Bergen"]


def test_a_page_that_stays_after_all_has_its_tools_followed(visit, agent):
    stay = "location = '/elsewhere'; stop(); offer('later', () => 'here')"
    visit(with_tools("offer('first', () => 1)", f'<button onclick="{stay}">Stay</button>'))
    agent.act("click", agent.ref("Stay", role="button"))
    eventually(lambda: names(agent) == ["first", "later"])
    assert call(agent, "later").status == "done"


def test_a_route_brings_its_tools(visit, agent, site):
    routing = """offer('first', () => 1)
      onhashchange = () => offer('hashed', () => 1)
      navigation.onnavigate = (event) => event.hashChange ||
        event.intercept({ handler: () => offer('routed', () => 1) })"""
    address = site.page(with_tools(routing, "<a href=/next>Next</a>"))
    agent.browse(address)
    agent.browse(f"{address}#more")
    assert names(agent) == ["first", "hashed"]
    agent.act("click", agent.ref("Next", role="link"))
    assert names(agent) == ["first", "hashed", "routed"]
