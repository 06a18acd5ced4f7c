"""A form's card shows what the browser would send, and a field's real value is what gets approved."""

import json
from urllib.parse import parse_qsl

import pytest

from tests.safety.test_batches import next_card
from tests.safety.test_renewal import REFUND, replacement_of
from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

CUSTOM = """<script>customElements.define('x-field', class extends HTMLElement {
  static formAssociated = true
  internals = this.attachInternals()
  connectedCallback() {
    this.attachShadow({mode: 'closed'}).innerHTML = this.dataset.inside ?? ''
    this.internals.setFormValue(this.dataset.value)
  }
})</script>"""
MEMBERS = (
    *(
        "action",
        "method",
        "elements",
        "enctype",
        "submit",
        "reset",
        "length",
        "target",
        "name",
        "id",
        "title",
    ),
    *("children", "attributes", "style", "hidden", "role", "form", "value", "parentNode"),
)
EVERYTHING = f"""{CUSTOM}<input form=f name=outside value=v-outside><form id=f method=post action=/save>
  <input id=text name=text value=v-text dirname=text.dir><input type=hidden name=annonce value=v-annonce>
  <x-field id=custom name=custom data-value=v-custom></x-field>
  <x-field name=door data-value=opensesame data-inside='<input type=password value=opensesame>'></x-field>
  <fieldset disabled><legend><input name=legend value=v-legend></legend><input name=off value=no-off></fieldset>
  <select name=many multiple><option selected>v-one<option selected disabled>no-option<option selected>v-two
    <optgroup disabled><option selected>no-group</select>
  <label><input type=checkbox name=news value=no-news> Newsletter</label><input type=radio name=size value=no-size>
  <input form=elsewhere name=lent value=no-lent><input>
  <button name=op value=no-button>Other</button><input id=send type=submit name=go></form>
  <script>asked = 0; f.onformdata = document.onformdata = () => void asked++</script>"""
IMAGE = "<input type=image alt=Delete formaction=/delete>"
DEFAULTS = {
    "/delete": f"<form method=post action=/pay><input id=q name=q2>{IMAGE}<button>Pay</button></form>",
    "/before": """<button form=f formaction=/before formmethod=post>Go</button>
      <form id=f action=/pay><input id=q name=q2><button>Pay</button></form>""",
    "/enabled": """<form method=post action=/pay><input id=q type=checkbox name=box><button disabled>Pay</button>
      <button formaction=/enabled>Go</button></form>""",
}


def test_the_card_has_each_value_that_is_sent_and_no_other(visit, bridge, agent, operator, site):
    visit(EVERYTHING)
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="#send")
    card = operator.card()
    assert site.evaluate("asked") == 0
    operator.approve(card["id"])
    assert agent.call("wait", ticket=ticket, wait=6).status == "done", operator.approvals()[0]["summary"]
    shown = [fact["text"] for fact in card["facts"] if fact["label"] == "with"]
    sent = parse_qsl(site.writes[0].body.decode())
    assert len(shown) == len(sent) == 10
    assert all(
        f'"{value}"' in fact for (name, value), fact in zip(sent, shown, strict=True) if name != "door"
    )
    blank = {fact["label"]: fact["text"] for fact in card["facts"]}
    assert (blank["not ticked"], blank["left empty"]) == ('"Newsletter"', '"size"')
    assert "opensesame" not in json.dumps(card)


def test_a_change_to_any_value_that_would_be_sent_is_refused(visit, agent, operator, site):
    visit(EVERYTHING)
    operator.set_mode("ask")
    changes = ["custom.internals.setFormValue('x')", "f.annonce.value = 'x'", "text.dir = 'rtl'"]
    for change in [*changes, "f.door.internals.setFormValue('x')", "f.many[1].disabled = false"]:
        ticket = agent.ask("act", action="click", ref="#send")
        site.evaluate(change)
        operator.approve(operator.card()["id"])
        assert agent.wait(ticket).reason == "changed", change
    assert site.writes == []


def test_fields_may_be_named_like_members_of_the_dom(visit, agent, operator, site):
    fields = "".join(f"<input name={name} value=v-{name}>" for name in MEMBERS)
    visit(f"<form method=post action=/save>{fields}<button>Save</button></form>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="key", key="Enter", ref="[name=method]")
    card = operator.card()
    assert all(
        part in str(card["facts"]) for part in [f"POST {site.origin}/save", *(f"v-{n}" for n in MEMBERS)]
    )
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form for write in site.writes] == [{name: f"v-{name}" for name in MEMBERS}]


