"""A held write is sent as it would have been if it is approved, and not at all if its hold breaks."""

import gzip
import json
import re
import threading
from contextlib import nullcontext

import pytest

from tests.support.rig import Rig
from tests.support.site import Response, Site
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

SCRIPT = {"Content-Type": "text/javascript"}
TOOLS = """
const post = (url, init, send = fetch) => send(url, {method: 'POST', body: 'a=1', ...init}).then(
  async (r) => [r.status, r.statusText, r.type, r.url, r.redirected, r.clone().redirected, [...r.headers.keys()], await r.text()]);
const form = (size) => { const data = new FormData(); data.append('file', new File([new Uint8Array(size)], 'a.bin')); data.append('to', 'Jo'); return data };
const xhr = (url, async) => new Promise((done) => {
  const x = new XMLHttpRequest(); let uploaded;
  if (async) x.upload.onprogress = (e) => { uploaded = [e.loaded, e.total] };
  x.onloadend = () => done([x.status, x.statusText, x.responseURL, x.responseText, uploaded]);
  x.open('POST', url, async); x.send('x'.repeat(1000));
});
const run = (script) => (async () => eval(script))().catch((error) => error.name);
const ask = (target, script) => new Promise((done) => {
  const {port1, port2} = new MessageChannel();
  port1.onmessage = (e) => done(e.data);
  target.postMessage(script, {targetOrigin: '*', transfer: [port2]});
});
onmessage = async (e) => e.ports[0]?.postMessage(await run(e.data));
const submit = (action, enctype, method = 'post') => new Promise((done) => {
  const frame = Object.assign(document.createElement('iframe'), {name: action});
  const f = Object.assign(document.createElement('form'), {action, method, enctype, target: action, innerHTML: '<input name=a value=1>'});
  document.body.append(frame, f);
  frame.onload = () => { done([frame.contentWindow.location.href, frame.contentDocument.body.innerText]); frame.remove() };
  f.submit();
});
"""
FETCHES = {
    "plain": "post(HERE)",
    "gone": "post(HERE + '?404')",
    "moved": "post(HERE + '?303')",
    "moved-here": "post(HERE + '?back')",
    "manual": "post(HERE, {redirect: 'manual'})",
    "manual-moved": "post(HERE + '?303', {redirect: 'manual'})",
    "error": "post(HERE, {redirect: 'error', body: form(10)})",
    "error-moved": "post(HERE + '?307', {redirect: 'error'})",
    "request": "post(0, 0, () => fetch(new Request(HERE, {method: 'PUT', body: 'a=1', redirect: 'manual'})))",
    "same-origin": "post(HERE, {mode: 'same-origin', credentials: 'omit', referrerPolicy: 'no-referrer'})",
    "keepalive": "post(HERE, {keepalive: true})",
    "bytes": "post(HERE, {body: new TextEncoder().encode('typed bytes')})",
    "blob": "post(HERE, {body: new Blob(['blob bytes'])})",
    "big": "post(HERE, {body: form(1500000)})",
    "cors": "post(THERE)",
    "no-cors": "post(THERE, {mode: 'no-cors', credentials: 'include'})",
    "preflight": "post(THERE, {method: 'PUT', credentials: 'include', headers: {Authorization: 'Bearer x'}})",
    "preflight-error": "post(THERE, {method: 'PUT', redirect: 'error'})",
    "xhr": "xhr(HERE, true)",
    "xhr-sync": "ask(worker, 'xhr(HERE, false)')",
    "zipped": "post(HERE + '?zip')",
    "xhr-cors": "xhr(THERE, true)",
    "beacon": "navigator.sendBeacon(HERE, new Blob(['a=1']))",
    "ping": "Object.assign(document.body.appendChild(document.createElement('a')), {href: '#top', ping: HERE}).click()",
    "form": "submit(HERE + '#part')",
    "form-303": "submit(HERE + '?303', 'multipart/form-data')",
    "form-307": "submit(HERE + '?307')",
}
REALMS = {
    "frame": "frames[0]",
    "sandbox": "frames[1]",
    "worker": "worker",
    "service": "registration.active",
}


