"""Runs a routine's lines for each row, and keeps the ledger true as it goes."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from tabwarden.calls.receipt import Released
from tabwarden.errors import CallError, Refused, TabwardenError
from tabwarden.flows.effects import summarize_page
from tabwarden.flows.evidence import is_for_a_change, is_press, lines_of, mentions
from tabwarden.flows.model import ExpectedLine, Flow, FlowStep
from tabwarden.flows.similarity import new_trouble
from tabwarden.replay.outcomes import OutcomeCheck, failure, in_words
from tabwarden.replay.players import CallPlayer, dialog_in_words
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions
from tabwarden.routines.enforcement import RoutinePlan, Turn, goes_to, is_at, value_differences
from tabwarden.routines.ledger import Ledger, Standing
from tabwarden.routines.model import Line, Section
from tabwarden.routines.requests import RowResult
from tabwarden.routines.steps import step_of
from tabwarden.routines.templates import Row, fill
from tabwarden.supervision.plans import ENDINGS, RunningPlan
from tabwarden.text import quote

TIMEOUT = 10_000
_LOGIN_TIMEOUT = 1500
"""Milliseconds after which a login that has not shown is taken to be needless."""


@dataclass
class Stop:
    """Where a run ended, and why."""

    section: Section
    position: int
    divergence: Divergence
    tab_id: int | None


Repair = Callable[[Stop], Awaitable[Line | None]]
"""Gives the line that is to take a lost one's place, if anybody names it."""


class _Reached(Exception):
    """A dry run has come to its write."""


