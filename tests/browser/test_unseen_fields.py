"""A page may draw its own face for a field, and lay the real one over it unseen."""

OVER = "position: absolute; left: 0; top: 0; margin: 0; width: 200px; height: 30px; opacity: 0"
PAGE = f"""
<p style='position: relative; height: 40px'><span id=face>Dark theme</span>
  <input id=box type=checkbox aria-label=Dark style='{OVER}'></p>
<p style='position: relative; height: 40px'><span id=read>Read more</span>
  <button style='{OVER}' onclick='window.bought = true'>Buy</button></p>
<section style='position: relative'><div><p style='margin: 0'><span id=far>Terms</span></p></div>
  <input id=other type=checkbox style='{OVER}'></section>
"""


def test_a_click_on_its_face_goes_to_the_field_and_to_no_other_unseen_cover(visit, agent, site):
    visit(PAGE)
    reply = agent.act("click", "#face")
    assert (reply.effect, 'checkbox "Dark"' in reply.text) == ("confirmed", True)
    assert [agent.act("click", ref).reason for ref in ("#read", "#far")] == ["covered", "covered"]
    assert site.evaluate("[box.checked, other.checked, 'bought' in window]") == [True, False, False]
