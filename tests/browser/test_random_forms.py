"""Whatever a form and its handler do, the server receives only what an approved card showed.

The cards are read as text and the requests with the standard library, so the product's own comparison has no
part in the verdict. RANDOM_FORMS sets the number of forms in each mode.
"""

import os
import random

import pytest

from tests.support.card_text import received, shown
from tests.support.random_forms import TOKEN, random_form
from tests.support.waiting import eventually

FORMS = int(os.environ.get("RANDOM_FORMS", 14))


def telling(pairs):
    """The button's own value is left out, as a script need not send it."""
    kept = (
        (name, value.replace("\r\n", "\n")) for name, value in pairs if value and name not in (TOKEN, "do")
    )
    return sorted(kept)


def submit(form, agent, operator, site, rng):
    """Approves the first card and some of the others. Returns the approved ones, and how many there were."""
    ticket, approved, denied = agent.ask("act", **form.call), [], []

    def is_over():
        for card in operator.approvals():
            is_wanted = card["kind"] == "action" or rng.random() < 0.5
            (operator.approve if is_wanted else operator.deny)(card["id"])
            (approved if is_wanted else denied).append(card)
        is_answered = agent.call("wait", ticket=ticket, wait=0.05).status != "pending"
        return is_answered and len(site.writes) + len(denied) >= form.attempts

    eventually(is_over)
    return approved, len(approved) + len(denied)


@pytest.mark.parametrize("mode", ["ask", "writes"])
def test_the_server_receives_only_what_an_approved_card_showed(visit, agent, operator, site, mode):
    lies = 0
    for number in range(FORMS):
        rng = random.Random(f"{mode} {number}")
        form = random_form(rng)
        case = f"form {number}: {form.description}\n{form.html}"
        operator.set_mode("auto")
        visit(form.html)
        operator.set_mode(mode)
        site.requests.clear()
        approved, cards = submit(form, agent, operator, site, rng)
        allowed = [(path, telling(pairs)) for _, path, pairs in (shown(card["facts"]) for card in approved)]
        for request in [(path, telling(pairs)) for path, pairs in map(received, site.writes)]:
            assert request in allowed, case
            allowed.remove(request)
        assert cards == (2 if form.lie else 1), case
        lies += bool(form.lie)
    assert 0 < lies < FORMS
