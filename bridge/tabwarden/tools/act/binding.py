"""Ties an action to what its target meant when it was planned, and checks that again at dispatch."""

import asyncio
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Self

from tabwarden.browser.connection import Message
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.context import DIALOGS
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import PASSING_TIME, Identity, identity_of, relocate, what_became_of
from tabwarden.reply import Hit
from tabwarden.text import quote
from tabwarden.tools.act.stakes import Stakes
from tabwarden.tools.targets import Point, candidates_for

ATTEMPTS = 5
"""A page that redraws on a timer can replace an element between any two looks at it."""

Use = Literal["press", "enter", "other"]
"""What could set off a link or a form: a click or the space bar, the Enter key, or nothing."""


@dataclass(frozen=True)
class Needs:
    """What an action asks of its target."""

    use: Use = "other"
    pointer: bool = True
    """A pointer must be able to reach it."""
    hover: bool = True
    enabled: bool = True


@dataclass
class Binding:
    view: View
    element: Element
    needs: Needs
    point: Point | None
    """In the element's own frame, when the agent named a point."""
    identity: Identity
    hit: Hit
    stakes: Stakes
    aimed_at: Point | None = None
    """In the tab's viewport, once the target is ready for input."""
    binds_stakes: bool = False

    @classmethod
    async def of(cls, view: View, element: Element, needs: Needs, point: Point | None = None) -> Self:
        """Refuses a target that is plainly out of reach. Changes nothing in the page."""
        identity, hit = identity_of(view.page, element), hit_for(view.page, element)
        binding = cls(view, element, needs, point, identity, hit, Stakes())
        binding.stakes = await binding._inspect()
        binding._refuse_obstacles(binding.stakes)
        return binding

    @property
    def title(self) -> str:
        return f"{title_of(self.hit)} ({self.element.ref})"

    @property
    def address(self) -> Message:
        return self.view.mirror.address(self.element) | {"point": self.point}

    async def _inspect(self, guard: Message | None = None) -> Stakes:
        mirror, page = self.view.mirror, self.view.page
        report = await mirror.ask_about(
            self.element,
            "inspect",
            use=self.needs.use,
            pointer=self.needs.pointer,
            point=self.point,
            guard=guard,
        )
        stakes = Stakes.model_validate(report)
        for field in stakes.form.fields if stakes.form else ():
            control = mirror.element(self.identity.document, field.node)
            field.label = control.name if control else ""
        if self.needs.use != "other" and (row := page.elements.get(self.identity.row_id or 0)):
            fields = (
                e for e in islice(page.walk(row), 500) if e.flags & Flag.FIELD and e.id != self.element.id
            )
            stakes.row_values = [field.value for field in fields if field.value]
        return stakes

    def _refuse_obstacles(self, stakes: Stakes) -> None:
        if self.needs.enabled and stakes.disabled:
            raise Refused(
                "disabled", f"{self.title} is disabled. Something else on the page must enable it first."
            )
        if stakes.cover and not stakes.point and self.element.visible:
            raise self._covered(self.identity.document, stakes.cover)
        if self.needs.enabled and stakes.inert:
            raise Refused(
                "disabled", f"{self.title} is inert, as things are behind a modal. Close that first."
            )
        if self.needs.pointer and not (stakes.point or stakes.untried or self._may_show_on_hover()):
            raise self._hidden()

    def _may_show_on_hover(self) -> bool:
        nearest = islice(self.view.page.ancestors(self.element), 3)
        return not self.element.visible and any(
            up.visible and up.tag not in ("body", "html") for up in nearest
        )

    def _hidden(self) -> Refused:
        state = "cannot be scrolled into view" if self.element.visible else "is hidden"
        return Refused("hidden", f"{self.title} {state}. Open the menu, tab or section that holds it first.")

    def _covered(self, document: str, node: int) -> Refused:
        page, cover = self.view.page, self.view.mirror.element(document, node)
        if cover is None:
            return Refused(
                "covered", f"{self.title} is covered by something that has just appeared. Look again."
            )
        lineage = [cover, *page.ancestors(cover)]
        if cover.id in page.with_ancestors([self.element.id]):
            return Refused(
                "disabled",
                f"{self.title} takes no pointer input: a modal, a clip or its own style blocks it.",
            )
        cover = next((link for link in lineage if link.role in DIALOGS), cover)
        [hit] = self.view.show([cover])
        marks = "".join(
            f" {name}={quote(cover.attrs[name], 40)}" for name in ("id", "class") if name in cover.attrs
        )
        message = (
            f"{self.title} is covered by {title_of(hit)} ({cover.ref}{marks}). Close or dismiss that first."
        )
        return Refused("covered", message)

    def _relocate(self) -> None:
        element = relocate(self.view.page, self.identity)
        if element is None:
            raise self._changed(what_became_of(self.view.page, self.identity))
        self.element = element

    def _changed(self, reason: str) -> Refused:
        message = f"Nothing was done to {self.title}, because {reason}. Decide again from what is there now."
        return Refused("changed", message, candidates_for(self.view, self.identity))

    async def verify(self, *, stakes_too: bool, guard: bool = False) -> None:
        """Raises unless the target still means what it did. With `guard`, the page keeps checking."""
        self._relocate()
        row = self.view.page.elements.get(identity_of(self.view.page, self.element).row_id or 0)
        row_node = self.view.mirror.address(row) if row else None
        terms = {"row": row_node and row_node["node"], "stakes": stakes_too, "ignored": PASSING_TIME}
        now = await self._inspect(terms if guard else None)
        if stakes_too and (changes := self.stakes.differences(now)):
            raise self._changed("; ".join(changes))
        self._refuse_obstacles(now)

    async def get_ready(self, *, stakes_too: bool) -> None:
        """Brings the pointer to the target, and then looks once more: hovering can change a page."""
        self.binds_stakes = stakes_too
        for _ in range(ATTEMPTS):
            self._relocate()
            aimed_at = self.element.id
            try:
                await self._aim()
                # The page answers in the order asked, so the sync sees all that the guard started from.
                await asyncio.gather(self.verify(stakes_too=stakes_too, guard=True), self.view.mirror.sync())
            except Refused as refusal:
                if refusal.reason != "stale":
                    raise
                aimed_at = 0
                await self.view.mirror.sync()
            self._relocate()
            if self.element.id == aimed_at:
                return
        raise self._changed("the page keeps replacing it")

    async def _aim(self) -> None:
        if not self.needs.pointer:
            return
        mirror = self.view.mirror
        spot = await mirror.request("aim", target=self.address, hover=self.needs.hover)
        if not spot.get("point"):
            await mirror.sync()
            self._relocate()
            raise self._covered(spot["document"], spot["cover"]) if spot.get("cover") else self._hidden()
        self.aimed_at = spot["point"]
