"""`confirmed` means that the page moved because of this action."""

import threading
from pathlib import Path

import pytest

from tests.support.site import Response
from tests.support.waiting import eventually

SELF_MOVING = {
    "fast clock": "<p id=c></p><script>setInterval(() => { c.textContent = Date.now() }, 100)</script>",
    "slow clock": "<p id=c></p><script>setInterval(() => { c.textContent = Date.now() }, 1000)</script>",
    "clock in a field": "<input id=c><script>setInterval(() => { c.value = Date.now() }, 200)</script>",
    "animation": "<p id=c></p><script>(function f(t) { c.textContent = t; requestAnimationFrame(f) })()</script>",
    "carousel": """<div id=c><p>A</p><p hidden>B</p><p hidden>C</p></div><script>let i = 0;
        setInterval(() => { c.children[i].hidden = true; c.children[i = (i + 1) % 3].hidden = false }, 300)</script>""",
    "feed": """<ul id=c></ul><script>setInterval(async () => {
        await fetch('/poll'); c.insertAdjacentHTML('afterbegin', `<li>${Date.now()}`) }, 250)</script>""",
}


@pytest.mark.parametrize(
    "handler",
    ["", "scrollBy(0, 500)", "this.classList.add('focus-visible')", "document.querySelector('input').focus()",
     "box.innerHTML = box.innerHTML", "document.head.append(document.createElement('script'))", "location = '#'"],
)  # fmt: skip
def test_a_click_that_changes_no_content_is_a_suspected_noop(visit, agent, handler):
    visit(
        f'<button onclick="{handler}">Go</button><input><div id=box style="height: 3000px"><p>Same</p></div>'
    )
    reply = agent.act("click", "button")
    assert (reply.status, reply.effect, reply.diff.mutated) == ("done", "suspected_noop", False), reply.text


def test_what_hovering_reveals_does_not_confirm_a_click(visit, agent):
    visit("<style>p { display: none } button:hover + p { display: block }</style><button>Go</button><p>Tip")
    assert agent.act("click", "button").effect == "suspected_noop"


@pytest.mark.parametrize("delay", [0.3, 1.5])
@pytest.mark.parametrize("slow_part", ["server", "timer", "timer behind a spinner"])
def test_a_late_effect_is_in_the_same_reply(visit, agent, site, delay, slow_part):
    site.route("/answer", Response("Shipped", delay=delay if slow_part == "server" else 0))
    work = "fetch('/answer').then((r) => r.text()).then((text) => { out.textContent = text })"
    handler = work if slow_part == "server" else f"setTimeout(() => {work}, {delay * 1000})"
    spinner = "out.textContent = 'Loading…';" if "spinner" in slow_part else ""
    visit(f'<button onclick="{spinner}{handler}">Go</button><p id=out role=status>Idle</p>')
    reply = agent.act("click", "button")
    assert reply.effect == "confirmed"
    assert '~ status "Idle" -> "Shipped"' in reply.text


@pytest.mark.parametrize("mover", SELF_MOVING)
def test_a_page_that_moves_by_itself_neither_confirms_nor_hides_a_click(visit, agent, site, mover):
    site.route("/poll", Response("ok"))
    visit(f"""<button id=idle>Idle</button><button id=now onclick="out.append('now')">Now</button>
      <button id=soon onclick="setTimeout(() => out.append('soon'), 200)">Soon</button>
      <p id=out></p>{SELF_MOVING[mover]}""")
    for _ in range(2):
        reply = agent.act("click", "#idle")
        assert reply.effect == "suspected_noop", reply.text
    for name in ("now", "soon"):
        reply = agent.act("click", f"#{name}")
        assert reply.effect == "confirmed", reply.text
        assert [change.after.endswith(name) for change in reply.diff.content] == [True]


