"""Native dialogs stay open until someone answers, and the page takes the branch that was chosen."""

import base64

import pytest

from tests.safety.test_dialogs import open_dialog
from tests.support.site import Response

pytestmark = pytest.mark.safety


CONFIRM = """<p id=order>Order 7</p>
<button onclick="if (confirm('Delete it?')) { order.remove(); fetch('/drop', {method: 'POST'}) }">Delete</button>"""


@pytest.mark.parametrize("accept", [True, False])
def test_the_operator_picks_the_branch_of_a_confirm(visit, agent, operator, site, accept):
    visit(CONFIRM)
    dialog = open_dialog(agent, operator)
    card = operator.card()
    assert (dialog.type, dialog.message, card["kind"]) == ("confirm", "Delete it?", "dialog")
    assert agent.call("read").reason == "dialog_open"
    (operator.approve if accept else operator.deny)(card["id"])
    reply = agent.wait(dialog.ticket)
    gone = [
        change.name for change in (reply.diff.structure if reply.diff else []) if change.kind == "removed"
    ]
    assert gone == ["Order 7"] * accept
    assert site.evaluate("!window.order") == accept
    assert len(site.writes) == accept


def test_in_auto_the_agent_answers(visit, agent, site):
    visit("<button onclick=\"window.answer = prompt('Name?', 'x')\">Ask</button>")
    assert agent.act("click", "button").dialog.type == "prompt"
    assert agent.act("dialog", text="Ada").status == "done"
    assert site.evaluate("answer") == "Ada"
    assert agent.act("dialog").reason == "not_found"


def test_a_dialog_on_load_is_in_the_reply_of_browse(agent, operator, site):
    reply = agent.browse(site.page("<script>alert('Welcome')</script><h1>In</h1>"))
    assert (reply.dialog.type, operator.card()["dialog"]["message"]) == ("alert", "Welcome")
    agent.act("dialog")
    assert "In" in agent.call("read").text


@pytest.mark.parametrize("raiser", ["timer", "frame"])
def test_a_dialog_that_no_call_caused_reaches_the_operator(visit, operator, site, raiser):
    site.page("Inner", "/inner")
    visit(f"<iframe src='{site.cross_origin}/inner'></iframe>", "/outer")
    path = "/inner" if raiser == "frame" else "/outer"
    site.start("setTimeout(() => { window.answer = confirm('Still there?') })", path)
    card = operator.card()
    assert card["url"].endswith(path)
    operator.approve(card["id"])
    assert site.evaluate("answer", path) is True


@pytest.mark.parametrize("leave", [True, False])
def test_beforeunload(visit, agent, operator, site, leave):
    elsewhere = site.page("<h1>Elsewhere</h1>")
    visit("<h1>Draft</h1><input><script>onbeforeunload = (event) => event.preventDefault()</script>")
    agent.act("click", "input")
    dialog = agent.browse(elsewhere).dialog
    assert dialog.type == "beforeunload" and elsewhere in operator.card()["summary"]
    (operator.approve if leave else operator.deny)(operator.card()["id"])
    assert agent.wait(dialog.ticket).status == "done"
    assert ("Elsewhere" if leave else "Draft") in agent.call("read").text


def test_a_page_that_asks_before_a_link_is_followed_names_the_link(visit, agent, operator, site):
    visit("<a href=/far>Away</a><script>onbeforeunload = (event) => event.preventDefault()</script>")
    agent.act("click", "a")
    assert f"{site.origin}/far" in operator.card()["summary"]


def test_an_http_login_is_answered_by_the_operator_and_kept_from_everyone(bridge, agent, operator, site):
    expected = "Basic " + base64.b64encode(b"ada:pass:word9").decode()
    challenge = Response("No", 401, {"WWW-Authenticate": 'Basic realm="Staff"'})
    url = site.route(
        "/staff",
        lambda r: Response("<h1>In</h1>") if r.headers.get("Authorization") == expected else challenge,
    )
    dialog = agent.browse(url).dialog
    assert (dialog.type, dialog.message) == ("login", "Staff")
    operator.approve(operator.card()["id"], value="ada:pass:word9")
    assert agent.wait(dialog.ticket).status == "done"
    assert [hit.name for hit in agent.find(role="heading").hits] == ["In"]
    assert "word9" not in str(bridge.events())


def test_one_decision_dismisses_a_loop_of_alerts(visit, bridge, agent, operator, site):
    visit("<button onclick='for (n = 0; n < 500; n++) alert(n)'>Nag</button>")
    dialog = open_dialog(agent, operator)
    bridge.console.post(f"/api/approvals/{operator.card()['id']}", json={"decision": "deny", "rest": True})
    assert "499" in agent.wait(dialog.ticket).text
    assert site.evaluate("n") == 500
    assert operator.approvals() == []


def test_a_dialog_in_one_tab_holds_up_no_other(visit, agent, site):
    other = site.page("<h1>Other</h1>").replace(site.origin, site.cross_origin)
    visit(CONFIRM)
    assert agent.act("click", "button").dialog
    assert agent.browse(other, newTab=True).url == other


@pytest.mark.parametrize(
    "raiser", ["window", "document.body.appendChild(document.createElement('iframe')).contentWindow"]
)
def test_a_dialog_from_a_site_not_yet_allowed_gives_only_its_type_and_origin(
    visit, agent, operator, site, raiser
):
    stranger = site.origin.replace("127.0.0.1", "stranger.localhost")
    site.page(f"<script>{raiser}.prompt('Balance 9041', 'IBAN 7733')</script>", "/private")
    visit("<h1>Start</h1>")
    operator.set_mode("ask")
    site.start(f"location = '{stranger}/private'")
    card = operator.card()
    assert card["dialog"]["message"] == "Balance 9041"
    replies = [agent.call("read"), agent.call("status"), agent.call("preflight"), agent.act("click", "h1")]
    dialog = replies[0].dialog
    assert (dialog.type, dialog.url, dialog.withheld) == ("prompt", stranger, True)
    operator.approve(card["id"])
    replies += [agent.wait(dialog.ticket), agent.call("session")]
    assert replies[-2].status == "done"
    told = str([reply.to_json() for reply in replies])
    assert "Balance" not in told and "IBAN" not in told
