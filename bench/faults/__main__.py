"""Attempts mutations while faults strike at random, and prints what the server saw. See docs/faults.md."""

import argparse
import itertools
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.faults.checker import RULES, broken_rules, statuses_of, story_of
from bench.faults.faults import FAULTS
from bench.faults.mutations import Mutation
from bench.faults.rounds import AGENTS, Ending, Round, plan, play_all

_COUNTS = ("Mutations", "Approved", "Arrived", "As done", "As unknown", "Violations")


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("--mutations", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", nargs="+", default=list(FAULTS), choices=list(FAULTS), metavar="FAULT")
    parser.add_argument("--browsers", type=int, default=2, help="how many run side by side")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the evidence")
    return parser.parse_args()


def _progress(rounds: int, started: float) -> Callable[[Round], None]:
    numbers = itertools.count(1)

    def tell(turn: Round) -> None:
        where = f"{time.monotonic() - started:4.0f} s, round {next(numbers)} of {rounds}"
        what = f"{turn.fault}, after the {turn.moment}, in {turn.mode}, {turn.seconds:.1f} s"
        broken = [f"; {m.name} {rule.upper()}" for m in turn.mutations for rule in broken_rules(m, None)]
        print(f"{where}: {what}{''.join(broken)}", file=sys.stderr)

    return tell


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for cells in [heads, ["---"] * len(heads), *rows]:
        print(f"| {' | '.join(map(str, cells))} |")
    print()


def _report(ending: Ending) -> None:
    violations = ending.violations

    def counts(tried: Sequence[Mutation]) -> list[int]:
        arrived = [statuses_of(m.arrivals[0], ending.recorded.get(m.name, [])) for m in tried if m.arrivals]
        return [
            len(tried),
            sum(any(answer.approved for answer in mutation.answers) for mutation in tried),
            len(arrived),
            sum("done" in statuses and "unknown" not in statuses for statuses in arrived),
            sum("unknown" in statuses for statuses in arrived),
            sum(violation.mutation in tried for violation in violations),
        ]

    def fault_row(label: str, rounds: Sequence[Round]) -> list[object]:
        tried = [mutation for turn in rounds for mutation in turn.mutations]
        return [label, len(rounds), sum(turn.was_mid_call for turn in rounds), *counts(tried)]

    kinds = sorted({mutation.kind for mutation in ending.mutations})
    _table(
        ["Mutation", *_COUNTS], [[k, *counts([m for m in ending.mutations if m.kind == k])] for k in kinds]
    )
    faults = sorted({turn.fault for turn in ending.rounds})
    rows = [fault_row(fault, [turn for turn in ending.rounds if turn.fault == fault]) for fault in faults]
    _table(["Fault", "Times", "Mid-call", *_COUNTS], [*rows, fault_row("all", ending.rounds)])
    broken = Counter(violation.rule for violation in violations)
    print("Writes", "; ".join(f"{rule}: {broken[rule]}" for rule in RULES) + ".")
    for rule, mutation in violations:
        print(f"- {rule}: {story_of(mutation, ending.recorded.get(mutation.name, []))}")
    print(f"Errors: {len(ending.errors)}.", *ending.errors, sep="\n")


def main() -> int:
    options, started = _parse(), time.monotonic()
    weights = [FAULTS[fault] for fault in options.faults]
    faults = random.Random(options.seed).choices(options.faults, weights, k=-(-options.mutations // AGENTS))
    folder = options.keep or Path(tempfile.mkdtemp(prefix="faults-"))
    tell = _progress(len(faults), started)
    ending = play_all(folder, options.seed, plan(options.seed, faults), tell, options.browsers)
    _report(ending)
    print(f"Seed {options.seed}, {time.monotonic() - started:.0f} s.")
    has_failed = bool(ending.violations or ending.errors)
    if has_failed or options.keep:
        stories = (story_of(m, ending.recorded.get(m.name, [])) for m in ending.mutations)
        (folder / "mutations.txt").write_text("\n".join([*stories, *ending.errors]))
        print(f"The recordings, and all that was seen of each mutation, are in {folder}.")
    else:
        shutil.rmtree(folder)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
