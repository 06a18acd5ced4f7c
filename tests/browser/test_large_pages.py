"""Replies stay within budget, and cost follows the change."""

import pytest

from tabwarden.reply import MAX_TEXT
from tests.support import needs
from tests.support.site import Folder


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
