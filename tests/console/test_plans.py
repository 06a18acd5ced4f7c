"""Plans, changes and the receipt on the screen."""

from tabwarden.policy.cards import OUTSIDE_PLAN, Fact, FieldChange
from tabwarden.policy.grants import Permission
from tabwarden.session.events import ChangeAnswered, ChangeSent, PlanChanged
from tabwarden_console.tui.commands import Keymap
from tests.console.driver import SMALL
from tests.console.scripted import AGENT

CHANGES = [
    FieldChange(record="Oak table", field="Price", before="240.00", after="199.00"),
    FieldChange(
        record="Oak table", field="Visible", before="yes", after="no", note="the agent did not set this"
    ),
]


def ask_about_change(session, *facts, offers=()):
    body = Fact(label="body", text="the whole catalog", is_detail=True)
    facts = [*facts, Fact(label="sends", text="PUT http://shop.localhost/catalog.json"), body]
    return session.ask("send", "write", kind="write", changes=CHANGES, facts=facts, offers=list(offers))


async def test_a_card_leads_with_the_change_and_one_key_approves_all_rows(session, opened):
    card = ask_about_change(session, offers=[Permission(scope="plan", site="", call_class="write")])
    async with opened(SMALL) as ui:
        await ui.sees('wants to CHANGE "Oak table"')
        assert "240.00  →  199.00" in ui.screen and "the whole catalog" not in ui.screen
        await ui.press("v")
        await ui.sees("the whole catalog")
        await ui.press("escape")
        await ui.decide("f")
        assert session.requests == [(card, {"decision": "approve", "grant": {"scope": "plan"}})]


async def test_a_write_outside_the_plan_says_why_first(session, opened):
    ask_about_change(session, Fact(label=OUTSIDE_PLAN, text="a row twice"))
    async with opened(SMALL) as ui:
        await ui.sees("OUTSIDE THE PLAN")
        assert ui.screen.index("a row twice") < ui.screen.index("240.00")


async def test_a_plan_shows_its_rows_and_its_progress_and_one_key_ends_it(session, opened):
    rows = [{"product": "Oak table", "price": "199"}, {"product": "[red]Pine", "price": "45"}]
    card = session.ask("propose", "free", kind="plan", subject='"Spring prices"', arguments={"rows": rows})
    async with opened(SMALL) as ui:
        await ui.sees("proposes a PLAN")
        assert "2  [red]Pine  45" in ui.screen
        session.close(card, "approved")
        session.emit(PlanChanged(step=1, agent=AGENT, total=2, rows={0: "done"}, is_learnt=True, ends_at=0))
        await ui.sees("plan 1/2")
        await ui.press("X", "M")
        await ui.enter("skip the pine")
        await ui.until(lambda: len(session.requests) == 2)
        assert "endPlan': True" in str(session.requests[0]) and "skip the pine" in str(session.requests[1])


async def test_the_receipt_lists_changes_and_a_value_finds_the_step_that_sent_it(session, opened):
    sent = ChangeSent(number=1, step=1, agent=AGENT, allowed_by="plan", request="PUT /c", changes=CHANGES)
    session.emit(sent)
    session.emit(ChangeAnswered(number=1, status=204))
    async with opened() as ui:
        await ui.press("C")
        await ui.sees("240.00  →  199.00", "#receipt")
        assert "204" in ui.text_of("#receipt")
        await ui.press("4", "H")
        await ui.sees("reads hidden")
        await ui.press("/")
        await ui.enter("199.00")
        await ui.sees("1 of ", "#timeline")


def test_a_config_file_keeps_a_key_that_a_newer_command_has():
    keymap = Keymap({"deny": "f"})
    assert (keymap.keys("deny"), keymap.keys("approve_all")) == (["f"], [])


async def test_a_value_is_corrected_where_it_is_shown(session, opened):
    card = session.ask("send", "write", kind="write", changes=CHANGES, correctable=["Price"])
    async with opened(SMALL) as ui:
        await ui.decide("e")
        await ui.sees("Correct a value")
        await ui.press(*["backspace"] * 6)
        await ui.enter("189")
        await ui.until(lambda: session.requests)
        assert session.requests == [(card, {"decision": "approve", "values": {"Price": "189"}})]


async def test_a_plans_rows_are_struck_and_edited_in_their_table(session, opened):
    rows = [{"product": "Oak table", "price": "199"}, {"product": "Pine shelf", "price": "45"}]
    card = session.ask("propose", "free", kind="plan", subject='"Spring prices"', arguments={"rows": rows})
    async with opened(SMALL) as ui:
        await ui.decide("e")
        await ui.press("space", "down", "enter")
        await ui.sees("Row 2")
        await ui.press("down", "0", "enter")
        await ui.sees("1 of 2 rows kept, 1 value edited")
        await ui.press("ctrl+s")
        await ui.until(lambda: session.requests)
        kept = [{"product": "Pine shelf", "price": "450"}]
        assert session.requests == [(card, {"decision": "approve", "arguments": {"rows": kept}})]


async def test_many_new_records_fit_a_small_screen(session, opened):
    changes = [
        FieldChange(record=f"Node {n}", field=f"part{m}", after=f"{n}{m}", note="new record")
        for n in range(4)
        for m in range(9)
    ]
    session.ask("send", "write", kind="write", changes=changes)
    async with opened(SMALL) as ui:
        await ui.sees("part8=38")
        assert "more line" not in ui.screen


async def test_a_long_change_is_packed_and_covers_the_panes_to_be_seen_whole(session, opened):
    fields = [f"settings.of.the.page.part{n}" for n in range(16)]
    changes = [
        FieldChange(record="Home", field=field, before="old", after="new\nsends  x") for field in fields
    ]
    facts = [Fact(label="unchanged", text="9 other fields"), Fact(label="left empty", text='"note"')]
    session.ask("send", "write", kind="write", changes=changes, facts=facts)
    async with opened(SMALL) as ui:
        await ui.sees('unchanged 9 other fields · left empty "note"')
        assert all(f'"{field}"  old  →  new⏎sends  x' in ui.screen for field in fields)
        assert "more line" not in ui.screen
