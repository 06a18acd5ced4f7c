"""Times whole calls over HTTP, in auto mode with recording on, on three of Python's documentation pages.

Run it from the checkout: python -m bench.calls
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tabwarden import Reply
from tests.support.bridge import Agent, RunningBridge
from tests.support.needs import python_docs
from tests.support.site import Folder

PAGES = ("index.html", "library/stdtypes.html", "genindex-all.html")
ROUNDS = 3


def timed(call: Callable[[], Reply], effect: str | None = None) -> float:
    start = time.perf_counter()
    reply = call()
    if (reply.status, reply.effect) != ("done", effect):
        raise SystemExit(reply.text)
    return (time.perf_counter() - start) * 1000


def one_round(agent: Agent, url: str) -> tuple[float, float, float]:
    opening = timed(partial(agent.browse, url))
    looking = timed(agent.browse)
    field = agent.ref("quick search", field=True)
    return opening, looking, timed(partial(agent.act, "type", field, text="zip"), "confirmed")


def main() -> None:
    with (
        Folder(python_docs()) as docs,
        tempfile.TemporaryDirectory() as folder,
        RunningBridge(Path(folder) / "home", "--launch", "--headless", "--mode", "auto") as bridge,
        bridge.agent("bench") as agent,
    ):
        for page in PAGES:
            rounds = [one_round(agent, f"{docs.origin}/{page}") for _ in range(ROUNDS)]
            opening, looking, typing = map(statistics.median, zip(*rounds, strict=True))
            print(f"{page}: open and map {opening:.0f} ms, look again {looking:.0f} ms, type {typing:.0f} ms")


if __name__ == "__main__":
    main()
