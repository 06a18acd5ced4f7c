"""A run as a plan whose shape is known already: each write must be what a `sends` line says for its row."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from tabwarden.flows.evidence import MESSAGE, mentions
from tabwarden.flows.similarity import is_same_question
from tabwarden.page.entries import parts_of
from tabwarden.policy.access_requests import AccessRequest, path_of
from tabwarden.policy.cards import Decision
from tabwarden.policy.changes.documents import looks_like_id
from tabwarden.policy.changes.fields import SentField, SentWrite, edited_record, sent_write
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.plans.answers import Answers
from tabwarden.policy.plans.plan import Plan, Verdict
from tabwarden.policy.plans.shapes import names_of, site_of
from tabwarden.policy.plans.spellings import PLAIN, TRUTH, WORDS, spellings_between
from tabwarden.policy.tokens import is_random
from tabwarden.reply import Dialog, RowState
from tabwarden.routines.model import Line, Routine
from tabwarden.routines.templates import ANY, Row, fill, names_in
from tabwarden.text import quote, squeeze

_FLAGS_OFF = ("", "no")
_BACKGROUND, _STRAY = -1, -2
"""In place of the position of a `sends` line."""


def is_at(pattern: str, url: str, site: str) -> bool:
    """`site` is that of a pattern which is only a path."""
    wanted = AccessRequest("write", site + pattern if pattern[:1] == "/" else pattern)
    parts, found = wanted.path.split("/"), path_of(url).split("/")
    fits = len(parts) == len(found) and all(
        part in (ANY, other) for part, other in zip(parts, found, strict=True)
    )
    return fits and wanted.site == AccessRequest("write", url).site


def goes_to(request: str, write: SentWrite, site: str) -> bool:
    method, _, pattern = request.partition(" ")
    # The address of a socket that was open first is not known.
    return method == write.method and (method == MESSAGE or is_at(pattern, write.url, site))


def _fits(found: SentField, template: str, row: Row) -> bool:
    if template == ANY:
        return True
    if len(template) > 2 and template[0] == template[-1] == ANY:
        return squeeze(fill(template[1:-1], row)) in squeeze(found.value)
    wanted = fill(template, row)
    is_spelt = bool(names_in(template)) and bool(
        {PLAIN, WORDS, TRUTH} & set(spellings_between(wanted, found.as_value))
    )
    return is_spelt or squeeze(wanted) == squeeze(found.value)


def value_differences(line: Line, write: SentWrite, row: Row, *, is_strict: bool) -> Iterator[str]:
    """Unless `is_strict`, the page's own values are left to it."""
    if not write.is_readable:
        return
    due: defaultdict[str, list[str]] = defaultdict(list)
    for name, given in line.more.items():
        due[name] += map(str, given if isinstance(given, list) else [given])
    for found in write.fields:
        templates, told = due[found.name], quote(found.shown or found.value, 120)
        if (fitting := next((each for each in templates if _fits(found, each, row)), None)) is not None:
            templates.remove(fitting)
        elif templates and (is_strict or names_in(templates[0]) or found.origin == "entered"):
            wanted = quote(fill(templates.pop(0), row), 120)
            yield f"another value: {quote(found.name, 60)} is {told}, where the routine has {wanted}"
        elif is_strict and found.origin != "kept" and line.others == "none" and found.name not in line.more:
            yield f"an extra field: {quote(found.name, 60)} = {told}"
    for name, templates in due.items():
        # What a page works out, such as a slug, it may leave as it was.
        owed = (
            each
            for each in templates
            if names_in(each) and ":" not in each and fill(each, row) not in _FLAGS_OFF
        )
        yield from (f"it leaves out {quote(name, 60)} = {quote(fill(each, row), 120)}" for each in owed)


