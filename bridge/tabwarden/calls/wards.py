"""Keeps the browser's holding and blocking of writes in step with the mode and the policy."""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass

from tabwarden.browser.connection import Message
from tabwarden.browser.tabs import Browser
from tabwarden.calls.agents import Agent
from tabwarden.calls.desk import Desk
from tabwarden.calls.tickets import Ticket, Tickets
from tabwarden.errors import CallError
from tabwarden.session.events import OPERATOR

_REMEMBERED_WRITES = 100


@dataclass(frozen=True)
class Cause:
    """The latest action in a tab. Whatever the page sends from then on is put down to it."""

    step: int
    agent: Agent
    action: str
    site: str
    approved: bool
    """It was allowed as a commit, so what it sends is not asked about again."""


class Wards:
    def __init__(self, browser: Browser, desk: Desk, tickets: Tickets) -> None:
        self._browser, self._desk = browser, desk
        self._sent: Message | None = None
        self.causes: dict[int, Cause] = {}
        self.writes: defaultdict[int, deque[Ticket]] = defaultdict(lambda: deque(maxlen=_REMEMBERED_WRITES))
        """By tab: the held writes that no action's reply has accounted for yet."""
        browser.link.on("up", lambda _: tickets.spawn(self.apply(again=True)))
        browser.link.on("popup", self._pass_on_cause)
        browser.link.on("tabClosed", self._forget_tab)
        desk.rulebook.listeners.append(lambda: tickets.spawn(self.apply()))

    async def apply(self, *, again: bool = False) -> None:
        """Returns once the browser has the settings. One that connects later gets them then."""
        desk, browser = self._desk, self._browser
        own = [
            tab.id for tab in browser.tabs.values() if tab.holder == OPERATOR or browser.is_off_limits(tab.id)
        ]
        wanted = {
            "hold": desk.mode == "writes" or any(rule.is_about_writes for rule in desk.rulebook.policy.rule),
            "block": desk.mode == "read-only" and not browser.paused,
            "exempt": own if desk.mode == "read-only" else [],
        }
        if browser.link.connected.is_set() and (again or wanted != self._sent):
            with suppress(CallError):
                await browser.link.request("setWards", **wanted)
                self._sent = wanted

    def forget_cause(self, tab_id: int) -> None:
        self.causes.pop(tab_id, None)

    def _pass_on_cause(self, event: Message) -> None:
        if cause := self.causes.get(event["openerId"]):
            self.causes[event["tabId"]] = cause

    def _forget_tab(self, event: Message) -> None:
        self.forget_cause(event["tabId"])
        self.writes.pop(event["tabId"], None)
