"""Attempts mutations while parts are killed at random, and prints what the server saw. See docs/faults.md."""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from bench.faults.checker import RULES
from bench.faults.rounds import AGENTS, BY_HAND, FAULTS, Ending, plan, play_all


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("--mutations", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--faults", nargs="+", default=list(FAULTS), choices=[*FAULTS, BY_HAND], metavar="FAULT"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for the recordings")
    return parser.parse_args()


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def _report(outcome: Ending) -> None:
    run = outcome.run
    heads = ["Fault", "Times", "Mid-call", "Mutations", "Approved", "Arrived", "As done", "As unknown"]
    _row(*heads, "Violations")
    print("|---" * (len(heads) + 1) + "|")
    for label, faults in [*((fault, [fault]) for fault in sorted(run.faults)), ("all", list(run.faults))]:
        tried = [mutation for mutation in run.mutations.values() if mutation.fault in faults]
        arrived = [outcome.recorded.get(m.name, []) for m in tried if m.name in run.server.arrivals]
        _row(
            label,
            sum(run.faults[fault] for fault in faults),
            sum(run.mid_call[fault] for fault in faults),
            len(tried),
            sum(mutation.approved_at is not None for mutation in tried),
            len(arrived),
            sum("done" in statuses and "unknown" not in statuses for statuses in arrived),
            sum("unknown" in statuses for statuses in arrived),
            sum(violation.mutation.fault in faults for violation in outcome.violations),
        )
    broken = Counter(violation.rule for violation in outcome.violations)
    print("\nWrites", "; ".join(f"{rule}: {broken[rule]}" for rule in RULES) + ".")
    for rule, mutation in outcome.violations:
        print(f"- {rule}: {mutation}, recorded as {outcome.recorded.get(mutation.name)}")
    print(f"Errors: {len(run.errors)}.", *run.errors, sep="\n")


def main() -> int:
    options, started = _parse(), time.monotonic()
    weights = [FAULTS.get(fault, 1) for fault in options.faults]
    faults = random.Random(options.seed).choices(options.faults, weights, k=-(-options.mutations // AGENTS))
    with tempfile.TemporaryDirectory() as scratch:
        rounds = plan(options.seed, faults)
        outcome = play_all(
            options.keep or Path(scratch), options.seed, rounds, partial(print, file=sys.stderr)
        )
    _report(outcome)
    print(f"Seed {options.seed}, {time.monotonic() - started:.0f} s.")
    return int(bool(outcome.violations or outcome.run.errors))


if __name__ == "__main__":
    sys.exit(main())
