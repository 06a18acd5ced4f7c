"""Native dialogs stay open until someone answers, and the page takes the branch that was chosen."""

import base64

import pytest

from tests.support.site import Response
from tests.support.waiting import eventually

CONFIRM = """<p id=order>Order 7</p>
<button onclick="if (confirm('Delete it?')) { order.remove(); fetch('/drop', {method: 'POST'}) }">Delete</button>"""


def open_dialog(agent, operator, ref="button"):
    """Clicks in auto mode, and leaves the dialog to the operator."""
    reply = agent.act("click", ref)
    operator.set_mode("ask")
    assert reply.status == "done" and reply.dialog, reply.text
    return reply.dialog


@pytest.mark.parametrize("accept", [True, False])
def test_the_operator_picks_the_branch_of_a_confirm(visit, agent, operator, site, accept):
    visit(CONFIRM)
    dialog = open_dialog(agent, operator)
    card = operator.card()
    assert (dialog.type, dialog.message, card["kind"]) == ("confirm", "Delete it?", "dialog")
    assert agent.call("read").reason == "dialog_open"
    (operator.approve if accept else operator.deny)(card["id"])
    reply = agent.wait(dialog.ticket)
    assert ("accepted" if accept else "dismissed") in reply.text
    assert ('- paragraph "Order 7"' in reply.text) == accept
    assert site.evaluate("!window.order") == accept
    assert len(site.writes) == accept


def test_an_agents_answer_is_only_a_proposal_outside_auto(visit, agent, operator, site):
    visit(CONFIRM)
    open_dialog(agent, operator)
    first = operator.card()
    ticket = agent.ask("act", action="dialog", accept=True, why="it is a duplicate")
    card = eventually(lambda: (card := operator.card())["id"] != first["id"] and card)
    assert "proposes: accept" in card["summary"]
    operator.deny(card["id"])
    assert "the operator dismissed" in agent.wait(ticket).text
    assert site.writes == []


def test_in_auto_the_agent_answers(visit, agent, site):
    visit("<button onclick=\"window.answer = prompt('Name?', 'x')\">Ask</button>")
    assert agent.act("click", "button").dialog.type == "prompt"
    assert agent.act("dialog", text="Ada").status == "done"
    assert site.evaluate("answer") == "Ada"
    assert agent.act("dialog").reason == "not_found"


@pytest.mark.parametrize(("value", "received"), [("Ada", "Ada"), ("", ""), (None, "suggested")])
def test_a_prompt_gets_the_operators_text(visit, agent, operator, site, value, received):
    visit("<button onclick=\"window.answer = prompt('Name?', 'suggested')\">Ask</button>")
    dialog = open_dialog(agent, operator)
    operator.approve(operator.card()["id"], value=value)
    agent.wait(dialog.ticket)
    assert site.evaluate("answer") == received


def test_an_answer_that_the_agent_did_not_wait_for_tops_its_next_reply(visit, bridge, agent, operator):
    visit(CONFIRM)
    open_dialog(agent, operator)
    card = operator.card()
    operator.approve(card["id"])
    eventually(lambda: bridge.state().steps[card["step"]].result)
    assert "the operator accepted" in agent.find("delete").text.splitlines()[0]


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
    assert dialog.type == "beforeunload"
    (operator.approve if leave else operator.deny)(operator.card()["id"])
    assert agent.wait(dialog.ticket).status == "done"
    assert ("Elsewhere" if leave else "Draft") in agent.call("read").text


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
    assert 'heading "In"' in agent.wait(dialog.ticket).text
    assert "word9" not in str(bridge.events())


def test_one_decision_dismisses_a_loop_of_alerts(visit, bridge, agent, operator, site):
    visit("<button onclick='for (n = 0; n < 500; n++) alert(n)'>Nag</button>")
    dialog = open_dialog(agent, operator)
    bridge.console.post(f"/api/approvals/{operator.card()['id']}", json={"decision": "deny", "rest": True})
    assert "499 more dialogs" in agent.wait(dialog.ticket).text
    assert site.evaluate("n") == 500
    assert operator.approvals() == []


def test_a_dialog_in_one_tab_holds_up_no_other(visit, agent, site):
    other = site.page("<h1>Other</h1>").replace(site.origin, site.cross_origin)
    visit(CONFIRM)
    assert agent.act("click", "button").dialog
    assert agent.browse(other, newTab=True).url == other


def test_an_in_page_modal_is_reported_only_when_it_shows(visit, agent):
    page = visit("""<button onclick="box.showModal()">Open</button>
      <dialog id=box aria-label=Terms><button>Agree</button></dialog>
      <div role=dialog aria-label=Faded style="opacity: 0; pointer-events: none"><button>Ghost</button></div>""")
    assert "Terms" not in page.text and "Faded" not in page.text
    reply = agent.act("click", "body > button")
    assert reply.dialog is None
    assert '+ dialog "Terms"' in reply.text and 'button "Agree"' in reply.text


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
    assert "accepted the prompt dialog" in replies[-2].text
    told = str([reply.to_json() for reply in replies])
    assert "Balance" not in told and "IBAN" not in told
