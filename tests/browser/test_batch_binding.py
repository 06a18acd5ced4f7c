"""Each step of an approved batch reaches what its card showed, or gets a card of its own."""

import json

import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

PAGE = """<div id=box></div><script>
  hits = [];
  addEventListener("click", (event) => {
    if (event.target.href) event.preventDefault();
    if (event.target.matches("[data-counts]")) hits.push((event.target.closest("li") ?? event.target).firstChild.textContent);
  }, true);
</script>"""


def people(onclick, *names):
    rows = (
        f'<li><span>{name}</span> <button data-counts onclick="{onclick}">Delete</button>' for name in names
    )
    return f"<ul>{''.join(rows)}</ul>"


def then(script, html):
    return f'<button id=first onclick="{script}">Start</button>{html}'


def adding(html):
    return then(f"box.insertAdjacentHTML('beforeend', '{html}')", "")


REMOVE = "this.parentNode.remove()"
MOVE_UP = (
    "const names = [...box.querySelectorAll('span')];"
    "names.forEach((name, at) => name.textContent = names[at + 1]?.textContent); names.at(-1).parentNode.remove()"
)
TWO_ROWS = ["li:nth-child(1) button", "li:nth-child(2) button"]
TWO_STEPS = ["#first", "#second"]
NEXT = "<button id=second data-counts>Next</button>"
COUNTING = "<li><div>{}</div><div>1</div><button data-counts onclick='this.previousSibling.textContent++'>More</button>"
BOX = """<form method=post action=/save onsubmit="return false">
  <input id=first type=checkbox name=news onclick="return {}"><button id=second data-counts>Save</button></form>"""

# The page, the steps, what the page sees by one approval, and what the next card says if there is one.
CASES = {
    "a list that shifts": (people(REMOVE, "Ann", "Bob", "Cy"), TWO_ROWS, ["Ann"], "Cy"),
    "a list that ends": (people(REMOVE, "Ann", "Bob"), TWO_ROWS, ["Ann", "Bob"], None),
    "rows used again": (people(MOVE_UP, "Ann", "Bob", "Cy"), TWO_ROWS, ["Ann"], "Cy"),
    "one row twice": (people(MOVE_UP, "Ann", "Bob", "Cy"), TWO_ROWS[:1] * 2, ["Ann"], "Bob"),
    "a quantity": (f"<ul>{COUNTING.format('Oak')}{COUNTING.format('Elm')}</ul>", TWO_ROWS[:1] * 2, ["Oak"] * 2, None),
    "a new name": (then("second.textContent = 'Confirm and pay'", NEXT), TWO_STEPS, [], "Confirm and pay"),
    "a new heading": (then("who.textContent = 'Bob'", f"<h2 id=who>Ann</h2>{NEXT}"), TWO_STEPS, [], "Bob"),
    "a new count": (then("n.textContent = 'Cart (2)'", f"<h2 id=n>Cart (1)</h2>{NEXT}"), TWO_STEPS, ["Next"], None),
    "a new link": (then("second.href = '/b'", "<a id=second href=/a data-counts>Next</a>"), TWO_STEPS, [], "/b"),
    "enabled": (then("second.disabled = false", NEXT.replace(">", " disabled>", 1)), TWO_STEPS, ["Next"], None),
    "shown under a new name": (
        then("second.hidden = false; second.textContent = 'Pay'", NEXT.replace(">", " hidden>", 1)), TWO_STEPS, [], "Pay",
    ),
    "a box and its form": (BOX.format("true"), TWO_STEPS, ["Save"], None),
    "a box that stays empty": (BOX.format("false"), TWO_STEPS, [], "not ticked"),
    "unseen": (adding("<button id=second data-counts>Erase all</button>"), TWO_STEPS, [], "Erase all"),
    "unseen and as told": (adding("<button id=save data-counts>Save</button>"), ["#first", "#save"], ["Save"], None),
    "unseen with a question": (
        adding("<p>Erase all?</p><button id=ok data-counts>OK</button>"), ["#first", "#ok"], [], "OK",
    ),
}  # fmt: skip


def clicks(selectors):
    return [{"action": "click", "ref": selector, "verify": False} for selector in selectors]


def test_one_approval_covers_what_its_card_showed_and_no_more(visit, agent, operator, site):
    visit(PAGE)
    operator.set_mode("ask")
    for name, (html, selectors, seen, asked) in CASES.items():
        site.evaluate(f"box.innerHTML = {json.dumps(html)}; hits = []")
        ticket = agent.ask("act", steps=clicks(selectors))
        operator.approve(operator.card()["id"])
        if asked:
            assert agent.call("wait", ticket=ticket, wait=0).status == "pending", name
            card = operator.card()
            assert asked in card["summary"], name
            operator.deny(card["id"])
        assert agent.call("wait", ticket=ticket, wait=10).status == ("denied" if asked else "done"), name
        assert site.evaluate("hits") == seen, name


def test_the_first_step_follows_its_record_if_the_list_shifts_while_the_card_waits(
    visit, agent, operator, site
):
    visit(PAGE)
    site.evaluate(f"box.innerHTML = {json.dumps(people('', 'Ann', 'Bob'))}")
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=clicks(TWO_ROWS[:1]))
    site.evaluate("box.firstChild.append(box.firstChild.firstChild)")
    operator.approve(operator.card()["id"])
    assert (agent.wait(ticket).status, site.evaluate("hits")) == ("done", ["Ann"])


@pytest.mark.parametrize(("shown", "cards"), [("'Ann ' + this.value", 0), ("'Bob'", 1)])
def test_keys_go_on_while_the_row_only_echoes_them(visit, agent, operator, shown, cards):
    visit(f"""<ul><li><p id=line>Ann</p><input aria-label=Code oninput="line.textContent = {shown}"></ul>""")
    operator.set_mode("ask")
    ticket = agent.ask("act", steps=[{"action": "key", "ref": "input", "key": key} for key in "aB"])
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.1).status == "done" or operator.approvals())
    assert len(operator.approvals()) == cards


DRAWN_SELECT = """<form method=post action=/save><select name=team id=team aria-label=Team><option>Sales<option>Support</select>
<span><span role=combobox aria-expanded=false tabindex=0 id=face>Sales</span><input type=search id=find placeholder=Choose></span>
<span role=combobox aria-expanded=false aria-label=Rank tabindex=0 id=rank>Junior</span><button id=save>Save</button></form>
<script>team.onchange = () => { face.textContent = team.value; document.getElementById("find").placeholder = ""; ALSO }</script>"""


@pytest.mark.parametrize(("also", "status"), [("", "done"), ("rank.textContent = 'Chief'", "pending")])
def test_what_only_shows_a_selects_value_is_no_other_field(visit, agent, operator, site, also, status):
    visit(DRAWN_SELECT.replace("ALSO", also))
    operator.set_mode("ask")
    steps = [{"action": "form", "ref": "#team", "value": "Support"}, {"action": "click", "ref": "#save"}]
    ticket = agent.ask("act", steps=steps)
    operator.approve(operator.card()["id"])
    eventually(lambda: agent.call("wait", ticket=ticket, wait=0.2).status == "done" or operator.approvals())
    if status == "done":
        assert operator.approvals() == []
        assert [write.body for write in site.writes] == [b"team=Support"]
    else:
        assert "Chief" in operator.card()["summary"] and not site.writes
