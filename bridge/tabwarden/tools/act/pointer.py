"""Actions of the mouse: clicks, hovering, dragging and the wheel."""

from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact
from tabwarden.protocol.input import ClickGesture, DragGesture, HoverGesture, ScrollGesture
from tabwarden.protocol.page import PlaceInPage, ScrollPosition
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.driver import InputDriver, bits_of
from tabwarden.tools.act.target import Actionability, ResolvedTarget, context_in_words
from tabwarden.tools.act.twins import Twin, twins_on
from tabwarden.tools.locators import resolve, resolve_point

_PIXELS_PER_TICK = 100
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def wheel_delta(direction: str, ticks: float) -> tuple[float, float]:
    across, down = _DIRECTIONS[direction]
    return across * ticks * _PIXELS_PER_TICK, down * ticks * _PIXELS_PER_TICK


class ClickAction(Action):
    def choose_element(self, named: Element) -> Element:
        select = next((up for up in self.view.page.ancestors(named) if up.tag == "select"), None)
        if select and select.role == "combobox":
            advice = f'Use action "form" on {select.ref}, with the value {quote(named.name)}.'
            raise Refused(
                "invalid", f"The browser draws a dropdown's options, so they cannot be clicked. {advice}"
            )
        return named

    def needs(self, element: Element) -> Actionability:
        return Actionability(use="other" if self.args.action == "rightclick" else "press")

    def facts(self) -> list[Fact]:
        taker = self.target.details.lands_on
        return [*([Fact(label="lands on", text=taker)] if taker else []), *super().facts()]

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        button = "right" if self.args.action == "rightclick" else "left"
        count = 2 if self.args.action == "doubleclick" else 1
        click = ClickGesture(button=button, count=count, modifiers=bits_of(self.args.modifiers))
        settled = await driver.do(self.target, click)
        driver.observation.evidence.delivered = settled.delivery == "delivered"
        return None


class HoverAction(Action):
    base_class = "read"
    actionability = Actionability(hover=False, enabled=False)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        await driver.do(self.target, HoverGesture())
        if self.args.verify and "aria-haspopup" in self.target.element.attrs:
            await driver.wait_for_popup()
        return None


class DragAction(Action):
    # Pressing and releasing on one element is also a click on it.
    actionability = Actionability(use="press")
    destination: ResolvedTarget

    async def prepare(self) -> None:
        args = self.args
        if args.to_ref:
            element, point = await resolve(self.view, args.to_ref), None
        else:
            element, point = await resolve_point(self.view, args.to_x or 0, args.to_y or 0)
        self.destination = await ResolvedTarget.of(self.view, element, Actionability(enabled=False), point)

    @property
    def detail(self) -> str:
        args = self.args
        return f"to {self.destination.title}" + ("" if args.to_ref else f" at {args.to_x:g}, {args.to_y:g}")

    def twins(self) -> list[Twin]:
        return [*super().twins(), *twins_on(self.view.page, self.destination.element, "drag")]

    def facts(self) -> list[Fact]:
        return [
            Fact(label="drop on", text=self.destination.title + context_in_words(self.destination.hit)),
            *super().facts(),
        ]

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        await self.destination.verify(details_too=False)
        mirror = self.view.mirror
        before = await mirror.ask_about(self.target.element, PlaceInPage())
        # A sortable list makes room only once the pointer is past the middle of an item.
        parents = {self.view.page.parents.get(end.element.id) for end in (self.target, self.destination)}
        drag = DragGesture(
            to=self.destination.address,
            modifiers=bits_of(self.args.modifiers),
            overshoot=3 if self.args.to_ref and len(parents) == 1 else 0,
        )
        await driver.do(self.target, drag)
        # A thing dragged about by its style alone has moved, though no content changed.
        element = await driver.look(self.target)
        if element and await mirror.ask_about(element, PlaceInPage()) != before:
            return ReadBack("confirmed")
        return None


class ScrollAction(Action):
    base_class = "read"
    actionability = Actionability(pointer=False, enabled=False)

    @property
    def subject(self) -> str:
        where = "the page" if self.target.element.tag == "html" else self.target.title
        return f"{where} {self.args.direction} {self.args.amount:g} ticks"

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        across, down = wheel_delta(self.args.direction, self.args.amount)
        before = (await driver.do(self.target, ScrollGesture(delta_x=across, delta_y=down))).result
        box = self.target.element_for(before.node) if before else None
        if not (before and box) or driver.observation.interrupted:
            return None
        after = await self.view.mirror.ask_about(box, ScrollPosition())
        if (after.x, after.y) != (before.x, before.y):
            return ReadBack("confirmed")
        driver.observation.evidence.noop_remark = f"It cannot scroll further {self.args.direction}."
        return None
