"""A grant covers what its text says, for whom and for as long as it says."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tabwarden.errors import TabwardenError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.grants import permissions_for
from tabwarden.protocol.commands import Perform
from tabwarden.supervision import policy_store
from tests.support.bridge import LocalBridge
from tests.support.fake_browser import FakeBrowser
from tests.support.waiting import eventually

FILES = Path(__file__).parents[1] / "policy" / "files"
EDITOR = """<script>body = 'title=a&action=draft'</script>
  <input id=title aria-label=Title oninput="post('/pages/3', body)">
  <input id=intro aria-label=Intro oninput="post('/pages/3', body)">
  <button id=save onclick="post('/pages/3', body)">Save</button>
  <button id=publish onclick="post('/pages/3', body)">Publish</button>
  <button id=slow>Publish soon</button> <button id=ping onclick="post('/pages/3')">Ping</button>"""
TYPE = {"action": "type", "ref": "#title", "text": "x"}


def click(ref):
    return {"action": "click", "ref": ref}


def give(agent, operator, action, scope="request", /, **limits):
    ticket = agent.ask("act", **action)
    operator.approve(operator.card()["id"], grant={"scope": scope, **limits})
    assert agent.wait(ticket).status == "done"


def passes(agent, operator, action):
    """Whether it needs no card. One that comes is denied."""
    reply = agent.call("act", action, wait=0)
    while reply.status == "pending":
        for card in operator.approvals():
            with suppress(TabwardenError):
                operator.deny(card["id"])
        reply = agent.call("wait", ticket=reply.ticket, wait=0.05)
    return reply.status == "done"


def grants(bridge):
    return bridge.console.get("/api/grants").json()


@pytest.fixture
def editor(visit, operator):
    visit(EDITOR)
    operator.set_mode("writes")


@pytest.mark.parametrize(
    ("action", "body", "is_covered"),
    [
        (TYPE, "action=draft&title=other", True),
        (TYPE | {"ref": "#intro"}, "title=a&action=draft", True),
        (click("#publish"), "title=a&action=draft", False),
        ({"steps": [{"action": "hover", "ref": "#save"}, click("#publish")]}, "title=a&action=draft", False),
        ({"steps": [click("#slow"), TYPE]}, "title=a&action=draft", False),
        (TYPE, "title=a&action=publish", False),
        (TYPE, "title=a&action=draft&live=1", False),
    ],
)
def test_a_grant_for_an_autosave_covers_only_autosaves(
    editor, agent, operator, site, action, body, is_covered
):
    give(agent, operator, TYPE)
    site.evaluate(f"body = {body!r}")
    assert (passes(agent, operator, action), len(site.writes)) == (is_covered, 1 + is_covered)


def test_a_grant_for_one_buttons_request_covers_no_other_button(editor, agent, operator, site):
    give(agent, operator, click("#save"))
    assert passes(agent, operator, {"action": "key", "ref": "#save", "key": "Enter"})
    assert passes(agent, operator, {"steps": [{"action": "hover", "ref": "#slow"}, click("#save")]})
    assert not passes(agent, operator, {"steps": [click("#save"), click("#publish")]})
    assert len(site.writes) == 4


@pytest.mark.parametrize("mode", ["ask", "writes"])
def test_a_grant_for_a_form_is_for_its_submitter_and_counts_once(agent, operator, site, mode):
    form = "<form method=post action=/edit><input id=t name=t><button id=a>Save</button><button id=b>Delete</button>"
    url = site.page(form)
    agent.browse(url)
    operator.set_mode(mode)
    give(agent, operator, click("#a"), uses=2)
    results = []
    for action in (click("#b"), click("#a"), {"action": "key", "ref": "#t", "key": "Enter"}, click("#a")):
        agent.browse(url)
        results.append(passes(agent, operator, action))
    assert (results, len(site.writes)) == ([False, True, True, False], 3)


@pytest.mark.parametrize(("limit", "allowed"), [(True, [True, False]), ("other", [False, True])])
def test_a_grant_for_one_agent(editor, bridge, agent, operator, site, limit, allowed):
    give(agent, operator, click("#save"), agent=limit)
    with bridge.agent("other") as other:
        other.browse(site.page(EDITOR))
        assert [passes(each, operator, click("#save")) for each in (agent, other)] == allowed


def test_each_action_of_a_batch_is_a_use(editor, bridge, agent, operator, site):
    operator.set_mode("ask")
    give(agent, operator, click("#save"), "control", uses=3)
    twice = {"steps": [click("#save")] * 2}
    assert passes(agent, operator, twice)
    assert [grant["usesLeft"] for grant in grants(bridge)] == [1]
    assert not passes(agent, operator, twice)
    assert passes(agent, operator, click("#save"))
    assert (grants(bridge), len(site.writes)) == ([], 4)


@pytest.mark.parametrize(("mode", "scope"), [("ask", "control"), ("writes", "request")])
def test_calls_at_once_do_not_overrun_the_uses(bridge, operator, site, mode, scope):
    url, agents = site.page(EDITOR), [bridge.agent(f"racer-{number}") for number in range(5)]
    for agent in agents:
        agent.browse(url)
    operator.set_mode(mode)
    give(agents[0], operator, click("#save"), scope, uses=2)
    with ThreadPoolExecutor(len(agents)) as pool:
        passed = list(pool.map(lambda agent: passes(agent, operator, click("#save")), agents))
    assert (sum(passed), len(site.writes)) == (2, 3)


def test_a_batch_stops_when_another_call_takes_the_last_use(editor, fake, bridge, agent, operator, site):
    with bridge.agent("other") as other:
        other.browse(site.page(EDITOR))
        operator.set_mode("ask")
        give(agent, operator, click("#save"), "class", uses=2)
        first = fake.delay(Perform)
        ticket = agent.ask("act", steps=[click("#save")] * 2)
        first.wait()
        assert passes(other, operator, click("#save"))
        first.release()
        operator.deny(operator.card()["id"])
        assert (agent.wait(ticket).status, len(site.writes)) == ("denied", 3)


def test_a_grant_goes_when_its_time_is_up(editor, bridge, agent, operator, monkeypatch):
    give(agent, operator, click("#save"), until="revoked", minutes=5)
    assert passes(agent, operator, click("#save"))
    monkeypatch.setattr(policy_store, "time", type("Later", (), {"time": lambda: time.time() + 301}))
    assert not passes(agent, operator, click("#save"))
    assert grants(bridge) == json.loads((bridge.home / "grants.json").read_text())["grants"] == []


def test_a_use_that_cannot_be_counted_is_not_made(editor, bridge, agent, operator, site):
    give(agent, operator, click("#save"), until="revoked", uses=2)
    (bridge.home / "grants.json").unlink()
    (bridge.home / "grants.json").mkdir()
    agent.act("click", "#save")
    assert (len(site.writes), grants(bridge)[0]["usesLeft"]) == (1, 2)


def test_uses_are_counted_across_restarts(tmp_path):
    results = []
    for run in range(3):
        with LocalBridge(tmp_path, mode="auto") as bridge, FakeBrowser(bridge) as browser:
            agent, operator = bridge.agent(), bridge.operator
            agent.browse(browser.site.page(EDITOR))
            operator.set_mode("writes")
            if not run:
                give(agent, operator, click("#save"), until="revoked", uses=2)
            results.append(passes(agent, operator, click("#save")))
    assert results == [True, True, False]


@pytest.mark.parametrize(
    "limit",
    [{"uses": 0}, {"uses": 1.5}, {"uses": True}, {"uses": "3"}, {"minutes": 0}, {"minutes": 1e300},
     {"agent": ""}, {"agent": 7}, {"use": 1}],
)  # fmt: skip
def test_a_bad_limit_is_refused_and_the_card_waits_on(editor, bridge, agent, operator, site, limit):
    agent.ask("act", **click("#save"))
    card = operator.card()
    with pytest.raises(TabwardenError, match=next(iter(limit))):
        operator.approve(card["id"], grant={"scope": "request", **limit})
    assert (operator.approvals(), grants(bridge), site.writes) == ([card], [], [])


@pytest.mark.parametrize("file", ["grants-1-requests.json", "grants-2.json"])
def test_stored_grants_open_whole_and_let_no_publish_through(tmp_path, file):
    shutil.copy(FILES / file, tmp_path / "grants.json")
    stored = [grant["id"] for grant in json.loads((FILES / file).read_text())["grants"]]
    for is_first in (True, False):
        with LocalBridge(tmp_path, mode="auto") as bridge, FakeBrowser(bridge) as browser:
            agent, operator = bridge.agent(), bridge.operator
            agent.browse(browser.site.page(EDITOR))
            operator.set_mode("writes")
            assert [grant["id"] for grant in grants(bridge)] == stored
            actions = (TYPE, click("#publish"), click("#ping"))
            assert [passes(agent, operator, action) for action in actions] == [True, False, "-1" in file]
            if is_first:
                assert bridge.console.delete(f"/api/grants/{stored.pop()}").is_success
    assert json.loads((tmp_path / "grants.json").read_text())["version"] == 2


TEAMS = "".join(
    f"<h2>{team}</h2><ul><li>Bob <button id={team}>Remove</button></li></ul>" for team in ("sales", "ops")
)


def test_a_grant_for_a_control_is_for_the_one_under_its_heading(visit, agent, operator):
    visit(TEAMS)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#sales")
    operator.approve(operator.card()["id"], grant={"scope": "control"})
    agent.wait(ticket)
    assert agent.act("click", "#sales", wait=5).status == "done"
    agent.ask("act", action="click", ref="#ops")
    assert "ops" in operator.card()["summary"]


@pytest.mark.parametrize("has_twin", [False, True])
def test_a_grant_stored_without_a_context_covers_only_a_control_with_no_twin(has_twin):
    request = AccessRequest(
        "input", "http://a.test/", role="button", context=("ops",), has_twin=lambda: has_twin
    )
    needed = permissions_for(request)[0]
    assert needed.model_copy(update={"context": None}).covers(needed, request) != has_twin


def test_a_request_grant_lets_through_its_like_that_waits_as_far_as_its_uses_go(visit, agent, operator, site):
    visit("""<button onclick="post('/size', 'n=1'); post('/size', 'n=2'); post('/size', 'n=3'); post('/pay')">
      Go</button>""")
    operator.set_mode("writes")
    agent.ask("act", action="click", ref="button")
    first, *_ = eventually(lambda: len(cards := operator.approvals()) == 4 and cards)
    operator.approve(first["id"], grant={"scope": "request", "uses": 1})
    eventually(lambda: (len(site.writes), len(operator.approvals())) == (2, 2))
    assert [write.path for write in site.writes] == ["/size"] * 2
    assert sorted("/pay" in card["subject"] for card in operator.approvals()) == [False, True]
