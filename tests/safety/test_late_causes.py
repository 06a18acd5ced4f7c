"""What a page does by itself confirms nothing, even just after the browser has reported on an action."""

import pytest

from tabwarden.protocol.commands import Perform


@pytest.mark.parametrize(("is_unasked", "effect"), [(True, "unverifiable"), (False, "confirmed")])
@pytest.mark.parametrize("deed", ["dialog", "navigation"])
def test_a_late_dialog_or_page_is_judged_by_its_cause(fake, agent, site, deed, is_unasked, effect):
    elsewhere = site.page("<h1>Signed out</h1>")
    tab_id = agent.browse(site.page("<button>Dead</button>")).tab_id
    account = fake.delay(Perform)
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    account.wait()
    setattr(fake.tabs[tab_id].watch, f"unasked_{deed}", is_unasked)
    site.evaluate("confirm('Sign out?')") if deed == "dialog" else fake.go_to(tab_id, elsewhere)
    account.release()
    reply = agent.wait(ticket)
    assert reply.effect == effect, reply.text
