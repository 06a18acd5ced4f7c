"""What the operator can do besides deciding cards: set the mode, pause, and manage agents and their tabs."""

from contextlib import suppress

from tabwarden.calls.agents import Agent
from tabwarden.calls.hub import Hub
from tabwarden.errors import CallError
from tabwarden.policy.modes import Mode
from tabwarden.policy.sites import site_of
from tabwarden.session.events import AgentChanged, PauseChanged
from tabwarden.text import quote


async def set_mode(hub: Hub, mode: Mode) -> None:
    hub.desk.set_mode(mode)
    if mode == "read-only":
        hub.desk.withdraw(lambda card: card.kind == "write")
    await hub.wards.apply()


async def set_paused(hub: Hub, paused: bool) -> None:
    if paused == hub.browser.paused:
        return
    hub.browser.set_paused(paused)
    hub.recorder.emit(PauseChanged(paused=paused))
    if not paused:
        for agent in hub.agents.all:
            agent.tell("The operator paused you, and may have used the browser meanwhile.")
    await hub.wards.apply()


async def share_tab(hub: Hub, agent: Agent, tab_id: int) -> None:
    """Raises CallError for a tab that is closed, or that no agent may use."""
    tab = hub.browser.tab(tab_id)
    hub.desk.sites.add(site_of(tab.url, hub.port))
    agent.tabs.add(tab_id)
    agent.taken_back.discard(tab_id)
    if agent.tab_id not in hub.browser.tabs:
        agent.tab_id = tab_id
    hub.browser.hold(tab_id, agent.name).stirred.set()
    agent.tell(f"The operator shared tab {tab_id} with you: {quote(tab.title)} at {quote(tab.url, 200)}.")
    await hub.wards.apply()


async def take_back_tab(hub: Hub, agent: Agent, tab_id: int) -> None:
    agent.tabs.discard(tab_id)
    agent.taken_back.add(tab_id)
    if agent.tab_id == tab_id:
        agent.tab_id = None
    agent.tell(f"The operator took back tab {tab_id}.")
    hub.desk.withdraw(
        lambda card: (card.agent, card.tab_id) == (agent.name, tab_id) and card.kind != "dialog"
    )
    hub.wards.forget_cause(tab_id)
    if other := next((other for other in hub.agents.all if tab_id in other.tabs), None):
        hub.browser.hold(tab_id, other.name)
    elif tab_id in hub.browser.mirrors and tab_id not in hub.open_dialogs:
        with suppress(CallError):
            await hub.browser.release(tab_id)


async def set_cut_off(hub: Hub, agent: Agent, cut_off: bool) -> None:
    """A cut-off agent loses its tabs, and every call under its name is denied."""
    agent.cut_off = cut_off
    hub.recorder.emit(AgentChanged(agent=agent.name, cut_off=cut_off))
    if cut_off:
        hub.desk.withdraw(lambda card: card.agent == agent.name and card.kind != "dialog")
        for tab_id in list(agent.tabs):
            await take_back_tab(hub, agent, tab_id)
