"""What leaves a tab is compared with the card that was approved, in every mode."""

import pytest

from tabwarden.protocol.events import WriteHeld
from tabwarden.supervision import wire_checks
from tests.support.waiting import eventually

FAITHFUL = "post('/pay', 'amount=12.50')"
OTHER = "post('/close-account', 'id=7')"


def form(handler=None):
    onsubmit = f'onsubmit="[{handler}] and False"' if handler else ""
    return f"""<form id=f method=post action=/pay {onsubmit}><input id=amount name=amount value=12.50>
      <button id=pay>Pay</button></form><button id=plain onclick="post('/star')">Star</button>"""


def approve(agent, operator, **arguments):
    """Returns the ticket of a call whose first card has been approved."""
    ticket = agent.ask("act", **(arguments or {"action": "click", "ref": "#pay"}))
    operator.approve(operator.card()["id"])
    # An approved call runs only while its agent waits for it.
    eventually(
        lambda: agent.call("wait", ticket=ticket, wait=0.02).status != "pending" or operator.approvals()
    )
    return ticket


def sent(site):
    return [(write.path, write.body.decode()) for write in site.writes]


@pytest.fixture(params=["ask", "writes", "step", "rule"])
def asking(request, operator, set_policy):
    """Each way in which a submission comes to have a card."""
    if request.param == "rule":
        return lambda: set_policy('[[rule]]\nname = "Pay"\ndecision = "ask"')
    return lambda: operator.set_mode(request.param)


@pytest.mark.parametrize(
    "handler", [None, FAITHFUL, """post('/pay', '{%22amount%22: 12.5}'.replace('%22', chr(34)))"""]
)
def test_what_the_card_showed_passes(asking, visit, agent, operator, site, handler):
    visit(form(handler))
    asking()
    assert agent.wait(approve(agent, operator)).status == "done"
    assert (len(site.writes), operator.approvals()) == (1, [])


@pytest.mark.parametrize("handler", [OTHER, "post('/pay', 'amount=1250')"])
def test_anything_else_gets_a_card_of_its_own(asking, visit, agent, operator, site, handler):
    visit(form(handler))
    asking()
    ticket = approve(agent, operator)
    card = operator.card()
    assert (card["kind"], site.writes) == ("write", [])
    operator.deny(card["id"])
    assert (agent.wait(ticket).status, site.writes) == ("denied", [])


@pytest.mark.parametrize("second", [FAITHFUL, OTHER])
def test_an_approval_covers_one_request(visit, agent, operator, site, second):
    visit(form(f"{FAITHFUL}, {second}"))
    operator.set_mode("ask")
    ticket = approve(agent, operator)
    card = operator.card()
    assert eventually(lambda: sent(site)) == [("/pay", "amount=12.50")]
    operator.approve(card["id"])
    assert (agent.wait(ticket).status, len(site.writes)) == ("done", 2)


def test_a_late_write_is_compared_after_a_read_and_just_after_another_input(visit, agent, operator, site):
    visit(form("0"))
    operator.set_mode("ask")
    agent.wait(approve(agent, operator))
    agent.act("hover", "#plain")
    agent.wait(approve(agent, operator, action="type", ref="#amount", text="3"))
    site.start(f"[{OTHER}, {FAITHFUL}]")
    assert "close-account" in operator.card()["summary"]
    assert eventually(lambda: sent(site)) == [("/pay", "amount=12.50")]


def test_a_card_that_names_no_request_holds_nothing_in_ask_mode(fake, visit, agent, operator, site):
    visit(form(FAITHFUL))
    operator.set_mode("ask")
    agent.wait(approve(agent, operator))
    assert agent.wait(approve(agent, operator, action="click", ref="#plain")).status == "done"
    assert ([path for path, _ in sent(site)], fake.interception.also_hold) == (["/pay", "/star"], [])


def test_the_check_ends_with_its_page(fake, visit, agent, operator, site):
    visit(form())
    operator.set_mode("ask")
    agent.wait(approve(agent, operator))
    site.evaluate(OTHER, "/pay")
    eventually(lambda: len(site.writes) == 2)
    assert operator.approvals() == []


def test_what_the_page_sent_as_it_went_is_checked_even_if_it_comes_late(fake, visit, agent, operator, site):
    tab_id = visit(form()).tab_id
    operator.set_mode("ask")
    agent.wait(approve(agent, operator))
    assert tab_id in fake.interception.also_hold
    late = {"method": "POST", "url": f"{site.origin}/close-account", "resource": "Fetch"}
    fake.notify(WriteHeld(id="late", tab_id=tab_id, outlived_page=True, **late))
    assert "close-account" in operator.card()["summary"]


def test_the_check_ends_a_while_after_its_request(monkeypatch, visit, agent, operator, site):
    monkeypatch.setattr(wire_checks, "FOLLOW_UP_SECONDS", 0)
    visit(form(FAITHFUL))
    operator.set_mode("ask")
    agent.wait(approve(agent, operator))
    site.start(OTHER)
    eventually(lambda: len(site.writes) == 2)
    assert operator.approvals() == []


