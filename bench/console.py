"""Key-to-paint time of the console, with 35,001 elements and 10,000 timeline rows.

The console runs in a 160x45 pseudo-terminal. Each figure is the time from writing a key to reading the
last byte that it causes. Run from the top of the checkout: python -m bench.console
"""

import os
import select
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench.figures import p95, table, verdict
from bench.terminal import in_terminal
from tabwarden.home import Home
from tabwarden.page.hits import hit_for
from tabwarden.settings import Settings
from tabwarden_console.tui.app import ConsoleApp
from tests.console import pages
from tests.console.scripted import ScriptedSession

ELEMENTS, STEPS, LIMIT_MS = 35_001, 10_000, 50
QUIET_SECONDS = 0.15
DOWN, UP, PAGE_DOWN, PAGE_UP, BACKSPACE, ENTER = "\x1b[B", "\x1b[A", "\x1b[6~", "\x1b[5~", "\x7f", "\r"


def typed_and_erased(*texts: str) -> list[str]:
    return [key for text in texts for key in [*text, *[BACKSPACE] * len(text)]]


# A name, the keys that lead there, and the keys that are timed.
SCENES = [
    ("inventory, scroll controls", [], [DOWN] * 30 + [PAGE_DOWN] * 30),
    (
        "inventory, filter controls",
        ["/"],
        typed_and_erased("codec.item10", "gzip module enum", "role:link 77"),
    ),
    ("inventory, scroll all", [ENTER, "["], [DOWN] * 30 + [PAGE_DOWN] * 30),
    ("inventory, filter all", ["/"], typed_and_erased("codec.item10", "gzip module enum", "tag:li heapq")),
    ("timeline, scroll", [ENTER, "4"], [UP] * 30 + [PAGE_UP] * 30),
    ("timeline, filter", ["/"], typed_and_erased("codec.item10", "agent:two click", "verdict:conf")),
]


def run_console() -> None:
    session = ScriptedSession()
    session.connect()
    session.show_page(pages.long_index(ELEMENTS))
    assert len(session.page) == ELEMENTS
    links = [element for element in session.page.walk() if element.interactive]
    for step in range(STEPS):
        session.plan("click", agent=("one", "two")[step % 2], target=hit_for(session.page, links[step]))
        session.finish("confirmed" if step % 3 else "suspected_noop")
    # The page has changed since, so a step back in time must fetch it as it was.
    session.show_page(pages.long_index(ELEMENTS))
    with tempfile.TemporaryDirectory() as home:
        ConsoleApp(session, session, Home.at(Path(home)), Settings()).run()


def press(terminal: int, key: str, patience: float = 1) -> float | None:
    """Milliseconds until the screen is still, or None if the key changed nothing on it."""
    started, painted = time.perf_counter(), None
    os.write(terminal, key.encode())
    while select.select([terminal], [], [], patience if painted is None else QUIET_SECONDS)[0]:
        os.read(terminal, 1 << 16)
        painted = (time.perf_counter() - started) * 1000
    return painted


def measure(terminal: int) -> bool:
    press(terminal, "")
    rows, worst = [], 0.0
    for name, approach, keys in SCENES:
        for key in approach:
            press(terminal, key)
        times = [took for key in keys if (took := press(terminal, key)) is not None]
        figures = [f"{figure:.0f} ms" for figure in (statistics.median(times), p95(times), max(times))]
        rows.append([name, len(times), *figures, verdict(p95(times) < LIMIT_MS)])
        worst = max(worst, p95(times))
    table("From key to paint", ["", "Keys", "p50", "p95", "Slowest", f"p95 under {LIMIT_MS} ms"], rows)
    return worst < LIMIT_MS


def main() -> int:
    with in_terminal([sys.executable, "-m", "bench.console", "--inner"], os.environ) as console:
        console.await_drawn("35,001 elements")
        return 0 if measure(console.descriptor) else 1


if __name__ == "__main__":
    if "--inner" in sys.argv:
        run_console()
    else:
        sys.exit(main())
