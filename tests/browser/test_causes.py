"""A change is an action's if the action's own code, timers, requests or messages led to it."""

import json
import threading

import pytest

from tests.support.rig import Rig
from tests.support.site import Response, Site
from tests.support.sockets import SocketServer
from tests.support.waiting import eventually

WAYS = {
    "timers": "setTimeout(() => setTimeout(done, 30), 30)",
    "frames": "requestAnimationFrame(() => requestAnimationFrame(done))",
    "awaits": "(async () => { await (await fetch('/answer')).text(); for (let n = 300; n--;) await n; done() })()",
    "request": "const r = new XMLHttpRequest(); r.onload = () => relay.dispatchEvent(new Event('go')); r.open('GET', '/answer'); r.send()",
    "scheduler": "channel.port2.postMessage(null)",
    "window": "postMessage('go')",
    "worker": "worker.postMessage('go')",
    "transition": "box.style.width = '90px'",
    "module": "import('/module.js').then(done)",
    "script": "document.head.append(Object.assign(document.createElement('script'), { src: '/module.js?2', onload: done }))",
    "database": "indexedDB.open('notes').onsuccess = done",
}
BUTTONS = "".join(f"<button id={way}-way>{way}</button>" for way in WAYS)
HANDLERS = "".join(f"on('{way}', () => {{ {code} }});" for way, code in WAYS.items())
APP = f"""
  let pressed;
  const done = () => {{ out.textContent = pressed }};
  const on = (way, start) => document.getElementById(way + '-way').addEventListener('click', () => {{ pressed = way; start() }});
  const [channel, relay, worker] = [new MessageChannel(), new EventTarget(), new Worker('/worker.js')];
  channel.port1.onmessage = onmessage = worker.onmessage = box.ontransitionend = done;
  onload = () => setTimeout(() => {{}});
  relay.addEventListener('go', () => setTimeout(done));
  {HANDLERS}"""


