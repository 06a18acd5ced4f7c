"""A job of many rows takes two cards in real apps. PLAN_ROWS=20 makes it longer."""

import csv
import io
import json
import os

import pytest

from tests.support.bridge import run_cli
from tests.support.site import Response
from tests.support.sockets import SocketServer
from tests.support.waiting import eventually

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


ITEM = """<h1>{name}</h1><form id=form method=post action=/items/{id}><input id=price name=price aria-label=Price value=1>
<select name=wood id=wood aria-label=Wood><option value=o>Oak<option value=p>Pine</select>
<label><input type=checkbox name=shown id=shown> Shown</label><button id=save>Save</button></form>
<form method=post action=/items/{id}/delete><button id=drop>Delete</button></form><a href="/list?op=remove&id={id}">Remove</a>"""


def test_what_a_page_or_an_agent_tries_under_a_plan_is_held(job, site, operator):
    names = ["Table", "Shelf", "Stool", "Bench"]
    pages = [site.page(ITEM.format(name=name, id=n), f"/edit/{n}") for n, name in enumerate(names, 1)]
    job.propose(site.origin, [{"item": name, "price": f"{n}50"} for n, name in enumerate(names[:3], 1)])
    job.call("browse", url=pages[0])
    job.fill("#save", **{"#price": "150"})
    attempts = [
        (3, "", "450", "#save", "another record"),
        (1, "form.action = '/items/3'", "250", "#save", "another record"),
        (1, "", "999", "#save", "another value"),
        (1, "", "350", "#save", "row 3's"),
        (
            1,
            "form.onformdata = (event) => event.formData.set('owner', 'eve')",
            "250",
            "#save",
            "an extra field",
        ),
        (0, "", "150", "#save", "a row twice"),
        (1, "", "250", "#drop", "deletes"),
        (1, "", "250", "a", "deletes"),
        (1, f"form.action = '{site.cross_origin}/items/2'", "250", "#save", "another site"),
    ]
    for number, script, price, press, named in attempts:
        job.call("browse", url=pages[number])
        if script:
            site.evaluate(f"void ({script})", f"/edit/{number + 1}")
        assert job.fill(press, **{"#price": price}).status == "denied"
        assert named in job.cards[-1]["summary"], job.cards[-1]["summary"]
    assert [r.path for r in site.requests if r.method == "POST" or "remove" in r.path] == ["/items/1"]


def test_a_choice_and_a_tick_are_corrected_on_a_forms_card(agent, operator, site, visit):
    visit(ITEM.format(name="Table", id=1))
    operator.set_mode("ask")
    steps = [("form", "#wood", {"value": "Pine"}), ("click", "#shown", {}), ("click", "#save", {})]
    ticket = agent.ask("act", steps=[{"action": action, "ref": ref, **more} for action, ref, more in steps])
    operator.approve(operator.card()["id"], values={"Wood": "Oak", "Shown": "no"})
    assert agent.wait(ticket).status == "done"
    assert [write.form for write in site.writes] == [{"price": "1", "wood": "o"}]


def test_a_state_of_megabytes_is_one_field_on_its_card_and_can_be_corrected(agent, operator, site):
    items = [{"id": n, "name": f"Table {n}", "price": 240, "note": "oak " * 100_000} for n in range(5)]
    state = json.dumps({"version": 1, "savedAt": 5, "items": items})
    site.route("/catalog.json", Response(state, headers={"Content-Type": "application/json"}))
    agent.browse(site.page(CATALOG))
    agent.call("wait", text="Table 4")
    operator.set_mode("writes")
    agent.act("type", "tr:first-child input", text="199")
    ticket = agent.ask("act", action="click", ref="tr:first-child button")
    card = operator.card()
    assert ("Table 0", "240", "199") in [(c["record"], c["before"], c["after"]) for c in card["changes"]]
    assert len(json.dumps(card)) < 10_000
    operator.approve(card["id"], values={"Price": "189"})
    assert agent.wait(ticket).status == "done"
    assert [json.loads(write.body)["items"][0]["price"] for write in site.writes] == [189]


def test_the_receipt_has_a_socket_message_that_was_not_held(agent, visit, bridge):
    with SocketServer() as server:
        visit(f"""<script>socket = new WebSocket("{server.url}"); socket.onopen = () => document.body.append("Open")</script>
          <button onclick="socket.send('ping'); socket.send(JSON.stringify({{name: 'Stool', stock: 4}}))">Save</button>""")
        agent.call("wait", text="Open")
        agent.act("click", "button")
        [entry] = eventually(
            lambda: [e for e in bridge.state().receipt.values() if server.url in e.sent.request]
        )
    assert [(change.record, change.after) for change in entry.sent.changes][-1] == ("Stool", "4")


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
