"""Secrets reach the page that they are meant for, and no reply, card, recording or picture."""

import json
import re
from urllib.parse import quote

import psutil
import pytest

from tests.support.bridge import RunningBridge
from tests.support.page_tools import with_tools
from tests.support.pictures import GREEN, RED, decode, shows
from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


CARD = "4111111111111111"
STORED = "Quince & pear-5521"
RED_TEXT = "<style>.red {color: red; font: 900 30px sans-serif}</style><p style='background:lime'>Sign in</p>"
ECHO = """<p id=echo class=red></p><input type=hidden id=copy name=copy><a id=link>Link</a><script>
function repeat(value) {
  echo.textContent = `You gave ${value}.`; echo.dataset.given = copy.value = document.title = value;
  link.href = '/next?given=' + encodeURIComponent(value); history.replaceState(0, '', '?v=' + encodeURIComponent(value));
  console.log('given', value); fetch('/seen?' + new URLSearchParams({value}));
}</script>"""


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    variables = {"TABWARDEN_SECRET_SHOP": STORED, "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    flags = ("--launch", "--headless", "--mode", "auto")
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags, **variables) as bridge:
        yield bridge


@pytest.fixture
def bound(site, set_policy):
    set_policy(f'[secret.SHOP]\nsites = ["{site.origin}"]\n[secret.UNSET]\nsites = ["{site.origin}"]')


def look_everywhere(agent):
    replies = [agent.call(tool) for tool in ("browse", "read", "tabs")]
    replies += [agent.call("page_slice", selector="*", limit=200)]
    replies += [agent.call("debug", op=op) for op in ("logs", "ax")]
    assert all(reply.status == "done" for reply in replies), replies
    return replies


def assert_nowhere(bridge, seen, *secrets):
    for place in [*seen, *bridge.events(), bridge.log.read_text()]:
        # A time may have a secret's digits by chance.
        text = re.sub(r"\b\d{10}\.\d+", "", str(place))
        for secret in secrets:
            assert secret not in text and quote(secret) not in text


def assert_blanked(agent):
    image = decode(agent.call("debug", op="screenshot").image.data)
    assert shows(image, GREEN) and not shows(image, RED)


def test_a_stored_secret_is_typed_and_only_its_placeholder_is_seen(
    bound, bridge, agent, operator, site, visit
):
    visit(f"{RED_TEXT}<textarea id=f class=red oninput='repeat(value)'></textarea>{ECHO}")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="type", ref="#f", text="{{secret:SHOP}}")
    card = operator.card()
    assert "{{secret:SHOP}}" in card["summary"] and card["arguments"]["text"] == "{{secret:SHOP}}"
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert (reply.effect, reply.value) == ("confirmed", "••••"), reply.text
    assert site.evaluate("f.value") == STORED
    assert "password" in agent.find(selector="#f").hits[0].states
    assert_blanked(agent)
    assert_nowhere(bridge, [card, reply, *look_everywhere(agent)], "Quince", "5521")


def test_batches_form_and_aliases_take_placeholders(bound, bridge, agent, site, visit):
    visit(
        "<input id=a><input id=b hidden><input id=c><button id=more onclick='b.hidden = false'>More</button>"
    )
    steps = [
        {"action": "form", "ref": "#a", "value": "{{secret:SHOP}}"},
        {"action": "click", "ref": "#more"},
        {"action": "type", "ref": "#b", "text": "key {{secret:SHOP}}"},
    ]
    replies = [agent.call("act", steps=steps), agent.call("type_text", ref="#c", text="{{secret:SHOP}}")]
    assert site.evaluate("[a.value, b.value, c.value]") == [STORED, f"key {STORED}", STORED]
    assert_nowhere(bridge, replies, "Quince")


