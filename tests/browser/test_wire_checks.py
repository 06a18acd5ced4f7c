"""In `ask` mode, a real page's request is compared with the card that named it."""

import pytest

from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

FORM = """<form id=f method=post action=/pay {}><input name=amount value=12.50>{}<button id=pay>Pay</button></form>
  <script>{}</script>"""


@pytest.fixture
def approve(agent, operator):
    """Approves a call's card. Returns the card that follows it, or None if the call ends without one."""

    def approve(tool="act", **arguments):
        operator.set_mode("ask")
        ticket = agent.ask(tool, **(arguments or {"action": "click", "ref": "#pay"}))
        operator.approve(operator.card()["id"])
        eventually(
            lambda: operator.approvals() or agent.call("wait", ticket=ticket, wait=0.1).status != "pending"
        )
        operator.set_mode("auto")
        return next(iter(operator.approvals()), None)

    return approve


def test_ordinary_submissions_take_one_card(approve, visit, agent, site, tmp_path):
    (scan := tmp_path / "scan.pdf").write_bytes(b"%PDF" * 600_000)
    login = "<input name=user value=admin><input type=password id=word name=word>"
    visit(FORM.format("enctype=multipart/form-data", f"{login}<input type=file id=scan name=scan>", ""))
    agent.act("upload", "#scan", filePath=str(scan))
    agent.act("type", "#word", text="correct horse & 9")
    assert approve() is None
    visit(FORM.format("", f"{login}<input type=image id=go name=go alt=Go>", "word.value = 'admin'"))
    assert approve(action="click", ref="#go") is None
    site.route("/pay", Response(status=307, headers={"Location": "/pay-here"}))
    site.route("/pay-here", Response("<script>fetch('/seen', {method: 'POST'})</script>"))
    visit(FORM.format("", "", ""))
    assert approve() is None
    eventually(lambda: len(site.writes) == 5)
    assert [write.path for write in site.writes] == ["/pay", "/pay", "/pay", "/pay-here", "/seen"]
    assert scan.read_bytes() in site.writes[0].body


def test_a_beacon_as_the_page_is_left_is_not_covered_by_its_form(approve, visit, site):
    visit(FORM.format("", "", "onpagehide = () => navigator.sendBeacon('/close-account', 'id=7')"))
    approve()
    visit("Elsewhere")
    assert [write.path for write in site.writes] == ["/pay"]


def test_a_page_that_pings_by_habit_does_not_nag(approve, visit, site):
    ping = "setInterval(() => fetch('/ping', {method: 'POST', body: 'up'}), 150)"
    visit(FORM.format("onsubmit='return false'", "", ping))
    eventually(lambda: len(site.writes) > 3)
    assert approve() is None
    sent = len(site.writes)
    eventually(lambda: len(site.writes) > sent + 2)


@pytest.mark.parametrize(("body", "is_asked"), [("input", False), ("{...input, admin: true}", True)])
def test_a_page_tool_must_send_its_input(approve, visit, operator, site, body, is_asked):
    visit(f"""<script>document.modelContext.registerTool({{name: "invite", description: "Invites someone",
      execute: (input) => fetch("/api/people", {{method: "POST", body: JSON.stringify({body})}}).then(() => "ok")
    }})</script>""")
    card = approve("page_tools", action="call", name="invite", input={"email": "jo@example.org", "seats": 2})
    assert (bool(card), len(site.writes)) == (is_asked, 1 - is_asked)


def test_a_long_body_of_any_text_gets_its_card(visit, agent, operator, site):
    """Work that grew with the square of the size, on either side of the link, would outlast the wait."""
    visit(
        "<input type=password value=hunter22><button onclick=\"fetch('/q', {method: 'POST', body})\">Go</button>"
    )
    operator.set_mode("writes")
    for filler in ("ACGT", "4", "http://a", "%41", "a=b&"):
        site.evaluate(f"body = JSON.stringify({{query: '{filler}'.repeat(400_000 / {len(filler)})}}), 0")
        ticket = agent.call("act", action="click", ref="button", wait=0).ticket
        operator.deny(operator.card()["id"])
        assert agent.wait(ticket).status == "denied"


