"""A change is in the receipt once, however it was reached and whether or not anything held it."""

import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

PAGE = """<a id=link href=/members/7/delete>Remove Jo</a> <a href=/m?n=41>Remove Al</a> <a id=read href=/m?n=2>Al</a>
<button id=script onclick="fetch('/members/7/delete')">Delete</button>
<button id=redraws onclick="fetch('/m', {method: 'POST', body: 'n=7'}).then(() => fetch('/m?n=8'))">Delete</button>
<form method=post action=/orders><input name=item value=7><button id=order>Order</button></form>"""
WAYS = {
    "link": ({"ref": "#link"}, "GET /members/7/delete"),
    "script": ({"ref": "#script"}, "GET /members/7/delete"),
    "redrawn after": ({"ref": "#redraws"}, "POST /m"),
    "address": ({"url": "/members/7/delete"}, "GET /members/7/delete"),
    "address of a link": ({"url": "/m?n=41"}, "GET /m?n=41"),
    "reload": ({"history": "reload"}, "POST /orders"),
}


def approved(agent, operator, tool, **arguments):
    reply = agent.call(tool, wait=0, **arguments)
    while reply.status == "pending":
        for card in operator.approvals():
            operator.approve(card["id"])
        reply = agent.call("wait", ticket=reply.ticket, wait=0.2)
    assert reply.status == "done", reply.text


@pytest.mark.parametrize("mode", ["auto", "ask", "writes"])
def test_each_way_to_a_change_is_in_the_receipt_and_no_read_is(bridge, agent, operator, site, mode):
    def receipt():
        own = (entry for entry in bridge.state().receipt.values() if site.origin in entry.sent.request)
        return [(entry.sent.request.replace(site.origin, ""), bool(entry.answer)) for entry in own]

    page, made = site.page(PAGE), []
    operator.set_mode(mode)

    def use(arguments):
        if "ref" in arguments:
            return approved(agent, operator, "act", action="click", **arguments)
        url = {"url": site.origin + arguments["url"]} if "url" in arguments else {}
        return approved(agent, operator, "browse", **arguments | url)

    for way, (arguments, request) in WAYS.items():
        approved(agent, operator, "browse", url=page)
        if way == "link":
            use({"ref": "#read"})
            use({"history": "back"})
        if way == "reload":
            use({"ref": "#order"})
            made.append((request, True))
        use(arguments)
        made.append((request, True))
        eventually(lambda: len(receipt()) >= len(made) and all(answered for _, answered in receipt()))
        assert receipt() == made, way
