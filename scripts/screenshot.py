"""Makes docs/console.svg from the real console, with the demo's agent, a bridge and Chromium behind it.

Run from the top of the checkout: python -m scripts.screenshot
"""

import asyncio
import os
import re
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

from tabwarden.home import Home
from tabwarden_console.demo.agent import Scenario, connected
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tabwarden_console.tui.live_source import LiveBridge
from tests.console.driver import console
from tests.support.bridge import RunningBridge

PICTURE = Path("docs/console.svg")
SIZE = 140, 34


async def main(folder: Path) -> None:
    with serving(Records()) as origin, RunningBridge(folder / "bridge", "--launch", "--headless") as bridge:
        async with (
            aclosing(LiveBridge(bridge.url, bridge.operator_key)) as live,
            console(live, Home.at(folder / "console"), SIZE, now=time.time) as ui,
            connected(bridge.url, bridge.agent_key, pause=0) as agent,
        ):
            shop = origin.replace("127.0.0.1", "shop.localhost")
            playing = asyncio.create_task(Scenario(agent, shop, lambda _: None, lambda _: None).play())
            for words, key in (("proposes a PLAN", "a"), ("wants to CHANGE", "f")):
                await ui.sees(words)
                await ui.decide(key)
            await ui.sees("OUTSIDE THE PLAN")
            await ui.press("C")
            ui.rest()
            await ui.sees("a send")
            svg = ui.app.export_screenshot(title="tabwarden", simplify=True)
            await ui.decide("d")
            await playing
    # The picture fetches nothing: without the web font, the viewer's own monospace one is used.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    # Some viewers drop the spaces at the ends of a run of text unless told not to.
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("&#160;", " ")
    svg = svg.replace("<style>", "<style>text { white-space: pre }", 1)
    PICTURE.write_text(svg.replace("Fira Code,", "Menlo, Consolas, DejaVu Sans Mono,"), encoding="utf-8")


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
