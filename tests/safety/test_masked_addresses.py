"""A token that an agent puts in an address reaches the site and is recorded masked. The mask never reaches it."""

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.exports.formats import FORMATS
from tabwarden.flows.model import Flow, FlowStep, ToolCall
from tabwarden.flows.variables import name_variables, secrets_of

pytestmark = pytest.mark.usefixtures("fake")


def test_a_card_and_a_denial_show_no_token(bridge, agent, operator, site):
    operator.set_mode("ask")
    url = site.page("Hello").replace("://", "://jo:Tk7pass@") + f"?page=2&code=Tk7{'a1' * 150}"
    ticket = agent.ask("browse", url=url)
    card = operator.card()
    operator.deny(card["id"])
    seen = [card, agent.wait(ticket), agent.call("browse", url=url, history="back"), bridge.events()]
    assert "?page=2&code=••••" in card["summary"] and "Tk7" not in str(seen)


def test_a_mask_is_neither_visited_nor_typed(agent, site, visit):
    visit("<input id=f>")
    site.requests.clear()
    assert agent.call("browse", url=f"{site.origin}/in?token=••••").status == "refused"
    assert agent.act("type", "#f", text=f"See {site.origin}/in?token=••••").status == "refused"
    assert (site.requests, site.evaluate("f.value")) == ([], "")


def test_a_replay_asks_for_each_token_before_its_first_step(bridge, site, replays):
    page = site.page("<h1>Report</h1>", "/report")
    with replays.recording() as agent:
        agent.browse(f"{page}?token=Tk7first1&sig=Tk7second2&page=2")
    site.requests.clear()
    with pytest.raises(TabwardenError, match=r"(?s)--set token=.*--set sig="):
        replays.start()
    assert site.requests == []
    replays.passes(values={"token": "New7first", "sig": "New7second"})
    assert site.requests[0].path == "/report?token=New7first&sig=New7second&page=2"
    script = FORMATS["playwright"].export(bridge.session, None)
    assert "TABWARDEN_SECRET_TOKEN" in script


def test_each_mask_in_an_address_has_a_name_of_its_own():
    url = "https://jo:••••@a.example/?token=••••&next=%2Fb%3Ftoken%3D••••"
    calls = [ToolCall(tool=tool, arguments={"url": url}) for tool in ("browse", "wait")]
    name_variables(flow := Flow(title="", steps=[FlowStep(number=1, do=call) for call in calls]))
    assert [secrets_of(step) for step in flow.steps] == [["password", "token", "token_2"], []]
