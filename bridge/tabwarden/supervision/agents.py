"""The agents of a session: what the bridge keeps for each, and how many calls they may make."""

from collections import defaultdict
from dataclasses import dataclass, field

from tabwarden.browser.link import Link
from tabwarden.page.identity import Memory
from tabwarden.page.inventory import ChangeLog
from tabwarden.policy.access_requests import MAX_AGENT_NAME
from tabwarden.policy.authority import BY_OPERATOR, Authority
from tabwarden.policy.changes.provenance import Readings
from tabwarden.policy.modes import Mode
from tabwarden.rates import Allowance, Rate
from tabwarden.session.events import OPERATOR, REPLAY_AGENT, AgentJoined
from tabwarden.session.recorder import Recorder
from tabwarden.session.step_index import StepIndex
from tabwarden.supervision.downloads import Downloads
from tabwarden.text import inert, shorten, squeeze

MAX_AGENTS = 1000
CALLS_OF_AN_AGENT = Rate(5000, 100)
CALLS_IN_ALL = Rate(20_000, 400)


Allowed = set[tuple[Link, str]]
"""Sites or addresses, each with the profile in which it is allowed."""


@dataclass(eq=False)
class OwnMode:
    """A replay's mode, in place of the bridge's."""

    mode: Mode
    sites: Allowed = field(default_factory=set)
    """Those that it has visited unasked, which other agents must still ask for."""
    addresses: Allowed = field(default_factory=set)


@dataclass(eq=False)
class Agent:
    """Its tabs are in TabAccess."""

    name: str
    steps: StepIndex = field(default_factory=StepIndex)
    cut_off: bool = False
    is_surplus: bool = False
    """It came when the session had all the agents that it may have, so it is not kept or served."""
    present: bool = False
    """A client that is still running has claimed this name."""
    notices: list[str] = field(default_factory=list)
    """What the operator did to it, for the top of its next reply."""
    words: list[str] = field(default_factory=list)
    """What the operator has said to it. Its next reply has them, even a pending one."""
    sites: Allowed = field(default_factory=set)
    """Those of its approved plans, which other agents must still ask for."""
    link: Link | None = None
    """The profile of the tab that it last had bound."""
    profiles: set[Link] = field(default_factory=set)
    """Those in which it has been let work."""
    readings: Readings = field(default_factory=Readings)
    downloads: Downloads = field(default_factory=Downloads)
    document: tuple[str, str] = ("", "")
    """The id and the text of the one that it read last, for its cursor."""
    may_list_tabs: bool = False
    reset_at: int = 0
    """The step after which its own view of its history starts."""
    job_began: int = 0
    """The step from which a routine that it saves starts."""
    logs_cleared: dict[tuple[int, str], float] = field(default_factory=dict)
    """By tab and kind: the time up to which it has cleared the log, for itself alone."""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """By name: those that the operator gave to a replay."""
    own_mode: OwnMode | None = None
    tab_modes: dict[int, OwnMode] = field(default_factory=dict)
    """By tab: the mode under which it was given the tab, which decides the tab's writes."""
    navigation: dict[int, str] = field(default_factory=dict)
    """The sites' menus that its latest outlines listed, each with the page on which."""
    memory: Memory = field(default_factory=Memory)
    pending_changes: dict[int, ChangeLog] = field(default_factory=dict)
    """By tab: what has changed since the agent's last reply about it."""

    @property
    def is_operator(self) -> bool:
        return self.name == OPERATOR

    @property
    def authority(self) -> Authority:
        return BY_OPERATOR if self.is_operator else Authority("agent", agent=self.name)

    def tell(self, notice: str) -> None:
        self.notices = [*(older for older in self.notices[-9:] if older != notice), notice]


class Agents:
    def __init__(self, recorder: Recorder) -> None:
        self.operator = Agent(OPERATOR)
        self.replay = Agent(REPLAY_AGENT)
        self._recorder = recorder
        self._by_name = {OPERATOR: self.operator}

    def __getitem__(self, name: str) -> Agent:
        return self._by_name[name]

    @property
    def all(self) -> list[Agent]:
        return [agent for agent in self._by_name.values() if not agent.is_operator]

    def named(self, label: str | None) -> Agent:
        """A name is a label that the caller chose, so it never makes one the operator or the replay."""
        name = shorten(inert(squeeze(label or "")), MAX_AGENT_NAME) or "agent"
        if name.lower() in (OPERATOR, REPLAY_AGENT):
            name = f"{name} (agent)"
        if name not in self._by_name:
            if len(self._by_name) > MAX_AGENTS:
                return Agent(name, is_surplus=True)
            self.join(Agent(name))
        return self._by_name[name]

    def join(self, agent: Agent) -> None:
        if agent.name not in self._by_name:
            self._by_name[agent.name] = agent
            self._recorder.emit(AgentJoined(agent=agent.name))

    def first_free(self, label: str | None) -> Agent:
        """Two windows of one client give the same name, and must not share a tab: "claude-code 2"."""
        agent = self.named(label)
        stem, number = agent.name[:35], 1
        while agent.present:
            number += 1
            agent = self.named(f"{stem} {number}")
        return agent


class RateLimit:
    def __init__(self) -> None:
        self._each: defaultdict[Agent, Allowance] = defaultdict(lambda: Allowance(CALLS_OF_AN_AGENT))
        self._all = Allowance(CALLS_IN_ALL)

    def refusal(self, agent: Agent) -> str | None:
        """Why the agent's call is turned away, if it is. No flood locks the operator out."""
        if agent.is_operator:
            return None
        later = "Nothing was done, and your tickets stay open. Wait a second, then call again."
        if agent.is_surplus:
            return f"A session may have {MAX_AGENTS:,} agents. Use a name that it knows, or restart it."
        if not self._each[agent].spend():
            return f"The limit on an agent's calls is {CALLS_OF_AN_AGENT}. {later}"
        if not self._all.spend():
            return f"The limit on all agents' calls together is {CALLS_IN_ALL}. {later}"
        return None
