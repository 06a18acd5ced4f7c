"""A plan is approved once, its first row once, and the wire is then held to it."""

import pytest

from tests.support.waiting import eventually

ROWS = [
    {"product": "Oak table", "price": "199"},
    {"product": "Pine shelf", "price": "45"},
    {"product": "Elm stool", "price": "30"},
]
FORM = """<h1>Add</h1><form method=post action=/add><input name=product aria-label=Product id=product>
  <input name=price aria-label=Price id=price><button id=save>Save</button></form>
  <button id=drop onclick="post('/items/7/delete')">Drop</button>
  <button id=sure onclick="confirm('Add ' + product.value + '?') and post('/add', 'product=' + product.value.replace(' ', '+') + '&price=' + price.value)">Add</button>"""


class Job:
    def __init__(self, agent, operator, site):
        self.agent, self.operator, self.site = agent, operator, site
        self.url = site.page(FORM)
        operator.set_mode("ask")

    def propose(self, decided=None, **arguments):
        ticket = self.agent.ask("plan", **{"goal": "Prices", "sites": [self.url], "rows": ROWS} | arguments)
        card = self.operator.card()
        assert card["kind"] == "plan"
        self.operator.approve(card["id"], arguments=decided)
        return self.agent.wait(ticket)

    def enter(self, row, button="#save", agent=None):
        agent = agent or self.agent
        agent.browse(self.url)
        steps = [{"action": "type", "ref": f"#{name}", "text": text} for name, text in row.items()]
        return agent.call("act", steps=[*steps, {"action": "click", "ref": button}], wait=0)

    def finish(self, reply):
        return self.agent.wait(reply.ticket) if reply.status == "pending" else reply

    def teach(self):
        reply = self.enter(ROWS[0])
        self.operator.approve((card := self.operator.card())["id"], grant={"scope": "plan"})
        assert self.finish(reply).status == "done"
        return card

    def refuse(self, reply):
        """Denies the card that must come, and returns why the plan does not cover it."""
        sent, card = len(self.site.writes), self.operator.card()
        self.operator.deny(card["id"])
        assert (self.finish(reply).status, len(self.site.writes)) == ("denied", sent)
        return " ".join(fact["text"] for fact in card["facts"] if fact["label"] == "outside the plan")

    def rows(self, action="status"):
        return self.agent.call("plan", action=action).rows


@pytest.fixture
def job(agent, operator, site):
    return Job(agent, operator, site)


def test_all_rows_take_two_cards(job, site):
    assert job.propose().rows == ["todo"] * 3
    card = job.teach()
    assert {"record": "Oak table", "field": "Price", "before": None, "after": "199"} in card["changes"]
    assert [job.finish(job.enter(row)).status for row in ROWS[1:]] == ["done", "done"]
    assert (len(site.writes), job.rows("finish")) == (3, ["done"] * 3)


@pytest.mark.parametrize(
    ("row", "button", "named"),
    [
        (ROWS[1] | {"price": "30"}, "#save", "another value"),
        ({"product": "Sofa", "price": "1"}, "#save", "another record"),
        (ROWS[0], "#save", "a row twice"),
        (ROWS[1], "#drop", "deletes"),
    ],
)
def test_any_other_write_is_held_and_a_faithful_one_still_passes(job, site, row, button, named):
    job.propose(), job.teach()
    assert named in job.refuse(job.enter(row, button))
    assert (job.finish(job.enter(ROWS[1])).status, len(site.writes)) == ("done", 2)


def test_a_grant_does_not_let_a_wrong_row_through(job, operator):
    job.propose(rows=[])
    reply = job.enter(ROWS[2])
    operator.approve(operator.card()["id"], grant={"scope": "request"})
    job.finish(reply)
    job.propose(), job.teach()
    assert "another value" in job.refuse(job.enter(ROWS[1] | {"price": "1"}))


def test_a_plan_is_its_agents_alone(job, bridge):
    job.propose(), job.teach()
    with bridge.agent("other") as other:
        ticket = other.ask("browse", url=job.url)
        card = job.operator.card()
        job.operator.deny(card["id"])
        assert other.wait(ticket).status == "denied" and "another agent" in card["summary"]


def test_another_agents_click_in_the_plans_tab_lets_nothing_through(job, bridge, site, operator):
    job.propose(), job.teach()
    tab_id = job.agent.browse(job.url).tab_id
    with bridge.agent("other") as other:
        other.call("tabs")
        bridge.console.post("/api/agents", json={"agent": "other", "share": tab_id})
        ticket = other.ask("act", action="click", ref="#drop", tabId=tab_id)
        operator.approve(operator.card()["id"])
        eventually(lambda: other.call("wait", ticket=ticket, wait=0.02) and operator.approvals())
        assert (operator.card()["kind"], len(site.writes)) == ("write", 1)


