"""What the operator can do besides deciding cards: set the mode, pause, and manage agents and their tabs."""

import asyncio
from dataclasses import dataclass

from tabwarden.browser.tabs import Browser
from tabwarden.policy.modes import Mode
from tabwarden.policy.sites import site_of
from tabwarden.session.events import AgentChanged, PauseChanged
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.agents import Agent, Agents
from tabwarden.supervision.approvals import Approvals
from tabwarden.supervision.dialogs import Dialogs
from tabwarden.supervision.gate import Gate
from tabwarden.supervision.interception import Interception
from tabwarden.supervision.tab_access import TabAccess
from tabwarden.text import quote


@dataclass
class Supervisor:
    _port: int
    _recorder: Recorder
    _browser: Browser
    _agents: Agents
    _gate: Gate
    _approvals: Approvals
    _access: TabAccess
    _dialogs: Dialogs
    _interception: Interception

    async def set_mode(self, mode: Mode) -> None:
        self._gate.set_mode(mode)
        if mode == "read-only":
            self._approvals.withdraw(lambda card: card.kind == "write")
        await self._interception.apply()

    async def set_paused(self, paused: bool) -> None:
        if paused == self._browser.paused:
            return
        self._browser.set_paused(paused)
        self._recorder.emit(PauseChanged(paused=paused))
        if not paused:
            for agent in self._agents.all:
                agent.tell("The operator paused you, and may have used the browser meanwhile.")
        await self._interception.apply()

    async def share_tab(self, agent: Agent, tab_id: int) -> None:
        """Raises CallError for a tab that is closed, or that no agent may use."""
        tab = self._browser.tab(tab_id)
        self._gate.permissions(agent).in_tab(tab_id).allow_site(site_of(tab.url, self._port))
        self._access.share(agent, tab_id)
        agent.tell(f"The operator shared tab {tab_id} with you: {quote(tab.title)} at {quote(tab.url, 200)}.")
        await self._interception.apply()

    def end_plan(self, agent: Agent) -> None:
        if running := self._gate.plans.of(agent):
            running.end("operator")

    async def take_back(self, agent: Agent, tab_ids: set[int]) -> None:
        for tab_id in sorted(tab_ids):
            self._access.take_back(agent, tab_id)
            agent.tell(f"The operator took back tab {tab_id}.")
        self._approvals.withdraw(
            lambda card: card.agent == agent.name and card.tab_id in tab_ids and card.kind != "dialog"
        )
        # Detaching would lose an open dialog. Its step detaches the tab once it is answered.
        free = [tab_id for tab_id in tab_ids if tab_id not in self._dialogs]
        await asyncio.gather(*map(self._access.detach_if_given_back, free))

    async def set_cut_off(self, agent: Agent, cut_off: bool) -> None:
        """A cut-off agent loses its tabs, and every call under its name is denied."""
        agent.cut_off = cut_off
        self._recorder.emit(AgentChanged(agent=agent.name, cut_off=cut_off))
        if cut_off:
            self.end_plan(agent)
            self._approvals.withdraw(lambda card: card.agent == agent.name and card.kind != "dialog")
            await self.take_back(agent, self._access.tabs_of(agent))
