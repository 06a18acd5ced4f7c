"""An action's target, and the check at dispatch that it still means what it did."""

import asyncio
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, Self

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.context import row_text
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import Identity, identity_of, relocate, what_became_of
from tabwarden.page.labels import PASSING_TIME, gist
from tabwarden.page.nameless import guess_label
from tabwarden.page.panes import Pane, may_be_in_a_record, pane_of
from tabwarden.page.roles import DIALOGS
from tabwarden.page.target_context import context_of
from tabwarden.policy.controls import control_of
from tabwarden.policy.shown_values import ShownValue
from tabwarden.polling import async_attempts
from tabwarden.protocol.commands import AimPointer, RevealAutofill
from tabwarden.protocol.input import ElementAddress, Point
from tabwarden.protocol.page import (
    ContextPart,
    GuardTerms,
    Inspection,
    InspectTarget,
    Submission,
)
from tabwarden.reply import Hit
from tabwarden.text import quote
from tabwarden.tools.act.details import TargetDetails, shown_value_of
from tabwarden.tools.locators import candidates_for

ATTEMPTS = 5
"""A page that redraws on a timer can replace an element between any two looks at it."""
Use = Literal["press", "enter", "other"]
"""What could set off a link or a form: a click or the space bar, the Enter key, or nothing."""
_FADING_SECONDS = 0.8
_GUARDED_WORDS = 40


class Covered(Refused):
    def __init__(self, message: str, cover: Element) -> None:
        super().__init__("covered", message)
        self.cover = cover


@dataclass(frozen=True)
class Actionability:
    """What an action asks of its target."""

    use: Use = "other"
    pointer: bool = True
    """A pointer must be able to reach it."""
    hover: bool = True
    enabled: bool = True
    itself: bool = False
    """The pointer must not land on an item in it, or on one of several controls."""