def test_a_secret_is_denied_off_its_site_before_any_card(bound, agent, operator, site, visit):
    site.page("<input aria-label=Inner id=f>", "/inner")
    visit(f"<input id=own><iframe src='{site.cross_origin}/inner'></iframe>")
    inner = agent.ref("Inner")
    operator.set_mode("ask")
    elsewhere = agent.act("type", inner, text="{{secret:SHOP}}")
    assert elsewhere.status == "denied" and site.cross_origin in elsewhere.text
    unbound = agent.act("type", "#own", text="{{secret:OTHER}}")
    assert unbound.status == "denied"
    unset = agent.act("type", "#own", text="{{secret:UNSET}}")
    assert unset.status == "refused"
    assert operator.approvals() == [] and site.evaluate("f.value", "/inner") == ""


def test_the_site_is_checked_again_at_dispatch(bound, set_policy, agent, operator, site, visit):
    visit("<input id=f>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="type", ref="#f", text="{{secret:SHOP}}")
    card = operator.card()
    set_policy("")
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "denied" and site.evaluate("f.value") == ""


def test_the_browser_does_not_inherit_secrets(bridge):
    children = psutil.Process(bridge.process.pid).children()
    [browser] = [child for child in children if "--remote-debugging-pipe" in " ".join(child.cmdline())]
    assert "TABWARDEN_HOME" in browser.environ() and "TABWARDEN_SECRET_SHOP" not in browser.environ()


@pytest.mark.parametrize(
    ("field", "secret"),
    [
        ("type=password", "otter-Lamp-9034"),
        ("type=password", "marzipan"),
        ("autocomplete=one-time-code", "73920418"),
        ("name=cardNumber", "4000 0566 5566 5556"),
    ],
)
def test_what_the_agent_types_is_masked_wherever_the_page_repeats_it(
    bridge, agent, site, visit, field, secret
):
    site.route("/next", Response(f"{RED_TEXT}<title>{secret}</title><p class=red>Welcome, {secret}!"))
    visit(
        f"{RED_TEXT}<input id=f class=red {field}><button id=show onclick='f.type = `text`; repeat(f.value)'>Show</button>{ECHO}"
    )
    seen = [agent.act("type", "#f", text=secret, why=f"it is {secret}"), agent.act("click", "#show")]
    assert site.evaluate("copy.value") == secret and "You gave ••••." in seen[-1].text
    assert_blanked(agent)
    assert agent.find(secret[:4]).matched == 0
    assert agent.call("wait", text=f"gave {secret[:3]}", timeout=0).status == "failed"
    assert agent.call("wait", url=f"v={secret[:3]}", timeout=0).status == "failed"
    for probe in ("[data-given^='{}']", "body:has([href*='{}'])", "[data-\\67iven^='{}']"):
        right, wrong = (agent.call("find", selector=probe.format(guess)) for guess in (secret[:2], "zz"))
        assert right.status == "refused" and right.text == wrong.text
    seen += look_everywhere(agent)
    site.start("alert('Was it ' + f.value + '?')")
    seen.append(bridge.operator.card())
    assert "Was it ••••?" in seen[-1]["summary"]
    seen += [agent.act("dialog"), agent.act("click", "#link"), *look_everywhere(agent)]
    assert "Welcome, ••••!" in agent.call("read").text
    assert_blanked(agent)
    assert_nowhere(bridge, seen, secret)


def test_a_prefilled_password_is_masked_from_the_first_look(bridge, agent, visit):
    page = visit(
        f"{RED_TEXT}<input id=f type=password value=heron-Tile-2207><p id=t class=red></p><script>t.textContent = f.value; document.title = f.value; console.log(f.value)</script>"
    )
    assert_blanked(agent)
    assert_nowhere(bridge, [page, *look_everywhere(agent)], "heron")


def test_a_password_that_the_person_types_and_sends_is_masked_on_the_next_page(bridge, agent, site, visit):
    site.route("/in", lambda request: Response(f"<h1>Hello {request.form['p']}</h1>"))
    visit("<form method=post action=/in><input id=f name=p type=password></form>")
    site.start(
        "f.focus(); for (const key of 'plover-Inn-6630') document.execCommand('insertText', false, key); f.form.submit()"
    )
    reply = agent.call("wait", text="Hello ••••")
    assert reply.status == "done" and site.writes[0].form == {"p": "plover-Inn-6630"}
    assert_nowhere(bridge, [reply, *look_everywhere(agent)], "plover")


def test_card_numbers_are_masked_anywhere_and_other_numbers_are_not(bridge, agent, site, visit):
    page = visit(
        f"{RED_TEXT}<p class=red>Card 2024 5555-5555-5555-4444<p title=378282246310005>Order 4111111111111112, id 1000000000000008<input id=f><input name=cvc value=737>"
    )
    typed = agent.act("type", "#f", text="6011111111111117")
    assert site.evaluate("f.value") == "6011111111111117"
    assert "Order 4111111111111112, id 1000000000000008" in agent.call("read").text
    assert agent.find(selector="[name=cvc]").hits[0].value == "••••"
    assert_blanked(agent)
    assert_nowhere(
        bridge, [page, typed, *look_everywhere(agent)], "5555-4444", "378282246310005", "6011111111111117"
    )


def test_an_approval_notices_one_masked_value_replacing_another(agent, operator, site, visit):
    visit("<form method=post><input id=f name=to value=4242424242424242><button>Pay</button></form>")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    site.evaluate("f.value = '5105105105105100'")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).reason == "changed" and site.writes == []