def test_a_write_with_nothing_to_show_is_unverifiable(visit, agent):
    visit("<button onclick=\"fetch('/save', {method: 'POST'})\">Save</button>")
    reply = agent.act("click", "button")
    assert reply.effect == "unverifiable" and "sent POST" in reply.text


def test_what_arrives_later_tops_the_next_reply(visit, agent, site):
    visit("<button>Go</button><p id=out role=alert>")
    site.evaluate("out.textContent = 'Session expired'")
    assert agent.find("go").text.startswith('Since your last call:\n~ alert "" -> "Session expired"')
    assert agent.find("go").text.startswith("1 hit")


def test_the_diff_is_grouped_and_its_handle_gives_each_group(visit, agent):
    visit("""<ul id=list aria-label=Todos></ul><p role=status><b id=n>2</b> items left</p>
      <style>#menu { display: none } :checked ~ #menu { display: block }</style><input id=more type=checkbox><nav id=menu>Menu</nav>
      <button onclick="list.innerHTML = '<li>Buy milk'; n.textContent = 3; this.className = 'hot'; more.checked = true">Add</button>""")
    reply = agent.act("click", "button")
    diff = reply.diff
    assert {(change.kind, change.name) for change in diff.structure} == {
        ("added", "Buy milk"),
        ("shown", "Menu"),
    }
    assert {change.after for change in diff.content} == {"3 items left", "checked"}
    assert [change.field for change in diff.visual] == ["@class"]
    assert 'in list "Todos"' in reply.text and "hot" not in reply.text
    assert reply.text.endswith(f"full diff: {diff.handle}")
    visual = agent.call("page_slice", diff=diff.handle, part="visual")
    assert "hot" in visual.text and "Buy milk" not in visual.text


def test_a_redrawn_list_is_told_by_what_differs(visit, agent):
    visit("""<div id=app></div><button onclick="draw('c', 'a', 'b')">Sort</button><script>
      const draw = (...items) => { app.innerHTML = `<ul>${items.map((item) => `<li>${item}`).join('')}</ul>` };
      draw('b', 'a')</script>""")
    diff = agent.act("click", "button").diff
    assert [(change.kind, change.field or change.name) for change in diff.structure] == [
        ("added", "c"),
        ("changed", "order"),
    ]


def test_verify_false_does_not_claim_an_effect(visit, agent, site):
    visit("<button onclick='this.remove()'>Go</button>")
    assert agent.act("click", "button", verify=False).effect == "unverifiable"
    assert site.evaluate("document.querySelectorAll('button').length") == 0


@pytest.mark.parametrize("opener", ["<a href=/popup target=_blank>Go</a>", "<a href=# onclick=\"open('/popup', 'login', 'width=400'); return false\">Go</a>"])  # fmt: skip
def test_a_new_tab_is_named_and_usable(visit, agent, site, opener):
    url = site.page("<h1>Sign in</h1>", "/popup")
    visit(opener)
    reply = agent.act("click", "a")
    [tab] = reply.tabs
    assert (reply.effect, tab["url"]) == ("confirmed", url)
    assert f"opened tab {tab['tabId']}" in reply.text
    assert "Sign in" in agent.call("read", tabId=tab["tabId"]).text


def test_a_popup_that_closes_itself_is_a_confirmed_click(visit, agent, site):
    site.page("<button onclick='window.close()'>Done</button>", "/popup")
    visit("<button onclick=\"window.open('/popup')\">Go</button>")
    [tab] = agent.act("click", "button").tabs
    reply = agent.act("click", "button", tabId=tab["tabId"])
    assert reply.effect == "confirmed" and "closed" in reply.text


@pytest.mark.parametrize("link", ["href=/report", "href=/report target=_blank", "href='data:text/csv,12345' download=report.csv"])  # fmt: skip
def test_a_download_is_named_with_its_size(visit, agent, site, link):
    site.route(
        "/report", Response("12345", headers={"Content-Disposition": "attachment; filename=report.csv"})
    )
    visit(f"<a {link}>Export</a>")
    reply = agent.act("click", "a")
    assert reply.effect == "confirmed"
    assert 'downloaded "report.csv" (5 bytes)' in reply.text
    saved = Path(reply.downloads[0]["path"])
    assert saved.read_text() == "12345"
    saved.unlink()


