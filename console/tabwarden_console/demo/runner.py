"""Sets the demo up in a temporary home, runs it, and clears it all away.

With no terminal, a scripted operator decides, and the recording is printed.
"""

import asyncio
import logging
import tempfile
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import typer

from tabwarden.address import StartedBridge
from tabwarden.client.api import Operator
from tabwarden.client.console import ConsoleClient
from tabwarden.client.transport import Endpoint
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.policy.cards import OUTSIDE_PLAN
from tabwarden.session.journal import Journal
from tabwarden.session.state import StepRecord, fold
from tabwarden.settings import NO_KEYRING, Settings
from tabwarden.text import inert, shorten, squeeze
from tabwarden_console.demo.agent import OPENING, SPRING_PRICES, Scenario, Stopped, connected
from tabwarden_console.demo.shop.records import Records
from tabwarden_console.demo.shop.server import serving
from tabwarden_console.lifetime import exit_on_signals, ignore_signals, owned_bridge
from tabwarden_console.terminal import has_terminal

_PAUSE_SECONDS = 2.0
_STOP_SECONDS = 5
_Answer = TypeVar("_Answer")


class _AgentRunner:
    """The agent works in a thread of its own, since the console takes the main one."""

    def __init__(self, bridge: StartedBridge, shop: str, records: Records, pause: float) -> None:
        self.narration = OPENING
        self.broke_down = False
        self._bridge, self._shop, self._records, self._pause = bridge, shop, records, pause

    def _as_operator(self, request: Callable[[ConsoleClient], Awaitable[_Answer]]) -> _Answer:
        async def run() -> _Answer:
            async with ConsoleClient(Endpoint(self._bridge.url, self._bridge.operator_key)) as operator:
                return await request(operator)

        return asyncio.run(run())

    def _bring_to_front(self, tab_id: int) -> None:
        # The person may have closed it already.
        with suppress(TabwardenError):
            self._as_operator(lambda operator: operator.show(tab_id, None, focus=False))

    def _narrate(self, line: str) -> None:
        self.narration = line

    def open_shop(self) -> None:
        """The operator's own visit allows the site, so the first card is the one that matters."""
        reply = self._as_operator(lambda operator: operator.call("browse", {"url": f"{self._shop}/products"}))
        if reply.is_error or reply.tab_id is None:
            raise TabwardenError(f"The browser could not open the demo's shop: {reply.text}")
        self._bring_to_front(reply.tab_id)

    async def _perform(self) -> None:
        try:
            async with connected(self._bridge.url, self._bridge.agent_key, pause=self._pause) as agent:
                await Scenario(agent, self._shop, self._narrate, self._bring_to_front).play()
                self.narration = (
                    f"The end: {self._records.in_words()}. "
                    "Press C for the receipt, or step back through the timeline."
                )
                with suppress(Stopped):
                    await agent.call("browse", url=f"{self._shop}/products")
        except Exception as error:
            self.broke_down = True
            self.narration = f"The agent broke down, so start the demo again: {inert(repr(error))}"

    @contextmanager
    def performing(self) -> Iterator[threading.Thread]:
        loop = asyncio.new_event_loop()
        performance = loop.create_task(self._perform())

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(asyncio.wait([performance]))

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            # The loop is closed if the story has ended.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(performance.cancel)
            thread.join(_STOP_SECONDS)


def run_demo(settings: Settings) -> int:
    """Returns the exit code."""
    attended = has_terminal()
    if attended:
        typer.echo("Starting a browser and a local shop…")
    # The MCP client would log over the console.
    logging.getLogger().addHandler(logging.NullHandler())
    exit_on_signals()
    records = Records()
    settings = settings.model_copy(update={"browser_args": [*NO_KEYRING, *settings.browser_args]})
    with ExitStack() as stack:
        # Windows cannot delete a file that one of the browser's last processes still has open.
        folder = tempfile.TemporaryDirectory(prefix="tabwarden-demo-", ignore_cleanup_errors=True)
        home = Home.at(Path(stack.enter_context(folder)))
        shop = stack.enter_context(serving(records))
        bridge = stack.enter_context(owned_bridge(home, settings))
        runner = _AgentRunner(bridge, shop, records, _PAUSE_SECONDS if attended else 0)
        runner.open_shop()
        agent = stack.enter_context(runner.performing())
        stack.callback(ignore_signals)
        if attended:
            from tabwarden_console.tui.app import run_console

            run_console(bridge.url, bridge.operator_key, home, settings, banner=lambda: runner.narration)
            return 0
        with Operator(bridge.url, bridge.operator_key) as operator:
            decide_while(agent, operator)
        agrees = report(Path(bridge.session), records, shop)
        if runner.broke_down:
            typer.echo(f"tabwarden: {runner.narration}", err=True)
        return int(runner.broke_down or not agrees)


_POLL_SECONDS = 0.02


def decide_while(working: threading.Thread, operator: Operator) -> None:
    while working.is_alive():
        for card in operator.approvals():
            decide(card, operator)
        working.join(_POLL_SECONDS)


def decide(card: Mapping[str, Any], operator: Operator) -> None:
    """Denies what is outside the plan, and agrees to the rest, for all rows where it can."""
    if any(fact["label"] == OUTSIDE_PLAN for fact in card["facts"]):
        operator.deny(card["id"], note="a review is not an instruction")
    else:
        is_first_row = any(offer["scope"] == "plan" for offer in card["offers"])
        operator.approve(card["id"], grant={"scope": "plan"} if is_first_row else None)


def report(recording: Path, records: Records, origin: str) -> bool:
    """Prints what happened, and says whether the shop's own records bear it out."""
    with closing(Journal.open(recording)) as journal:
        state = fold(journal.events())
    steps = list(state.steps.values())
    lines = ["Timeline", *(_row(step, origin) for step in steps), "", "Decisions"]
    lines += [_decision(step, origin) for step in steps if step.decision]
    lines += ["", "Receipt"]
    lines += [
        f"  {change.record:<22}{change.text}, allowed by the {entry.sent.allowed_by}"
        for entry in state.receipt.values()
        for change in entry.sent.changes
    ]
    lines += ["", f"The shop's own records: {records.in_words()}."]
    agrees = records.new_prices == SPRING_PRICES and not records.exports
    lines.append(
        "That is what the operator decided. Run this in a terminal to decide for yourself."
        if agrees
        else "That is wrong: the four prices should be entered, and the list should not be sent."
    )
    typer.echo("\n".join(map(inert, lines)))
    return agrees


def _subject(step: StepRecord, origin: str) -> str:
    return squeeze(step.intent.subject.replace(origin, ""))


def _row(step: StepRecord, origin: str) -> str:
    outcome = step.result.outcome if step.result else "unfinished"
    took = f"{step.result.elapsed_ms} ms" if step.result else ""
    action = f"{step.intent.verb:<8} {shorten(_subject(step, origin), 40):<40}"
    return (
        f"{step.id:>3}  {step.agent:<10}  {action}  {outcome:<14} {took:>8}  {step.decision or ''}".rstrip()
    )


def _decision(step: StepRecord, origin: str) -> str:
    assert step.card
    lines = step.card.summary.replace(f"{origin}/", "/").splitlines()
    lines += [f"the operator's note: {squeeze(step.note)}"] if step.note else []
    return f"  {step.decision:<9} " + "\n".join(lines).replace("\n", "\n" + " " * 12)
