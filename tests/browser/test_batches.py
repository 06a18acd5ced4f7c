"""`steps`: one card for several actions."""

import pytest

from tests.safety.test_batches import STEPS

pytestmark = pytest.mark.safety


FORM = """<form id=f method=post action=/save><input name=name aria-label=Name><input name=pin type=password>
  <input name=total type=hidden value=1><button id=save>Save</button></form>"""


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
