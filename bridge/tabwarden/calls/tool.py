"""What a tool is, the context that it is given, and the prepared call that it hands back."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.request import url2pathname

from tabwarden.browser.link import Link
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.arguments import Arguments, PageArguments
from tabwarden.calls.observation import DIFF_BUDGET, Observation, Observer
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.step import Step
from tabwarden.calls.tickets import Tickets
from tabwarden.calls.view import ADDRESS, SINCE, View
from tabwarden.errors import Denied, Refused
from tabwarden.home import Home
from tabwarden.policy.access_requests import AccessRequest, path_of
from tabwarden.policy.authority import Forbidden
from tabwarden.policy.cards import READ_VERB, USE_VERB, CardKind, Decision, Fact, FieldChange, Intent
from tabwarden.policy.controls import Control
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.modes import CallClass
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.sites import FILES, origin_only, site_of
from tabwarden.protocol.commands import Navigate
from tabwarden.protocol.input import MaskedValue, Settled
from tabwarden.reply import Reply
from tabwarden.secrets.vault import Vault
from tabwarden.session.events import Tab
from tabwarden.session.journal import Journal
from tabwarden.supervision.agents import Agent
from tabwarden.supervision.approvals import DecisionCheck
from tabwarden.supervision.changing_gets import ChangingGets
from tabwarden.supervision.dialogs import Dialogs, OpenDialog
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import Cause, Causes, Interception
from tabwarden.supervision.tab_access import Lease, TabAccess
from tabwarden.supervision.wire_checks import WireChecks
from tabwarden.text import quote

_REREADS = 3

A = TypeVar("A", bound=Arguments)
T = TypeVar("T")
Run = Callable[[], Awaitable["Outcome | PreparedCall"]]


@dataclass
class PreparedCall:
    """Something that is ready to run once the gate allows it. Preparing it changes nothing."""

    intent: Intent
    run: Run
    """May hand back a further prepared call, which meets the gate in its turn."""
    recheck: Callable[[], Awaitable[None]] | None = None
    """Raises Refused if the intent no longer describes what would happen."""
    allowed_before: bool = False
    """A visit that the operator has already agreed to."""
    requests: list[AccessRequest] | None = None
    """What rules and grants are matched against, where the intent's class and page do not say it all."""
    counts_as: tuple[str, str] | None = None
    """The tool and the action whose work it does, where its own name and arguments do not say."""
    asks_because: str | None = None
    """Why it needs a card, whatever the mode and the grants allow."""
    profiles: list[str] | None = None
    """Those in which it could run instead. Its tool takes one as `profile`."""
    preview: Callable[[], Awaitable[tuple[list[FieldChange], list[Fact]] | None]] | None = None
    """What it would change, and the facts to show beside that. It is asked only for a card."""
    with_values: Callable[[Mapping[str, str]], dict[str, Any]] | None = None
    """The edit of its arguments with which it would first put these values, by ref, into their controls."""
    submits: Expectation | None = None
    """The form that it sends."""
    renew: Callable[[], Awaitable["PreparedCall | None"]] | None = None
    """Prepares it again. None unless it has the same target, and a field that its card shows has changed."""


def intent_on_tab(tab: Tab, verb: str, call_class: CallClass, *facts: Fact) -> Intent:
    return Intent(
        verb=verb,
        subject=f"tab {quote(tab.title or tab.url)}",
        bare_subject=f"tab {tab.id}",
        call_class=call_class,
        tab_id=tab.id,
        url=tab.url,
        facts=[*facts],
    )


class VisitNeeded(Exception):
    """The call would read a tab or a site that its agent has not been allowed yet."""

    def __init__(self, intent: Intent, allow: Callable[[], None]) -> None:
        self.intent, self._allow = intent, allow

    def then(self, proceed: Run) -> PreparedCall:
        """Asks for the visit, and goes on with the call once it is allowed."""

        def run() -> Awaitable[Outcome | PreparedCall]:
            self._allow()
            return proceed()

        return PreparedCall(self.intent, run)


