"""Popups, shared workers and parting beacons meet the hold too, and the person's own tabs do not."""

import pytest

from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

SCRIPT = {"Content-Type": "text/javascript"}
SAVE = "fetch('/save', {method: 'POST', body: 'note=hello'})"
FIELD = "<input type=hidden name=note value=hello>"
FORM = f"<form id=f method=post action=/save target=_blank>{FIELD}<button id=send>Send</button></form>"
POPUPS = {
    "blank": "f.submit()",
    "named": "f.target = 'report'; f.requestSubmit()",
    "prepared": "window.open('', 'ready'); f.target = 'ready'; f.submit()",
    "noopener": "f.target = 'other'; f.rel = 'noopener'; f.submit()",
    "script": "window.open('/saves', '', 'noopener')",
    "written": "window.open('').document.write(f.outerHTML + '<script>f.target = `_self`; f.submit()</script>')",
    "borrowed": f"window.open('').{SAVE}",
}


@pytest.fixture(scope="module")
def shared_bridge(chromium, tmp_path_factory):
    flags = (
        "--launch",
        "--headless",
        "--mode",
        "auto",
        DEVTOOLS_FLAG,
        "--browser-arg=--disable-popup-blocking",
    )
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        yield bridge


@pytest.fixture
def person(bridge):
    """Opens tabs as the person would."""
    with DevTools(bridge.home / "profile") as devtools:
        before = {target["targetId"] for target in devtools.targets("page")}
        yield lambda url: devtools.send("Target.createTarget", url=url, background=True)
        bridge.reset()
        devtools.close_tabs(lambda tab: tab["targetId"] not in before)


def sent(site):
    return [(write.path, write.body.decode()) for write in site.writes]


def test_a_popups_first_write_is_held(visit, agent, operator, site):
    site.route("/saves", Response(f"<script>{SAVE}</script>"))
    site.route("/opens", Response(f"{FORM}<script>f.submit()</script>"))
    ways = POPUPS | {"nested": "window.open('/opens')"}
    buttons = "".join(f'<button id={way} onclick="{script}">Go</button>' for way, script in ways.items())
    visit(f"{FORM}{buttons}<script>document.cookie = 'login=1; SameSite=Strict'</script>")
    operator.set_mode("writes")
    for way in ways:
        ticket = agent.call("act", action="click", ref=f"#{way}", wait=0).ticket
        card = operator.card()
        assert (card["kind"], site.writes) == ("write", []) and "hello" in card["summary"], way
        operator.approve(card["id"])
        assert not ticket or agent.wait(ticket).status == "done", way
        [write] = eventually(lambda: site.writes)
        assert (write.body, write.headers["Cookie"], write.headers["Origin"]) == (
            b"note=hello",
            "login=1",
            site.origin,
        )
        site.requests.clear()
    ticket = agent.ask("act", action="click", ref="#blank")
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, site.writes) == ("denied", [])


def test_an_approved_form_reaches_the_site_from_its_new_tab(visit, agent, operator, site):
    visit(FORM)
    for mode in ("step", "ask", "writes"):
        operator.set_mode(mode)
        ticket = agent.ask("act", action="click", ref="#send")
        operator.approve(operator.card()["id"])
        reply = agent.wait(ticket)
        assert (reply.status, len(reply.tabs), sent(site)) == ("done", 1, [("/save", "note=hello")]), mode
        site.requests.clear()


def test_a_form_sent_to_a_popup_that_is_open_already_is_compared_with_its_card(visit, agent, operator, site):
    visit("""<form method=post action=/save target=report onsubmit="if (window.again) a.value = 9; again = 1">
      <input id=a name=a value=1><button>Send</button></form>""")
    operator.set_mode("ask")
    ticket = agent.ask("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    ticket = agent.ask("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.1) and operator.approvals())
    operator.deny(operator.card()["id"])
    assert (agent.wait(ticket).status, sent(site)) == ("denied", [("/save", "a=1")])


def test_a_download_in_a_new_tab_leaves_no_tab_behind(bridge, visit, agent, operator, site):
    site.route("/report", Response("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"}))
    visit("<a href=/report target=_blank>Report</a>")
    operator.set_mode("writes")
    assert len(agent.act("click", "a").downloads) == 1
    eventually(lambda: len(agent.call("tabs").tabs) == 1)
    assert [request.path for request in site.requests].count("/report") == 1


@pytest.mark.parametrize("start", ["", "start()"], ids=["by the click", "before"])
def test_a_shared_workers_write_is_blocked_until_the_operator_lets_it_go(
    bridge, visit, agent, operator, site, start
):
    site.route(
        "/worker.js", Response(f"onconnect = (e) => e.ports[0].onmessage = () => {SAVE}", headers=SCRIPT)
    )
    visit(f"""<button onclick="start().port.postMessage(1)">Go</button>
      <script>const start = () => new SharedWorker('/worker.js'); {start}</script>""")
    operator.set_mode("writes")
    since = bridge.events()[-1].seq
    agent.act("click", "button", verify=False)
    assert (eventually(lambda: bridge.write_outcomes(since)), site.writes) == (["blocked"], [])
    ticket = agent.ask("act", action="click", ref="button", verify=False)
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    eventually(lambda: bridge.write_outcomes(since) == ["blocked", "sent"])
    assert sent(site) == [("/save", "note=hello")]


