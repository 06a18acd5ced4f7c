"""A browser with a window, a password manager, saved logins, and a person typing in another tab."""

import asyncio
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tabwarden.browser.pairing import EXTENSION_ORIGIN
from tests.support import needs
from tests.support.bridge import RunningBridge
from tests.support.demo_task import do_demo_task
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.password_manager import ADD_MENU, MENU_SHOWN, password_manager_flags, save_login
from tests.support.site import Response
from tests.support.waiting import eventually

LOGIN = """<form method=post action=/login><input id=u name=user autocomplete=username aria-label=User>
  <input id=p name=password type=password aria-label=Password><button>Log in</button></form>
  <script>menus = 0, untrusted = 0; onmessage = ({data}) => menus += data == 'SHOWN';
  oninput = (event) => untrusted += !event.isTrusted</script>""".replace("SHOWN", MENU_SHOWN)
PASSWORD = "correct-horse-7"


@pytest.fixture(scope="module")
def shared_bridge(tmp_path_factory, display):
    flags = ("--launch", "--mode", "auto", DEVTOOLS_FLAG, "--browser-arg=--password-store=basic")
    flags += password_manager_flags(tmp_path_factory.mktemp("other-extension"))
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags, DISPLAY=display) as bridge:
        yield bridge


@pytest.fixture
def devtools(bridge, visit, site):
    eventually(lambda: visit("Trial") and site.evaluate(ADD_MENU))
    with DevTools(bridge.home / "profile") as devtools:
        yield devtools


@pytest.fixture
def xdotool(display):
    return lambda *words: subprocess.run(
        [needs.program("xdotool"), *words], env={"DISPLAY": display}, check=True
    )


@pytest.fixture
def person_types(devtools, site, xdotool):
    """In a tab of their own, for as long as the block lasts. That tab must get every key."""

    @contextmanager
    def typing():
        address = site.page(
            "<textarea id=t autofocus style='position: fixed; inset: 0'></textarea>", "/notes"
        )
        tab = devtools.send("Target.createTarget", url=address)

        def has_keys():
            xdotool("mousemove", "500", "500", "click", "1", "key", "x")
            return site.evaluate("globalThis.t?.value", "/notes")

        eventually(has_keys)
        xdotool("key", "period")
        eventually(lambda: site.evaluate("t.value", "/notes").endswith("."))
        site.evaluate("t.value = ''", "/notes")
        typed, is_over = [], threading.Event()

        def keep_typing():
            while not is_over.is_set():
                typed.append("abcdefghij")
                xdotool("type", "--delay", "30", typed[-1])

        (typist := threading.Thread(target=keep_typing)).start()
        try:
            yield
        finally:
            is_over.set()
            typist.join()
        xdotool("key", "period")
        eventually(lambda: site.evaluate("t.value.endsWith('.')", "/notes"))
        assert site.evaluate("[t.value.length, t.value.replaceAll('abcdefghij', '')]", "/notes") == [
            10 * len(typed) + 1,
            ".",
        ]
        devtools.send("Target.closeTarget", **tab)

    return typing


@pytest.fixture
def saved_login(devtools, agent, site):
    save_login(devtools, site.origin, "ada", PASSWORD)
    agent.browse(site.page(LOGIN), newTab=True)
    eventually(lambda: site.evaluate("p.matches(':autofill')"))


def test_typing_goes_on_past_a_managers_menu_and_the_person_gets_it_back(bridge, devtools, agent, site):
    tab_id = agent.browse(site.page(LOGIN), newTab=True).tab_id
    for field, text in (("#u", "grace"), ("#p", PASSWORD)):
        reply = agent.act("type", field, text=text)
        assert (reply.effect, "DOM events" in reply.text) == ("confirmed", False), reply.text
    assert site.evaluate("[u.value, p.value, untrusted]") == ["grace", PASSWORD, 0]
    before = site.evaluate("menus")
    bridge.console.post(
        "/api/agents", json={"agent": agent.call("tabs").tabs[-1]["holder"], "takeBack": tab_id}
    )
    eventually(lambda: site.evaluate("menus") > before)
    devtools.close_tabs(lambda tab: tab["url"].startswith(site.origin))


@pytest.mark.safety
@pytest.mark.parametrize("mode", ["ask", "writes"])
def test_a_saved_login_is_approved_once_and_never_shown(bridge, saved_login, agent, operator, site, mode):
    assert all("autofilled by Chrome" in hit.states for hit in agent.find(role="textbox").hits)
    operator.set_mode(mode)
    ticket = agent.ask("act", action="click", ref="button")
    card = operator.card()
    assert ("filled by Chrome" in card["summary"], "left empty" in card["summary"]) == (True, False)
    assert site.evaluate("p.value") == ""
    operator.approve(card["id"])
    reply = agent.wait(ticket)
    assert reply.status == "done", reply.text
    assert [write.form for write in site.writes] == [{"user": "ada", "password": PASSWORD}]
    assert operator.approvals() == []
    assert PASSWORD not in "".join(event.model_dump_json() for event in bridge.events())


def test_typing_replaces_what_chrome_filled_in(saved_login, agent, operator, site):
    operator.set_mode("ask")
    ticket = agent.ask(
        "act",
        steps=[{"action": "type", "ref": "#p", "text": "another-one"}, {"action": "click", "ref": "button"}],
    )
    operator.approve(operator.card()["id"])
    reply = agent.wait(ticket)
    assert [write.form for write in site.writes] == [{"user": "ada", "password": "another-one"}], reply.text