def _known_ids(reduction: Reduction) -> set[str]:
    """Those that the page gives for the record that it shows, or for the row that was pressed."""
    page = reduction.page
    in_address = {part for part in parts_of("", page.url.split("/", 3)[-1]).values() if looks_like_id(part)}
    ids = {
        text for place, text in reduction.page_ids.items() if not (in_address and place.startswith("form"))
    }
    marks = page.row_input.marks.values() if page.row_input else ()
    return {*ids, *marks, *(record.id for record in reduction.records)}


def record_differences(line: Line, reduction: Reduction, write: SentWrite, row: Row) -> Iterator[str]:
    edited, touched = edited_record(reduction), [record for record in reduction.records if record.place]
    if write.removes and not line.removes:
        yield f"it deletes {quote(write.record)}"
    if (
        touched[1:]
        and line.others == "none"
        and not any(isinstance(given, list) for given in line.more.values())
    ):
        yield f"it changes {', '.join(quote(record.name) for record in touched[:5])}, and not one record"
    if not (line.record and write.is_readable):
        return
    record, wanted = edited or reduction.records[-1], fill(line.record, row)
    names = [record.name, *names_of(record, reduction).values()]
    if not any(mentions(name, wanted) for name in names):
        yield f"another record: {quote(record.name)}, where the row has {quote(wanted)}"
    ids = [
        *filter(looks_like_id, reduction.sent.segments[-3:]),
        *(f.value for f in write.fields if f.origin == "id"),
    ]
    if ids and _known_ids(reduction).isdisjoint(ids) and not any(map(is_random, ids)):
        yield f"another record: the page does not give the id {quote(ids[-1])} for {quote(wanted)}"


@dataclass
class Turn:
    """One row, or the login, while its lines run."""

    lines: list[Line]
    row: dict[str, str]
    number: int | None
    """Among the plan's rows. None for the login."""
    files: frozenset[str] = frozenset()
    """The parameters whose values are paths."""
    position: int = 0
    """Of the line that runs."""
    sent: set[int] = field(default_factory=set)
    """The positions of the `sends` lines that a write has met."""
    has_written: bool = False
    """Something other than a background request has been let through."""
    answered: list[Dialog] = field(default_factory=list)

    @property
    def seen(self) -> dict[str, str]:
        """The row as the site has it, which knows a file by its name alone."""
        return {name: PurePath(text).name if name in self.files else text for name, text in self.row.items()}

    @property
    def begun(self) -> list[Line]:
        """The lines up to the next action."""
        later = (at for at, line in enumerate(self.lines) if at > self.position and line.is_action)
        return self.lines[: next(later, None)]

    @property
    def due(self) -> list[int]:
        """The `sends` lines of the steps that have begun, and that no write has met."""
        return [at for at, line in enumerate(self.begun) if line.sends and at not in self.sent]


