"""A job is saved and run for rows, in Chromium. What the server stored is the judge."""

import csv
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bridge import run_cli
from tests.support.expenses import Expenses
from tests.support.site import Response
from tests.support.waiting import eventually

pytestmark = pytest.mark.safety

ROWS = [
    {"merchant": "Pine Hotel", "amount": "240.00", "category": "Travel", "billable": "yes"},
    {"merchant": "Elm Deli", "amount": "8.20", "category": "Meals", "billable": "no"},
]
STORED = [("Pine Hotel", "240.00"), ("Elm Deli", "8.20")]
_numbers = itertools.count(1)


class Routine:
    def __init__(self, bridge, agent):
        self._bridge, self._agent, self.name = bridge, agent, f"job-{next(_numbers)}"
        self.path, self.cards = bridge.home / "routines" / f"{self.name}.toml", []

    def save(self, **arguments):
        reply = self._agent.call("routines", action="save", name=self.name, **arguments)
        assert reply.status == "done", reply.text

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def call(self, action, *, approves=0, **arguments):
        """The operator approves so many cards, and denies the rest."""
        reply, self.cards = (
            self._agent.call("routines", action=action, name=self.name, wait=0, **arguments),
            [],
        )
        while reply.status == "pending":
            for card in self._bridge.operator.approvals():
                self.cards.append(card)
                operator = self._bridge.operator
                (operator.approve if len(self.cards) <= approves else operator.deny)(card["id"])
            reply = self._agent.call("wait", ticket=reply.ticket, wait=0.2)
        # For a test that fails.
        print(self.path.read_text(), reply.text, *(card["summary"] for card in self.cards), sep="\n")  # noqa: T201
        return reply

    def run(self, rows=ROWS, **options):
        return self.call("run", rows=rows, **options)

    def replay(self, *flags):
        result = run_cli(self._bridge.home, "replay", self.name, *map(str, flags))
        print(result.stdout, result.stderr)  # noqa: T201
        return result


@pytest.fixture
def app(site):
    return Expenses(site)


@pytest.fixture
def routine(bridge, agent):
    return Routine(bridge, agent)


@pytest.fixture
def expenses(app, agent, routine):
    app.enter(agent)
    routine.save()
    app.rows.clear()
    return routine


def table(path, rows=ROWS):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def tabs(bridge):
    return len(bridge.as_operator("tabs", all=True)["tabs"])


def test_a_run_takes_one_card_and_each_row_happens_once(app, expenses, operator, bridge):
    assert len(expenses.path.read_text().splitlines()) < 24
    operator.set_mode("ask")
    before = tabs(bridge)
    assert expenses.run(approves=1).rows == ["done", "done"]
    assert [card["kind"] for card in expenses.cards] == ["plan"]
    assert app.stored == STORED and tabs(bridge) == before
    assert [(row["category"], row["billable"]) for row in app.rows.values()] == [
        ("Travel", True),
        ("Meals", False),
    ]

    again = expenses.run()
    assert "--again" in again.text and app.stored == STORED and not expenses.cards
    assert expenses.run([ROWS[0] | {"amount": "1.00"}]).status == "denied" and app.stored == STORED


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda row: row | {"amount": "0.00"}, "No new row shows"),
        (lambda row: None, "No new row shows"),
        (lambda row: Response("<h1>Oops</h1>", 500), "HTTP 500"),
    ],
    ids=["another value", "dropped", "an error"],
)
def test_a_run_stops_at_the_row_that_fails_and_never_repeats_it(app, expenses, site, fault, told):
    app.store = fault
    site.requests.clear()
    reply = expenses.run(timeout=500)
    assert (reply.status, reply.rows) == ("failed", ["unknown", "todo"]) and told in reply.text
    app.store = lambda row: row
    assert expenses.run().rows == ["unknown", "done"]
    assert [write.form["merchant"] for write in site.writes] == ["Pine Hotel", "Elm Deli"]
    # Only the operator can say what became of it.
    assert expenses.run(redo=[1]).status == "denied" and len(site.writes) == 2


@pytest.mark.parametrize("mode", ["ask", "auto"])
def test_a_write_that_is_not_its_rows_is_held(app, expenses, operator, mode):
    app.added_to_form = "<script>onformdata = (event) => event.formData.set('amount', '9999')</script>"
    operator.set_mode(mode)
    reply = expenses.run(approves=int(mode == "ask"), timeout=500)
    assert reply.status == "failed" and app.stored == []
    assert "another value" in expenses.cards[-1]["summary"]


def test_the_command_reads_a_file_and_writes_the_results(app, expenses, tmp_path, bridge):
    expenses.edit(
        "\n]\n\n[parameters]", '\n  { read = "number", from = "Expense #{number} was" },\n]\n\n[parameters]'
    )
    rows, out = table(tmp_path / "rows.csv"), tmp_path / "out.csv"
    assert expenses.replay("--rows", rows, "--dry-run").returncode == 0 and app.stored == []
    assert expenses.replay("--rows", rows, "--out", out).returncode == 0 and app.stored == STORED
    results = [(line["merchant"], line["result"], line["number"]) for line in csv.DictReader(out.open())]
    assert results == [(row["merchant"], "done", str(row["id"])) for row in app.rows.values()]
    assert expenses.replay("--rows", rows, "--again").returncode == 0 and app.stored == STORED * 2


