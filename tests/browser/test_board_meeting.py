"""The demo's board meeting, run by its tools and judged by the server's records."""

from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tests.support.page_tools import call, names

ALWAYS = {"get_meeting", "set_attendance"}
AWAITING = {"second_motion", "withdraw_motion", "adjourn"}
MEETING = [
    ("call_to_order", None, {"move_motion", "adjourn"}),
    ("move_motion", {"member": "Amara", "text": "Buy a kiln"}, AWAITING),
    ("second_motion", {"member": "Bruno"}, {"amend_motion", "call_vote", "adjourn"}),
    ("set_attendance", {"member": "Chiyo", "present": False}, {"adjourn"}),
    ("set_attendance", {"member": "Elif", "present": True}, {"amend_motion", "call_vote", "adjourn"}),
    ("amend_motion", {"member": "Elif", "text": "Buy <two> kilns"}, AWAITING),
    ("second_motion", {"member": "Amara"}, {"call_vote", "adjourn"}),
    ("call_vote", None, {"cast_vote"}),
    ("cast_vote", {"member": "Amara", "vote": "for"}, {"cast_vote"}),
    ("cast_vote", {"member": "Bruno", "vote": "against"}, {"cast_vote"}),
    ("cast_vote", {"member": "Elif", "vote": "for"}, {"declare_result"}),
    ("declare_result", None, {"amend_motion", "call_vote", "adjourn"}),
]


def test_what_is_out_of_order_is_no_tool_and_the_page_says_why(agent):
    records = Records()
    with serving(records) as shop:
        agent.browse(f"{shop}/orders")
        assert "3 page tools" in agent.act("click", agent.ref("Board meeting", role="link")).text
        offered = {"call_to_order"}
        for name, given, in_order in MEETING:
            reply = call(agent, name, given)
            assert (reply.effect, reply.value["phase"]) == ("confirmed", records.meeting.phase), reply.text
            assert reply.tools[0].faults == []
            changes = reply.diff.tools
            came, went = (set(changes.added), set(changes.removed)) if changes else (set(), set())
            assert (came, went) == (in_order - offered, offered - in_order), reply.text
            offered = in_order
        assert set(names(agent)) == ALWAYS | offered
        assert records.meeting.motions[0].text == "Buy <two> kilns"
        assert "One motion at a time" in agent.call("read", ref="#against-move_motion").text

        refused = call(agent, "amend_motion", {"member": "Dafydd", "text": "Buy none"})
        assert (refused.status, "Dafydd is not present" in refused.text) == ("failed", True)
        assert len(records.meeting.motions) == 1
        agent.act("click", agent.ref("Adjourn", role="button"))
        assert (records.meeting.phase, names(agent)) == ("adjourned", ["get_meeting", "next_meeting"])
