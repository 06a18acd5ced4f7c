"""Runs a flow step by step, as the operator steers it, and keeps its progress."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.errors import CallError, TabwardenError
from tabwarden.flows.model import CustomStep, DialogAnswer, FlowStep, ToolCall, step_in_words
from tabwarden.flows.variables import Values, entered
from tabwarden.page.element import parse_ref
from tabwarden.replay.players import CallPlayer, DialogPlayer, SeenDialog, dialog_in_words, see_dialog
from tabwarden.replay.progress import Divergence, ReplayCommand, ReplayRequest, State, StepReport, StepStatus
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions

_DEFAULT_TIMEOUT = 10_000

log = logging.getLogger(__name__)


@dataclass
class ReplayRunner:
    _session: ReplaySession
    _request: ReplayRequest
    _substitutions: Substitutions
    _values: Values
    _notify: Callable[[int | None], None]
    """Hears of each change, with the index of the step whose report it concerns."""

    def __post_init__(self) -> None:
        request = self._request
        self.flow, self.mode = request.flow, request.mode
        self.reports = [
            StepReport(
                index=index, number=step.number, summary=self._summary(step), recorded=step.expect.diff
            )
            for index, step in enumerate(self.flow.steps)
        ]
        self.position = 0
        self.state: State = "held" if request.held else "running"
        self._runs_on = not request.held
        self._commands: asyncio.Queue[ReplayCommand] = asyncio.Queue()
        self._player: CallPlayer | None = None
        self._seen_dialog: SeenDialog | None = None

    def _summary(self, step: FlowStep) -> str:
        """With the address that it will go to in this run."""
        if isinstance(step.do, ToolCall):
            moved = ToolCall(tool=step.do.tool, arguments=self._substitutions.arguments(step.do))
            step = step.model_copy(update={"do": moved})
        return step_in_words(step)

    def obey(self, command: ReplayCommand) -> None:
        """Raises TabwardenError for a command that does not apply now."""
        if self.state == "running":
            if command.do not in ("hold", "run", "step"):
                raise TabwardenError("A step is running. Hold the replay, or deny the step's card, first.")
            self._runs_on = command.do == "run"
            return
        if command.do == "retarget":
            self._retarget(command.ref or "")
        if command.do != "hold":
            self._runs_on = command.do == "run" or (self._runs_on and command.do != "step")
            self.state = "running"
            self._commands.put_nowait(command)

    def _retarget(self, ref: str) -> None:
        report, player = self.reports[self.position], self._player
        if not (player and report.divergence and report.divergence.is_lost):
            raise TabwardenError("Only a step that has lost its target can be pointed at another.")
        source_tab = self._session.tabs.get(player.step.source_tab or 0)
        page = self._session.known_page(source_tab if player.lost == "source" else report.tab_id)
        element = page.elements.get(parse_ref(ref) or 0) if page else None
        if element is None:
            raise TabwardenError("That is no element of the step's tab. Choose one from its inventory.")
        player.chosen[player.lost] = element.id

    async def run(self) -> State:
        while self.position < len(self.reports):
            # A dialog is answered in the same breath as the step that raised it.
            may_run = (self._runs_on or self._seen_dialog is not None) and self._commands.empty()
            command = None if may_run else await self._wait_in("held")
            if command and command.do == "skip":
                self._mark("skipped")
            elif not await self._see_through():
                return "failed"
            self.position += 1
            self._player = None
        return "passed"

    def end(self, state: State) -> None:
        self.state = state
        for report in self.reports[self.position : self.position + 1]:
            report.outcome = "waiting" if report.outcome == "running" else report.outcome
            self._notify(report.index)
        self._notify(None)

    async def _wait_in(self, state: State) -> ReplayCommand:
        if self._commands.empty():
            self.state = state
            self._notify(None)
        return await self._commands.get()

    def _mark(self, outcome: StepStatus) -> None:
        self.reports[self.position].outcome = outcome
        self._notify(self.position)

    async def _see_through(self) -> bool:
        """Whether the replay may go on."""
        report = self.reports[self.position]
        while isinstance(result := await self._attempt(report), Divergence):
            report.divergence = self._session.hide_secrets(result, report.tab_id)
            self._mark("diverged")
            if not self._request.steered:
                return False
            command = await self._wait_in("stuck")
            self._seen_dialog = None
            if command.do == "skip" or result.dispatched:
                self._mark("accepted" if result.dispatched else "skipped")
                return True
        self._mark(result)
        return True

    async def _attempt(self, report: StepReport) -> Divergence | StepStatus:
        started, report.divergence = time.monotonic(), None
        self._mark("running")
        try:
            return await self._perform(report)
        except Diverged as diverged:
            return diverged.divergence
        except CallError as error:
            return Divergence(problem=str(error), dispatched=bool(self._player and self._player.observer))
        except Exception as error:
            log.exception("Step %s of the replay failed", report.number)
            problem = f"Tabwarden itself went wrong ({type(error).__name__}); its log has the details."
            return Divergence(problem=problem, dispatched=True)
        finally:
            report.seconds += time.monotonic() - started

    async def _perform(self, report: StepReport) -> StepStatus:
        session, substitutions, recorded = self._session, self._substitutions, self.flow.steps[self.position]
        step = self._values.applied_to(recorded)
        is_changed = entered(step) != entered(recorded)
        if type(old := entered(recorded)) in (str, int, float):
            substitutions.note_value(str(old), str(entered(step)))
        report.summary = self._summary(step)
        timeout = self._request.timeout or step.timeout or self.flow.timeout or _DEFAULT_TIMEOUT
        seen, self._seen_dialog = self._seen_dialog, None
        if isinstance(step.do, CustomStep):
            report.remark = "it belongs to another program"
            return "skipped"
        if step.tool == "ask" and not session.has_operator:
            report.remark = "there is no operator to ask"
            return "skipped"
        if isinstance(step.do, DialogAnswer):
            answering = DialogPlayer(session, substitutions, step, report, timeout, is_changed, step.do)
            self._expect(await answering.run(seen))
        else:
            player = self._player or CallPlayer(session, substitutions, step, report, timeout, is_changed)
            self._player = player
            reply = await player.run()
            self._expect(see_dialog(session, substitutions, report.tab_id) if reply.dialog else None)
            if not reply.dialog:
                await player.check(reply)
        return "passed"

    def _expect(self, seen: SeenDialog | None) -> None:
        """A file that knows nothing of dialogs leaves them to the operator, if there is one."""
        step, *following = self.flow.steps[self.position : self.position + 2]
        if seen is None:
            return
        if following and isinstance(following[0].do, DialogAnswer):
            self._seen_dialog = seen
        elif not step.expect.dialog and (step.expect.effect or not self._session.has_operator):
            problem = "A dialog opened that the flow has no answer for."
            found = [dialog_in_words(seen.opened.dialog)]
            raise Diverged(Divergence(problem=problem, expected=["no dialog"], found=found, dispatched=True))