@pytest.mark.parametrize("ending", ["finish", "operator"])
def test_what_a_page_sends_after_the_plan_is_still_held(job, bridge, site, operator, ending):
    job.propose(), job.teach()
    job.agent.browse(job.url)
    job.agent.act("type", "#product", text="Pine shelf")
    if ending == "finish":
        job.rows("finish")
    else:
        bridge.console.post("/api/agents", json={"agent": next(iter(bridge.state().plans)), "endPlan": True})
    site.evaluate("post('/add', 'product=Pine+shelf&price=45')")
    assert (operator.card()["kind"], len(site.writes)) == ("write", 1)


def test_calls_ask_again_once_the_time_is_up(job, bridge):
    job.propose(minutes=0.001)
    eventually(lambda: all(plan.ended == "time" for plan in bridge.state().plans.values()))
    assert "time is up" in job.refuse(job.enter(ROWS[0]))


@pytest.mark.parametrize(("mode", "status"), [("step", "pending"), ("read-only", "denied")])
def test_a_stricter_mode_outranks_a_plan(job, operator, mode, status):
    job.propose(), job.teach()
    job.agent.browse(job.url)
    operator.set_mode(mode)
    assert job.agent.call("act", action="click", ref="#save", wait=0).status == status


def test_a_script_still_asks(job):
    job.propose()
    job.agent.browse(job.url)
    job.agent.ask("debug", op="main_world", func="() => 1")
    assert job.operator.card()["kind"] == "action"


def test_the_operator_can_strike_a_row_and_edit_another(job):
    reply = job.propose({"rows": [ROWS[0], ROWS[2] | {"price": "31"}]})
    assert reply.rows == ["todo", "denied", "todo"]
    job.teach()
    assert "struck" in job.refuse(job.enter(ROWS[1]))
    assert "another value" in job.refuse(job.enter(ROWS[2]))
    assert job.finish(job.enter(ROWS[2] | {"price": "31"})).status == "done"


def test_a_dialog_is_answered_as_in_the_first_row(job, operator, site):
    job.propose()
    job.finish(job.enter(ROWS[0], "#sure"))
    operator.approve(operator.card()["id"])
    operator.approve(
        eventually(lambda: [c for c in operator.approvals() if c["kind"] == "write"])[0]["id"],
        grant={"scope": "plan"},
    )
    eventually(lambda: site.writes)
    job.finish(job.enter(ROWS[1], "#sure"))
    eventually(lambda: len(site.writes) == 2)
    job.finish(job.enter({"product": "Sofa", "price": "1"}, "#sure"))
    assert operator.card()["kind"] == "dialog"


def test_with_no_rows_each_change_has_its_card(job, site):
    job.propose(rows=[])
    for row in ROWS[:2]:
        reply = job.enter(row)
        job.operator.approve(job.operator.card()["id"])
        job.finish(reply)
    assert len(site.writes) == 2


def test_a_plan_that_only_auto_allowed_permits_nothing_in_ask(job, operator):
    operator.set_mode("auto")
    assert job.agent.call("plan", goal="Prices", sites=[job.url], rows=ROWS).status == "done"
    assert [job.finish(job.enter(row)).status for row in ROWS[:2]] == ["done", "done"]
    assert job.rows() == ["done", "done", "todo"]
    operator.set_mode("ask")
    job.enter(ROWS[2])
    assert operator.card()["kind"] == "action"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"rows": [{"a": "1"}] * 10_001}, "too_large"),
        ({"rows": [["Oak", 1]]}, "invalid"),
        ({"rows": [{"a": {"b": 1}}]}, "invalid"),
        ({"rows": [{}]}, "invalid"),
        ({"sites": []}, "invalid"),
        ({"sites": ["*"]}, "invalid"),
        ({"goal": " "}, "invalid"),
        ({"minutes": 0}, "invalid"),
    ],
)
def test_a_malformed_plan_is_refused(job, operator, arguments, reason):
    reply = job.agent.call("plan", **{"goal": "Prices", "sites": [job.url]} | arguments)
    assert (reply.status, reply.reason, operator.approvals()) == ("refused", reason, [])


def test_finishing_with_no_plan_is_no_error(agent):
    assert agent.call("plan", action="finish").status == "done"
