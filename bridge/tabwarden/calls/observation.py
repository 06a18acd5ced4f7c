"""Watches a page from just before an action until it has settled, and gathers the evidence."""

import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from tabwarden.browser.mirror import Trace
from tabwarden.calls.action_account import Account
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.errors import LinkLost, Refused
from tabwarden.page.diff import compute_diff
from tabwarden.page.verdict import Evidence, ReadBack, judge, looks_unfinished
from tabwarden.protocol.commands import Settle
from tabwarden.protocol.input import Settled
from tabwarden.reply import Change, Navigation, Reply

DIFF_BUDGET = 3000
_GRACE_ROUNDS = 8

S = TypeVar("S", bound=Settled)


@dataclass
class Observation:
    call: ToolContext
    view: View
    budget: int = DIFF_BUDGET

    def __post_init__(self) -> None:
        self.log = self.view.mirror.change_log()
        self.settled = Settled()
        self.evidence = Evidence()
        self.writes: list[Reply] = []
        """How each write that the page tried to send was decided."""
        self._cause = self.call.hub.wards.causes.get(self.view.tab_id)
        self._earlier_writes = list(self.call.hub.wards.writes[self.view.tab_id])

    async def absorb(self, settling: Awaitable[S]) -> S:
        try:
            self.settled = first = await settling
        except LinkLost as lost:
            # A write's card can open, and its hold break, before the action has answered.
            if self._own_writes and not self.call.hub.link.stopped:
                raise LinkLost(
                    f"{lost} A write of the page's was being held, and was possibly sent."
                ) from None
            raise
        # The input has landed, so losing the tab from here on is no refusal.
        with suppress(Refused):
            while await self._await_writes():
                self.settled = await self.view.mirror.send(Settle())
        if self.settled is not first:
            later = {name: value for name, value in self.settled if name not in ("result", "delivery")}
            self.settled = first = first.model_copy(update=later)
        return first

    @property
    def _own_writes(self) -> list[Ticket]:
        held = self.call.hub.wards.writes[self.view.tab_id]
        return [ticket for ticket in held if ticket not in self._earlier_writes and not self._overtaken]

    async def _await_writes(self) -> bool:
        """Waits for the operator's word on each write that is held. Returns whether there were any."""
        call, tab_id = self.call, self.view.tab_id
        held, ours = call.hub.wards.writes[tab_id], self._own_writes
        for ticket in ours:
            held.remove(ticket)
            if ticket.reply is None:
                call.ticket.enter("operator")
                waited_from = time.monotonic()
                call.end_turn()
                await ticket.result()
                call.started += time.monotonic() - waited_from
                call.ticket.enter("running")
            self.writes.append(await ticket.result())
        if ours and tab_id in call.hub.browser.tabs:
            await call.take_turn(call.hub.browser.tabs[tab_id])
        return bool(ours) and tab_id in call.hub.browser.tabs and call.hub.link.connected.is_set()

    @property
    def _overtaken(self) -> bool:
        """Whether another action ran while this one's write waited. What follows is then that one's."""
        latest = self.call.hub.wards.causes.get(self.view.tab_id)
        return bool(latest and self._cause and latest.step != self._cause.step)

    @property
    def interrupted(self) -> bool:
        """Whether the page is in no state to be asked anything."""
        settled = self.settled
        has_dialog = self.view.tab_id in self.call.hub.open_dialogs
        is_off_limits = (
            self.call.hub.browser.is_off_limits(self.view.tab_id) and not self.call.agent.is_operator
        )
        return bool(
            has_dialog
            or is_off_limits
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
        self._add_browser_evidence()
        effect, remark = judge(evidence) if verify else ("unverifiable", "You asked for no verification.")
        account = Account(self.call, self.view, self.log, self.settled, evidence, self.writes, self.budget)
        return await account.result(action, effect, remark, page_readable=not self.interrupted)

    async def end(self) -> None:
        await self.view.mirror.end_watch()

    async def _gather(self, *, patient: bool) -> None:
        """Only an action that has shown no effect yet is given more time."""
        mirror, evidence = self.view.mirror, self.evidence
        for _ in range(_GRACE_ROUNDS):
            if self.interrupted:
                return
            self._read_page(await mirror.sync(sweep=True, trace=True))
            self._add_browser_evidence()
            is_busy = self.settled.set_timer and looks_unfinished(evidence.diff)
            if not patient or (evidence.moved and not is_busy):
                return
            patient = (await self.absorb(mirror.send(Settle(grace=True)))).stirred

    def _read_page(self, trace: Trace) -> None:
        page, evidence = self.view.page, self.evidence
        diff = evidence.diff = compute_diff(self.log, trace.causes, self.view.restricted)
        evidence.doubtful = bool(diff.ambient) and not {"doubtful", "unsure"}.isdisjoint(
            trace.causes.values()
        )
        evidence.new_document = self.log.replaced
        if self.log.replaced or page.url != self.log.url:
            evidence.navigation = Navigation.model_validate({"from": self.log.url, "to": page.url})
        for element_id, box in trace.scrolled.items():
            if element := page.elements.get(element_id):
                role = "page" if element.tag == "html" else element.kind
                position = f"x {box.x} of {box.max_x}, y {box.y} of {box.max_y}"
                change = Change(
                    kind="scrolled", ref=element.ref, role=role, name=element.name, after=position
                )
                diff.viewport.append(change)
                diff.counts["viewport"] = len(diff.viewport)

    def _add_browser_evidence(self) -> None:
        settled, evidence = self.settled, self.evidence
        has_dialog = self.view.tab_id in self.call.hub.open_dialogs
        evidence.opened = bool(has_dialog or settled.popups or settled.downloads or settled.file_chooser)
        evidence.new_document |= self.view.tab_id not in self.call.hub.browser.tabs
        evidence.writes = sum(request.is_write for request in settled.requests)
        if self._overtaken:
            evidence.blind = "Other actions have run in the tab since. Look at the page."
        elif settled.unresponsive:
            evidence.blind = "The page stopped answering. A script may be stuck."
        elif settled.gone or settled.loading == "requested" or any(not r.done for r in settled.requests):
            evidence.blind = settled.gone or "The page is still waiting for the server. Look again shortly."
        if settled.load_error:
            evidence.read_back = ReadBack("failed")
