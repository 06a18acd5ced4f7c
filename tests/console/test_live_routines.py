"""A routine is picked and run in the console, against a real bridge and Chromium. The site is the judge."""

from tabwarden.home import Home
from tests.console.test_live import attached
from tests.support.expenses import Expenses


async def test_a_routine_is_picked_and_run_for_the_rows_of_a_file(bridge, agent, operator, site, tmp_path):
    app, rows, out = Expenses(site), tmp_path / "rows.csv", tmp_path / "out.csv"
    app.enter(agent)
    agent.call("routines", action="save", name="expenses")
    rows.write_text("Merchant,Amount,Category,Billable\nElm Deli,8.20,Meals,no\nYew Bar,3.10,Office,yes\n")
    operator.set_mode("ask")
    async with attached(bridge, Home.at(bridge.home)) as ui:
        await ui.until(lambda: ui.app.ctx.tools)
        await ui.press("u", *"exp", "enter")
        await ui.sees("Run expenses")
        await ui.press(*str(rows), "up", *str(out), "enter")
        await ui.sees('RUN the routine "expenses", 2 rows', "#card")
        await ui.sees("Yew Bar", "#card")
        await ui.decide("a")
        await ui.sees("2 of 2 rows done")
    assert app.stored[1:] == [("Elm Deli", "8.20"), ("Yew Bar", "3.10")]
    assert out.read_text().count(",done,") == 2
