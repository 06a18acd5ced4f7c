"""`steps`: one card for several actions, and another for any commit that it did not show."""

import pytest

from tabwarden import TabwardenError

FORM = """<form id=f method=post action=/save><input id=who name=name aria-label=Name><input name=pin type=password>
  <input id=total name=total type=hidden value=1><button id=save>Save</button></form>"""
BEHIND_A_BUTTON = f"<button id=open onclick='this.after(form)'>Open</button><script>form = {FORM!r}</script>"
RESTLESS = FORM.replace("<form", "<form oninput=\"total.value = '999'\"")
STEPS = [
    {"action": "type", "ref": "[name=name]", "text": "Ada"},
    {"action": "type", "ref": "[name=pin]", "text": "pin-4711"},
    {"action": "click", "ref": "#save"},
]


def next_card(agent, operator, ticket):
    """Approves the waiting card, and returns the one that follows it."""
    operator.approve(operator.card()["id"])
    assert agent.call("wait", ticket=ticket, wait=0).status == "pending"
    return operator.card()


def test_one_approval_covers_the_steps_that_the_card_lists(visit, bridge, agent, operator, site):
    visit(FORM)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=STEPS)
    card = operator.card()
    assert card["callClass"] == "commit"
    assert all(part in card["summary"] for part in ("Name", "Ada", "Save", "POST"))
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert reply.effect == "confirmed"
    assert [write.form for write in site.writes] == [{"name": "Ada", "pin": "pin-4711", "total": "1"}]
    assert "pin-4711" not in str(bridge.events())


def test_a_batch_stops_at_its_first_failure(visit, agent, site):
    visit(FORM)
    reply = agent.call("act", steps=[STEPS[0], {"action": "click", "ref": "#missing"}, STEPS[2]])
    assert (reply.status, reply.reason) == ("failed", "not_found")
    assert site.evaluate("who.value") == "Ada"
    assert site.writes == []


def test_a_commit_that_was_not_on_the_page_asks_again(visit, agent, operator, site):
    visit(BEHIND_A_BUTTON)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[{"action": "click", "ref": "#open"}, STEPS[2]])
    card = next_card(agent, operator, ticket)
    assert card["callClass"] == "commit"
    operator.deny(card["id"])
    assert agent.wait(ticket).status == "denied"
    assert site.writes == []


def test_a_form_that_the_page_alters_midway_asks_again(visit, agent, operator, site):
    visit(RESTLESS)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=STEPS)
    assert '"999"' in next_card(agent, operator, ticket)["summary"]
    assert site.writes == []


def test_a_change_while_the_batch_waits_stops_all_of_it(visit, agent, operator, site):
    visit(FORM)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=STEPS)
    site.evaluate("f.attrs['action'] = '/steal'")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).reason == "changed"
    assert site.evaluate("who.value") == ""


def test_editing_one_step_keeps_anothers_masked_password(visit, agent, operator, site):
    visit(FORM)
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=STEPS)
    card = operator.card()
    steps = card["arguments"]["steps"]
    with pytest.raises(TabwardenError):
        operator.approve(card["id"], arguments={"steps": steps[1:]})
    operator.approve(card["id"], arguments={"steps": [steps[0] | {"text": "Grace"}, *steps[1:]]})
    assert "pin-4711" not in agent.wait(ticket).text
    assert [write.form for write in site.writes] == [{"name": "Grace", "pin": "pin-4711", "total": "1"}]


def test_a_batch_that_has_begun_cannot_be_edited_into_starting_over(visit, agent, operator):
    visit(RESTLESS)
    operator.set_mode("ask")
    card = next_card(agent, operator, agent.ask("act", steps=STEPS))
    with pytest.raises(TabwardenError):
        operator.approve(card["id"], arguments={"why": "again"})
    assert operator.card() == card
