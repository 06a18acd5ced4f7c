"""Watches a page from just before an action until it has settled, and gathers the evidence."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, TypeVar

from tabwarden.browser.mirror import PastAction, Trace
from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.report import ActionReport
from tabwarden.calls.step import Step
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.calls.writes import HeldWrites
from tabwarden.errors import CallError, LinkLost, Refused
from tabwarden.page.diff import Comparison
from tabwarden.page.hits import title_of
from tabwarden.page.late import without
from tabwarden.page.verdict import Evidence, ReadBack, judge, looks_unfinished, shows_no_answer
from tabwarden.protocol.commands import Settle
from tabwarden.protocol.input import Settled
from tabwarden.reply import Change, Navigation
from tabwarden.supervision.dialogs import Dialogs
from tabwarden.supervision.interception import Causes
from tabwarden.supervision.tab_access import Lease
from tabwarden.text import quote

DIFF_BUDGET = 3000
_GRACE_ROUNDS = 8
_CUT_OFF = (
    "The debugger left during the input, so only part of it may have landed. Look before you repeat it."
)
_HIDDEN = (
    "The tab is hidden and has no debugger, so its page may not draw or answer until it is shown. "
    "Look before you repeat this."
)

S = TypeVar("S", bound=Settled)


def _unshown(question: str) -> str:
    return (
        f"The page wanted to ask {quote(question, 200)} in a dialog, which a hidden tab with no debugger "
        "cannot show. Nothing answered it: its script was stopped there. Try a new tab, or ask the person."
    )


@dataclass
class Observation:
    """Leave its `async with` block once the action is over, so that the page stops tracing causes."""

    _browser: Browser
    _dialogs: Dialogs
    _causes: Causes
    _held_writes: HeldWrites
    _step: Step
    view: View
    _lease: Lease
    _budget: int

    def __post_init__(self) -> None:
        self.log = self.view.mirror.change_log()
        self.settled = Settled()
        self.evidence = Evidence()
        self.near: set[int] = set()
        """The action's target and its ancestors. What changes close to them is told first."""
        self._comparison: Comparison | None = None
        self._writes: list[Outcome] = []
        """How each write that the page tried to send was decided."""
        self._tab_id = self.view.tab_id
        self._cause = self._causes.of(self._tab_id)
        self._unreported = self._held_writes.unreported[self._tab_id]
        """Kept here, since the tab may close before the action has answered."""
        self._earlier_writes = list(self._unreported)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.view.mirror.end_watch()

    async def absorb(self, settling: Awaitable[S]) -> S:
        """Awaits a command, and then the operator's word on each write that it made the page send."""
        try:
            self.settled = first = await settling
        except LinkLost as lost:
            # A write's card can open, and its hold end, before the action has answered.
            if any(map(self._held_writes.was_dropped, self._own_writes)):
                raise LinkLost(f"{lost} A write of the page's was being held, and was not sent.") from None
            raise
        # The input has landed, so losing the tab from here on is no refusal.
        with suppress(Refused):
            while await self._await_writes():
                later = await self.view.mirror.send(Settle())
                self.settled = first = first.model_copy(update=dict(later) | {"delivery": first.delivery})
        self._step.agent.downloads.note(first.downloads, self._step.id, self._tab_id, self.log.url)
        return first

    def refuse_if_taken_back(self) -> None:
        if self._lease.revoked:
            raise Refused("no_tab", f"The operator took back tab {self._tab_id}.")

    @property
    def _own_writes(self) -> list[Ticket]:
        held = self._unreported
        return [ticket for ticket in held if ticket not in self._earlier_writes and not self._overtaken]

    async def _await_writes(self) -> bool:
        """Returns whether there were any, and the page can now be asked what came of them."""
        step, held, ours = self._step, self._unreported, self._own_writes
        for ticket in ours:
            held.remove(ticket)
            if ticket.outcome is None:
                step.ticket.enter("operator")
                async with step.waiting(expires=False):
                    await ticket.result()
                step.ticket.enter("running")
            self._writes.append(await ticket.result())
        if not ours or self.is_tab_closed:
            return False
        await step.lock(self.view.mirror)
        return self.view.mirror.link.is_up and not self._lease.revoked

    @property
    def stopped_write(self) -> Outcome | None:
        return next((write for write in self._writes if write.reply.is_error), None)

    @property
    def is_tab_closed(self) -> bool:
        return self._tab_id not in self._browser.tabs

    @property
    def _overtaken(self) -> bool:
        """Whether another action ran while this one's write waited. What follows is then that one's."""
        latest = self._causes.of(self._tab_id)
        return bool(latest and self._cause and latest.step != self._cause.step)

    @property
    def interrupted(self) -> bool:
        """Whether the page is in no state to be asked anything, or is no longer the agent's to ask."""
        settled = self.settled
        return bool(
            self._tab_id in self._dialogs
            or self._lease.revoked
            or (self._browser.is_off_limits(self._tab_id) and not self.view.agent.is_operator)
            or self._overtaken
            or settled.gone
            or settled.unresponsive
            or settled.load_error
        )

    async def conclude(
        self, action: str, read_back: ReadBack | None = None, *, blind: str = "", verify: bool = True
    ) -> Outcome:
        """`action` is what was done, in words. `blind` says why its effect may not show in the page."""
        evidence = self.evidence
        evidence.read_back, evidence.blind = read_back, blind
        try:
            await self._gather(patient=verify and read_back is None)
        except Refused as refusal:
            evidence.blind = f"The result could not be seen. {refusal}"
        await self._ask_whose_doing()
        self._add_browser_evidence()
        self._tell_late_effects()
        effect, remark = judge(evidence) if verify else ("unverifiable", "You asked for no verification.")
        past = PastAction(self.settled.action_id, self.view.agent.name, action, effect == "confirmed")
        self.view.mirror.actions.append(past)
        tabs = {} if self._lease.revoked else self._browser.tabs
        popups = [tabs[tab_id] for tab_id in self.settled.popups if tab_id in tabs]
        dialog = None if self._lease.revoked else self._dialogs.told_to(self.view.agent, self._tab_id)
        report = ActionReport(
            step_id=self._step.id,
            approved=self._step.approved,
            view=self.view,
            log=self.log,
            comparison=self._comparison,
            settled=self.settled,
            evidence=evidence,
            writes=self._writes,
            sent_as_shown=self._cause.sent_as_shown if self._cause else [],
            popups={tab.id: self.view.permissions.shown_address(tab.url) for tab in popups},
            dialog=dialog,
            dialog_notice=self._dialogs.notice(dialog, self._step.agent) if dialog else "",
            tab_closed=self.is_tab_closed,
            page_readable=not self.interrupted,
            with_outline=self._step.arguments.get("outline") is not False,
            budget=self._budget,
        )
        return await report.outcome(action, effect, remark)

    async def _ask_whose_doing(self) -> None:
        """A dialog or another page may come after the browser's last account, as the page is read."""
        settled, is_left = self.settled, self.log.replaced and not self.settled.committed
        is_news = is_left or (self._tab_id in self._dialogs and not settled.unasked_dialog)
        if is_news and not (self._lease.revoked or self._overtaken):
            with suppress(CallError):
                later = await self.view.mirror.send(Settle())
                settled.unasked_dialog |= later.unasked_dialog
                settled.unasked_navigation |= later.unasked_navigation

    def _tell_late_effects(self) -> None:
        """Those of earlier actions that came during this one, which may have its own."""
        view, diff = self.view, self.evidence.diff
        if not self.interrupted and view.page.top and view.may_see(view.page.top):
            lines, late = view.late_effects(self.log)
            self._step.preface += lines
            if late:
                diff.ambient = without(diff.ambient, late)
                diff.counts["ambient"] = len(diff.ambient)

    async def has_changed_page(self, counts: Callable[[Change], bool]) -> bool:
        """Whether the input so far has had an effect, as far as can be seen."""
        with suppress(Refused):
            await self._gather(patient=False)
        self._add_browser_evidence()
        evidence = self.evidence
        in_browser = evidence.navigation or evidence.new_document or evidence.opened or evidence.writes
        hidden = [change for change in evidence.diff.hidden if change.notice != "minor"]
        return bool(in_browser or self._writes) or any(
            map(counts, evidence.diff.structure + evidence.diff.content + hidden)
        )

    async def _gather(self, *, patient: bool) -> None:
        """Only an action that has shown no effect yet is given more time."""
        mirror, evidence = self.view.mirror, self.evidence
        for _ in range(_GRACE_ROUNDS):
            if self.interrupted:
                return
            trace = await mirror.sync(sweep=True, trace=True)
            self.refuse_if_taken_back()
            self._read_page(trace)
            self._add_browser_evidence()
            is_over = evidence.invalid or evidence.left_by_itself
            if not patient or is_over or (evidence.moved and not self._expects_more):
                return
            patient = (await self.absorb(mirror.send(Settle(grace=True)))).eventful

    @property
    def _expects_more(self) -> bool:
        settled, diff = self.settled, self.evidence.diff
        if settled.sent_message and diff.mutated and shows_no_answer(diff):
            return True
        return (settled.set_timer or settled.sent_message) and looks_unfinished(diff)

    def _read_page(self, trace: Trace) -> None:
        page, evidence = self.view.page, self.evidence
        self._comparison = self.view.compare(self.log, trace.causes, self.near)
        diff = evidence.diff = self._comparison.diff
        doubtful = {element_id for element_id, cause in trace.causes.items() if cause == "doubtful"}
        if doubtful and not diff.mutated:
            hopeful = trace.causes | dict.fromkeys(doubtful, "caused")
            evidence.doubtful = self.view.compare(self.log, hopeful).diff.mutated
        fields = [
            page.elements[i] for i in trace.invalid if i in page.elements and i not in self.view.restricted
        ]
        evidence.invalid = [
            f"{title_of(hit)} ({hit.ref}): {quote(trace.invalid[field.id], 200)}"
            for field, hit in zip(fields, self.view.show(fields), strict=True)
        ]
        evidence.moved_itself = trace.moved_itself and page.url != self.log.url
        evidence.new_document = self.log.replaced
        if self.log.replaced or page.url != self.log.url:
            before, after = map(self.view.permissions.shown_address, (self.log.url, page.url))
            evidence.navigation = Navigation.model_validate({"from": before, "to": after})
        for element_id, box in trace.scrolled.items():
            if (element := page.elements.get(element_id)) and element.visible:
                role = "page" if element.tag == "html" else element.kind
                position = f"x {box.x} of {box.max_x}, y {box.y} of {box.max_y}"
                change = Change(
                    kind="scrolled", ref=element.ref, role=role, name=element.name, after=position
                )
                diff.viewport.append(change)
                diff.counts["viewport"] = len(diff.viewport)

    def _add_browser_evidence(self) -> None:
        settled, evidence = self.settled, self.evidence
        evidence.left_by_itself = settled.unasked_navigation and self.log.replaced
        evidence.asked_by_itself = settled.unasked_dialog and self._tab_id in self._dialogs
        has_dialog = self._tab_id in self._dialogs and not evidence.asked_by_itself
        evidence.opened = bool(has_dialog or settled.popups or settled.downloads or settled.file_chooser)
        evidence.has_timer = settled.set_timer
        evidence.new_document |= self.is_tab_closed
        # Only its step shows that a GET was a write, or that a popup sent one.
        released = sum(not write.reply.is_error for write in self._writes)
        evidence.writes = max(released, sum(request.is_write for request in settled.requests))
        if self._lease.revoked:
            evidence.blind = "The operator took the tab back before the result could be seen."
        elif self._overtaken:
            evidence.blind = "Other actions have run in the tab since. Look at the page."
        elif settled.unresponsive:
            evidence.blind = "The page stopped answering. A script may be stuck."
        elif settled.gone or settled.loading == "requested" or any(not r.done for r in settled.requests):
            evidence.blind = settled.gone or "The page is still waiting for the server. Look again shortly."
        elif settled.was_interrupted:
            evidence.blind = "What it asks of the browser waits for the operator."
        elif settled.was_hidden and settled.debugger_problem:
            evidence.blind = _HIDDEN
        if settled.unshown_question is not None:
            evidence.read_back = ReadBack("failed", _unshown(settled.unshown_question))
        if settled.was_cut_off and not (evidence.read_back or evidence.writes or evidence.navigation):
            evidence.read_back = ReadBack("unverifiable", remark=_CUT_OFF)
        if settled.load_error:
            evidence.read_back = ReadBack("failed")


Observer = Callable[[Step, View, Lease, int], Observation]
