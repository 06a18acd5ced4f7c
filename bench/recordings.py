"""Opening and seeking in a recording of 10,000 steps, and how much a step adds to it.

Nothing in the recordings is made up: an agent does one round of work in real Chromium, with the operator
approving each change, and that round's events are then recorded over and over under new numbers.
"Load" is reading the file, as a running console does. The other times are those of `tabwarden open` in a
pseudo-terminal, up to the last byte drawn: opening includes Python's start, and a seek is a jump far away.
Run from the top of the checkout: python -m bench.recordings
"""

import os
import pty
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.console import ENTER, press
from bench.figures import p95, table, timed, verdict
from tabwarden.session.events import CardOpened, Event, StepFinished, StepPlanned, step_of
from tabwarden.session.journal import Journal
from tabwarden.session.recorder import Recorder
from tabwarden.session.recording import Recording
from tests.support.bridge import TABWARDEN, Agent, Person, RunningBridge, environment_for
from tests.support.site import Site

STEPS, SEEKS = 10_000, 40
OPEN_LIMIT_MS, SEEK_LIMIT_MS, STEP_LIMIT_KB = 1000, 100, 20
WORDS = ["amber", "basket", "cedar", "drill", "enamel", "funnel", "gasket", "hinge", "kettle", "lantern"]

FORM = """<form onsubmit="event.preventDefault(); fetch('/saved', {method: 'POST'}).then(() => {
  said.textContent = 'Saved at ' + performance.now() })"><label>Note <input id=note></label>
<button id=save>Save</button></form><p id=said role=status></p>"""


def orders(rows: int) -> str:
    pick = random.Random(1)
    body = "".join(
        f"<tr class=order data-id={pick.getrandbits(48):x}><td><input type=checkbox></td>"
        f"<td><a href=/order>#{1000 + row}</a></td><td>{' '.join(pick.sample(WORDS, 4))}</td>"
        f"<td>€{pick.randrange(10**5) / 100}</td><td><span class=badge>{pick.choice(WORDS)}</span></td></tr>"
        for row in range(rows)
    )
    return f"<title>Orders</title><h1>Orders</h1>{FORM}<table aria-label=Orders>{body}</table>"


def approved(agent: Agent, operator: Person, **arguments: str) -> None:
    ticket = agent.ask("act", **arguments)
    operator.approve(operator.card()["id"])
    assert agent.wait(ticket).effect == "confirmed"


def work_on_one_page(agent: Agent, operator: Person, _: str) -> None:
    approved(agent, operator, action="click", ref=agent.ref(role="checkbox"))
    approved(agent, operator, action="type", ref=agent.ref("Note"), text="the parcel arrived broken")
    approved(agent, operator, action="click", ref=agent.ref("Save"))
    agent.call("read")


def work_across_pages(agent: Agent, operator: Person, url: str) -> None:
    approved(agent, operator, action="click", ref=agent.ref("#1042", role="link"))
    work_on_one_page(agent, operator, url)
    agent.browse(url)


def sample(folder: Path, work: Callable[[Agent, Person, str], None]) -> tuple[list[Event], list[Event]]:
    """The events up to the first page, and those of one round of work."""
    flags = ("--launch", "--headless", "--mode", "auto")
    with Site() as site, RunningBridge(folder, *flags) as bridge, bridge.agent("bench") as agent:
        site.page(orders(20), "/order")
        site.page("", "/saved")
        agent.browse(url := site.page(orders(250), "/orders"))
        bridge.operator.set_mode("ask")
        opening = bridge.events()
        work(agent, bridge.operator, url)
        return opening, bridge.events()[len(opening) :]


def write_session(path: Path, opening: list[Event], round_of_work: list[Event]) -> None:
    per_round = len({event.step for event in round_of_work if isinstance(event, StepPlanned)})
    with closing(Journal.create(path)) as journal:
        recorder = Recorder(journal)
        for event in opening:
            recorder.emit(event)
        while True:
            for event in round_of_work:
                recorder.emit(event)
                if isinstance(event, StepFinished) and event.step == STEPS:
                    return
                if step_of(event):
                    (event.card if isinstance(event, CardOpened) else event).step += per_round


def seconds_until(terminal: int, words: bytes) -> float:
    started, seen = time.perf_counter(), b""
    while words not in seen:
        seen += os.read(terminal, 1 << 16)
    return time.perf_counter() - started


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """`tabwarden open` in a 160x45 pseudo-terminal."""
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (45, 160))
    environment = environment_for(path.parent, TERM="xterm-256color", COLORTERM="truecolor")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
    with subprocess.Popen([*TABWARDEN, "open", path], env=environment, **streams) as console:
        os.close(inner)
        try:
            yield terminal
        finally:
            console.kill()
            os.close(terminal)


def jump(terminal: int, number: int) -> float:
    """Milliseconds from Enter until the screen is still."""
    press(terminal, "#")
    press(terminal, str(number))
    took = press(terminal, ENTER)
    assert took is not None
    return took


def time_to_open(path: Path, steps: int) -> float:
    """From starting the process until the timeline is drawn: the median of five, in milliseconds."""
    times = []
    for _ in range(5):
        with opened(path) as terminal:
            times.append(seconds_until(terminal, f"{steps:,} steps".encode()) * 1000)
    return statistics.median(times)


def measure(path: Path) -> tuple[list[str], bool]:
    """The cells of a table's row, and whether each limit was met."""
    reading = statistics.median(timed(lambda: Recording(path))[0] for _ in range(5))
    opening, size = time_to_open(path, STEPS), path.stat().st_size / STEPS / 1000
    with opened(path) as terminal:
        seconds_until(terminal, f"{STEPS:,} steps".encode())
        press(terminal, "")
        seeks = [jump(terminal, number) for number in random.Random(1).sample(range(2, STEPS), SEEKS)]
    limited = [(reading, OPEN_LIMIT_MS), (opening, OPEN_LIMIT_MS)]
    limited += [(statistics.median(seeks), SEEK_LIMIT_MS), (p95(seeks), SEEK_LIMIT_MS), (size, STEP_LIMIT_KB)]
    cells = [f"{figure:,.1f} ({verdict(figure < limit)})" for figure, limit in limited]
    return cells, all(figure < limit for figure, limit in limited)


def main(folder: Path) -> int:
    rows, within = [], True
    for name, work in (("across pages", work_across_pages), ("on one page", work_on_one_page)):
        path = folder / f"{work.__name__}.sqlite"
        write_session(path, *sample(folder / work.__name__, work))
        cells, met = measure(path)
        rows.append([name, *cells])
        within &= met
    header = ["Work", "Load, ms", "Open from a shell, ms", "Seek p50, ms", "Seek p95, ms", "KB a step"]
    table(f"A recording of {STEPS:,} steps", header, rows)
    short = Path(shutil.copy("tests/session/files/session-1.sqlite", folder))
    print(f"\nOne of 6 steps opens from a shell in {time_to_open(short, 6):,.0f} ms.")
    return 0 if within else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
