"""A click lands on the element itself, not on an item or a control in it."""

LEAVES = "".join(f"<li role=treeitem id=leaf{number}>Leaf {number}" for number in range(80))
NESTED = f"""<style>.node {{ cursor: pointer }} .node .node {{ margin-left: 9px }}</style>
  <div class=node id=plain>Plain<div><div class=node id=a>A</div><div class=node id=b>B</div></div></div>
  <ul><li id=outer>Outer<ul><li id=c>C<li id=d>D</ul></ul>
  <div id=card style='width: 99px; height: 60px; position: relative'>Card
    <i id=bin onclick='' style='position: absolute; inset: 20px 30px'></i></div>
  <div id=switched style='width: 99px; height: 60px; position: relative'>Lamp
    <i id=lamp role=switch style='position: absolute; inset: 20px 30px'></i></div>
  <div role=listbox id=full><div role=option id=e>E</div><div role=option id=f>F</div></div>
  <div id=wrapper style='display: flex'><button id=wrapped style='flex: 1'>Go</button></div>
  <svg width=99 height=60><path id=wire d='M0 0 C 99 0, 99 0, 99 60' fill=none stroke=red stroke-width=4 /></svg>
  <svg width=99 height=30><g id=box><rect id=body width=99 height=30 tabindex=0 /><rect id=port width=20 height=30 tabindex=0 />
    <text x=30 y=20 pointer-events=none>Sum</text></g></svg>
  <ul role=tree style='height: 200px; overflow: auto'>
    <li role=treeitem id=linked><a id=link href=#>Linked</a><ul role=group><li role=treeitem id=g>G<li role=treeitem id=h>H</ul>
    <li role=treeitem id=tall><div id=line>Tall</div><ul role=group>{LEAVES}</ul></ul>
  <script>clicked = []; onclick = (event) => clicked.push(event.target.closest('[id]').id)</script>"""


def test_a_click_lands_on_the_item_itself(visit, agent, site):
    visit(NESTED)
    expected = {"wrapper": "wrapped", "linked": "link", "tall": "line", "box": "body"}
    names = ["plain", "outer", "card", "switched", "wrapper", "wire", "box", "linked", "leaf70", "tall"]
    for name in names:
        reply = agent.act("click", f"#{name}", verify=False)
        assert reply.status == "done", reply.text
    filled = agent.act("click", "#full")
    assert (filled.status, [hit.name for hit in filled.hits]) == ("refused", ["E"])
    assert site.evaluate("clicked") == [expected.get(name, name) for name in names]
