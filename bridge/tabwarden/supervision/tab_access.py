"""Who may use which tab. Nothing else writes that, and taking a tab's lock grants nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tabwarden.browser.link import Link
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.errors import CallError, Denied, Refused
from tabwarden.protocol.commands import CloseTab, OpenTab
from tabwarden.protocol.events import Connected, PopupOpened, TabClosed
from tabwarden.session.events import OPERATOR
from tabwarden.supervision.agents import Agent, Agents
from tabwarden.supervision.interception import Causes
from tabwarden.tasks import Tasks


@dataclass(eq=False)
class Lease:
    """An agent's right to a tab. A take-back ends it for good: a tab that is given again has a new one."""

    agent: Agent
    tab_id: int
    revoked: bool = False

    def require(self) -> None:
        if self.revoked:
            raise taken_back()


def taken_back() -> Denied:
    return Denied("The operator took this tab back. Work in one of your own.")


@dataclass
class _Holdings:
    leases: dict[int, Lease] = field(default_factory=dict)
    """For the tabs that the agent opened or was given."""
    bound: int | None = None
    """The tab that its calls use unless they name another."""
    taken_back: set[int] = field(default_factory=set)
    """Tabs that it must ask for again, in any mode."""
    take_backs: Counter[int] = field(default_factory=Counter)
    """How often each has been taken back."""
    stale: set[int] = field(default_factory=set)
    """Ids from before the browser restarted. Chrome may give them to other tabs."""


