"""A step's tab, page and targets in the live browser, or what is there instead."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import partial

from tabwarden.calls.view import View
from tabwarden.flows.model import FlowStep, Target, target_in_words
from tabwarden.flows.signs import clear_winner, ranked
from tabwarden.flows.targets import find, hosts_in, namesakes
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for, line_for, title_of
from tabwarden.page.inventory import Frame, Inventory
from tabwarden.page.selectors import chain_of
from tabwarden.protocol.commands import BoxOf
from tabwarden.protocol.page import RevealPoint
from tabwarden.replay.progress import Divergence
from tabwarden.replay.session import Diverged, ReplaySession
from tabwarden.replay.substitutions import Substitutions
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.text import count, quote

_DRAWN = ("canvas", "svg", "video", "img")
_CANDIDATES = 6
_PATIENCE_SECONDS = 3


def frame_for(page: Inventory, target: Target | None, url: str) -> Frame | None:
    """`url` names the frame from which the target's indices count, if that is not the top one."""
    frame = next((frame for frame in page.frames.values() if frame.url == mask_addresses(url)), page.top)
    for host in target.frames if target else ():
        inside = hosts_in(page, frame)
        frame = page.hosted[inside[host.index]] if host.index < len(inside) else None
    return frame


async def alternatives(view: View, target: Target, url: str) -> AsyncIterator[list[Element]]:
    """What each of the target's chains matches, for those that match anything."""
    frame = frame_for(view.page, target, url)
    if frame is None or frame not in view.frames:
        return
    if not target.selectors:
        yield [view.page.elements[frame.root]]
    for chain in target.selectors:
        links = [link for part in chain for link in chain_of(part, plain="css")]
        if found := await view.follow(links, [frame]):
            yield found


async def select(view: View, target: Target, url: str = "") -> list[Element]:
    """The one element that an alternative names, preferring what shows. Several if none is that exact."""
    best: list[Element] = []
    async for found in alternatives(view, target, url):
        shown = [element for element in found if element.visible]
        if len(shown) == 1:
            return shown
        best = best or shown or found
    return best


def _depends_on_the_point(page: Inventory, element: Element) -> bool:
    if element.tag == "canvas" or element.role == "slider" or "usemap" in element.attrs:
        return True
    # The middle of a backdrop or of a card may well be a button that nobody pressed.
    is_container = any(part.interactive and part is not element for part in page.walk(element))
    return is_container and element.tag != "select" if element.tag not in _DRAWN else not element.name


async def point_of(view: View, element: Element, offset: tuple[float, float]) -> tuple[float, float] | None:
    """Where in the tab to press, or None if any point of the element is as good as another."""
    if not element.visible or not _depends_on_the_point(view.page, element):
        return None
    await view.mirror.ask_about(element, RevealPoint(x=offset[0], y=offset[1]))
    left, top, width, height = await view.mirror.send(BoxOf(target=view.mirror.address_of(element)))
    return (left + offset[0], top + offset[1]) if 0 <= offset[0] < width and 0 <= offset[1] < height else None


