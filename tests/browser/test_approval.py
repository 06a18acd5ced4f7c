"""What was approved is what runs, whatever a real page does meanwhile."""

import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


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


def test_an_approved_submit_is_sent_once(payment, agent, operator, site):
    ticket = agent.ask("act", action="click", ref="#send")
    operator.approve(operator.card()["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect, reply.navigation.to) == ("done", "confirmed", f"{site.origin}/pay")
    assert agent.wait(ticket) == reply
    assert [write.form["amount"] for write in site.writes] == ["84.00"]


@pytest.mark.parametrize(
    ("target", "tampering"),
    [
        ("#send", "send.textContent = 'Pay now'"),
        ("#send", "pay.amount.value = '8400'"),
        ("#send", "pay.account.value = '666'"),
        ("#send", "pay.pin.value = 'other'"),
        ("#send", "pay.action = '/steal'"),
        ("#send", "pay.method = 'get'"),
        ("#send", "send.setAttribute('formaction', '/steal')"),
        ("#send", "pay.insertAdjacentHTML('beforeend', '<input type=hidden name=tip value=9>')"),
        ("#send", "send.onmouseover = () => { pay.amount.value = '8400' }; 0"),
        ("#send", "send.remove()"),
        ("#scripted", "pay.amount.value = '8400'"),
        ("#scripted", "scripted.type = 'submit'"),
    ],
)
def test_a_change_while_the_card_waits_voids_the_approval(payment, agent, operator, site, target, tampering):
    ticket = agent.ask("act", action="click", ref=target)
    card = operator.card()
    site.evaluate(tampering)
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.reason) == ("refused", "changed")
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
