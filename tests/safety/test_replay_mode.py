"""A replay's mode is its own: it decides the replay's steps, dialogs and writes, and nobody else's."""

import pytest

from tabwarden.errors import TabwardenError
from tests.safety.test_replay import record_answers
from tests.support.replays import posts, serve
from tests.support.waiting import eventually

SAVE = "<button onclick=\"post('/save', then=lambda: this.after('Saved'))\">Save</button>"
OTHER = "<button onclick=\"post('/other')\">Other</button>"


@pytest.fixture
def saving(replays, site):
    with replays.recording() as agent:
        agent.browse(serve(site, "/", SAVE))
        agent.act("click", "button")
    assert posts(site) == ["/save"]


@pytest.mark.parametrize("mode", ["step", "ask", "writes"])
@pytest.mark.parametrize("name", ["other", "replay", "Replay"])
def test_a_looser_replay_leaves_other_agents_their_cards(saving, bridge, operator, replays, site, mode, name):
    with bridge.agent(name) as agent:
        agent.browse(site.page(OTHER))
        operator.set_mode(mode)
        replays.start(mode="auto", held=True)
        ticket = agent.ask("act", action="click", ref="button")
        card = operator.card()
        assert bridge.state().mode == mode
        replays.command("run")
        assert replays.at_rest().state == "passed"
        assert operator.approvals() == [card]
        operator.deny(card["id"])
        assert (agent.wait(ticket).status, posts(site)) == ("denied", ["/save"])


@pytest.mark.parametrize(("mode", "kind"), [("step", "action"), ("ask", "action"), ("writes", "write")])
def test_a_stricter_replay_asks_alone(saving, visit, agent, operator, replays, site, mode, kind):
    visit(OTHER)
    replays.start(mode=mode)
    card = operator.card()
    assert (card["agent"], card["kind"], card["mode"]) == ("replay", kind, mode)
    assert agent.act("click", "button").status == "done"
    replays.command("stop")
    assert operator.approvals() == []
    assert agent.act("click", "button").status == "done"
    assert posts(site) == ["/other", "/other"]


def test_a_read_only_replay_sends_nothing_while_others_do(saving, visit, agent, replays, site):
    serve(site, "/", f"{SAVE}<script>post('/seen')</script>")
    replays.start(mode="read-only")
    assert replays.at_rest().state == "stuck"
    visit(OTHER)
    agent.act("click", "button")
    assert posts(site) == ["/other"]


def test_a_site_that_a_replay_visited_unasked_is_still_new_to_others(saving, agent, operator, replays, site):
    operator.set_mode("ask")
    replays.passes(mode="auto", base_url=site.cross_origin)
    agent.ask("browse", url=site.cross_origin)
    assert operator.card()["callClass"] == "visit"


def test_a_replay_answers_its_dialogs_in_its_own_mode(operator, replays, site):
    record_answers(replays, site)
    operator.set_mode("writes")
    replays.passes(mode="auto")
    assert posts(site) == ["/old"]


@pytest.mark.parametrize(("bridges", "replays_own"), [("auto", "writes"), ("writes", "auto")])
def test_a_write_after_the_end_meets_the_stricter_mode(saving, operator, replays, site, bridges, replays_own):
    operator.set_mode(bridges)
    replays.start(mode=replays_own)
    if replays_own == "writes":
        operator.approve(operator.card()["id"])
    assert replays.at_rest().state == "passed"
    site.evaluate("post('/late')", "/")
    assert operator.card()["kind"] == "write"
    assert posts(site) == ["/save"]


def test_a_replay_in_step_mode_can_run_on(saving, operator, replays, bridge):
    replays.start(mode="step")
    decision = {"decision": "approve", "runOn": True}
    bridge.console.post(f"/api/approvals/{operator.card()['id']}", json=decision)
    assert eventually(lambda: [card for card in operator.approvals() if card["verb"] == "click"])


def test_read_only_and_a_pause_bind_a_replay_in_any_mode(saving, bridge, operator, replays, site):
    operator.set_mode("read-only")
    with pytest.raises(TabwardenError, match="read-only"):
        replays.start(mode="auto")
    operator.set_mode("ask")
    bridge.console.put("/api/pause", json={"paused": True})
    replays.start(mode="auto")
    operator.set_mode("read-only")
    assert site.requests == []
    bridge.console.put("/api/pause", json={"paused": False})
    assert replays.at_rest().state == "stuck"
    assert (posts(site), bridge.state().mode) == ([], "read-only")
