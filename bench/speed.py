"""Open and map, a second look, and a click with its result: each contender in turn, on the same page."""

import statistics
import time
from argparse import Namespace
from dataclasses import dataclass

from bench.contenders import CONTENDERS, Contender, Tabwarden, excusing_a_peer
from bench.figures import peak_memory, progress, table, timed, verdict
from bench.pages import BUTTON, NAMES, Page, ProbedSite
from bench.stdio import BenchError

# The most that Tabwarden may take of the best peer's time, on a small page and on a large one.
TARGETS = {"Open and map": (1.0, 0.6), "Click and result": (0.8, 0.1), "Second look": (1.0, 0.05)}
MEMORY_TARGETS = (120, 200)
LARGE_PAGE = 10_000
SMALL_PAGE_FACTOR = 3
"""Small pages are quick and noisy, so they get this many times the rounds."""
OUT_OF_THE_RUNNING = 1.5
_CLOCK_SLACK_MS = 20


@dataclass
class Round:
    times: tuple[float, float, float]
    """In the order of `TARGETS`."""
    map_size: int
    elements: int


@dataclass
class Series:
    rounds: list[Round]
    memory: float = 0

    def median(self, measure: int) -> float:
        return statistics.median(each.times[measure] for each in self.rounds)

    @property
    def is_large(self) -> bool:
        return self.rounds[0].elements >= LARGE_PAGE


def one_round(contender: Contender, site: ProbedSite, url: str) -> Round:
    began = time.time() * 1000
    opening, first = timed(lambda: contender.open(url))
    contender.ref(first, f"{BUTTON} 0")
    looking, second = timed(contender.look)
    ref = contender.ref(second, f"{BUTTON} 0")
    pressed = time.time() * 1000
    clicking, result = timed(lambda: contender.click(ref))
    contender.open(site.blank)
    contender.transcript.clear()

    report = site.report()
    if not began - _CLOCK_SLACK_MS <= report.opened <= began + opening:
        raise BenchError(f"{contender.name} did not load {url} anew while it was timed.")
    if len(report.clicks) != 1 or not pressed - _CLOCK_SLACK_MS <= report.clicks[0] <= pressed + clicking:
        raise BenchError(f"{contender.name}'s click did not land exactly once while it was timed.")
    if f"{BUTTON} 1" not in result:
        raise BenchError(f"{contender.name} did not show the click's result:\n{result[:600]}")
    return Round((opening, clicking, looking), len(first), report.elements)


def _is_beaten(series: Series, peers: list[Series]) -> bool:
    """Whether more rounds, at many seconds each, could not make this the best peer at anything."""
    return series.is_large and all(
        any(series.median(measure) > OUT_OF_THE_RUNNING * peer.median(measure) for peer in peers)
        for measure in range(len(TARGETS))
    )


def _measure(kind: type[Contender], page: Page, options: Namespace, peers: list[Series]) -> Series:
    with ProbedSite(page) as site, kind.running(options.browser) as contender:
        one_round(contender, site, site.warm_up)
        series = Series([one_round(contender, site, site.url)])
        wanted = options.repeats * (1 if series.is_large else SMALL_PAGE_FACTOR)
        while len(series.rounds) < wanted and not _is_beaten(series, peers):
            series.rounds.append(one_round(contender, site, site.url))
        series.memory = peak_memory(contender.process)
    return series


def _print(name: str, results: dict[str, Series]) -> None:
    own = results.get(Tabwarden.name)
    peers = [series for series in results.values() if series is not own]
    first = next(iter(results.values()))
    rows = []
    for measure, (title, targets) in enumerate(TARGETS.items()):
        judged = ["", "", ""]
        if own and peers:
            ratio = own.median(measure) / min(peer.median(measure) for peer in peers)
            target = targets[first.is_large]
            judged = [
                f"{ratio:.3f}×" if ratio < 0.2 else f"{ratio:.2f}×",
                f"{target}×",
                verdict(ratio <= target),
            ]
        rows.append([title, *(f"{series.median(measure):,.0f} ms" for series in results.values()), *judged])
    limit = MEMORY_TARGETS[first.is_large]
    judged = ["", f"{limit} MB", verdict(own.memory < limit)] if own else ["", "", ""]
    rows += [
        ["Peak memory", *(f"{series.memory:.0f} MB" for series in results.values()), *judged],
        [
            "Map, in characters",
            *(f"{series.rounds[0].map_size:,}" for series in results.values()),
            "",
            "",
            "",
        ],
        ["Rounds", *(len(series.rounds) for series in results.values()), "", "", ""],
    ]
    header = ["", *results, "Against the best", "Target", ""]
    table(f"{name}, {first.rounds[0].elements:,} elements", header, rows)


def _race(name: str, options: Namespace) -> None:
    results: dict[str, Series] = {}
    failures: list[str] = []
    for contender in options.contenders:
        progress(f"speed: {name}, {contender}")
        peers = [series for who, series in results.items() if Tabwarden.name not in (who, contender)]
        with excusing_a_peer(contender, failures):
            results[contender] = _measure(CONTENDERS[contender], Page.named(name), options, peers)
    if results:
        _print(name, results)
    print(*failures, sep="\n", end="\n" * bool(failures))


def run(options: Namespace) -> None:
    for name in options.pages or NAMES:
        _race(name, options)
