"""Takes in the extension's lists of page tools, and passes them on to the recording and the consoles."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from tabwarden.browser.connection import Message
from tabwarden.browser.mirror import Mirror
from tabwarden.browser.tabs import Browser
from tabwarden.calls.offers import Offer, changes_between, listing_of
from tabwarden.calls.rulebook import Rulebook
from tabwarden.calls.wards import Wards
from tabwarden.json_values import LIGHT, weight
from tabwarden.page_tool import Mechanism
from tabwarden.protocol.events import ToolDeclaration
from tabwarden.session.events import ToolsListed
from tabwarden.session.recorder import Recorder
from tabwarden.webmcp.declarations import page_tool


class OfferFeed:
    def __init__(self, browser: Browser, rulebook: Rulebook, wards: Wards, recorder: Recorder) -> None:
        self._browser, self._rulebook, self._wards, self._recorder = browser, rulebook, wards, recorder
        self._navigating: dict[int, int] = {}
        browser.link.on("tools", self._listed)
        rulebook.listeners.append(self._publish_all)

    @contextmanager
    def navigating(self, tab_id: int, step: int) -> Iterator[None]:
        """Puts the tab's changes down to a step that is no action."""
        self._navigating[tab_id] = step
        try:
            yield
        finally:
            self._navigating.pop(tab_id, None)

    def _listed(self, event: Message) -> None:
        if not (mirror := self._browser.mirrors.get(event["tabId"])):
            return
        listing = listing_of(mirror)
        before, listing.origin = listing.offers, event["origin"]
        try:
            listing.offers = list(_offers_in(event["frames"]))
            listing.mechanism = Mechanism.model_validate(event["mechanism"])
        except (ValidationError, KeyError, TypeError):
            listing.offers, listing.mechanism = [], Mechanism(kind="polyfill", problem="it made no sense")
        if listing.offers:
            listing.mechanism = listing.offers[0].mechanism
        cause = self._wards.causes.get(mirror.tab_id) if event["acting"] else None
        step = self._navigating.get(mirror.tab_id) or (cause.step if cause else None)
        if step is None and changes_between(before, listing.offers):
            listing.unprompted.append(time.monotonic())
        self._publish(mirror, step)

    def _publish_all(self) -> None:
        for mirror in self._browser.mirrors.values():
            if listing_of(mirror).offers:
                self._publish(mirror, None)

    def _publish(self, mirror: Mirror, step: int | None) -> None:
        listing, tab = listing_of(mirror), self._browser.tab(mirror.tab_id)
        tools = [offer.for_operator(self._rulebook.policy, tab) for offer in listing.offers]
        if listing.published != (current := (listing.origin, listing.mechanism, tools)):
            listing.published = current
            self._recorder.emit(
                ToolsListed(
                    tab_id=tab.id, origin=listing.origin, mechanism=listing.mechanism, tools=tools, step=step
                )
            )


def _offers_in(frames: list[Message]) -> Iterator[Offer]:
    room = LIGHT
    for frame in frames:
        mechanism = Mechanism.model_validate(frame["mechanism"])
        address = frame["url"] if frame["url"].startswith(("http", "file:")) else frame["origin"]
        for declaration in map(ToolDeclaration.model_validate, frame["tools"]):
            cost = weight(declaration.schema_text or "")
            tool = page_tool(declaration, frame["frameId"], frame["origin"], examine=cost <= room)
            room -= cost if cost <= room else 0
            yield Offer(tool, tool.contract, declaration.stamp, frame["document"], address, mechanism)
