"""The inventory that changes have kept current equals a fresh walk, and the diffs add up."""

import pytest

from tabwarden.page.inventory import Inventory
from tabwarden.session.events import PagePatched
from tests.support.waiting import eventually

PAGE = """<style>.off { display: none } .off-next + * { visibility: hidden } .hand { cursor: pointer }
  .flat { display: inline } :checked ~ p { display: none } .star::before { content: "* " }</style>
<button id=stir onclick="stir()">Stir</button><div id=zone></div><div id=ballast></div>
<script>
let seed, serial = 0;
const random = (n) => { seed = (seed * 1103515245 + 12345) % 2147483648; return (seed >> 8) % n };
const one = (items) => items[random(items.length)];
const roots = [zone], detached = [];
const all = () => roots.filter((root) => root.isConnected).flatMap((root) => [...root.querySelectorAll("*")]);
const box = () => one([zone, ...roots.filter((r) => r.isConnected), ...all().filter((e) => /^(div|li|label|a|fieldset|x-y)$/.test(e.localName))]);
const word = () => `w${++serial}`;
const PARTS = [
  () => `<p>${word()} <b>${word()}</b></p>`, () => `<div id=i${random(5)}>${word()}</div>`,
  () => `<a href="#${word()}"><span>${word()}</span></a>`, () => `<ul><li>${word()}</li><li>${word()}</li></ul>`,
  () => `<label for=i${random(5)}>${word()}</label>`, () => `<input id=i${random(5)}>`, () => `<input type=checkbox>`,
  () => `<select><option>${word()}<option>${word()}</select>`, () => `<button aria-labelledby=i${random(5)}>${word()}</button>`,
  () => `<fieldset><legend>${word()}</legend><input></fieldset>`, () => `<x-y><i slot=s>${word()}</i>${word()}</x-y>`,
  () => `<details><summary>${word()}</summary>${word()}</details>`, () => `<slot name=s>${word()}</slot>`,
];
const build = () => document.createRange().createContextualFragment(one(PARTS)());
const CHANGES = [
  () => box().append(build()), () => box().append(build()), () => box().prepend(build()),
  (e) => { e.remove(); detached.push(e) }, () => detached.length && box().append(detached.pop()),
  (e) => box().append(e), (e) => e.replaceWith(e.cloneNode(true)),
  (e) => { if (e.firstChild instanceof Text) e.firstChild.data = word() },
  (e) => e.classList.toggle(one(["off", "off-next", "hand", "flat", "star"])),
  (e) => e.toggleAttribute(one(["hidden", "disabled", "open", "contenteditable"])),
  (e) => e.setAttribute(...one([["role", "button"], ["aria-label", word()], ["slot", "s"], ["aria-hidden", "true"], ["id", `i${random(5)}`]])),
  (e) => { if (e.localName == "input") { e.value = word(); e.checked = !e.checked } else if (e.options) e.selectedIndex = random(2) },
  (e) => { const root = e.attachShadow({mode: one(["open", "closed"])}); root.innerHTML = `<slot></slot><div>${word()}</div>`; roots.push(root) },
];
function stir() {
  for (let n = 0; n < 12; n++) try { one(CHANGES)(one(all()) ?? zone.appendChild(document.createElement("div"))) } catch {}
}
</script>"""


def patches(bridge, tab_id):
    return [e.patch for e in bridge.events() if isinstance(e, PagePatched) and e.tab_id == tab_id]


def visible_words(page):
    """For each word, the refs of its element and of all that are around it."""
    return {
        word: {link.ref for link in (element, *page.ancestors(element))}
        for element in page.walk()
        if element.visible
        for word in element.own_text.split()
    }


@pytest.mark.parametrize("seed", range(1, 7))
def test_after_any_changes_and_actions(visit, bridge, agent, site, seed):
    tab_id = visit(PAGE).tab_id
    site.evaluate(f"seed = {seed}")
    for turn in range(12):
        site.evaluate("stir()")
        agent.find("stir")
        if turn % 2:
            agent.act("click", "#stir")
    agent.browse()
    kept = len(patches(bridge, tab_id))
    assert agent.browse(fresh=True).counts["walks"] == 2

    stored = Inventory()
    *history, walk = patches(bridge, tab_id)
    assert len(history) == kept
    for patch in history:
        stored.apply(patch)
    assert {element.id: element for element in walk.elements} == stored.elements
    assert [element.id for element in stored.walk()] == list(stored.positions)
    assert len(stored.positions) == len(stored) > 30


@pytest.mark.parametrize("seed", range(1, 6))
def test_every_word_that_comes_or_goes_is_covered_by_the_diff(visit, bridge, agent, site, seed):
    tab_id = visit(PAGE).tab_id
    site.evaluate(f"seed = {seed}")
    before = visible_words(bridge.live_state().pages[tab_id])
    for _ in range(8):
        reply = agent.act("click", "#stir")
        diff = reply.diff
        after = visible_words(bridge.live_state().pages[tab_id])
        told = {
            change.ref for change in diff.structure + diff.content if change.field in (None, "text", "value")
        }
        untold = [word for word in before.keys() ^ after.keys() if not (before | after)[word] & told]
        assert untold == [], reply.text
        before = after


def test_a_busy_page_adds_nothing_to_the_recording_until_a_step(bridge, agent, visit):
    redraw = "list.innerHTML = `<li>${++n}`; document.title = n; history.replaceState(0, '', `?n=${n}`); console.log(n); fetch('/poll')"
    tab_id = visit(f"<ul id=list></ul><script>n = 0; setInterval(() => {{ {redraw} }}, 50)</script>").tab_id

    def await_redraws():
        def drawn():
            return max(
                (int(e.own_text) for e in bridge.live_state().pages[tab_id].walk() if e.tag == "li"),
                default=0,
            )

        start = drawn()
        eventually(lambda: drawn() > start + 10)

    await_redraws()
    rows = len(bridge.events())
    await_redraws()
    assert len(bridge.events()) == rows
    [item] = agent.find(selector="li").hits
    assert bridge.state().pages[tab_id].elements[int(item.ref[1:])].tag == "li"


def test_a_selector_finds_what_is_redrawn_faster_than_any_round_trip(agent, visit):
    redrawing = (
        """<ul id=list></ul><script>setInterval(() => list.innerHTML = '<li class=item>Item', 10)</script>"""
    )
    visit(f'{redrawing}<iframe srcdoc="{redrawing}"></iframe>')
    for selector in ("li", "[class=item]", "pierce/li", "xpath///li"):
        assert len(agent.find(selector=selector).hits) == 2, selector
