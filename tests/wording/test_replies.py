"""How an agent is told what was decided."""

import pytest

from tabwarden.protocol.commands import Perform, RunScript
from tests.safety.test_approval import PAYMENT, TAMPERINGS, approve_after
from tests.safety.test_batches import BEHIND_A_BUTTON, FORM, STEPS, next_card
from tests.safety.test_dialogs import CONFIRM, NAG, open_dialog
from tests.safety.test_supervision import manage
from tests.safety.test_writes import ENDINGS, SAVE, hold, open_page
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("fake")

# Calls


def told_of(decide, agent, operator, **call):
    operator.set_mode("ask")
    ticket = agent.ask("act", **call)
    decide(operator.card()["id"])
    return agent.wait(ticket).text


def test_a_denial_an_edit_and_an_approval(visit, agent, operator):
    def edit(card_id):
        operator.approve(card_id, arguments={"text": "90"})

    visit(PAYMENT)
    assert "Do not retry" in told_of(operator.deny, agent, operator, action="click", ref="#send")
    assert "Do not retry the original" in told_of(
        edit, agent, operator, action="type", ref="#amount", text="9000"
    )
    assert "approved by the operator" in told_of(
        operator.approve, agent, operator, action="click", ref="#send"
    )


CHANGES = {
    "name": '"Pay" to "Pay now"',
    "field": '"84.00" to "8400"',
    "hidden field": '"7" to "666"',
    "password": '"pin" changed',
    "address": "/steal",
    "method": "GET",
    "button's address": "/steal",
    "new field": '"tip"',
    "on hover": '"8400"',
    "removal": "removed",
    "script's field": '"84.00" to "8400"',
    "button's type": "its form changed",
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_what_changed_while_the_card_waited(visit, agent, operator, site, tampering):
    visit(PAYMENT)
    operator.set_mode("ask")
    assert CHANGES[tampering] in approve_after(tampering, agent, operator, site).text


def test_how_far_a_batch_came(visit, agent, operator):
    visit(FORM)
    assert (
        "1 of 3 steps done"
        in agent.call("act", steps=[STEPS[0], {"action": "click", "ref": "#missing"}, STEPS[2]]).text
    )
    told = told_of(operator.approve, agent, operator, steps=STEPS)
    assert told.startswith("confirmed: 3 of 3 steps done, approved by the operator")
    visit(BEHIND_A_BUTTON)
    ticket = agent.ask("act", steps=[{"action": "click", "ref": "#open"}, STEPS[2]])
    operator.deny(next_card(agent, operator, ticket)["id"])
    assert "step 1 confirmed" in agent.wait(ticket).text


def test_a_broken_policy(visit, agent, operator, set_policy):
    visit(PAYMENT)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#send")
    card = operator.card()
    set_policy('[[rule]]\nsight = "x"\ndecision = "deny"')
    operator.approve(card["id"])
    for reply in (agent.wait(ticket), agent.call("read")):
        assert 'line 2: there is no key "sight"' in reply.text


def test_the_guide_explains_approval(agent):
    assert "Approval" in agent.call("debug", op="guide").text


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("act", {"action": "click", "ref": "button"}),
        ("act", {"steps": [{"action": "click", "ref": "button"}] * 2}),
        ("evaluate", {"script": "post('/save')"}),
    ],
)
def test_a_link_that_drops_after_dispatch(fake, agent, site, tool, arguments):
    open_page(agent, site, SAVE)
    answer = fake.delay(Perform | RunScript)
    ticket = agent.ask(tool, **arguments)
    answer.wait()
    fake.drop_link()
    fake.connect()
    assert "may or may not" in agent.wait(ticket).text


# Supervision


def test_a_pause(visit, bridge, agent, operator, site):
    visit("<h1 id=h>Sign in</h1><button>Go</button>")
    operator.set_mode("ask")
    approved = agent.ask("act", action="click", ref="button")
    bridge.console.put("/api/pause", json={"paused": True})
    operator.approve(operator.card()["id"])
    reading = agent.ask("read")
    for ticket in (approved, reading):
        assert "paused" in agent.call("wait", ticket=ticket, wait=0.05).text
    site.evaluate("h.text = 'Welcome'")
    bridge.console.put("/api/pause", json={"paused": False})
    told = agent.wait(reading).text
    assert "The operator paused you" in told and '"Sign in" -> "Welcome"' in told


def test_what_changed_during_a_question(visit, agent, operator, site):
    visit("<h1 id=h>Sign in</h1>")
    ticket = agent.ask("ask", question="Please sign in")
    card = operator.card()
    site.evaluate("h.text = 'Welcome'")
    operator.approve(card["id"], value="Done")
    assert '"Sign in" -> "Welcome"' in agent.wait(ticket).text


def test_a_shared_tab_and_the_others(bridge, site):
    tab_id, _ = (bridge.as_operator("browse", url=site.page("Mine"), newTab=True)["tabId"] for _ in range(2))
    with bridge.agent("guest") as guest:
        guest.call("guide")
        manage(bridge, "guest", share=tab_id)
        assert f"shared tab {tab_id}" in guest.find("mine").text
        assert "2 other tabs" in guest.call("tabs").text


