"""Where a drag ends, and that its verdict is about what lasts."""

import json

import pytest

from tests.support import needs
from tests.support.site import Response

BOARD = """<style>ul { min-height: 40px; width: 200px } li { height: 30px }</style><script src=/sortable.js></script>
  <ul id=todo><li id=wash>Wash<li id=iron>Iron<li id=fold>Fold</ul>
  <ul id=done><li id=shop>Shop</ul><ul id=locked><li id=cook>Cook</ul><ul id=moody><li id=dust>Dust</ul><p id=note></p>
  <script>const lists = () => [todo, done, locked, moody].map((list) => [...list.children].map(({id}) => id).join(' '))
  function arrange(options) {
    for (const list of [todo, done]) Sortable.create(list, {group: 'chores', animation: 150, ...options})
    Sortable.create(locked, {...options, group: {name: 'chores', put: false}})
    Sortable.create(moody, {...options, group: 'chores', onAdd: ({item, from, oldIndex}) => setTimeout(() => {
      from.insertBefore(item, from.children[oldIndex])
      note.textContent = 'Not today'
    }, 300)})
  }</script>"""


@pytest.fixture
def open_board(site, visit):
    def open_board(**options):
        site.route("/sortable.js", Response((needs.node_modules() / "sortablejs/Sortable.js").read_bytes()))
        visit(f"{BOARD}<script>arrange({json.dumps(options)})</script>")

    return open_board


@pytest.mark.parametrize("fallback", [False, True])
def test_a_sortable_list_is_judged_by_its_lasting_order(agent, site, open_board, fallback):
    open_board(forceFallback=fallback, delay=250)
    for source, destination, effects, after in [
        ("#wash", "#locked", ("suspected_noop",), ["wash iron fold", "shop", "cook", "dust"]),
        ("#wash", "#dust", ("unverifiable",), ["wash iron fold", "shop", "cook", "dust"]),
        ("#wash", "#fold", ("confirmed",), ["iron fold wash", "shop", "cook", "dust"]),
    ]:
        reply = agent.act("drag", source, toRef=destination)
        assert site.evaluate("lists()") == after
        assert reply.effect in effects, reply.text


def test_a_drop_lands_in_the_middle_of_what_shows_of_its_destination(visit, agent, site):
    visit("""<style>div, svg { position: absolute }</style>
      <div id=mat style='left: 20px; top: 20px; width: 80px; height: 80px'>Mat</div>
      <div id=coin style='left: 45px; top: 45px; width: 30px; height: 30px'>Coin</div>
      <svg style='left: 200px; top: 0' width=200 height=100><rect width=200 height=100 fill=white />
        <circle id=ring cx=100 cy=50 r=40 fill=none stroke=red /></svg>
      <div style='left: 0; top: 150px; width: 200px; height: 100px; overflow: hidden'>
        <div id=sheet style='width: 9000px; height: 9000px'></div></div>
      <div id=under style='left: 300px; top: 150px'>Under</div>
      <div style='left: 250px; top: 120px; width: 200px; height: 99px'>Curtain</div>
      <script>drops = []; onmouseup = (event) => drops.push([event.x, event.y])</script>""")
    for destination in ("#mat", "#ring", "#sheet"):
        assert agent.act("drag", "#coin", toRef=destination, verify=False).status == "done"
    assert agent.act("drag", "#coin", toRef="#under").reason == "covered"
    assert site.evaluate("drops") == [[60, 60], [300, 50], [100, 200]]


def test_a_thing_that_slides_back_has_failed(visit, agent):
    visit("""<div id=tile style='position: absolute; left: 0; top: 0; padding: 20px'>Tile</div><script>
      tile.onpointerdown = () => { onpointermove = (event) => { tile.style.left = `${event.x}px` } }
      onpointerup = () => {
        onpointermove = null
        tile.dataset.tries = 1
        Object.assign(tile.style, {transition: 'left .3s', left: 0})
      }</script>""")
    assert agent.act("drag", "#tile", toX=300, toY=30).effect == "failed"


def test_a_copy_left_at_the_drop_point_confirms_though_the_original_stays(visit, agent):
    visit("""<p id=stamp style='width: 60px'>Stamp</p><svg id=paper width=400 height=200><rect width=400 height=200 /></svg>
      <script>stamp.onpointerdown = () => {
        const ghost = document.body.appendChild(stamp.cloneNode(true))
        onpointerup = ({offsetX, offsetY}) => {
          ghost.remove()
          paper.innerHTML += `<circle cx=${offsetX} cy=${offsetY} r=9 fill=red />`
        }
      }</script>""")
    assert agent.act("drag", "#stamp", toX=200, toY=150).effect == "confirmed"
