"""Actions of the mouse: clicks, hovering and the wheel."""

from tabwarden.errors import Refused
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact
from tabwarden.protocol.input import ClickGesture, HoverGesture, ScrollGesture
from tabwarden.protocol.page import ScrollPosition
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.driver import InputDriver, bits_of
from tabwarden.tools.act.target import Actionability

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
        return Actionability(use="other" if self.args.action == "rightclick" else "press", itself=True)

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
