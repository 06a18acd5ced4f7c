"""Holding and blocking follow the mode, however the changes of mode overlap."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabwarden.protocol.commands import AimPointer, Perform, SetInterception
from tests.support.fake_page import Fault
from tests.support.waiting import eventually

PAGE = """<button onclick="post('/save', 'a=1')">Save</button>"""


def overlap(bridge, fake, operator, first, second):
    """The second change of mode comes while the browser has yet to confirm the first."""
    confirmation = fake.delay(SetInterception)
    with ThreadPoolExecutor() as pool:
        changes = [pool.submit(operator.set_mode, first)]
        confirmation.wait()
        changes.append(pool.submit(operator.set_mode, second))
        eventually(lambda: bridge.state().mode == second)
        confirmation.release()
    for change in changes:
        change.result()


def test_writes_are_held_after_a_change_to_ask_and_back(bridge, fake, agent, operator, site, visit):
    visit(PAGE)
    operator.set_mode("writes")
    overlap(bridge, fake, operator, "ask", "writes")
    agent.ask("act", action="click", ref="button")
    assert (operator.card()["kind"], site.writes) == ("write", [])


@pytest.mark.parametrize(("mode", "other"), list(itertools.permutations(["auto", "writes", "read-only"], 2)))
def test_the_last_mode_counts(bridge, fake, operator, mode, other):
    operator.set_mode(mode)
    overlap(bridge, fake, operator, other, mode)
    assert (fake.interception.hold, fake.interception.block) == (mode == "writes", mode == "read-only")


def test_a_browser_that_comes_back_is_told_again(bridge, fake, operator):
    operator.set_mode("writes")
    fake.drop_link()
    fake.interception = SetInterception(hold=False, block=False, exempt=[])
    fake.connect()
    assert fake.interception.hold


def test_no_input_runs_until_the_browser_has_confirmed_the_hold(
    fake, agent, operator, site, visit, monkeypatch
):
    visit(PAGE)
    carry_out = fake._carry_out

    def refuse_to_hold(command):
        if isinstance(command, SetInterception):
            raise Fault("error", "Storage failed.")
        return carry_out(command)

    with monkeypatch.context() as patch:
        patch.setattr(fake, "_carry_out", refuse_to_hold)
        operator.set_mode("writes")
        reply = agent.act("click", "button")
    assert (reply.status, reply.reason, fake.sent(Perform)) == ("refused", "unavailable", [])
    agent.ask("act", action="click", ref="button")
    assert (operator.card()["kind"], site.writes) == ("write", [])


@pytest.mark.parametrize(
    ("before", "after", "page"),
    [("writes", "ask", PAGE), ("auto", "writes", "<form method=post><button>Pay</button></form>")],
)
def test_a_click_is_decided_again_if_the_mode_changes_before_it_lands(
    fake, agent, operator, site, visit, before, after, page
):
    visit(page)
    operator.set_mode(before)
    aiming = fake.delay(AimPointer, lambda aim: aim.hover)
    with ThreadPoolExecutor() as pool:
        clicking = pool.submit(agent.call, "act", action="click", ref="button", wait=0)
        aiming.wait()
        operator.set_mode(after)
        aiming.release()
    assert clicking.result().status == "pending"
    assert (operator.card()["kind"], fake.sent(Perform), site.writes) == ("action", [], [])
