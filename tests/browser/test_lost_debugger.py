"""When a tab loses the debugger, what an agent's input makes it send is blocked until someone allows it."""

import pytest

from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.password_manager import ADD_MENU, ADD_PANEL, password_manager_flags
from tests.support.sockets import SocketServer
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

SAVE = "fetch('/save', {method: 'POST', body: 'note=hello'})"
EVERY_WAY = f"""{SAVE}.catch(() => {{}}); navigator.sendBeacon('/beacon');
  const x = new XMLHttpRequest(); x.open('PUT', '/xhr'); x.send();
  window.late = new Promise((r) => setTimeout(r, 5)).then(() => fetch('/late', {{method: 'POST'}})).catch(() => {{}})"""


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory):
    flags = ("--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG)
    flags += password_manager_flags(tmp_path_factory.mktemp("other-extension"))
    home = tmp_path_factory.mktemp("home")
    # Chrome brings a reloaded extension back only in developer mode.
    (home / "profile" / "Default").mkdir(parents=True)
    (home / "profile" / "Default" / "Preferences").write_text(
        '{"extensions": {"ui": {"developer_mode": true}}}'
    )
    with RunningBridge(home, *flags) as bridge:
        yield bridge


@pytest.fixture
def visit_with_manager(visit, agent, site):
    """Waits until the other extension's script is there."""

    def visit_it(html):
        eventually(lambda: visit("Trial") and site.evaluate(ADD_MENU))
        agent.browse(site.page(html), newTab=True)

    return visit_it


@pytest.mark.parametrize(
    "handlers",
    [f'onclick="{ADD_MENU}; {EVERY_WAY}"', f'onclick="{EVERY_WAY}; {ADD_MENU}"'],
    ids=["before the writes", "after them"],
)
def test_a_frame_that_comes_with_the_click_frees_nothing(
    bridge, visit_with_manager, agent, operator, site, handlers
):
    visit_with_manager(f"<button {handlers}>Go</button>")
    operator.set_mode("writes")
    assert agent.act("click", "button").status == "refused"
    site.evaluate("late")
    assert site.writes == []

    since = bridge.events()[-1].seq
    ticket = agent.ask("act", action="click", ref="button")
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).status == "done"
    eventually(lambda: bridge.write_outcomes(since) == ["sent"] * 4)
    assert sorted(write.path for write in site.writes) == ["/beacon", "/late", "/save", "/xhr"]


def test_a_form_that_lost_its_hold_gets_another(visit_with_manager, agent, operator, site):
    visit_with_manager(f"""<form id=f method=post action=/save><input type=hidden name=note value=hello></form>
      <button onclick="{ADD_MENU}; f.submit()">Go</button>""")
    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref="button")
    card = operator.card()
    assert (card["kind"], site.writes) == ("write", [])
    operator.approve(card["id"])
    assert agent.wait(ticket).status == "done"
    assert [write.form for write in site.writes] == [{"note": "hello"}]


def test_a_get_that_looks_like_a_change_is_not_freed(bridge, visit_with_manager, agent, operator, site):
    visit_with_manager(f"""<a href=/member?n=41 onclick="{ADD_MENU}; event.preventDefault();
      fetch('/api?op=delete&id=7').catch(() => location = this.href)">Remove Jo</a>""")
    operator.set_mode("writes")
    since = bridge.events()[-1].seq
    agent.call("act", action="click", ref="a", wait=0)
    operator.deny(operator.card()["id"])
    eventually(lambda: bridge.write_outcomes(since) == ["blocked", "denied"])
    assert [request.path for request in site.requests if "?" in request.path] == []


CLOSE_BAR = """chrome.debugger.detach({tabId: TAB})
  .then(() => chrome.debugger.onDetach.dispatch({tabId: TAB}, 'canceled_by_user'))"""


