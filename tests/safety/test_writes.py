"""`writes` mode holds what an action makes a page send, and `read-only` blocks it."""

import json

import pytest

from tabwarden.protocol.commands import Perform, ReleaseWrite
from tabwarden.protocol.events import WriteHeld
from tests.support.waiting import eventually

SAVE = "post('/save', 'note=hello')"


def open_page(agent, site, handler):
    agent.browse(
        site.page(f"""<form id=f method=post action=/save><input name=note value=hello></form>
      <button onclick="{handler}">Go</button>""")
    )


def hold(agent, operator):
    """Clicks, and returns the call's ticket and the write's card."""
    operator.set_mode("writes")
    clicked = agent.call("act", action="click", ref="button", wait=0)
    return clicked.ticket, operator.card()


def finished_writes(bridge):
    return [
        step.result.reply.status
        for step in bridge.state().steps.values()
        if step.tool == "write" and step.result
    ]


@pytest.mark.parametrize(
    "sender", ["submit(f)", SAVE, "beacon('/save', 'note=hello')"], ids=["form", "fetch", "beacon"]
)
def test_a_write_is_held_and_sent_only_if_approved(bridge, agent, operator, site, sender):
    open_page(agent, site, sender)
    for decide, status, sent in ((operator.deny, "denied", 0), (operator.approve, "done", 1)):
        ticket, card = hold(agent, operator)
        assert (card["kind"], site.writes) == ("write", [])
        assert all(part in card["summary"] for part in ("/save", "note", "hello", "Go"))
        decide(card["id"])
        assert (agent.wait(ticket).status, len(site.writes)) == (status, sent)
    assert finished_writes(bridge) == ["denied", "done"]


def test_a_denied_write_makes_the_call_denied_whatever_the_page_drew(agent, operator, site):
    open_page(agent, site, f"this.after('Saved!'); {SAVE}")
    ticket, card = hold(agent, operator)
    assert agent.call("wait", ticket=ticket, wait=0).status == "pending"
    operator.deny(card["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect) == ("denied", None)


TYPE_AND_GO = [{"action": "type", "ref": "input", "text": "hi"}, {"action": "click", "ref": "button"}]


def test_a_batch_whose_write_is_denied_is_denied(agent, operator, site):
    open_page(agent, site, SAVE)
    operator.set_mode("writes")
    ticket = agent.ask("act", steps=TYPE_AND_GO)
    operator.deny(operator.card()["id"])
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect) == ("denied", None)
    assert reply.text.startswith("denied: 1 of 2 steps done")


def test_a_batch_that_may_have_sent_its_write_does_not_say_that_it_failed(fake, agent, operator, site):
    open_page(agent, site, SAVE)
    operator.set_mode("writes")
    ticket = agent.ask("act", steps=TYPE_AND_GO)
    card, release = operator.card(), fake.delay(ReleaseWrite)
    operator.approve(card["id"])
    release.wait()
    fake.drop_link()
    reply = agent.wait(ticket)
    assert (reply.status, reply.effect) == ("unknown", None)
    assert reply.text.startswith("unknown: 1 of 2 steps done")


def test_a_write_that_comes_long_after_its_action_is_held_too(bridge, agent, operator, site):
    open_page(agent, site, "this.after('Queued')")
    operator.set_mode("writes")
    assert agent.act("click", "button").effect == "confirmed"
    site.start(SAVE)
    operator.deny(operator.card()["id"])
    assert eventually(lambda: finished_writes(bridge)) == ["denied"]
    assert site.writes == []


@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ("query Orders { orders(note: 'x') { id } }", True),
        ("{ me { name } }", True),
        ("mutation { refund(id: 1) { id } }", False),
        ("query A { me { id } } mutation B { refund { id } }", False),
        ("DELETE FROM orders", False),
    ],
)
def test_a_graphql_query_does_not_nag(agent, operator, site, query, passes):
    open_page(agent, site, "post('/graphql', payload)")
    site.evaluate(f"payload = {json.dumps({'query': query})!r}")
    operator.set_mode("writes")
    agent.call("act", action="click", ref="button", wait=0)
    eventually(lambda: site.writes or operator.approvals())
    assert (len(site.writes), len(operator.approvals())) == ((1, 0) if passes else (0, 1))


