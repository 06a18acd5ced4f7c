"""A tab's page as one agent may see it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from tabwarden.browser.mirror import Mirror
from tabwarden.calls.agents import Agent
from tabwarden.calls.desk import Desk
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for
from tabwarden.page.inventory import TOP_FRAME, Frame, Inventory
from tabwarden.page.outline import SMALL_PAGE, Outline, controls_of, outline, vocabulary
from tabwarden.page.selectors import SelectorPart, by_aria, by_text, chain_of
from tabwarden.reply import Hit
from tabwarden.text import count


@dataclass
class View:
    mirror: Mirror
    agent: Agent
    desk: Desk
    frame_id: int | None = None
    """The one frame that the call is about, if it named one."""

    @property
    def page(self) -> Inventory:
        return self.mirror.page

    @property
    def tab_id(self) -> int:
        return self.mirror.tab_id

    @property
    def root(self) -> Element:
        return self.page.elements[self.page.frames[self.frame_id or TOP_FRAME].root]

    @property
    def title(self) -> str:
        parts = self.page.children(self.page.elements[self.page.frames[TOP_FRAME].root])
        return next((e.own_text for part in parts for e in self.page.children(part) if e.tag == "title"), "")

    @property
    def documents(self) -> set[str]:
        return {frame.document for frame in self.page.frames.values()}

    def may_see(self, frame: Frame) -> bool:
        return self.desk.lets_in(self.agent, frame.address)

    @property
    def _closed_frames(self) -> tuple[int, ...]:
        return tuple(frame.id for frame in self.page.frames.values() if not self.may_see(frame))

    @property
    def restricted(self) -> set[int]:
        """The ids of the elements in frames whose sites the agent has not been allowed."""
        return self.page.ids_in_frames(self._closed_frames)

    @property
    def frames(self) -> list[Frame]:
        """Those in which the call may look."""
        restricted = self.restricted
        open_frames = [frame for frame in self.page.frames.values() if frame.root not in restricted]
        return [frame for frame in open_frames if self.frame_id in (None, frame.id)]

    def show(self, elements: Iterable[Element], branch_depth: int = 0) -> list[Hit]:
        """Describes elements to the agent, which binds their refs to what they mean now."""
        hits = []
        for element in elements:
            self.agent.memory.see(self.page, element)
            hits.append(hit_for(self.page, element, branch_depth))
        return hits

    async def select(self, selector: str) -> list[Element]:
        return await self.follow(chain_of(selector), self.frames)

    async def follow(self, chain: list[SelectorPart], frames: list[Frame]) -> list[Element]:
        """What a chain of selectors finds in some frames, in document order."""
        each = await asyncio.gather(*(self._follow_in(frame, chain) for frame in frames))
        found = [element for elements in each for element in elements if element.id in self.page.elements]
        return sorted(found, key=lambda element: self.page.positions[element.id]) if found[1:] else found

    async def _follow_in(self, frame: Frame, chain: list[SelectorPart]) -> list[Element]:
        found = [self.page.elements[frame.root]]
        for depth, (kind, source) in enumerate(chain):
            if search := {"aria": by_aria, "text": by_text}.get(kind):
                found = [element for scope in found for element in search(self.page, scope, source)]
            elif found:
                within = [self.mirror.address(scope)["node"] for scope in found] if depth else None
                found = await self.mirror.ask_for_elements(
                    [frame], "matching", kind=kind, selector=source, within=within
                )
            found = list({element.id: element for element in found}.values())
        return found

    async def in_view(self, *, controls_only: bool = False) -> list[Element]:
        found = await self.mirror.ask_for_elements(self.frames, "inView", controls_only=controls_only)
        if len(self.page.frames) == 1 or self.frame_id:
            return found
        ids = {element.id for element in found}
        hosted = self.page.hosted
        return [e for e in found if all(up.id in ids for up in self.page.ancestors(e) if up.id in hosted)]

    async def overview(self, budget: int, *, with_vocabulary: bool) -> str:
        page = self.page
        in_view = None
        if len(controls_of(page, self.restricted)) > SMALL_PAGE:
            in_view = frozenset(element.id for element in await self.in_view(controls_only=True))
        purpose = ("overview", self._closed_frames, in_view, budget, with_vocabulary)
        drawn = page.derived(purpose, lambda: self._draw(in_view, budget, with_vocabulary))
        for element in drawn.shown:
            self.agent.memory.see(page, element)
        return "\n".join(drawn.lines)

    def _draw(self, in_view: frozenset[int] | None, budget: int, with_vocabulary: bool) -> Outline:
        restricted = self.restricted
        listed = everything = controls_of(self.page, restricted)
        heading = f"{count(len(self.page), 'element')}, {count(len(everything), 'control')}"
        if in_view is not None:
            listed = [control for control in everything if control.id in in_view]
            heading += "; those in view are listed"
        if with_vocabulary:
            heading += f"\n{vocabulary(self.page, restricted)}"
        room = budget - len(heading)
        drawn = outline(self.page, listed, len(everything), restricted, room, main_only=not with_vocabulary)
        return Outline([heading, *drawn.lines], drawn.shown)
