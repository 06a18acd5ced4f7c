"""A replay's hold on the browser: its agent, its tabs, and its calls through the pipeline."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.pipeline import Pipeline
from tabwarden.calls.receipt import Receipt, Released
from tabwarden.calls.tickets import Ticket, Tickets
from tabwarden.calls.tool import Tool
from tabwarden.calls.view import View
from tabwarden.errors import CallError
from tabwarden.flows.evidence import Line
from tabwarden.flows.variables import map_texts
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.policy.cards import Decision
from tabwarden.policy.modes import Mode
from tabwarden.protocol.commands import CloseTab, FlushLog
from tabwarden.protocol.events import LogEntry
from tabwarden.replay.progress import Divergence
from tabwarden.reply import Dialog
from tabwarden.secrets.vault import PLACEHOLDER, Vault
from tabwarden.session.events import Tab
from tabwarden.supervision.agents import Agent, Agents, OwnMode
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.dialogs import Dialogs, OpenDialog
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.tab_access import TabAccess

_ATTEND_SECONDS = 0.5
_POLL_SECONDS = (0.05, 0.5)
_CLOSING_TRIES = 3
_LOADING_SECONDS = 30
"""How much longer than its timeout a step may wait while a page is plainly on its way."""


class Diverged(Exception):
    def __init__(self, divergence: Divergence) -> None:
        super().__init__(divergence.problem)
        self.divergence = divergence


def not_done(outcome: Outcome) -> Diverged:
    problem, found = outcome.headline or outcome.reply.status, outcome.details[:8]
    return Diverged(Divergence(problem=problem, found=found, dispatched=outcome.dispatched))


@dataclass
class ReplaySession:
    """All that a replay's steps can do with the browser."""

    _browser: Browser
    _dialogs: Dialogs
    _vault: Vault
    _agents: Agents
    _gate: Gate
    _approvals: Approvals
    _access: TabAccess
    _tickets: Tickets
    _pipeline: Pipeline
    _receipt: Receipt
    _attended: bool
    _secrets: dict[str, str] = field(repr=False)
    _mode: Mode | None
    _caller: Agent | None = None
    """Whose call it is part of. It then runs as that agent, and so under the same rules."""

    def __post_init__(self) -> None:
        self._agent = self._caller or self._agents.replay
        self._agents.join(self._agent)
        if not self._caller:
            self._agent.own_mode = OwnMode(self._mode) if self._mode else None
            # The last replay's profile says nothing of this one's.
            self._agent.link, self._agent.profiles = None, set()
        self._bound_before = self.bound_tab
        self._began, self._claimed = time.time(), WeakSet[Released]()
        self._addresses: dict[int, tuple[str, set[str]]] = {}
        self._messages: dict[int, ChangeLog] = {}
        self._answered: tuple[int | None, float] = None, 0
        """The tab and the time of the latest call that ended well."""
        self.is_in_doubt = False
        """A call may have sent something that was not seen."""
        self.denied = ""
        """The latest card that nobody was there to decide."""
        self.renamed: set[object] = set()
        """The targets that have been found by their signs, and need not be waited for again."""
        self._agent.secrets = self._secrets
        self.bind(None)
        self.tabs: dict[int, int] = {}
        """The browser's ids by the flow's numbers."""
        self._earlier_tabs = self._access.tabs_of(self._agent)

    @property
    def has_operator(self) -> bool:
        return self._attended or self._approvals.is_attended

    @property
    def bound_tab(self) -> int | None:
        return self._access.bound_tab(self._agent)

    def bind(self, tab_id: int | None) -> None:
        self._access.bind(self._agent, tab_id)

    @property
    def own_tabs(self) -> list[int]:
        return sorted(self._access.tabs_of(self._agent) - self._earlier_tabs)

    @property
    def new_tabs(self) -> list[int]:
        """Popups that no step has claimed yet, oldest first."""
        return [tab_id for tab_id in self.own_tabs if tab_id not in self.tabs.values()]

    def tab(self, tab_id: int | None) -> Tab | None:
        return self._browser.tabs.get(tab_id or 0)

    def known_page(self, tab_id: int | None) -> Inventory | None:
        """As it was last synced, and whether or not its site is allowed. Show nothing of it."""
        mirror = self._browser.mirrors.get(tab_id or 0)
        return mirror.page if mirror else None

    def change_log(self, tab_id: int | None) -> ChangeLog | None:
        mirror = self._browser.mirrors.get(tab_id or 0)
        return mirror.change_log() if mirror else None

    def addresses_of(self, view: View) -> set[str]:
        """Those that its document has had since a step last led to it. An autosave may move it."""
        document = view.page.top.document if view.page.top else ""
        known, addresses = self._addresses.get(view.tab_id, ("", set()))
        self._addresses[view.tab_id] = document, (addresses if known == document else set()) | {view.page.url}
        return self._addresses[view.tab_id][1]

    def note_navigation(self, tab_id: int) -> None:
        self._addresses.pop(tab_id, None)

    def follow_messages(self, tab_id: int | None) -> None:
        """From now, so that one which comes and goes between two looks is not missed."""
        if tab_id and (log := self.change_log(tab_id)):
            self._messages[tab_id] = log

    def passed_messages(self, view: View) -> list[Line]:
        log = self._messages.get(view.tab_id)
        return [Line(message.text, is_row=False) for message in log.messages.messages.values()] if log else []

    @property
    def unclaimed_writes(self) -> list[Released]:
        """Those of this replay that no step has been credited with."""
        own = (sent for sent in self._receipt.released if sent.agent == self._agent.name)
        return [sent for sent in own if sent.began >= self._began and sent not in self._claimed]

    def claim(self, sent: Released) -> None:
        self._claimed.add(sent)

    def begin_again(self) -> None:
        """For the next row."""
        self._began, self.is_in_doubt = time.time(), False

    async def flush_log(self, tab_id: int) -> None:
        with suppress(CallError):
            await self._browser.connection.send(FlushLog(tab_id=tab_id))

    async def log_since(self, tab_id: int, began: float) -> list[LogEntry]:
        await self.flush_log(tab_id)
        return [entry for entry in self._browser.logs.get(tab_id, ()) if entry.at >= began]

    def dialog_in(self, tab_id: int | None) -> OpenDialog | None:
        return self._dialogs.by_tab.get(tab_id or 0)

    def ticket_of(self, opened: OpenDialog) -> Ticket:
        return self._tickets[opened.dialog.ticket]

    async def outcome_of(self, dialog: Dialog) -> Outcome:
        return await self._final(await self._tickets[dialog.ticket].attend(_ATTEND_SECONDS))

    def may_read(self, url: str) -> bool:
        return self._gate.permissions(self._agent).could_read(url)

    def with_secrets(self, value: Any, tab_id: int | None) -> Any:
        """Fills in those that `--set` gave. From here on the vault keeps them out of all that is shown."""

        def reveal(placeholder: re.Match[str]) -> str:
            if secret := self._secrets.get(placeholder[1]):
                self._vault.keep(secret, tab_id or 0)
            return secret or placeholder[0]

        return map_texts(value, lambda text: PLACEHOLDER.sub(reveal, text))

    def hide_secrets(self, divergence: Divergence, tab_id: int | None) -> Divergence:
        return self._vault.hide(divergence, tab_id)

    async def call(self, tool: str | Tool[Any], arguments: dict[str, Any]) -> Outcome:
        """The final outcome, however long the operator takes."""
        return await self._final(
            await self._pipeline.submit_own(self._agent, tool, arguments, _ATTEND_SECONDS)
        )

    async def _final(self, outcome: Outcome) -> Outcome:
        while outcome.reply.status == "pending":
            self._deny_if_unattended()
            outcome = await self._tickets[outcome.reply.ticket or ""].attend(_ATTEND_SECONDS)
        # What the operator approves on a card may be an input that nothing can hold.
        self.is_in_doubt |= outcome.reply.status == "unknown" or outcome.had_card
        self._answered = outcome.reply.tab_id if outcome.reply.status == "done" else None, time.monotonic()
        return outcome

    def _deny_if_unattended(self) -> None:
        if not self.has_operator:
            self._deny_cards("No operator is there to decide this. Run the replay in a terminal.")

    def _deny_cards(self, note: str) -> None:
        """A dialog stays, since nothing answers one by itself."""
        for card in self._approvals.cards:
            if card.agent == self._agent.name and card.kind != "dialog":
                self.denied = card.summary
                self._approvals.decide(card.id, Decision(decision="deny", note=note))

    def _has_just_seen(self, mirror: Mirror) -> bool:
        """A call ends with a look at its page, which serves until anything has been waited for."""
        tab_id, at = self._answered
        return (
            tab_id == mirror.tab_id and time.monotonic() - at < _POLL_SECONDS[0] and not mirror.dirty.is_set()
        )

    async def look(self, tab_id: int, *, into_frames: bool = False) -> View | None:
        """The page as it is now, or None if it cannot be read just now. A new site meets the gate first."""
        mirror = self._browser.mirrors.get(tab_id)
        if mirror is None or tab_id in self._dialogs or self._browser.is_off_limits(tab_id):
            return None
        if not self._access.lease(self._agent, tab_id):
            return None
        try:
            async with mirror.lock:
                if not self._has_just_seen(mirror):
                    await mirror.sync(sweep=True)
        except CallError:
            return None
        view = View(mirror, self._gate.permissions(self._agent))
        if view.page.top is None:
            return None
        frames = list(view.page.frames.values()) if into_frames else [view.page.top]
        for frame in frames:
            is_top = frame.host is None
            if view.may_see(frame) or (not is_top and view.permissions.prohibition(frame.address)):
                continue
            outcome = await self.call("browse", {"tabId": tab_id, "frameId": None if is_top else frame.id})
            if outcome.reply.status == "denied":
                raise not_done(outcome)
        return view if view.page.top and view.may_see(view.page.top) else None

    async def attempts(self, milliseconds: int, tab_id: int | None = None) -> AsyncIterator[None]:
        """Now, and again and again until the time is up. Time spent on a person does not count.

        Unlike `polling.async_attempts`, it has a clock that can stand still, and a pause that grows.
        """
        left, overtime, pause = milliseconds / 1000, float(_LOADING_SECONDS), _POLL_SECONDS[0]
        while True:
            started = time.monotonic()
            yield
            if left <= 0:
                return
            looked = min(time.monotonic() - started, 1)
            self._deny_if_unattended()
            await self._browser.resumed.wait()
            await asyncio.sleep(pause)
            tab = self.tab(tab_id)
            if tab and tab.loading and overtime > 0:
                overtime -= pause + looked
            elif not (self._waits_for_operator(tab_id) and self.has_operator):
                left -= pause + looked
            pause = min(pause * 1.5, _POLL_SECONDS[1])

    def _waits_for_operator(self, tab_id: int | None) -> bool:
        cards = (card for card in self._approvals.cards if card.kind == "write" and card.tab_id == tab_id)
        return tab_id in self._dialogs or any(cards)

    async def close_tabs(self, tab_ids: Iterable[int]) -> None:
        """What their pages still hold unsaved is the replay's own, so they are left without a question."""
        for tab_id in tab_ids:
            with suppress(CallError):
                for _ in range(_CLOSING_TRIES):
                    if opened := self.dialog_in(tab_id):
                        leaves = opened.dialog.type == "beforeunload"
                        decision = Decision(decision="approve" if leaves else "deny")
                        self._dialogs.settle(opened, decision, self._agent.authority)
                        await self.ticket_of(opened).result()
                    if not (self.tab(tab_id) and self._access.lease(self._agent, tab_id)):
                        break
                    await self._browser.connection.send(CloseTab(tab_id=tab_id))

    def close(self) -> None:
        agent = self._agent
        agent.secrets = self._secrets = {}
        if self._caller:
            self.bind(self.bound_tab if self.tab(self.bound_tab) else self._bound_before)
            return
        self._deny_cards("The replay was stopped.")
        self._tickets.abandon(agent)
        agent.own_mode = None
        self._gate.running_on.discard(agent.name)
        # What the last step set off may be sent later still, as an autosave is, and must wait all the same.
        agent.tab_modes = {tab: own for tab, own in agent.tab_modes.items() if own.mode == "writes"}
