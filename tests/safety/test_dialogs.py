"""Native dialogs stay open until someone answers, and the page takes the branch that was chosen."""

import pytest

from tests.support.waiting import eventually

CONFIRM = """<p id=order>Order 7</p>
<button onclick="if confirm('Delete it?'): order.remove(); post('/drop')">Delete</button>"""
NAG = "<button onclick='for n in range(1, 501): alert(str(n))'>Nag</button>"


def open_dialog(agent, operator, ref="button"):
    """Clicks in auto mode, and leaves the dialog to the operator."""
    reply = agent.act("click", ref)
    operator.set_mode("ask")
    assert reply.status == "done" and reply.dialog, reply.text
    return reply.dialog


@pytest.mark.parametrize("accept", [True, False])
def test_the_operator_picks_the_branch_of_a_confirm(visit, agent, operator, site, accept):
    visit(CONFIRM)
    dialog = open_dialog(agent, operator)
    card = operator.card()
    assert (dialog.type, dialog.message, card["kind"]) == ("confirm", "Delete it?", "dialog")
    assert agent.call("read").reason == "dialog_open"
    (operator.approve if accept else operator.deny)(card["id"])
    reply = agent.wait(dialog.ticket)
    gone = [
        change.name for change in (reply.diff.structure if reply.diff else []) if change.kind == "removed"
    ]
    assert gone == ["Order 7"] * accept
    assert site.evaluate("'Order 7' not in select('body').text") == accept
    assert len(site.writes) == accept


def test_an_agents_answer_is_only_a_proposal_outside_auto(visit, agent, operator, site):
    visit(CONFIRM)
    open_dialog(agent, operator)
    first = operator.card()
    ticket = agent.ask("act", action="dialog", accept=True, why="it is a duplicate")
    card = eventually(lambda: (card := operator.card())["id"] != first["id"] and card)
    assert card["why"] == "it is a duplicate"
    operator.deny(card["id"])
    assert agent.wait(ticket).status == "done"
    assert site.writes == []


def test_in_auto_the_agent_answers(visit, agent, site):
    visit("<button onclick=\"answer = prompt('Name?', 'x')\">Ask</button>")
    assert agent.act("click", "button").dialog.type == "prompt"
    assert agent.act("dialog", text="Ada").status == "done"
    assert site.evaluate("answer") == "Ada"
    assert agent.act("dialog").reason == "not_found"


@pytest.mark.parametrize(("value", "received"), [("Ada", "Ada"), ("", ""), (None, "suggested")])
def test_a_prompt_gets_the_operators_text(visit, agent, operator, site, value, received):
    visit("<button onclick=\"answer = prompt('Name?', 'suggested')\">Ask</button>")
    dialog = open_dialog(agent, operator)
    operator.approve(operator.card()["id"], value=value)
    agent.wait(dialog.ticket)
    assert site.evaluate("answer") == received


def test_one_decision_dismisses_a_loop_of_alerts(visit, bridge, agent, operator, site):
    visit(NAG)
    dialog = open_dialog(agent, operator)
    bridge.console.post(f"/api/approvals/{operator.card()['id']}", json={"decision": "deny", "rest": True})
    assert "499" in agent.wait(dialog.ticket).text
    assert site.evaluate("n") == 500
    assert operator.approvals() == []


def test_a_dialog_that_opened_while_the_link_was_down_reaches_the_operator(fake, visit, operator, site):
    visit("Nothing to see")
    fake.drop_link()
    site.start("if confirm('Still there?'): post('/yes')")
    fake.connect()
    operator.approve(operator.card()["id"])
    assert [write.path for write in eventually(lambda: site.writes)] == ["/yes"]
