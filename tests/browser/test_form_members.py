"""A field may have any name, though it hides that member of its form, as an image does of the document."""

import pytest

from tests.support.page_tools import call

SCRIPT = """<script>
  function membersOf(object) {
    const names = new Set()
    for (let link = object; link; link = Object.getPrototypeOf(link))
      for (const name of Object.getOwnPropertyNames(link)) names.add(name)
    return [...names]
  }
  const members = membersOf(HTMLFormElement.prototype)
  const form = document.forms[0]
  const append = (html) => Element.prototype.insertAdjacentHTML.call(form, 'beforeend', html)
  const addFields = () => append(members.map((name) => `<input type=hidden name=${name} value=v>`).join(''))
  function addImages() {
    const names = [...membersOf(Document.prototype), 'modelContext']
    document.body.insertAdjacentHTML('beforeend', names.map((name) => `<img name=${name} hidden>`).join(''))
  }
</script>"""
PAGE = f"""<h1>Parcel</h1><form id=parcel method=post action=/ship aria-label=Shipping toolname=ship tooldescription=Ships
    toolautosubmit><label>Town <input name=town></label><span id=hint>Hint</span><button>Ship</button></form>{SCRIPT}
  <script>hint.addEventListener('click', () => hint.remove())</script>"""


@pytest.mark.parametrize("at_once", [True, False])
def test_a_form_with_a_field_for_each_of_its_members(visit, agent, operator, site, at_once):
    visit(PAGE + "<script>addFields(); addImages()</script>" * at_once)
    form = agent.ref(role="form")
    if not at_once:
        site.evaluate("addFields(); addImages()")
    members = site.evaluate("members")
    assert len(members) > 300
    assert "Town" in agent.call("read", ref=form).value
    for selector in ("#parcel", "form:has([name=matches])", "xpath///form", "aria/Shipping", "pierce/form"):
        assert [hit.ref for hit in agent.find(selector=selector).hits] == [form], selector
    assert agent.act("hover", form, verify=False).status == "done"
    assert agent.act("click", agent.ref("Hint", interactive=True)).effect == "confirmed"
    assert agent.act("type", agent.ref("Town", field=True), text="Oslo").effect == "confirmed"

    operator.set_mode("writes")
    ticket = agent.ask("act", action="click", ref=agent.ref("Ship", role="button"))
    card = operator.card()
    facts = " ".join(fact["text"] for fact in card["facts"])
    assert f"POST {site.origin}/ship" in facts
    assert all(f'"{name}" = "v"' in facts for name in ("action", "elements", "getAttribute", "parentNode"))
    operator.approve(card["id"])
    assert agent.wait(ticket).effect == "confirmed"
    [sent] = site.writes
    assert sent.form == {"town": "Oslo"} | dict.fromkeys(members, "v")


def test_such_a_form_works_as_a_tool_and_in_a_shadow_root(visit, agent, site):
    visit(f"""{PAGE}<div id=host></div><script>addFields()
      host.attachShadow({{mode: 'closed'}}).innerHTML =
        '<form><input id=childNodes aria-label=Street><img name=localName><input name=getAttribute></form>'
      addImages()</script>""")
    assert agent.act("type", agent.ref("Street", field=True), text="Storgata").effect == "confirmed"
    assert call(agent, "ship", {"town": "Bergen"}).status == "done"
    assert [write.form["town"] for write in site.writes] == ["Bergen"]
