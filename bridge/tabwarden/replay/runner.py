"""Runs a flow step by step, as the operator steers it, and keeps its progress."""

import asyncio
import logging
import time
from collections.abc import Callable

from tabwarden.errors import CallError, TabwardenError
from tabwarden.flows.model import AnswerDialog, CustomStep, FlowStep, ToolCall, step_in_words
from tabwarden.flows.variables import Values, entered
from tabwarden.page.element import parse_ref
from tabwarden.replay.players import CallPlayer, DialogPlayer, SeenDialog, in_words, raised_in
from tabwarden.replay.progress import Divergence, ReplayCommand, ReplayRequest, State, StepReport, StepStatus
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions

DEFAULT_TIMEOUT = 10_000

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self,
        stage: ReplaySession,
        order: ReplayRequest,
        adapter: Substitutions,
        values: Values,
        tell: Callable[[int | None], None],
    ) -> None:
        """`tell` hears of each change, with the index of the step whose report it concerns."""
        self._stage, self._order, self._adapter, self._values, self._tell = (
            stage,
            order,
            adapter,
            values,
            tell,
        )
        self.flow = order.flow
        self.reports = [
            StepReport(
                index=index, number=step.number, summary=self._summary(step), recorded=step.expect.diff
            )
            for index, step in enumerate(self.flow.steps)
        ]
        self.position = 0
        self.state: State = "held" if order.held else "running"
        self._runs_on = not order.held
        self._commands: asyncio.Queue[ReplayCommand] = asyncio.Queue()
        self._play: CallPlayer | None = None
        self._raised: SeenDialog | None = None

    def _summary(self, step: FlowStep) -> str:
        """With the address that it will go to in this run."""
        if isinstance(step.do, ToolCall):
            moved = ToolCall(tool=step.do.tool, arguments=self._adapter.arguments(step.do))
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
        report, play = self.reports[self.position], self._play
        if not (play and report.divergence and report.divergence.is_lost):
            raise TabwardenError("Only a step that has lost its target can be pointed at another.")
        tab_id = self._stage.tabs.get(play.step.source_tab or 0) if play.lost == "source" else report.tab_id
        mirror = self._stage.browser.mirrors.get(tab_id or 0)
        element = mirror.page.elements.get(parse_ref(ref) or 0) if mirror else None
        if element is None:
            raise TabwardenError("That is no element of the step's tab. Choose one from its inventory.")
        play.chosen[play.lost] = element.id

    async def run(self) -> State:
        while self.position < len(self.reports):
            # A dialog is answered in the same breath as the step that raised it.
            may_run = (self._runs_on or self._raised is not None) and self._commands.empty()
            command = None if may_run else await self._wait_in("held")
            if command and command.do == "skip":
                self._mark("skipped")
            elif not await self._see_through():
                return "failed"
            self.position += 1
            self._play = None
        return "passed"

    async def _wait_in(self, state: State) -> ReplayCommand:
        if self._commands.empty():
            self.state = state
            self._tell(None)
        return await self._commands.get()

    def _mark(self, outcome: StepStatus) -> None:
        self.reports[self.position].outcome = outcome
        self._tell(self.position)

    async def _see_through(self) -> bool:
        """Whether the replay may go on."""
        report = self.reports[self.position]
        while divergence := await self._attempt(report):
            report.divergence = self._stage.vault.hide(divergence, report.tab_id)
            self._mark("diverged")
            if not self._order.steered:
                return False
            command = await self._wait_in("stuck")
            self._raised = None
            if command.do == "skip" or divergence.dispatched:
                self._mark("accepted" if divergence.dispatched else "skipped")
                return True
        self._mark("skipped" if report.remark else "passed")
        return True

    async def _attempt(self, report: StepReport) -> Divergence | None:
        started, report.divergence = time.monotonic(), None
        self._mark("running")
        try:
            await self._perform(report)
        except Diverged as diverged:
            return diverged.divergence
        except CallError as error:
            return Divergence(problem=str(error), dispatched=bool(self._play and self._play.watch))
        except Exception as error:
            log.exception("Step %s of the replay failed", report.number)
            problem = f"Tabwarden itself went wrong ({type(error).__name__}); its log has the details."
            return Divergence(problem=problem, dispatched=True)
        finally:
            report.seconds += time.monotonic() - started
        return None

    async def _perform(self, report: StepReport) -> None:
        stage, adapter, recorded = self._stage, self._adapter, self.flow.steps[self.position]
        step = self._values.applied_to(recorded)
        is_changed = entered(step) != entered(recorded)
        if isinstance(old := entered(recorded), str):
            adapter.note_value(old, entered(step))
        report.summary = self._summary(step)
        timeout = self._order.timeout or step.timeout or self.flow.timeout or DEFAULT_TIMEOUT
        raised, self._raised = self._raised, None
        if isinstance(step.do, CustomStep):
            report.remark = "it belongs to another program"
        elif isinstance(step.do, ToolCall) and step.do.tool == "ask" and not stage.has_operator:
            report.remark = "there is no operator to ask"
        elif isinstance(step.do, AnswerDialog):
            answering = DialogPlayer(stage, adapter, step, step.do, report, timeout)
            self._expect(await answering.run(raised, is_changed=is_changed))
        else:
            play = self._play = self._play or CallPlayer(stage, adapter, step, report, timeout, is_changed)
            reply = await play.run()
            self._expect(raised_in(stage, adapter, report.tab_id) if reply.dialog else None)
            if not reply.dialog:
                await play.check(reply)

    def _expect(self, raised: SeenDialog | None) -> None:
        """A file that knows nothing of dialogs leaves them to the operator, if there is one."""
        step, *following = self.flow.steps[self.position : self.position + 2]
        if raised is None:
            return
        if following and isinstance(following[0].do, AnswerDialog):
            self._raised = raised
        elif not step.expect.dialog and (step.expect.effect or not self._stage.has_operator):
            problem = "A dialog opened that the flow has no answer for."
            found = [in_words(raised.opened.dialog)]
            raise Diverged(Divergence(problem=problem, expected=["no dialog"], found=found, dispatched=True))
