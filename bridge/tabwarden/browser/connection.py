"""The links to all profiles as one: a command goes to its tab's own, and events come from any."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from tabwarden.browser.link import Link
from tabwarden.errors import Refused
from tabwarden.protocol.events import Connected, Disconnected, Greeting
from tabwarden.protocol.messages import LinkEvent, R, TabCommand
from tabwarden.text import fold, quote, squeeze

MAX_PROFILES = 20

E = TypeVar("E", bound=LinkEvent)

log = logging.getLogger(__name__)


class Connection:
    def __init__(self) -> None:
        self.links = [Link(0, self.announce)]
        """Every one of this session. The first waits for whichever profile comes first."""
        self.connected = asyncio.Event()
        """Set while any is up."""
        self._handlers: defaultdict[type[LinkEvent], list[Callable[[Any], object]]] = defaultdict(list)
        self.on(Connected, lambda _: self.connected.set())
        self.on(Disconnected, lambda _: None if self.linked else self.connected.clear())

    def on(self, kind: type[E], handler: Callable[[E], object]) -> None:
        self._handlers[kind].append(handler)

    def announce(self, event: LinkEvent) -> None:
        for handler in self._handlers.get(type(event), ()):
            try:
                handler(event)
            except Exception:
                log.exception("The browser's %s event could not be handled", type(event).__name__)

    @property
    def linked(self) -> list[Link]:
        return [link for link in self.links if link.is_up]

    @property
    def has_several(self) -> bool:
        """It stays true once a second profile has come, so that none is ever taken for the other."""
        return len(self.links) > 1

    @property
    def first(self) -> Link:
        """For what has no tab, and no agent that has a profile."""
        return next(iter(self.linked), self.links[0])

    def link_of(self, chrome_id: int) -> Link:
        return next((link for link in self.links if link.owns(chrome_id)), self.links[0])

    def shown_profile(self, link: Link) -> str | None:
        """A single profile needs no mention."""
        return link.profile if self.has_several else None

    def _namesake(self, profile: str) -> Link | None:
        return next((link for link in self.links if fold(link.profile) == fold(squeeze(profile))), None)

    def named(self, profile: str) -> Link:
        if (link := self._namesake(profile)) and link.run:
            return link
        names = ", ".join(quote(link.profile) for link in self.linked) or "none"
        raise Refused("not_found", f"There is no profile {quote(profile)}. Those linked are: {names}.")

    def admit(self, greeting: Greeting) -> Link | str:
        """The link for an extension that has come, or why it is turned away, in under 124 bytes."""
        returning = next((link for link in self.links if link.run == greeting.run), None)
        namesake, first = self._namesake(greeting.profile), self.links[0]
        if namesake and namesake is not returning and (namesake.is_up or returning):
            return "Another profile in this session has this name. Give this one another, below."
        if link := returning or namesake:
            return link
        # A person with one browser has named nothing, and may well add the extension anew.
        is_replacement = not (self.has_several or first.is_up or first.is_named or greeting.is_named)
        if not first.run or is_replacement:
            return first
        if len(self.links) >= MAX_PROFILES:
            return f"A session may have {MAX_PROFILES} profiles. Restart the bridge."
        self.links.append(Link(len(self.links), self.announce))
        return self.links[-1]

    async def post(self, command: TabCommand[None]) -> None:
        await self.link_of(command.tab_id).post(command)

    async def send(self, command: TabCommand[R]) -> R:
        return await self.link_of(command.tab_id).send(command)