@pytest.fixture(scope="module")
def rig(chromium, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture
def bridge(rig):
    yield rig.bridge
    rig.await_link()
    rig.bridge.reset()
    assert "Traceback" not in rig.bridge.log.read_text()


@pytest.fixture
def site():
    with Site() as site:
        # The rig's browser takes 127.0.0.1 for the bridge.
        site.origin, site.cross_origin = site.cross_origin, site.cross_origin.replace("//", "//other.")
        site.route("/tools.js", Response(TOOLS, headers=SCRIPT))
        yield site


def answer(request):
    headers = {
        "Access-Control-Allow-Origin": request.headers.get("Origin", "*"),
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Allow-Methods": "PUT",
        "Access-Control-Allow-Headers": "authorization",
        "Access-Control-Max-Age": "0",
    }
    wish = request.path.partition("?")[2] if request.method in ("POST", "PUT") else ""
    if wish == "zip":
        return Response(
            gzip.compress(b"Saved"), headers={"Content-Encoding": "gzip", "Set-Cookie": "z=1; Path=/z"}
        )
    if wish == "back":
        return Response(status=303, headers=headers | {"Location": request.path})
    if wish.startswith("3"):
        return Response(status=int(wish), headers=headers | {"Location": request.path.partition("?")[0]})
    return Response("Saved", int(wish or 200), headers)


def sent(site):
    """Each write as the server saw it, but for its random boundary."""
    writes = [write for write in site.writes if write.method != "OPTIONS"]
    described = (repr((w.path, w.method, sorted(w.headers.items()), w.body)) for w in writes)
    return sorted(re.sub(r"WebKitFormBoundary\w{16}", "", text).replace("\\x00", "") for text in described)


def run_twice(operator, site, set_policy, scripts, drive=None):
    """Runs them all with no hold, and again with each write approved. Returns the cards."""
    calls = []
    for name, script in scripts.items():
        site.route(f"/{name}", answer)
        script = script.replace("THERE", f"`{site.cross_origin}/{name}`").replace(
            "HERE", f"`{site.origin}/{name}`"
        )
        calls.append(f"run({json.dumps(script)}).then((seen) => ['{name}', seen])")
    start = (
        f"seen = null; Promise.all([{', '.join(calls)}]).then((all) => {{ seen = Object.fromEntries(all) }})"
    )
    site.evaluate(start)
    eventually(lambda: {f"/{name}" for name in scripts} <= {w.path.partition("?")[0] for w in site.writes})
    expected, writes, cards = site.evaluate("seen"), sent(site), []
    site.requests.clear()

    set_policy('[[rule]]\nmethod = ["POST", "PUT"]\ndecision = "ask"')
    assert not drive or drive()
    site.start(f"{start}.then(() => new Image().src = '/finished')")

    def approve_all():
        for card in operator.approvals():
            operator.approve(card["id"])
            cards.append(card["summary"])
        return len(cards) >= len(writes) and "/finished" in [request.path for request in site.requests]

    eventually(approve_all)
    eventually(lambda: len(sent(site)) >= len(writes))
    assert site.evaluate("seen") == expected
    assert sent(site) == writes
    assert len(cards) == len(writes)
    return cards


@pytest.mark.parametrize("stamped", [False, True])
def test_an_approved_write_is_what_it_would_have_been(rig, agent, operator, site, set_policy, stamped):
    site.route("/inner", Response("<script src=/tools.js></script>"))
    page = f"""<meta http-equiv=Content-Security-Policy content="connect-src http:; form-action 'self'">
      <iframe src='{site.cross_origin}/inner'></iframe><iframe sandbox=allow-scripts src=/inner></iframe>
      <script src=/tools.js></script><script>
      document.cookie = 'strict=1; SameSite=Strict'; worker = new Worker('/tools.js');
      ready = navigator.serviceWorker.register('/tools.js', {{scope: '/none/'}}).then((r) => new Promise((done) => {{
        registration = r; r.installing.onstatechange = () => r.active && done() }}))</script>"""
    agent.browse(site.page(page))
    site.evaluate("location.hash = 'top'; ready")
    scripts = dict(FETCHES)
    for realm, target in REALMS.items():
        for name in ("plain", "manual", "preflight"):
            scripts[f"{realm}-{name}"] = f"ask({target}, {json.dumps(FETCHES[name])})"
    with rig.reload_button() if stamped else nullcontext():
        # An input makes the tab an agent's. This one is no user activation, which a form would tell of.
        drive = (lambda: agent.act("key", key="Escape").status == "done") if stamped else None
        cards = "\n".join(run_twice(operator, site, set_policy, scripts, drive))
    assert all(text in cards for text in ("typed bytes", "blob bytes"))
    assert "Jo" in cards[cards.index("/big") :].partition("\n\n")[0]


def approve(agent, operator, ref):
    """Clicks, approves the one card, and returns the reply."""
    ticket = agent.call("act", action="click", ref=ref, wait=0).ticket
    operator.approve(operator.card()["id"])
    return agent.wait(ticket)


def test_a_page_that_ran_before_its_tab_was_attached_cannot_tell(
    rig, bridge, agent, operator, site, set_policy
):
    url = site.page(
        "<script src=/tools.js></script><script>document.cookie = 'a=1'; saved = fetch.bind(window)</script>"
    )
    with rig.devtools() as devtools:
        devtools.send("Target.createTarget", url=url)
    eventually(lambda: site.evaluate("'saved' in window"))
    [tab] = eventually(
        lambda: [t for t in bridge.as_operator("tabs", all=True)["tabs"] if t.get("url") == url]
    )
    agent.call("tabs", action="bind", tabId=tab["tabId"])
    agent.call("read")
    scripts = {
        "saved": "post(HERE, {}, saved)",
        "saved-manual": "post(HERE, {redirect: 'manual', headers: {'X-Token': 'a'}}, saved)",
        "saved-manual-moved": "post(HERE + '?303', {redirect: 'manual'}, saved)",
        "error": FETCHES["error"],
    }
    run_twice(operator, site, set_policy, scripts)

    # This one has no way back. Its page and its step both say that it failed.
    site.requests.clear()
    site.start("seen = run(`post('/lost', {redirect: 'error'}, saved)`)")
    operator.approve((card := operator.card())["id"])
    result = eventually(lambda: bridge.state().steps[card["step"]].result)
    assert (result.reply.status, site.evaluate("seen"), site.writes) == ("refused", "TypeError", [])


def test_a_reply_tells_of_no_request_but_the_pages_own(visit, agent, operator, site):
    visit("""<script src=/tools.js></script><button id=sync onclick="xhr('/sync', false)">A</button>
      <button id=manual onclick="post('/manual', {redirect: 'manual'})">B</button>""")
    operator.set_mode("writes")
    for name in ("sync", "manual"):
        assert re.findall(r'": (\d{3})\b', approve(agent, operator, f"#{name}").text, re.M) == ["200"]
    assert [write.path for write in site.writes] == ["/sync", "/manual"]


def test_a_form_with_a_file_from_disk_is_sent_whole_after_a_login(agent, operator, site, tmp_path):
    (tmp_path / "a.bin").write_bytes(content := bytes(range(256)) * 8000)
    challenge = Response(status=401, headers={"WWW-Authenticate": "Basic"})
    page = """<form id=f method=post enctype=multipart/form-data action=/save><input type=file name=file>
      <input name=to value=Jo></form><button onclick="f.submit()">Go</button>"""
    url = site.route(
        "/form", lambda request: Response(page) if "Authorization" in request.headers else challenge
    )
    agent.call("browse", url=url)
    agent.act("dialog", accept=True, text="jo:pw")
    agent.act("upload", "[type=file]", filePath=str(tmp_path / "a.bin"))
    operator.set_mode("writes")
    assert approve(agent, operator, "button").navigation
    [write] = site.writes
    assert content in write.body and write.headers["Authorization"] == "Basic am86cHc="


def test_a_service_worker_of_two_tabs_relays_each_write_once(agent, operator, site):
    relay = "onfetch = (e) => { if (e.request.method == 'POST') e.respondWith(fetch(e.request)) }"
    site.route("/relay.js", Response(f"{relay}; onactivate = () => clients.claim()", headers=SCRIPT))
    url = site.page("""<script src=/tools.js></script><form id=f method=post action=/form><input name=a value=1></form>
      <button id=a onclick="seen = post('/fetch')">A</button><button id=b onclick="f.submit()">B</button>
      <script>navigator.serviceWorker.register('/relay.js')</script>""")
    agent.browse(url)
    eventually(lambda: site.evaluate("!!navigator.serviceWorker.controller"))
    agent.browse(url, newTab=True)
    operator.set_mode("writes")
    approve(agent, operator, "#a")
    assert site.evaluate("seen")[:5] == [200, "OK", "basic", f"{site.origin}/fetch", False]
    assert approve(agent, operator, "#b").navigation
    assert [write.path for write in site.writes] == ["/fetch", "/form"]


def test_a_write_that_passes_is_not_lost_to_what_its_page_does_next(visit, agent, site, set_policy):
    set_policy('[[rule]]\nmethod = "DELETE"\ndecision = "deny"')
    site.route("/next", Response("Next"))
    visit("""<button onclick="fetch('/alert', {method: 'POST'}); alert('Saved')">Go</button>""")
    agent.act("click", "button")
    agent.act("dialog", accept=True)
    visit(
        """<button onclick="fetch('/fetch', {method: 'POST'}); navigator.sendBeacon('/beacon'); location = '/next'">Go</button>"""
    )
    agent.act("click", "button")
    eventually(lambda: len(site.writes) >= 3)
    assert sorted(write.path for write in site.writes) == ["/alert", "/beacon", "/fetch"]


ENDINGS = {
    "tab closed": "chrome.tabs.remove(TAB)",
    "debugger detached": "chrome.debugger.detach({tabId: TAB})",
    "Fetch disabled": "chrome.debugger.sendCommand({tabId: TAB}, 'Fetch.disable')",
    "extension reloaded": "void setTimeout(() => chrome.runtime.reload(), 100)",
    "browser quit": None,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_hold_that_breaks_sends_nothing(rig, visit, bridge, agent, operator, site, ending):
    tab_id = visit("""<script src=/tools.js></script><form id=f method=post action=/form><input name=a></form>
      <button onclick="post('/fetch'); post('/keepalive', {keepalive: true}); xhr('/xhr', true);
        navigator.sendBeacon('/beacon'); f.submit()">Go</button>""").tab_id
    operator.set_mode("writes")
    ticket = agent.call("act", action="click", ref="button", wait=0).ticket
    cards = eventually(lambda: len(cards := operator.approvals()) == 5 and cards)
    with rig.devtools() as devtools:
        if script := ENDINGS[ending]:
            devtools.in_worker(script.replace("TAB", str(tab_id)))
        else:
            devtools.post("Browser.close")
    # The click itself is unknown if it had not answered as the link dropped.
    assert agent.wait(ticket).status in ("refused", "unknown")
    results = [eventually(lambda card=card: bridge.state().steps[card["step"]].result) for card in cards]
    if ending in ("extension reloaded", "browser quit"):
        # A browser that was started with --load-extension does not load it a second time.
        rig.restart_browser()
    assert ([result.reply.status for result in results], site.writes) == (["refused"] * 5, [])


NEVER_PARK = """{
  const send = chrome.debugger.sendCommand;
  globalThis.unparked = 0;
  chrome.debugger.sendCommand = (target, method, params) => {
    if (!params?.url?.startsWith('blob:')) return send(target, method, params);
    if (++unparked == 5) chrome.debugger.sendCommand = send;
    return new Promise(() => {});
  };
}"""


def test_a_write_is_sealed_if_the_debugger_leaves_before_it_is_parked(rig, visit, agent, operator, site):
    tab_id = visit("""<script src=/tools.js></script><form id=f method=post action=/form><input name=a></form>
      <button onclick="document.cookie = 'a=1'; post('/fetch'); post('/keepalive', {keepalive: true});
        xhr('/xhr', true); navigator.sendBeacon('/beacon'); f.submit()">Go</button>""").tab_id
    operator.set_mode("writes")
    with rig.devtools() as devtools:
        devtools.in_worker(NEVER_PARK)
        agent.call("act", action="click", ref="button", wait=0)
        eventually(lambda: devtools.in_worker("unparked") == 5)
        devtools.in_worker(f"chrome.debugger.detach({{tabId: {tab_id}}})")
    eventually(lambda: len(site.unreadable + site.writes) >= 5)
    assert site.writes == []


def test_a_write_is_sealed_if_the_extension_is_reloaded_before_it_is_parked(
    rig, visit, agent, operator, site
):
    site.route("/inner", Response("<script src=/tools.js></script>"))
    visit(f"""<script src=/tools.js></script><iframe src='{site.cross_origin}/inner'></iframe>
      <form id=f method=post action=/form><input name=a></form><script>worker = new Worker('/tools.js')</script>
      <button onclick="post('/manual', {{redirect: 'manual'}}); navigator.sendBeacon('/beacon'); f.submit();
        ask(worker, `xhr('/worker', true)`); ask(frames[0], `post('/frame')`)">Go</button>""")
    operator.set_mode("writes")
    with rig.reload_button() as reload:
        with rig.devtools() as devtools:
            devtools.in_worker(NEVER_PARK)
            agent.call("act", action="click", ref="button", wait=0)
            eventually(lambda: devtools.in_worker("unparked") == 5)
        reload()
    # Chrome gives the form up.
    eventually(lambda: len(site.unreadable + site.writes) >= 4)
    rig.restart_browser()
    assert site.writes == []


def test_a_sealed_write_arrives_whole_if_holding_ends_before_it_is_paused(visit, agent, operator, site):
    asked, answered = threading.Event(), threading.Event()
    allowed = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Methods": "PUT"}

    def answer_late(request):
        asked.set()
        answered.wait(20)
        return Response(headers=allowed)

    site.route("/save", answer_late)
    visit(
        f"""<button onclick="fetch('{site.cross_origin}/save', {{method: 'PUT', body: 'a=1'}})">Go</button>"""
    )
    operator.set_mode("writes")
    agent.call("act", action="click", ref="button", wait=0)
    assert asked.wait(20)
    operator.set_mode("auto")
    answered.set()
    eventually(lambda: site.unreadable or any(write.method == "PUT" for write in site.writes))
    assert (site.unreadable, [write.body for write in site.writes if write.method == "PUT"]) == ([], [b"a=1"])


def test_no_stamp_reaches_a_site(rig, visit, agent, operator, site):
    site.route(
        "/moved", Response(status=302, headers={"Location": site.page("<img src=/next.png>", "/next")})
    )
    visit("""<button onclick="new Image().src = '/a.png'; fetch('/data');
      new WebSocket('/socket'); new EventSource('/events')">Go</button><a href=/moved>Next</a>""")
    operator.set_mode("writes")
    with rig.reload_button():
        agent.act("click", "button")
        eventually(lambda: {"/a.png", "/data", "/socket", "/events"} <= {r.path for r in site.requests})
        agent.act("click", "a")
        eventually(lambda: "/next.png" in [request.path for request in site.requests])
    assert site.unreadable == []


def test_the_mark_of_a_released_form_shows_nowhere(visit, bridge, agent, operator, site):
    saved = site.page("<h1>Saved</h1>", "/saved")
    for action in (saved, f"{saved}#part"):
        visit(f"<form method=post action={action}><button>Go</button></form>")
        operator.set_mode("writes")
        reply = approve(agent, operator, "button")
        assert site.evaluate("location.href", "/saved") == action
        assert ":~:" not in reply.text + agent.call("tabs").text + repr(bridge.state().tabs)


SLOW_TO_TELL = """{
  const get = chrome.tabs.get;
  let closing;
  // Word of a new tab waits until its frames have been searched for secrets.
  const {getAllFrames} = chrome.webNavigation;
  chrome.webNavigation.getAllFrames = async (details) => {
    if (details.tabId != OPENER && closing) {
      await new Promise((resolve) => setTimeout(resolve, 200));
      chrome.webNavigation.getAllFrames = getAllFrames;
    }
    return getAllFrames(details);
  };
  chrome.tabs.get = async (id) => {
    if (id == OPENER) return get(id);
    await (closing ??= chrome.tabs.remove(OPENER).then(() => chrome.tabs.query({})));
    chrome.tabs.get = get;
    return get(id);
  };
}"""


def test_a_popup_is_held_though_its_opener_closes_before_it_is_heard_of(rig, visit, agent, operator, site):
    site.route("/saves", Response("<script>fetch('/save', {method: 'POST', body: 'a=1'})</script>"))
    tab_id = visit("""<button onclick="window.open('/saves')">Go</button>""").tab_id
    operator.set_mode("writes")
    with rig.devtools() as devtools:
        devtools.in_worker(SLOW_TO_TELL.replace("OPENER", str(tab_id)))
    agent.call("act", action="click", ref="button", wait=0)
    eventually(lambda: operator.approvals() or site.writes)
    assert site.writes == []


def test_a_form_that_is_dropped_with_its_tab_awaits_no_answer(visit, bridge, agent, operator, site):
    tab_id = visit("<form id=f method=post></form><button onclick=f.submit()>Go</button>").tab_id
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="button")
    operator.card()
    bridge.as_operator("tabs", action="close", tabId=tab_id)
    assert ("not answered" in agent.wait(ticket).text, site.writes) == (False, [])
