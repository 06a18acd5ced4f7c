"""A waiting card is replaced when the operator changes a field that it shows, and only then."""

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.protocol.events import PageTouched
from tests.support.waiting import eventually

REFUND = """<form method=post action=/refund><input id=amount name=amount aria-label=Amount value=84>
  <input id=note name=note aria-label=Note><button id=send>Refund</button></form><input id=other>"""
SEND = {"action": "click", "ref": "#send"}
CALLS = {"single": SEND, "batch": {"steps": [{"action": "type", "ref": "#note", "text": "Broken"}, SEND]}}


@pytest.fixture
def tab_id(visit, operator):
    tab_id = visit(REFUND).tab_id
    operator.set_mode("ask")
    return tab_id


def replacement_of(operator, card):
    [new] = eventually(lambda: [other for other in operator.approvals() if other["id"] != card["id"]])
    return new


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("call", CALLS)
def test_the_operators_edit_replaces_the_card(fake, tab_id, bridge, agent, operator, site, call, by_hand):
    ticket = agent.ask("act", **CALLS[call])
    old = operator.card()
    if by_hand:
        fake.notify(PageTouched(tab_id=tab_id))
        site.evaluate("amount.value = '42'")
    else:
        bridge.as_operator("act", action="type", ref="#amount", text="42", tabId=tab_id)
    new = replacement_of(operator, old)
    assert '"42"' in new["summary"] and '"84"' not in str(new["facts"])
    assert "84" not in [change["after"] for change in new["changes"]]
    with pytest.raises(TabwardenError):
        operator.approve(old["id"])
    operator.approve(new["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form["amount"] for write in site.writes] == ["42"]


def test_an_edit_after_the_approval_asks_again_in_any_mode(tab_id, bridge, agent, operator, site):
    ticket = agent.ask("act", **SEND)
    operator.approve(operator.card()["id"])
    bridge.as_operator("act", action="type", ref="#amount", text="42", tabId=tab_id)
    operator.set_mode("auto")
    assert agent.call("wait", ticket=ticket, wait=0).status == "pending"
    assert '"42"' in operator.card()["summary"]
    assert site.writes == []


def test_an_edit_elsewhere_leaves_the_card(tab_id, bridge, agent, operator, site):
    ticket = agent.ask("act", **SEND)
    card = operator.card()
    bridge.as_operator("act", action="type", ref="#other", text="42", tabId=tab_id)
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form["amount"] for write in site.writes] == ["84"]


@pytest.mark.parametrize("call", CALLS)
def test_the_pages_change_to_a_replaced_card_is_refused(tab_id, bridge, agent, operator, site, call):
    ticket = agent.ask("act", **CALLS[call])
    old = operator.card()
    bridge.as_operator("act", action="type", ref="#amount", text="42", tabId=tab_id)
    new = replacement_of(operator, old)
    site.evaluate("amount.value = '8400'")
    operator.approve(new["id"])
    assert (agent.wait(ticket).reason, site.writes) == ("changed", [])
