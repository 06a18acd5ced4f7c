"""What was approved is what runs, once, and only while its agent is there to see it."""

import httpx2
import pytest

from tabwarden.client.http import http_options
from tabwarden.client.transport import Endpoint
from tests.support.bridge import RunningBridge
from tests.support.waiting import eventually

PAYMENT = """
<form id=pay method=post action=/pay>
  <input type=hidden name=csrf_token value=t1><input type=hidden name=account value=7>
  <label>Amount <input name=amount value=84.00></label>
  <label>PIN <input name=pin type=password value=hunter22></label>
  <button id=send>Pay</button>
  <button id=scripted type=button onclick="fetch('/pay', {method: 'POST', body: pay.amount.value})">Quick</button>
</form>"""


@pytest.fixture
def payment(visit, operator):
    visit(PAYMENT)
    operator.set_mode("ask")


def test_a_card_shows_what_the_bridge_measured_apart_from_what_the_agent_says(payment, agent, operator, site):
    agent.ask("act", action="click", ref="#send", why="the parcel broke")
    card = operator.card()
    assert (card["kind"], card["callClass"]) == ("action", "commit")
    for part in ('button "Pay"', f"POST {site.origin}/pay", '"Amount" = "84.00"', '"account" = "7" (hidden)'):
        assert part in card["summary"]
    assert card["summary"].endswith('the agent says: "the parcel broke"')
    assert "hunter22" not in str(card)
    assert site.writes == []