class TabAccess:
    def __init__(self, browser: Browser, agents: Agents, causes: Causes, tasks: Tasks) -> None:
        self._connection, self._browser, self._agents = browser.connection, browser, agents
        self._causes, self._tasks = causes, tasks
        self._holdings: defaultdict[Agent, _Holdings] = defaultdict(_Holdings)
        self._closed: set[int] = set()
        self._connection.on(Connected, self._reconnected)
        self._connection.on(PopupOpened, self._adopt_popup)
        self._connection.on(TabClosed, self._forget)

    def tabs_of(self, agent: Agent) -> set[int]:
        return set(self._holdings[agent].leases)

    def bound_tab(self, agent: Agent) -> int | None:
        return self._holdings[agent].bound

    def was_taken_from(self, agent: Agent, tab_id: int | None) -> bool:
        return tab_id in self._holdings[agent].taken_back

    def holder_of(self, tab_id: int) -> Agent:
        """The agent that last worked in the tab."""
        tab = self._browser.tabs.get(tab_id)
        return self._agents[(tab and tab.holder) or OPERATOR]

    def lease(self, agent: Agent, tab_id: int) -> Lease | None:
        """None if the agent must ask for the tab first. The operator never must."""
        return Lease(agent, tab_id) if agent.is_operator else self._holdings[agent].leases.get(tab_id)

    def lease_of_holder(self, tab_id: int) -> Lease:
        """Already revoked, for a tab that was given back to the person."""
        if tab_id in self._browser.given_back:
            return Lease(self._agents.operator, tab_id, revoked=True)
        return self.lease(self.holder_of(tab_id), tab_id) or Lease(self._agents.operator, tab_id)

    def refuse_if_stale(self, agent: Agent, tab_id: int) -> None:
        holdings = self._holdings[agent]
        if tab_id in holdings.stale and tab_id not in holdings.leases:
            advice = "Browse to an address, or list the tabs and bind one."
            raise Refused("no_tab", f"Tab {tab_id} is from before the browser restarted. {advice}")

    def introduce(self, agent: Agent, tab_ids: Iterable[int]) -> None:
        """The agent has been told what these ids stand for now."""
        self._holdings[agent].stale.difference_update(tab_ids)

    def grant(self, agent: Agent, tab_id: int) -> Lease:
        """Raises Refused for a tab that is closed."""
        holdings = self._holdings[agent]
        lease = holdings.leases.setdefault(self._browser.tab(tab_id).id, Lease(agent, tab_id))
        holdings.taken_back.discard(tab_id)
        if agent.own_mode:
            agent.tab_modes[tab_id] = agent.own_mode
        return lease

    def offer(self, agent: Agent, tab_id: int) -> Callable[[], Lease]:
        """A grant to make once the gate allows it. A take-back in the meantime makes it raise Denied."""
        take_backs = self._holdings[agent].take_backs
        before = take_backs[tab_id]

        def accept() -> Lease:
            if take_backs[tab_id] != before:
                raise taken_back()
            agent.profiles.add(self._connection.link_of(tab_id))
            return self.grant(agent, tab_id)

        return accept

    def bind(self, agent: Agent, tab_id: int | None) -> None:
        """Sets the agent's default tab. An agent gains no right to the tab by that."""
        self._holdings[agent].bound = tab_id
        if tab_id is not None:
            agent.link = self._connection.link_of(tab_id)
        if agent.is_operator and tab_id is not None:
            self.grant(agent, tab_id)

    async def open_tab(self, agent: Agent, link: Link) -> int:
        """Binds the agent to a blank tab, with an id that it has never known as another's."""
        opening = OpenTab(group="" if agent.is_operator else agent.name)
        while (tab_id := await link.send(opening)) in self._holdings[agent].stale:
            await self._connection.send(CloseTab(tab_id=tab_id))
        if agent.cut_off:
            await self._connection.send(CloseTab(tab_id=tab_id))
            raise taken_back()
        self.grant(agent, tab_id)
        self.bind(agent, tab_id)
        return tab_id

    def attach(self, lease: Lease, *, seen: bool | None = None) -> Mirror:
        """Makes the lease's agent the tab's holder, unless that is the operator merely looking in."""
        lease.require()
        holder = self._browser.tab(lease.tab_id).holder if lease.agent.is_operator else None
        return self._browser.attach(lease.tab_id, holder or lease.agent.name, seen=seen)

    def share(self, agent: Agent, tab_id: int) -> None:
        self.attach(self.grant(agent, tab_id), seen=True).dirty.set()
        agent.profiles.add(self._connection.link_of(tab_id))
        if self.bound_tab(agent) not in self._browser.tabs:
            self.bind(agent, tab_id)

    def take_back(self, agent: Agent, tab_id: int) -> None:
        """At once, so that no call gets in between. Follow it with `detach_if_given_back`."""
        holdings = self._holdings[agent]
        if lease := holdings.leases.pop(tab_id, None):
            lease.revoked = True
        holdings.taken_back.add(tab_id)
        holdings.take_backs[tab_id] += 1
        if holdings.bound == tab_id:
            holdings.bound = None
        agent.pending_changes.pop(tab_id, None)
        if other := next(filter(None, (self.lease(other, tab_id) for other in self._agents.all)), None):
            self.attach(other)
        elif tab_id in self._browser.mirrors:
            self._browser.give_back(tab_id)

    async def detach_if_given_back(self, tab_id: int) -> None:
        """Until then, a write that the agent's last action set off is still held."""
        if tab_id in self._browser.given_back:
            self._causes.forget(tab_id)
            with suppress(CallError):
                await self._browser.detach(tab_id)

    @contextmanager
    def kept_through_reload(self) -> Iterator[None]:
        """To the bridge, a reloaded extension is a new browser in which nobody holds anything."""
        attached = self._browser.mirrors.keys() - self._browser.given_back
        holders = {tab_id: self.holder_of(tab_id) for tab_id in attached}
        bound = {agent: holdings.bound for agent, holdings in self._holdings.items()}
        yield
        for tab_id, holder in holders.items():
            if tab_id in self._browser.tabs and not (holder.cut_off or self.was_taken_from(holder, tab_id)):
                self.attach(self.grant(holder, tab_id))
        for agent, own in bound.items():
            self._holdings[agent].bound = None if self.was_taken_from(agent, own) else own
            self.introduce(agent, self._browser.tabs)

    def _reconnected(self, connected: Connected) -> None:
        link = self._connection.links[connected.link]
        for agent, holdings in self._holdings.items() if connected.is_new_run else ():
            if holdings.bound is not None and link.owns(holdings.bound):
                holdings.bound = None
            if not agent.is_operator:
                holdings.stale.update(filter(link.owns, self._closed))
        # The browser may not have heard of these while the link was down.
        for tab_id in self._browser.given_back - self._browser.mirrors.keys():
            self._tasks.spawn(self.detach_if_given_back(tab_id))

    def _adopt_popup(self, popup: PopupOpened) -> None:
        if popup.tab_id not in self._browser.tabs:
            return
        if popup.opener_id in self._browser.given_back:
            self._browser.give_back(popup.tab_id)
            self._tasks.spawn(self.detach_if_given_back(popup.tab_id))
        else:
            is_agents = not self._browser.is_persons(popup.opener_id)
            self.attach(self.grant(self.holder_of(popup.opener_id), popup.tab_id), seen=is_agents).dirty.set()

    def _forget(self, closed: TabClosed) -> None:
        self._closed.add(closed.tab_id)
        for agent, holdings in self._holdings.items():
            holdings.leases.pop(closed.tab_id, None)
            agent.pending_changes.pop(closed.tab_id, None)
            agent.tab_modes.pop(closed.tab_id, None)