def test_the_person_keeps_every_key_through_tabs_popups_and_dialogs(
    devtools, person_types, agent, operator, site
):
    site.route("/child", Response("<script>opener?.postMessage('hello', '*')</script>"))
    page = site.page(
        """<a id=link href=/child target=_blank onclick='event.stopPropagation()'>Link</a>
      <button id=tab onclick="(w = window.open('/child')).focus()">Tab</button>
      <button id=popup onclick="w = window.open('/child', 'other', 'width=300')">Popup</button>
      <button id=ask onclick="answer = confirm('Sure?')">Ask</button>
      <script>heard = 0, ups = 0; onmessage = (event) => heard += event.source == w; onmouseup = () => ups++</script>""",
        "/opener",
    )
    with person_types():
        agent.browse(page, newTab=True)
        opened = [agent.act("click", control).tabs for control in ("#link", "#tab", "#popup")]
        dialog = agent.act("click", "#ask").dialog
        operator.approve(operator.card()["id"])
        agent.wait(dialog.ticket)
    assert [tab["url"] for [tab] in opened] == [f"{site.origin}/child"] * 3
    assert site.evaluate("[heard, ups, answer]", "/opener") == [2, 4, True]
    groups = devtools.in_worker("""Promise.all([chrome.tabGroups.query({}), chrome.tabs.query({})]).then(([groups, tabs]) =>
      groups.map((group) => [group.title, tabs.filter((tab) => tab.groupId == group.id).length]))""")
    own = agent.call("tabs").tabs
    assert groups == [[own[0]["holder"], len(own)]]


def test_the_demos_job_runs_with_trusted_input_while_the_person_types(
    bridge, saved_login, person_types, agent, operator, site
):
    since = bridge.events()[-1].seq
    with person_types():
        assert agent.act("click", "button").effect == "confirmed"
        operator.set_mode("ask")
        asyncio.run(do_demo_task(bridge, "python", "http", "2025"))
    assert site.writes[0].form == {"user": "ada", "password": PASSWORD}
    replies = [
        event.reply.text for event in bridge.events() if event.seq > since and event.kind == "step_finished"
    ]
    assert replies and not any("DOM events" in text for text in replies)


def test_a_forms_new_tab_goes_back_behind_the_persons(devtools, visit, agent):
    visit("<form action=/found target=_blank><button>Search</button></form>")
    assert agent.act("click", "button").tabs
    eventually(lambda: not any(tab["active"] for tab in agent.call("tabs").tabs))


@pytest.mark.parametrize(
    ("script", "word"),
    [
        ("print()", "print"),
        ("location = 'zoommtg://join'", "zoommtg://join"),
        ("window.open('mailto:ada@example.org')", "mailto:ada@example.org"),
        ("navigator.geolocation.getCurrentPosition(() => {}, (error) => refusal = error.code)", "location"),
    ],
)
def test_the_browsers_own_dialog_is_named_and_stops_nothing(visit, agent, operator, site, script, word):
    visit(f'<button onclick="{script}">Go</button><input id=f>')
    reply, card = agent.act("click", "button"), operator.card()
    assert (reply.effect, card["kind"]) == ("unverifiable", "interruption")
    assert word in reply.text and word in card["summary"]
    assert agent.act("type", "#f", text="on").effect == "confirmed"
    operator.deny(card["id"])
    if word == "location":
        assert eventually(lambda: site.evaluate("globalThis.refusal")) == 1


def test_an_approved_prompt_is_put_before_the_person_and_the_badge_counts_it(
    devtools, visit, agent, operator, site
):
    visit(
        "<button onclick='Notification.requestPermission().then((state) => answer = state)'>Tell me</button>"
    )
    agent.act("click", "button")
    eventually(lambda: devtools.in_worker("chrome.action.getBadgeText({})") == "1")
    popup = devtools.send("Target.createTarget", url=f"{EXTENSION_ORIGIN}/popup/popup.html", background=True)
    session = devtools.send("Target.attachToTarget", **popup, flatten=True)["sessionId"]
    eventually(
        lambda: "permission for notifications" in devtools.evaluate(session, "document.body?.innerText ?? ''")
    )
    devtools.send("Target.closeTarget", **popup)

    operator.approve(operator.card()["id"])
    eventually(lambda: any(tab["active"] for tab in agent.call("tabs").tabs))
    eventually(lambda: devtools.in_worker("chrome.action.getBadgeText({})") == "on")
    assert site.evaluate("typeof answer") == "undefined"


def test_a_discarded_tab_is_woken_when_it_is_bound(devtools, agent, site):
    address = site.page("<title>Asleep</title><button>Wake</button>", "/asleep")
    tab_id = devtools.in_worker(
        f"chrome.tabs.create({{url: '{address}', active: false}}).then((tab) => tab.id)"
    )
    eventually(
        lambda: (
            devtools.in_worker(f"chrome.tabs.get({tab_id}).then((tab) => tab.title + tab.status)")
            == "Asleepcomplete"
        )
    )
    tab_id = devtools.in_worker(f"chrome.tabs.discard({tab_id}).then((tab) => tab.id)")
    eventually(lambda: any(tab["discarded"] for tab in agent.call("tabs", all=True).tabs))
    assert agent.call("tabs", action="bind", tabId=tab_id).title == "Asleep"
    assert agent.ref("Wake")


def test_an_editor_that_looks_at_the_clipboard_during_an_agents_paste_gets_nothing(visit, agent, operator):
    visit(
        """<div contenteditable role=textbox class=ProseMirror aria-label=Notes></div><script>
        const editor = document.querySelector('div');
        editor.onpaste = (event) => { event.preventDefault(); const text = event.clipboardData.getData('text/plain');
          navigator.clipboard.read().catch(() => editor.innerText = text) }</script>"""
    )
    reply = agent.act("type", "div", text="One\nTwo")
    assert reply.effect == "confirmed" and "permission" not in reply.text and not operator.approvals()
