"""Gives a dialog its recorded answer, but only if it is the dialog that was recorded."""

import re
from dataclasses import dataclass

from tabwarden.calls.dialogs import OpenDialog
from tabwarden.replay.adapting import Adapter
from tabwarden.replay.aiming import Aim
from tabwarden.replay.flow import AnswerDialog, FlowStep
from tabwarden.replay.likeness import steady
from tabwarden.replay.progress import Divergence, StepReport
from tabwarden.replay.stage import Diverged, Stage, not_done
from tabwarden.replay.watching import Watch
from tabwarden.reply import Dialog
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import quote

_QUANTITY = re.compile(r"\b\d+(?= [^\W\d])")


def in_words(dialog: Dialog | AnswerDialog) -> str:
    return f"the {dialog.type} dialog {quote(dialog.message, 300)}"


def is_same_dialog(answer: AnswerDialog, dialog: Dialog, adapter: Adapter) -> bool:
    """Times and tokens may differ. "Delete 300 items?" is another question than "Delete 3 items?"."""

    def form(message: str) -> str:
        return steady(_QUANTITY.sub(lambda number: f"#{number[0]}", message))

    return answer.type == dialog.type and form(adapter.text(answer.message)) == form(dialog.message)


@dataclass
class Raised:
    """A dialog as it was first seen. The operator may answer it before the replay gets to it."""

    opened: OpenDialog
    watch: Watch


def raised_in(stage: Stage, adapter: Adapter, tab_id: int | None) -> Raised | None:
    opened = stage.hub.open_dialogs.get(tab_id or 0)
    return Raised(opened, Watch(stage, adapter, tab_id)) if opened else None


@dataclass
class Answering:
    stage: Stage
    adapter: Adapter
    step: FlowStep
    answer: AnswerDialog
    report: StepReport
    timeout: int

    def _unexpected(self, problem: str, found: str, *, dispatched: bool = False) -> Diverged:
        expected = [in_words(self.answer)]
        return Diverged(Divergence(problem=problem, expected=expected, found=[found], dispatched=dispatched))

    async def _appearing(self) -> Raised:
        tab_id = await Aim(self.stage, self.adapter, self.step, self.timeout).tab(self.step.tab)
        async for _ in self.stage.moments(self.timeout, tab_id):
            if raised := raised_in(self.stage, self.adapter, tab_id):
                return raised
        raise self._unexpected("The dialog never opened.", "no dialog")

    async def run(self, raised: Raised | None, *, is_changed: bool) -> Raised | None:
        """Returns the next dialog, if the answer raised one."""
        raised = raised or await self._appearing()
        opened, answer, stage = raised.opened, self.answer, self.stage
        self.report.tab_id = opened.tab_id
        if not is_same_dialog(answer, opened.dialog, self.adapter):
            problem = "Another dialog opened, so it was not answered."
            raise self._unexpected(problem, in_words(opened.dialog))
        if not opened.answer.done():
            arguments = {"action": "dialog", "tabId": opened.tab_id, "accept": answer.accept}
            reply = await stage.call(
                "act", arguments | {"text": self._text(opened.tab_id), "why": "as recorded"}
            )
            if not opened.answer.done():
                raise not_done(reply)
        reply = await opened.call.ticket.result()
        if reply.status != "done":
            raise not_done(reply)
        if opened.answer.result()[0].approved != answer.accept and answer.type != "alert":
            found = "dismissed" if answer.accept else "accepted"
            raise self._unexpected("The operator gave another answer.", found, dispatched=True)
        following = raised_in(stage, self.adapter, opened.tab_id) if reply.dialog else None
        try:
            strictly = not is_changed and reply.value == self.step.expect.value
            await raised.watch.check(self.step.expect, reply, self.timeout, strictly=strictly)
        finally:
            self.report.live = raised.watch.diff
        return following

    def _text(self, tab_id: int) -> str | None:
        given = self.stage.agent.secrets
        for name in PLACEHOLDER.findall(self.answer.text or ""):
            self.stage.hub.desk.vault.keep(given[name], tab_id)
        return self.answer.text and PLACEHOLDER.sub(lambda match: given[match[1]], self.answer.text)
