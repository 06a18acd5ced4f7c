"""An action's target: what using it would set off, and the check at dispatch that it still means that."""

import asyncio
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Self

from pydantic import Field

from tabwarden.browser.connection import Message
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.model import Model
from tabwarden.page.context import DIALOGS
from tabwarden.page.element import Element, Flag
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import PASSING_TIME, Identity, identity_of, relocate, what_became_of
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Fact
from tabwarden.reply import Hit
from tabwarden.text import quote
from tabwarden.tools.locators import Point, candidates_for

ATTEMPTS = 5
"""A page that redraws on a timer can replace an element between any two looks at it."""
Use = Literal["press", "enter", "other"]
"""What could set off a link or a form: a click or the space bar, the Enter key, or nothing."""

# These say nothing about what a form does, and some sites renew them every few seconds.
_TOKEN = re.compile(r"csrf|xsrf|authenticity_token|^_token$|requestverificationtoken|nonce$", re.IGNORECASE)


class FormField(Model):
    node: int
    name: str
    value: str
    hidden: bool = False
    shown: str | None = None
    """For a select, the labels of its chosen options."""
    revision: int = 0
    """Stands in for a password's value when comparing."""
    label: str = ""

    @property
    def title(self) -> str:
        return self.label.rstrip(":* ") or self.name or "unnamed field"

    def reads(self) -> str:
        differs = self.shown and self.shown != self.value
        value = f"{quote(self.shown or '', None)} ({self.value})" if differs else quote(self.value, None)
        return f"{value} (hidden)" if self.hidden else value


class TargetForm(Model):
    method: str
    action: str
    submits: bool
    """False for an element that is merely in the form."""
    searches: bool = False
    """It is a search form, whose submission only reads."""
    submitter: int | None = None
    fields: list[FormField]

    @property
    def telling(self) -> list[FormField]:
        return [field for field in self.fields if not (field.hidden and _TOKEN.search(field.name))]

    @property
    def requests(self) -> list[AccessRequest]:
        """What submitting it sets off, for the rules to see."""
        visit = AccessRequest("visit", self.action, incidental=True)
        write = AccessRequest("write", self.action, method=self.method, incidental=True)
        return [visit, write] if self.method == "POST" else [visit]


class TargetDetails(Model):
    """What using an element would set off, as its page reports it, and how that reads on a card."""

    href: str | None = None
    form: TargetForm | None = None
    point: dict[str, float] | None = None
    cover: int | None = None
    untried: bool = False
    """Nobody has looked yet whether a pointer can reach it."""
    disabled: bool = False
    inert: bool = False
    activated: int | None = None
    """The node that would really take a click."""
    row_values: list[str] = Field(default_factory=list)

    @property
    def submits(self) -> bool:
        return bool(self.form and self.form.submits)

    @property
    def commits(self) -> bool:
        return bool(
            self.form and self.form.submits and not (self.form.searches and self.form.method == "GET")
        )

    def facts(self, set_earlier: Collection[int] = ()) -> list[Fact]:
        facts = [Fact(label="link to", text=self.href)] if self.href else []
        if form := self.form:
            facts.append(
                Fact(
                    label="submits" if form.submits else "in a form for", text=f"{form.method} {form.action}"
                )
            )
            kept = [field for field in form.telling if field.node not in set_earlier]
            filled = [field for field in kept if field.value]
            # A page chooses its labels, so they are quoted where they could pass for ours.
            facts += [Fact(label="with", text=f"{quote(f.title, 60)} = {f.reads()}") for f in filled]
            if coming := [quote(field.title, 30) for field in form.telling if field.node in set_earlier]:
                facts.append(Fact(label="with", text=f"{', '.join(coming)} as set above"))
            if empty := [quote(field.title, 30) for field in kept if not field.value and not field.hidden]:
                facts.append(Fact(label="left empty", text=", ".join(empty)))
        elif self.row_values:
            facts.append(
                Fact(label="the row's fields", text=", ".join(quote(v, None) for v in self.row_values))
            )
        return facts

    def differences(self, now: "TargetDetails", own_nodes: Collection[int] = ()) -> list[str]:
        """`own_nodes` are fields that the same batch has set, as its card said it would."""
        changes = []
        if self.href != now.href:
            changes.append(
                f"its link changed from {quote(self.href or '', 200)} to {quote(now.href or '', 200)}"
            )
        before, after = _destination(self.form), _destination(now.form)
        if before != after:
            changes.append(f"its form changed from {quote(before, 200)} to {quote(after, 200)}")
        was, is_now = _values(self.form, own_nodes), _values(now.form, own_nodes)
        for name in dict.fromkeys([*was, *is_now]):
            if was.get(name) != is_now.get(name):
                old, new = (", ".join(value for value, _ in side.get(name, [])) for side in (was, is_now))
                changes.append(f"the form's {quote(name)} changed from {quote(old)} to {quote(new)}")
        if self.row_values != now.row_values and not own_nodes and not self.form:
            old, new = ", ".join(self.row_values), ", ".join(now.row_values)
            changes.append(f"its row's fields changed from {quote(old)} to {quote(new)}")
        return changes


