"""Whole `find` calls on the Python documentation's index, a page of 35,001 elements."""

import statistics
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from bench.contenders import Tabwarden
from bench.figures import p95, table, timed, verdict
from bench.stdio import BenchError
from tests.support.needs import python_docs
from tests.support.site import Folder

QUERIES = (
    *("zipfile", "abspath", "OrderedDict", "ZoneInfo", "read_text", "asyncio gather", "path join"),
    *("search box", "go button", "heading symbols", "next link in navigation", "close() socket"),
    *("sqlite3 Connection method", "socket", "error", "module", "method", "link", "zipflie", "no such thing"),
)
LIMIT_MS = 20


def _row(route: str, ask: Callable[[str], object], rounds: int) -> list[str]:
    calls = [(timed(partial(ask, query))[0], query) for query in QUERIES * rounds]
    times = [took for took, _ in calls]
    longest, slowest = max(calls)
    figures = [f"{figure:.1f} ms" for figure in (statistics.median(times), p95(times))]
    worst = f'{longest:.0f} ms, "{slowest}"'
    return [route, str(len(times)), *figures, worst, f"{LIMIT_MS} ms", verdict(p95(times) < LIMIT_MS)]


def run(options: Namespace) -> None:
    with Folder(python_docs()) as docs, Tabwarden.running(options.browser) as tabwarden:
        url, rounds = f"{docs.origin}/genindex-all.html", 3 * options.repeats
        tabwarden.open(url)
        rows = [_row("MCP stdio", lambda query: tabwarden.call("find", query=query), rounds)]
        if "#os.path.abspath" not in tabwarden.call("find", query="abspath"):
            raise BenchError("find did not find abspath.")
        tabwarden.call("tabs", action="close")
        with tabwarden.bridge.agent("bench") as agent:
            agent.browse(url)
            rows.append(_row("HTTP", agent.find, rounds))
    table("`find` on 35,001 elements", ["Over", "Calls", "Median", "p95", "Slowest", "Target", ""], rows)
