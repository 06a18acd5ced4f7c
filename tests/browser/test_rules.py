"""Rules and grants, in a running bridge."""

import pytest

from tests.support.bridge import RunningBridge
from tests.support.site import Response
from tests.support.waiting import eventually

BANK = '[[rule]]\nsite = "localhost"\ndecision = "deny"\nbecause = "No agent goes near the bank"\n'
BUTTONS = """<button id=a onclick="this.after('a')">Alpha</button><button id=b onclick="this.after('b')">Beta</button>
  <form method=post action=/drop><input id=q><button id=drop><b>Delete</b> all</button></form>"""


def last_step(bridge):
    return list(bridge.state().steps.values())[-1]


def test_a_denied_site_is_out_of_reach_by_every_road(visit, bridge, agent, site, set_policy):
    site.page("<title>Vault</title>Balance 900", "/bank")
    bank = f"{site.cross_origin}/bank"
    hop = site.route("/hop", Response(status=302, headers={"Location": bank}))
    set_policy(BANK)
    direct = agent.call("browse", url=bank)
    assert direct.status == "denied" and "No agent goes near the bank" in direct.text
    assert last_step(bridge).result.denied_by == "rule: deny site=localhost"
    assert bridge.as_operator("browse", url=bank)["status"] == "denied"
    replies = [visit(f"<a href='{bank}'>Bank</a><iframe src='{bank}'></iframe>"), agent.call("read")]
    frame_id = agent.call("tabs", action="frames").records[1]["frameId"]
    denied = [
        agent.call("read", frameId=frame_id),
        agent.act("click", "a"),
        agent.call("browse", url=hop),
        agent.call("read"),
    ]
    assert [reply.status for reply in denied] == ["denied"] * 4
    everything = str([*replies, *denied, agent.call("tabs", all=True)])
    assert "Balance" not in everything and "Vault" not in everything


@pytest.mark.parametrize(
    "way",
    [
        {"action": "click", "ref": "#drop"},
        {"action": "click", "ref": "#drop b"},
        {"action": "doubleclick", "ref": "#drop"},
        {"action": "key", "ref": "#drop", "key": "Space"},
        {"action": "key", "ref": "#q", "key": "Enter"},
        {"steps": [{"action": "click", "ref": "#a"}, {"action": "click", "ref": "#drop"}]},
    ],
)
def test_a_rule_on_a_control_holds_however_it_is_pressed(visit, agent, site, set_policy, way):
    visit(BUTTONS)
    set_policy('[[rule]]\naction = "click"\nname = "delete*"\ndecision = "deny"')
    assert agent.call("act", way).status == "denied"
    assert site.writes == []


def test_a_rule_holds_for_a_batch_step_that_was_not_on_the_page_yet(visit, agent, site, set_policy):
    visit(
        "<button id=a onclick='this.after(t.content)'>Open</button><template id=t><button id=b onclick='window.hit = 1'>Delete</button></template>"
    )
    set_policy('[[rule]]\nname = "Delete"\ndecision = "deny"')
    assert (
        agent.call("act", steps=[{"action": "click", "ref": ref} for ref in ("#a", "#b")]).status == "denied"
    )
    assert site.evaluate("window.hit ?? 0") == 0


def test_an_allow_rule_spares_the_card_and_is_recorded(visit, bridge, agent, operator, set_policy):
    visit(BUTTONS)
    set_policy('[[rule]]\nsite = "127.0.0.1"\nclass = "input"\ndecision = "allow"')
    operator.set_mode("ask")
    assert agent.act("click", "#a").effect == "confirmed"
    assert last_step(bridge).allowed_by == "rule: allow site=127.0.0.1 class=input"
    agent.ask("act", action="click", ref="#drop")
    assert operator.card()["callClass"] == "commit"


def test_a_loosening_waits_for_the_operator(bridge, agent, operator, site, set_policy):
    bank = site.page("Balance").replace(site.origin, site.cross_origin)
    set_policy(BANK)
    (bridge.home / "policy.toml").unlink()
    card = operator.card()
    assert "drops: deny site=localhost" in card["summary"]
    assert agent.call("browse", url=bank).status == "denied"
    operator.approve(card["id"])
    agent.browse(bank)


