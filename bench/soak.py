"""Memory over thousands of actions, and the CPU that is used while the agent is idle."""

import statistics
import subprocess
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain

import psutil

from bench.contenders import IS_ROOT, Tabwarden
from bench.figures import MB, progress, table, timed, verdict
from bench.pages import BUTTON, Page, ProbedSite
from bench.stdio import BenchError
from bench.terminal import Terminal, in_terminal
from tests.support.bridge import TABWARDEN
from tests.support.devtools import DEVTOOLS_FLAG, DevTools
from tests.support.processes import family_of, scratch_folder

ACTIONS_PER_PAGE = 25
CHECKPOINTS = 10
LEVEL = 0.1
"""Memory is level if it grows by less than this share, from the first checkpoint to the last."""
IDLE_PERCENT = 2
WIND_DOWN_SECONDS, IDLE_SECONDS = 15, 30


class _Inspected(Tabwarden):
    flags = (DEVTOOLS_FLAG,)


@contextmanager
def _watched(console: Terminal) -> Iterator[None]:
    """Reads the screen as a terminal would, or the console would block."""
    done = threading.Event()

    def watch() -> None:
        while not done.is_set():
            console.read(0.2)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _heap(devtools: DevTools, kind: str, url_part: str) -> float:
    """Megabytes of scripts' objects and of the DOM that are still in use. A process frees the rest lazily."""
    session = devtools.attach(kind, url_part)
    for _ in range(2):
        devtools.send("HeapProfiler.collectGarbage", session)
    usage = devtools.send("Runtime.getHeapUsage", session)
    devtools.send("Target.detachFromTarget", sessionId=session)
    return (usage["usedSize"] + usage.get("embedderHeapUsedSize", 0)) / MB


def _memory(tabwarden: Tabwarden, console: Terminal, site: ProbedSite) -> dict[str, float]:
    with DevTools(tabwarden.bridge.home / "profile") as devtools:
        return {
            "Bridge": tabwarden.process.memory_full_info().uss / MB,
            "Console": psutil.Process(console.pid).memory_full_info().uss / MB,
            "Page": _heap(devtools, "page", site.url),
            "Extension's worker": _heap(devtools, "service_worker", "worker/main.js"),
        }


def _work_on_a_page(tabwarden: Tabwarden, site: ProbedSite) -> float:
    """Gives the milliseconds of the bridge's own processor time that an action took."""
    before = sum(tabwarden.process.cpu_times()[:2])
    outline = tabwarden.open(site.url)
    button, field = tabwarden.ref(outline, BUTTON), tabwarden.ref(outline, "textbox")
    for number in range(ACTIONS_PER_PAGE):
        if number % 5 == 4:
            reply = tabwarden.call("act", action="type", ref=field, text=f"word {number}")
        else:
            reply = tabwarden.click(button)
        if "confirmed: " not in reply:
            raise BenchError(f"An action was not confirmed: {reply}")
    tabwarden.transcript.clear()
    return (sum(tabwarden.process.cpu_times()[:2]) - before) * 1000 / ACTIONS_PER_PAGE


def _idle_percents(groups: dict[str, list[psutil.Process]]) -> dict[str, float]:
    def seconds_used() -> dict[psutil.Process, float]:
        used = {}
        for process in chain(*groups.values()):
            with suppress(psutil.NoSuchProcess):
                used[process] = sum(process.cpu_times()[:2])
        return used

    before = seconds_used()
    time.sleep(IDLE_SECONDS)
    spent = {process: used - before[process] for process, used in seconds_used().items()}
    return {name: 100 * sum(spent.get(p, 0) for p in group) / IDLE_SECONDS for name, group in groups.items()}


@contextmanager
def _bare_browser(browser: str, url: str) -> Iterator[int]:
    with scratch_folder() as profile:
        flags = ["--headless", "--window-size=1280,900", "--remote-debugging-port=0", "--no-first-run"]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        command = [browser, f"--user-data-dir={profile}", *flags, *["--no-sandbox"] * IS_ROOT, url]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as bare:
            try:
                yield bare.pid
            finally:
                family = family_of(bare.pid)
                bare.terminate()
                psutil.wait_procs(family, timeout=10)


def _print(samples: dict[int, dict[str, float]], idle: dict[str, float], bare: float) -> None:
    rows = []
    for name in samples[max(samples)]:
        sizes = [sample[name] for sample in samples.values()]
        growth = sizes[-1] / sizes[0] - 1
        rows.append([name, *(f"{size:.1f}" for size in sizes), f"{growth:+.0%}", verdict(growth < LEVEL)])
    header = [
        "Actions",
        *(f"{pages * ACTIONS_PER_PAGE:,}" for pages in samples),
        "Growth",
        f"Under {LEVEL:.0%}",
    ]
    table(f"Megabytes and times over {max(samples)} navigations", header, rows)
    extra = sum(idle.values()) - bare
    figures = [f"{percent:.1f}%" for percent in (*idle.values(), bare, extra)]
    header = [*idle, "Bare browser", "Extra", f"Under {IDLE_PERCENT}%"]
    table("Share of a core with the agent idle", header, [[*figures, verdict(extra < IDLE_PERCENT)]])


def run(options: Namespace) -> None:
    pages_per_checkpoint = max(options.actions // ACTIONS_PER_PAGE // CHECKPOINTS, 1)
    samples, costs = {}, []
    with (
        ProbedSite(Page.named("index")) as site,
        # It starts now, so that its own start-up is long over when the two are compared.
        _bare_browser(options.browser, site.url) as bare,
        _Inspected.running(options.browser) as tabwarden,
        in_terminal(TABWARDEN, tabwarden.bridge.environment) as console,
        _watched(console),
    ):
        for pages in range(1, pages_per_checkpoint * CHECKPOINTS + 1):
            took, used = timed(lambda: _work_on_a_page(tabwarden, site))
            costs.append((took / ACTIONS_PER_PAGE, used))
            if pages % pages_per_checkpoint == 0:
                took, used = map(statistics.median, zip(*costs[-pages_per_checkpoint:], strict=True))
                times = {"An action, ms": took, "Of that, the bridge's work, ms": used}
                samples[pages] = _memory(tabwarden, console, site) | times
                progress(f"soak: {pages * ACTIONS_PER_PAGE:,} actions, {samples[pages]}")
        time.sleep(WIND_DOWN_SECONDS)
        bridge, *browser = family_of(tabwarden.process.pid)
        ours = {"Bridge": [bridge], "Console": family_of(console.pid), "Browser": browser}
        idle = _idle_percents(ours | {"bare": family_of(bare)})
    _print(samples, idle, idle.pop("bare"))
