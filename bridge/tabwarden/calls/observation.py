"""Watches a page from just before an action until it has settled, and reports what it did."""

import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tabwarden.browser.mirror import Trace
from tabwarden.calls.call import Call
from tabwarden.calls.endings import dialog_notice
from tabwarden.calls.news import mark_heard, remember_newcomers
from tabwarden.calls.plans import Result
from tabwarden.calls.settled import Settled
from tabwarden.calls.view import View
from tabwarden.errors import CallError, Refused
from tabwarden.page.diff import compute_diff
from tabwarden.page.diff_text import line_of, mutation_count, mutation_lines
from tabwarden.page.verdict import Evidence, ReadBack, judge, looks_unfinished
from tabwarden.reply import Change, Navigation, Reply
from tabwarden.session.events import Tab
from tabwarden.text import count, fitting, quote

DIFF_BUDGET = 3000
_GRACE_ROUNDS = 8


@dataclass
class Observation:
    call: Call
    view: View
    budget: int = DIFF_BUDGET

    def __post_init__(self) -> None:
        self.log = self.view.mirror.change_log()
        self.settled = Settled()
        self.evidence = Evidence()
        self.writes: list[Reply] = []
        """How each write that the page tried to send was decided."""
        self._earlier_writes = list(self.call.hub.wards.writes[self.view.tab_id])

    async def absorb(self, settling: Awaitable[Any]) -> Settled:
        self.settled = Settled.model_validate(await settling)
        result, delivery = self.settled.result, self.settled.delivery
        while await self._await_writes():
            self.settled = Settled.model_validate(await self.view.mirror.request("settle"))
        self.settled.result, self.settled.delivery = result, delivery
        return self.settled

    async def _await_writes(self) -> bool:
        """Waits for the operator's word on each write that is held. Returns whether there were any."""
        call, tab_id = self.call, self.view.tab_id
        held = call.hub.wards.writes[tab_id]
        ours = [ticket for ticket in held if ticket not in self._earlier_writes]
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
    def interrupted(self) -> bool:
        """Whether the page is in no state to be asked anything."""
        settled = self.settled
        has_dialog = self.view.tab_id in self.call.hub.open_dialogs
        is_off_limits = (
            self.call.hub.browser.is_off_limits(self.view.tab_id) and not self.call.agent.is_operator
        )
        return bool(has_dialog or is_off_limits or settled.gone or settled.unresponsive or settled.load_error)

    async def conclude(
        self, action: str, read_back: ReadBack | None = None, *, blind: str = "", verify: bool = True
    ) -> Result:
        """`action` is what was done, in words. `blind` says why its effect may not show in the page."""
        evidence = self.evidence
        evidence.read_back, evidence.blind = read_back, blind
        try:
            await self._gather(patient=verify and read_back is None)
        except Refused as refusal:
            evidence.blind = f"The result could not be seen. {refusal}"
        self._add_browser_evidence()
        effect, remark = judge(evidence) if verify else ("unverifiable", "You asked for no verification.")
        approval = ", approved by the operator" if self.call.approved else ""
        lines = [f"{effect}: {action}{approval}", *filter(None, [remark]), *self._browser_lines()]
        lines += await self._page_lines()
        reply = Reply(
            status="failed" if effect == "failed" else "done",
            text="\n".join(lines),
            effect=effect,
            navigation=evidence.navigation,
            dialog=self.call.hub.dialog_in(self.view.tab_id),
            value=read_back.value if read_back else None,
            tabs=[{"tabId": tab.id, "url": tab.url} for tab in self._popups()] or None,
            downloads=[download.to_json() for download in self.settled.downloads] or None,
        )
        reply.ticket = reply.dialog.ticket if reply.dialog else None
        if stopped := next((write for write in self.writes if write.is_error), None):
            # What the page drew in hope of its request says nothing about the server.
            reply.status, reply.reason, reply.effect = stopped.status, stopped.reason, None
            reply.note = stopped.note
            reply.text = "\n".join([stopped.text, f"That came of: {action}", *lines[1 + bool(remark) :]])
            return Result(reply, stopped.status, evidence.diff)
        return Result(reply, effect, evidence.diff)

    async def end(self) -> None:
        with suppress(CallError):
            await self.view.mirror.request("endWatch")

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
            patient = (await self.absorb(mirror.request("settle", grace=True))).stirred

    def _read_page(self, trace: Trace) -> None:
        page, evidence = self.view.page, self.evidence
        diff = evidence.diff = compute_diff(self.log, trace.causes, self.view.veiled)
        evidence.doubtful = bool(diff.ambient) and not {"doubtful", "unsure"}.isdisjoint(
            trace.causes.values()
        )
        evidence.new_document = self.log.replaced
        if self.log.replaced or page.url != self.log.url:
            evidence.navigation = Navigation.model_validate({"from": self.log.url, "to": page.url})
        for element_id, box in trace.scrolled.items():
            if element := page.elements.get(element_id):
                role = "page" if element.tag == "html" else element.kind
                position = f"x {box['x']} of {box['maxX']}, y {box['y']} of {box['maxY']}"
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
        if settled.unresponsive:
            evidence.blind = "The page stopped answering. A script may be stuck."
        elif settled.gone or settled.loading == "requested" or any(not r.done for r in settled.requests):
            evidence.blind = settled.gone or "The page is still waiting for the server. Look again shortly."
        if settled.load_error:
            evidence.read_back = ReadBack("failed")

    def _popups(self) -> list[Tab]:
        tabs = self.call.hub.browser.tabs
        return [tabs[tab_id] for tab_id in self.settled.popups if tab_id in tabs]

    def _browser_lines(self) -> list[str]:
        settled, hub = self.settled, self.call.hub
        stopped = any(write.is_error for write in self.writes)
        notable = [r for r in settled.requests if r.is_write or r.error or (r.status or 0) >= 400]
        notable = [request for request in notable if request.status or not stopped]
        lines = [write.text for write in self.writes if not write.is_error][:3]
        lines += [request.line() for request in notable[:3] if not settled.downloads or request.is_write]
        if navigation := self.evidence.navigation:
            lines.append(f"now at {quote(navigation.to, 300)}")
        lines += settled.load_lines()
        lines += [
            f"opened tab {tab.id} at {quote(tab.url, 200)}: pass its tabId to use it"
            for tab in self._popups()
        ]
        lines += [download.line() for download in settled.downloads]
        if settled.file_chooser:
            lines.append(
                'A file chooser wanted to open. Use action "upload" on the same element, with filePath.'
            )
        if self.view.tab_id not in hub.browser.tabs:
            lines.append("The tab has closed.")
        elif settled.debugger_problem:
            lines.append(f"Input went in as DOM events, which a page can ignore: {settled.debugger_problem}.")
        if dialog := hub.dialog_in(self.view.tab_id):
            lines.append(dialog_notice(dialog, hub.desk.mode))
        return lines

    async def _page_lines(self) -> list[str]:
        view, diff = self.view, self.evidence.diff
        if self.interrupted or not view.page.top:
            return []
        mark_heard(view)
        if not view.may_see(view.page.top):
            return ["That site is not allowed yet. Call browse with no url to ask for it."]
        if self.log.replaced:
            with suppress(Refused):
                overview = await view.overview(self.budget, with_vocabulary=False)
                return [f"page {quote(view.title)}: {overview}"]
            return []
        lines = fitting(mutation_lines(diff), self.budget)
        untold = mutation_count(diff) - len(lines)
        self._update_memory(all_told=not untold)
        if untold:
            lines.append(
                f'({count(untold, "more change")}: page_slice {{"diff": "d{self.call.step}"}} has all)'
            )
        if not diff.mutated:
            lines += [line_of(change) for change in diff.visual[:3]]
        lines += [f"{change.role} scrolled to {change.after}" for change in diff.viewport[:2]]
        if diff.ambient and not diff.mutated:
            lines += ["Meanwhile, and not counted:", *(line_of(change, 60) for change in diff.ambient[:3])]
        return [*lines, f"full diff: d{self.call.step}"] if diff.counts else lines

    def _update_memory(self, *, all_told: bool) -> None:
        page, memory, diff = self.view.page, self.view.agent.memory, self.evidence.diff
        ambient = {int(change.ref[1:]) for change in diff.ambient}
        memory.note_changes(page, ambient, own=False)
        memory.note_changes(page, self.log.before.keys() - ambient, own=all_told)
        remember_newcomers(self.view, diff)
