"""Replies stay within budget, and cost follows the change."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabwarden.reply import MAX_TEXT
from tests.support import needs
from tests.support.bridge import RunningBridge
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.site import Folder, Response
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def shared_bridge(chromium, tmp_path_factory):
    flags = ["--launch", "--headless", "--mode", "auto", DEVTOOLS_FLAG]
    with RunningBridge(tmp_path_factory.mktemp("home"), *flags) as bridge:
        yield bridge


def test_a_table_of_3000_rows(agent, site):
    rows = "".join(
        f"<tr><td>Item {n}<td><button onclick='window.hit = {n}'>Open</button>" for n in range(1, 3001)
    )
    page = agent.browse(
        site.page(f"<button id=drop onclick='t.tBodies[0].replaceChildren()'>Drop</button><table id=t>{rows}")
    )
    found = agent.find("open", limit=5000)
    assert found.matched == 3000 and found.cursor in found.text
    last = agent.find("open item 3000")
    replies = [page, found, last, agent.act("click", last.hits[0].ref), agent.act("click", "td button")]
    assert site.evaluate("hit") == 3000

    text, cursor = "", None
    while not text or cursor:
        replies.append(agent.call("read", cursor=cursor))
        text, cursor = text + replies[-1].value, replies[-1].cursor
    assert text.count("Item ") == 3000

    replies += [agent.call("page_slice", tag="tr", limit=5000), dropped := agent.act("click", "#drop")]
    assert dropped.diff.counts["structure"] == 3000
    replies.append(agent.call("page_slice", diff=dropped.diff.handle, cursor="2999"))
    assert "Item 3000" in replies[-1].text
    assert all(len(reply.text) <= MAX_TEXT and "cut short" not in reply.text for reply in replies)


def test_the_python_index(agent):
    with Folder(needs.python_docs()) as docs:
        page = agent.browse(f"{docs.origin}/genindex-all.html")
        assert len(page.text) <= MAX_TEXT
        assert page.counts["elements"] > 34_000
        links = agent.find(role="link", region="main").matched
        [last] = agent.find(role="link", region="main", cursor=str(links - 1)).hits
        assert last.ref in [hit.ref for hit in agent.find(last.name).hits]
        assert agent.act("click", "a[href='#Z']").navigation.to.endswith("#Z")
        after = agent.browse().counts
    assert after["walks"] == page.counts["walks"] == 1
    assert after["received"] - page.counts["received"] < 50


UNANNOUNCED = {
    "an edited rule": "document.styleSheets[0].cssRules[0].style.display = 'block'",
    "a disabled sheet": "document.styleSheets[0].disabled = true",
    "a box checked by script": "box.checked = true",
    "a custom state": "customElements.define('x-state', class extends HTMLElement { constructor() { super(); this.attachInternals().states.add('on') } })",
}


@pytest.mark.parametrize("size", [600, 4000])
def test_what_css_reveals_on_a_still_page_with_no_event_is_seen(agent, site, size):
    url = site.page(
        "<style>#menu { display: none } #box:checked ~ #menu, x-state:state(on) ~ #menu { display: block }</style>"
        f"<input id=box type=checkbox><x-state></x-state><button id=menu>Sign out</button>{'<i></i>' * size}"
    )
    for cause, script in UNANNOUNCED.items():
        agent.browse(url)
        assert not any(agent.find("sign out").hits[0].visible for _ in range(3)), cause
        site.evaluate(f"void ({script})")
        assert agent.find("sign out").hits[0].visible, cause


def test_the_controls_in_view_follow_a_scroll_that_changes_nothing_else(agent, site):
    def buttons(word):
        return "".join(f"<p><button>{word} {n}</button>" for n in range(300))

    agent.browse(
        site.page(f"<div id=box style='height:100px;overflow:auto'>{buttons('In')}</div>{buttons('Out')}")
    )
    assert '"In 299"' not in agent.browse().text
    site.evaluate("box.scrollTop = 1e6")
    assert '"In 299"' in agent.browse().text
    site.evaluate("scrollTo(0, 1e6)")
    assert '"Out 299"' in agent.browse().text


def test_a_large_grid_is_measured_again_when_one_of_its_cells_moves(visit, agent):
    rows = "".join(f"<b>Item {n}</b><button id=b{n}>Drop</button>" for n in range(1600))
    visit(f"""<button id=move onclick="b1.style.order = -1">Move</button>
      <button id=rename onclick="b1.previousSibling.textContent = 'Item x'">Rename</button>
      <div style="display: grid; grid-template-columns: 200px 200px">{rows}</div>""")
    found = []
    for control in ("#rename", "#move"):
        agent.act("click", control)
        found += [agent.call("find", selector=button).hits[0].row for button in ("#b1", "#b0")]
    assert found[:2] == ["Item x", "Item 0"]
    assert found[2:] == ["Item 0", "Item x"]


FILLER = "<p><span>Line</span></p>" * 2000
"""More elements than are looked at one by one, and than go to the bridge at once."""
WAYS_TO_HIDE = {
    "a sibling's state": ("#box:checked ~ div .x { display: none }", "box.checked = true"),
    "an ancestor's state": ("body:has(:checked) .outer { visibility: hidden }", "box.checked = true"),
    "a variable": (".outer { display: var(--d) } body:has(:checked) { --d: none }", "box.checked = true"),
    "a nested rule": ("body:has(:checked) { & .x { display: none } }", "box.checked = true"),
    "hidden content": ("body:has(:checked) .outer { content-visibility: hidden }", "box.checked = true"),
    "an exception's end": (
        ".outer { visibility: hidden } body:not(:has(:checked)) .x { visibility: visible }",
        "box.checked = true",
    ),
    "an edited rule": (".x { color: red }", "document.styleSheets[0].cssRules[0].style.display = 'none'"),
    "an animation": ("", "inner.animate({visibility: ['hidden', 'hidden']}, 1e6)"),
    "a popover": ("", "menu.hidePopover()"),
}


@pytest.mark.parametrize(("style", "script"), WAYS_TO_HIDE.values(), ids=WAYS_TO_HIDE)
def test_what_css_hides_in_a_large_page_with_no_mutation_is_seen(visit, agent, site, style, script):
    visit(f"""<style>{style}</style><input id=box type=checkbox><div id=menu popover=manual>
      <div class=outer><div><div id=inner class=x><span><a href=/out>Sign out</a></span></div></div></div>
      </div>{FILLER}<script>menu.showPopover()</script>""")
    assert agent.find("sign out").hits[0].visible
    site.evaluate(f"void ({script})")
    assert not agent.find("sign out").hits[0].visible


def test_a_page_that_came_in_parts_is_recorded_whole_and_once(bridge, visit):
    grid = "".join(f"<b>Item {n}</b><button>Drop</button>" for n in range(5))
    page = visit(f"<div style='display: grid; grid-template-columns: 1fr 1fr'>{grid}</div>{FILLER}")
    patch = next(e.patch for e in bridge.events()[::-1] if e.kind == "page_patched" and e.patch.reset)
    assert len({e.id for e in patch.elements}) == len(patch.elements) == page.counts["elements"] > 4000
    assert sum(bool(element.tables) for element in patch.elements) == 1


@pytest.mark.parametrize(
    "holder",
    [
        "<div><template shadowrootmode=closed>{}</template></div>",
        '<iframe srcdoc="{}"></iframe>',
    ],
)
def test_a_secret_at_the_end_of_a_large_page_is_masked_at_its_start(bridge, visit, agent, holder):
    visit(
        f"<h1>Your code is Vq7-hunter-22</h1>{FILLER}{holder.format('<input type=password value=Vq7-hunter-22>')}"
    )
    assert "Your code is" in agent.find(role="heading").text
    assert [event.kind for event in bridge.events() if "hunter" in str(event)] == []


KEEP_FIRST_SYNC = """{
  const connect = chrome.tabs.connect;
  Object.assign(globalThis, {hasWalked: false, gate: Promise.withResolvers()});
  gate.promise.then(() => chrome.tabs.connect = connect);
  chrome.tabs.connect = (...given) => {
    const port = connect(...given), post = port.postMessage.bind(port);
    port.postMessage = (message) => {
      hasWalked ||= message.op == 'walkAhead';
      if (message.op == 'sync' && hasWalked) gate.promise.then(() => post(message));
      else post(message);
    };
    return port;
  };
}"""


@pytest.mark.parametrize(
    ("meanwhile", "text"),
    [
        ("a.textContent = 'Last'", "LastSecond"),
        ("document.styleSheets[0].insertRule('span { display: block }')", "First\nSecond"),
    ],
)
def test_a_page_is_walked_while_it_waits_for_a_picture(bridge, agent, site, meanwhile, text):
    may_answer = threading.Event()
    site.route("/slow.png", lambda _: Response(status=404 if may_answer.wait(20) else 500))
    url = site.page(
        f"<style></style><div id=both><span id=a>First</span><span>Second</span></div>{FILLER}<img src=/slow.png>"
    )
    with DevTools(bridge.home / "profile") as devtools, ThreadPoolExecutor() as threads:
        devtools.in_worker(KEEP_FIRST_SYNC)
        browsing = threads.submit(agent.browse, url)
        eventually(lambda: devtools.in_worker("hasWalked"))
        site.evaluate(f"void ({meanwhile})")
        may_answer.set()
        devtools.in_worker("gate.resolve()")
        assert browsing.result().counts["walks"] == 1
    assert text in agent.call("read", ref="#both").text
