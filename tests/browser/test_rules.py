"""Rules, where frames, files and real keys offer a way round them."""

import pytest

from tests.safety.test_rules import WAYS_TO_PRESS, last_step
from tests.support.site import Response

pytestmark = pytest.mark.safety


BANK = '[[rule]]\nsite = "localhost"\ndecision = "deny"\nbecause = "No agent goes near the bank"\n'
BUTTONS = """<button id=a onclick="this.after('a')">Alpha</button><button id=b onclick="this.after('b')">Beta</button>
  <form method=post action=/drop><input id=q><button id=drop><b>Delete</b> all</button></form>"""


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


@pytest.mark.parametrize("way", WAYS_TO_PRESS)
def test_a_rule_on_a_control_holds_however_it_is_pressed(visit, agent, site, set_policy, way):
    visit(BUTTONS)
    set_policy('[[rule]]\naction = "click"\nname = "delete*"\ndecision = "deny"')
    assert agent.call("act", way).status == "denied"
    assert site.writes == []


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
