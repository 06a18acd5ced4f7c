"""A plan's rows, what has become of each, and the verdict on each write."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from tabwarden.policy.bodies import BodyField
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.plans.learning import Lesson, learn
from tabwarden.policy.plans.shapes import Reading, Shape, names_of, site_of, values_of
from tabwarden.policy.plans.spellings import TELLING, Row, plain
from tabwarden.reply import RowState
from tabwarden.text import quote, squeeze

_MAX_DIFFERENCES = 8
_MAX_PHRASE = 12
"""Words of a cell that are looked for inside a longer text."""


@dataclass
class _Variant:
    """One way in which a row makes one of its writes."""

    shape: Shape
    stage: int
    """Which of a row's writes it is."""
    rows: dict[tuple[Hashable, ...], list[int]]
    """By what they would have in the places that depend on the row."""


@dataclass(frozen=True)
class Verdict:
    """How a write stands to the plan."""

    kind: Literal["faithful", "new", "different"]
    """`new`: it is a row's as far as can be told, and nothing like it has been approved for all rows."""
    row: int | None = None
    stage: int = 0
    differences: tuple[str, ...] = ()
    lesson: Lesson | None = None
    """What approving it for the whole plan would teach, if that may be done."""
    is_whole_row: bool = False
    """It has a place for each of the row's values."""
    is_alike: bool = False
    """It goes where a row's write goes, and differs from that."""
    is_enforced: bool = False
    """It is known to be wrong, so even `auto` holds it."""
    is_forbidden: bool = False
    """Nobody is asked."""