def test_while_the_file_is_broken_not_even_an_approval_passes(
    visit, bridge, agent, operator, site, set_policy
):
    visit(BUTTONS)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#drop")
    card = operator.card()
    set_policy('[[rule]]\nsight = "x"\ndecision = "deny"')
    operator.approve(card["id"])
    for reply in (agent.wait(ticket), agent.call("read")):
        assert reply.status == "denied" and 'line 2: there is no key "sight"' in reply.text
    assert site.writes == []
    assert "sight" in bridge.state().policy.problem
    set_policy("")
    assert agent.call("read").status == "done"


def test_a_rule_can_open_files_but_never_tabwardens_own(bridge, agent, set_policy, tmp_path):
    (tmp_path / "note.html").write_text("<h1>Local note</h1>")
    set_policy('[[rule]]\nsite = "*"\ndecision = "allow"')
    assert agent.call("browse", url=(tmp_path / "note.html").as_uri()).status == "denied"
    set_policy('[[rule]]\nsite = "file:"\ndecision = "allow"')
    assert "Local note" in agent.browse((tmp_path / "note.html").as_uri()).text
    assert agent.call("browse", url=(bridge.home / "keys" / "agent").as_uri()).status == "denied"


def test_uploads_come_only_from_allowed_folders(visit, bridge, agent, site, set_policy, tmp_path):
    allowed, outside = tmp_path / "allowed", tmp_path / "outside.txt"
    allowed.mkdir()
    for file in (outside, allowed / "fine.txt", allowed / ".env"):
        file.write_text("content")
    (allowed / "link.txt").symlink_to(outside)
    visit("<input id=f type=file>")
    assert agent.act("upload", "#f", filePath="/etc/hostname").status == "denied"
    set_policy(f'[uploads]\nfolders = ["{allowed}", "{bridge.home}"]')
    for path in (
        outside,
        allowed / "link.txt",
        allowed / ".." / "outside.txt",
        allowed / ".env",
        bridge.home / "keys" / "agent",
    ):
        assert agent.act("upload", "#f", filePath=str(path)).status == "denied"
    assert site.evaluate("f.files.length") == 0
    assert agent.act("upload", "#f", filePath=str(allowed / "fine.txt")).effect == "confirmed"


def grant(agent, operator, ref, scope, until="session"):
    ticket = agent.ask("act", action="click", ref=ref)
    operator.approve(operator.card()["id"], grant={"scope": scope, "until": until})
    assert agent.wait(ticket).status == "done"


def test_a_grant_for_a_control_covers_it_alone_until_revoked(visit, bridge, agent, operator):
    visit(BUTTONS)
    operator.set_mode("ask")
    grant(agent, operator, "#a", "control")
    assert agent.act("click", "#a").effect == "confirmed"
    assert last_step(bridge).allowed_by.startswith('grant: click button "Alpha"')
    agent.ask("act", action="click", ref="#b")
    [given] = bridge.console.get("/api/grants").json()
    bridge.console.delete(f"/api/grants/{given['id']}")
    agent.ask("act", action="click", ref="#a")
    assert len(operator.approvals()) == 2


def test_a_grant_for_a_class_stops_at_the_next_class_and_at_step_mode(visit, agent, operator):
    visit(BUTTONS)
    operator.set_mode("ask")
    grant(agent, operator, "#a", "class")
    assert agent.act("click", "#b").effect == "confirmed"
    agent.ask("act", action="click", ref="#drop")
    operator.set_mode("step")
    agent.ask("act", action="click", ref="#b")
    assert len(operator.approvals()) == 2


def test_a_grant_for_good_survives_a_restart_and_one_for_the_session_does_not(tmp_path, site):
    url = site.page(BUTTONS)
    for is_first in (True, False):
        with RunningBridge(tmp_path / "home", "--launch", "--headless", "--mode", "auto") as bridge:
            agent, operator = bridge.agent(), bridge.operator
            agent.browse(url)
            operator.set_mode("ask")
            if is_first:
                grant(agent, operator, "#a", "control", "revoked")
                grant(agent, operator, "#b", "control")
            else:
                assert agent.act("click", "#a").effect == "confirmed"
                agent.ask("act", action="click", ref="#b")
                assert eventually(operator.approvals)


def test_a_page_that_moves_itself_to_a_denied_path_is_said_to_be_forbidden(visit, agent, set_policy):
    set_policy('[[rule]]\npath = "/settings"\ndecision = "deny"\nbecause = "Settings are mine"')
    visit("<button onclick=\"history.pushState(0, '', '/settings'); this.after('Private')\">Go</button>")
    reply = agent.act("click", "button")
    assert "Settings are mine" in reply.text and "Private" not in str(reply)