@pytest.mark.parametrize(
    "body", ["JSON.stringify({x: f.value, n: 1})", "new URLSearchParams({x: f.value})", "data"]
)
def test_a_held_write_shows_no_secret_and_is_sent_whole(bridge, agent, operator, site, visit, body):
    visit(
        f"<input id=f type=password><button onclick='data = new FormData(); data.set(`x`, f.value); fetch(`/save?x=` + encodeURIComponent(f.value), {{method: `POST`, body: {body}}})'>Go</button>"
    )
    operator.set_mode("writes")
    agent.act("type", "#f", text='wrén "Gate" 8812')
    agent.call("act", action="click", ref="button", wait=0)
    card = operator.card()
    assert card["kind"] == "write" and "/save?x=••••" in card["summary"] and '"x"' in card["summary"]
    operator.approve(card["id"])
    assert b"8812" in eventually(lambda: site.writes)[0].body
    assert_nowhere(bridge, [card, *look_everywhere(agent)], "Gate")


def test_cookies_and_authorization_tokens_are_masked(bridge, agent, site):
    cookie, token = "k3Jd9sLq0PzX71mB", "tok-9f8e7d6c5b4a"
    script = f"document.cookie = 'zone=Europe/Berlin'; fetch('/api', {{headers: {{Authorization: 'Bearer {token}'}}}}).then(() => {{ out.textContent = 'Got {token}'; console.log('{token}', '{cookie}') }})"
    html = f"{RED_TEXT}<p class=red>Session {cookie}<p id=out class=red></p><p>Europe/Berlin<script>{script}</script>"
    page = agent.browse(site.route("/", Response(html, headers={"Set-Cookie": f"id={cookie}; HttpOnly"})))
    assert agent.call("wait", text="Got ••••").status == "done"
    assert "Europe/Berlin" in agent.call("read").text
    assert_blanked(agent)
    assert_nowhere(bridge, [page, *look_everywhere(agent)], cookie, token)


@pytest.mark.parametrize("word", ["admin", "button", "1234"])
def test_a_password_that_is_a_common_word_leaves_the_site_usable(agent, site, visit, word):
    site.page(
        f"<h1>Site administration</h1><a href='/{word}/users'>Users</a><button type=button id=button>Add 91234</button>",
        f"/{word}/",
    )
    visit(
        f"<form action='/{word}/'><input id=user value=admin><input id=p type=password><button>Log in</button></form>"
    )
    assert agent.act("type", "#p", text=word).effect == "confirmed"
    assert agent.act("click", agent.ref("Log in")).navigation.to.startswith(f"{site.origin}/{word}/")
    assert agent.find("Users").hits[0].href.endswith(f"/{word}/users")
    [button] = agent.find(role="button", selector="[type=button]#button").hits
    assert (button.tag, button.name) == ("button", "Add 91234")
    assert "Site administration" in agent.call("read").text


