"""A round: several agents each attempt a mutation, and one fault strikes at a random moment."""

import itertools
import random
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from bench.faults.checker import Recorded, Violation, recorded_steps, violations
from bench.faults.faults import LOSE_DEBUGGER, ONE_AGENT, aimed
from bench.faults.mutations import CONTROLS, Mutation
from bench.faults.people import ScriptedAgent, ScriptedOperator
from bench.faults.server import CountingServer
from tests.support.password_manager import write_password_manager
from tests.support.rig import Rig

AGENTS = 4
MOMENTS = ("start", "card", "decision", "dispatch", "arrival")
_APPROVALS = {0: 25, 1: 15, 9: 60}
"""How many of a mutation's cards the operator approves, and how often."""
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
    was_mid_call: bool = False
    """Whether the fault struck while a call that it could hit was unanswered."""
    seconds: float = 0


def _dealt(chance: random.Random) -> Iterator[str]:
    """So that even a short run has every kind."""
    while True:
        yield from chance.sample(list(CONTROLS), len(CONTROLS))


def plan(seed: int, faults: Sequence[str], rounds_a_mode: int = 10) -> list[list[Round]]:
    """Stretches of rounds, each in one mode."""
    chance, rounds = random.Random(seed), []
    kinds = _dealt(chance)
    for index, fault in enumerate(faults):
        mode = ("ask", "writes")[index // rounds_a_mode % 2]
        approvals = chance.choices(list(_APPROVALS), list(_APPROVALS.values()), k=AGENTS)
        mutations = [
            Mutation(index * AGENTS + lane, next(kinds), approvals[lane], mode, fault)
            for lane in range(AGENTS)
        ]
        delay = chance.expovariate(1 / _MEAN_DELAY)
        rounds.append(Round(mode, fault, chance.choice(MOMENTS), delay, mutations))
    return [list(stretch) for _, stretch in itertools.groupby(rounds, lambda turn: turn.mode)]


@dataclass
class Ending:
    rounds: list[Round] = field(default_factory=list)
    """Those that were begun."""
    errors: list[str] = field(default_factory=list)
    """What the bridges logged, since no fault should surprise one, and why a browser's share broke off."""
    recorded: dict[str, list[Recorded]] = field(default_factory=dict)

    @property
    def mutations(self) -> list[Mutation]:
        return [mutation for turn in self.rounds for mutation in turn.mutations]

    @property
    def violations(self) -> list[Violation]:
        return violations(self.mutations, self.recorded)


class Player:
    """Plays rounds in one browser."""

    def __init__(self, rig: Rig, server: CountingServer, seed: int, ending: Ending) -> None:
        self._rig, self._server, self._ending = rig, server, ending
        self._agents = self._new_agents()
        self._mutations: dict[str, Mutation] = {}
        self._exposed: list[Mutation] = []
        self._reached = {moment: threading.Event() for moment in MOMENTS}
        self._operator = ScriptedOperator(self._mutations, seed, self._note_moment)
        self._leftovers: set[str] = set()
        """The tabs to close after the next round."""
        self._logged = 0
        rig.relay.on_request = self._note_dispatch
        server.on_write = lambda mutation: self._note_moment("arrival", mutation)

    def _new_agents(self) -> list[ScriptedAgent]:
        return [ScriptedAgent(self._rig.bridge, f"agent-{lane}" if lane else None) for lane in range(AGENTS)]

    def _note_moment(self, moment: str, mutation: Mutation) -> None:
        if mutation in self._exposed:
            self._reached[moment].set()

    def _note_dispatch(self, request: bytes) -> None:
        if any(op in request for op in _DISPATCHES):
            self._reached["dispatch"].set()

    def play(self, stretch: Sequence[Round]) -> Iterator[Round]:
        """Yields each round once it is over."""
        for index, turn in enumerate(stretch):
            started = time.monotonic()
            self._play(turn, list(zip(*(later.mutations for later in stretch[index:]), strict=True)))
            self._recover(turn.fault)
            self._tidy(turn.fault, at_once=turn is stretch[-1])
            turn.seconds = time.monotonic() - started
            yield turn

    def _play(self, turn: Round, lanes: Sequence[Sequence[Mutation]]) -> None:
        bridge, finished = self._rig.bridge, threading.Event()

        def open_page(agent: ScriptedAgent, lane: Sequence[Mutation]) -> None:
            # It stays on a page for as long as it can, so as to meet whatever a fault has left there.
            if not agent.page:
                agent.open(self._server.new_page(lane))

        with ThreadPoolExecutor(AGENTS + 1) as pool:
            attending = pool.submit(self._operator.attend, bridge, finished)
            try:
                list(pool.map(open_page, self._agents, lanes))
                bridge.operator.set_mode(turn.mode)
                with aimed(turn.fault, self._rig, self._server, self._agents[0]) as strike:
                    self._attempt(turn, pool, strike)
            finally:
                finished.set()
        attending.result()

    def _attempt(self, turn: Round, pool: ThreadPoolExecutor, strike: Callable[[], object]) -> None:
        self._ending.rounds.append(turn)
        self._mutations |= {mutation.name: mutation for mutation in turn.mutations}
        self._exposed = turn.mutations[:1] if turn.fault in ONE_AGENT else turn.mutations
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
        while is_mid_call() and not self._reached[turn.moment].wait(0.01):
            pass
        time.sleep(turn.delay)
        turn.was_mid_call = is_mid_call()
        for mutation in turn.mutations:
            mutation.struck_at = time.monotonic()
        strike()
        for attempt in attempts:
            attempt.result()

    def _recover(self, fault: str) -> None:
        self._read_log()
        if fault == "bridge":
            self.replace_bridge()
        self._rig.await_link()
        if fault == "tab crash":
            self._agents[0].page = ""

    def _read_log(self) -> None:
        logged = self._rig.bridge.log.read_text()
        self._ending.errors += filter(None, [logged[self._logged :]])
        self._logged = len(logged)

    def _tidy(self, fault: str, *, at_once: bool) -> None:
        """Popups, and tabs that lost their debugger, get one more round in which to send something."""
        with self._rig.devtools() as devtools:
            spared = set() if at_once or fault in LOSE_DEBUGGER else {agent.page for agent in self._agents}
            tabs = [tab for tab in devtools.targets("page") if not self._rig.is_own_tab(tab)]
            leftovers = {tab["targetId"] for tab in tabs if tab["url"] not in spared}
            closing = self._leftovers | (leftovers if at_once else set())
            devtools.close_tabs(lambda tab: tab["targetId"] in closing)
        self._leftovers = leftovers - closing
        still_open = {tab["url"] for tab in tabs if tab["targetId"] not in closing}
        for agent in self._agents:
            if agent.page not in still_open:
                agent.page = ""

    def replace_bridge(self) -> None:
        """The extension then lets go of every tab, which would send a request that was merely paused."""
        self._read_log()
        for agent in self._agents:
            agent.client.close()
        self._rig.start_bridge("ask")
        self._logged = 0
        self._rig.await_link()
        self._agents = self._new_agents()


def play_all(
    folder: Path,
    seed: int,
    stretches: Sequence[Sequence[Round]],
    tell: Callable[[Round], object],
    browsers: int = 1,
) -> Ending:
    """Each browser has a bridge and a server of its own, and takes the next stretch when it is free."""
    ending, waiting, interrupted = Ending(), iter(stretches), threading.Event()

    def play_share(share: Path) -> None:
        share.mkdir(parents=True)
        server = CountingServer()
        try:
            with server, Rig(share, "ask", extensions=[write_password_manager(share / "other")]) as rig:
                player = Player(rig, server, seed, ending)
                for turn in itertools.chain.from_iterable(map(player.play, waiting)):
                    tell(turn)
                    if interrupted.is_set():
                        raise KeyboardInterrupt
                player.replace_bridge()
        except (Exception, KeyboardInterrupt):
            # What it has seen so far is still worth judging.
            ending.errors.append(f"The run in {share.name} broke off. {traceback.format_exc()}")
        ending.errors += [f"A write that belongs to no mutation: {write}" for write in server.strays]

    with ThreadPoolExecutor(browsers) as pool:
        try:
            list(pool.map(play_share, (folder / f"browser-{n}" for n in range(1, browsers + 1))))
        except KeyboardInterrupt:
            interrupted.set()
    ending.recorded = recorded_steps(folder.glob("*/home/sessions/*.sqlite"))
    return ending
