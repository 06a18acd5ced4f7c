"""How a replay says why it stopped."""

import pytest

from tests.safety.test_replay import orders, proposal, record_answers, record_refund

pytestmark = pytest.mark.usefixtures("fake")


def test_a_lost_target_and_another_effect(replays, site):
    record_refund(replays, site)
    for rows, problem in ((["Order 1"], "not found"), (["Order 2", "Order 2"], "ambiguous")):
        orders(site, *rows)
        lost = replays.diverges().divergence
        assert problem in lost.problem
        assert lost.expected == ['button "Refund" in row "Order 2"']
    orders(site, "Order 2", says="")
    assert "no change" in replays.diverges().divergence.found[0]


def test_a_denied_step(replays, site, set_policy):
    record_refund(replays, site)
    set_policy('[[rule]]\nname = "Refund"\ndecision = "deny"')
    assert replays.diverges().divergence.problem.startswith("denied")


def test_another_answer_to_a_dialog(bridge, operator, replays, site):
    record_answers(replays, site)
    operator.set_mode("writes")
    replays.start()
    card = proposal(bridge)
    assert "proposes: accept" in card["summary"]
    operator.deny(card["id"])
    assert "another answer" in replays.at_rest().steps[2].divergence.problem