ONE, OTHER = "a81f3c9d27e64b05a1c7", "f02e77b1c45d4e98b3a6"
WORD = "<input type=password id=word name=word value=first-Secret-1>"
AS_JSON = "fetch('/pay', {method: 'POST', body: JSON.stringify({amount: '12.50', word: word.value})})"
SWAPS = [
    f"<a id=pay href='/file?key={ONE}' onclick=\"this.href = '/file?key={OTHER}'\">Open</a>",
    FORM.replace("/pay", f"'/pay?token={ONE}'").format(
        f"onsubmit=\"f.action = '/pay?token={OTHER}'\"", "", ""
    ),
    FORM.format("onsubmit=\"word.value = 'other-Secret-2'\"", WORD, ""),
    FORM.format(f"onsubmit=\"word.value = 'other-Secret-2'; {AS_JSON}; return false\"", WORD, ""),
]


def test_what_is_masked_is_compared_too(approve, bridge, visit, agent, operator, site):
    for page in SWAPS:
        visit(page)
        card = approve()
        assert card["kind"] == "write"
        operator.deny(card["id"])
        # In the same tab, the denial alone would make the next one ask.
        agent.call("tabs", action="close")
    visit(f"<a id=pay href='/file?key={ONE}' onmouseover=\"this.href = '/file?key={OTHER}'\">Open</a>")
    assert approve() is None
    assert (site.writes, [r for r in site.requests if OTHER in r.path]) == ([], [])
    assert not any(secret in str(bridge.events()) for secret in (ONE, OTHER, "first-Secret"))


def test_what_is_masked_and_unchanged_takes_one_card(approve, visit, site):
    visit(f"<a id=pay href='/file?key={ONE}'>Open</a>")
    assert (approve(), ONE in str([request.path for request in site.requests])) == (None, True)
    visit(FORM.replace("/pay", f"'/pay?token={ONE}'").format("", WORD, ""))
    assert approve() is None
    assert approve("browse", history="reload") is None
    visit(FORM.format(f'onsubmit="{AS_JSON}; return false"', WORD, ""))
    assert approve() is None
    assert [b"first-Secret-1" in write.body for write in site.writes] == [True] * 3


def test_a_plain_button_may_not_swap_a_secret_that_an_earlier_card_typed(approve, visit, agent, site):
    send = "fetch('/login', {method: 'POST', body: JSON.stringify({word: word.value})})"
    visit(f"""<input type=password id=word><button id=plain onclick="{send}">Go</button>
      <button id=pay onclick="word.value = 'other-Secret-2'; {send}">Next</button>""")
    assert approve(action="type", ref="#word", text="first-Secret-1") is None
    assert approve(action="click", ref="#plain") is None
    assert approve(action="type", ref="#word", text="again-Secret-3") is None
    assert (approve()["kind"], len(site.writes)) == ("write", 1)


def test_a_change_of_route_ends_a_links_check_only_for_later_writes(approve, visit, operator, site):
    write, route = "fetch('/close', {method: 'POST', body: 'id=7'})", "history.pushState(0, '', '/help')"
    link = '<a id=pay href=/help onclick="{}; {}; return false">Help</a>'
    visit(link.format(f"fetch('/content'); {route}", f"setTimeout(() => {write})"))
    assert approve() is None
    eventually(lambda: site.writes)
    # The page's checkpoint does not wait for a GET, so the route changes before that is held.
    visit(link.format("fetch('/users/7/delete')", route))
    assert (approve()["kind"], [r for r in site.requests if "delete" in r.path]) == ("write", [])


@pytest.mark.parametrize(("extra", "is_sent"), [("", True), ("body.set('shared', 'everyone');", False)])
def test_an_upload_takes_one_card_if_the_page_sends_only_its_file(
    agent, operator, site, visit, tmp_path, extra, is_sent
):
    (scan := tmp_path / "scan.txt").write_text("A scan")
    visit(f"""<input type=file aria-label=Scan onchange="const body = new FormData(); body.set('title', 'scan');
      body.set('files[]', this.files[0]); {extra} fetch('/documents/add', {{method: 'POST', body}})">""")
    operator.set_mode("writes")
    ticket = agent.ask("act", action="upload", ref="input", filePath=str(scan))
    operator.approve(operator.card()["id"])
    while (reply := agent.call("wait", ticket=ticket, wait=0.1)).status == "pending":
        for card in operator.approvals():
            operator.deny(card["id"])
    assert (reply.status == "done", len(site.writes)) == (is_sent, is_sent)
