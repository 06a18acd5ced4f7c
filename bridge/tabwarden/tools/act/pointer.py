"""Actions of the mouse: clicks, hovering and the wheel."""

from tabwarden.errors import Refused
from tabwarden.page.context import text_of
from tabwarden.page.element import Element
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.cards import Fact
from tabwarden.protocol.input import ClickGesture, HoverGesture, ScrolledBox, ScrollGesture
from tabwarden.protocol.page import ScrollableParts, ScrollPosition
from tabwarden.text import quote
from tabwarden.tools.act.action import Action
from tabwarden.tools.act.driver import InputDriver, bits_of
from tabwarden.tools.act.target import Actionability, ResolvedTarget

_PIXELS_PER_TICK = 100
_OFFERED = 5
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
        before = await self._scroll(driver, self.target)
        observation = driver.observation
        if before is None or observation.interrupted:
            return None
        if await self._has_moved(self.target, before):
            return ReadBack("confirmed")
        if await observation.has_changed_page(self.is_effect):
            return None
        has_range = bool(before.max_x if self._is_sideways else before.max_y)
        others = [
            part for part in await self._scrollable_parts() if part != self.target.element_for(before.node)
        ]
        if has_range or len(others) != 1:
            observation.evidence.noop_remark = self._advice(others, has_range=has_range)
            return None
        only = await driver.reach(others[0], self.actionability)
        self.view.show([only.element])
        before = await self._scroll(driver, only)
        if before and not observation.interrupted and await self._has_moved(only, before):
            return ReadBack("confirmed", f"What scrolls there is {only.title}.")
        observation.evidence.noop_remark = f"{only.title} cannot scroll further {self.args.direction}."
        return None

    @property
    def _is_sideways(self) -> bool:
        return self.args.direction in ("left", "right")

    async def _scroll(self, driver: InputDriver, target: ResolvedTarget) -> ScrolledBox | None:
        """Returns the box that was turned, as it stood before."""
        across, down = wheel_delta(self.args.direction, self.args.amount)
        return (await driver.do(target, ScrollGesture(delta_x=across, delta_y=down))).result

    async def _has_moved(self, target: ResolvedTarget, before: ScrolledBox) -> bool:
        box = target.element_for(before.node)
        after = await self.view.mirror.ask_about(box, ScrollPosition()) if box else before
        return (after.x, after.y) != (before.x, before.y)

    async def _scrollable_parts(self) -> list[Element]:
        """For a frame, its page."""
        page = self.view.page
        if self.target.element.id not in page.elements:
            return []
        nodes = await self.view.mirror.ask_about(
            self.target.element, ScrollableParts(sideways=self._is_sideways)
        )
        parts = [part for part in map(self.target.element_for, nodes) if part]
        shown = (page.elements[page.hosted[p.id].root] if p.id in page.hosted else p for p in parts)
        return [part for part in shown if part.id not in self.view.restricted]

    def _advice(self, others: list[Element], *, has_range: bool) -> str:
        stuck = f"It cannot scroll further {self.args.direction}."
        if not others:
            return stuck if has_range else f"{stuck} To scroll a list, give the ref of one of its rows."
        page = self.view.page
        named = (
            f"{hit.ref} {quote(hit.name or text_of(page, part), 40)}"
            for part, hit in zip(others, self.view.show(others[:_OFFERED]), strict=False)
        )
        more = f", and {len(others) - _OFFERED} more" if others[_OFFERED:] else ""
        return f"{stuck} To scroll a part of it, give its ref: {', '.join(named)}{more}."
