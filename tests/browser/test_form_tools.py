"""Forms as page tools: their faults, and their answers on the page that they load."""

from tests.support.page_tools import call
from tests.support.site import Response

FAULTY = """<form toolname=mute toolautosubmit><input name=who aria-label=Who></form>
  <form tooldescription="Has no name" toolautosubmit></form>
  <form toolname="two words" tooldescription=Spaced toolautosubmit></form>
  <form toolname=quit tooldescription=Quits toolautosubmit onsubmit="event.preventDefault(); event.respondWith(sent = true)">
    <input id=reason required aria-label=Reason><textarea aria-label=Remarks></textarea></form>
  <form toolname=quit tooldescription="Quits too" toolautosubmit></form>"""
ORDER = """<form toolname=order tooldescription=Orders toolautosubmit method=post action=/order {}>
  <input name=dish><input name=pin type=password></form><iframe name=side></iframe>"""
RECEIPT = (
    '<script type="application/ld+json">{"@type": "Order", "number": 7, "note": "swordfish9"}</script>Thanks'
)


def test_each_fault_of_a_form_is_named(visit, agent, site):
    visit(FAULTY)
    listed = agent.call("page_tools").text
    for fault in ["no tooldescription", "no toolname", "toolname must be", "the same toolname"]:
        assert fault in listed, listed
    assert 'required field "Reason" has no name' in listed
    assert 'field "Remarks" has no name' in listed
    for name, fault in [("mute", "tooldescription"), ("quit", "Reason")]:
        refused = call(agent, name)
        assert (refused.reason, fault in refused.text) == ("unavailable", True), refused.text
    agent.act("type", "#reason", text="Moving")
    assert call(agent, "quit").status == "done"
    assert site.evaluate("sent")


def test_json_ld_on_the_next_page_is_the_answer(visit, agent, site):
    site.route("/order", Response(RECEIPT))
    for target in ("", "target=side"):
        visit(ORDER.format(target))
        reply = call(agent, "order", {"dish": "Soup", "pin": "swordfish9"})
        assert (reply.status, reply.value and reply.value["number"]) == ("done", 7), reply.text
        assert "swordfish9" not in reply.model_dump_json()
