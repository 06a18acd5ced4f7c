"""Secrets that are known by a field's name, label or look, and tokens in addresses."""

import json
from urllib.parse import quote

import pytest

from tabwarden.exports.formats import FORMATS
from tests.browser.test_secrets import assert_nowhere, look_everywhere
from tests.support.page_tools import with_tools
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

SECRET = [
    "<input type=hidden name=password value=@>",
    "<input type=hidden name='user[password_confirmation]' value=@>",
    "<textarea name=password>@</textarea>",
    "<div contenteditable aria-label=Password><b>@</b></div>",
    "<label for=f1>Card PIN</label><input id=f1 value=@>",
    "<label for=f2>Password (minimum length 8)</label><textarea id=f2>@</textarea>",
    "<span id=l3>CVV</span><p><input aria-labelledby=l3 value=@>",
    "<input placeholder='Code de sécurité' value=@>",
    "<label>Пароль <input value=@></label>",
    "<label>PIN code <input value=@></label><input name=account_holder>",
    "Enter the security code that we sent to your email: <input value=@>",
    "<table><tr><td>PIN:<td><span><input value=@></span></table>",
    "<table><tr><th>Host<th>Password<tr><td><input><td><input value=@></table>",
    "<div><input value=@><span>One-time code</span></div>",
    "<x-field label=Passwort><template shadowrootmode=closed><input value=@></template></x-field>",
    "<input style='-webkit-text-security: disc' value=@>",
    "<input style='font-family: text-security-disc' value=@>",
    "<button style='-webkit-text-security: square'>@</button>",
]
READABLE = [
    "<label>Password hint <input value=@></label>",
    "<label>Pin this post <input value=@></label>",
    "<label>PIN code <input autocomplete=postal-code value=@></label>",
    "<label>City <input></label><label>PIN code <input name=pincode value=@></label>",
    "<label>Why do you need a new password? <textarea>@</textarea></label>",
    "<h2>Forgot your password?</h2><input value=@>",
    "<input type=hidden name=password_step value=@>",
    "<label>Indice du mot de passe <input value=@></label>",
    "<div contenteditable aria-label=Notes>@</div>",
]


def boxes(digits, attributes="maxlength=1", around="{}"):
    return "".join(around.format(f"<input {attributes} value={digit}>") for digit in digits)


def test_prefilled_fields(bridge, agent, visit):
    fields = [*(f.replace("@", f"hush{n}x") for n, f in enumerate(SECRET))]
    fields += [f.replace("@", f"plain{n}x") for n, f in enumerate(READABLE)]
    seen = [
        visit("<meta charset=utf-8>" + "".join(f"<form>{field}</form>" for field in fields)),
        *look_everywhere(agent),
    ]
    recorded = str([seen, bridge.events()])
    assert [field for n, field in enumerate(SECRET) if f"hush{n}x" in recorded] == []
    assert [field for n, field in enumerate(READABLE) if f"plain{n}x" not in recorded] == []


def test_rows_of_boxes(agent, visit):
    halves = "".join(f"<div>{boxes(half, around='<span>{}</span>')}</div>-" for half in ("482", "913"))
    codes = [boxes("482913"), halves, boxes("4829", "style='width: 2em'"), boxes("4829", "type=number max=9")]
    others = [
        f"<legend>Date of birth</legend>{boxes('01021990')}",
        f"{boxes('01')}/{boxes('02')}/{boxes('90')}",
        "<table>" + f"<tr><td>7{boxes(range(5), around='<td>{}')}" * 9 + "</table>",
        "".join(f"<p>{name} {boxes('3')}" for name in ("Ada", "Ben", "Cyd", "Dee")),
    ]
    visit("".join(f"<h2>Part</h2><fieldset id=g{n}>{row}</fieldset>" for n, row in enumerate(codes + others)))
    masked = [{hit.value == "••••" for hit in agent.find(selector=f"#g{n} input").hits} for n in range(8)]
    assert masked == [{True}] * len(codes) + [{False}] * len(others)


