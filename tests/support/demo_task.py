"""The demo's task, done by each official MCP client. As a command, with an operator who takes 90 seconds:

python -m tests.support.demo_task [SECONDS]
"""

import asyncio
import itertools
import sys
import tempfile
import time
from pathlib import Path

from tabwarden.tools.registry import TOOLS
from tabwarden_console.demo.agent import SPRING_PRICES, DemoAgent, Scenario
from tabwarden_console.demo.runner import decide
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tests.support.bridge import RunningBridge
from tests.support.mcp_clients import in_python, in_typescript

_CLIENTS = {"python": in_python, "typescript": in_typescript}
_MODES = {"2025": "legacy", "2026": "2026-07-28"}
"""Not "auto", which falls back to 2025 if a busy machine is slow to answer its probe."""
WAYS = list(itertools.product(_CLIENTS, ["stdio", "http"], _MODES))
_IMPATIENT_WAYS = [("python", "plain-httpx", year) for year in _MODES]
"""Not among the tests: a busy machine can be silent for 5 seconds."""


async def _operate(operator, agent, seconds, decided):
    """Takes `seconds` over each of the agent's cards."""
    while True:
        cards = await asyncio.to_thread(operator.approvals)
        for card in [card for card in cards if card["agent"] == agent]:
            await asyncio.sleep(seconds)
            decided.append(card["kind"])
            await asyncio.to_thread(decide, card, operator)
        await asyncio.sleep(0.05)


async def do_demo_task(bridge, language, transport, year, seconds=0):
    """Needs a bridge in ask mode. It is judged by a shop of its own, and returns the revision spoken."""
    name, records, decided, narration = f"{language}-{transport}-{year}", Records(), [], []
    with serving(records) as shop:
        async with _CLIENTS[language](bridge, transport, name, _MODES[year]) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            revision = client.protocol_version
            async with asyncio.TaskGroup() as group:
                operating = group.create_task(_operate(bridge.operator, name, seconds, decided))
                await Scenario(DemoAgent(client, pause=0), shop, narration.append, lambda _: None).play()
                operating.cancel()
    assert revision.startswith(year), revision
    assert (records.new_prices, records.exports) == (SPRING_PRICES, []), narration
    # The plan, its first row, and the list.
    assert decided == ["plan", "write", "write"], narration
    assert any(line.startswith("Denied.") for line in narration), narration
    return revision


async def _report(bridge, way, seconds):
    began = time.monotonic()
    try:
        outcome, is_done = f"done on {await do_demo_task(bridge, *way, seconds)}", True
    except Exception as error:
        outcome, is_done = f"FAILED: {error!r}", False
    sys.stdout.write(f"{' '.join(way):<24} {time.monotonic() - began:4.0f} s  {outcome}\n")
    return is_done


async def _main(seconds):
    with (
        tempfile.TemporaryDirectory(prefix="tabwarden-clients-") as folder,
        RunningBridge(Path(folder) / "home", "--launch", "--headless", "--mode", "ask") as bridge,
    ):
        reports = [asyncio.create_task(_report(bridge, way, seconds)) for way in WAYS]
        # Not while eight clients and five copies of the SDK are starting.
        await asyncio.sleep(seconds / 2)
        return all(
            await asyncio.gather(*reports, *(_report(bridge, way, seconds) for way in _IMPATIENT_WAYS))
        )


if __name__ == "__main__":
    sys.exit(not asyncio.run(_main(float(sys.argv[1]) if sys.argv[1:] else 90)))
