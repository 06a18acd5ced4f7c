"""Makes docs/console.svg from the real console, with a real bridge and Chromium behind it.

Run from the top of the checkout: python -m scripts.screenshot
"""

import asyncio
import os
import re
import tempfile
import time
from contextlib import aclosing, closing
from pathlib import Path

from tabwarden.home import Home
from tabwarden_console.tui.live_source import LiveBridge
from tests.console.driver import Driver, console
from tests.support.bridge import Agent, RunningBridge
from tests.support.site import Response, Site

PICTURE = Path("docs/console.svg")
SIZE = 156, 36
ORDERS = [
    ("#1040", "Grace Okafor", "31.90"),
    ("#1041", "Ada Lind", "12.50"),
    ("#1042", "Tomás Reyes", "84.00"),
    ("#1043", "Mei Tanaka", "7.00"),
]
ROW = "<tr><td>{0}<td>{1}<td>€{2}<td><button formaction=/orders/{3}/refund>Refund</button>"
PAGE = """<!doctype html><title>Orders</title>
<nav><a href=/orders>Orders</a> <a href=/customers>Customers</a></nav>
<main><form method=post oninput="undo.hidden = false; saved.textContent = 'Draft saved'">
<label>Reason <input name=reason value="lost in transit"></label>
<label>Pay to <select name=to><option>Original card<option>Voucher</select></label>
<button id=undo type=reset hidden>Undo</button><p id=saved role=status>Draft empty</p>
<table aria-label="Open orders">{rows}</table></form></main>"""


async def work_up_to_a_refund(ui: Driver, agent: Agent, shop: str) -> None:
    async def call(tool: str, *, decide: str | None = None, **arguments: object) -> str:
        reply = asyncio.create_task(asyncio.to_thread(agent.call, tool, arguments))
        if decide:
            await ui.decide(decide)
        hits = (await reply).hits
        await ui.loses("wants to")
        return hits[0].ref if hits else ""

    await call("browse", url=f"{shop}/invoices", decide="a")
    await call("browse", url=f"{shop}/orders", newTab=True)
    refund = await call("find", query="refund 1042")
    await call("act", action="type", ref="label input", text="damaged in transit", decide="a")
    agent.call("act", action="click", ref=refund, why="The customer's photo shows a crushed parcel", wait=0)
    await ui.sees("wants to CLICK")
    ui.rest()
    await ui.sees("a approve")


async def main(folder: Path) -> None:
    with closing(Site()) as site, RunningBridge(folder / "bridge", "--launch", "--headless") as bridge:
        rows = "".join(ROW.format(*order, order[0][1:]) for order in ORDERS)
        site.route("/orders", Response(PAGE.format(rows=rows)))
        site.route("/invoices", Response("<title>Invoices</title><h1>Invoices</h1>"))
        async with (
            aclosing(LiveBridge(bridge.url, bridge.operator_key)) as live,
            console(live, Home.at(folder / "console"), SIZE, now=time.time) as ui,
        ):
            shop = site.origin.replace("127.0.0.1", "shop.localhost")
            await work_up_to_a_refund(ui, bridge.agent("claude-code"), shop)
            svg = ui.app.export_screenshot(title="tabwarden", simplify=True)
    # The picture fetches nothing: without the web font, the viewer's own monospace one is used.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    # Some viewers drop the spaces at the ends of a run of text unless told not to.
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("&#160;", " ")
    PICTURE.write_text(svg.replace("Fira Code,", "Menlo, Consolas, DejaVu Sans Mono,"), encoding="utf-8")


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