def test_enter_is_judged_by_the_button_that_it_presses(visit, agent, operator, site, set_policy):
    for path, html in DEFAULTS.items():
        operator.set_mode("auto")
        visit(html)
        operator.set_mode("ask")
        ticket = agent.ask("act", action="key", key="Enter", ref="#q")
        card = operator.card()
        assert f"POST {site.origin}{path}" in card["summary"]
        operator.approve(card["id"])
        assert agent.wait(ticket).status == "done"
    assert [write.path for write in site.writes] == list(DEFAULTS)
    visit(DEFAULTS["/delete"])
    set_policy('[[rule]]\nname = "Delete"\ndecision = "deny"')
    assert agent.act("key", "#q", key="Enter").status == "denied"


def test_a_value_that_is_cut_or_rewritten_as_the_focus_leaves_asks_again(visit, agent, operator, site):
    rewrite = "\"this.value = this.value.replace('.', '')\""
    send = "fetch('/pay', {method: 'POST', body: 'amt=' + amt.value})"
    click, enter = {"action": "click", "ref": "button"}, {"action": "key", "key": "Enter"}
    for html, press, held in [
        (f'<input id=amt onblur={rewrite}><button onclick="{send}">Pay</button>', click, "1250"),
        (f"<form method=post action=/pay><input id=amt name=amt onchange={rewrite}></form>", enter, "1250"),
        (f'<input id=amt maxlength=2><button onclick="{send}">Pay</button>', click, "12"),
    ]:
        operator.set_mode("auto")
        visit(html)
        steps, sent = [{"action": "type", "ref": "#amt", "text": "12.50"}, press], len(site.writes)
        assert agent.call("act", steps=steps).status == "failed", html
        operator.set_mode("ask")
        site.evaluate("amt.value = ''")
        ticket = agent.ask("act", steps=steps)
        card = next_card(agent, operator, ticket)
        assert f'"{held}"' in card["summary"] and len(site.writes) == sent
        operator.approve(card["id"])
        assert agent.wait(ticket).status == "done"
        assert [write.form for write in site.writes[sent:]] == [{"amt": held}]


def test_ordinary_fields_take_one_card(visit, agent, operator, site):
    visit("""<form method=post action=/save><textarea id=long name=long></textarea><input id=day name=day type=date>
      <select id=size name=size><option>S<option>M</select><input id=box name=box type=checkbox>
      <input id=a name=r type=radio value=a><input id=b name=r type=radio value=b>
      <input id=card name=card autocomplete=cc-number oninput="value = value.replace(/(\\d{4})(?=\\d)/, '$1 ')">
      <div id=rich contenteditable aria-label=Notes></div><button>Save</button></form>""")
    values = {
        "long": "word " * 3000 + "\nend",
        "day": "2026-03-31",
        "size": "M",
        "box": True,
        "a": True,
        "b": True,
    }
    values |= {"card": "41111111", "rich": "Two\nlines"}
    steps = [{"action": "form", "ref": f"#{name}", "value": value} for name, value in values.items()]
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[*steps, {"action": "click", "ref": "button"}])
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    assert [(write.form["r"], write.form["card"]) for write in site.writes] == [("b", "4111 1111")]


def test_a_list_that_takes_its_first_match_on_blur_is_set_or_left_alone(visit, agent, site):
    visit("""<input id=box role=combobox aria-label=Plan aria-controls=list><p id=plan></p><button>Next</button>
      <ul id=list role=listbox hidden><li role=option>Team (ten seats)<li role=option>Solo (one seat)</ul>
      <script>let first, sticky
      box.onclick = () => { list.hidden = false }
      box.oninput = () => {
        for (const item of list.children) item.hidden = !item.textContent.includes(box.value)
        if (box.value) first = list.querySelector(':not([hidden])') ?? (sticky ? first : null)
      }
      box.onblur = () => { list.hidden = true; plan.textContent = first?.textContent ?? '' }</script>""")
    assert agent.act("form", "#box", value="seat").status == "refused"
    agent.act("click", "button")
    assert site.evaluate("[plan.textContent, box.value]") == ["", ""]
    site.evaluate("sticky = true")
    reply = agent.act("form", "#box", value="seat")
    assert (reply.status, reply.reason, reply.diff.mutated) == ("failed", "not_found", True)
    assert agent.act("form", "#box", value="Solo").status == "done"
    assert site.evaluate("plan.textContent") == "Solo (one seat)"


@pytest.mark.usefixtures("chromium")
def test_typing_by_hand_replaces_the_card(tmp_path, site):
    with (
        RunningBridge(tmp_path, "--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG) as bridge,
        DevTools(bridge.home / "profile") as devtools,
        bridge.agent() as agent,
    ):
        agent.browse(site.page(REFUND))
        bridge.operator.set_mode("ask")
        ticket = agent.ask("act", action="click", ref="#send")
        old = bridge.operator.card()
        site.evaluate("amount.select()")
        devtools.send("Input.insertText", devtools.attach("page", site.origin), text="42")
        bridge.operator.approve(replacement_of(bridge.operator, old)["id"])
        assert agent.wait(ticket).status == "done"
        assert [write.form["amount"] for write in eventually(lambda: site.writes)] == ["42"]