def test_an_approved_submit_is_sent_once(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    operator.approve(operator.card()["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect, reply.navigation.to) == ("done", "confirmed", f"{site.origin}/pay")
    assert "approved by the operator" in reply.text
    assert agent.wait(ticket) == reply
    assert [write.form["amount"] for write in site.writes] == ["84.00"]


def test_a_denial_carries_the_note_and_sends_nothing(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    operator.deny(operator.card()["id"], note="wrong account")
    reply = agent.wait(ticket)
    assert (reply.status, reply.note) == ("denied", "wrong account")
    assert "wrong account" in reply.text and "Do not retry" in reply.text
    assert site.writes == []


@pytest.mark.parametrize(
    ("target", "tampering", "told"),
    [
        ("#send", "send.textContent = 'Pay now'", '"Pay" to "Pay now"'),
        ("#send", "pay.amount.value = '8400'", '"84.00" to "8400"'),
        ("#send", "pay.account.value = '666'", '"7" to "666"'),
        ("#send", "pay.pin.value = 'other'", '"pin" changed'),
        ("#send", "pay.action = '/steal'", "/steal"),
        ("#send", "pay.method = 'get'", "GET"),
        ("#send", "send.setAttribute('formaction', '/steal')", "/steal"),
        ("#send", "pay.insertAdjacentHTML('beforeend', '<input type=hidden name=tip value=9>')", '"tip"'),
        ("#send", "send.onmouseover = () => { pay.amount.value = '8400' }; 0", '"8400"'),
        ("#send", "send.remove()", "removed"),
        ("#scripted", "pay.amount.value = '8400'", '"84.00" to "8400"'),
        ("#scripted", "scripted.type = 'submit'", "its form changed"),
    ],
)
def test_a_change_while_the_card_waits_voids_the_approval(
    payment, agent, operator, site, target, tampering, told
):
    ticket = agent.ask("act", action="click", ref=target)
    card = operator.card()
    site.evaluate(tampering)
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.reason) == ("refused", "changed")
    assert told in reply.text
    assert [request.path for request in site.requests if request.path.startswith(("/pay", "/steal"))] == []


def test_a_change_at_the_last_instant_is_caught_in_the_page(payment, agent, operator, site):
    site.evaluate("addEventListener('pointerdown', () => { pay.amount.value = '8400' }, true)")
    ticket = agent.ask("act", action="click", ref="#send")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).reason == "changed"
    assert site.writes == []


def test_the_same_button_in_a_reloaded_page_is_not_what_was_approved(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    site.start("location.reload()")
    eventually(lambda: sum(request.path == "/page1" for request in site.requests) == 2)
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).reason == "changed"
    assert site.writes == []


def test_changes_that_leave_the_meaning_alone_do_not_count(visit, agent, operator, site):
    visit("""<form method=post action=/drop><input type=hidden name=csrf id=token value=a>
      <ul><li>Order 7 <span id=age>2 minutes ago</span> <button>Delete</button></ul></form><p id=news>""")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    site.evaluate("age.textContent = '3 minutes ago'; token.value = 'b'; news.textContent = 'Sale!'")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).effect == "confirmed"
    assert len(site.writes) == 1


def test_a_client_that_gives_up_and_asks_again_gets_one_post(payment, bridge, agent, operator, site):
    click = {"action": "click", "ref": "#send"}
    with pytest.raises(httpx2.ReadTimeout):
        agent._http.post("/api/tools/act", json=click, timeout=1)
    card = operator.card()
    assert agent.ask("act", **click) == card["id"]
    assert len(operator.approvals()) == 1
    operator.approve(card["id"])
    assert agent.call("act", click, why="once more").effect == "confirmed"
    assert len(site.writes) == 1


def test_an_approved_action_waits_for_its_agent_to_come_back(payment, bridge, agent, operator, site):
    with (
        httpx2.Client(**http_options(Endpoint(bridge.url, bridge.agent_key))) as vanishing,
        pytest.raises(httpx2.ReadTimeout),
    ):
        vanishing.post(
            "/api/tools/act", json={"action": "click", "ref": "#send"}, headers=agent._http.headers, timeout=1
        )
    card = operator.card()
    operator.approve(card["id"])
    # Calls on a tab run in turn, so a click that had started would be over by the end of this one.
    assert "Amount" in agent.call("read").text
    assert site.writes == []
    assert agent.wait(card["id"]).effect == "confirmed"
    assert len(site.writes) == 1


def test_an_edit_is_what_runs_and_the_agent_is_told(payment, agent, operator, site):
    ticket = agent.ask("act", action="type", ref="[name=amount]", text="9000")
    card = operator.card()
    with pytest.raises(Exception, match=r"no argument \"txet\".*still waiting"):
        operator.approve(card["id"], arguments={"txet": "90"})
    operator.approve(card["id"], arguments={"text": "90"})
    reply = agent.wait(ticket)
    assert reply.edit == {"text": "90"}
    assert "Do not retry the original" in reply.text
    assert site.evaluate("pay.amount.value") == "90"


def test_closing_the_tab_withdraws_its_card(payment, bridge, agent, operator):
    ticket = agent.ask("act", action="click", ref="#send")
    bridge.as_operator("tabs", action="close", tabId=operator.card()["tabId"])
    assert agent.wait(ticket).reason == "no_tab"
    assert operator.approvals() == []


def test_expiry_means_no(tmp_path, site):
    with RunningBridge(tmp_path / "home", "--launch", "--headless", TABWARDEN_TICKET_SECONDS="0.3") as bridge:
        reply = bridge.agent().call("browse", url=site.page("Hello"))
        assert (reply.status, reply.reason) == ("refused", "expired")
        assert bridge.operator.approvals() == []
        assert site.requests == []


def test_a_password_is_in_no_reply_card_or_recording(payment, bridge, agent, operator, site):
    ticket = agent.ask("act", action="type", ref="[name=pin]", text="s3cret-typed")
    card = operator.card()
    operator.approve(card["id"])
    replies = [agent.wait(ticket)]
    assert site.evaluate("pay.pin.type = 'text'; pay.pin.value") == "s3cret-typed"
    replies += [agent.call(tool) for tool in ("browse", "read")]
    replies += [agent.call("page_slice", tag="input"), agent.act("type", "#nowhere", text="s3cret-typed")]
    assert agent.find("s3cret").matched == 0
    assert agent.call("find", selector="input[value^=hun]").status == "refused"
    everything = str([card, replies, bridge.events()])
    assert "s3cret-typed" not in everything and "hunter22" not in everything
