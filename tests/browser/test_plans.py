"""A job of many rows takes two cards in real apps. PLAN_ROWS=20 makes it longer."""

import csv
import io
import json
import os

import pytest

from tests.support.bridge import run_cli
from tests.support.site import Response

ROWS = int(os.environ.get("PLAN_ROWS", 4))
pytestmark = [pytest.mark.safety, pytest.mark.timeout(900)]

CATALOG = """<h1>Catalog</h1><table><tbody id=list></table>
<script>
let state;
const save = () => fetch("/catalog.json", {method: "PUT", body: JSON.stringify({...state, savedAt: Date.now()})});
fetch("/catalog.json").then((response) => response.json()).then((loaded) => {
  state = loaded;
  for (const item of state.items) {
    const row = list.insertRow();
    row.innerHTML = `<td>${item.name}<td><input aria-label=Price value=${item.price}><td><button>Save</button><td><a href=#>Hide</a>`;
    row.querySelector("button").onclick = () => { item.price = +row.querySelector("input").value; state.version++; save(); };
    row.querySelector("a").onclick = () => { state.items = state.items.filter((other) => other !== item); setTimeout(save, 300); };
  }
});
</script>"""


class Job:
    """An agent that waits for its tickets, and an operator who approves the plan and its first row."""

    def __init__(self, agent, operator):
        self.agent, self.operator, self.cards = agent, operator, []

    def call(self, tool, **arguments):
        reply = self.agent.call(tool, wait=0, **arguments)
        while reply.status == "pending":
            for card in self.operator.approvals():
                self.cards.append(card)
                if len(self.cards) > 2:
                    self.operator.deny(card["id"])
                else:
                    self.operator.approve(card["id"], grant={"scope": "plan"} if card["offers"] else None)
            reply = self.agent.call("wait", ticket=reply.ticket, wait=0.2)
        return reply

    def propose(self, site, rows):
        self.operator.set_mode("ask")
        self.call("plan", goal="The rows", sites=[site], rows=rows)

    def fill(self, press, **texts):
        steps = [{"action": "type", "ref": ref, "text": text} for ref, text in texts.items()]
        return self.call("act", steps=[*steps, {"action": "click", "ref": press}])

    def finish(self):
        assert [card["kind"] for card in self.cards] == ["plan", "write"], self.cards[-1]["summary"]
        assert self.call("plan", action="finish").rows == ["done"] * ROWS

    @property
    def change(self):
        return [(c["record"], c["field"], c["before"], c["after"]) for c in self.cards[1]["changes"]]


@pytest.fixture
def job(agent, operator):
    return Job(agent, operator)


def test_records_are_added_and_then_edited_in_the_django_admin(job, django_admin):
    admin, names = django_admin, [f"Team {chr(65 + number)}" for number in range(ROWS)]
    job.call("browse", url=admin.url)
    job.fill("[type=submit]", **{"#id_username": admin.username, "#id_password": admin.password})
    job.propose(admin.origin, [{"name": name} for name in names])
    for name in names:
        job.call("browse", url=f"{admin.url}auth/group/add/", outline=False)
        job.fill("[name=_save]", **{"#id_name": name})
    assert job.change[0] == ("Team A", "Name", None, "Team A")
    job.finish()
    assert admin.query("select name from auth_group order by id") == [(name,) for name in names]

    columns = (
        "password, is_superuser, username, last_name, email, is_staff, is_active, date_joined, first_name"
    )
    for number in range(ROWS):
        values = f"'!', 0, 'user{number}', 'Last{number}', '', 0, 1, '2020-01-01 0{number % 9}:00:00', 'Old'"
        admin.query(f"insert into auth_user ({columns}) values ({values})")
    job.cards.clear()
    job.propose(
        admin.origin, rows := [{"user": f"user{n}", "email": f"u{n}@example.org"} for n in range(ROWS)]
    )
    for number, row in enumerate(rows):
        job.call("browse", url=f"{admin.url}auth/user/{number + 2}/change/", outline=False)
        job.fill("[name=_save]", **{"#id_email": row["email"]})
    assert job.change[0] == ("user0", "Email address", "", "u0@example.org")
    job.finish()
    assert admin.query("select email from auth_user where id > 1") == [(row["email"],) for row in rows]


def test_an_app_that_saves_its_whole_state(job, site, bridge):
    items = [{"id": n, "name": f"=Table {chr(65 + n)}", "price": 240, "tags": ["wood"]} for n in range(25)]
    stored = [json.dumps({"version": 1, "savedAt": 5, "items": items})]

    def catalog(request):
        stored.extend([request.body.decode()] if request.method == "PUT" else [])
        return Response(
            stored[-1] if request.method == "GET" else "{}", headers={"Content-Type": "application/json"}
        )

    site.route("/catalog.json", catalog)
    job.propose(
        site.origin,
        rows := [{"product": item["name"], "price": str(100 + item["id"])} for item in items[:ROWS]],
    )
    job.call("browse", url=site.page(CATALOG))
    job.call("wait", text="Table Y")
    for number, row in enumerate(rows, 1):
        job.fill(f"tr:nth-child({number}) button", **{f"tr:nth-child({number}) input": row["price"]})
    assert ("=Table A", "Price", "240", "100") in job.change and len(
        job.cards[1]["summary"].splitlines()
    ) < 15
    assert [item["price"] for item in json.loads(stored[-1])["items"][:ROWS]] == [
        100 + n for n in range(ROWS)
    ]
    assert job.call("plan", action="status").rows == ["done"] * ROWS and len(job.cards) == 2

    job.agent.call("act", action="click", ref="tr:last-child a", wait=0)
    card = job.operator.card()
    job.operator.deny(card["id"])
    assert 'deletes "=Table Y"' in card["summary"] and len(stored) == ROWS + 1

    exported = run_cli(bridge.home, "sessions", "export", bridge.session, "--format", "changes").stdout
    prices = [line for line in csv.DictReader(io.StringIO(exported)) if line["field"] == "Price"]
    assert [
        (line["record"], line["before"], line["after"], line["allowed by"], line["answer"])
        for line in prices[:2]
    ] == [
        ("'=Table A", "240", "100", "operator", "200"),
        ("'=Table B", "240", "101", "plan", "200"),
    ]


def test_the_receipt_has_what_was_sent_with_no_hold(agent, visit, bridge):
    visit("""<form method=post action=/items/7><label>Name <input name=name value=Stool></label>
      <label>Stock <input name=stock value=3></label><input type=password name=pin><button>Save</button></form>""")
    agent.act("type", "[name=stock]", text="4")
    agent.act("type", "[name=pin]", text="hunter-7731")
    agent.act("click", "button")
    *_, entry = bridge.state().receipt.values()
    assert [(c.record, c.before, c.after) for c in entry.sent.changes] == [
        ("Stool", "3", "4"),
        ("Stool", "", "••••"),
    ]
    assert entry.sent.allowed_by == "mode auto"
