"""Whether time and memory grow no faster than the page, and what a huge write or page does to the rest."""

import threading
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from bench.contenders import Tabwarden
from bench.figures import MB, peak_memory, progress, table, timed, verdict
from bench.pages import BUTTON, Page, ProbedSite
from bench.stdio import BenchError
from tests.support.processes import scratch_folder
from tests.support.site import Site
from tests.support.waiting import eventually

FACTOR = 10
LIMIT = 500_000
_RECORDS = 130_000
"""Of a write that is nearly as long as a card can show."""
_ELEMENTS_PER_ENTRY, _ENTRIES_PER_SECTION = 5, 100


def _write_index(folder: Path, elements: int) -> Page:
    """An index in sections, with the mix of links, text and markup that a real one has."""
    entry = (
        '<li><a href="#t{0}"><code>term{0}</code></a> in <em>module{1}</em> <a href="#n{0}">[{1}]</a></li>'
    )
    entries = [entry.format(number, number % 97) for number in range(elements // _ELEMENTS_PER_ENTRY)]
    sections = (
        f"<h2>Part {start}</h2><ul>{''.join(entries[start : start + _ENTRIES_PER_SECTION])}</ul>"
        for start in range(0, len(entries), _ENTRIES_PER_SECTION)
    )
    (folder / "page.html").write_text(
        f"<!doctype html><title>Index</title><body><main>{''.join(sections)}</main>"
    )
    return Page(folder, "page.html")


def _renderer_memory(bridge: psutil.Process) -> float:
    children = bridge.children(recursive=True)
    return max(peak_memory(child) for child in children if "--type=renderer" in " ".join(child.cmdline()))


def _finished(tabwarden: Tabwarden, tool: str, **arguments: object) -> str:
    text = tabwarden.call(tool, **arguments)
    while text.startswith("pending"):
        text = tabwarden.call("wait", ticket=text.partition('"ticket": "')[2].partition('"')[0])
    return text


@contextmanager
def _bystander(tabwarden: Tabwarden) -> Iterator[list[float]]:
    """Times the operator's asking what waits, twenty times a second."""
    waits: list[float] = []
    done = threading.Event()

    def ask() -> None:
        while not done.wait(0.05):
            waits.append(timed(tabwarden.bridge.operator.approvals)[0])

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield waits
        finally:
            done.set()
            asking.result()


def _measure(elements: int, browser: str) -> dict[str, float]:
    progress(f"scale: {elements:,} elements")
    with (
        scratch_folder() as folder,
        ProbedSite(_write_index(folder, elements)) as site,
        Tabwarden.running(browser) as tabwarden,
        _bystander(tabwarden) as waits,
    ):
        call = partial(_finished, tabwarden)
        call("browse", url=site.warm_up)
        opening, outline = timed(lambda: call("browse", url=site.url))
        last = f"term{elements // _ELEMENTS_PER_ENTRY - 1}"
        if "has not finished loading" in outline:
            opening += timed(lambda: call("wait", text=last, timeout=120_000))[0]
        first_find, hits = timed(lambda: call("find", query=last))
        tabwarden.ref(hits, f'link "{last}"')
        later_find, _ = timed(lambda: call("find", query="term7"))
        looking, outline = timed(lambda: call("browse"))
        clicking, result = timed(lambda: call("act", action="click", ref=tabwarden.ref(outline, BUTTON)))
        if f"{BUTTON} 1" not in result:
            raise BenchError(f"The click had no result: {result}")
        return {
            "Open and map, ms": opening,
            "First find, ms": first_find,
            "Later find, ms": later_find,
            "Second look, ms": looking,
            "Click and result, ms": clicking,
            "The operator's longest wait, ms": max(waits),
            "The bridge's peak, MB": peak_memory(tabwarden.process),
            "The page's peak, MB": _renderer_memory(tabwarden.process),
        }


def _large_write(browser: str) -> str:
    """The worst case: the page has fetched nothing to compare it with, so every value is news."""
    items = (
        f"Array.from({{length: {_RECORDS}}}, (_, id) => ({{id, name: 'Item number ' + id, price: id * 3}}))"
    )
    script = f"fetch('/save', {{method: 'POST', body: JSON.stringify({items})}})"
    with Site() as site, Tabwarden.running(browser) as tabwarden:
        agent, operator = tabwarden.bridge.agent(), tabwarden.bridge.operator
        agent.browse(site.page(f'<button onclick="{script}">Save</button>'))
        operator.set_mode("writes")
        with _bystander(tabwarden) as waits:
            ticket = agent.ask("act", action="click", ref="button")
            took, [card] = timed(lambda: eventually(operator.approvals, 120))
            operator.approve(card["id"])
            agent.wait(ticket)
        size = len(site.writes[0].body) / MB
    return (
        f"A write of {size:.1f} MB, with {_RECORDS:,} new records, has its card in {took / 1000:.1f} s. "
        f"The operator's longest wait is {max(waits):,.0f} ms."
    )


def _refusal(browser: str) -> str:
    """The elements are hidden, so that the time is Tabwarden's and not the browser's layout."""
    with scratch_folder() as folder, Tabwarden.running(browser) as tabwarden:
        (folder / "page.html").write_text(f"<!doctype html><body><div hidden>{'<i></i>' * LIMIT}</div>")
        with ProbedSite(Page(folder, "page.html")) as site:
            tabwarden.open(site.blank)
            took, text = timed(partial(_refused, tabwarden, site.url))
            tabwarden.open(site.blank)
    return f"Just past {LIMIT:,} elements, refused in {took / 1000:.1f} s, the load included:\n\n> {text}"


def _refused(tabwarden: Tabwarden, url: str) -> str:
    try:
        text = _finished(tabwarden, "browse", url=url)
    except BenchError as error:
        if "too_large" in str(error):
            return str(error).partition("failed: ")[2]
        raise
    raise BenchError(f"A page past the limit was not refused: {text[:300]}")


def run(options: Namespace) -> None:
    sizes = (options.elements, options.elements * FACTOR)
    small, large = (_measure(size, options.browser) for size in sizes)
    rows = []
    for name in small:
        growth = large[name] / small[name]
        rows.append(
            [name, f"{small[name]:,.0f}", f"{large[name]:,.0f}", f"{growth:.1f}×", verdict(growth <= FACTOR)]
        )
    table(
        "Ten times the page",
        ["", *(f"{size:,} elements" for size in sizes), "Growth", f"At most {FACTOR}×"],
        rows,
    )
    print(f"\n{_large_write(options.browser)}\n\n{_refusal(options.browser)}")
