"""Several profiles on one bridge. Both fakes use the same tab ids, as two browsers can."""

import csv
import io

import pytest

from tabwarden.browser.connection import Connection
from tabwarden.protocol.commands import ShowCards
from tabwarden.protocol.events import Greeting
from tests.support.bridge import run_cli
from tests.support.fake_browser import FakeBrowser
from tests.support.waiting import eventually

FORM = "<form method=post action=/save><input name=note value=hello><button>Save</button></form>"
SCRIPT = "<button onclick=\"post('/save', 'note=hello')\">Save</button>"


@pytest.fixture
def fake(local_bridge):
    with FakeBrowser(local_bridge, "work") as browser:
        yield browser


@pytest.fixture
def private(fake, local_bridge):
    with FakeBrowser(local_bridge, "private") as browser:
        yield browser


@pytest.fixture
def enter(fake, private, agent, operator):
    """Serves a page in both, and has the operator put an agent's visit in one."""

    def visit_in(profile, html=FORM, who=agent):
        private.site.page(html, "/page")
        ticket = who.ask("browse", url=fake.site.page(html, "/page"), profile=profile)
        operator.approve(operator.card()["id"])
        reply = who.wait(ticket)
        assert reply.status == "done", reply.text
        return reply.tab_id

    return visit_in


def decide(bridge, card, **choices):
    return bridge.console.post(f"/api/approvals/{card['id']}", json={"decision": "approve", **choices})


def test_the_operator_chooses_even_in_auto_and_all_say_which_acts(bridge, fake, private, agent, operator):
    ticket = agent.ask("browse", url=private.site.page(FORM, "/page"))
    card = operator.card()
    assert (card["profile"], card["profiles"]) == ("work", ["work", "private"])
    assert decide(bridge, card, profile="home").status_code == 400
    decide(bridge, card, profile="private")
    assert agent.wait(ticket).status == "done"
    assert fake.site.requests == []

    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    assert operator.card()["profile"] == "private"
    eventually(lambda: [shown.total for shown in fake.sent(ShowCards)][-1] == 1)
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    assert (len(private.site.writes), fake.site.writes) == (1, [])
    assert {tab.profile for tab in bridge.state().tabs.values() if tab.holder} == {"private"}
    eventually(lambda: bridge.state().receipt)
    receipt = run_cli(bridge.home, "sessions", "export", str(bridge.session), "--format", "changes").stdout
    assert {row["profile"] for row in csv.DictReader(io.StringIO(receipt))} == {"private"}


def test_writes_with_the_same_ids_are_told_apart(bridge, enter, fake, private, agent, operator):
    with bridge.agent("other") as other:
        assert enter("work", SCRIPT) != enter("private", SCRIPT, other)
        operator.set_mode("writes")
        tickets = [who.ask("act", action="click", ref="button") for who in (agent, other)]
        eventually(lambda: len(operator.approvals()) == 2)
        cards = {card["profile"]: card for card in operator.approvals()}
        fake.drop_link()
        eventually(lambda: len(operator.approvals()) == 1)
        operator.approve(cards["private"]["id"])
        assert other.wait(tickets[1]).status == "done"
    assert (fake.site.writes, len(private.site.writes)) == ([], 1)


def test_a_site_and_a_grant_stay_in_their_profile(bridge, enter, fake, private, agent, operator):
    operator.set_mode("ask")
    enter("private", "<h1>Elsewhere</h1>")
    elsewhere = fake.site.page(FORM, "/page").replace(fake.site.origin, "http://other.test")
    enter("work")
    ticket = agent.ask("act", action="click", ref="button")
    decide(bridge, operator.card(), grant={"scope": "class"})
    agent.wait(ticket)
    agent.browse(fake.site.page(FORM))
    assert agent.act("click", "button").status == "done"
    ticket = agent.ask("browse", url=elsewhere)
    operator.approve(operator.card()["id"])
    agent.wait(ticket)

    agent.browse(private.site.page(FORM), profile="private")
    agent.ask("act", action="click", ref="button")
    operator.deny(operator.card()["id"])
    agent.ask("browse", url=elsewhere)
    assert (operator.card()["profile"], private.site.writes) == ("private", [])


def test_a_plan_holds_in_one_profile(enter, private, agent, operator, site):
    operator.set_mode("ask")
    ticket = agent.ask("plan", goal="Notes", sites=[site.origin])
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    enter("work")
    assert agent.act("type", "input", text="one").status == "done"
    enter("private")
    agent.ask("act", action="type", ref="input", text="two")
    assert operator.card()["profile"] == "private"


def test_a_rule_tests_the_profile_and_can_leave_only_one(private, set_policy, visit, agent):
    set_policy('[[rule]]\ndecision = "deny"\nprofile = "Work"')
    assert agent.browse(private.site.page(FORM)).tab_id
    assert agent.call("browse", url=private.site.page(FORM), profile="work").status == "denied"
    assert agent.act("click", "button").status == "done"
    assert len(private.site.writes) == 1


def test_an_agent_whose_profile_has_closed_is_not_moved_to_another(enter, fake, private, agent, monkeypatch):
    monkeypatch.setattr("tabwarden.browser.link.RECONNECT_SECONDS", 0)
    enter("work")
    fake.drop_link()
    eventually(lambda: agent.call("find", query="Save").reason == "no_browser")
    assert agent.call("browse", url=private.site.page(FORM), newTab=True).reason == "no_browser"
    agent.ask("browse", url=private.site.page(FORM), profile="private")
    assert private.site.requests == []


def test_a_link_goes_by_its_run_and_then_by_its_name():
    connection = Connection()

    def come(run, profile, *, is_named=True):
        greeting = Greeting(
            browser="Any", platform="linux", run=run, profile=profile, is_named=is_named, tabs=[], dialogs=[]
        )
        link = connection.admit(greeting)
        if not isinstance(link, str):
            link.up(print, greeting)
        return getattr(link, "number", "turned away")

    assert come("1", "made up", is_named=False) == 0
    connection.first.down()
    assert come("2", "added anew", is_named=False) == 0
    assert (come("2", "work"), come("3", "Work"), come("3", "private")) == (0, "turned away", 1)
    connection.links[0].down()
    assert (come("4", "third"), come("5", "work")) == (2, 0)
