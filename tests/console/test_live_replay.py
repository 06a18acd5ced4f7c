"""Recording by hand and replaying, against a real bridge and Chromium. The site is the judge."""

from tests.console.test_live import attached

ROW = """<tr><td>{0}</td><td><form method=post action=/refund/{0} onsubmit="return (
  this.sum.value = prompt('How much?', '0')) != 'null'">
<input type=hidden name=sum><button>Refund</button></form>"""


def orders(*names):
    return f"<title>Orders</title><table>{''.join(map(ROW.format, names))}</table>"


async def test_steps_done_by_hand_are_saved_and_replayed_with_a_lost_step_pointed_elsewhere(
    bridge, own_home, operator, site, tmp_path
):
    flow = tmp_path / "refund.json"
    async with attached(bridge, own_home) as ui:
        await ui.until(lambda: ui.app.ctx.tools)
        await ui.enter(f":browse {site.page(orders('Ada', 'Alan'), '/orders')}")
        await ui.sees("Alan", "#inventory")
        await ui.press(*"/refund alan", "enter", "enter", *"click", "enter", "escape")
        await ui.decide("e")
        await ui.press("ctrl+u", *"84", "enter")
        await ui.sees("✓ accepted", "#timeline")
        await ui.press("4", "home", "V", "G", "w")
        await ui.sees("Steps 1 to 3")
        await ui.press("ctrl+u", *str(flow), "enter")
        await ui.sees("Saved 3 steps")

        site.page(orders("Ada", "Grace"), "/orders")
        operator.set_mode("ask")
        flow.write_text(flow.read_text().replace('"title"', '"timeout": 1000, "title"', 1))
        await ui.enter(f":replay {flow}")
        await ui.sees("3 steps, in ask mode")
        ui.rest()
        await ui.press("enter")
        await ui.sees("replay held at 1 of 3")
        await ui.press(".")
        await ui.sees("replay held at 2 of 3")
        ui.rest()
        await ui.press("c")
        await ui.sees("replay stuck at 2 of 3")
        await ui.press("2", *"/refund grace", "enter", "p")
        ui.rest()
        await ui.press("enter")
        await ui.sees("replay wants to CLICK", "#card")
        await ui.decide("a")
        await ui.sees('answer  "84"', "#card")
        await ui.decide("a")
        await ui.until(lambda: len(site.writes) == 2)
        refunds = [(request.path, request.form["sum"]) for request in site.writes]
        assert refunds == [("/refund/Alan", "84"), ("/refund/Grace", "84")]