def test_a_denied_write_is_asked_about_when_the_page_tries_it_again_after_a_reload(
    visit, agent, operator, site
):
    visit(form(OTHER))
    operator.set_mode("ask")
    ticket = approve(agent, operator)
    operator.deny(operator.card()["id"])
    agent.wait(ticket)
    assert agent.call("browse", history="reload").status == "done"
    site.start(OTHER)
    assert (operator.card()["kind"], site.writes) == ("write", [])


@pytest.mark.parametrize("end", ["waiting", "denied", "left", "closed"])
def test_a_write_that_was_not_sent_asks_when_another_page_of_its_site_sends_it(
    fake, visit, agent, operator, site, end
):
    visit(form(OTHER))
    operator.set_mode("ask")
    ticket = approve(agent, operator)
    card = operator.card()
    if end == "denied":
        operator.deny(card["id"])
    elif end == "closed":
        fake.close_tab(max(fake.tabs))
    elif end == "left":
        agent.browse(site.page("Elsewhere"))
    if end != "waiting":
        agent.wait(ticket)
    outbox = site.page(f"<script>[post('/close-account', 'page=2'), {OTHER}]</script>")
    agent.call("browse", url=outbox, newTab=True, wait=0)
    eventually(lambda: [other for other in operator.approvals() if other["id"] != card["id"]])
    assert eventually(lambda: sent(site)) == [("/close-account", "page=2")]


@pytest.mark.parametrize(("body", "cards"), [("amt=12.50", 0), ("amt=1250", 1), ("cents=1250", 1), ("", 0)])
def test_a_batch_with_no_form_may_send_only_what_it_typed(visit, agent, operator, site, body, cards):
    visit(f"""<input id=amt><button onclick="post('/pay', '{body}')">Pay</button>""")
    operator.set_mode("ask")
    steps = [{"action": "type", "ref": "#amt", "text": "12.50"}, {"action": "click", "ref": "button"}]
    approve(agent, operator, steps=steps)
    eventually(lambda: site.writes or operator.approvals())
    assert (len(operator.approvals()), len(site.writes)) == (cards, 1 - cards)


def test_a_link_whose_script_writes_gets_a_new_card(visit, agent, operator, site):
    visit(f"""<a href=/help onclick="{OTHER} or False">Help</a>""")
    operator.set_mode("ask")
    approve(agent, operator, action="click", ref="a")
    assert (operator.card()["kind"], site.writes) == ("write", [])


def test_a_third_partys_beacon_passes_unless_it_carries_the_form(visit, agent, operator, site):
    hit = f"beacon('{site.cross_origin}/hit', '{{}}')"
    visit(form(f"{hit.format('event=submit')}, {hit.format('amount=12.50')}"))
    operator.set_mode("ask")
    approve(agent, operator)
    assert "12.50" in operator.card()["summary"]
    assert eventually(lambda: sent(site)) == [("/hit", "event=submit")]


REVISION = "<input type=hidden name=loaded value=rev-2031>"


@pytest.mark.parametrize(
    ("aside", "cards"),
    [
        ("post('/sessions/ping/4', 'revision=rev-2031')", 0),
        ("post('/api/heartbeat')", 0),
        ("beacon('/collect', 'event=submit')", 1),
        ("post('/collect', 'invoice=8')", 1),
        ("post('/sessions/ping/4', 'amount=12.50')", 1),
        ("post('/sessions/ping/4', 'action=delete')", 1),
        ("post('/ping/4/publish')", 1),
        ("post('/shipping', 'revision=rev-2031')", 1),
        ("beacon('/sessions/release/4')", 1),
    ],
)
def test_housekeeping_beside_a_submission_needs_no_card(visit, agent, operator, site, aside, cards):
    faithful = "post('/pay', 'amount=12.50&loaded=rev-2031')"
    visit(form(f"{aside}, {faithful}").replace("<button", REVISION + "<button", 1))
    operator.set_mode("ask")
    approve(agent, operator)
    eventually(lambda: len(site.writes) + len(operator.approvals()) == 2)
    assert (len(operator.approvals()), len(site.writes)) == (cards, 2 - cards)


def test_a_ping_with_a_card_of_its_own_does_not_use_up_the_approval(visit, agent, operator, site):
    visit(form("post('/ping', 'revision=rev-2031')").replace("<button", REVISION + "<button", 1))
    operator.set_mode("writes")
    ticket = approve(agent, operator)
    assert "not as approved" not in operator.card()["summary"]
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    site.start("post('/pay', 'amount=12.50&loaded=rev-2031')")
    eventually(lambda: len(site.writes) == 2)