def test_a_404_is_said_plainly(agent, site):
    assert "HTTP 404" in agent.browse(f"{site.origin}/missing").text


def test_a_refused_connection_fails_and_the_tab_lives_on(agent, site):
    url = site.page("<h1>Back</h1>")
    with type(site)() as gone:
        dead = gone.origin
    reply = agent.call("browse", url=dead)
    assert reply.status == "failed" and "ERR_CONNECTION_REFUSED" in reply.text
    assert agent.call("read").status == "refused"
    assert "Back" in agent.browse(url).text


@pytest.mark.parametrize("endless", ["image", "document"])
def test_a_page_that_never_finishes_is_given_as_far_as_it_came(agent, site, endless):
    site.route(
        "/never",
        Response("<h1>So far</h1>" + " " * 2000, endless=True, delay=0 if endless == "document" else 600),
    )
    reply = agent.browse(
        site.page("<h1>So far</h1><img src=/never>") if endless == "image" else f"{site.origin}/never"
    )
    assert "has not finished loading" in reply.text and "So far" in reply.text


def test_a_read_that_a_load_overtakes_reads_the_new_page(agent, site):
    leaving = (
        "<h1>Leaving</h1><script>new EventSource('/go').onerror = () => { location = '/arrived' }</script>"
    )
    first = site.route("/leaving", Response(leaving))
    site.route("/arrived", Response("<h1>Arrived</h1>"))
    for number in range(10):
        go = threading.Event()
        site.route("/go", lambda _, go=go, late=number / 200: go.wait(30) and Response(delay=late))
        agent.browse(first)
        go.set()
        eventually(lambda: "Arrived" in agent.find(selector="h1", vp=True).text)


def test_wait_for_text_selector_url_and_their_going(visit, agent, site):
    visit("<p id=spinner>Loading</p>")
    assert "Timed out" in agent.call("wait", text="Ready", timeout=50).text
    tickets = [
        agent.call("wait", wait=0, **condition).ticket
        for condition in ({"text": "ready"}, {"selector": "#spinner", "gone": True}, {"url": "/done"})
    ]
    site.evaluate("spinner.outerHTML = '<h1>Ready</h1>'; history.pushState(0, '', '/done')")
    assert [agent.wait(ticket).status for ticket in tickets] == ["done"] * 3


def test_the_recording_follows_the_page_between_calls(visit, bridge, site):
    tab_id = visit("<p id=out>").tab_id
    site.evaluate("out.textContent = 'Live'")
    assert eventually(lambda: any(e.own_text == "Live" for e in bridge.live_state().pages[tab_id].walk()))


def test_an_in_page_modal_is_reported_only_when_it_shows(visit, agent):
    page = visit("""<button onclick="box.showModal()">Open</button>
      <dialog id=box aria-label=Terms><button>Agree</button></dialog>
      <div role=dialog aria-label=Faded style="opacity: 0; pointer-events: none"><button>Ghost</button></div>""")
    assert "Terms" not in page.text and "Faded" not in page.text
    reply = agent.act("click", "body > button")
    assert reply.dialog is None
    assert '+ dialog "Terms"' in reply.text and 'button "Agree"' in reply.text


def test_a_form_is_waited_for_though_its_page_changes_its_address_meanwhile(visit, agent, site):
    site.route("/publish", Response("<h1>Published</h1>", delay=1))
    visit("""<form method=post action=/publish onsubmit="setTimeout(() => history.replaceState(0, '', '/7/edit'), 200)">
      <button>Publish</button></form>""")
    assert agent.act("click", "button").navigation.to == f"{site.origin}/publish"
