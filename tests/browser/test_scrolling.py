"""Scrolling moves what a wheel would move, and changes no value."""

import pytest

pytestmark = pytest.mark.safety

STEPPERS = """<form id=order style='margin-top: 30vh; text-align: center'><p>An order<p>of several<p>lines of text
  <p><input id=number type=number value=5 style='width: 90%; height: 60px'> <input id=range type=range value=5>
  <select id=choice><option>4<option selected>5</select>
  <div id=aria role=spinbutton aria-valuenow=5 tabindex=0 style='height: 320px; overflow: hidden'>5<br>6<br>7</div>
  <div id=bare tabindex=0 style='height: 60px'><div>▲</div><div>5</div><div>▼</div></div>
  <div id=knob><canvas id=dial height=80></canvas><input type=hidden value=5></div></form>
  <script>stepped = []
  for (const each of [number, range, choice, aria, bare, knob])
    each.addEventListener('wheel', () => stepped.push(each.id), {passive: false})
  addEventListener('wheel', () => document.activeElement === number && stepped.push('focus'))</script>"""
LISTS = """<input id=number type=number value=5 onwheel=''>
  <div id=clipped style='height: 100px; overflow: hidden'><div style='height: 900px'>
    <input id=inner type=number value=5 onwheel='this.value--' style='width: 100%; height: 100px'>
    A long list, of which the first row is one to edit, and the rest are out of sight</div></div>
  <div id=redrawn><p id=row>Row 1<p>Row 2<p>Row 3</div><div id=drawn><canvas style='width: 100%; height: 100px'></canvas></div>
  <div style='height: 2000px'></div><div id=far style='height: 99px; overflow: clip'><p style='height: 999px'></div>
  <script>turned = []
  for (const list of [clipped, redrawn, drawn, far]) list.addEventListener('wheel', (event) => {
    event.preventDefault()
    turned.push([list.id, event.deltaY, event.isTrusted])
  })</script>"""


@pytest.mark.parametrize("filler", [0, 4000])
def test_no_control_is_stepped_whether_or_not_it_has_the_focus(visit, agent, site, filler):
    visit(f"<body style='zoom: 0.5'>{STEPPERS}<div style='height: {filler}px'></div>")
    for ref in ("#number", "#range", "#choice", "#aria", "#bare", "#dial", "#order", None):
        site.evaluate(f"scrollTo(0, 0); document.querySelector('{ref or '#number'}').focus()")
        assert agent.act("scroll", ref, amount=1, verify=False).status == "done"
        assert site.evaluate("[stepped, number.value, scrollY]") == [[], "5", 100 if filler else 0], ref


def test_a_list_that_only_listens_for_the_wheel_gets_a_real_one(visit, agent, site):
    visit(LISTS)
    site.evaluate("number.focus()")
    for ref in ("#clipped", "#redrawn", "#row", "#drawn", "#far"):
        agent.act("scroll", ref, amount=2, verify=False)
    turned = [[name, 200, True] for name in ("clipped", "redrawn", "redrawn", "drawn", "far")]
    assert site.evaluate("[turned, number.value, inner.value]") == [turned, "5", "5"]
    assert site.evaluate("getComputedStyle(inner).pointerEvents") == "auto"


def test_a_list_beside_the_centre_is_found_or_offered(visit, agent, site):
    pane = "<div id={} style='position: fixed; top: 0; {}: 0; width: 150px; height: 300px; overflow: {}'>{}<p style='height: 9000px'></div>"
    visit(pane.format("inbox", "left", "auto", "Inbox"))
    assert agent.act("scroll", amount=2).effect == "confirmed"
    assert site.evaluate("inbox.scrollTop") == 200
    site.evaluate(f"""document.body.insertAdjacentHTML('beforeend', `{pane.format("feed", "right", "hidden", "Feed")}`)
      feed.onwheel = (event) => {{ feed.firstChild.data = `Feed from ${{event.deltaY}}` }}""")
    offered = agent.act("scroll", amount=2)
    assert offered.effect == "suspected_noop"
    assert all(f"{agent.ref(selector=box)} " in offered.text for box in ("#inbox", "#feed")), offered.text
    site.evaluate("inbox.remove()")
    assert agent.act("scroll", amount=3).effect == "confirmed"
    assert site.evaluate("feed.textContent") == "Feed from 300"