# Writes


def test_a_write_that_waits_and_is_denied(agent, operator, site):
    open_page(agent, site, SAVE)
    ticket, card = hold(agent, operator)
    assert "operator" in eventually(
        lambda: (
            (r := agent.call("wait", ticket=ticket, wait=0)).text.startswith("pending: waiting") and r.text
        )
    )
    operator.deny(card["id"])
    assert "was not sent" in agent.wait(ticket).text


def test_a_late_write_that_is_denied(agent, operator, site):
    open_page(agent, site, "this.after('Queued')")
    operator.set_mode("writes")
    agent.act("click", "button")
    site.start(SAVE)
    operator.deny(operator.card()["id"])
    assert eventually(lambda: "was not sent" in agent.find("go").text)


def test_a_write_whose_action_was_overtaken(visit, agent, operator, site):
    visit(f'<button onclick="{SAVE}">Go</button><input id=f>')
    ticket, first = hold(agent, operator)
    agent.act("type", "#f", text="draft")
    site.start("fetch('/autosave', 'PUT')")
    [second] = eventually(lambda: operator.approvals()[1:])
    operator.deny(second["id"], note="no drafts")
    operator.deny(first["id"])
    told = agent.wait(ticket).text
    assert "That came of" in told and "draft" not in told.partition("That came of")[2]


def test_a_granted_write(agent, operator, site):
    open_page(agent, site, SAVE)
    ticket, card = hold(agent, operator)
    operator.approve(card["id"], grant={"scope": "request", "until": "session"})
    agent.wait(ticket)
    [line] = [line for line in agent.act("click", "button").text.splitlines() if "POST" in line]
    assert line.startswith("sent POST") and "200, let through by the grant" in line


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_dropped_write(bridge, agent, operator, site, ending):
    open_page(agent, site, SAVE)
    ticket, card = hold(agent, operator)
    ENDINGS[ending](bridge, card)
    assert "not sent" in agent.wait(ticket).text


@pytest.mark.parametrize(
    ("has_answered", "told"), [(True, "and not sent"), (False, "was being held, and was not sent")]
)
def test_a_hold_that_breaks(fake, agent, operator, site, has_answered, told):
    open_page(agent, site, SAVE)
    if not has_answered:
        fake.delay(Perform)
    ticket, _ = hold(agent, operator)
    if has_answered:
        eventually(lambda: "waiting for the operator" in agent.call("wait", ticket=ticket, wait=0).text)
    fake.drop_link()
    fake.connect()
    assert told in agent.wait(ticket).text


def test_a_blocked_write(agent, operator, site):
    open_page(agent, site, "")
    operator.set_mode("read-only")
    site.start(SAVE)
    assert eventually(lambda: "Read-only mode blocked" in agent.call("tabs").text)


# Dialogs


@pytest.mark.parametrize("accept", [True, False])
def test_the_branch_that_a_confirm_took(visit, agent, operator, accept):
    visit(CONFIRM)
    dialog = open_dialog(agent, operator)
    (operator.approve if accept else operator.deny)(operator.card()["id"])
    told = agent.wait(dialog.ticket).text
    assert ("accepted" if accept else "dismissed") in told
    assert ('- paragraph "Order 7"' in told) == accept


def test_a_proposal_that_the_operator_overrules(visit, agent, operator):
    visit(CONFIRM)
    open_dialog(agent, operator)
    first = operator.card()
    ticket = agent.ask("act", action="dialog", accept=True)
    operator.deny(eventually(lambda: (card := operator.card())["id"] != first["id"] and card)["id"])
    assert "the operator dismissed" in agent.wait(ticket).text


def test_the_page_that_an_answer_leads_to(visit, agent, operator, site):
    site.page("<h1>In</h1>", "/in")
    visit("<button onclick=\"confirm('Enter?') and go('/in')\">Enter</button>")
    dialog = open_dialog(agent, operator)
    operator.approve(operator.card()["id"])
    assert 'heading "In"' in agent.wait(dialog.ticket).text


def test_a_run_of_dialogs(visit, bridge, agent, operator):
    visit(NAG)
    dialog = open_dialog(agent, operator)
    bridge.console.post(f"/api/approvals/{operator.card()['id']}", json={"decision": "deny", "rest": True})
    assert "499 more dialogs" in agent.wait(dialog.ticket).text


def test_a_dialog_from_a_site_not_yet_allowed(visit, agent, operator, site):
    site.page("<script>prompt('Balance 9041')</script>", "/private")
    visit("<h1>Start</h1>")
    operator.set_mode("ask")
    site.start(f"go('{site.cross_origin}/private')")
    card = operator.card()
    ticket = agent.call("read").dialog.ticket
    operator.approve(card["id"])
    assert "accepted the prompt dialog" in agent.wait(ticket).text


def test_an_answer_that_the_agent_did_not_wait_for_tops_its_next_reply(visit, bridge, agent, operator):
    visit(CONFIRM)
    open_dialog(agent, operator)
    card = operator.card()
    operator.approve(card["id"])
    eventually(lambda: bridge.state().steps[card["step"]].result)
    assert "the operator accepted" in agent.find("delete").text.splitlines()[0]
