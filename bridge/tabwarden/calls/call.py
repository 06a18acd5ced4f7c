"""One call in progress: what a tool's code uses to reach tabs and pages."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.request import url2pathname

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.agents import Agent
from tabwarden.calls.arguments import PageArguments
from tabwarden.calls.desk import Check
from tabwarden.calls.hub import Hub
from tabwarden.calls.news import take_news
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.reply_text import compose
from tabwarden.calls.tickets import Ticket
from tabwarden.calls.view import View
from tabwarden.calls.visits import visit_to_site, visit_to_tab
from tabwarden.errors import Denied, Refused
from tabwarden.page.diff import cut_short
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.cards import Card, CardKind, Decision, Fact, Intent
from tabwarden.policy.sites import FILES, site_of
from tabwarden.session.events import StepFinished, StepPlanned, Tab
from tabwarden.text import MASK

_HOLDS_A_SECRET = Fact(label="beware", text=f"{MASK} stands for a password or a card number")
_REREADS = 3

T = TypeVar("T")


@dataclass
class ToolContext:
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
    denied_by: str | None = None
    note: str | None = None
    edit: dict[str, Any] | None = None
    cards_shown: int = 0
    started: float = field(default_factory=time.monotonic)
    """Moves on by the time spent waiting for the operator."""
    _turn: Mirror | None = None

    @classmethod
    def of_page(cls, hub: Hub, tab_id: int, tool: str, agent: Agent | None = None) -> Self:
        """A step that a page started. It concerns the tab's holder, unless `agent` is given."""
        ticket = Ticket(agent or hub.agents.holder_of(tab_id), None, tab_id=tab_id, phase="running")
        return cls(hub, ticket, tool, next(hub.step_ids))

    @property
    def agent(self) -> Agent:
        return self.ticket.agent

    async def tab(self, tab_id: int | None) -> Tab:
        """The named tab, or the agent's own, once the agent may use it."""
        await self.sit_out_pause()
        await self.hub.link.require()
        tab_id = self.agent.tab_id if tab_id is None else tab_id
        if tab_id is None:
            raise Refused("no_tab", "You have no tab yet. Call browse with a url, or bind one with tabs.")
        if tab_id in self.agent.old_tabs and tab_id not in self.agent.tabs:
            advice = "Browse to an address, or list the tabs and bind one."
            raise Refused("no_tab", f"Tab {tab_id} is from before the browser restarted. {advice}")
        tab = self.hub.browser.tab(tab_id)
        self.ticket.tab_id = tab.id
        if self.agent.is_operator:
            return tab
        if self.hub.browser.is_off_limits(tab.id):
            raise Refused("busy", "The operator has this tab until they answer the question. Wait for that.")
        if tab.id in self.agent.tabs:
            return tab
        site = self.site_of(tab.url) if not tab.url.startswith("chrome://newtab") else ""
        raise visit_to_tab(self.hub, self.agent, tab, site)

    def site_of(self, url: str) -> str:
        """The site of an address. Raises if this agent may not use it, whoever approves."""
        site = site_of(url, self.hub.port)
        if site == FILES and self.hub.home.contains(Path(url2pathname(path_of(url)))):
            raise Denied("Tabwarden's own files, which hold its keys and recordings, may not be opened.")
        if prohibition := self.hub.desk.prohibition(self.agent, url):
            self.denied_by = prohibition.by
            raise Denied(prohibition.denial)
        return site

    @property
    def has_turn(self) -> bool:
        return self._turn is not None

    async def take_turn(self, tab: Tab) -> Mirror:
        """Calls on one tab run one after another. The turn lasts until the call ends or must wait."""
        mirror = self.hub.browser.hold(tab.id, self.agent.name)
        if self._turn is not mirror:
            self.end_turn()
            await mirror.turn.acquire()
            self._turn = mirror
            if tab.holder != self.agent.name:
                await self.hub.wards.apply()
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
            site = self.site_of(frame.address)
            if not view.may_see(frame):
                raise visit_to_site(self.hub, view, frame.address, site)
        if with_news:
            self.news += await take_news(view)
        return view

    async def prepare_read(
        self, arguments: PageArguments, verb: str, subject: str, read: Callable[[View], Awaitable[Outcome]]
    ) -> PreparedCall:
        """A plan that only looks at the page, as it is when the plan runs."""
        seen = await self.view(arguments.tab_id, arguments.frame_id, sweep=True)

        async def run() -> Outcome:
            is_current = self._turn is seen.mirror
            view = seen if is_current else await self.view(seen.tab_id, seen.frame_id, sweep=True)
            return await self.read_through_loads(view, read)

        return PreparedCall(
            Intent(verb=verb, subject=subject, call_class="read", tab_id=seen.tab_id, url=seen.page.url), run
        )

    async def read_through_loads(self, view: View, read: Callable[[View], Awaitable[T]]) -> T:
        """If the page or a frame is replaced while it is being read, reads the one that took its place."""
        for _ in range(_REREADS):
            documents = view.documents
            try:
                return await read(view)
            except Refused as refusal:
                if refusal.reason != "stale":
                    raise
                view = await self.view(view.tab_id, view.frame_id, sweep=True)
                if documents <= view.documents:
                    raise
        return await read(view)

    def _hidden(self, value: T, key: str = "") -> T:
        return self.hub.desk.vault.hide(value, self.ticket.tab_id, key=key)

    def announce(self, intent: Intent) -> None:
        intent.arguments = self._hidden(intent.arguments or self.arguments)
        self.intent, self.approved = intent, False
        intent = self._hidden(intent)
        self.hub.recorder.emit(
            StepPlanned(step=self.step, agent=self.agent.name, tool=self.tool, intent=intent)
        )

    def card(self, kind: CardKind, **details: Any) -> Card:
        """A card for the present intent, with `details` in place of the intent's own."""
        assert self.intent
        now = time.time()
        fields: dict[str, Any] = (
            dict(self.intent)
            | {"opened_at": now, "expires_at": now + self.hub.settings.ticket_seconds}
            | details
        )
        if (facts := self._hidden(fields["facts"])) is not fields["facts"]:
            fields["facts"] = [*facts, _HOLDS_A_SECRET]
        return Card(
            **self._hidden(fields),
            id=self._next_card_id(),
            kind=kind,
            agent=self.agent.name,
            tool=self.tool,
            step=self.step,
        )

    @asynccontextmanager
    async def waiting(self, since: float | None = None) -> AsyncIterator[None]:
        """Time spent on a person: it frees the tab, counts for nothing in the timeline, and runs out."""
        self.end_turn()
        self.ticket.repeatable = False
        started = time.monotonic()
        try:
            async with asyncio.timeout(self.hub.settings.ticket_seconds - (started - (since or started))):
                yield
        except TimeoutError:
            raise Refused(
                "expired", "The ticket expired before it could run. Ask again if you still want it."
            ) from None
        finally:
            self.started += time.monotonic() - started

    async def put_to_operator(self, card: Card, check: Check | None = None) -> Decision | None:
        """None if the card was withdrawn. Raises Refused when it expires."""
        answer = self.hub.desk.open(card, check)
        self.ticket.enter("operator")
        try:
            async with self.waiting():
                decision = await answer
        except Refused:
            self.hub.desk.close(card.id, "expired")
            raise
        finally:
            self.hub.desk.close(card.id, "withdrawn")
        self.note = self._hidden(decision.note if decision else None, "note") or self.note
        return decision

    async def sit_out_pause(self) -> None:
        browser, ticket = self.hub.browser, self.ticket
        while browser.paused and not self.agent.is_operator:
            phase, repeatable = ticket.phase, ticket.repeatable
            ticket.enter("paused")
            async with self.waiting():
                await browser.resumed.wait()
                ticket.enter(phase)
                await ticket.attended.wait()
            ticket.repeatable = repeatable

    def _next_card_id(self) -> str:
        self.cards_shown += 1
        return self.ticket.id if self.cards_shown == 1 else f"{self.ticket.id}-{self.cards_shown}"

    def finish(self, result: Outcome) -> None:
        """Records the reply, and only then lets the agent have it."""
        self.end_turn()
        reply = result.reply
        reply.note, reply.edit, reply.tab_id = (
            self.note or reply.note,
            self.edit,
            reply.tab_id or self.ticket.tab_id,
        )
        if result.diff:
            result.diff.handle = f"d{self.step}"
            reply.diff = cut_short(result.diff)
            self.agent.steps.add(self.step)
        # The console shows the page live, and only a reply's first line.
        news = [] if self.agent.is_operator else self.news
        reply = compose(reply, news, self.progress, self.note, self._hidden)
        recorded = reply.model_copy(update={"image": None, "diff": None})
        elapsed = round((time.monotonic() - self.started) * 1000)
        self.hub.recorder.emit(
            StepFinished(
                step=self.step,
                reply=recorded,
                outcome=result.outcome,
                diff=result.diff,
                denied_by=self.denied_by,
                elapsed_ms=elapsed,
            )
        )
        self.ticket.finish(reply)