@dataclass(frozen=True)
class Setup:
    """How the bridge was started, and where it records."""

    home: Home
    port: int
    launched: bool
    headless: bool
    journal: Journal


@dataclass
class AgentTabs:
    """One call's way to tabs. It keeps the lease of each that it uses, and so notices a take-back."""

    _agent: Agent
    _access: TabAccess
    _leases: dict[int, Lease] = field(default_factory=dict)

    @property
    def own(self) -> set[int]:
        return self._access.tabs_of(self._agent)

    @property
    def bound(self) -> int | None:
        """The tab that the agent's calls use unless they name another."""
        return self._access.bound_tab(self._agent)

    def bind(self, tab_id: int | None) -> None:
        self.require_leases()
        self._access.bind(self._agent, tab_id)

    async def open(self, link: Link) -> int:
        """Opens a blank tab, and binds it."""
        return await self._access.open_tab(self._agent, link)

    def attach(self, tab_id: int) -> Mirror:
        return self._access.attach(self.lease(tab_id))

    def introduce(self, tab_ids: Iterable[int]) -> None:
        self._access.introduce(self._agent, tab_ids)

    def kept_through_reload(self) -> AbstractContextManager[None]:
        return self._access.kept_through_reload()

    def lease(self, tab_id: int) -> Lease:
        """The one that the call first had, which may have been revoked since."""
        if not (lease := self._leases.get(tab_id) or self._access.lease(self._agent, tab_id)):
            raise Refused("no_tab", f"Tab {tab_id} is not yours. Browse to an address, or bind a tab.")
        return self._leases.setdefault(tab_id, lease)

    def require_leases(self) -> None:
        for lease in self._leases.values():
            lease.require()