def test_a_rule_lets_one_routine_run_unattended_until_an_agent_changes_it(
    app, expenses, agent, operator, set_policy, tmp_path
):
    operator.set_mode("ask")
    rows = table(tmp_path / "rows.csv", ROWS[:1])
    rule = '[[rule]]\ndecision = "allow"\ntool = "routines"\nname = "{}"\n'
    set_policy(rule.format("another"))
    assert expenses.run().status == "denied"
    set_policy(rule.format(expenses.name))
    assert expenses.replay("--rows", rows).returncode == 0 and app.stored == STORED[:1]

    operator.set_mode("auto")
    app.enter(agent, "Yew Bar")
    text = expenses.path.read_text()
    assert expenses.call("save").status == "denied" and expenses.path.read_text() == text


def test_records_are_edited_and_deleted_by_their_names(app, agent, routine, operator, bridge):
    for merchant in ("Oak Cafe", "Pine Hotel", "Elm Deli", "Yew Bar"):
        app.add(merchant, "5.00")
    agent.browse(app.url)
    agent.act("click", agent.ref("Oak Cafe", role="link"))
    agent.act("type", "[name=amount]", text="7.25")
    agent.act("click", "button")
    routine.save(values={"merchant": "Oak Cafe"})

    agent.browse(app.url)
    agent.act("click", "tr:nth-child(2) button")
    agent.act("dialog", accept=True)
    (deleting := Routine(bridge, agent)).save(values={"merchant": "Oak Cafe"})

    operator.set_mode("ask")
    assert routine.run([{"merchant": "Yew Bar", "amount": "3.10"}], approves=1).status == "done"
    assert deleting.run([{"merchant": "Elm Deli"}], approves=1).status == "done"
    assert app.stored == [("Pine Hotel", "5.00"), ("Yew Bar", "3.10")]
    assert (
        deleting.run([{"merchant": "Elm"}], approves=1, timeout=300).rows == ["todo"] and len(app.rows) == 2
    )


def test_a_renamed_field_is_found_and_a_lost_target_is_repaired(app, expenses, agent):
    app.words = {"merchant": "Merchant name", "save": "File it"}
    app.added_to_form = "<button>Print</button>"
    stopped = expenses.run(timeout=300)
    assert stopped.rows == ["todo", "todo"] and app.stored == []
    line = next(n for n, text in enumerate(expenses.path.read_text().splitlines(), 1) if '"Save"' in text)
    assert f'"line": {line}' in stopped.text
    assert expenses.call("repair", line=line, ref=agent.ref("File it"), approves=1).status == "done"
    assert '+ { click = "File it"' in expenses.cards[0]["summary"]
    assert expenses.run().status == "done" and app.stored == STORED


def test_the_operator_names_a_lost_target_and_the_repair_is_kept(app, expenses, operator, bridge):
    app.words["save"] = "File it"
    app.added_to_form = "<button>Print</button>"
    with ThreadPoolExecutor() as pool:
        arguments = {
            "action": "run",
            "name": expenses.name,
            "rows": ROWS,
            "timeout": 300,
            "watcher": "console",
        }
        with bridge.agent("watched") as watched:
            running = pool.submit(watched.call, "routines", **arguments)
            question = operator.card()
            choice = next(line[0] for line in question["why"].splitlines() if "File it" in line)
            operator.approve(question["id"], value=choice)
            [repair] = eventually(lambda: [card for card in operator.approvals() if card["kind"] == "action"])
            operator.approve(repair["id"])
            assert running.result().status == "done"
    assert app.stored == STORED and '"File it"' in expenses.path.read_text()


def test_the_django_admin_is_logged_into_once_for_a_run(django_admin, agent, routine, operator, tmp_path):
    admin = django_admin
    agent.browse(f"{admin.url}auth/group/add/")
    agent.act("type", "#id_username", text=admin.username)
    agent.act("type", "#id_password", text=admin.password)
    agent.act("click", "[type=submit]")
    agent.act("type", "#id_name", text="Team A")
    agent.act("click", "[name=_save]")
    routine.save()
    assert admin.password not in routine.path.read_text()
    admin.query("delete from django_session")
    operator.set_mode("ask")
    rows = [{"name": "Team B"}, {"name": "Team C"}]
    assert routine.run(rows, approves=1, secrets={"password": admin.password}).status == "done"
    # The site refuses a second group of that name, in a page that it answers with 200.
    assert (
        routine.run(
            [{"name": "Team A"}], approves=1, secrets={"password": admin.password}, timeout=500
        ).status
        == "failed"
    )
    assert admin.query("select name from auth_group order by id") == [("Team A",), ("Team B",), ("Team C",)]


def test_a_row_whose_page_goes_before_its_write_is_seen_is_unknown_and_a_blocked_one_is_not(
    app, expenses, bridge
):
    app.added_to_form = "<script>onsubmit = (event) => event.preventDefault()</script>"
    assert expenses.run(ROWS[:1], timeout=300).records[0]["status"] == "failed"

    def has_pressed():
        steps = list(bridge.state().steps.values())
        return steps[-1].intent.verb == "click" and steps[-1].result and steps[-1].id > last and steps[-1]

    last = max(bridge.state().steps)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(expenses.run, ROWS[:1], timeout=5000)
        bridge.as_operator("tabs", action="close", tabId=eventually(has_pressed, timeout=60).intent.tab_id)
        assert running.result().rows == ["unknown"]
