"""The tools that a held tab's page offers, and which of them an agent may know of."""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.view import View
from tabwarden.page_tool import Mechanism, PageTool, ToolChanges
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.rules import Policy
from tabwarden.policy.ruling import Ruling, by_rule
from tabwarden.session.events import Tab

_RESTLESS_SECONDS = 10


@dataclass(frozen=True)
class Offer:
    """A tool, and where it is."""

    tool: PageTool
    contract: str
    stamp: int
    document: str
    address: str
    mechanism: Mechanism

    def subjects(self, page_url: str, agent: str) -> list[AccessRequest]:
        """A grant for one tool lapses when its contract changes."""
        main = AccessRequest(
            "commit",
            self.address,
            tool="page_tools",
            action="call",
            role="tool",
            name=self.tool.name,
            destination=self.contract,
            agent=agent,
            claims_to_read=self.tool.read_only,
        )
        return [main, replace(main, url=page_url, incidental=True)]

    def denial(self, policy: Policy, page_url: str, agent: str) -> Ruling | None:
        rules = map(policy.deciding, self.subjects(page_url, agent))
        return next((by_rule(rule) for rule in rules if rule and rule.decision == "deny"), None)

    def for_operator(self, policy: Policy, tab: Tab) -> PageTool:
        """With the rule that hides it from the tab's holder, if one does."""
        denial = self.denial(policy, tab.url, tab.holder or "")
        return self.tool.model_copy(update={"denied_by": denial.by}) if denial else self.tool


@dataclass
class Listing:
    """As the extension last reported it."""

    origin: str = ""
    mechanism: Mechanism = field(default_factory=Mechanism)
    offers: list[Offer] = field(default_factory=list)
    published: object = None
    heard: dict[str, list[Offer]] = field(default_factory=dict)
    """By agent: what it was last told of."""
    unprompted: deque[float] = field(default_factory=lambda: deque(maxlen=2))
    """When the list last changed between calls."""

    @property
    def is_restless(self) -> bool:
        """Whether it keeps changing by itself, so that a change in it proves nothing."""
        times = self.unprompted
        return len(times) == times.maxlen and time.monotonic() - times[0] < _RESTLESS_SECONDS


_listings: WeakKeyDictionary[Mirror, Listing] = WeakKeyDictionary()


def listing_of(mirror: Mirror) -> Listing:
    return _listings.get(mirror) or _listings.setdefault(mirror, Listing())


def open_to(view: View) -> list[Offer]:
    """Those in frames that the agent may see, less those that a rule denies it."""
    if not (offers := listing_of(view.mirror).offers):
        return []
    documents = {frame.document for frame in view.frames}
    present = [offer for offer in offers if offer.document in documents]
    if view.agent.is_operator:
        return present
    policy = view.desk.rulebook.policy
    return [offer for offer in present if not offer.denial(policy, view.page.url, view.agent.name)]


def take_changes(view: View) -> ToolChanges:
    """What came and went since the agent last heard."""
    heard, now = listing_of(view.mirror).heard, open_to(replace(view, frame_id=None))
    before, heard[view.agent.name] = heard.get(view.agent.name, []), now
    return changes_between(before, now)


def changes_between(before: Iterable[Offer], after: Iterable[Offer]) -> ToolChanges:
    was, now = ({offer.tool.key: offer.contract for offer in side} for side in (before, after))
    return ToolChanges(
        added=[name for frame, name in now if (frame, name) not in was],
        removed=[name for frame, name in was if (frame, name) not in now],
        changed=[key[1] for key, contract in now.items() if was.get(key, contract) != contract],
    )