@dataclass(kw_only=True)
class RoutinePlan(Plan):
    routine: Routine
    site: str
    is_strict: Callable[[], bool]
    """False in `auto`, where only a write that is a row's, and is wrong, is held."""
    before_write: Callable[[], None]
    """Raises if the write must not leave."""
    is_dry: bool = False
    turn: Turn | None = None
    results: dict[int, RowState] = field(default_factory=dict)
    stopped: SentWrite | None = None
    """The write at which a dry run ended."""

    @property
    def is_learnt(self) -> bool:
        return self.routine.knows_its_writes or super().is_learnt

    @property
    def files(self) -> frozenset[str]:
        return frozenset(name for name, given in self.routine.parameters.items() if given.kind == "file")

    def state_of(self, row: int, *, is_over: bool = False) -> RowState:
        return "denied" if row in self.struck else self.results.get(row, "todo")

    def covers_upload(self, path: str) -> bool:
        if not (turn := self.turn):
            return False
        return any(
            isinstance(line.upload, str) and fill(line.upload, turn.row) == path for line in turn.lines
        )

    def _is_listed(self, write: SentWrite) -> bool:
        return any(goes_to(request, write, self.site) for request in self.routine.background)

    def _is_background(self, reduction: Reduction, write: SentWrite) -> bool:
        touches_records = any(record.place and record.id for record in reduction.records)
        return (
            self._is_listed(write) and not touches_records and (not write.removes or write.method == "DELETE")
        )

    def judge(self, reduction: Reduction) -> Verdict:
        turn, write = self.turn, sent_write(reduction, is_whole=True)
        if self.is_dry and turn and turn.number is not None:
            self.stopped = self.stopped or write
            return Verdict("different", differences=("this is a dry run",), is_forbidden=True)
        if site_of(reduction) not in self.sites:
            return Verdict("different", differences=(f"another site: {site_of(reduction)}",))
        if turn and turn.number is not None and not self.routine.knows_its_writes:
            return super().judge(reduction)
        verdicts = [self._against(turn, at, reduction, write) for at in turn.due] if turn else []
        alike = sorted(filter(None, verdicts), key=lambda verdict: len(verdict.differences))
        if alike and not alike[0].differences:
            return alike[0]
        is_pressed = bool(turn and alike and turn.lines[turn.position].type is None)
        if self._is_background(reduction, write) and not is_pressed:
            return Verdict("faithful", stage=_BACKGROUND)
        if turn and turn.number is None and not any(line.sends for line in turn.lines):
            return Verdict("new")
        return alike[0] if alike else self._stray_write(write)

    def _against(self, turn: Turn, at: int, reduction: Reduction, write: SentWrite) -> Verdict | None:
        line = turn.lines[at]
        is_draft_address = self._is_listed(write)
        values = [*value_differences(line, write, turn.seen, is_strict=self.is_strict())]
        if not (
            goes_to(line.sends or "", write, self.site) or (is_draft_address and line.more and not values)
        ):
            return None
        found = (*record_differences(line, reduction, write, turn.seen), *values)
        return Verdict(
            "different" if found else "faithful",
            turn.number,
            at,
            found[:8],
            is_alike=True,
            is_enforced=bool(found),
        )

    def _stray_write(self, write: SentWrite) -> Verdict:
        lines = self.routine.lines
        known = [line for line in lines if line.sends and goes_to(line.sends, write, self.site)]
        what = (
            f"it deletes {quote(write.record)}"
            if write.removes
            else f"it is a {write.method} to {path_of(write.url)}"
        )
        told = f"{what}, and the routine does that {'at another step, or only once' if known else 'nowhere'}"
        return Verdict(
            "different",
            stage=_STRAY,
            differences=(told,),
            is_alike=bool(known),
            is_enforced=bool(known or write.removes),
        )

    def note_allowed(self, verdict: Verdict, *, for_all: bool) -> None:
        turn = self.turn
        if turn is None or verdict.stage == _BACKGROUND:
            return
        if turn.number is not None:
            self.before_write()
            turn.has_written = True
        if turn.number is not None and not self.routine.knows_its_writes:
            super().note_allowed(verdict, for_all=for_all)
        elif verdict.is_alike and verdict.stage >= 0:
            turn.sent.add(verdict.stage)

    def note_denied(self, verdict: Verdict) -> None:
        """The run sees that its row has failed."""

    def note_unsent(self, verdict: Verdict) -> None:
        if self.turn and verdict.is_alike:
            self.turn.sent.discard(verdict.stage)


class RoutineAnswers(Answers):
    """Gives a dialog the answer of the line that follows the step which raised it."""

    is_scripted = True

    def __init__(self, plan: RoutinePlan, reveal: Callable[[str], str]) -> None:
        super().__init__(plan)
        self._routine_plan, self._reveal = plan, reveal

    def answer_to(self, dialog: Dialog) -> Decision | None:
        if not (turn := self._routine_plan.turn):
            return None
        due = [line for line in turn.begun if line.is_answer]
        line = next(iter(due[len(turn.answered) :]), None)
        if line is None or not is_same_question(
            fill(line.accept or line.dismiss or "", turn.seen), dialog.message
        ):
            return None
        turn.answered.append(dialog)
        text = None if line.text is None else self._reveal(fill(line.text, turn.seen))
        return Decision(decision="deny" if line.accept is None else "approve", value=text)
