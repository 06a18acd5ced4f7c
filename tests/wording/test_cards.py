"""How cards read."""

import pytest

from tabwarden.errors import TabwardenError
from tests.safety.test_approval import PAYMENT
from tests.safety.test_batches import BEHIND_A_BUTTON, FORM, RESTLESS, STEPS, next_card
from tests.safety.test_dialogs import CONFIRM, open_dialog
from tests.safety.test_rules import BANK, BUTTONS, grant, last_step
from tests.safety.test_supervision import manage
from tests.safety.test_writes import SAVE, hold, open_page
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("fake")


def test_a_submit(visit, agent, operator, site):
    visit(PAYMENT)
    operator.set_mode("ask")
    agent.ask("act", action="click", ref="#send", why="the parcel broke")
    summary = operator.card()["summary"]
    for part in ('button "Pay"', f"POST {site.origin}/pay", '"Amount": "84.00"', '"account": "7" (hidden)'):
        assert part in summary
    assert summary.endswith('the agent says: "the parcel broke"')


def test_a_batch(visit, agent, operator):
    visit(FORM)
    operator.set_mode("ask")
    agent.ask("act", steps=STEPS)
    assert all(part in operator.card()["summary"] for part in ("step 1", '"Ada"', "step 3", "POST"))


def test_a_step_whose_target_is_still_to_come(visit, agent, operator):
    visit(BEHIND_A_BUTTON)
    operator.set_mode("ask")
    agent.ask("act", steps=[{"action": "click", "ref": "#open"}, STEPS[2]])
    assert "not on the page yet" in operator.card()["summary"]


def test_a_held_write(agent, operator, site):
    open_page(agent, site, SAVE)
    assert 'click button "Go"' in hold(agent, operator)[1]["summary"]


def test_an_agents_answer_to_a_dialog(visit, agent, operator):
    visit(CONFIRM)
    open_dialog(agent, operator)
    agent.ask("act", action="dialog", accept=True)
    assert eventually(lambda: "proposes: accept" in operator.card()["summary"])


def test_a_script(visit, agent, operator):
    visit("<p>Page")
    operator.set_mode("ask")
    agent.ask("evaluate", script="save()")
    assert operator.card()["facts"][0] == {"label": "script", "text": "save()", "language": "javascript"}


def test_a_query_string_that_no_page_offered(visit, agent, operator, site):
    visit("Start", "/list")
    operator.set_mode("ask")
    agent.ask("browse", url=f"{site.origin}/list?leak=secret")
    assert "query string" in operator.card()["summary"]


def test_a_tab_that_was_taken_back(bridge, operator, site):
    with bridge.agent("guest") as guest:
        tab_id = guest.browse(site.page("Mine")).tab_id
        manage(bridge, "guest", takeBack=tab_id)
        guest.ask("read", tabId=tab_id)
    assert "took this tab back" in operator.card()["summary"]


def test_an_agent_that_calls_itself_the_operator(bridge, operator, site):
    operator.set_mode("ask")
    with bridge.agent("operator") as pretender:
        pretender.ask("browse", url=site.page("Hello"))
    assert operator.card()["agent"] == "operator (agent)"


def test_a_looser_policy(bridge, operator, set_policy):
    set_policy(BANK)
    (bridge.home / "policy.toml").unlink()
    bridge.as_operator("tabs")
    card = operator.card()
    assert "drops: deny site=localhost" in card["summary"]
    operator.approve(card["id"])
    assert eventually(lambda: bridge.state().steps[card["step"]].result).outcome == "in force"


def test_a_grant_in_the_timeline(visit, bridge, agent, operator):
    visit(BUTTONS)
    operator.set_mode("ask")
    grant(agent, operator, "#a", "control")
    agent.act("click", "#a")
    assert last_step(bridge).allowed_by.startswith('grant: click button "Alpha"')


def test_decisions_that_cannot_be_taken(visit, agent, operator):
    visit(RESTLESS)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=STEPS)
    card = operator.card()
    with pytest.raises(TabwardenError, match=r"no argument \"txet\".*still waiting"):
        operator.approve(card["id"], arguments={"txet": "90"})
    with pytest.raises(TabwardenError, match="unclear"):
        operator.approve(card["id"], arguments={"steps": card["arguments"]["steps"][1:]})
    with pytest.raises(TabwardenError, match="start it over"):
        operator.approve(next_card(agent, operator, ticket)["id"], arguments={"why": "again"})
    with pytest.raises(TabwardenError, match="No card"):
        operator.approve(card["id"])
