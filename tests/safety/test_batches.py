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


PAYMENT = """<input id=amount aria-label=Amount {amount}><input id=payee aria-label=Payee value=Ada>
  <input id=note aria-label=Note {note}><button id=pay type=button {pay}
  onclick="post('/pay', 'amount=' + amount.value + '&amp;note=' + note.value)">Pay</button>"""
PAY = [
    {"action": "type", "ref": "#amount", "text": "12.50"},
    {"action": "type", "ref": "#note", "text": "Rent"},
    {"action": "click", "ref": "#pay"},
]
FILTER = "oninput=\"amount.value = amount.value.replace('.', '')\""
ALTERATIONS = {
    "filtered": ({"amount": FILTER}, "1250"),
    "by a later step": ({"note": FILTER}, "1250"),
    "on hover": ({"pay": FILTER.replace("oninput", "onmouseover")}, "1250"),
    "another field": ({"amount": "oninput=\"payee.value = 'Eve'\""}, "12.50"),
}


def payment(**handlers):
    return PAYMENT.format(**{"amount": "", "note": "", "pay": ""} | handlers)


@pytest.mark.parametrize("around", ["{}", "<form>{}</form>"])
@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_a_field_that_holds_another_value_asks_again(visit, agent, operator, site, alteration, around):
    handlers, sent = ALTERATIONS[alteration]
    visit(around.format(payment(**handlers)))
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=PAY)
    card = next_card(agent, operator, ticket)
    assert site.writes == []
    assert ('"Eve"' if alteration == "another field" else '"1250"') in card["summary"]
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form["amount"] for write in site.writes] == [sent]


def test_an_allow_rule_does_not_spare_the_card_for_another_value(visit, agent, operator, site, set_policy):
    visit(payment(amount=FILTER))
    set_policy('[[rule]]\nsite = "*"\naction = "click"\ndecision = "allow"')
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[PAY[0], PAY[2]])
    assert '"1250", where "12.50" was typed' in next_card(agent, operator, ticket)["summary"]
    assert site.writes == []


def test_a_batch_that_has_begun_fails_when_its_new_card_goes_stale(visit, agent, operator, site):
    visit(payment(amount=FILTER))
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=PAY)
    card = next_card(agent, operator, ticket)
    site.evaluate("amount.value = '9999'")
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.reason, site.writes) == ("failed", "changed", [])


@pytest.mark.parametrize(("held", "sent"), [("1250", []), ("$12.5", ["$12.5"])])
def test_with_no_card_only_formatting_lets_a_batch_go_on(visit, agent, site, held, sent):
    visit(payment(amount=f"oninput=\"amount.value = '{held}'\""))
    assert agent.call("act", steps=PAY).status == ("done" if sent else "failed")
    assert [write.form["amount"] for write in site.writes] == sent


def test_a_field_that_is_emptied_for_the_next_item_needs_no_new_card(visit, agent, operator, site):
    visit("""<input id=item aria-label=Item><ul id=items></ul><button id=done onclick="post('/done')">Done</button>
      <button id=add onclick="items.append('<li>' + item.value + '</li>'); item.value = ''">Add</button>""")
    operator.set_mode("ask")
    add = {"action": "click", "ref": "#add"}
    milk, eggs = ({"action": "type", "ref": "#item", "text": text} for text in ("Milk", "Eggs"))
    ticket = agent.ask("act", steps=[milk, add, eggs, add, {"action": "click", "ref": "#done"}])
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    assert site.evaluate("len(items.children)") == 2


def test_a_bare_enter_is_shown_in_the_field_that_will_have_the_focus(visit, agent, operator, site):
    visit(f"{FORM}<form method=post action=/other><input id=other aria-label=Other></form>")
    agent.act("click", "#other")
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[STEPS[0], {"action": "key", "key": "Enter"}])
    card = operator.card()
    assert "/save" in card["summary"] and "Other" not in card["summary"]
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.path for write in site.writes] == ["/save"]


def test_a_bare_enter_whose_place_is_unknown_asks_again(visit, agent, operator, site):
    visit(payment())
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[PAY[2], {"action": "key", "key": "Enter"}])
    assert next_card(agent, operator, ticket)["target"]["name"] == "Pay"
    assert len(site.writes) == 1


def test_a_step_on_a_page_whose_messages_cannot_be_held_asks_first(visit, agent, operator, site):
    site.page("<button id=unholdable onclick=\"post('/save')\">Go</button>", "/next")
    visit("<a href=/next>Next</a>")
    operator.set_mode("writes")
    agent.ask("act", steps=[{"action": "click", "ref": "a"}, {"action": "click", "ref": "#unholdable"}])
    assert operator.card()["kind"] == "action"
    assert (site.requests[-1].path, site.writes) == ("/next", [])


@pytest.mark.parametrize(("submit", "lists"), [("#save", 1), ("#other", 2)])
def test_a_form_is_listed_once_at_the_step_that_submits_it(visit, agent, operator, submit, lists):
    other = "<form method=post action=/save><input name=n value=2><button id=other>Save</button></form>"
    visit(FORM.replace("<button", "<button id=box type=button>More</button><button") + other)
    operator.set_mode("ask")
    agent.ask("act", steps=[{"action": "click", "ref": "#box"}, {"action": "click", "ref": submit}])
    assert operator.card()["summary"].count("POST ") == lists


def test_a_new_card_says_what_has_changed_in_the_form(visit, agent, operator):
    visit(RESTLESS)
    operator.set_mode("ask")
    first = next_card(agent, operator, agent.ask("act", steps=STEPS))["facts"][0]
    assert (first["label"], first["text"]) == (
        "not as shown",
        'the form\'s "total" changed from "1" to "999"',
    )