@dataclass
class ToolContext:
    """The few things that a tool may use, for one call by one agent."""

    browser: Browser
    vault: Vault
    setup: Setup
    _gate: Gate
    _access: TabAccess
    _dialogs: Dialogs
    _interception: Interception
    _causes: Causes
    _checks: WireChecks
    _gets: ChangingGets
    _tickets: Tickets
    _observer: Observer
    routines: Callable[["ToolContext", Any], Awaitable[PreparedCall]]
    """Does the work of that tool, which lies above the tools since it calls them."""
    _step: Step

    def __post_init__(self) -> None:
        self._last_told: list[str] = []
        step = self._step
        self.agent, self.tool, self.step_id = step.agent, step.tool, step.id
        self.permissions = self._gate.permissions(self.agent)
        self.plans = self._gate.plans
        self.tabs = AgentTabs(self.agent, self._access)
        # All that a tool may do with its step. It can neither decide nor finish it.
        self.progress, self.explain, self.unlock = step.progress, step.explain, step.unlock
        self.record_action, self.record_result = step.record_action, step.record_result

    # The step

    @property
    def approved(self) -> bool:
        """Whether the operator has approved the present intent on a card."""
        return self._step.approved

    @property
    def tab_id(self) -> int | None:
        """The tab that the call last used."""
        return self._step.ticket.tab_id

    @property
    def arguments(self) -> dict[str, Any]:
        """As they may be shown and recorded."""
        return self._step.arguments

    # Profiles

    @property
    def link(self) -> Link:
        """To the profile of the tab that the call last used, or else to its agent's."""
        return self.permissions.link

    def work_in(self, link: Link) -> None:
        self.permissions = self.permissions.in_profile(link)

    @property
    def settled_link(self) -> Link | None:
        """None while it is the operator's to say in which profile the agent works."""
        is_open = self.browser.connection.has_several and not self.agent.is_operator
        return None if is_open and self.link not in self.agent.profiles else self.link

    # Tabs and pages

    async def require_browser(self) -> None:
        """Returns once agents are not paused. Raises Refused if its profile is not connected."""
        await self._step.sit_out_pause()
        await self.link.require()

    def _turn_to(self, tab_id: int) -> None:
        self._step.ticket.tab_id = tab_id
        self.permissions = self.permissions.in_tab(tab_id)

    async def tab(self, tab_id: int | None) -> Tab:
        """The named tab, or the agent's own, once the agent may use it."""
        if tab_id in self.browser.tabs or self.tabs.bound:
            self.permissions = self.permissions.in_tab(tab_id or self.tabs.bound or 0)
        await self.require_browser()
        self.tabs.require_leases()
        tab_id = self.tabs.bound if tab_id is None else tab_id
        if tab_id is None:
            raise Refused("no_tab", "You have no tab yet. Call browse with a url, or bind one with tabs.")
        self._access.refuse_if_stale(self.agent, tab_id)
        tab = self.browser.tab(tab_id)
        self._turn_to(tab.id)
        if self._is_off_limits(tab.id):
            raise Refused("busy", "The operator has this tab until they answer the question. Wait for that.")
        if not self._access.lease(self.agent, tab.id):
            raise self._visit_to_tab(tab)
        self.tabs.lease(tab.id)
        return tab

    def _is_off_limits(self, tab_id: int) -> bool:
        return self.browser.is_off_limits(tab_id) and not self.agent.is_operator

    def _visit_to_tab(self, tab: Tab) -> VisitNeeded:
        site = self.site_of(tab.url) if not tab.url.startswith("chrome://newtab") else ""
        accept = self._access.offer(self.agent, tab.id)

        def allow() -> None:
            accept()
            self.permissions.in_tab(tab.id).allow_site(site)

        owner = Fact(label="now held by", text=tab.holder or "nobody: it is one of your own tabs")
        return VisitNeeded(intent_on_tab(tab, USE_VERB, "visit", owner), allow)

    def site_of(self, url: str) -> str:
        """The site of an address. Raises if this agent may not use it, whoever approves."""
        # A refusal quotes the address, which may be that of a tab.
        site = site_of(origin_only(url) or url, self.setup.port)
        if site == FILES and self.setup.home.contains(Path(url2pathname(path_of(url)))):
            raise Denied("Tabwarden's own files, which hold its keys and recordings, may not be opened.")
        if prohibition := self.permissions.prohibition(url):
            raise Forbidden(prohibition.denial, prohibition.by)
        return site

    @property
    def has_lock(self) -> bool:
        return self._step.locked is not None

    async def lock(self, tab_id: int) -> Mirror:
        """Waits for the other calls in the tab. The lock lasts until this one ends or waits."""
        mirror = self.tabs.attach(self.browser.tab(tab_id).id)
        self._turn_to(tab_id)
        if self._step.locked is not mirror:
            await self._step.lock(mirror)
            self.plans.note_use(self.agent, tab_id)
            # In `read-only`, a tab is exempt only while the operator holds it.
            await self._interception.apply()
            self.tabs.require_leases()
        return mirror

    async def view(
        self, tab_id: int | None, frame_id: int | None = None, *, sweep: bool = False, quietly: bool = False
    ) -> View:
        """The tab's page, up to date, once the agent may read it. `quietly` leaves its pending changes."""
        mirror = await self.lock((await self.tab(tab_id)).id)
        while self._is_off_limits(mirror.tab_id):
            # A pause or a question came while it waited for the lock.
            mirror = await self.lock((await self.tab(mirror.tab_id)).id)
        self.refuse_if_dialog(mirror.tab_id)
        await mirror.sync(sweep=sweep)
        self.tabs.require_leases()
        view = View(mirror, self.permissions, frame_id)
        if frame_id is not None and frame_id not in view.page.frames:
            known = ", ".join(map(str, view.page.frames))
            raise Refused("not_found", f"This tab has no frame {frame_id}. Its frames are: {known}.")
        for frame in view.page.ancestry_of_frame(frame_id):
            site = self.site_of(frame.address)
            if not view.may_see(frame):
                raise self._visit_to_site(view, frame.address, site)
        mirror.is_unseen = False
        if not quietly:
            await self.tell_pending_changes(view)
        return view

    def _visit_to_site(self, view: View, url: str, site: str) -> VisitNeeded:
        around = "its tab" if view.mirror.is_unseen else view.page.url
        how = "its tab was taken there" if url == view.page.url else f"it is a frame in {around}"
        facts = [Fact(label="new site", text=how)]
        intent = Intent(
            verb=READ_VERB, subject=site, call_class="visit", tab_id=view.tab_id, url=url, facts=facts
        )
        if view.mirror.is_unseen:
            intent.bare_subject = f"the site in tab {view.tab_id}"
        return VisitNeeded(intent, lambda: view.permissions.allow_site(site))

    async def tell_pending_changes(self, view: View) -> None:
        if lines := await view.take_pending_changes():
            goes_on = lines[0] == SINCE and SINCE in self._last_told
            self._last_told, preface = lines, self._step.preface
            earlier = next((at for at, line in enumerate(preface) if line.startswith(ADDRESS)), None)
            for line in lines[1:] if goes_on else lines:
                # Only where the page has got to matters.
                if goes_on and earlier is not None and line.startswith(ADDRESS):
                    preface[earlier] = line
                else:
                    preface.append(line)

    def tell_passed_messages(self, mirror: Mirror) -> None:
        """As the agent leaves a page. Its other pending changes are dropped."""
        self._step.preface += View(mirror, self.permissions).take_passed_messages()

    async def prepare_read(
        self, arguments: PageArguments, verb: str, subject: str, read: Callable[[View], Awaitable[Outcome]]
    ) -> PreparedCall:
        """A call that only looks at the page, as it is when the call runs."""
        seen = await self.view(arguments.tab_id, arguments.frame_id, sweep=True)

        async def run() -> Outcome:
            is_current = self._step.locked is seen.mirror
            view = seen if is_current else await self.view(seen.tab_id, seen.frame_id, sweep=True)
            outcome = await self.read_through_loads(view, read)
            self.tabs.require_leases()
            return outcome

        intent = Intent(verb=verb, subject=subject, call_class="read", tab_id=seen.tab_id, url=seen.page.url)
        return PreparedCall(intent, run)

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

    def observe(self, view: View, budget: int = DIFF_BUDGET) -> Observation:
        """Begin one just before an action, to learn what it does. `budget` is the room for its diff."""
        self.tabs.require_leases()
        return self._observer(self._step, view, self.tabs.lease(view.tab_id), budget)

    async def expect(
        self,
        tab_id: int,
        expectation: Expectation | None,
        control: Control | None = None,
        masked: tuple[MaskedValue, ...] = (),
        beside: Mapping[int, ShownValue] | None = None,
    ) -> None:
        """Just before an action: what leaves the tab is compared with the request that its card named.

        A grant or a rule that allowed a submission stands in for the card. `control` is what it presses,
        and `beside` the fields that the card showed next to that.
        """
        step, by = self._step, self._step.allowed_by
        # The plan may have begun since the call took the tab.
        self.plans.note_use(self.agent, tab_id)
        is_standing = by and by.kind in ("grant", "rule")
        is_allowed = expectation and (step.approved or (is_standing and expectation.submits))
        await self._gets.before_input(tab_id, control, expectation if is_allowed else None)
        if expectation and is_allowed:
            is_binding = step.approved or bool(by and by.grant and by.grant.scope != "class")
            self._checks.expect(tab_id, step.id, expectation, is_binding=is_binding)
        if control and step.approved:
            present = self.tabs.attach(tab_id).page.elements
            self._checks.expect_typed(tab_id, step.id, present, masked, beside or {})
        # With no link the hold would be left for later, and the action could overtake it.
        await self.link.require()
        if not await self._interception.apply():
            raise Refused("unavailable", "The browser has not confirmed the hold, so nothing ran. Try again.")

    def note_typed(self, tab_id: int, element_id: int, value: ShownValue) -> None:
        if self.approved:
            self._checks.note_typed(tab_id, element_id, value)

    def begin_later_action(self, tab_id: int, requests: list[AccessRequest]) -> bool:
        """Does for a batch's later action what the pipeline does for its first.

        False if it must meet the gate again, as when another call has taken a grant's last use.
        """
        requests = [replace(r, tool=r.tool or self.tool, agent=self.agent.name) for r in requests]
        if not self.approved:
            if (ruling := self.permissions.rule_on(requests)).permit != "allow":
                return False
            self.permissions.spend(ruling)
        self._causes.note_trigger(tab_id, requests[0])
        return True

    async def navigate(self, mirror: Mirror, command: Navigate) -> Settled | Outcome:
        """An Outcome if the server redirected it to a change, and that was stopped."""
        step, tab_id = self._step, mirror.tab_id
        cause = Cause(
            step.id, step.agent, f"browse {command.url or command.history}", mirror.page.url, tab_id
        )
        if step.intent and step.intent.call_class == "commit":
            command.commits = True
            self._causes.note_load(replace(cause, allowed_by=str(step.allowed_by)))
        with self._gets.browsing(tab_id, cause):
            async with self.observe(View(mirror, self.permissions)) as observation:
                settled = await observation.absorb(mirror.send(command))
        stopped = None if settled.committed else observation.stopped_write
        return replace(stopped, reply=stopped.reply.model_copy()) if stopped else settled

    async def leave_page(self, tab_id: int, url: str | None) -> None:
        """What the page sends as it goes is this call's doing, and what the next one sends is nobody's."""
        step, site = self._step, self.browser.tab(tab_id).url
        self._causes.leave(tab_id, Cause(step.id, step.agent, "leaving the page", site, tab_id))
        self._checks.arriving(tab_id, url or site)
        await self._interception.apply()

    # Dialogs and the operator

    @property
    def dialog_tabs(self) -> set[int]:
        return set(self._dialogs.by_tab)

    def refuse_if_dialog(self, tab_id: int) -> None:
        if tab_id in self._dialogs:
            raise Refused("dialog_open", "A dialog is open.")

    def dialog_in(self, tab_id: int) -> Outcome | None:
        """If a dialog is open in the tab, the reply that says so."""
        if not (dialog := self._dialogs.told_to(self.agent, tab_id)):
            return None
        return Outcome(
            Reply(text=self._dialogs.notice(dialog, self.agent), dialog=dialog, ticket=dialog.ticket),
            dialog.type,
        )

    def open_dialog(self, tab_id: int) -> OpenDialog | None:
        return self._dialogs.by_tab.get(tab_id)

    async def answer_dialog(self, opened: OpenDialog, decision: Decision, why: str | None) -> Outcome:
        """Waits for the dialog's own step, which may first put the answer to the operator."""
        self._dialogs.offer_answer(opened, self.agent, decision, why)
        self._step.ticket.repeatable = False
        if not opened.answer.done():
            self._step.ticket.enter("operator")
        return await self._tickets[opened.dialog.ticket].result()

    async def ask(
        self, kind: CardKind, check: DecisionCheck | None = None, **details: Any
    ) -> Decision | None:
        """For a call whose own card is its gate."""
        decision = await self._step.ask(kind, check, **details)
        self._step.ticket.enter("running")
        return decision

    def report_progress(self, text: str, records: list[dict[str, Any]]) -> None:
        """For each `pending` reply from now on."""
        ticket = self._step.ticket
        ticket.advice, ticket.records, ticket.repeatable = text, records, False

    async def ask_operator(self, tab_id: int | None) -> Decision | None:
        """Puts the intent to the operator as a question. The tab is theirs until they answer."""
        try:
            with self.browser.handed_over(tab_id):
                await self._interception.apply()
                return await self._step.ask("question")
        finally:
            await self._interception.apply()


@dataclass(frozen=True)
class Tool(Generic[A]):
    """The one declaration from which a tool's schema, route, guide text and reference page come."""

    name: str
    title: str
    description: str
    arguments: type[A]
    prepare: Callable[[ToolContext, A], Awaitable[PreparedCall]]
    classes: str
    """How its calls are classed, in words, for the guide and the reference."""
    read_only: bool = False
    destructive: bool = False
