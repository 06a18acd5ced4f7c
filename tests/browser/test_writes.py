"""`writes` mode holds what an action makes a page send, and `read-only` blocks it."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.bridge import RunningBridge
from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety


SCRIPT = {"Content-Type": "text/javascript"}
WORKER = "onmessage = (e) => e.waitUntil(fetch('/save', {method: 'POST', body: 'note=hello'}))"
RELAY = "onfetch = (e) => { if (e.request.method == 'POST') e.respondWith(fetch(e.request)) }; onactivate = () => clients.claim()"
FETCH = "fetch('/save', {method: 'POST', body: 'note=hello'})"
SENDERS = {
    "form": "f.submit()",
    "fetch": FETCH,
    "keepalive": "fetch('/save', {method: 'PUT', body: JSON.stringify({note: 'hello'}), keepalive: true})",
    "xhr": "const x = new XMLHttpRequest(); x.open('POST', '/save'); x.send(new FormData(f))",
    "beacon": "navigator.sendBeacon('/save', 'note=hello')",
    "frame": "frames[0].postMessage('go', '*')",
    "worker": "new Worker('/worker.js').postMessage('go')",
    "service worker": "registration.active.postMessage('go')",
    "through a service worker": FETCH,
}


def open_page(agent, site, handler, kind=""):
    site.route("/worker.js", Response(RELAY if "through" in kind else WORKER, headers=SCRIPT))
    site.page(f"<script>onmessage = () => {FETCH}</script>", "/inner")
    frame = f"<iframe src='{site.cross_origin}/inner'></iframe>" if kind == "frame" else ""
    agent.browse(
        site.page(f"""<form id=f method=post action=/save><input name=note value=hello></form>
      <button onclick="{handler}">Go</button>{frame}""")
    )
    if "service" in kind:
        site.evaluate(
            "navigator.serviceWorker.register('/worker.js'); navigator.serviceWorker.ready.then((r) => { registration = r })"
        )
    if "through" in kind:
        eventually(lambda: site.evaluate("!!navigator.serviceWorker.controller"))


def hold(agent, operator):
    """Clicks, and returns the call's ticket and the write's card."""
    operator.set_mode("writes")
    clicked = agent.call("act", action="click", ref="button", wait=0)
    return clicked.ticket, operator.card()


@pytest.mark.parametrize("kind", SENDERS)
def test_a_write_is_held_and_sent_only_if_approved(agent, operator, site, kind):
    open_page(agent, site, SENDERS[kind], kind)
    assert site.writes == []
    ticket, card = hold(agent, operator)
    assert card["kind"] == "write"
    assert all(part in card["summary"] for part in ("/save", "note", "hello", "Go"))
    operator.deny(card["id"], note="not that")
    told = agent.wait(ticket).text + agent.find("go").text
    assert told.count("not that") == 1
    assert site.writes == []

    ticket, card = hold(agent, operator)
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert len(eventually(lambda: site.writes)) == 1


@pytest.mark.parametrize("kind", ["frame", "service worker", "through a service worker"])
def test_a_write_is_held_in_a_page_that_loaded_in_writes_mode(visit, agent, operator, site, kind):
    visit("Allowed from here on")
    operator.set_mode("writes")
    open_page(agent, site, SENDERS[kind], kind)
    ticket, card = hold(agent, operator)
    operator.deny(card["id"])
    agent.wait(ticket)
    assert site.writes == []


def test_a_write_is_held_in_a_popup(visit, agent, operator, site):
    site.page(f'<button onclick="{FETCH}">Go</button>', "/popup")
    visit("<a href=/popup target=_blank>Open</a>")
    operator.set_mode("writes")
    [popup] = agent.act("click", "a").tabs
    agent.call("tabs", action="bind", tabId=popup["tabId"])
    ticket, card = hold(agent, operator)
    operator.deny(card["id"])
    assert agent.wait(ticket).status == "denied"
    assert site.writes == []


def test_a_third_partys_beacon_does_not_nag(agent, operator, site):
    open_page(agent, site, f"navigator.sendBeacon('{site.cross_origin}/hit', 'x')")
    operator.set_mode("writes")
    assert agent.act("click", "button").status == "done"
    assert eventually(lambda: site.writes) and operator.approvals() == []


@pytest.mark.parametrize("kind", ["form", "keepalive"])
@pytest.mark.parametrize("ending", ["close", "respawn", "read-only", "take back"])
def test_a_held_write_is_dropped_before_its_hold_can_break(bridge, agent, operator, site, kind, ending):
    open_page(agent, site, SENDERS[kind])
    ticket, card = hold(agent, operator)
    {
        "close": lambda: bridge.as_operator("tabs", action="close", tabId=card["tabId"]),
        "respawn": lambda: bridge.as_operator("debug", op="respawn", tabId=card["tabId"]),
        "read-only": lambda: operator.set_mode("read-only"),
        "take back": lambda: bridge.console.post(
            "/api/agents", json={"agent": card["agent"], "takeBack": card["tabId"]}
        ),
    }[ending]()
    assert agent.wait(ticket).status in ("denied", "refused")
    assert bridge.as_operator("browse", url=site.page("After"), newTab=True)["status"] == "done"
    assert site.writes == [] and operator.approvals() == []


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize("ending", ["expiry", signal.SIGTERM, signal.SIGKILL])
def test_a_held_write_does_not_outlive_its_ticket_or_its_bridge(tmp_path, site, ending):
    lifetime = "1" if ending == "expiry" else "600"
    with RunningBridge(
        tmp_path / "home", "--launch", "--headless", "--mode", "auto", TABWARDEN_TICKET_SECONDS=lifetime
    ) as bridge:
        agent = bridge.agent()
        open_page(agent, site, SENDERS["keepalive"])
        browser = psutil.Process(bridge.process.pid).children()
        ticket, _ = hold(agent, bridge.operator)
        if ending == "expiry":
            assert agent.wait(ticket).reason == "expired"
        else:
            bridge.process.send_signal(ending)
    eventually(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in browser))
    assert site.writes == []


def test_a_rule_on_a_method_holds_in_auto_mode(agent, site, set_policy):
    set_policy('[[rule]]\nmethod = "PUT"\ndecision = "deny"\nbecause = "Nothing is overwritten"')
    open_page(agent, site, f"{FETCH}; {SENDERS['keepalive']}")
    reply = agent.act("click", "button")
    assert reply.status == "denied" and "Nothing is overwritten" in reply.text
    assert [write.method for write in eventually(lambda: site.writes)] == ["POST"]


@pytest.mark.parametrize("kind", [*SENDERS, "popup"])
def test_read_only_blocks_what_a_page_sends_by_itself(bridge, agent, operator, site, kind):
    open_page(agent, site, "", kind)
    operator.set_mode("read-only")
    assert agent.act("click", "button").status == "denied"
    if kind == "popup":
        operator.set_mode("auto")
        site.evaluate(
            "document.querySelector('button').onclick = () => { window.popup = window.open('/inner') }; 0"
        )
        agent.act("click", "button")
        operator.set_mode("read-only")
    seq = len(bridge.events())
    site.start(SENDERS.get(kind, "popup.postMessage('go', '*')"))
    if kind in ("form", "fetch", "xhr", "beacon", "frame", "popup"):
        assert eventually(
            lambda: any(getattr(e, "denied_by", "") == "mode read-only" for e in bridge.events()[seq:])
        )
    agent.browse(site.page("After"), newTab=True)
    assert site.writes == []


def test_leaving_read_only_lifts_the_block(agent, operator, site):
    open_page(agent, site, FETCH)
    operator.set_mode("read-only")
    assert site.evaluate(f"{FETCH}.then(() => 'sent', () => 'blocked')") == "blocked"
    operator.set_mode("auto")
    agent.act("click", "button")
    assert len(site.writes) == 1


@pytest.mark.parametrize("decision", ["approve", "deny"])
def test_an_edit_in_the_django_admin_takes_one_approval(agent, operator, django_admin, decision):
    admin = django_admin
    admin.query(
        """with recursive n(i) as (select 1 union all select i + 1 from n where i < 150)
        insert into auth_user (username, password, first_name, last_name, email, is_superuser, is_staff, is_active, date_joined)
        select printf('user%03d', i), '!', '', '', '', 0, 0, 1, '2026-01-01 09:00:00' from n"""
    )
    agent.browse(f"{admin.url}auth/user/")
    agent.act("type", "#id_username", text=admin.username)
    agent.act("type", "#id_password", text=admin.password)
    agent.act("key", key="Enter")
    operator.set_mode("writes")
    values = {
        "username": "ada",
        "first_name": "Ada",
        "last_name": "Byron",
        "email": "ada@example.org",
        "date_joined_0": "2026-02-02",
    }

    def work():
        agent.act("type", "#searchbar", text="user", wait=20)
        assert agent.act("click", agent.ref("search button"), wait=20).navigation
        assert agent.act("click", agent.ref("2", role="link"), wait=20).navigation
        assert agent.act("click", agent.ref("user150", role="link"), wait=20).navigation
        for name, text in values.items():
            assert agent.act("type", f"#id_{name}", text=text, wait=20).effect == "confirmed"
        return agent.act("click", "[name=_save]")

    with ThreadPoolExecutor() as pool:
        working = pool.submit(work)
        [card] = eventually(lambda: operator.approvals() or (working.done() and working.result()), timeout=60)
        assert all(text in card["summary"] for text in values.values())
        getattr(operator, decision)(card["id"])
        assert working.result().status == {"approve": "done", "deny": "denied"}[decision]
    assert admin.query("select last_name from auth_user where id = 151") == [
        ("Byron" if decision == "approve" else "",)
    ]


@pytest.mark.parametrize("mode", ["auto", "writes"])
def test_two_writes_to_one_address_each_get_their_own_answer(
    bridge, visit, agent, operator, site, set_policy, mode
):
    second = threading.Event()

    def save(request):
        if request.form["note"] == "slow":
            second.wait(10)
        return Response(status=200 if request.form["note"] == "slow" else 409)

    site.route("/overtaken", save)
    set_policy('[[rule]]\ndecision = "allow"\nsite = "127.0.0.1"')
    visit("""<script>const send = (note) => fetch('/overtaken', {method: 'POST', body: new URLSearchParams({note})})
      .then((answer) => answer.text())</script><button onclick="send('slow'); send('quick')">Save</button>""")
    operator.set_mode(mode)
    known = set(bridge.state().receipt)

    def answers():
        new = (entry for number, entry in bridge.state().receipt.items() if number not in known)
        return {entry.sent.changes[0].after: entry.answer for entry in new if entry.answered}

    agent.act("click", "button", verify=False)
    assert eventually(answers) == {"quick": "409"}
    second.set()
    eventually(lambda: answers() == {"quick": "409", "slow": "200"})
