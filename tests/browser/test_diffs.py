"""What a reply says of a real page: values across a redraw, routes, and messages that came and went."""

import json
import threading

from tests.support.site import Response
from tests.support.waiting import eventually

ORCHARD = """<title>Orchard</title><nav><a id=away href=#/shed>Shed</a> <a id=jump href=#end>End</a></nav>
<div id=view></div><p id=end>End</p><div id=faded style="opacity: 0"></div>
<button id=unseen onclick="conceal()">Unseen</button>
<button id=slide onclick="drawer.style.left = 0">Slide</button>
<script>
function conceal() {
  faded.innerHTML = '<p role=alert>Frost';
  document.body.insertAdjacentHTML('beforeend', `<div style="height: 0; overflow: hidden">Frost</div>
    <div id=drawer role=dialog style="position: fixed; left: -300px; bottom: 0; width: 200px">Frost due</div>`);
}
const trees = {Oak: 4, Elm: 7};
function draw() {
  view.innerHTML = location.hash == '#/shed' ? '<h1>Shed</h1><button>Lock up</button>' :
    `<h1>Trees</h1><table><tr><th>Tree<th>Rings<th></tr>${Object.entries(trees).map(([name, rings]) =>
      `<tr><td>${name}<td>${rings}<td><button onclick="trees.${name}++; draw()">Grow</button>`).join('')}</table>`;
}
onhashchange = draw; draw();
</script>"""

NOTICES = """<button id=go>Go</button><input id=word type=password value=marram-grass-41>
<p id=state role=status></p><p id=tip>Tip</p><p id=clock role=status></p><div id=host></div>
<div id=voice aria-live=assertive style="position: absolute; width: 1px; height: 1px; overflow: hidden"></div>
<div id=fading style="position: fixed; opacity: 0; transition: opacity .05s">Kettle on</div>
<script>
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
// Tabwarden's look at the page is a task too, so a few of them must pass however slow the machine is.
async function stay() { for (let turn = 0; turn < 6; turn++) await pause(60) }
async function flash(html, parent = document.body) {
  const element = parent.appendChild(document.createRange().createContextualFragment(html).firstChild);
  await stay();
  element.remove();
}
async function assorted() {
  fading.style.opacity = 1;
  await Promise.all([
    flash(`<p role=alert>Wrong word <b>${word.value}</b> "x"</p>`),
    flash('<div style="position: fixed">Post has come</div>', host.shadowRoot),
    flash('<div>Hens are out</div>'),
    flash('<a href=#hens>Hen house</a>'),
    flash('<p role=alert hidden>Never shown</p>'),
    flash('<p role=status>Loading hens…</p>'),
    flash('<form>Feed <input><p role=status>Saving failed</p></form>'),
  ]);
  fading.style.opacity = 0;
  await stay();
}
async function brief() { state.textContent = 'Gate open'; await stay(); state.textContent = '' }
async function narrate() {
  for (const day of ['Monday', 'Tuesday', 'Friday']) await flash(`<div>${day}</div>`, voice);
}
const burst = () => Promise.all([...'abcdefgh'].map((letter) => flash(`<p role=alert>Alarm ${letter}</p>`)));
async function idle() {
  for (const name of 'rake hoe spade fork trowel shears'.split(' ')) {
    tip.textContent = `Try the ${name}`;
    clock.textContent = `Time ${Date.now()}`;
    await pause(220);
  }
}
const run = (show) => { window.over = false; show().then(() => { over = true }) };
host.attachShadow({mode: 'open'});
go.onclick = () => { fetch('/slow'); flash('<p role=alert>Barrow is full</p>').then(() => fetch('/release')) };
</script>"""


def test_redraws_routes_and_what_nobody_sees(visit, agent, site):
    visit(ORCHARD)
    [grow] = agent.find("grow elm", role="button", limit=1).hits
    for rings in (8, 9):
        reply = agent.act("click", grow.ref)
        assert [(change.before, change.after) for change in reply.diff.content] == [
            (f"{rings - 1}", f"{rings}")
        ]
        assert not reply.diff.structure and f'in row "Elm · {rings}" column "Rings"' in reply.text
    assert site.evaluate("trees") == {"Oak": 4, "Elm": 9}

    reply = agent.act("click", "#unseen")
    assert (reply.effect, reply.diff.mutated, "Frost" in reply.text) == ("unverifiable", False, False)
    assert "Frost" in agent.call("page_slice", diff=reply.diff.handle, part="hidden").text
    assert '+ dialog "Frost due"' in agent.act("click", "#slide").text

    assert 'page "Orchard"' not in agent.act("click", "#jump").text
    text = agent.act("click", "#away").text
    assert 'page "Orchard"' in text and 'heading "Shed"' in text and 'button "Lock up"' in text


def test_messages_that_came_and_went(visit, agent, bridge, site):
    def after(show):
        site.evaluate(f"run({show})")
        eventually(lambda: site.evaluate("over"))
        return [line for line in agent.find("go").text.splitlines() if "came and went" in line]

    visit(NOTICES)
    assert sorted(after("assorted")) == [
        r'! alert "Wrong word •••• \"x\"" came and went',
        '! message "Hens are out" came and went',
        '! message "Kettle on" came and went',
        '! message "Post has come" came and went',
        '! status "Saving failed" came and went',
    ]
    assert "marram" not in json.dumps([event.to_json() for event in bridge.events()])
    assert "came and went" not in agent.find("go").text
    assert after("brief") == ['! status "Gate open" came and went']
    assert after("narrate") == ['! message "Friday" came and went']
    *told, rest = after("burst")
    assert len(told) == 5 and rest.startswith("(3 more messages")
    assert after("idle") == []

    released = threading.Event()
    site.route("/slow", lambda _: released.wait(30) and Response("ok"))
    site.route("/release", lambda _: released.set() or Response("ok"))
    reply = agent.act("click", "#go")
    assert reply.effect == "confirmed" and '! alert "Barrow is full" came and went' in reply.text
