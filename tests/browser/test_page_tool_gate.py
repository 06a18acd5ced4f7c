"""Calls of page tools meet the gate: cards, rules, grants and secrets."""

import pytest

from tabwarden.session.events import EVENT
from tests.support.page_tools import call, names, with_tools
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


SHOP = with_tools("""
  const pay = () => fetch("/pay", { method: "POST" }).then((answer) => answer.status);
  offer("pay", pay, takes({ amount: { type: "number" } }));
  offer("total", () => 84, { annotations: { readOnlyHint: true } });""")
FORM = """<form toolname=pay tooldescription=Pays toolautosubmit method=post action=/pay>
  <input name=amount><input type=hidden name=to value=ada><input type=password name=word><button>Pay now</button></form>"""
PAY = {"action": "call", "name": "pay", "input": {"amount": 84}}
TOTAL = {"action": "call", "name": "total"}


def rule(decision, **conditions):
    lines = [f'{key.rstrip("_")} = "{value}"' for key, value in {"decision": decision, **conditions}.items()]
    return "\n".join(["[[rule]]", *lines, ""])


def test_the_card_shows_the_call_and_an_edit_is_what_runs(visit, agent, operator, site):
    visit(SHOP)
    operator.set_mode("ask")
    ticket = agent.ask("page_tools", **PAY)
    card = operator.card()
    assert card["callClass"] == "commit"
    assert all(part in card["summary"] for part in ("pay", '{"amount":84}', "Does pay"))
    assert site.evaluate("runs") == []
    operator.approve(card["id"], arguments={"input": {"amount": 5}})
    assert agent.wait(ticket).value == 200
    assert site.evaluate("runs") == [["pay", {"amount": 5}]]


OWED = f"<ul><li><b id=ann>Ann</b>{FORM}<li><b>Bob</b>{FORM.replace('toolname=pay', 'id=other')}</ul>"
CHANGES = {
    "record": (OWED, 'ann.textContent = "Eve"'),
    "form of another record": (
        OWED,
        'document.forms[0].removeAttribute("toolname"); other.setAttribute("toolname", "pay")',
    ),
    "contract": (SHOP, 'withdraw("pay"); offer("pay", pay, { description: "Pays double" })'),
    "gone": (SHOP, 'withdraw("pay")'),
    "document": (SHOP, None),
    "form": (FORM, 'document.forms[0].to.value = "eve"'),
}


def approve_after(kind, bridge, agent, site):
    operator, (page, change) = bridge.operator, CHANGES[kind]
    tab_id = agent.browse(site.page(page)).tab_id
    operator.set_mode("ask")
    ticket = agent.ask("page_tools", action="call", name="pay")
    card = operator.card()
    if change:
        site.evaluate(change)
    else:
        bridge.as_operator("browse", tabId=tab_id, history="reload")
    operator.approve(card["id"])
    return agent.wait(ticket)


@pytest.mark.parametrize("kind", CHANGES)
def test_an_approval_is_bound_to_what_the_card_showed(bridge, agent, site, kind):
    reply = approve_after(kind, bridge, agent, site)
    assert (reply.reason, site.writes) == ("changed", []), reply.text


def test_a_read_only_hint_passes_only_where_a_rule_trusts_the_site(visit, agent, operator, site, set_policy):
    def asks(arguments):
        ticket = agent.ask("page_tools", **arguments)
        card = operator.card()
        operator.deny(card["id"])
        assert agent.wait(ticket).status == "denied"
        return card["summary"]

    visit(SHOP)
    operator.set_mode("ask")
    set_policy(
        rule("allow", site="other.example", tool="page_tools", class_="read") + rule("allow", class_="read")
    )
    assert "readOnlyHint" in asks(TOTAL)
    set_policy(rule("allow", site=site.origin, tool="page_tools", class_="read"))
    assert call(agent, "total").value == 84
    asks(PAY)
    operator.set_mode("read-only")
    assert call(agent, "total").status == "denied"
    assert site.evaluate("runs") == [["total", {}]]


def test_a_denied_tool_is_absent_for_the_agent_and_marked_for_the_operator(
    visit, agent, bridge, site, set_policy
):
    tab_id = visit(SHOP).tab_id
    set_policy(rule("deny", tool="page_tools", name="pay"))
    marks = {tool.name: tool.denied_by for tool in bridge.state().tools[tab_id].tools}
    assert marks == {"pay": "rule: deny tool=page_tools name=pay", "total": None}
    assert names(agent) == ["total"]
    assert '"pay"' not in agent.browse().text
    assert call(agent, "pay").text.replace("pay", "nil") == call(agent, "nil").text
    assert bridge.as_operator("page_tools", tabId=tab_id, **PAY)["status"] == "denied"
    assert site.evaluate("runs") == []


def test_rules_about_a_forms_button_or_request_hold_for_its_tool(visit, agent, site, set_policy):
    visit(FORM)
    for conditions in ({"role": "button", "name": "Pay now"}, {"method": "POST", "path": "/pay"}):
        set_policy(rule("deny", **conditions))
        assert call(agent, "pay").status == "denied"
    assert site.writes == []


def test_a_held_write_does_not_count_against_the_tools_time(visit, agent, operator, site, set_policy):
    visit(SHOP)
    set_policy(rule("ask", class_="write"))
    ticket = agent.ask("page_tools", **PAY)
    card = operator.card()
    assert (card["kind"], site.writes) == ("write", [])
    operator.approve(card["id"])
    assert (agent.wait(ticket).value, len(site.writes), site.evaluate("runs.length")) == (200, 1, 1)


def test_a_frame_from_a_new_site_keeps_its_tools_until_it_is_allowed(agent, operator, site):
    site.page(SHOP, "/inner")
    operator.set_mode("ask")
    ticket = agent.ask(
        "browse", url=site.page(f'<iframe allow=tools src="{site.cross_origin}/inner"></iframe>')
    )
    operator.approve(operator.card()["id"])
    assert "page tool" not in agent.wait(ticket).text
    site.evaluate("1", "/inner")
    assert (names(agent), call(agent, "total").reason) == ([], "not_found")
    [frame_id] = [
        frame["frameId"] for frame in agent.call("tabs", action="frames").records if frame["frameId"]
    ]
    ticket = agent.ask("page_tools", frameId=frame_id)
    operator.approve(operator.card()["id"])
    assert len(agent.wait(ticket).tools) == 2


def test_a_secret_in_an_input_is_sent_and_never_shown(visit, agent, bridge, operator, site):
    visit(FORM + with_tools('offer("login", (input) => `Hello ${input.user.newPassword}`)'))
    echoed = call(agent, "login", {"user": {"newPassword": "tr0ub4dor&3"}})
    assert echoed.value == "Hello ••••"
    assert call(agent, "misspelt", {"word": "sesame"}).reason == "not_found"
    operator.set_mode("ask")
    ticket = agent.ask("page_tools", action="call", name="pay", input={"amount": "84", "word": "sesame"})
    card = operator.card()
    assert f"{site.origin}/pay" in card["summary"]
    operator.approve(card["id"], arguments={"input": card["arguments"]["input"] | {"amount": "5"}})
    agent.wait(ticket)
    assert eventually(lambda: site.writes)[0].form == {"amount": "5", "to": "ada", "word": "sesame"}
    recorded = b"".join(map(EVENT.dump_json, bridge.events()))
    assert b"tr0ub4dor" not in recorded and b"sesame" not in recorded
