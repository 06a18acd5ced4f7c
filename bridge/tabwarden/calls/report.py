"""Puts what an action did into words, and notes what its agent has thereby been told."""

from dataclasses import dataclass

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.diff import Comparison, by_rank
from tabwarden.page.diff_text import line_of, mutation_count, mutations_of, tell, without_repeats
from tabwarden.page.element import parse_ref
from tabwarden.page.inventory import ChangeLog
from tabwarden.page.routes import replaces_view
from tabwarden.page.verdict import Evidence
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.input import PageRequest, Settled
from tabwarden.reply import Change, Dialog, Effect, Reply
from tabwarden.text import count, quote
from tabwarden.webmcp.wording import change_lines, mention

_FEW = 3
_RESTLESS = "Only the page's tools changed, and they keep changing by themselves."


@dataclass(kw_only=True)
class ActionReport:
    step_id: int
    approved: bool
    view: View
    log: ChangeLog
    comparison: Comparison | None
    """None if the page could not be looked at."""
    settled: Settled
    evidence: Evidence
    writes: list[Outcome]
    sent_as_shown: list[str]
    popups: dict[int, str]
    """Their addresses, as the agent may know them."""
    dialog: Dialog | None
    dialog_notice: str
    tab_closed: bool
    page_readable: bool
    with_outline: bool
    budget: int
    _names_diff: bool = False

    async def outcome(self, action: str, effect: Effect, remark: str) -> Outcome:
        evidence = self.evidence
        tool_lines = self._tool_lines() if self.page_readable else []
        if evidence.diff.tools and effect == "suspected_noop":
            is_restless = self.view.mirror.tools.is_restless
            effect, remark = ("unverifiable", _RESTLESS) if is_restless else ("confirmed", "")
        browser_lines = self._browser_lines()
        page_lines = await self._page_lines() if self.page_readable else []
        seen = [*browser_lines, *tool_lines, *page_lines]
        reply = Reply(
            status="failed" if effect == "failed" else "done",
            effect=effect,
            navigation=evidence.navigation,
            dialog=self.dialog,
            ticket=self.dialog.ticket if self.dialog else None,
            value=evidence.read_back.value if evidence.read_back else None,
            tabs=[{"tabId": tab_id, "url": url} for tab_id, url in self.popups.items()] or None,
            downloads=[download.to_json() for download in self.settled.downloads] or None,
        )
        if stopped := self._stopped_write:
            # What the page drew in hope of its request says nothing about the server.
            reply.status, reply.effect = stopped.reply.status, stopped.reply.effect
            reply.reason, reply.note = stopped.reply.reason, stopped.reply.note
            # The status alone would say that nothing was sent.
            sent = [f"The page's {title} was let through, as approved." for title in self.sent_as_shown]
            lines = [stopped.headline, *stopped.details, f"That came of: {action}", *sent, *seen]
            reply.text = "\n".join(lines)
        else:
            reply.text = without_repeats("\n".join([f"{effect}: {action}", *filter(None, [remark]), *seen]))
        summary, approved = reply.effect or reply.status, self.approved and not stopped
        return Outcome(reply, summary, evidence.diff, approved=approved, names_diff=self._names_diff)

    @property
    def _stopped_write(self) -> Outcome | None:
        return next((write for write in self.writes if write.reply.is_error or write.is_superseded), None)

    def _tool_lines(self) -> list[str]:
        """Also puts the page tools that came and went into the diff."""
        changes = self.view.take_tool_changes()
        self.evidence.diff.tools = changes or None
        if self.log.replaced:
            return mention([offer.tool for offer in self.view.offers])
        return change_lines(changes)

    def _browser_lines(self) -> list[str]:
        settled = self.settled
        notable = [r for r in settled.requests if r.is_write or r.error or (r.status or 0) >= 400]
        notable = [request for request in notable if request.status or not self._stopped_write]
        notable = [request for request in notable if not settled.downloads or request.is_write]
        released = [write for write in self.writes if not (write.reply.is_error or write.is_superseded)]
        told = {id(request): self._request_line(request, released) for request in notable}
        passed = [write.reply.text for write in released]
        # A failure must not be the one that is left out.
        listed = sorted(notable, key=lambda r: not (r.error or (r.status or 0) >= 400))[:_FEW]
        lines = [*passed[:_FEW], *(told[id(r)] for r in notable if any(r is one for one in listed))]
        if (rest := max(len(passed), len(notable)) - _FEW) > 0:
            lines.append(
                f'({count(rest, "more request")}: debug {{"op": "logs", "kind": "network"}} has all)'
            )
        if navigation := self.evidence.navigation:
            lines.append(f"now at {quote(navigation.to, 300)}")
        # A form that was stopped has no answer to wait for.
        lines += [] if self._stopped_write and settled.loading == "requested" else settled.load_lines()
        lines += [
            f"opened tab {tab_id} at {quote(url, 200)}: pass its tabId to use it"
            for tab_id, url in self.popups.items()
        ]
        lines += [download.line() for download in settled.downloads]
        if settled.file_chooser:
            lines.append(
                'A file chooser wanted to open. Use action "upload" on the same element, with filePath.'
            )
        if self.tab_closed:
            lines.append("The tab has closed.")
        elif settled.debugger_problem:
            lines.append(f"Input went in as DOM events, which a page can ignore: {settled.debugger_problem}.")
        return [*lines, self.dialog_notice] if self.dialog else lines

    def _request_line(self, request: PageRequest, released: list[Outcome]) -> str:
        """Takes its own write out of `released`, so that one line tells of both."""
        remark = ""
        for at, write in enumerate(released):
            sent = write.release
            if sent and sent.method == request.method and request.url in (sent.url, ""):
                remark = f", let through by the {sent.allowed_by}"
                del released[at]
                break
        # A request for a page, or by one to its own site, says where the tab is.
        if request.resource == "Document" or origin_of(request.url) == origin_of(self.view.page.url):
            request = request.model_copy(update={"url": self.view.permissions.shown_address(request.url)})
        return request.line() + remark

    async def _page_lines(self) -> list[str]:
        view, diff = self.view, self.evidence.diff
        if not view.page.top:
            return []
        view.mark_heard()
        if prohibition := view.permissions.prohibition(view.page.url):
            return [f"You may not read that page. {prohibition.because}"]
        if not view.may_see(view.page.top):
            return ["That site is not allowed yet. Call browse with no url to ask for it."]
        if self.log.replaced or (self.comparison and replaces_view(self.comparison)):
            return await self._new_page_lines()
        told = tell(mutations_of(diff), mutation_count(diff), self.budget)
        self._update_memory(told.changes, all_told=told.is_whole)
        lines = [*told.lines, *self._rest(told.untold, "more change")]
        if not diff.mutated:
            looks = [change for change in diff.visual if change.notice != "minor"]
            lines += map(line_of, looks[:_FEW])
            lines += self._rest(len(looks[_FEW:]), "more change")
        lines += [f"{change.role} scrolled to {change.after}" for change in diff.viewport[:2]]
        lines += self._rest(len(diff.viewport[2:]), "more scroll position")
        self._names_diff = bool(diff.counts)
        return [*lines, *self._ambient_lines()]

    def _rest(self, number: int, noun: str) -> list[str]:
        return [f'({count(number, noun)}: page_slice {{"diff": "d{self.step_id}"}} has all)'] * (number > 0)

    def _ambient_lines(self) -> list[str]:
        """A message or a dialog matters whatever set it off. The rest only explains a lack of effect."""
        diff = self.evidence.diff
        changes = [change for change in diff.ambient if change.notice in ("dialog", "message")]
        listed = max(len(changes), _FEW)
        if not diff.mutated:
            changes += [change for change in diff.ambient if not change.notice]
        told = tell(changes[:listed], len(changes), self.budget // 2, 60)
        self.view.remember_newcomers(told.changes)
        rest = self._rest(told.untold, "more change")
        return ["Meanwhile, and not counted:", *told.lines, *rest] if told.lines else []

    async def _new_page_lines(self) -> list[str]:
        view, diff = self.view, self.evidence.diff
        page = f"page {quote(view.title)}"
        if view.frame.document in view.mirror.pdfs:
            return [f"{page} is a PDF: read gives its text."]
        changes = by_rank(diff.structure, diff.content, diff.ambient)
        messages = [change for change in changes if change.notice == "message"]
        if not self.log.replaced:
            self._update_memory([], all_told=False)
            self._names_diff = True
        if self.with_outline:
            try:
                page += f":{await view.overview(self.budget, 'action')}"
            except Refused:
                return []
            messages = [c for c in messages if quote(c.after or c.name, None) not in page]
        told = tell(messages, len(messages), self.budget // 3)
        return [*told.lines, *self._rest(told.untold, "more message"), page]

    def _update_memory(self, told: list[Change], *, all_told: bool) -> None:
        page, memory, diff = self.view.page, self.view.agent.memory, self.evidence.diff
        untold = {parse_ref(change.ref) or 0 for change in diff.ambient}
        untold |= self.comparison.shifted if self.comparison else set()
        successors = self.comparison.successors() if self.comparison and all_told else {}
        memory.note_changes(page, untold, own=False)
        memory.note_changes(page, self.log.before.keys() - untold, own=all_told, successors=successors)
        self.view.remember_newcomers(told)
