"""Opening and seeking in a recording of 10,000 steps, and how much a step adds to it.

Nothing in the recordings is made up: an agent does one round of work in real Chromium, with the operator
approving each change, and that round's events are then recorded over and over under new numbers. Times
are those of `tabwarden open` in a pseudo-terminal, up to the last byte drawn, Python's start included.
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
from tabwarden.session.events import CardOpened, Event, StepFinished, StepPlanned
from tabwarden.session.journal import Journal, step_of
from tabwarden.session.recorder import Recorder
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


def measure(name: str, path: Path) -> bool:
    opening, size = time_to_open(path, STEPS), path.stat().st_size / STEPS / 1000
    with opened(path) as terminal:
        seconds_until(terminal, f"{STEPS:,} steps".encode())
        press(terminal, "")
        seeks = [jump(terminal, number) for number in random.Random(1).sample(range(2, STEPS), SEEKS)]
    p50, p95 = statistics.median(seeks), statistics.quantiles(seeks, n=20, method="inclusive")[-1]
    print(f"{name:14}{opening:9.0f}{p50:10.1f}{p95:10.1f}{max(seeks):10.1f}{size:11.1f}")
    return opening < OPEN_LIMIT_MS and p95 < SEEK_LIMIT_MS and size < STEP_LIMIT_KB


def main(folder: Path) -> int:
    print(f"{'':14}{'open ms':>9}{'seek p50':>10}{'seek p95':>10}{'seek max':>10}{'KB a step':>11}")
    within = True
    for name, work in (("across pages", work_across_pages), ("on one page", work_on_one_page)):
        path = folder / f"{work.__name__}.sqlite"
        write_session(path, *sample(folder / work.__name__, work))
        within &= measure(name, path)
    short = Path(shutil.copy("tests/session/files/session-1.sqlite", folder))
    print(f"{'6 steps':14}{time_to_open(short, 6):9.0f}")
    return 0 if within else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
