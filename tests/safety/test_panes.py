"""A control in no row is bound to what stands beside it, since a page may reuse its pane."""

import pytest

from tests.support.waiting import eventually

TEXT, FIELD = "<p id=who>Invoice 41</p>", "<input id=who aria-label=Invoice value=41>"


def pane(record, script="0"):
    return f"""<button id=next onclick="{script}">Next</button>
      <section>{record}<p id=note role=status>Ready</p><button id=delete onclick="post('/delete')">Delete</button></section>"""


CHANGES = [(TEXT, "who.text = 'Invoice 42'"), (FIELD, "who.value = '42'")]


@pytest.mark.parametrize(("record", "script"), CHANGES)
def test_an_approval_does_not_reach_the_next_record(visit, agent, operator, site, record, script):
    visit(pane(record))
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#delete")
    card = operator.card()
    assert "Invoice 41" in card["summary"]
    site.evaluate(script)
    operator.approve(card["id"])
    assert (agent.wait(ticket).reason, site.writes) == ("changed", [])


@pytest.mark.parametrize(
    ("record", "script", "cards"), [*((*change, 1) for change in CHANGES), (TEXT, "note.text = 'Busy'", 0)]
)
def test_a_batch_asks_again_for_another_record(visit, agent, operator, site, record, script, cards):
    visit(pane(record, script))
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[{"action": "click", "ref": ref} for ref in ("#next", "#delete")])
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.02).status == "done" or operator.approvals())
    assert (len(operator.approvals()), len(site.writes)) == (cards, 1 - cards)


def test_an_approval_is_bound_to_what_may_be_the_last_record(visit, agent, operator, site):
    ship = """<button id=ship onclick="post('/ship')">Ship</button>"""
    visit(f"<div class=row>{TEXT}{ship}</div><button>Help</button>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#ship")
    card = operator.card()
    site.evaluate("who.text = 'Invoice 42'")
    operator.approve(card["id"])
    assert (agent.wait(ticket).reason, site.writes) == ("changed", [])