def test_what_a_page_sends_as_it_is_left_is_held_or_blocked(bridge, agent, operator, site):
    site.route("/next", Response("Next"))
    page = site.route(
        "/draft",
        Response("""<a href=/next>Next</a><script>
      onpagehide = () => { navigator.sendBeacon('/beacon', 'x'); fetch('/keepalive', {method: 'POST', keepalive: true}) }
      window.fetchLater ? fetchLater('/later', {method: 'POST'}) : addEventListener('pagehide', () => navigator.sendBeacon('/later'))
    </script>"""),
    )
    agent.browse(f"{site.cross_origin}/next")
    agent.browse(page)
    operator.set_mode("writes")
    for leave in [
        lambda: agent.call("act", action="click", ref="a", wait=0).ticket,
        lambda: agent.call("browse", url=f"{site.origin}/next", wait=0).ticket,
    ]:
        ticket = leave()
        cards = eventually(lambda: len(cards := operator.approvals()) == 3 and cards)
        assert site.writes == []
        for card in cards:
            operator.approve(card["id"])
        eventually(lambda: sorted(write.path for write in site.writes) == ["/beacon", "/keepalive", "/later"])
        assert not ticket or agent.wait(ticket).status == "done"
        site.requests.clear()
        agent.browse(page)
    since = bridge.events()[-1].seq
    agent.act("hover", "a")
    agent.browse(f"{site.cross_origin}/next")
    # A busy Chrome drops some of the three with their page, and never says whose they were.
    eventually(lambda: set(bridge.write_outcomes(since)) == {"refused: unavailable"})
    agent.browse(page)
    since = bridge.events()[-1].seq
    ticket = agent.ask("tabs", action="close")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    eventually(lambda: bridge.write_outcomes(since) == ["blocked"] * 3)
    assert site.writes == []


@pytest.mark.parametrize("mode", ["writes", "read-only"])
@pytest.mark.parametrize("relay", [False, True], ids=["direct", "through a service worker"])
def test_the_persons_own_tabs_go_on_working(visit, agent, operator, site, person, mode, relay):
    relays = "onfetch = (e) => { if (e.request.method == 'POST') e.respondWith(fetch(e.request)) }"
    site.route("/worker.js", Response(f"{relays}; onactivate = () => clients.claim()", headers=SCRIPT))
    person(site.page(FORM, "/old"))
    visit(f'<button onclick="{SAVE}">Go</button>', "/agents")
    if relay:
        site.evaluate("navigator.serviceWorker.register('/worker.js').then(() => 0)")
        eventually(lambda: site.evaluate("!!navigator.serviceWorker.controller"))
    operator.set_mode(mode)
    if mode == "writes":
        ticket = agent.ask("act", action="click", ref="button")
        card = operator.card()
    else:
        assert site.evaluate(f"{SAVE}.then(() => 'sent', () => 'blocked')") == "blocked"
    assert site.evaluate("fetch('/save', {method: 'POST', body: 'old'}).then((r) => r.ok)", "/old")
    site.evaluate("f.action = '/form'; f.submit()", "/old")
    eventually(lambda: len(site.writes) == 2)
    person(site.route("/new", Response("<script>fetch('/save', {method: 'POST', body: 'new'})</script>")))
    eventually(lambda: len(site.writes) == 3)
    if mode == "writes":
        operator.deny(card["id"])
        assert agent.wait(ticket).status == "denied"
    assert (sent(site), operator.approvals()) == (
        [("/save", "old"), ("/form", "note=hello"), ("/save", "new")],
        [],
    )


# These come last. Once a service worker's write has been held, Chrome reinstalls each worker at each page
# load, and such a load waits for any write that its worker is holding.


def test_a_popup_that_a_service_worker_serves_is_held(visit, agent, operator, site):
    relays = "onfetch = (e) => e.respondWith(fetch(e.request)); onactivate = () => clients.claim()"
    site.route("/worker.js", Response(relays, headers=SCRIPT))
    site.route("/saves", Response(f"<script>{SAVE}</script>"))
    visit("<a href=/saves target=_blank>Open</a>")
    site.evaluate("navigator.serviceWorker.register('/worker.js').then(() => 0)")
    eventually(lambda: site.evaluate("!!navigator.serviceWorker.controller"))
    operator.set_mode("writes")
    agent.call("act", action="click", ref="a", wait=0)
    card = operator.card()
    assert site.writes == []
    operator.approve(card["id"])
    assert len(eventually(lambda: site.writes)) == 1


def test_an_offline_queue_cannot_send_a_write_once_its_tab_has_closed(bridge, visit, agent, operator, site):
    queues = """onactivate = () => clients.claim();
      const retry = (left) => fetch('/save', {method: 'POST'}).catch(() => new Promise((r) => setTimeout(r, 400))
        .then(() => left ? retry(left - 1) : fetch('/gave-up')));
      onmessage = (e) => e.waitUntil(retry(4))"""
    site.route("/worker.js", Response(queues, headers=SCRIPT))
    visit('<button onclick="navigator.serviceWorker.controller.postMessage(0)">Go</button>')
    site.evaluate("navigator.serviceWorker.register('/worker.js').then(() => 0)")
    eventually(lambda: site.evaluate("!!navigator.serviceWorker.controller"))
    operator.set_mode("writes")
    agent.call("act", action="click", ref="button", wait=0)
    bridge.as_operator("tabs", action="close", tabId=operator.card()["tabId"])
    eventually(lambda: site.writes or site.requests[-1].path == "/gave-up")
    assert site.writes == []