@pytest.mark.parametrize("loss", ["frame", "bar"])
def test_with_no_debugger_a_form_sends_only_what_a_card_has_shown(
    bridge, visit_with_manager, agent, operator, site, loss
):
    handlers = {
        "socket": "line.send('amount=1250'); return false",
        "script": "fetch('/pay', {method: 'POST', body: 'amount=1250'}); return false",
        "native": "this.amount.value = 1250",
    }
    forms = "".join(
        f"""<form method=post action=/pay onsubmit="{handler}"><input name=amount value=12.50>
          <button id={way}>Pay by {way}</button></form>"""
        for way, handler in handlers.items()
    )
    with SocketServer() as server, DevTools(bridge.home / "profile") as devtools:
        visit_with_manager(f"{forms}<script>const line = new WebSocket('{server.url}')</script>")
        eventually(lambda: site.evaluate("line.readyState"))
        if loss == "frame":
            site.evaluate(ADD_PANEL)
        else:
            devtools.in_worker(CLOSE_BAR.replace("TAB", str(agent.find("Pay").tab_id)))
        eventually(lambda: "DOM events only" in agent.call("preflight").text)
        operator.set_mode("ask")

        def received():
            return [message for _, message in server.heard if message] + [
                w.body.decode() for w in site.writes
            ]

        def press(way):
            """Approves its first card, and waits for its reply or its second card."""
            ticket = agent.ask("act", action="click", ref=f"#{way}")
            operator.approve(operator.card()["id"])
            eventually(
                lambda: (
                    agent.call("wait", ticket=ticket, wait=0.05).status != "pending" or operator.approvals()
                )
            )
            return ticket

        for sent, way in enumerate(handlers):
            ticket = press(way)
            if not operator.approvals():
                assert agent.wait(ticket).status == "refused", way
                ticket = agent.ask("act", action="click", ref=f"#{way}")
            card = operator.card()
            assert ("1250" in card["summary"], len(received())) == (True, sent), way
            operator.approve(card["id"])
            assert agent.wait(ticket).status == "done", way
            eventually(lambda sent=sent: received() == ["amount=1250"] * (sent + 1))


@pytest.mark.parametrize(
    "ending",
    [
        "chrome.storage.local.set({stopped: true})",
        "setTimeout(() => chrome.runtime.reload())",
    ],
    ids=["let go", "reloaded"],
)
def test_a_tab_that_is_left_alone_sends_nothing_until_the_person_touches_it(
    bridge, visit, agent, operator, site, ending
):
    visit(
        f"<button style='position: fixed; inset: 0' onclick=\"window.clicked ? {SAVE} : clicked = true\">Go</button>",
        "/left",
    )
    operator.set_mode("writes")
    agent.act("click", "button")
    with DevTools(bridge.home / "profile") as devtools:
        devtools.in_worker(ending)
        eventually(
            lambda: not next(page for page in devtools.targets("page") if "/left" in page["url"])["attached"]
        )
        session = devtools.attach("page", "/left")
        # Not by the site's own channel, which a reload of the extension cuts.
        tried = devtools.send("Runtime.evaluate", session, expression=SAVE, awaitPromise=True)
        assert ("exceptionDetails" in tried, site.writes) == (True, [])
        if "reload" in ending:
            # Chrome brings the old rules back with the extension, until its worker has started.
            eventually(lambda: bridge.as_operator("tabs", action="windows")["status"] == "done")
        devtools.send("Page.bringToFront", session)
        devtools.send("Page.captureScreenshot", session)
        for kind in ("mousePressed", "mouseReleased"):
            devtools.post(
                "Input.dispatchMouseEvent", session, type=kind, x=20, y=20, button="left", clickCount=1
            )
        assert len(eventually(lambda: site.writes)) == 1
        if "stopped" in ending:
            devtools.in_worker("chrome.storage.local.set({stopped: false})")
        devtools.send("Page.close", session)
    eventually(lambda: bridge.as_operator("tabs", action="windows")["status"] == "done")
