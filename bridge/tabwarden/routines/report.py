"""The reply to a run: what was done, where it stopped, and how to go on."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from tabwarden.calls.outcome import Outcome
from tabwarden.replay.reports import divergence_lines
from tabwarden.reply import Reply, RowState
from tabwarden.routines.files import RoutineFile, line_text
from tabwarden.routines.requests import RowResult
from tabwarden.routines.run import RoutineRun, Stop
from tabwarden.text import count, shorten
from tabwarden.tools.rows import row_in_words, row_numbers

_ROW_STATES: dict[str, RowState] = {"done": "done", "unknown": "unknown", "denied": "denied"}
_READ_ROWS = 50


@dataclass
class RunReport:
    _file: RoutineFile
    _results: list[RowResult]
    _due: set[int]
    """The positions of the rows that were to run."""
    _is_dry: bool
    _is_for_agent: bool

    def _rows(self, *statuses: str) -> list[int]:
        return [result.row - 1 for result in self._results if result.status in statuses]

    def _stop_lines(self, stop: Stop) -> Iterator[str]:
        failed = [row for row in self._rows("failed", "unknown") if row in self._due]
        number = self._file.line_number(stop.section, stop.position)
        line = self._file.routine.lines_of(stop.section)[stop.position]
        place = (
            row_numbers(failed) if failed else "the login" if stop.section == "before" else "the first row"
        )
        yield f"Stopped at {place}, on line {number}: {shorten(line_text(line), 200)}"
        yield from (f"    {text}" for text in divergence_lines(stop.divergence))
        if stop.divergence.is_lost and self._is_for_agent:
            repair = json.dumps({"action": "repair", "name": self._file.name, "line": number, "ref": "REF"})
            yield f"Its tab is still open. If the target is there, call routines {repair}, and run again."

    def _lines(self, run: RoutineRun | None) -> Iterator[str]:
        done, unknown, left = self._rows("done"), self._rows("unknown"), self._rows("todo", "failed")
        total = count(len(self._results), "row")
        if not self._is_dry:
            yield f"{len(done):,} of {total} done."
        else:
            ending = (
                "" if run and run.stop else " The first ran up to its write." if run else " None is left."
            )
            yield f"Dry run: {total} checked, and nothing was sent.{ending}"
        if earlier := [row for row in done if row not in self._due]:
            yield f"Skipped {row_numbers(earlier)}, done in an earlier run. --again repeats done rows."
        yield from self._stop_lines(run.stop) if run and run.stop else ()
        yield from (f"The page has changed. {remark}" for remark in (run.remarks if run else ()))
        if unknown:
            yield (
                f"The end of {row_numbers(unknown)} is unknown: it may have reached the site, so it "
                "is not run again by itself. Look there, and then give `tabwarden replay` "
                "--mark-done N or --redo N."
            )
        if left and not self._is_dry:
            yield f"Not done: {row_numbers(left)}. Run it again to go on from there."
        read = [result for result in self._results if result.read]
        yield from (f"row {result.row}: {row_in_words(result.read)}" for result in read[:_READ_ROWS])

    def outcome(self, run: RoutineRun | None) -> Outcome:
        has_failed = (run and run.stop) if self._is_dry else self._rows("unknown", "todo", "failed")
        reply = Reply(
            status="failed" if has_failed else "done",
            text="\n".join(self._lines(run)),
            rows=[_ROW_STATES.get(result.status, "todo") for result in self._results],
            records=[result.to_json() for result in self._results],
        )
        done = sum(row in self._due for row in self._rows("done"))
        return Outcome(reply, f"{done:,} of {count(len(self._due), 'row')}")