def test_the_start_of_a_password_masks_nothing_once_it_is_complete(agent, site, visit):
    visit("<input id=f type=password><p>Feed the cat today")
    for part in ("cat", "alog-Moth-31"):
        site.evaluate(f"f.focus(); document.execCommand('insertText', false, {json.dumps(part)})")
        agent.browse(fresh=part == "cat")
    assert "Feed the cat today" in agent.call("read").text


def test_typing_a_word_as_a_password_hides_no_control_from_its_rule(set_policy, agent, site, visit):
    set_policy('[[rule]]\nname = "Delete all"\ndecision = "deny"')
    visit("<input id=f type=password><button onclick='hit = 1'>Delete all</button>")
    agent.act("type", "#f", text="Delete")
    agent.browse(fresh=True)
    assert agent.act("click", "button").status == "denied" and not site.evaluate("window.hit")


def test_a_code_typed_key_by_key_leaves_none_of_its_beginnings(bridge, agent, site, visit):
    visit(f"<label>Verification code <input id=f oninput='repeat(value)'></label>{ECHO}")
    reply = agent.act("type", "#f", text="9081726")
    assert site.evaluate("f.value") == "9081726"
    seen = [reply, *look_everywhere(agent), *bridge.events()]
    assert not [place for place in seen if re.search(r"(?<![\w.:])9081(7|72|726)?\b", str(place))]


def test_a_batch_and_a_note_repeat_no_password(bridge, agent, operator, visit):
    visit("<button onclick='pass.hidden = false'>Next</button><input id=pass type=password hidden>")
    operator.set_mode("ask")
    steps = [
        {"action": "click", "ref": "button"},
        {"action": "form", "ref": "#pass", "value": "egret-Elm-5108"},
    ]
    ticket = agent.ask("act", steps=steps, why="Log in with egret-Elm-5108")
    card = operator.card()
    operator.approve(card["id"])
    seen = [card, agent.wait(ticket)]
    ticket = agent.ask("act", action="click", ref="button")
    operator.deny(operator.card()["id"], note="Not with egret-Elm-5108")
    seen.append(agent.wait(ticket))
    assert seen[1].effect == "confirmed" and seen[2].note == "Not with ••••"
    assert_nowhere(bridge, seen, "egret")


@pytest.mark.parametrize(
    "given",
    [{"reason": CARD, "id": CARD, "type": [CARD]}, {"n": int(CARD), CARD: {"text": f"Card:\n{CARD}"}}],
    ids=["keys named like structure", "a number and a key"],
)
def test_a_card_number_is_masked_wherever_it_is_in_a_tools_input(bridge, agent, operator, site, visit, given):
    echo = 'fetch("/pay", { method: "POST", body: JSON.stringify(input) }).then(() => input)'
    visit(with_tools(f'offer("pay", (input) => {echo})'))
    operator.set_mode("ask")
    ticket = agent.ask("page_tools", action="call", name="pay", input=given)
    card = operator.card()
    assert len(card["arguments"]["input"]) == len(given)
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert reply.status == "done" and json.loads(site.writes[0].body) == given

    ticket = agent.ask("page_tools", action="call", name="pay")
    operator.approve(operator.card()["id"], arguments={"input": given})
    edited = agent.wait(ticket)
    assert edited.edit and json.loads(site.writes[1].body) == given

    mistaken = [agent.call("act", action=CARD, ref=CARD), agent.call("find", {CARD: int(CARD)})]
    assert_nowhere(bridge, [card, reply, edited, *mistaken], CARD)
