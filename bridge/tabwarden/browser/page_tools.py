"""The WebMCP tools that an attached tab's page offers, as the extension last reported them."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from tabwarden.json_values import LIGHT, weight
from tabwarden.page_tool import Mechanism, PageTool, ToolChanges
from tabwarden.policy.access_requests import PAGE_TOOL_ROLE, AccessRequest
from tabwarden.policy.rules import Policy
from tabwarden.policy.ruling import Ruling, by_rule
from tabwarden.protocol.events import FrameTools, ToolsReported
from tabwarden.session.events import Tab
from tabwarden.webmcp.declarations import page_tool

_RESTLESS_SECONDS = 10


@dataclass(frozen=True)
class ToolOffer:
    """A tool, and where it is."""

    tool: PageTool
    contract: str
    stamp: int
    document: str
    address: str
    mechanism: Mechanism

    def requests(self, page_url: str, agent: str) -> list[AccessRequest]:
        """A grant for one tool lapses when its contract changes."""
        main = AccessRequest(
            "commit",
            self.address,
            tool="page_tools",
            action="call",
            role=PAGE_TOOL_ROLE,
            name=self.tool.name,
            destination=self.contract,
            agent=agent,
            claims_to_read=self.tool.read_only,
        )
        return [main, replace(main, url=page_url, incidental=True)]

    def denial(self, policy: Policy, page_url: str, agent: str) -> Ruling | None:
        rules = map(policy.deciding, self.requests(page_url, agent))
        return next((by_rule(rule) for rule in rules if rule and rule.decision == "deny"), None)

    def for_operator(self, policy: Policy, tab: Tab) -> PageTool:
        """With the rule that hides it from the tab's holder, if one does."""
        denial = self.denial(policy, tab.url, tab.holder or "")
        return self.tool.model_copy(update={"denied_by": str(denial.by)}) if denial else self.tool


@dataclass
class ToolListing:
    origin: str = ""
    mechanism: Mechanism = field(default_factory=Mechanism)
    offers: list[ToolOffer] = field(default_factory=list)
    published: object = None
    heard: dict[str, list[ToolOffer]] = field(default_factory=dict)
    """By agent: what it was last told of."""
    navigating: int | None = None
    """The step that is loading the page, which is no action and so no cause."""
    _unprompted: deque[float] = field(default_factory=lambda: deque(maxlen=2))
    """When the list last changed between calls."""

    @contextmanager
    def put_down_to(self, step_id: int) -> Iterator[None]:
        self.navigating = step_id
        try:
            yield
        finally:
            self.navigating = None

    def update(self, report: ToolsReported, *, prompted: bool) -> None:
        before, self.origin, self.offers = self.offers, report.origin, list(_offers_in(report.frames))
        self.mechanism = self.offers[0].mechanism if self.offers else report.mechanism
        if not prompted and changes_between(before, self.offers):
            self._unprompted.append(time.monotonic())

    @property
    def is_restless(self) -> bool:
        """Whether it keeps changing by itself, so that a change in it proves nothing."""
        times = self._unprompted
        return len(times) == times.maxlen and time.monotonic() - times[0] < _RESTLESS_SECONDS


def _offers_in(frames: list[FrameTools]) -> Iterator[ToolOffer]:
    room = LIGHT
    for frame in frames:
        address = frame.url if frame.url.startswith(("http", "file:")) else frame.origin
        for declaration in frame.tools:
            cost = weight(declaration.schema_text or "")
            tool = page_tool(declaration, frame.frame_id, frame.origin, examine=cost <= room)
            room -= cost if cost <= room else 0
            yield ToolOffer(tool, tool.contract, declaration.stamp, frame.document, address, frame.mechanism)


def changes_between(before: Iterable[ToolOffer], after: Iterable[ToolOffer]) -> ToolChanges:
    was, now = ({offer.tool.key: offer.contract for offer in side} for side in (before, after))
    return ToolChanges(
        added=[name for frame, name in now if (frame, name) not in was],
        removed=[name for frame, name in was if (frame, name) not in now],
        changed=[key[1] for key, contract in now.items() if was.get(key, contract) != contract],
    )
