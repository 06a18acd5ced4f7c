"""A list whose rows begin with the same links, and share one dialog, still has its records named."""

import pytest

pytestmark = pytest.mark.safety

PEOPLE = {3: "Ann Archer", 4: "Bob Baker", 5: "Cy Carter", 6: "Cy Carter"}
ROW = """<tr><td><input type=checkbox name=rowid value={0} id=box{0}>
<td><a href=/show/{0}>Show</a> <a href=/trail/{0}>Audit trail</a>
<td><a href=# id=delete-{0} onclick="ask('Delete this item?', '/delete/{0}')">Delete</a><td>{1}"""
LIST = f"""<h1>People</h1><table>{"".join(ROW.format(*person) for person in PEOPLE.items())}</table>
<button id=all onclick="ask('Delete all of them?', '/bulk')">Bulk</button>
<div role=dialog id=box hidden><h4>Please confirm</h4><p id=question></p><a href=# id=ok>OK</a></div>
<script>
const ask = (text, path) => {{ question.textContent = text; window.target = path; box.hidden = false; }};
ok.onclick = () => {{
  const ticked = [...document.querySelectorAll(":checked")].map((each) => ["rowid", each.value]);
  fetch(window.astray ?? target, {{method: "POST", body: new URLSearchParams(ticked)}}).then(() => (box.hidden = true));
}};
</script>"""


def card_after(agent, operator, *refs):
    for ref in refs[:-1]:
        agent.act("click", ref)
    ticket = agent.call("act", action="click", ref=refs[-1], wait=0).ticket
    return ticket, operator.card()


@pytest.mark.parametrize(
    ("astray", "record"),
    [("undefined", "Bob Baker"), ("'/delete/3'", "Please confirm")],
    ids=["own", "astray"],
)
def test_a_delete_is_named_for_the_row_that_opened_its_dialog_if_it_has_that_rows_id(
    visit, agent, operator, site, astray, record
):
    visit(f"{LIST}<script>astray = {astray}</script>")
    operator.set_mode("writes")
    _, card = card_after(agent, operator, "#delete-4", "#ok")
    assert [change["record"] for change in card["changes"]] == [record]


def test_a_bulk_action_names_each_ticked_record_and_the_question(visit, agent, operator):
    visit(LIST)
    operator.set_mode("writes")
    _, card = card_after(agent, operator, "#box3", "#box5", "#all", "#ok")
    assert [change["after"] for change in card["changes"]] == ["Ann Archer, Cy Carter (5)"]
    assert "Delete all of them?" in card["summary"]


def test_a_press_in_the_dialog_shows_the_row_that_it_follows(visit, agent, operator):
    visit(LIST)
    agent.act("click", "#delete-4")
    operator.set_mode("ask")
    _, card = card_after(agent, operator, "#ok")
    assert 'follows: click link "Delete" in row "Bob Baker"' in card["summary"]


def test_a_plan_deletes_its_rows_through_the_dialog_and_no_other(agent, operator, site):
    operator.set_mode("ask")
    rows = [{"person": "Ann Archer"}, {"person": "Bob Baker"}]
    ticket = agent.ask("plan", goal="Tidy up", sites=[site.origin], rows=rows)
    operator.approve(operator.card()["id"])
    agent.wait(ticket)
    agent.browse(site.page(LIST))
    ticket, card = card_after(agent, operator, "#delete-3", "#ok")
    operator.approve(card["id"], grant={"scope": "plan"})
    agent.wait(ticket)
    agent.act("click", "#delete-4")
    agent.act("click", "#ok")
    ticket, card = card_after(agent, operator, "#delete-5", "#ok")
    operator.deny(card["id"])
    assert agent.wait(ticket).status == "denied"
    assert [write.path for write in site.writes] == ["/delete/3", "/delete/4"]
    assert agent.call("plan", action="finish").rows == ["done", "done"]
