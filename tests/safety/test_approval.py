"""What was approved is what runs, once, and only while its agent is there to see it."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.protocol.page import InspectTarget
from tests.support.waiting import eventually

PAYMENT = """
<form id=pay method=post action=/pay>
  <input type=hidden name=csrf_token value=t1><input id=account type=hidden name=account value=7>
  <label>Amount <input id=amount name=amount value=84.00></label>
  <label>PIN <input id=pin name=pin type=password value=hunter22></label>
  <button id=send>Pay</button>
  <button id=scripted type=button onclick="post('/pay', amount.value)">Quick</button>
</form>"""
TAMPERINGS = {
    "name": ("#send", "send.text = 'Pay now'"),
    "field": ("#send", "amount.value = '8400'"),
    "hidden field": ("#send", "account.value = '666'"),
    "password": ("#send", "pin.value = 'other'"),
    "address": ("#send", "pay.attrs['action'] = '/steal'"),
    "method": ("#send", "pay.attrs['method'] = 'get'"),
    "button's address": ("#send", "send.attrs['formaction'] = '/steal'"),
    "new field": ("#send", "pay.append('<input type=hidden name=tip value=9>')"),
    "on hover": ("#send", "send.attrs['onmouseover'] = 'amount.value = \"8400\"'"),
    "removal": ("#send", "send.remove()"),
    "script's field": ("#scripted", "amount.value = '8400'"),
    "button's type": ("#scripted", "scripted.attrs['type'] = 'submit'"),
}


@pytest.fixture
def payment(visit, operator):
    visit(PAYMENT)
    operator.set_mode("ask")


def test_a_card_shows_what_the_bridge_measured_apart_from_what_the_agent_says(payment, agent, operator, site):
    agent.ask("act", action="click", ref="#send", why="the parcel broke")
    card = operator.card()
    assert (card["kind"], card["callClass"]) == ("action", "commit")
    assert (card["target"]["role"], card["target"]["name"], card["why"]) == (
        "button",
        "Pay",
        "the parcel broke",
    )
    measured = " ".join(fact["text"] for fact in card["facts"])
    assert all(part in measured for part in ("POST", f"{site.origin}/pay", "Amount", "84.00", "account", "7"))
    assert "parcel" not in measured
    assert "hunter22" not in str(card)
    assert site.writes == []


def test_an_approved_submit_is_sent_once(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    operator.approve(operator.card()["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect, reply.navigation.to) == ("done", "confirmed", f"{site.origin}/pay")
    assert agent.wait(ticket) == reply
    assert [write.form["amount"] for write in site.writes] == ["84.00"]


def test_a_denial_carries_the_note_and_sends_nothing(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    operator.deny(operator.card()["id"], note="wrong account")
    reply = agent.wait(ticket)
    assert (reply.status, reply.note) == ("denied", "wrong account")
    assert "wrong account" in reply.text
    assert site.writes == []


def approve_after(tampering, agent, operator, site):
    target, script = TAMPERINGS[tampering]
    ticket = agent.ask("act", action="click", ref=target)
    card = operator.card()
    site.evaluate(script)
    operator.approve(card["id"])
    return agent.wait(ticket)


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_a_change_while_the_card_waits_voids_the_approval(payment, agent, operator, site, tampering):
    reply = approve_after(tampering, agent, operator, site)
    assert (reply.status, reply.reason) == ("refused", "changed")
    assert [request.path for request in site.requests if request.path.startswith(("/pay", "/steal"))] == []


def test_input_that_the_pages_guard_swallowed_is_not_sent_again_unchecked(
    payment, fake, agent, operator, site
):
    ticket = agent.ask("act", action="click", ref="#send")
    last_look = fake.delay(InspectTarget, lambda command: command.guard)
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.01) and last_look.reached.is_set())
    site.evaluate("amount.value = '8400'")
    last_look.release()
    assert (agent.wait(ticket).reason, site.writes) == ("changed", [])


def call_and_vanish(bridge, agent, arguments):
    """Hangs up once the call's card is there, and returns the card."""
    with closing(HTTPConnection(urlsplit(bridge.url).netloc)) as connection:
        connection.request("POST", "/api/tools/act", json.dumps(arguments), dict(agent._http.headers))
        card = bridge.operator.card()
    bridge.catch_up()
    return card


def test_a_client_that_gives_up_and_asks_again_gets_one_post(payment, bridge, agent, operator, site):
    click = {"action": "click", "ref": "#send"}
    card = call_and_vanish(bridge, agent, click)
    assert agent.ask("act", **click) == card["id"]
    assert len(operator.approvals()) == 1
    operator.approve(card["id"])
    assert agent.call("act", click, why="once more").effect == "confirmed"
    assert len(site.writes) == 1


def test_an_approved_action_waits_for_its_agent_to_come_back(payment, bridge, agent, operator, site):
    card = call_and_vanish(bridge, agent, {"action": "click", "ref": "#send"})
    operator.approve(card["id"])
    # Calls on a tab run in turn, so a click that had started would be over by the end of this one.
    assert "Amount" in agent.call("read").text
    assert site.writes == []
    assert agent.wait(card["id"]).effect == "confirmed"
    assert len(site.writes) == 1


def test_an_edit_is_what_runs_and_the_agent_is_told(payment, agent, operator, site):
    ticket = agent.ask("act", action="type", ref="[name=amount]", text="9000")
    card = operator.card()
    with pytest.raises(TabwardenError, match="txet"):
        operator.approve(card["id"], arguments={"txet": "90"})
    operator.approve(card["id"], arguments={"text": "90"})
    reply = agent.wait(ticket)
    assert reply.edit == {"text": "90"}
    assert site.evaluate("amount.value") == "90"


def test_closing_the_tab_withdraws_its_card(payment, bridge, agent, operator):
    ticket = agent.ask("act", action="click", ref="#send")
    bridge.as_operator("tabs", action="close", tabId=operator.card()["tabId"])
    assert agent.wait(ticket).reason == "no_tab"
    assert operator.approvals() == []


@pytest.mark.parametrize("bridge_settings", [{"mode": "ask", "ticket_seconds": 0.05}])
def test_expiry_means_no(agent, operator, site):
    reply = agent.call("browse", url=site.page("Hello"))
    assert (reply.status, reply.reason) == ("refused", "expired")
    assert operator.approvals() == []
    assert site.requests == []
