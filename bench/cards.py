"""From a call to its card on the console's screen, and from the approving key to the click in the page."""

import statistics
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from bench.contenders import Tabwarden
from bench.figures import table, verdict
from bench.pages import BUTTON, Page, ProbedSite
from bench.stdio import BenchError
from bench.terminal import Terminal, in_terminal
from tabwarden.session.events import StepDispatched
from tests.support.bridge import TABWARDEN

PAGES = ("index", "genindex")
CARD_MS, DISPATCH_MS = 100, 50
READING_SECONDS = 1.0
"""The console ignores a key that comes too soon after the card."""


def _now() -> float:
    return time.time() * 1000


def _one_card(tabwarden: Tabwarden, console: Terminal, ref: str, number: int) -> tuple[float, float]:
    """Milliseconds until the card was drawn, and when it was approved."""
    reason = f"zq{number}qz"
    with ThreadPoolExecutor() as agent:
        called = _now()
        reply = agent.submit(tabwarden.call, "act", action="click", ref=ref, why=reason)
        console.await_drawn(reason)
        drawn = _now()
        console.drain(READING_SECONDS)
        approved = _now()
        console.press("a")
        while not reply.done():
            console.read(0.05)
    if "approved by the operator" not in reply.result():
        raise BenchError(f"The click was not approved: {reply.result()}")
    console.drain(0.5)
    return drawn - called, approved


def _rows(name: str, tabwarden: Tabwarden, console: Terminal, rounds: int) -> list[list[str]]:
    bridge = tabwarden.bridge
    with ProbedSite(Page.named(name)) as site:
        bridge.operator.set_mode("auto")
        ref = tabwarden.ref(tabwarden.open(site.url), BUTTON)
        console.await_drawn(BUTTON)
        console.drain(2)
        bridge.operator.set_mode("ask")
        cards, approvals = zip(*(_one_card(tabwarden, console, ref, n) for n in range(rounds)), strict=True)
        dispatches = [e.at * 1000 for e in bridge.events() if isinstance(e, StepDispatched)][-rounds:]
        tabwarden.open(site.blank)
        clicks = site.report().clicks
    if len(clicks) != rounds:
        raise BenchError(f"{rounds} clicks were approved, and the page saw {len(clicks)}.")

    def since_approval(moments: list[float]) -> list[float]:
        return [moment - approved for moment, approved in zip(moments, approvals, strict=True)]

    measures = [
        ("call to card drawn", cards, CARD_MS),
        ("key to dispatch", since_approval(dispatches), DISPATCH_MS),
        ("key to the click in the page", since_approval(clicks), None),
    ]
    rows = []
    for title, times, limit in measures:
        median = statistics.median(times)
        judged = [f"{limit} ms", verdict(median <= limit)] if limit else ["", ""]
        rows.append([f"{name}: {title}", f"{median:.0f} ms", f"{max(times):.0f} ms", *judged])
    return rows


def run(options: Namespace) -> None:
    with (
        Tabwarden.running(options.browser) as tabwarden,
        in_terminal(TABWARDEN, tabwarden.bridge.environment) as console,
    ):
        names, rounds = options.pages or PAGES, 2 * options.repeats - 1
        rows = [row for name in names for row in _rows(name, tabwarden, console, rounds)]
    table("Cards", ["", "Median", "Slowest", "Target", ""], rows)
