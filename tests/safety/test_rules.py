"""Rules and grants, in a running bridge."""

import pytest

from tests.support.bridge import LocalBridge
from tests.support.fake_browser import FakeBrowser
from tests.support.waiting import eventually

BANK = '[[rule]]\nsite = "localhost"\ndecision = "deny"\nbecause = "No agent goes near the bank"\n'


BUTTONS = """<button id=a onclick="this.after('a')">Alpha</button><button id=b onclick="this.after('b')">Beta</button>
  <form method=post action=/drop><input id=q><button id=drop><b>Delete</b> all</button></form>"""


def last_step(bridge):
    return list(bridge.state().steps.values())[-1]


WAYS_TO_PRESS = [
    {"action": "click", "ref": "#drop"},
    {"action": "click", "ref": "#drop b"},
    {"action": "doubleclick", "ref": "#drop"},
    {"action": "key", "ref": "#drop", "key": "Space"},
    {"action": "key", "ref": "#q", "key": "Enter"},
    {"steps": [{"action": "click", "ref": "#a"}, {"action": "click", "ref": "#drop"}]},
]


@pytest.mark.parametrize("way", WAYS_TO_PRESS)
def test_a_rule_on_a_control_holds_however_it_is_pressed(visit, agent, site, set_policy, way):
    visit(BUTTONS)
    set_policy('[[rule]]\naction = "click"\nname = "delete*"\ndecision = "deny"')
    assert agent.call("act", way).status == "denied"
    assert site.writes == []


def test_a_rule_holds_for_a_batch_step_that_was_not_on_the_page_yet(visit, agent, site, set_policy):
    visit(
        """<button id=a onclick="this.after(later)">Open</button>
        <script>hit, later = 0, "<button id=b onclick='hit = 1'>Delete</button>"</script>"""
    )
    set_policy('[[rule]]\nname = "Delete"\ndecision = "deny"')
    assert (
        agent.call("act", steps=[{"action": "click", "ref": ref} for ref in ("#a", "#b")]).status == "denied"
    )
    assert site.evaluate("hit") == 0


def test_an_allow_rule_spares_the_card_and_is_recorded(visit, bridge, agent, operator, set_policy):
    visit(BUTTONS)
    set_policy('[[rule]]\nsite = "127.0.0.1"\nclass = "input"\ndecision = "allow"')
    operator.set_mode("ask")
    assert agent.act("click", "#a").effect == "confirmed"
    assert last_step(bridge).allowed_by == "rule: allow site=127.0.0.1 class=input"
    agent.ask("act", action="click", ref="#drop")
    assert operator.card()["callClass"] == "commit"


def test_a_loosening_waits_for_the_operator(bridge, agent, operator, site, set_policy):
    bank = site.page("Balance").replace(site.origin, site.cross_origin)
    set_policy(BANK)
    (bridge.home / "policy.toml").unlink()
    card = operator.card()
    assert card["tool"] == "policy.toml"
    assert agent.call("browse", url=bank).status == "denied"
    operator.approve(card["id"])
    agent.browse(bank)


def test_while_the_file_is_broken_not_even_an_approval_passes(
    visit, bridge, agent, operator, site, set_policy
):
    visit(BUTTONS)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#drop")
    card = operator.card()
    set_policy('[[rule]]\nsight = "x"\ndecision = "deny"')
    operator.approve(card["id"])
    for reply in (agent.wait(ticket), agent.call("read")):
        assert reply.status == "denied"
    assert site.writes == []
    assert "sight" in bridge.state().policy.problem
    set_policy("")
    assert agent.call("read").status == "done"


def grant(agent, operator, ref, scope, until="session"):
    ticket = agent.ask("act", action="click", ref=ref)
    operator.approve(operator.card()["id"], grant={"scope": scope, "until": until})
    assert agent.wait(ticket).status == "done"


