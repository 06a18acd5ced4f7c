"""Puts what an action did into words, and notes what its agent has thereby been told."""

from contextlib import suppress
from dataclasses import dataclass

from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import dialog_notice
from tabwarden.calls.news import mark_heard, remember_newcomers
from tabwarden.calls.offers import listing_of, open_to, take_changes
from tabwarden.calls.plans import Outcome
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.diff import line_of, mutation_count, mutation_lines, without_repeats
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.verdict import Evidence
from tabwarden.protocol.input import Settled
from tabwarden.reply import Effect, Reply
from tabwarden.session.events import Tab
from tabwarden.text import count, fitting, quote
from tabwarden.webmcp.wording import change_lines, mention

_RESTLESS = "Only the page's tools changed, and they keep changing by themselves."


@dataclass
class Account:
    call: ToolContext
    view: View
    log: ChangeLog
    settled: Settled
    evidence: Evidence
    writes: list[Reply]
    budget: int

    async def result(self, action: str, effect: Effect, remark: str, *, page_readable: bool) -> Outcome:
        evidence = self.evidence
        tool_lines = self._tool_lines() if page_readable else []
        if evidence.diff.tools and effect == "suspected_noop":
            is_restless = listing_of(self.view.mirror).is_restless
            effect, remark = ("unverifiable", _RESTLESS) if is_restless else ("confirmed", "")
        approval = ", approved by the operator" if self.call.approved else ""
        lines = [
            f"{effect}: {action}{approval}",
            *filter(None, [remark]),
            *self._browser_lines(),
            *tool_lines,
        ]
        lines += await self._page_lines() if page_readable else []
        reply = Reply(
            status="failed" if effect == "failed" else "done",
            text=without_repeats("\n".join(lines)),
            effect=effect,
            navigation=evidence.navigation,
            dialog=self.call.hub.dialog_for(self.call.agent, self.view.tab_id),
            value=evidence.read_back.value if evidence.read_back else None,
            tabs=[{"tabId": tab.id, "url": tab.url} for tab in self._popups()] or None,
            downloads=[download.to_json() for download in self.settled.downloads] or None,
        )
        reply.ticket = reply.dialog.ticket if reply.dialog else None
        if stopped := next((write for write in self.writes if write.is_error), None):
            # What the page drew in hope of its request says nothing about the server.
            reply.status, reply.reason, reply.effect = stopped.status, stopped.reason, None
            reply.note = stopped.note
            reply.text = "\n".join([stopped.text, f"That came of: {action}", *lines[1 + bool(remark) :]])
            return Outcome(reply, stopped.status, evidence.diff)
        return Outcome(reply, effect, evidence.diff)

    def _tool_lines(self) -> list[str]:
        """Also puts the page tools that came and went into the diff."""
        changes = take_changes(self.view)
        self.evidence.diff.tools = changes or None
        if not self.log.replaced:
            return change_lines(changes)
        return mention([offer.tool for offer in open_to(self.view)])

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
        if dialog := hub.dialog_for(self.call.agent, self.view.tab_id):
            lines.append(dialog_notice(dialog, hub.desk.mode))
        return lines

    async def _page_lines(self) -> list[str]:
        view, diff = self.view, self.evidence.diff
        if not view.page.top:
            return []
        mark_heard(view)
        if prohibition := view.desk.prohibition(view.agent, view.page.url):
            return [f"You may not read that page. {prohibition.because}"]
        if not view.may_see(view.page.top):
            return ["That site is not allowed yet. Call browse with no url to ask for it."]
        if self.log.replaced and self.call.arguments.get("outline") is False:
            return [f"page {quote(view.title)}"]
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
