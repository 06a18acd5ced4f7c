"""Writes that met no hold are steps, and the operator can let an action send them."""

import base64

import pytest

from tabwarden.protocol.events import PopupOpened, PopupRecalled, WriteUnheld
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


@pytest.fixture
def tab(visit, agent, operator):
    visit("<button id=save>Save</button><button id=other>Other</button>")
    operator.set_mode("writes")
    return agent.act("click", "#save").tab_id


def unheld(tab, url, gap="worker", *, sent=False, resource="Fetch"):
    body = base64.b64encode(b"note=hello").decode()
    return WriteUnheld(tab_id=tab, method="POST", url=url, resource=resource, body=body, gap=gap, sent=sent)


@pytest.mark.parametrize(("gap", "is_waived"), [("worker", False), ("debugger", True)])
def test_a_blocked_write_makes_its_action_ask_and_excuses_no_other(
    fake, bridge, agent, operator, site, tab, gap, is_waived
):
    for _ in range(2):
        fake.notify(unheld(tab, f"{site.origin}/save", gap))
    eventually(bridge.write_outcomes)
    assert agent.act("click", "#other").status == "done"
    assert (bridge.write_outcomes(), fake.interception.excused) == (["blocked"], [])

    ticket = agent.ask("act", action="click", ref="#save")
    card = operator.card()
    assert not card.get("offers") and fake.interception.excused == []
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert (fake.interception.excused, fake.interception.waived) == ([tab], [tab] * is_waived)
    fake.notify(unheld(tab, f"{site.origin}/save", gap, sent=True))
    eventually(lambda: bridge.write_outcomes() == ["blocked", "sent"])

    agent.act("click", "#other")
    assert (fake.interception.excused, fake.interception.waived) == ([], [])


def test_a_denial_excuses_nothing(fake, bridge, agent, operator, site, tab):
    fake.notify(unheld(tab, f"{site.origin}/save"))
    eventually(bridge.write_outcomes)
    ticket = agent.ask("act", action="click", ref="#save")
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, fake.interception.excused) == ("denied", [])


def test_a_write_that_escaped_is_recorded_and_a_third_partys_beacon_is_not(fake, bridge, site, tab):
    fake.notify(unheld(tab, "https://counter.example/hit", "closing", resource="Ping"))
    fake.notify(unheld(tab, f"{site.origin}/save", "debugger", sent=True))
    assert eventually(bridge.write_outcomes) == ["unknown"]


def test_a_popup_that_opened_while_the_link_was_down_is_held(fake, operator, site, tab, monkeypatch):
    notify = fake.notify

    def recall(event):
        notify(PopupRecalled(**dict(event)) if isinstance(event, PopupOpened) else event)

    monkeypatch.setattr(fake, "notify", recall)
    site.page("<p>Popup</p>", "/popup")
    site.evaluate("open('/popup')", "/page1")
    site.start("post('/save', 'note=hello')", "/popup")
    assert (operator.card()["kind"], site.writes) == ("write", [])
