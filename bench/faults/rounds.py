"""A round: several agents each attempt a mutation, and one part is killed at a random moment."""

import random
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from bench.faults.checker import Violation, recorded_statuses, violations
from bench.faults.mutations import CONTROLS, CountingServer, Mutation
from bench.faults.people import ScriptedAgent, ScriptedOperator
from tests.support.processes import in_terminal
from tests.support.rig import Rig
from tests.support.site import Site

AGENTS = 4
FAULTS = {"worker": 5, "link": 5, "tab crash": 2, "tab close": 2, "client": 3, "console": 1, "bridge": 2}
"""With how often each comes. In `writes` mode it is the operator who closes the tab."""
BY_HAND = "tab close by hand"
MOMENTS = ("start", "card", "decision", "dispatch", "arrival")
_DISPATCHES = (b'"perform"', b'"releaseWrite"', b'"answerDialog"', b'"runScript"')
_MEAN_DELAY = 0.08


@dataclass
class Round:
    mode: str
    """It changes only with the pages, since a click from before could yet send something."""
    fault: str
    moment: str
    delay: float
    """From the first such moment to the fault."""
    mutations: list[Mutation]


def plan(seed: int, faults: Sequence[str], rounds_a_mode: int = 10) -> list[Round]:
    chance, rounds = random.Random(seed), []
    for index, fault in enumerate(faults):
        mode = ("ask", "writes")[index // rounds_a_mode % 2]
        mutations = [
            Mutation(number, chance.choice(list(CONTROLS)), chance.random() < 0.7, mode, fault)
            for number in range(index * AGENTS, (index + 1) * AGENTS)
        ]
        delay = chance.expovariate(1 / _MEAN_DELAY)
        rounds.append(Round(mode, fault, chance.choice(MOMENTS), delay, mutations))
    return rounds


class Run:
    def __init__(self, rig: Rig, site: Site, seed: int, rounds: Sequence[Round]) -> None:
        self.mutations: dict[str, Mutation] = {}
        """Those attempted so far."""
        self.server = CountingServer(site, lambda mutation: self._note_moment("arrival", mutation))
        self.faults: Counter[str] = Counter()
        self.mid_call: Counter[str] = Counter()
        """The faults that struck while a call that they could hit was unanswered."""
        self.errors: list[str] = []
        """What the bridges logged, since no fault should surprise one, and why the run broke off."""
        self._rig, self._agents = rig, self._new_agents(rig)
        self._pages: dict[str, str] = {}
        for _, stretch in groupby(rounds, lambda turn: turn.mode):
            for lane in zip(*(turn.mutations for turn in stretch), strict=True):
                self._pages |= dict.fromkeys((mutation.name for mutation in lane), self.server.page_for(lane))
        self._exposed: list[Mutation] = []
        self._reached = {moment: threading.Event() for moment in MOMENTS}
        self._operator = ScriptedOperator(self.mutations, seed, self._note_moment)
        rig.relay.on_request = self._note_dispatch

    @staticmethod
    def _new_agents(rig: Rig) -> list[ScriptedAgent]:
        return [ScriptedAgent(rig.bridge, f"agent-{lane}" if lane else None) for lane in range(AGENTS)]

    def _note_moment(self, moment: str, mutation: Mutation) -> None:
        if mutation in self._exposed:
            self._reached[moment].set()

    def _note_dispatch(self, request: bytes) -> None:
        if any(op in request for op in _DISPATCHES):
            self._reached["dispatch"].set()

    def play(self, turn: Round) -> None:
        rig, bridge = self._rig, self._rig.bridge
        finished, logged = threading.Event(), bridge.log.stat().st_size
        with ThreadPoolExecutor(AGENTS + 1) as pool:
            attending = pool.submit(self._operator.attend, bridge, finished)
            try:
                list(
                    pool.map(ScriptedAgent.open, self._agents, (self._pages[m.name] for m in turn.mutations))
                )
                bridge.operator.set_mode(turn.mode)
                with self._aimed(turn) as strike:
                    self._attempt(turn, pool, strike)
            finally:
                finished.set()
        attending.result()
        self.errors += filter(None, [bridge.log.read_bytes()[logged:].decode()])
        if turn.fault == "bridge":
            self.replace_bridge()
        rig.await_link()

    def _attempt(self, turn: Round, pool: ThreadPoolExecutor, strike: Callable[[], object]) -> None:
        self.mutations |= {mutation.name: mutation for mutation in turn.mutations}
        self._exposed = turn.mutations[:1] if turn.fault.startswith(("tab", "client")) else turn.mutations
        self._reached = {moment: threading.Event() for moment in MOMENTS}
        attempts = [
            pool.submit(
                agent.attempt, mutation, in_shell=turn.fault == "client" and mutation in self._exposed
            )
            for agent, mutation in zip(self._agents, turn.mutations, strict=True)
        ]

        def is_mid_call() -> bool:
            return not all(attempt.done() for attempt in attempts[: len(self._exposed)])

        self._reached["start"].set()
        while is_mid_call() and not self._reached[turn.moment].wait(0.05):
            pass
        time.sleep(turn.delay)
        self.faults[turn.fault] += 1
        self.mid_call[turn.fault] += is_mid_call()
        strike()
        for attempt in attempts:
            attempt.result()

    @contextmanager
    def _aimed(self, turn: Round) -> Iterator[Callable[[], object]]:
        """Gives the function that brings the fault about."""
        rig, victim, fault = self._rig, self._agents[0], turn.fault
        if fault == "console":
            with in_terminal(rig.bridge.environment) as terminal:
                # The header names the two that joined last, in whichever order they came.
                terminal.sees("agent-")
                yield terminal.family[0].kill
        elif fault == "tab close" and turn.mode == "writes":
            own = [tab["tabId"] for tab in victim.client.call("tabs").tabs if tab["bound"]]
            yield lambda: rig.bridge.as_operator("tabs", action="close", tabId=own[0])
        elif fault.startswith("tab"):
            with rig.devtools() as devtools:
                tabs = [tab["targetId"] for tab in devtools.targets("page") if tab["url"] == victim.page]
                if fault != "tab crash":
                    yield lambda: [devtools.send("Target.closeTarget", targetId=tab) for tab in tabs]
                else:
                    sessions = [
                        devtools.send("Target.attachToTarget", targetId=t, flatten=True) for t in tabs
                    ]
                    yield lambda: [devtools.post("Page.crash", one["sessionId"]) for one in sessions]
        else:
            parts = {"worker": rig.stop_worker, "link": rig.relay.cut, "client": victim.kill}
            yield (parts | {"bridge": rig.bridge.process.kill})[fault]
        if fault.startswith("tab"):
            victim.page = ""

    def replace_bridge(self) -> None:
        """The extension then lets go of every tab, which sends whatever request is still paused there."""
        rig = self._rig
        for agent in self._agents:
            agent.client.close()
        rig.start_bridge("ask")
        rig.await_link()
        self._agents = self._new_agents(rig)
        with rig.devtools() as devtools:
            for tab in devtools.targets("page"):
                if "localhost" in tab["url"]:
                    devtools.send("Target.closeTarget", targetId=tab["targetId"])


@dataclass
class Ending:
    run: Run
    recorded: dict[str, list[str]]
    violations: list[Violation]


def play_all(folder: Path, seed: int, rounds: Sequence[Round], tell: Callable[[str], object]) -> Ending:
    with Site() as site, Rig(folder, "ask") as rig:
        run = Run(rig, site, seed, rounds)
        try:
            for number, turn in enumerate(rounds, 1):
                tell(
                    f"round {number} of {len(rounds)}: {turn.fault}, after the {turn.moment}, in {turn.mode}"
                )
                run.play(turn)
            run.replace_bridge()
        except (Exception, KeyboardInterrupt):
            # What it has seen so far is still worth judging.
            run.errors.append(f"The run broke off. {traceback.format_exc()}")
    recorded = recorded_statuses((rig.home / "sessions").glob("*.sqlite"))
    return Ending(run, recorded, violations(run.mutations.values(), run.server.arrivals, recorded))
