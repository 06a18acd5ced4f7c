"""What the bridge keeps for each agent."""

from dataclasses import dataclass, field

from tabwarden.browser.connection import Message
from tabwarden.browser.tabs import Browser
from tabwarden.page.identity import Memory
from tabwarden.page.inventory import ChangeLog
from tabwarden.session.events import OPERATOR, AgentJoined
from tabwarden.session.recorder import Recorder
from tabwarden.text import inert, shorten, squeeze

MAX_AGENTS = 1000


@dataclass(eq=False)
class Agent:
    name: str
    tab_id: int | None = None
    """The tab that its calls use unless they name another."""
    tabs: set[int] = field(default_factory=set)
    """Those that it opened or was given."""
    steps: set[int] = field(default_factory=set)
    """Its own steps that have a diff."""
    taken_back: set[int] = field(default_factory=set)
    """Tabs that it must ask for again, in any mode."""
    old_tabs: set[int] = field(default_factory=set)
    """Ids from before the browser restarted. Chrome may give them to other tabs."""
    cut_off: bool = False
    is_surplus: bool = False
    """It came when the session had all the agents that it may have, so it is not kept or served."""
    present: bool = False
    """A client that is still running has claimed this name."""
    notices: list[str] = field(default_factory=list)
    """What the operator did to it, for the top of its next reply."""
    may_list_tabs: bool = False
    reset_at: int = 0
    """The step after which its own view of its history starts."""
    logs_cleared: dict[tuple[int, str], float] = field(default_factory=dict)
    """By tab and kind: the time up to which it has cleared the log, for itself alone."""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """By name: those that the operator gave to a replay."""
    memory: Memory = field(default_factory=Memory)
    unheard: dict[int, ChangeLog] = field(default_factory=dict)
    """By tab: what has changed since the agent's last reply about it."""

    @property
    def is_operator(self) -> bool:
        return self.name == OPERATOR

    def tell(self, notice: str) -> None:
        self.notices = [*(older for older in self.notices[-9:] if older != notice), notice]


class Agents:
    def __init__(self, browser: Browser, recorder: Recorder) -> None:
        self.operator = Agent(OPERATOR)
        self._browser, self._recorder = browser, recorder
        self._by_name = {OPERATOR: self.operator}
        self._run = ""
        self._closed_tabs: set[int] = set()
        browser.link.on("up", self._note_restart)
        browser.link.on("popup", self._adopt_popup)
        browser.link.on("tabClosed", self._forget_tab)

    def named(self, label: str | None) -> Agent:
        """A name is a label that the caller chose, so it never makes one the operator."""
        name = shorten(inert(squeeze(label or "")), 40) or "agent"
        if name.lower() == OPERATOR:
            name = f"{name} (agent)"
        if name not in self._by_name:
            if len(self._by_name) > MAX_AGENTS:
                return Agent(name, is_surplus=True)
            self._by_name[name] = Agent(name)
            self._recorder.emit(AgentJoined(agent=name))
        return self._by_name[name]

    @property
    def all(self) -> list[Agent]:
        return [agent for agent in self._by_name.values() if not agent.is_operator]

    def first_free(self, label: str | None) -> Agent:
        """Two windows of one client give the same name, and must not share a tab: "claude-code 2"."""
        agent = self.named(label)
        stem, number = agent.name[:35], 1
        while agent.present:
            number += 1
            agent = self.named(f"{stem} {number}")
        return agent

    def holder_of(self, tab_id: int) -> Agent:
        tab = self._browser.tabs.get(tab_id)
        return self._by_name[(tab and tab.holder) or OPERATOR]

    async def open_tab(self, agent: Agent) -> int:
        """A blank tab for the agent, with an id that it has never known as another's."""
        link = self._browser.link
        while (tab_id := await link.request("open")) in agent.old_tabs:
            await link.request("close", tab_id=tab_id)
        return int(tab_id)

    def _note_restart(self, greeting: Message) -> None:
        if self._run not in ("", greeting["run"]):
            self.operator.tab_id = None
            for agent in self.all:
                agent.tab_id = None
                agent.old_tabs |= self._closed_tabs
        self._run = greeting["run"]

    def _adopt_popup(self, event: Message) -> None:
        if event["tabId"] in self._browser.tabs:
            agent = self.holder_of(event["openerId"])
            agent.tabs.add(event["tabId"])
            self._browser.hold(event["tabId"], agent.name).stirred.set()

    def _forget_tab(self, event: Message) -> None:
        self._closed_tabs.add(event["tabId"])
        for agent in self._by_name.values():
            agent.tabs.discard(event["tabId"])
            agent.unheard.pop(event["tabId"], None)