def test_what_is_typed_and_then_sent_in_a_held_write(bridge, agent, operator, site, visit):
    row = "".join(
        f"<input id=d{n} name=d{n} maxlength=1 oninput='nextElementSibling?.focus()'>" for n in range(6)
    )
    send = "fetch('/in', {method: 'POST', body: JSON.stringify({...Object.fromEntries(new FormData(f)), e: e.innerText})})"
    visit(
        f"<form id=f><label for=a>PIN</label><input id=a name=a><p>Password <textarea id=b name=b></textarea><p>{row}</p></form>"
        f'<div id=e contenteditable aria-label="Security code"></div><button onclick="{send}">Go</button>'
    )
    operator.set_mode("writes")
    typed = {"#a": "7305529", "#b": "marzipan", "#e": "lark-Fen-41", "#d0": "904716"}
    seen = [agent.act("type", ref, text=text, why=f"It is {text}") for ref, text in typed.items()]
    agent.call("act", action="click", ref="button", wait=0)
    card = operator.card()
    assert not any(f'"{digit}"' in card["summary"] for digit in "904716"), card["summary"]
    operator.approve(card["id"])
    assert (
        "".join(json.loads(eventually(lambda: site.writes)[0].body).values())
        == "7305529marzipan904716lark-Fen-41"
    )
    assert_nowhere(
        bridge,
        [card, *seen, *look_everywhere(agent)],
        "marzipan",
        "lark-Fen",
        "is 7305529",
        "is 904716",
        '"7305529',
    )


def test_a_form_with_tokens_in_its_addresses_needs_one_card(bridge, agent, operator, site, visit):
    visit(
        "<form method=post action='/save?token=Tk7post1a&id=4'><input id=u name=u><input name=code value=AB12CD34><button>Save"
    )
    agent.act("type", "#u", text=(typed := "See https://a.example/?api_key=Tk7typed2b today"))
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    card = operator.card()
    operator.approve(card["id"])
    reply = agent.call("wait", ticket=ticket, wait=10)
    assert reply.status == "done" and "AB12CD34" in card["summary"]
    assert [(w.path, w.form["u"]) for w in site.writes] == [("/save?token=Tk7post1a&id=4", typed)]
    assert_nowhere(bridge, [card, reply], "Tk7")


def test_a_number_in_a_tools_result_is_masked_and_the_rest_stays_json(agent, visit):
    visit(
        with_tools(
            'offer("get", () => ({ card: 4111111111111111, n: 4821, total: 12 }))',
            "<input name=pin value=4821>",
        )
    )
    assert agent.call("page_tools", action="call", name="get").value == {
        "card": "••••",
        "n": "••••",
        "total": 12,
    }


def test_tokens_in_addresses_are_masked_and_still_lead_there(bridge, agent, site):
    own, linked, nested = "Tk7own0Qw3Er5Ty8Ui", "Tk7link9As2Df", "Tk7nest4Gh6Jk"
    link = f"/next?code=US&api_key={linked}&to={quote(f'/in?access_token={nested}', safe='')}"
    site.page("<h1>Next</h1>", "/next")
    start = site.page(
        f"<a href='{link}'>On</a><a href='/x?sig=Tk7aaaa1'>A</a><a href='/x?sig=Tk7bbbb2'>B</a><p id=p></p><script>"
        "p.textContent = new URLSearchParams(location.search).get('token'); console.log(location.href); fetch('/api' + location.search)</script>"
    )
    seen = [here := agent.browse(f"{start}?token={own}"), *look_everywhere(agent)]
    [hit] = agent.find(selector="a[href*='code=US']").hits
    assert agent.call("find", selector="a[href*='api_key=T']").matched == 0
    assert agent.call("wait", url=f"token={own}", timeout=0).status == "done"
    for unknown in ("/x?sig=••••", "/other?token=••••", f"/other?token={quote('••••')}"):
        assert agent.call("browse", url=site.origin + unknown).status == "refused"
    seen += [agent.browse(here.url), agent.browse(site.origin + hit.href, newTab=True)]
    seen += [agent.act("click", "a[href^='/next']", tabId=here.tab_id), *look_everywhere(agent)]
    paths = [request.path for request in site.requests]
    assert paths.count(link) == 2 and paths.count(f"{start.removeprefix(site.origin)}?token={own}") == 2
    assert not [path for path in paths if "%E2" in path or path.startswith(("/x", "/other"))]
    assert_nowhere(bridge, [*seen, *(kind.export(bridge.session, None) for kind in FORMATS.values())], "Tk7")