@pytest.fixture(scope="module")
def rig(chromium, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture
def bridge(rig):
    yield rig.bridge
    rig.bridge.reset()


@pytest.fixture
def site():
    with Site() as site:
        # The rig's browser takes 127.0.0.1 for the bridge.
        site.origin, site.cross_origin = site.cross_origin, site.cross_origin.replace("//", "//other.")
        yield site


def script(text):
    return Response(text, headers={"Content-Type": "text/javascript"})


def told(reply):
    return reply.effect, [change.after or change.name for change in reply.diff.structure + reply.diff.content]


def test_a_cause_is_carried_through_every_kind_of_later_work_under_a_strict_policy(agent, site):
    site.route("/answer", Response("ok"))
    site.route("/app.js", script(APP + "setInterval(() => { clock.textContent = Date.now() }, 40)"))
    site.route("/worker.js", script("onmessage = () => postMessage('done')"))
    site.route("/module.js", script(""))
    html = f"""<!doctype html>{BUTTONS}<p id=out></p><p id=clock></p>
      <div id=box style="width: 9px; height: 9px; transition: width 0.1s"></div><script src=/app.js></script>"""
    agent.browse(site.route("/app", Response(html, headers={"Content-Security-Policy": "script-src 'self'"})))
    assert {way: told(agent.act("click", f"#{way}-way")) for way in WAYS} == {
        way: ("confirmed", [way]) for way in WAYS
    }


def test_the_pages_own_timers_confirm_nothing_though_they_fire_during_the_click(visit, agent, site):
    # The click's own timer keeps its window open until the page's has fired.
    visit("""<button onclick="setTimeout(function wait() { fired || setTimeout(wait, 20) })">Dead</button><p id=tip></p>
      <script>var fired; const turn = () => { tip.textContent += 'Tip. '; fired = true }</script>""")
    for own in (
        "setTimeout(turn, 900)",
        "setTimeout(() => { history.replaceState(0, '', '?draft'); fired = true }, 900)",
        "setInterval(turn, 2300)",
    ):
        site.evaluate(f"fired = false; {own}")
        reply = agent.act("click", "button")
        assert reply.effect != "confirmed" and not reply.diff.mutated, reply.text
        eventually(lambda: site.evaluate("fired"))


def test_what_a_standing_loop_draws_for_a_click_is_never_a_noop(visit, agent):
    visit("""<button id=polled onclick="a++">A</button><button id=drawn onclick="b++">B</button><p id=x></p><p id=y></p>
      <script>let [a, b] = [0, 0]; setInterval(() => { x.textContent = a }, 600);
      (function draw() { y.textContent = b; requestAnimationFrame(draw) })()</script>""")
    for name in ("polled", "drawn", "drawn", "drawn"):
        reply = agent.act("click", f"#{name}")
        assert reply.effect == "unverifiable", reply.text


def test_an_effect_after_the_reply_is_told_as_that_actions(visit, agent, site):
    visit("""<button onclick="this.append('!'); setTimeout(function wait() { go ? out.append('Exported') : setTimeout(wait, 20) })">Export</button>
      <p id=out></p><p id=tip></p><script>var go</script>""")
    assert agent.act("click", "button").effect == "confirmed"
    site.evaluate("tip.append('Try the keys'); go = true")
    eventually(lambda: site.evaluate("out.textContent"))
    late, _, own = agent.find("export").text.partition("Since your last call:")
    assert 'click button "Export"' in late and "Exported" in late and "Try the keys" not in late
    assert "Try the keys" in own and '"Exported" (' not in own


def test_a_page_that_ran_first_is_traced_from_then_on(rig, bridge, agent, site):
    url = site.page("""<button id=dead onclick="go = 1">Dead</button><p id=tip></p><p id=out></p>
      <button id=plain onclick="setTimeout(() => out.append('plain'), 50)">Plain</button>
      <button id=kept onclick="saved(() => out.append('saved'), 1300)">Saved</button>
      <script>var go; const saved = setTimeout.bind(window); setInterval(() => { if (go) tip.append(go--) }, 50)</script>""")
    with rig.devtools() as devtools:
        devtools.send("Target.createTarget", url=url)
    site.evaluate("1")
    [tab] = eventually(
        lambda: [t for t in bridge.as_operator("tabs", all=True)["tabs"] if t.get("url") == url]
    )
    agent.call("tabs", action="bind", tabId=tab["tabId"])
    assert told(agent.act("click", "#plain")) == ("confirmed", ["plain"])
    assert agent.act("click", "#dead").effect == "unverifiable"
    reply = agent.act("click", "#kept")
    assert reply.effect == "unverifiable" and "plainsaved" in reply.text


def test_a_click_is_followed_into_other_frames(visit, agent, site):
    site.page("<p id=out></p><script>onmessage = ({ data }) => out.append(data)</script>", "/inner")
    visit(f"""<button id=near onclick="frames[0].out.append('near')">Near</button><iframe src=/inner></iframe>
      <button id=far onclick="frames[1].postMessage('far', '*')">Far</button><iframe src={site.cross_origin}/inner></iframe>""")
    assert [told(agent.act("click", f"#{name}")) for name in ("near", "far")] == [
        ("confirmed", ["near"]),
        ("confirmed", ["far"]),
    ]


@pytest.fixture
def server():
    with SocketServer() as server:
        yield server


def test_a_reply_on_a_socket_is_the_clicks_effect_and_a_push_is_not(visit, agent, operator, site, server):
    visit(f"""<button onclick="socket.send('remove'); this.dataset.presses += 1">Remove</button><p id=price></p>
      <a href=# onclick="socket.send('nothing'); return false">Dead</a><dialog id=box aria-label=Sure></dialog>
      <script>const socket = new WebSocket('{server.url.replace("127.0.0.1", "localhost")}/shop');
      socket.onmessage = async ({{ data }}) => {{ const message = await JSON.parse(data);
        if (message.price) price.textContent = message.price; else setTimeout(() => box.show()) }}</script>""")
    connection = eventually(lambda: server.connections.get("/shop"))
    is_over = threading.Event()

    def serve():
        answered = price = 0
        while not is_over.wait(0.2):
            connection.send(json.dumps({"price": (price := price + 1)}))
            if answered < server.on("/shop").count("remove"):
                answered += 1
                connection.send(json.dumps({"confirm": True}))

    pushing = threading.Thread(target=serve)
    pushing.start()
    try:
        eventually(lambda: site.evaluate("price.textContent > 3"))
        reply = agent.act("click", "button")
        assert reply.effect == "confirmed" and 'dialog "Sure"' in reply.text, reply.text

        site.evaluate("box.close()")
        operator.set_mode("writes")
        ticket = agent.call("act", action="click", ref="button", wait=0).ticket
        operator.approve(operator.card()["id"])
        reply = agent.wait(ticket)
        assert reply.effect == "confirmed" and 'dialog "Sure"' in reply.text.partition("confirmed")[2], (
            reply.text
        )

        operator.set_mode("auto")
        assert agent.act("click", "a").effect == "unverifiable"
    finally:
        is_over.set()
        pushing.join()


def test_a_submit_that_the_browser_blocks_names_the_field_and_the_message(visit, agent, site):
    visit("""<form method=post><input aria-label=Name required><input id=mail aria-label=Email type=email>
      <button id=send onclick="this.append('!')">Send</button>
      <button id=check type=button onclick="this.append(form.checkValidity())">Check</button></form>
      <div id=host></div><script>host.attachShadow({ mode: 'closed' }).innerHTML =
        '<form><input aria-label=Code required><button type=button onclick="form.requestSubmit()">Redeem</button></form>'</script>""")
    empty = site.evaluate("document.querySelector('input').validationMessage")
    reply = agent.act("click", "#send")
    assert reply.effect == "failed" and 'textbox "Name"' in reply.text and empty in reply.text
    assert agent.act("click", "#check").effect == "confirmed"
    assert agent.act("type", "#mail", text="jo").effect == "confirmed"
    reply = agent.act("key", "#mail", key="Enter")
    assert reply.effect == "failed" and site.evaluate("mail.validationMessage") in reply.text
    reply = agent.act("click", agent.find("Redeem").hits[0].ref)
    assert reply.effect == "failed" and 'textbox "Code"' in reply.text and "Name" not in reply.text
    assert site.writes == []


# The click's own timer keeps its window open until the page's has fired.
PATIENT = (
    "<button onclick='clicked = true; setTimeout(function wait() { setTimeout(wait, 20) })'>Dead</button>"
)
UNASKED = (
    PATIENT
    + "<script>var clicked; const timer = setInterval(() => { if (clicked) { clearInterval(timer); %s } }, 300)</script>"
)


def test_a_page_that_leaves_by_itself_confirms_nothing(visit, agent, site):
    after = site.page("<h1>Signed out</h1>")
    visit(UNASKED % f"location = '{after}'")
    reply = agent.act("click", "button")
    assert (reply.effect, reply.navigation.to) == ("unverifiable", after), reply.text
    visit(f"""<button onclick="setTimeout(() => {{ location = '{after}' }}, 300)">Leave</button>""")
    assert agent.act("click", "button").effect == "confirmed"


def test_a_dialog_that_the_page_opens_by_itself_confirms_nothing_but_its_answer_does(visit, agent, site):
    after = site.page("<h1>Signed out</h1>")
    visit(UNASKED % f"if (confirm('Sign out?')) location = '{after}'")
    reply = agent.act("click", "button")
    assert (reply.effect, reply.dialog.message) == ("unverifiable", "Sign out?"), reply.text
    reply = agent.act("dialog")
    assert (reply.effect, reply.navigation.to) == ("confirmed", after), reply.text
    visit("""<button onclick="setTimeout(() => alert('Saved'), 300)">Save</button>""")
    assert agent.act("click", "button").effect == "confirmed"


def test_a_screen_reader_is_heard_only_where_the_action_showed_nothing(visit, agent, site):
    visit("""<button id=shown onclick="this.append('!'); say('Row chosen')">Choose</button>
      <button id=mute onclick="say('Row copied')">Copy</button>
      <div id=voice role=status style="position: absolute; width: 1px; height: 1px; overflow: hidden"></div>
      <script>var go; const say = (words) => setTimeout(function wait() {
        if (go) [go, voice.textContent] = [false, words]; else setTimeout(wait, 20) })
      </script>""")
    for button, words, is_told in [("#shown", "Row chosen", False), ("#mute", "Row copied", True)]:
        agent.act("click", button)
        site.evaluate("go = true")
        eventually(lambda: not site.evaluate("go"))
        assert (words in agent.find(role="button").text) == is_told