@dataclass
class RoutineRun:
    _session: ReplaySession
    _running: RunningPlan
    _plan: RoutinePlan
    _ledger: Ledger | None
    _keys: list[str]
    """Of the plan's rows."""
    results: list[RowResult]
    _repair: Repair
    _on_progress: Callable[[], None]
    _timeout: int = TIMEOUT
    stop: Stop | None = None
    remarks: dict[str, None] = field(default_factory=dict)
    _outcome: OutcomeCheck = field(init=False)
    _complaints: list[str] = field(default_factory=list)
    """What the page said before the latest step."""
    _has_pressed: bool = False
    """A step of the row that may write has reached its page."""
    _refused: bool = False
    """The server has turned the row's only write down."""

    def __post_init__(self) -> None:
        self._plain = Substitutions(Flow(title="", steps=[]), None)

    def note_write(self) -> None:
        """Before anything leaves that could change the site."""
        turn, ledger = self._plan.turn, self._ledger
        if not (ledger and turn and turn.number is not None):
            return
        try:
            if ledger.standing(key := self._keys[turn.number]) != "unknown":
                ledger.note([key], "unknown")
        except TabwardenError as error:
            raise Refused("not_recorded", str(error)) from None

    async def run(self) -> None:
        rows, started = self._plan.rows, time.monotonic()
        todo = [number for number in range(len(rows)) if number not in self._plan.struck]
        login = Turn(self._plan.routine.before, dict(rows[todo[0]]), None, self._plan.files)
        if login.lines and not await self._play("before", login):
            return
        for done, number in enumerate(todo[: 1 if self._plan.is_dry else None], 1):
            if not (self._running.is_in_force and await self._play_row(number)):
                return
            self._running.seconds_left = (time.monotonic() - started) / done * (len(todo) - done)
            self._running.announce([number])
            self._on_progress()

    async def _play_row(self, number: int) -> bool:
        session, result = self._session, self.results[number]
        turn = Turn(self._plan.routine.steps, dict(self._plan.rows[number]), number, self._plan.files)
        session.begin_again()
        self._refused = self._has_pressed = False
        is_done = await self._play("steps", turn)
        if self._plan.is_dry:
            return is_done
        standing: Standing = (
            "done" if is_done else "unknown" if await self._may_have_written(turn) else "todo"
        )
        result.status, self._plan.results[number] = "failed" if standing == "todo" else standing, standing
        result.read = {
            line.read: turn.row[line.read] for line in turn.lines if line.read and line.read in turn.row
        }
        result.detail = self.stop.divergence.problem if self.stop else ""
        if self._ledger:
            self._ledger.note([self._keys[number]], standing, result.read)
        if is_done:
            await session.close_tabs(tab for tab in session.own_tabs if tab != session.tabs.get(0))
            session.tabs = {place: tab for place, tab in session.tabs.items() if not place}
        return is_done

    async def _may_have_written(self, turn: Turn) -> bool:
        """That no write was seen proves something only if its page was in view all along."""
        session, tab_id = self._session, (self.stop and self.stop.tab_id) or 0
        if turn.has_written or not self._has_pressed:
            return turn.has_written and not self._refused
        is_in_view = session.dialog_in(tab_id) or await session.look(tab_id)
        return not self._plan.routine.knows_its_writes or session.is_in_doubt or not is_in_view

    @staticmethod
    def _may_commit(step: FlowStep) -> bool:
        """A Recorder file's selectors say nothing of what a click is for."""
        return is_for_a_change(step) or (is_press(step) and not (step.target and step.target.role == "link"))

    def _step(self, line: Line, turn: Turn) -> FlowStep:
        return step_of(
            line, turn.position + 1, turn.seen if line.upload is None else turn.row, self._plan.site
        )

    async def _play(self, section: Section, turn: Turn) -> bool:
        self._plan.turn = turn
        try:
            while turn.position < len(turn.lines):
                turn.position += await self._attempt(section, turn)
            await self._check_answers(turn)
        except _Reached:
            return True
        except Diverged as diverged:
            tab_id = self._session.tabs.get(turn.lines[min(turn.position, len(turn.lines) - 1)].tab)
            self.stop = Stop(
                section,
                min(turn.position, len(turn.lines) - 1),
                self._explained(diverged.divergence, tab_id),
                tab_id,
            )
            return False
        finally:
            self._plan.turn = None
        return True

    async def _attempt(self, section: Section, turn: Turn) -> int:
        """How many lines further it has got. None after a repair, since that line is tried again."""
        line = turn.lines[turn.position]
        is_login = (
            section == "before"
            and line.has_target
            and not any(other.has_target for other in turn.lines[: turn.position])
        )
        try:
            if not self._running.is_in_force:
                raise Diverged(
                    Divergence(problem=f"The run was ended: {ENDINGS[self._running.ended or 'time']}.")
                )
            await self._perform(
                line, turn, _LOGIN_TIMEOUT if is_login else round((line.seconds or 0) * 1000) or self._timeout
            )
        except (CallError, TabwardenError) as error:
            raise Diverged(Divergence(problem=str(error), dispatched=True)) from None
        except Diverged as diverged:
            if self._plan.stopped:
                raise _Reached from None
            if not diverged.divergence.is_lost:
                raise
            if is_login:
                return len(turn.lines)
            stop = Stop(section, turn.position, diverged.divergence, self._session.tabs.get(line.tab))
            if not (repaired := await self._repair(stop)):
                raise
            turn.lines[turn.position] = repaired
            return 0
        return 1

    def _explained(self, divergence: Divergence, tab_id: int | None) -> Divergence:
        """With why its write was held, and what the page complains of."""
        held = (
            self._session.denied
            and f"Nobody was there to decide this, so it was not sent: {self._session.denied}"
        )
        more = [
            *held.split("\n")[:6],
            *(f"the page says {quote(text, 200)}" for text in self._new_complaints(tab_id)),
        ]
        divergence.found = [*divergence.found, *filter(None, more)]
        return self._session.hide_secrets(divergence, tab_id)

    def _messages(self, tab_id: int | None) -> list[str]:
        page = self._session.known_page(tab_id)
        return summarize_page(page).messages if page and self._session.may_read(page.url) else []

    def _new_complaints(self, tab_id: int | None) -> list[str]:
        row = self._plan.turn.row.values() if self._plan.turn else ()
        return new_trouble((text for text in self._messages(tab_id) if text not in self._complaints), row)

    async def _perform(self, line: Line, turn: Turn, timeout: int) -> None:
        if line.is_action:
            await self._act(line, turn, timeout)
            return
        if (tab_id := self._session.tabs.get(line.tab)) is None:
            raise failure("No step before it has opened its tab.")
        if line.sends:
            await self._check_write(line, turn, tab_id, timeout)
        elif line.shows:
            wanted = ExpectedLine(values=[fill(text, turn.seen) for text in line.shows], is_row=line.in_row)
            await self._check_shown(wanted, turn, tab_id, timeout)
        elif line.is_check:
            await self._check_page(line, turn, tab_id, timeout)
        else:
            await self._await_answer(line, turn, tab_id, timeout)

    def _checks_after(self, turn: Turn) -> list[Line]:
        """Those of the latest step."""
        start = max(at for at, line in enumerate(turn.lines[: turn.position + 1]) if not line.is_check)
        end = next((at for at in range(start + 1, len(turn.lines)) if not turn.lines[at].is_check), None)
        return turn.lines[start + 1 : end]

    async def _act(self, line: Line, turn: Turn, timeout: int) -> None:
        session, step = self._session, self._step(line, turn)
        knows_writes = self._plan.routine.knows_its_writes
        if self._plan.is_dry and turn.number is not None:
            is_last = all(other.is_check for other in turn.lines[turn.position + 1 :])
            writes = turn.due if knows_writes else is_for_a_change(step)
            if writes or (is_last and is_press(step)) or self._plan.stopped:
                raise _Reached
        may_write = bool(turn.due) if knows_writes else self._may_commit(step)
        if may_write and not self._plan.is_dry:
            self.note_write()
        if line.type is not None and knows_writes:
            step.arguments.setdefault("atOnce", True)
        tab_id = session.tabs.get(line.tab)
        self._outcome = OutcomeCheck(session, tab_id)
        self._complaints = self._messages(tab_id) if is_press(step) else []
        session.follow_messages(tab_id)
        report = StepReport(index=turn.position, number=step.number, summary="")
        player = CallPlayer(
            session, self._plain, step, report, timeout, is_changed=True, secrets_site=self._plan.site
        )
        try:
            reply = await player.run()
        except Diverged as diverged:
            self._has_pressed |= may_write and diverged.divergence.dispatched
            raise
        self._has_pressed |= may_write
        answered = [dialog.ticket for dialog in turn.answered]
        if reply.dialog and reply.dialog.ticket not in answered and not session.has_operator:
            raise failure(
                "A dialog opened that the routine has no answer for.", found=[dialog_in_words(reply.dialog)]
            )
        if report.remark:
            self.remarks[f"{quote(line.name)}: {report.remark}"] = None

    async def _await_answer(self, line: Line, turn: Turn, tab_id: int, timeout: int) -> None:
        """The plan gives it, as the dialog opens."""
        place = sum(other.is_answer for other in turn.lines[: turn.position])
        async for _ in self._session.attempts(timeout, tab_id):
            if place < len(turn.answered):
                outcome = await self._session.outcome_of(turn.answered[place])
                if outcome.reply.is_error:
                    raise failure(outcome.headline)
                return
        opened = self._session.dialog_in(tab_id)
        problem = "Another dialog opened, so it was not answered." if opened else "The dialog never opened."
        expected = [quote(fill(line.accept or line.dismiss or "", turn.seen), 200)]
        raise failure(problem, expected, [dialog_in_words(opened.dialog)] if opened else [])

    async def _check_write(self, line: Line, turn: Turn, tab_id: int, timeout: int) -> None:
        def unlikeness(one: Released) -> int:
            """A draft may go to the same address, just before or after it."""
            lacking = line.more.keys() - {found.name for found in one.write.fields}
            return len([*lacking, *value_differences(line, one.write, turn.seen, is_strict=True)])

        def pick() -> Released | None:
            requests = [line.sends or "", *self._plan.routine.background]
            sent = self._session.unclaimed_writes[::-1] if turn.position in turn.sent else []
            there = (one for each in requests for one in sent if goes_to(each, one.write, self._plan.site))
            return min(there, key=unlikeness, default=None)

        try:
            await self._outcome.await_write(line.sends or "", pick, tab_id, timeout)
        except Diverged:
            status = self._outcome.status or 0
            self._refused = 400 <= status < 500 and len(turn.sent) == 1
            raise
        following = next((other for other in turn.lines[turn.position :] if not other.is_check), None)
        is_awaited = following and following.call == "wait" and "text" in following.more
        if not (is_awaited or any(other.shows or other.gone for other in self._checks_after(turn))):
            await self._session.look(tab_id)
            if self._new_complaints(tab_id):
                raise failure("The page complains of its write.")

    async def _check_answers(self, turn: Turn) -> None:
        """For a routine that does not know its writes, any that fails ends the row."""
        if (
            self._plan.routine.knows_its_writes
            or (tab_id := self._session.tabs.get(0)) is None
            or self._plan.is_dry
        ):
            return
        for sent in [each for each in self._session.unclaimed_writes if not each.write.is_housekeeping]:
            await self._outcome.await_write(in_words(sent), lambda own=sent: own, tab_id, self._timeout)  # type: ignore[misc]
        await self._session.look(tab_id)
        if turn.has_written and self._new_complaints(tab_id):
            raise failure("The page complains of its write.")

    async def _check_shown(self, wanted: ExpectedLine, turn: Turn, tab_id: int, timeout: int) -> None:
        checks = self._checks_after(turn)
        is_borne_out = sum(bool(other.shows) for other in checks) > 1
        as_news = any(other.sends for other in checks)
        await self._outcome.await_lines([wanted], tab_id, timeout, as_news=as_news, is_borne_out=is_borne_out)

    async def _check_page(self, line: Line, turn: Turn, tab_id: int, timeout: int) -> None:
        url = ""
        async for _ in self._session.attempts(timeout, tab_id):
            if not (view := await self._session.look(tab_id)):
                continue
            url, lines = view.page.url, [] if line.at else lines_of(view.page)
            if line.at and is_at(line.at, url, self._plan.site):
                return
            if line.gone and not any(
                each.is_row and mentions(each.text, fill(line.gone, turn.seen)) for each in lines
            ):
                return
            texts = [*(each.text for each in (*lines, *self._session.passed_messages(view))), url]
            if line.read and len(found := _read(line, turn.seen, texts)) == 1:
                turn.row[line.read] = found.pop()
                return
        if line.at:
            raise failure("The tab is on another page.", [line.at], [quote(url, 200)])
        if line.gone:
            raise failure(f"{quote(fill(line.gone, turn.seen))} is still there.")
        raise failure(f"No line, or more than one, reads {quote(line.source, 200)}.")


def _read(line: Line, row: Row, texts: list[str]) -> set[str]:
    before, after = (
        r"\s+".join(map(re.escape, fill(part, row).split(" ")))
        for part in re.split(rf"\{{{line.read}\}}", line.source, maxsplit=1)
    )
    value = ".+?" if after and before else "[^ ]+"
    pattern = re.compile(f"{before}({value}){after}", re.IGNORECASE)
    return {found[1].strip() for text in texts if (found := pattern.search(text))}
