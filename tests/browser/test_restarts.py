"""The link, the worker, the bridge and the browser each go away and come back."""

import json

import pytest

from tabwarden import TabwardenError
from tests.support.bridge import run_cli
from tests.support.rig import Rig
from tests.support.site import Response, Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


SENDER = "<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>"


@pytest.fixture(scope="module")
def rig(chromium, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture
def bridge(rig):
    rig.await_link()
    yield rig.bridge
    rig.await_link()
    rig.bridge.reset()
    assert "Traceback" not in rig.bridge.log.read_text()


@pytest.fixture
def site():
    with Site() as site:
        site.origin = site.cross_origin
        yield site


def test_an_approval_outlives_the_worker_and_runs_once(rig, visit, agent, operator, site):
    visit(SENDER)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    rig.stop_worker()
    rig.await_link()
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    assert len(eventually(lambda: site.writes)) == 1


def test_a_hold_that_breaks_is_reported_as_not_sent(rig, visit, agent, operator, site):
    visit(SENDER)
    operator.set_mode("writes")
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    card = operator.card()
    rig.stop_worker()
    # The click itself is unknown if it had not answered yet.
    assert agent.wait(ticket).status in ("refused", "unknown")
    assert eventually(lambda: rig.bridge.state().steps[card["step"]].result).reply.status == "refused"
    assert operator.approvals() == [] and site.writes == []


def test_an_action_that_had_not_answered_as_its_hold_broke_is_unknown(rig, visit, agent, operator, site):
    visit(SENDER)
    operator.set_mode("writes")
    with rig.devtools() as devtools:
        # The action's answer never leaves the worker.
        devtools.in_worker("""void (() => { const send = WebSocket.prototype.send;
          WebSocket.prototype.send = function (text) { if (!text.includes('"delivery"')) send.call(this, text) } })()""")
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    operator.card()
    rig.stop_worker()
    reply = agent.wait(ticket)
    assert reply.status == "unknown"


@pytest.mark.parametrize("is_driven", [False, True], ids=["paused", "at its checkpoint"])
def test_a_write_that_a_dying_worker_never_heard_of_is_not_sent(rig, visit, agent, operator, site, is_driven):
    visit(SENDER)
    operator.set_mode("writes")
    if is_driven:
        agent.act("hover", "button")
    with rig.devtools() as devtools:
        # From here on, nothing that the worker does has any effect.
        devtools.in_worker(
            "void (chrome.storage.session.set = chrome.debugger.sendCommand = WebSocket.prototype.send = () => new Promise(() => {}))"
        )
    # Pictures are not intercepted, so that one arrives.
    beacon, picture = "navigator.sendBeacon('/orphan')", "new Image().src = '/tried'"
    # At its checkpoint the page stands still, so the picture must go first.
    site.start(f"{picture}; setTimeout(() => {beacon})" if is_driven else f"{beacon}; {picture}")
    eventually(lambda: "/tried" in [request.path for request in site.requests])
    rig.stop_worker()
    rig.await_link()
    operator.set_mode("auto")
    # The debugger leaves for a moment, which sends whatever is still paused.
    assert agent.call("debug", op="respawn").status == "done"
    agent.act("click", "button")
    assert [write.path for write in eventually(lambda: site.writes)] == ["/save"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("act", {"action": "click", "ref": "button"}),
        ("act", {"steps": [{"action": "click", "ref": "button"}] * 2}),
        ("evaluate", {"script": "fetch('/save', {method: 'POST'}).then(() => 1)"}),
    ],
)
def test_a_link_that_drops_after_dispatch_gives_unknown_and_no_retry(
    rig, visit, agent, site, tool, arguments
):
    visit(SENDER)

    def cut(_):
        rig.relay.cut()
        return Response()

    site.route("/save", cut)
    rig.relay.lose_answers_after(b'"perform"', b'"runScript"')
    reply = agent.call(tool, arguments)
    assert reply.status == "unknown", reply.text
    rig.await_link()
    assert agent.ref("Save") and len(site.writes) == 1


def test_after_a_killed_bridge_its_step_is_unknown_and_its_names_match_nothing(rig, bridge, site):
    with bridge.agent() as agent, bridge.agent("other") as other:
        agent.browse(site.page(SENDER))
        other.browse(site.page(SENDER))
        ref = agent.ref("Save")
        bridge.operator.set_mode("ask")
        old_ticket, old_card = other.ask("act", action="click", ref="button"), bridge.operator.card()["id"]
        bridge.operator.set_mode("auto")
        site.route("/save", lambda _: bridge.process.kill() or Response())
        rig.relay.lose_answers_after(b'"perform"')
        with pytest.raises(TabwardenError):
            agent.act("click", ref)
    rig.relay.cut()
    rig.start_bridge("auto")

    assert "unknown" in run_cli(rig.home, "sessions", "show", bridge.session).stdout
    lines = run_cli(rig.home, "sessions", "export", bridge.session, "--format", "jsonl").stdout.splitlines()
    assert json.loads(lines[-1])["reply"]["status"] == "unknown"

    rig.await_link()
    with rig.bridge.agent("other") as agent:
        agent.browse(site.page(SENDER * 100))
        assert min(int(hit.ref[1:]) for hit in agent.find(tag="button").hits) > int(ref[1:])
        assert agent.act("click", ref).reason == "not_found"
        rig.bridge.operator.set_mode("ask")
        agent.ask("act", action="click", ref="button:first-child")
        assert agent.wait(old_ticket).reason == "not_found"
    with pytest.raises(TabwardenError):
        rig.bridge.operator.approve(old_card)
    assert len(site.writes) == 1


def test_after_a_browser_restart_nothing_old_matches_though_tab_ids_come_again(rig, bridge, operator, site):
    with bridge.agent("clicker") as clicker, bridge.agent("closer") as closer:
        old_tab, ref = clicker.browse(site.page(SENDER)).tab_id, clicker.ref("Save")
        closers_tab = closer.browse(site.page(SENDER)).tab_id
        last_old_tab = bridge.as_operator("browse", url=site.page(SENDER), newTab=True)["tabId"]
        operator.set_mode("ask")
        # An approval waits for its agent to come back.
        closing = closer.ask("tabs", action="close")
        operator.approve(operator.card()["id"])
        clicking, old_card = clicker.ask("act", action="click", ref=ref), operator.card()["id"]

        rig.kill_browser()
        rig.start_browser(count_tabs_from=old_tab)
        with rig.devtools() as devtools:
            while max(ids := tab_ids(bridge)) < closers_tab:
                devtools.send("Target.createTarget", url=site.page(SENDER), background=True)
                eventually(lambda: tab_ids(bridge) != ids)
        assert {old_tab, closers_tab} <= ids, "Chrome did not use the ids again"
        operator.set_mode("auto")

        with pytest.raises(TabwardenError):
            operator.approve(old_card)
        assert [clicker.wait(clicking).status, closer.wait(closing).reason] == ["refused", "changed"]
        for arguments in ({}, {"tabId": old_tab}):
            assert clicker.act("click", "button", **arguments).reason == "no_tab"
        assert clicker.browse(site.page(SENDER)).tab_id > last_old_tab
        assert clicker.act("click", ref).status == "refused"
        assert site.writes == [] and {old_tab, closers_tab} <= tab_ids(bridge)

        clicker.call("tabs", all=True)
        assert clicker.call("tabs", action="bind", tabId=old_tab).status == "done"


def tab_ids(bridge):
    return {tab["tabId"] for tab in bridge.as_operator("tabs", all=True)["tabs"]}