def test_a_grant_for_a_control_covers_it_alone_until_revoked(visit, bridge, agent, operator):
    visit(BUTTONS)
    operator.set_mode("ask")
    grant(agent, operator, "#a", "control")
    assert agent.act("click", "#a").effect == "confirmed"
    assert last_step(bridge).allowed_by.startswith("grant:")
    agent.ask("act", action="click", ref="#b")
    [given] = bridge.console.get("/api/grants").json()
    bridge.console.delete(f"/api/grants/{given['id']}")
    agent.ask("act", action="click", ref="#a")
    assert len(operator.approvals()) == 2


def test_a_grant_for_a_class_stops_at_the_next_class_and_at_step_mode(visit, agent, operator):
    visit(BUTTONS)
    operator.set_mode("ask")
    grant(agent, operator, "#a", "class")
    assert agent.act("click", "#b").effect == "confirmed"
    agent.ask("act", action="click", ref="#drop")
    operator.set_mode("step")
    agent.ask("act", action="click", ref="#b")
    assert len(operator.approvals()) == 2


def test_a_grant_for_good_survives_a_restart_and_one_for_the_session_does_not(tmp_path):
    for is_first in (True, False):
        with LocalBridge(tmp_path / "home", mode="auto") as bridge, FakeBrowser(bridge) as browser:
            agent, operator = bridge.agent(), bridge.operator
            agent.browse(browser.site.page(BUTTONS))
            operator.set_mode("ask")
            if is_first:
                grant(agent, operator, "#a", "control", "revoked")
                grant(agent, operator, "#b", "control")
            else:
                assert agent.act("click", "#a").effect == "confirmed"
                agent.ask("act", action="click", ref="#b")
                assert eventually(operator.approvals)


def test_a_page_that_moves_itself_to_a_denied_path_is_said_to_be_forbidden(visit, agent, set_policy):
    set_policy('[[rule]]\npath = "/settings"\ndecision = "deny"\nbecause = "Settings are mine"')
    visit("<button onclick=\"push_state('/settings'); this.after('Private')\">Go</button>")
    reply = agent.act("click", "button")
    assert "Settings are mine" in reply.text and "Private" not in str(reply)


def test_a_rule_against_browsing_to_a_place_binds_a_link_to_it(visit, agent, site, set_policy):
    site.page("Help", "/help")
    visit("<a id=admin href=/admin/users>Users</a><a id=help href=/help>Help</a>")
    set_policy('[[rule]]\ntool = "browse"\npath = "/admin/*"\ndecision = "deny"')
    assert [agent.act("click", ref).status for ref in ("#admin", "#help")] == ["denied", "done"]
    assert "/admin/users" not in [request.path for request in site.requests]


@pytest.mark.parametrize("decision", ["deny", "ask"])
def test_a_rule_binds_an_agents_answer_to_a_dialog(visit, agent, operator, site, set_policy, decision):
    visit("<button onclick=\"confirm('Sure?') and post('/drop')\">Drop</button>")
    set_policy(f'[[rule]]\naction = "dialog"\ndecision = "{decision}"')
    agent.act("click", "button")
    if decision == "ask":
        ticket = agent.ask("act", action="dialog")
        operator.deny(next(card["id"] for card in operator.approvals() if card["kind"] == "action"))
    reply = agent.wait(ticket) if decision == "ask" else agent.act("dialog")
    assert (reply.status, site.writes, operator.card()["kind"]) == ("denied", [], "dialog")


@pytest.mark.parametrize(("action", "field"), [("/posts/7", "_method"), ("/posts/7?_method=DELETE", "a")])
def test_a_rule_on_a_method_binds_a_form_that_only_names_it(visit, agent, site, set_policy, action, field):
    visit(f"""<form method=post action="{action}"><input type=hidden name={field} value=delete>
      <button>Go</button></form>""")
    set_policy('[[rule]]\nmethod = "DELETE"\ndecision = "deny"')
    assert (agent.act("click", "button").status, site.writes) == ("denied", [])