def test_a_third_partys_beacon_does_not_nag(agent, operator, site):
    open_page(agent, site, f"beacon('{site.cross_origin}/hit', 'x')")
    operator.set_mode("writes")
    assert agent.act("click", "button").status == "done"
    assert eventually(lambda: site.writes) and operator.approvals() == []


def test_an_approved_commit_is_not_asked_about_twice(visit, agent, operator, site):
    visit(f'<form onsubmit="{SAVE} or False"><input name=note value=hello><button>Save</button></form>')
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    assert len(site.writes) == 1


def test_a_granted_request_passes_and_another_still_asks(bridge, agent, operator, site):
    open_page(agent, site, "post(path)")
    site.evaluate("path = '/notes/1/save'")
    ticket, card = hold(agent, operator)
    operator.approve(card["id"], grant={"scope": "request", "until": "session"})
    agent.wait(ticket)
    site.evaluate("path = '/notes/2/save'")
    assert agent.act("click", "button").status == "done"
    assert list(bridge.state().steps.values())[-1].allowed_by.startswith("grant:")
    site.evaluate("path = '/notes/2/delete'")
    assert "delete" in hold(agent, operator)[1]["summary"]
    assert len(site.writes) == 2


ENDINGS = {
    "close": lambda bridge, card: bridge.as_operator("tabs", action="close", tabId=card["tabId"]),
    "respawn": lambda bridge, card: bridge.as_operator("debug", op="respawn", tabId=card["tabId"]),
    "read-only": lambda bridge, _: bridge.operator.set_mode("read-only"),
    "take back": lambda bridge, card: bridge.console.post(
        "/api/agents", json={"agent": card["agent"], "takeBack": card["tabId"]}
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_held_write_ends_unsent_with_its_hold(fake, bridge, agent, operator, site, ending):
    open_page(agent, site, SAVE)
    ticket, card = hold(agent, operator)
    ENDINGS[ending](bridge, card)
    assert agent.wait(ticket).status in ("denied", "refused")
    assert (site.writes, operator.approvals(), fake.held_writes) == ([], [], {})


@pytest.mark.parametrize("ending", ["tab", "link"])
def test_a_write_whose_hold_breaks_is_recorded_as_not_sent(fake, bridge, agent, operator, site, ending):
    open_page(agent, site, SAVE)
    ticket, card = hold(agent, operator)
    fake.close_tab(card["tabId"]) if ending == "tab" else (fake.drop_link(), fake.connect())
    # The click itself is unknown if it had not answered as the link dropped.
    assert agent.wait(ticket).status in {"tab": ["refused"], "link": ["refused", "unknown"]}[ending]
    assert (eventually(lambda: finished_writes(bridge)), site.writes, operator.approvals()) == (
        ["refused"],
        [],
        [],
    )


def test_a_click_that_answers_after_its_tab_closed_tells_of_its_dropped_write(fake, agent, operator, site):
    open_page(agent, site, SAVE)
    answer = fake.delay(Perform)
    ticket, card = hold(agent, operator)
    answer.wait()
    fake.close_tab(card["tabId"])
    answer.release()
    assert (agent.wait(ticket).status, site.writes) == ("refused", [])


def test_a_write_that_left_before_it_could_be_parked_is_unknown(fake, bridge, agent, operator, site):
    open_page(agent, site, "")
    operator.set_mode("writes")
    tab_id = agent.act("click", "button").tab_id
    url = f"{site.origin}/save"
    fake.notify(WriteHeld(id="late", tab_id=tab_id, method="POST", url=url, resource="XHR", escaped=True))
    assert (eventually(lambda: finished_writes(bridge)), operator.approvals()) == (["unknown"], [])


@pytest.mark.parametrize(("ending", "status", "sent"), [("resume", "done", 1), ("close", "refused", 0)])
def test_a_write_approved_in_a_pause_waits_for_its_end(
    fake, bridge, agent, operator, site, ending, status, sent
):
    open_page(agent, site, SAVE)
    _, card = hold(agent, operator)
    bridge.console.put("/api/pause", json={"paused": True})
    operator.approve(card["id"])
    bridge.catch_up()
    assert (fake.sent(ReleaseWrite), finished_writes(bridge)) == ([], [])
    if ending == "resume":
        bridge.console.put("/api/pause", json={"paused": False})
    else:
        fake.close_tab(card["tabId"])
    assert (eventually(lambda: finished_writes(bridge)), len(site.writes)) == ([status], sent)


@pytest.mark.parametrize("condition", ['path = "/save"', 'site = "localhost"'])
def test_a_deny_rule_stops_a_scripts_write_in_auto_mode(agent, site, set_policy, condition):
    set_policy(f'[[rule]]\n{condition}\ndecision = "deny"')
    open_page(agent, site, SAVE.replace("/save", f"{site.cross_origin}/save"))
    assert agent.act("click", "button").status == "denied"
    assert site.writes == []


def test_a_later_actions_write_is_not_put_down_to_one_that_still_waits(visit, agent, operator, site):
    visit(f'<button onclick="{SAVE}">Go</button><input id=f>')
    ticket, first = hold(agent, operator)
    assert agent.act("type", "#f", text="draft").effect == "confirmed"
    site.start("fetch('/autosave', 'PUT')")
    [second] = eventually(lambda: operator.approvals()[1:])
    operator.deny(second["id"], note="no drafts")
    operator.deny(first["id"])
    assert ("Go" in first["summary"], "Go" in second["summary"], "draft" in second["summary"]) == (
        True,
        False,
        True,
    )
    reply = agent.wait(ticket)
    assert (reply.status, reply.note, site.writes) == ("denied", None, [])
    assert "no drafts" in reply.text + agent.find("go").text


def test_a_rule_on_a_method_holds_in_auto_mode(agent, site, set_policy):
    set_policy('[[rule]]\nmethod = "PUT"\ndecision = "deny"\nbecause = "Nothing is overwritten"')
    open_page(agent, site, f"{SAVE}; fetch('/save', 'PUT')")
    reply = agent.act("click", "button")
    assert reply.status == "denied" and "Nothing is overwritten" in reply.text
    assert [write.method for write in eventually(lambda: site.writes)] == ["POST"]


def test_read_only_blocks_and_records_what_a_page_sends_by_itself(bridge, agent, operator, site):
    open_page(agent, site, "")
    operator.set_mode("read-only")
    assert agent.act("click", "button").status == "denied"
    site.start(SAVE)
    assert (eventually(lambda: finished_writes(bridge)), site.writes) == (["denied"], [])


def test_an_approved_call_outside_the_page_does_not_cover_a_clicks_late_write(visit, agent, operator, site):
    visit("<button onclick=\"save = lambda: post('/save')\">Save</button>")
    operator.set_mode("writes")
    agent.act("click", "button")
    ticket = agent.ask("debug", op="respawn")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    site.start("save()")
    eventually(lambda: site.writes or operator.approvals())
    assert site.writes == [] and operator.card()["kind"] == "write"


def test_approving_a_switch_of_tabs_approves_no_write(agent, operator, site, set_policy):
    tab_id = agent.browse(site.page("Nothing to see")).tab_id
    set_policy('[[rule]]\nmethod = "POST"\ndecision = "ask"')
    operator.set_mode("writes")
    ticket = agent.ask("tabs", action="switch", tabId=tab_id)
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    site.evaluate(SAVE)
    cards = eventually(lambda: operator.approvals() or site.writes)
    assert site.writes == [] and [card["kind"] for card in cards] == ["write"]


def test_a_writes_card_names_the_record_of_the_control_that_caused_it(visit, agent, operator):
    row = f'<tr><td>Bob</td><td><button onclick="{SAVE}">Go</button></td></tr>'
    visit(f"<table><tr><th role=columnheader>User</th><th role=columnheader>Admin</th></tr>{row}</table>")
    _, card = hold(agent, operator)
    assert "Bob" in card["summary"] and "Admin" in card["summary"]