def _destination(form: TargetForm | None) -> str:
    if form is None:
        return "none"
    return f"{'' if form.submits else 'not submitting '}{form.method} {form.action.partition('#')[0]}"


def _values(form: TargetForm | None, own_nodes: Collection[int]) -> dict[str, list[tuple[str, int]]]:
    values: dict[str, list[tuple[str, int]]] = {}
    for field in form.telling if form else ():
        if field.node not in own_nodes:
            values.setdefault(field.name or field.title, []).append((field.value, field.revision))
    return values


@dataclass(frozen=True)
class Actionability:
    """What an action asks of its target."""

    use: Use = "other"
    pointer: bool = True
    """A pointer must be able to reach it."""
    hover: bool = True
    enabled: bool = True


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

    @classmethod
    async def of(cls, view: View, element: Element, needs: Actionability, point: Point | None = None) -> Self:
        """Refuses a target that is plainly out of reach. Changes nothing in the page."""
        identity, hit = identity_of(view.page, element), hit_for(view.page, element)
        target = cls(view, element, needs, point, identity, hit, TargetDetails())
        target.details = await target._inspect()
        target._refuse_obstacles(target.details)
        return target

    @property
    def title(self) -> str:
        return f"{title_of(self.hit)} ({self.element.ref})"

    @property
    def address(self) -> Message:
        return self.view.mirror.address(self.element) | {"point": self.point}

    async def _inspect(self, guard: Message | None = None) -> TargetDetails:
        mirror, page = self.view.mirror, self.view.page
        report = await mirror.ask_about(
            self.element,
            "inspect",
            use=self.needs.use,
            pointer=self.needs.pointer,
            point=self.point,
            guard=guard,
        )
        details = TargetDetails.model_validate(report)
        for field in details.form.fields if details.form else ():
            control = mirror.element(self.identity.document, field.node)
            field.label = control.name if control else ""
        if self.needs.use != "other" and (row := page.elements.get(self.identity.row_id or 0)):
            fields = (
                e for e in islice(page.walk(row), 500) if e.flags & Flag.FIELD and e.id != self.element.id
            )
            details.row_values = [field.value for field in fields if field.value]
        return details

    def _refuse_obstacles(self, details: TargetDetails) -> None:
        if self.needs.enabled and details.disabled:
            raise Refused(
                "disabled", f"{self.title} is disabled. Something else on the page must enable it first."
            )
        if details.cover and not details.point and self.element.visible:
            raise self._covered(self.identity.document, details.cover)
        if self.needs.enabled and details.inert:
            raise Refused(
                "disabled", f"{self.title} is inert, as things are behind a modal. Close that first."
            )
        if self.needs.pointer and not (details.point or details.untried or self._may_show_on_hover()):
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

    async def verify(self, *, details_too: bool, guard: bool = False) -> None:
        """Raises unless the target still means what it did. With `guard`, the page keeps checking."""
        self._relocate()
        row = self.view.page.elements.get(identity_of(self.view.page, self.element).row_id or 0)
        row_node = self.view.mirror.address(row) if row else None
        terms = {"row": row_node and row_node["node"], "stakes": details_too, "ignored": PASSING_TIME}
        now = await self._inspect(terms if guard else None)
        if details_too and (changes := self.details.differences(now)):
            raise self._changed("; ".join(changes))
        self._refuse_obstacles(now)

    async def get_ready(self, *, details_too: bool) -> None:
        """Brings the pointer to the target, and then looks once more: hovering can change a page."""
        self.binds_details = details_too
        for _ in range(ATTEMPTS):
            self._relocate()
            aimed_at = self.element.id
            try:
                await self._aim()
                # The page answers in the order asked, so the sync sees all that the guard started from.
                await asyncio.gather(
                    self.verify(details_too=details_too, guard=True), self.view.mirror.sync()
                )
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
