"""Times `find` on the Python documentation's index, a page of 35,001 elements.

Run it from the checkout: python -m bench.find
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tabwarden.page.inventory import Inventory
from tabwarden.page.search import Filters, near_matches, search
from tests.support.bridge import RunningBridge
from tests.support.needs import python_docs
from tests.support.site import Folder

QUERIES = (
    *("zipfile", "abspath", "OrderedDict", "ZoneInfo", "read_text", "asyncio gather", "path join"),
    *("search box", "go button", "heading symbols", "next link in navigation", "close() socket"),
    *("sqlite3 Connection method", "socket", "error", "module", "method", "link", "zipflie", "no such thing"),
)
ROUNDS = 10


def answer(page: Inventory, query: str) -> object:
    return search(page, Filters(query=query)) or near_matches(page, query, ())


def report(title: str, ask: Callable[[str], object], clock: Callable[[], float]) -> None:
    times: dict[str, list[float]] = {query: [] for query in QUERIES}
    for query in QUERIES:
        ask(query)
    for query in QUERIES * ROUNDS:
        start = clock()
        ask(query)
        times[query].append((clock() - start) * 1000)
    cuts = statistics.quantiles([each for series in times.values() for each in series], n=20)
    slowest = sorted(
        ((round(statistics.median(series)), query) for query, series in times.items()), reverse=True
    )
    print(f"{title}: median {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms; slowest {slowest[:8]}")


def main() -> None:
    docs = Folder(python_docs())
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningBridge(Path(folder) / "home", "--launch", "--headless", "--mode", "auto") as bridge,
        bridge.agent("bench") as agent,
    ):
        tab_id = agent.browse(f"{docs.origin}/genindex-all.html").tab_id
        report("The whole call over HTTP", agent.find, time.perf_counter)
        page = bridge.state().pages[tab_id]
    docs.close()
    report("The search alone, in CPU time", partial(answer, page), time.process_time)


if __name__ == "__main__":
    main()
