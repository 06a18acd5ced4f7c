"""One call in progress: what a tool's code uses to reach tabs and pages."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.agents import Agent
from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.hub import Hub
from tabwarden.calls.news import take_news
from tabwarden.calls.plans import Plan, Result, VisitNeeded
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.gate.cards import Fact, Intent
from tabwarden.gate.sites import site_of
from tabwarden.page.diff_text import cut_short
from tabwarden.reply import MAX_TEXT
from tabwarden.session.events import StepFinished, StepPlanned, Tab
from tabwarden.text import fitting, quote

_NEWS_BUDGET = 1500
_CUT = "\n(cut short here)"


@dataclass
class Call:
    hub: Hub
    ticket: Ticket
    tool: str
    step: int
    arguments: dict[str, Any] = field(default_factory=dict)
    """As they may be shown and recorded."""
    intent: Intent | None = None
    approved: bool = False
    """Whether the operator has approved the present intent on a card."""
    dispatched: bool = False
    """Whether something that changes the browser has been sent."""
    news: list[str] = field(default_factory=list)
    """Lines for the top of the reply, however the call ends."""
    progress: list[str] = field(default_factory=list)
    """What has already been done, for a call that may yet end in a refusal."""
    note: str | None = None
    edit: dict[str, Any] | None = None
    cards_shown: int = 0
    started: float = field(default_factory=time.monotonic)
    """Moves on by the time spent waiting for the operator."""
    _turn: Mirror | None = None

    @property
    def agent(self) -> Agent:
        return self.ticket.agent

    async def tab(self, tab_id: int | None) -> Tab:
        """The named tab, or the agent's own, once the agent may use it."""
        await self.hub.link.require()
        tab_id = self.agent.tab_id if tab_id is None else tab_id
        if tab_id is None:
            raise Refused("no_tab", "You have no tab yet. Call browse with a url, or bind one with tabs.")
        tab = self.hub.browser.tab(tab_id)
        self.ticket.tab_id = tab.id
        if tab.id in self.agent.tabs or self.agent.is_operator:
            return tab
        site = site_of(tab.url, self.hub.port) if not tab.url.startswith("chrome://newtab") else ""

        def allow() -> None:
            self.agent.tabs.add(self.hub.browser.tab(tab.id).id)
            self.hub.desk.sites.add(site)

        owner = Fact(label="now held by", text=tab.holder or "nobody: it is one of your own tabs")
        subject = f"tab {quote(tab.title or tab.url)}"
        raise VisitNeeded(
            Intent(
                verb="use", subject=subject, call_class="visit", tab_id=tab.id, url=tab.url, facts=[owner]
            ),
            allow,
        )

    async def take_turn(self, tab: Tab) -> Mirror:
        """Calls on one tab run one after another. The turn lasts until the call ends or must wait."""
        mirror = self.hub.browser.hold(tab.id, self.agent.name)
        if self._turn is not mirror:
            self.end_turn()
            await mirror.turn.acquire()
            self._turn = mirror
        return mirror

    def end_turn(self) -> None:
        if self._turn:
            self._turn.turn.release()
            self._turn = None

    def refuse_if_dialog(self, tab_id: int) -> None:
        if tab_id in self.hub.open_dialogs:
            raise Refused("dialog_open", "A dialog is open.")

    async def view(
        self, tab_id: int | None, frame_id: int | None = None, *, sweep: bool = False, with_news: bool = True
    ) -> View:
        """The tab's page, up to date, once the agent may read it."""
        mirror = await self.take_turn(await self.tab(tab_id))
        self.refuse_if_dialog(mirror.tab_id)
        await mirror.sync(sweep=sweep)
        view = View(mirror, self.agent, self.hub.desk, frame_id)
        if frame_id is not None and frame_id not in view.page.frames:
            known = ", ".join(map(str, view.page.frames))
            raise Refused("not_found", f"This tab has no frame {frame_id}. Its frames are: {known}.")
        for frame in view.page.ancestry_of_frame(frame_id):
            if not view.may_see(frame):
                raise self._visit(view, frame.url, site_of(frame.origin, self.hub.port))
        if not self.agent.is_operator:
            site_of(view.page.url, self.hub.port)
        if with_news:
            self.news += await take_news(view)
        return view

    async def plan_reading(
        self, arguments: PageArguments, verb: str, subject: str, read: Callable[[View], Awaitable[Result]]
    ) -> Plan:
        """A plan that only looks at the page, as it is when the plan runs."""
        seen = await self.view(arguments.tab_id, arguments.frame_id, sweep=True)

        async def run() -> Result:
            is_current = self._turn is seen.mirror
            return await read(seen if is_current else await self.view(seen.tab_id, seen.frame_id, sweep=True))

        return Plan(
            Intent(verb=verb, subject=subject, call_class="read", tab_id=seen.tab_id, url=seen.page.url), run
        )

    def _visit(self, view: View, url: str, site: str) -> VisitNeeded:
        how = "its tab was taken there" if url == view.page.url else f"it is a frame in {view.page.url}"
        intent = Intent(
            verb="read",
            subject=site,
            call_class="visit",
            tab_id=view.tab_id,
            url=url,
            facts=[Fact(label="new site", text=how)],
        )
        return VisitNeeded(intent, lambda: self.hub.desk.sites.add(site))

    def announce(self, intent: Intent) -> None:
        intent.arguments = intent.arguments or self.arguments
        self.intent, self.approved = intent, False
        self.hub.recorder.emit(
            StepPlanned(step=self.step, agent=self.agent.name, tool=self.tool, intent=intent)
        )

    def next_card_id(self) -> str:
        self.cards_shown += 1
        return self.ticket.id if self.cards_shown == 1 else f"{self.ticket.id}-{self.cards_shown}"

    def finish(self, result: Result) -> None:
        """Records the reply, and only then lets the agent have it."""
        self.end_turn()
        reply = result.reply
        reply.note, reply.edit, reply.tab_id = self.note, self.edit, reply.tab_id or self.ticket.tab_id
        if result.diff:
            result.diff.handle = f"d{self.step}"
            reply.diff = cut_short(result.diff)
            self.agent.steps.add(self.step)
        remarks = []
        if self.edit:
            changed = ", ".join(f"{name} = {quote(str(value), 200)}" for name, value in self.edit.items())
            remarks.append(f"The operator edited this call ({changed}). Do not retry the original.")
        if self.note:
            remarks.append(f"The operator's note: {quote(self.note, 1000)}")
        top = [*fitting(self.news, _NEWS_BUDGET), *self.progress]
        reply.text = "\n".join([*top, reply.text, *remarks])
        if len(reply.text) > MAX_TEXT:
            # The tool sized its own text, so the news gives way first.
            reply.text = reply.text.removeprefix("\n".join([*fitting(self.news, _NEWS_BUDGET), ""]))
        if len(reply.text) > MAX_TEXT:
            reply.text = reply.text[: MAX_TEXT - len(_CUT)] + _CUT
        recorded = reply.model_copy(update={"image": None, "diff": None})
        elapsed = round((time.monotonic() - self.started) * 1000)
        self.hub.recorder.emit(
            StepFinished(
                step=self.step, reply=recorded, outcome=result.outcome, diff=result.diff, elapsed_ms=elapsed
            )
        )
        self.ticket.finish(reply)