@dataclass
class StepResolver:
    """Waits for what one step needs, and words the divergence if it never comes."""

    session: ReplaySession
    substitutions: Substitutions
    step: FlowStep
    timeout: int
    remark: str = ""
    _winner: tuple[int, float] | None = None
    """The element that its signs point to, and since when."""

    @property
    def _address(self) -> str:
        """Of the step's page, in this run."""
        return self.substitutions.address(self.step.url)

    async def tab(self, number: int | None) -> int:
        session = self.session
        async for _ in session.attempts(self.timeout):
            tab_id = self._tab_showing(session.own_tabs) if number is None else session.tabs.get(number)
            if tab_id is None and number and session.new_tabs:
                tab_id = session.tabs[number] = self._tab_showing(session.new_tabs) or session.new_tabs[0]
            if tab_id is not None and session.tab(tab_id):
                return tab_id
            if tab_id is not None or number == 0:
                problem = "Its tab has closed." if tab_id else "No step before it opens a page."
                raise Diverged(Divergence(problem=problem))
        found = [f"a tab at {quote(tab.url, 200)}" for tab in map(session.tab, session.own_tabs) if tab]
        expected = [f"a tab at {quote(self._address, 200)}"]
        raise Diverged(Divergence(problem="Its tab never opened.", expected=expected, found=found))

    def _tab_showing(self, tab_ids: list[int]) -> int | None:
        shown = [(tab.id, tab.url) for tab in map(self.session.tab, reversed(tab_ids)) if tab]
        for tab_id in tab_ids:
            if page := self.session.known_page(tab_id):
                shown += [(tab_id, frame.url) for frame in page.frames.values()]
        exact = (tab_id for tab_id, url in shown if url == self._address)
        is_like = partial(self.substitutions.is_same_address, self.step.url)
        alike = (tab_id for tab_id, url in shown if url.startswith("http") and is_like(url))
        return next(exact, None) or next(alike, None)

    def is_the_page(self, view: View) -> bool:
        """A file from elsewhere says only where a tab began, if that."""
        step = self.step
        if not step.url or not (step.expect.effect or (step.target and step.target.role)):
            return True
        addresses = self.session.addresses_of(view)
        is_same = any(self.substitutions.is_same_address(step.url, url, query=False) for url in addresses)
        return is_same and not self.substitutions.has_strayed(view.page.url)

    async def matches(self, view: View, target: Target) -> list[Element]:
        if not target.role:
            return await select(view, target, self._address if self.step.tab is None else "")
        target = self.substitutions.target(target)
        return find(view.page, target, view.restricted) or self._by_signs(view, target)

    def _by_signs(self, view: View, target: Target) -> list[Element]:
        """Only once the same element has won for a while, since the target itself may yet come."""
        if not (winner := clear_winner(view.page, target, view.restricted)):
            self._winner = None
            return []
        words, now = (target_in_words(target), winner.role, winner.name), time.monotonic()
        if not self._winner or self._winner[0] != winner.id:
            self._winner = winner.id, now
        tab = self.session.tab(view.tab_id)
        is_settled = (
            now - self._winner[1] >= min(_PATIENCE_SECONDS, self.timeout / 2000) and tab and not tab.loading
        )
        if not (is_settled or words in self.session.renamed):
            return []
        self.session.renamed.add(words)
        self.remark = f"it is now {title_of(hit_for(view.page, winner))}"
        return [winner]

    def not_there(self, tab_id: int, view: View | None) -> Diverged:
        if opened := self.session.dialog_in(tab_id):
            problem = "A dialog is open that the flow has no answer for."
            found = [f"the {opened.dialog.type} dialog {quote(opened.dialog.message, 200)}"]
            return Diverged(Divergence(problem=problem, found=found))
        tab = self.session.tab(tab_id)
        problem = "The tab is on another page." if view else "The page cannot be read."
        expected = [f"at {quote(self._address, 200)}"] if self.step.url else []
        found = [f"at {quote(tab.url, 200)}" if tab else "a closed tab"]
        is_lost = bool(view and self.step.target)
        return Diverged(Divergence(problem=problem, expected=expected, found=found, is_lost=is_lost))

    def lost(self, view: View, target: Target, matches: list[Element]) -> Diverged:
        page, restricted = view.page, view.restricted
        target = self.substitutions.target(target)
        nearest = matches
        if target.role and not matches:
            shown = (e for e in page.walk() if e.visible and e.id not in restricted)
            likely = [element for score, element in ranked(page, target, restricted) if score > 0]
            nearest = (
                namesakes(page, target, restricted) or likely or [e for e in shown if e.role == target.role]
            )
        hits = [hit_for(page, element) for element in nearest[:_CANDIDATES]]
        ambiguity = f"The target is ambiguous: {count(len(matches), 'element')} fit."
        divergence = Divergence(
            problem=ambiguity if matches else "The target was not found.",
            expected=[target_in_words(target, with_place=True)],
            found=[*map(line_for, hits)] or [f"nothing like it at {quote(page.url, 200)}"],
            candidates=hits,
            is_lost=True,
        )
        return Diverged(divergence)