@pytest.mark.parametrize(
    ("path", "body", "cards"),
    [
        ("/sessions/release/4", "csrf=a7Rm4Del9x", 0),
        ("/orders/4/cancel", "", 1),
        ("/sessions/release/4", "id=8", 1),
    ],
)
def test_a_page_may_say_goodbye_once_its_form_has_left(visit, agent, operator, site, path, body, cards):
    submit = "fetch('/pay', 'POST', 'amount=12.50', resource='Document')"
    visit(form(f"{submit}, beacon('{path}', '{body}')"))
    operator.set_mode("ask")
    approve(agent, operator)
    eventually(lambda: len(site.writes) + len(operator.approvals()) == 2)
    assert (len(operator.approvals()), len(site.writes)) == (cards, 2 - cards)


def test_an_accepted_confirm_does_not_approve_what_follows(visit, agent, operator, site):
    visit(f"""<button onclick="confirm('Go on?') and {OTHER}">Go</button>""")
    operator.set_mode("writes")
    agent.act("click", "button")
    operator.approve(operator.card()["id"])
    assert (operator.card()["kind"], site.writes) == ("write", [])


def test_a_rule_still_asks_about_an_address_that_the_card_did_not_name(
    visit, agent, operator, site, set_policy
):
    visit(form("post('/api/pay', 'amount=12.50')"))
    set_policy('[[rule]]\npath = "/api/*"\ndecision = "ask"')
    operator.set_mode("ask")
    approve(agent, operator)
    assert (operator.card()["kind"], site.writes) == ("write", [])


@pytest.mark.parametrize(("body", "cards"), [("amt=12.50&cart=9", 0), ("amt=1250&cart=9", 1), ("like=1", 0)])
def test_a_plain_button_may_not_alter_what_an_earlier_card_typed(visit, agent, operator, site, body, cards):
    visit(f"""<input id=amt><button id=pay onclick="post('/pay', '{body}')">Go</button>""")
    operator.set_mode("ask")
    agent.wait(approve(agent, operator, action="type", ref="#amt", text="12.50"))
    approve(agent, operator)
    eventually(lambda: site.writes or operator.approvals())
    assert (len(operator.approvals()), len(site.writes)) == (cards, 1 - cards)


def test_a_call_that_is_stopped_for_its_second_request_tells_of_its_first(fake, visit, agent, operator, site):
    tab_id = visit(form(f"{FAITHFUL}, {OTHER}")).tab_id
    operator.set_mode("ask")
    ticket = approve(agent, operator)
    eventually(lambda: site.writes and operator.approvals())
    fake.close_tab(tab_id)
    reply = agent.wait(ticket)
    assert (reply.status, sent(site)) == ("refused", [("/pay", "amount=12.50")])
    assert f'{site.origin}/pay" was let through' in reply.text


@pytest.mark.parametrize("mode", ["ask", "writes"])
def test_a_reload_shows_the_form_that_it_sends_again(fake, visit, agent, operator, site, mode):
    visit(form())
    agent.act("click", "#pay")
    operator.set_mode(mode)
    ticket = agent.ask("browse", history="reload")
    card = operator.card()
    assert ("12.50" in card["summary"], f"POST {site.origin}/pay" in card["summary"]) == (True, True)
    operator.approve(card["id"])
    assert (agent.wait(ticket).status, sent(site)) == ("done", [("/pay", "amount=12.50")] * 2)


def test_a_reload_that_sends_more_than_its_card_showed_asks_again(fake, visit, agent, operator, site):
    tab_id = visit(form()).tab_id
    agent.act("click", "#pay")
    operator.set_mode("ask")
    ticket = agent.ask("browse", history="reload")
    fake.tabs[tab_id].page.posted = "amount=1250"
    operator.approve(operator.card()["id"])
    agent.call("wait", ticket=ticket, wait=0.2)
    assert (operator.card()["kind"], len(site.writes)) == ("write", 1)


@pytest.mark.parametrize(("marker", "cards"), [("", 0), ("<p id=unholdable>", 1)])
def test_a_commit_that_is_allowed_asks_where_messages_cannot_be_held(
    visit, agent, operator, site, set_policy, marker, cards
):
    visit(form(FAITHFUL) + marker)
    set_policy('[[rule]]\nname = "Pay"\ndecision = "allow"')
    operator.set_mode("writes")
    agent.call("act", action="click", ref="#pay", wait=0)
    eventually(lambda: site.writes or operator.approvals())
    assert (len(operator.approvals()), len(site.writes)) == (cards, 1 - cards)


@pytest.mark.parametrize(("sum_", "cards"), [("{}", 0), ("{}00", 1)])
def test_a_form_may_carry_the_answer_to_its_prompt(visit, agent, operator, site, sum_, cards):
    handler = f"post('/pay', 'sum=' + '{sum_}'.format(prompt('How much?'))) or False"
    visit(
        f'<form method=post action=/pay onsubmit="{handler}"><input type=hidden name=sum><button id=pay>Pay'
    )
    operator.set_mode("ask")
    approve(agent, operator)
    operator.approve(operator.card()["id"], value="84")
    eventually(lambda: site.writes or operator.approvals())
    assert (len(operator.approvals()), len(site.writes)) == (cards, 1 - cards)
