import pytest

from tabwarden.tools.registry import ALIASES

FORM = """<form method=post action=/save><input id=a name=a aria-label=First><input id=b name=b aria-label=Second>
<input id=c name=c type=checkbox aria-label=Agree><input id=d name=d type=date aria-label=Day>
<select id=s name=s multiple aria-label=Colours><option>Red<option>Green<option>Blue</select><button id=go>Save</button></form>"""


def done(agent, alias, **arguments):
    reply = agent.call(alias, arguments)
    assert reply.status == "done", reply.text
    return reply


def test_a_form_is_filled_and_sent_by_aliases_alone(agent, site):
    done(agent, "navigate", url=site.page(FORM))
    assert "Save" in done(agent, "page_snapshot").text
    assert "Save" in done(agent, "explore_page", compact=True).text
    assert done(agent, "explore_page", intent="save").hits[0].name == "Save"
    done(agent, "type_text", fields=[{"ref": "#a", "text": "one"}, {"ref": "#b", "text": "x"}])
    done(agent, "press_key", ref="#a", key="z", modifiers=["shift"])
    done(agent, "form", action="toggle", ref="#c")
    done(agent, "form", action="special", ref="#d", value="2030-01-02")
    done(agent, "form", action="select", ref="#s", value='["Blue"]')
    assert "2030-01-02" in done(agent, "form", action="state", formRef="form").text
    done(agent, "trusted_key", ref="#b", text="two", key="Enter")
    [write] = site.writes
    assert write.form == {"a": "oneZ", "b": "two", "c": "on", "d": "2030-01-02", "s": "Blue"}


def test_the_kinds_of_click(agent, site, visit):
    visit(
        """<button id=b>Go</button><button id=ask onclick='answer = prompt()'>Ask</button><script>seen = [];
        for (const type of ['click', 'dblclick', 'contextmenu']) b.addEventListener(type, e => { seen.push(type); e.preventDefault() })</script>"""
    )
    done(agent, "click", ref="#b")
    done(agent, "click", ref="#b", mode="rightclick")
    done(agent, "trusted_click", selector="#b", clickCount=2)
    done(agent, "ax", action="click", match={"role": "button", "name": "Go"})
    assert agent.call("ax", action="click", match={"role": "button"}).reason == "ambiguous"
    assert site.evaluate("seen") == ["click", "contextmenu", "click", "click", "dblclick", "click"]
    done(agent, "click", ref="#ask")
    done(agent, "dialog", action="accept", value="yes")
    assert site.evaluate("answer") == "yes"


def test_scrolling_and_inspecting(agent, site, visit):
    visit("<h1>Top</h1><p style='height:5000px'></p><h2 id=far>Far</h2><p style='height:5000px'></p>")
    done(agent, "scroll", direction="down", amount=2)
    assert site.evaluate("scrollY") == 200
    assert [done(agent, "scroll", y=900).effect for _ in range(2)] == ["confirmed", "suspected_noop"]
    assert site.evaluate("scrollY") == 900
    done(agent, "scroll", intoView="#far")
    top = site.evaluate("Math.round(far.getBoundingClientRect().y)")
    assert 0 < top == done(agent, "inspect", kind="geometry", selector="#far").records[0]["box"][1] < 900
    assert " is above " in done(agent, "inspect", kind="relation", refA="h1", refB="h2").text


def test_reveal_reads_what_is_closed_and_opens_nothing(agent, site, visit):
    visit(
        """<button id=menu aria-controls=list>Size</button><ul id=list role=listbox hidden><li role=option>Small</ul>
        <select><option>Other</select><div role=tabpanel hidden>Second panel</div><details id=d><summary>Q</summary>The answer</details>"""
    )
    options = done(agent, "reveal", kind="dropdown", ref="#menu")
    assert "Small" in options.text and options.matched == 1
    assert "Second panel" in done(agent, "reveal", kind="tabs").text
    assert "The answer" in done(agent, "reveal", kind="accordion").text
    assert site.evaluate("[d.open, list.hidden]") == [False, True]


def test_the_plain_aliases_answer(agent, visit):
    tab = visit("<title>Ledger</title>").tab_id
    assert "Approval" in done(agent, "websense_guide").text
    assert done(agent, "status").title == "Ledger"
    assert "extension" in done(agent, "status", kind="doctor").text
    assert "0 downloads" in done(agent, "status", kind="downloads").text
    assert done(agent, "session", action="mermaid", direction="LR").value.startswith("flowchart LR")
    assert done(agent, "screenshot").image.data.startswith("iVBOR")
    assert "anew" in done(agent, "respawn_offscreen").text
    assert agent.call("real_activate_tab", match="nothing").reason == "not_found"
    assert done(agent, "real_activate_tab", match="ledger").tab_id == tab


@pytest.mark.parametrize(
    ("alias", "arguments"),
    [
        ("click", {"ref": "#go"}),
        ("trusted_click", {"ref": "#go"}),
        ("press_key", {"ref": "#a", "key": "Enter"}),
        ("trusted_key", {"ref": "#a", "text": "x", "key": "Enter"}),
        ("form", {"action": "toggle", "ref": "#go"}),
        ("ax", {"action": "click", "match": {"name": "Save", "role": "button"}}),
        ("evaluate", {"script": "go.click()"}),
        ("main_world", {"func": "() => go.click()"}),
    ],
)
def test_no_alias_submits_past_the_gate(agent, operator, site, visit, alias, arguments):
    visit(FORM)
    operator.set_mode("ask")
    ticket = agent.ask(alias, **arguments)
    card = operator.card()
    operator.deny(card["id"])
    assert (card["callClass"], agent.wait(ticket).status, site.writes) == ("commit", "denied", [])


def test_a_password_typed_by_an_alias_is_not_recorded(bridge, agent, site, visit):
    visit("<input id=p type=password aria-label=Password>")
    done(agent, "type_text", fields=[{"ref": "#p", "text": "alias-secret-1"}])
    done(agent, "ax", action="type", match={"name": "Password"}, text="alias-secret-2")
    assert agent.call("type_text", ref="#p", text="alias-secret-3", clearFirst=False).effect == "confirmed"
    assert site.evaluate("p.value") == "alias-secret-2alias-secret-3"
    assert not any("alias-secret" in event.model_dump_json() for event in bridge.events())


def test_every_alias_refuses_an_unknown_argument_by_name(agent):
    for alias in ALIASES:
        reply = agent.call(alias, tabIdd=1)
        assert reply.reason == "invalid" and f"for {alias}:" in reply.text and "`tabId`" in reply.text, (
            reply.text
        )