@dataclass
class ResolvedTarget:
    """An element, tied to what it meant when the action was prepared."""

    view: View
    element: Element
    needs: Actionability
    point: Point | None
    """In the element's own frame, when the agent named a point."""
    identity: Identity
    hit: Hit
    details: TargetDetails
    aimed_at: Point | None = None
    """In the tab's viewport, once the target is ready for input."""
    binds_details: bool = False
    rows_beside: list[int] = field(default_factory=list)
    """Its row and the siblings of that, when it was resolved."""
    watched: list[int] = field(default_factory=list)
    """In a batch: the nodes of the fields that it has set."""
    is_login_withheld: bool = False
    """In its document, once it is ready."""

    @classmethod
    async def of(cls, view: View, element: Element, needs: Actionability, point: Point | None = None) -> Self:
        """Refuses a target that is plainly out of reach. Changes nothing in the page."""
        identity, hit = identity_of(view.page, element), hit_for(view.page, element)
        target = cls(view, element, needs, point, identity, hit, TargetDetails())
        holder = view.page.elements.get(view.page.parents.get(identity.row_id or 0, 0))
        target.rows_beside = holder.child_ids if holder else []
        # A popup that is still fading out is no obstacle.
        async for _ in async_attempts(_FADING_SECONDS, 0.1):
            report = await target._inspect()
            if report.point or not report.cover:
                break
        target._refuse_obstacles(report)
        target.details = target._details_in(report)
        return target

    @property
    def title(self) -> str:
        return f"{title_of(self.hit)} ({self.element.ref})"

    @property
    def address(self) -> ElementAddress:
        return self.view.mirror.address_of(self.element, self.point)

    def element_for(self, node: int | None) -> Element | None:
        """Another element of the same document."""
        return self.view.mirror.element(self.identity.document, node)

    @property
    def form_fields(self) -> set[int]:
        """The ids of its form's fields."""
        controls = (
            self.element_for(entry.node) for entry in (self.details.form.fields if self.details.form else ())
        )
        return {control.id for control in controls if control}

    @property
    def pane_values(self) -> dict[int, ShownValue]:
        """By element: the fields that its card shows beside it."""
        page = self.view.page
        sources = filter(None, map(page.elements.get, self.details.pane.sources))
        return {e.id: shown_value_of(page, e) for e in sources if e.flags & Flag.FIELD}

    def is_same_as(self, now: "ResolvedTarget") -> bool:
        """The same element, or the one that the page has drawn in its place."""
        stand_in = relocate(now.view.page, self.identity)
        return now.element.id in (self.element.id, stand_in and stand_in.id)

    def shows_other_values(self, now: "ResolvedTarget") -> bool:
        """Whether its own value, or a field of its form or its row, has changed."""
        is_edited = self.element.flags & Flag.FIELD and self.element.field_state != now.element.field_state
        return bool(is_edited or self.details.differences(now.details))

    def pane(self, form: Submission | None = None) -> Pane:
        """Only for a control that may change a record. A form with an address says its record itself."""
        page, element = self.view.page, self.view.page.elements.get(self.element.id)
        if (
            not element
            or self.needs.use == "other"
            or element.flags & Flag.FIELD
            or (form and form.has_action)
        ):
            return Pane()
        control = control_of(page, element)
        fields = (self.element_for(entry.node) for entry in (form.fields if form else ()))
        is_change = control.is_telling or control.agrees or may_be_in_a_record(page, element)
        return pane_of(page, element, {field.id for field in fields if field}) if is_change else Pane()

    async def _inspect(self, guard: GuardTerms | None = None) -> Inspection:
        mirror, needs = self.view.mirror, self.needs
        nearby = [mirror.address_of(mirror.page.elements[source]).node for source in self.pane().sources]
        asked = InspectTarget(
            use=needs.use, pointer=needs.pointer, point=self.point, guard=guard, nearby=nearby or None
        )
        return await mirror.ask_about(self.element, asked)

    def _details_in(self, report: Inspection) -> TargetDetails:
        page = self.view.page
        details = TargetDetails(report.href, report.form, report.activated, masked=tuple(report.masked))
        details.pane = self.pane(report.form)
        details.ticking = {element.id for element in map(self.element_for, report.ticking or ()) if element}
        taker = self.element_for(report.activated) if self.needs.use == "press" else None
        if taker and taker.interactive and taker.id != self.element.id:
            details.lands_on = title_of(hit_for(page, taker))
        for entry in report.form.fields if report.form else ():
            if control := self.element_for(entry.node):
                # The label of one radio would misname a group that has no choice.
                is_group = entry.unset and control.role == "radio"
                guessed = "" if entry.name or control.name else guess_label(page, control)
                details.labels[entry.node] = "" if is_group else control.name or guessed
                if control.role in ("checkbox", "switch"):
                    details.checkboxes.add(entry.node)
        if self.needs.use != "other" and self.element.id in page.elements:
            parts = context_of(page, page.elements[self.element.id]).row_parts
            others = (e for part in parts for e in islice(page.walk(part), 500) if e.id != self.element.id)
            details.row_values = [shown_value_of(page, e) for e in others if e.flags & Flag.FIELD and e.value]
        return details

    def _refuse_obstacles(self, report: Inspection) -> None:
        if self.needs.enabled and report.disabled:
            raise Refused(
                "disabled",
                f"{self.title} is disabled. Something else on the page must enable it first. "
                "If you have just typed, press Tab: a page may wait until the field is left.",
            )
        if report.cover and not report.point and self.element.visible:
            raise self._covered(self.identity.document, report.cover)
        if self.needs.enabled and report.inert:
            raise Refused(
                "disabled", f"{self.title} is inert, as things are behind a modal. Close that first."
            )
        if self.needs.itself and (taker := self.element_for(report.taken_by)):
            message = f"The pointer reaches only what is in {self.title}. Name the part that you mean, as:"
            raise Refused("covered", message, self.view.show([taker]))
        if self.needs.pointer and not (report.point or report.untried or self._may_show_on_hover()):
            raise self._hidden()

    def _may_show_on_hover(self) -> bool:
        nearest = islice(self.view.page.ancestors(self.element), 3)
        return not self.element.visible and any(
            up.visible and up.tag not in ("body", "html") for up in nearest
        )

    def out_of_reach(self, document: str | None, cover: int | None) -> Refused:
        return self._covered(document, cover) if document and cover else self._hidden()

    def _hidden(self) -> Refused:
        state = "cannot be scrolled into view" if self.element.visible else "is hidden"
        return Refused("hidden", f"{self.title} {state}. Open the menu, tab or section that holds it first.")

    def _covered(self, document: str, node: int) -> Refused:
        page, cover = self.view.page, self.view.mirror.element(document, node)
        if cover is None:
            return Refused(
                "covered", f"{self.title} is covered by something that has just appeared. Look again."
            )
        if cover.id in page.with_ancestors([self.element.id]):
            return Refused(
                "disabled",
                f"{self.title} takes no pointer input: a modal, a clip or its own style blocks it.",
            )
        cover = next((up for up in (cover, *page.ancestors(cover)) if up.role in DIALOGS), cover)
        [hit] = self.view.show([cover])
        marks = "".join(
            f" {name}={quote(cover.attrs[name], 40)}" for name in ("id", "class") if name in cover.attrs
        )
        message = (
            f"{self.title} is covered by {title_of(hit)} ({cover.ref}{marks}). Close or dismiss that first."
        )
        return Covered(message, cover)

    def _relocate(self) -> None:
        element = relocate(self.view.page, self.identity)
        if element is None:
            raise self._changed(what_became_of(self.view.page, self.identity))
        self.element = element

    def _changed(self, reason: str) -> Refused:
        message = f"Nothing was done to {self.title}, because {reason}. Decide again from what is there now."
        return Refused("changed", message, candidates_for(self.view, self.identity))

    def _context_parts(self) -> list[ContextPart]:
        """All of its context but the box that it is in."""
        page, mirror = self.view.page, self.view.mirror
        context = context_of(page, self.element)

        def part(element: Element, text: str, lies: Literal["beside", "above", "before"]) -> ContextPart:
            words = gist(text).replace("·", " ").split()[:_GUARDED_WORDS]
            return ContextPart(node=mirror.address_of(element).node, words=words, lies=lies)

        return [
            *(part(cell, row_text(page, cell), "beside") for cell in context.row_parts[:-1]),
            *(part(label.element, label.text, "above") for label in context.headers),
            *(part(label.element, label.text, "before") for label in context.headings),
        ]

    async def verify(self, *, details_too: bool, guard: bool = False) -> None:
        """Raises unless the target still means what it did. With `guard`, the page keeps checking."""
        self._relocate()
        row = self.view.page.elements.get(context_of(self.view.page, self.element).row_id or 0)
        row_node = self.view.mirror.address_of(row).node if row else None
        terms = GuardTerms(
            row=row_node,
            context=self._context_parts(),
            details=details_too,
            ignored=PASSING_TIME,
            fields=self.watched,
        )
        now = await self._inspect(terms if guard else None)
        self.is_login_withheld = now.withholds
        if details_too and (changes := self.details.differences(self._details_in(now))):
            raise self._changed("; ".join(changes))
        self._refuse_obstacles(now)

    async def get_ready(self, *, details_too: bool) -> None:
        """Brings the pointer to the target, and then looks once more: hovering can change a page."""
        self.binds_details = details_too
        for _ in range(ATTEMPTS):
            self._relocate()
            aimed_at = self.element.id
            try:
                await (self._aim_and_look() if self.needs.pointer else self._look())
            except Refused as refusal:
                if refusal.reason != "stale":
                    raise
                aimed_at = 0
                await self.view.mirror.sync()
            self._relocate()
            if self.element.id == aimed_at:
                return
        raise self._changed("the page keeps replacing it")

    async def reveal_login(self) -> None:
        """Any input would have Chrome enter it. Done first, the values are checked like all others."""
        mirror = self.view.mirror
        if not await mirror.send(RevealAutofill(document=self.identity.document)):
            if self.details.withheld and self.details.submits:
                problem = "Chrome enters a saved login only at real input, and this tab has no debugger."
                raise Refused("unavailable", f"{problem} Ask the person, or try a new tab.")
            return
        await mirror.sync(sweep=True)
        self._relocate()
        now = self._details_in(await self._inspect())
        # What stands beside the target may be the login itself.
        shown = replace(self.details, pane=now.pane, row_values=now.row_values)
        if self.binds_details and (changes := shown.differences(now)):
            raise self._changed("; ".join(changes))
        self.details = now
        await self.get_ready(details_too=self.binds_details)

    async def _look(self) -> None:
        # The page answers in the order asked, so the sync sees all that the guard started from.
        await asyncio.gather(self.verify(details_too=self.binds_details, guard=True), self.view.mirror.sync())

    async def _aim_and_look(self) -> None:
        """In one round trip: the extension keeps the look back until the pointer has arrived."""
        mirror = self.view.mirror
        aiming = mirror.send(AimPointer(target=self.address, hover=self.needs.hover))
        spot, objection = await asyncio.gather(aiming, self._look(), return_exceptions=True)
        if isinstance(spot, BaseException):
            raise spot
        if not spot.point:
            await mirror.sync()
            self._relocate()
            raise self.out_of_reach(spot.document, spot.cover)
        self.aimed_at = spot.point
        if spot.moved_on:
            await self._look()
        elif objection:
            raise objection
