"""The gate: the mode, the policy and the sites allowed so far, and what they permit one agent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urldefrag

from tabwarden.browser.connection import Connection
from tabwarden.browser.link import Link
from tabwarden.errors import Refused, TabwardenError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import BY_OPERATOR, by_mode
from tabwarden.policy.modes import Mode
from tabwarden.policy.rules import Policy
from tabwarden.policy.ruling import PolicySnapshot, Ruling, rule_on
from tabwarden.policy.sites import BLANK, origin_only
from tabwarden.session.events import ModeChanged
from tabwarden.session.recorder import Recorder
from tabwarden.supervision.agents import Agent, Allowed, OwnMode
from tabwarden.supervision.plans import Plans
from tabwarden.supervision.policy_store import PolicyStore

CUT_OFF = "The operator has cut you off from the browser."


class Gate:
    def __init__(
        self, mode: Mode, connection: Connection, store: PolicyStore, plans: Plans, recorder: Recorder
    ) -> None:
        self.connection = connection
        self.plans = plans
        self.mode = mode
        self.store = store
        self.sites: Allowed = set()
        self.addresses: Allowed = set()
        """Whole addresses that have been allowed, which matters for those with a query string."""
        self.running_on: set[str] = set()
        """The agents that the operator has told to run on to their next mutation."""
        self.read = {BLANK, ""}
        """The sites that anyone has been let read, by a visit, a rule or the mode. Only they are recorded."""
        self._recorder = recorder
        recorder.disclosure.is_allowed = lambda url: origin_only(url) in self.read

    def set_mode(self, mode: Mode) -> None:
        """Cards that already wait go on waiting: a change of mode approves nothing."""
        self.mode = mode
        self.running_on.clear()
        self._recorder.emit(ModeChanged(mode=mode))

    def permissions(self, agent: Agent, *, writing_in: int | None = None) -> "Permissions":
        """`writing_in` is the tab, where a page's write is to be decided."""
        if writing_in is None:
            return Permissions(self, agent, agent.own_mode, agent.link or self.connection.first)
        return Permissions(self, agent, agent.tab_modes.get(writing_in), self.connection.link_of(writing_in))


@dataclass(frozen=True)
class Permissions:
    """The gate as it stands for one agent in one profile, from moment to moment."""

    _gate: Gate
    agent: Agent
    _own: OwnMode | None
    """A call keeps it to its end, even if its replay is stopped first."""
    link: Link

    def in_profile(self, link: Link) -> "Permissions":
        return self if link is self.link else replace(self, link=link)

    def in_tab(self, tab_id: int) -> "Permissions":
        return self.in_profile(self._gate.connection.link_of(tab_id))

    @property
    def mode(self) -> Mode:
        """`read-only` binds even the operator's own commands, and so a replay too."""
        return self._own.mode if self._own and self._gate.mode != "read-only" else self._gate.mode

    @property
    def relies_on_holds(self) -> bool:
        """Whether input passes with no card because what it sends is held."""
        is_planned = self.mode == "ask" and bool(self._gate.plans.sites_of(self.agent, self.link))
        return self.mode == "writes" or is_planned

    @property
    def policy(self) -> Policy:
        self._gate.store.refresh()
        return self._gate.store.policy.in_profile(self.link.profile)

    def rule_on(self, requests: Sequence[AccessRequest], *, allowed_before: bool = False) -> Ruling:
        agent, store = self.agent, self._gate.store
        if agent.cut_off:
            return Ruling("deny", BY_OPERATOR, CUT_OFF)
        mode = "ask" if self.mode == "step" and agent.name in self._gate.running_on else self.mode
        policy, is_alone = self.policy, not self._gate.connection.has_several
        grants = [grant for grant in store.grants if grant.holds_in(self.link.profile, is_alone=is_alone)]
        snapshot = PolicySnapshot(
            mode, policy, grants, store.problem, self._gate.plans.sites_of(agent, self.link)
        )
        return rule_on(requests, snapshot, is_operator=agent.is_operator, allowed_before=allowed_before)

    def spend(self, ruling: Ruling) -> None:
        """Counts the use of a grant. Await nothing after the ruling, or two calls could share one."""
        try:
            if ruling.spends:
                self._gate.store.spend(ruling.spends)
        except TabwardenError as error:
            raise Refused(
                "not_recorded", f"The grant's use could not be counted, so nothing ran. {error}"
            ) from None

    def prohibition(self, url: str) -> Ruling | None:
        """Why the agent may not even look at an address."""
        name = self.agent.name
        ruling = self.rule_on(
            [AccessRequest("visit", url, agent=name), AccessRequest("read", url, agent=name)]
        )
        return ruling if ruling.permit == "deny" else None

    def could_read(self, url: str) -> bool:
        """Whether the agent may read a page with no further question about its site."""
        visit = AccessRequest("visit", url, agent=self.agent.name)
        if self.prohibition(url):
            return False
        return self.has_visited(visit.site or url) or self.rule_on([visit]).permit == "allow"

    def may_read(self, url: str) -> bool:
        """The same, for a page that it is about to read. In `auto` that is a visit."""
        if not self.could_read(url):
            return False
        self._gate.read.add(origin_only(url))
        visit = AccessRequest("visit", url, agent=self.agent.name)
        if not self.has_visited(visit.site or url) and self.rule_on([visit]).by == by_mode("auto"):
            self.allow_site(visit.site or url)
        return True

    def shown_address(self, url: str) -> str:
        """A tab's address as the agent is told it: only the origin, until it may read the site."""
        if not self.could_read(url):
            return origin_only(url)
        self._gate.read.add(origin_only(url))
        return url

    def has_visited(self, site: str) -> bool:
        allowed = (self._gate.sites, self.agent.sites, self._own.sites if self._own else set())
        return site == BLANK or any((self.link, site) in sites for sites in allowed)

    def was_allowed(self, url: str) -> bool:
        address = self.link, urldefrag(url).url
        return address in self._gate.addresses or bool(self._own and address in self._own.addresses)

    def allow_site(self, site: str, url: str | None = None) -> None:
        """For a visit that has passed the gate. It holds for every agent in this profile, from now on.

        But nobody was asked about a visit that a replay made in an `auto` of its own, and a plan's
        sites are its agent's alone.
        """
        if (self.link, site) in self.agent.sites:
            self._gate.read.add(origin_only(site))
            return
        allowed = self._own if self._own and self._own.mode == "auto" else self._gate
        allowed.sites.add((self.link, site))
        self._gate.read.add(origin_only(site))
        if url:
            allowed.addresses.add((self.link, urldefrag(url).url))