@dataclass
class Plan:
    goal: str
    sites: list[str]
    rows: Sequence[Row]
    struck: frozenset[int] = frozenset()
    """The rows that the operator left out."""
    first: int | None = None
    """The row from which the others are learnt."""
    current: int | None = None
    """The row of the latest write."""
    _variants: list[_Variant] = field(default_factory=list)
    _stages: int = 0
    _made: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    _seen: list[Shape] = field(default_factory=list)
    """The current row's writes that were approved one by one."""
    _states: dict[int, RowState] = field(default_factory=dict)
    _closed: set[int] = field(default_factory=set)
    """Rows on which the operator has had the last word."""

    @property
    def is_learnt(self) -> bool:
        return bool(self._variants)

    def state_of(self, row: int, *, is_over: bool = False) -> RowState:
        if row in self.struck:
            return "denied"
        if row in self._states:
            return self._states[row]
        if not (made := self._made.get(row)):
            return "todo"
        return "done" if len(made) >= self._stages else "unknown" if is_over else "todo"

    def states(self, *, is_over: bool = False) -> list[RowState]:
        """A row that has made only some of its writes is `unknown` once the plan is over."""
        return [self.state_of(row, is_over=is_over) for row in range(len(self.rows))]

    def is_open(self, row: int, stage: int = 0) -> bool:
        return row not in self.struck and row not in self._closed and stage not in self._made.get(row, ())

    @cached_property
    def _cells(self) -> set[str]:
        return {_phrase(cell) for row in self.rows for cell in row.values() if len(cell) > TELLING}

    def is_told_by(self, fields: Sequence[BodyField]) -> bool:
        """Whether a request has any of the rows' values."""
        return any(_phrase(found.value) in self._cells for found in fields)

    def covers_upload(self, path: str) -> bool:
        """Whether the file may be given to a page with no card. Its name alone would not show what it is."""
        return False

    # Judging

    def judge(self, reduction: Reduction) -> Verdict:
        if (site := site_of(reduction)) not in self.sites:
            return Verdict("different", differences=(f"another site: {site}",))
        if not self.rows:
            return Verdict("new")
        alike = [variant for variant in self._variants if variant.shape.is_bound_like(reduction)]
        readings = [(variant, *variant.shape.read(reduction)) for variant in alike]
        for variant, differences, read in readings:
            if read is not None and not differences and (row := self._open_row(variant, read)) is not None:
                return Verdict("faithful", row, variant.stage)
        verdicts = [self._different(*each) for each in readings]
        nearest = min(verdicts, key=lambda verdict: len(verdict.differences), default=None)
        return self._teachable(reduction, nearest) or nearest or self._stray(reduction)

    def _open_row(self, variant: _Variant, readings: list[Reading]) -> int | None:
        rows = variant.rows.get(tuple(reading.found for reading in readings), []) if readings else []
        # Rows may be alike in this write and differ in the next, so the current one comes first.
        is_current = self.current is not None and (not readings or self.current in rows)
        for row in [*([self.current] if is_current and self.current is not None else []), *rows]:
            follows = readings or variant.stage - 1 in self._made.get(row, ())
            if follows and self.is_open(row, variant.stage) and not self._unsent_cells(row):
                return row
        return None

    def _unsent_cells(self, row: int) -> list[str]:
        """The columns that were empty in the first row, so that nothing shows where they go."""
        known = {column for variant in self._variants for column in variant.shape.columns}
        first = self.rows[self.first or 0]
        return [
            name for name, cell in self.rows[row].items() if cell and not (first.get(name) or name in known)
        ]

    def _different(
        self, variant: _Variant, differences: list[str], readings: list[Reading] | None
    ) -> Verdict:
        row = self._nearest(readings, variant.stage) if readings else self.current if readings == [] else None
        found = [*differences]
        if row is None:
            keys = [reading.text for reading in readings or () if reading.is_key]
            values = ", ".join(
                f"{quote(r.title, 60)} = {quote(r.text)}" for r in readings or () if not r.is_key
            )
            found[:0] = [f"another record: no row is for {quote(keys[0])}"] if keys else []
            found[:0] = [f"another record: no row has {values}"] if values and not keys else []
        else:
            found[:0] = [
                self._other_value(r, row)
                for r in readings or ()
                if r.found != r.binding.expected(self.rows[row])
            ]
            found += [] if self.is_open(row, variant.stage) else [self._why_closed(row)]
            found += [
                f"it has nothing for {quote(name)} of row {row + 1}" for name in self._unsent_cells(row)
            ]
        told = tuple(dict.fromkeys(found))[:_MAX_DIFFERENCES] or ("it belongs to no row that has been begun",)
        return Verdict("different", row, variant.stage, told, is_alike=True)

    def _nearest(self, readings: list[Reading], stage: int) -> int | None:
        """The row that its keys name, or else the one that agrees with most of it."""

        def agreement(row: int) -> tuple[int, bool, bool]:
            agrees = [reading.found == reading.binding.expected(self.rows[row]) for reading in readings]
            is_other = any(
                reading.is_key and not fits for reading, fits in zip(readings, agrees, strict=True)
            )
            return (0 if is_other else sum(agrees)), agrees[0], self.is_open(row, stage)

        best = max(range(len(self.rows)), key=agreement)
        return best if agreement(best)[0] else None

    def _other_value(self, reading: Reading, row: int) -> str:
        expected = quote(reading.binding.template.filled(self.rows[row]), 120)
        owner = next(
            (n for n, other in enumerate(self.rows) if reading.binding.expected(other) == reading.found), None
        )
        crossed = "" if owner is None else f" (row {owner + 1}'s)"
        found = f"{quote(reading.title, 60)} is {quote(reading.text, 120)}{crossed}"
        return f"another value: {found}, where row {row + 1} has {expected}"

    def _why_closed(self, row: int) -> str:
        if row in self.struck:
            return f"you struck row {row + 1} from the plan"
        if self.state_of(row) == "denied":
            return f"you denied row {row + 1}"
        return f"a row twice: row {row + 1} has been sent already"

    def _stray(self, reduction: Reduction) -> Verdict:
        if not self.is_learnt:
            return Verdict("different", differences=("it has the values of no row",))
        deleted = [
            r.name for r in reduction.records if r.kind == "removed" or (reduction.is_removal and not r.place)
        ]
        sent = reduction.sent
        what = (
            f"it deletes {quote(deleted[0])}"
            if deleted
            else f"it is a {sent.method} to /{'/'.join(sent.segments)}"
        )
        return Verdict("different", differences=(f"{what}, and no row's write does that",))

    def _teachable(self, reduction: Reduction, nearest: Verdict | None) -> Verdict | None:
        """For the first row's writes, and for a later row that has values where the first had none."""
        is_first_row = not self.is_learnt or self.first == self.current
        if not (nearest.row is not None and self._unsent_cells(nearest.row) if nearest else is_first_row):
            return None
        row = nearest.row if nearest else self._row_in(reduction)
        row = self.current if row is None and not nearest else row
        if row is None or not (lesson := learn(reduction, self.rows[row], self.rows)):
            return None
        is_whole = not lesson.shape.lacks(self.rows[row])
        is_repeat = row == self.current and any(_repeats(shape, reduction) for shape in self._seen)
        if nearest:
            fills_gap = is_whole and self.is_open(row, nearest.stage)
            taught = lesson if fills_gap and not lesson.contradictions else None
            return replace(nearest, lesson=taught)
        if self.is_learnt and not row == self.first == self.current:
            return None
        if row in self.struck or (row in self._closed and (row != self.current or is_repeat)):
            return Verdict("different", row, differences=(self._why_closed(row),))
        if lesson.contradictions:
            return Verdict("different", row, differences=tuple(lesson.contradictions))
        # Nobody can tell it from a stray one, so it is named as one, and can still be approved for all.
        doubts = self._stray(reduction).differences if self.is_learnt else ()
        return Verdict("new", row, self._stages, doubts, lesson, is_whole)

    def _row_in(self, reduction: Reduction) -> int | None:
        """The row of which a write and its page have the most cells."""
        found: set[Hashable] = set()
        for record in reduction.records:
            if not record.place and reduction.records[1:]:
                continue
            sent = (
                text for value in values_of(record, reduction) for text in (value.after, value.shown_after)
            )
            for text in filter(None, [*sent, *names_of(record, reduction).values()]):
                found |= {plain(text), *_phrases(text)}

        def score(row: int) -> tuple[int, bool, bool]:
            cells = [
                cell
                for cell in self.rows[row].values()
                if cell and (plain(cell) in found or _phrase(cell) in found)
            ]
            is_telling = any(len(cell) >= TELLING for cell in cells) or len(cells) == len(self.rows[row])
            return len(cells) if is_telling else 0, self.is_open(row), row == self.current

        best = max(range(len(self.rows)), key=score)
        return best if score(best)[0] else None

    # What came of a write

    def note_allowed(self, verdict: Verdict, *, for_all: bool) -> None:
        """Call with no wait after the verdict, or two writes could share one row."""
        if (row := verdict.row) is None:
            return
        if row != self.current:
            self._seen = []
        self.current = row
        if self._states.get(row) == "denied":
            del self._states[row]
        if for_all and verdict.lesson:
            self._adopt(verdict, verdict.lesson.shape, row)
        elif verdict.kind == "faithful":
            self._made[row].add(verdict.stage)
        elif verdict.kind == "new" and verdict.lesson and not self.is_learnt:
            self._seen.append(verdict.lesson.shape)
            self._closed.add(row)
            self._states[row] = "done" if verdict.is_whole_row else self._states.get(row, "unknown")
        elif verdict.kind == "different" and self.is_learnt:
            self._made[row].add(verdict.stage)
        elif verdict.kind == "different":
            self._closed.add(row)
            self._states[row] = "done"

    def _adopt(self, verdict: Verdict, shape: Shape, row: int) -> None:
        if verdict.kind == "different":
            self._add(shape, verdict.stage, row)
            return
        self.first = row
        self._closed.discard(row)
        self._states.pop(row, None)
        for each in [*self._seen, shape]:
            self._add(each, self._stages, row)
            self._stages += 1
        self._seen = []

    def _add(self, shape: Shape, stage: int, row: int) -> None:
        rows: defaultdict[tuple[Hashable, ...], list[int]] = defaultdict(list)
        bindings = shape.bindings
        for number, cells in enumerate(self.rows):
            rows[tuple(binding.expected(cells) for binding in bindings)].append(number)
        self._variants.append(_Variant(shape, stage, dict(rows)))
        self._made[row].add(stage)

    def note_denied(self, verdict: Verdict) -> None:
        """A row whose write was wrong may still be made right."""
        if verdict.row is not None and self.state_of(verdict.row) == "todo":
            self._states[verdict.row] = "denied"
            if verdict.kind != "different":
                self._closed.add(verdict.row)

    def note_unsent(self, verdict: Verdict) -> None:
        """It was allowed, and certainly did not leave."""
        if verdict.row is not None and verdict.kind != "different":
            self._made[verdict.row].discard(verdict.stage)
            self._closed.discard(verdict.row)
            self._states.pop(verdict.row, None)

    def note_doubt(self, verdict: Verdict) -> None:
        """It may not have arrived, or the server answered with an error."""
        if verdict.row is not None:
            self._states[verdict.row] = "unknown"


def _repeats(shape: Shape, reduction: Reduction) -> bool:
    return shape.is_bound_like(reduction) and not shape.read(reduction)[0]


def _phrase(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", squeeze(text).casefold()))


def _phrases(text: str) -> set[str]:
    words = _phrase(text[:2000]).split()
    spans = ((start, start + size) for start in range(len(words)) for size in range(1, _MAX_PHRASE + 1))
    return {phrase for start, end in spans if len(phrase := " ".join(words[start:end])) >= TELLING}
