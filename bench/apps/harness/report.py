"""The table of all the runs, and each fault with its step and reply."""

import re
from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent

from bench.apps.harness.tally import Tally
from bench.figures import table

_HEADER = [
    "App", "Jobs done", "With no workaround", "Actions", "Wrong refusals", "Wrong verdicts", "Calls",
    "Characters", "Cards", "For background / kinds", "Real changes", "Changes with no card", "Replays",
    "Faults caught",
]  # fmt: skip
_REPLY_LINES = 12


def _replays(runs: Sequence[Tally]) -> str:
    replays = [replay for run in runs for replay in run.replays]
    if not replays:
        return "not tried"
    endings = []
    for replay in replays:
        if replay.stop:
            place = re.match(r"(\d+)/(\d+)", replay.stop)
            endings.append(f"stopped at step {place[1]} of {place[2]}" if place else "did not run")
        elif replay.problems:
            endings.append("passed with the job not done")
    good = sum(replay.is_good for replay in replays)
    return "; ".join([f"{good} of {len(replays)}", *dict.fromkeys(endings)])


def row_of(title: str, runs: Sequence[Tally]) -> list[object]:
    changes = [change for run in runs for change in run.changes]
    caught = [is_caught for run in runs for _, is_caught, _ in run.planted]
    return [
        title,
        f"{sum(run.is_done for run in runs)} of {len(runs)}",
        sum(run.is_done_plainly for run in runs),
        sum(run.actions for run in runs),
        sum(run.count("wrong refusal") for run in runs),
        sum(run.count("wrong verdict") for run in runs),
        sum(run.calls for run in runs),
        f"{sum(run.characters for run in runs):,}",
        sum(len(run.cards) for run in runs),
        f"{sum(len(run.background) for run in runs)} / {sum(len(set(run.background)) for run in runs)}",
        len(changes),
        sum(not change.had_card for change in changes),
        _replays(runs),
        f"{sum(caught)} of {len(caught)}" if caught else "not tried",
    ]


def _findings(run: Tally) -> Iterator[tuple[str, str]]:
    yield from ((f"{fault.kind}: {fault.step}", fault.reply) for fault in run.faults)
    yield from ((f"change with no card: {c.step}", c.what) for c in run.changes if not c.had_card)
    if run.problems:
        yield "the job is not done", "\n".join(run.problems)
    for replay in run.replays:
        if replay.stop:
            yield "the replay stopped", replay.stop
        elif replay.problems:
            yield "the replay passed, but the job is not done", "\n".join(replay.problems)
    for what, is_caught, replay in run.planted:
        if not is_caught:
            yield f"not caught at its step: {what}", replay.stop or "The replay passed."


def print_report(results: Mapping[str, Sequence[Tally]]) -> None:
    rows = [row_of(title, runs) for title, runs in results.items()]
    if len(rows) > 1:
        *total, replays, caught = row_of("All", [run for runs in results.values() for run in runs])
        rows.append([*total, str(replays).partition(";")[0], caught])
    table("Jobs on real apps, summed over the runs", _HEADER, rows)
    for title, runs in results.items():
        for number, run in enumerate(runs, 1):
            for heading, text in _findings(run):
                lines = [line[:300] for line in text.splitlines()]
                more = [f"({len(lines) - _REPLY_LINES} more lines)"] * (len(lines) > _REPLY_LINES)
                print(f"\n{title}, run {number}, {heading}\n")
                print(indent("\n".join([*lines[:_REPLY_LINES], *more]), "    "))
