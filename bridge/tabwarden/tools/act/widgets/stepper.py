"""Brings a slider or a spinbutton to a value as a person would: by its keys, or by the buttons beside it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tabwarden.errors import Refused
from tabwarden.page.context import text_of
from tabwarden.page.element import Element, Flag
from tabwarden.page.formatting import number_in
from tabwarden.page.widgets import box_of, markup_words, parts_of
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import ResolvedTarget
from tabwarden.tools.act.widgets.base import WidgetAction

Measure = Callable[[Element], float | None]
_Pair = tuple[str | Element, str | Element]
"""What lowers the value and what raises it: two keys, or two buttons."""

_LOWERS = re.compile(r"decre|minus|lower|less|fewer|(?<![a-z])down|previous|^[-−–▼]\s", re.IGNORECASE)
_RAISES = re.compile(r"incre|plus|raise|more|(?<![a-z])(?:up|add)(?![a-z])|next|^[+▲]\s", re.IGNORECASE)
_PAGE_KEYS = ("PageDown", "PageUp")
_FAR = 30
"""In steps. From so far off the page keys are worth trying."""
_MAX_PRESSES = 150
_MAX_ROUNDS = 40


def number_of(element: Element) -> float | None:
    held = number_in(element.value)
    return number_in(element.attrs.get("aria-valuenow")) if held is None and element.value else held


def is_same(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-9)


@dataclass
class Stepper:
    action: WidgetAction
    driver: InputDriver
    target: ResolvedTarget
    measure: Measure = number_of
    stops: list[float] = field(default_factory=list)
    """Where it did not get there: the value that it stuck at, or the two that it stepped between."""
    _pair: _Pair | None = None

    @property
    def element(self) -> Element:
        element = self.action.present(self.target)
        if element is None or self.driver.observation.interrupted:
            raise Refused("stale", f"{self.target.title} went away before it was set.")
        return element

    @property
    def value(self) -> float | None:
        return self.measure(self.element)

    @property
    def has_moved(self) -> bool:
        return self._pair is not None

    def _pairs(self) -> list[_Pair]:
        element, page = self.element, self.action.page
        if element.role == "slider":
            return [("ArrowDown", "ArrowUp"), ("ArrowLeft", "ArrowRight")]
        buttons = [e for e in parts_of(page, box_of(page, element)) if e.interactive and e is not element]
        lower, higher = (
            [e for e in buttons if words.search(f"{text_of(page, e)} {markup_words(e)}")]
            for words in (_LOWERS, _RAISES)
        )
        keys: list[_Pair] = [("ArrowDown", "ArrowUp")] if element.flags & Flag.FOCUSABLE else []
        return keys + ([(lower[0], higher[0])] if len(lower) == len(higher) == 1 and lower != higher else [])

    async def _use(self, means: str | Element, times: int = 1) -> bool:
        """Returns whether that changed the value."""
        before = self.element.spoken_value, self.value

        def has_changed() -> bool:
            return (self.element.spoken_value, self.value) != before

        if isinstance(means, str):
            await self.action.press_key(self.driver, self.element, means, times)
        else:
            for _ in range(times):
                if (button := self.action.page.elements.get(means.id)) and not button.flags & Flag.DISABLED:
                    await self.action.click_part(self.driver, button)
        if not has_changed():
            await self.driver.wait_until(has_changed)
        return has_changed()

    async def step(self, *, up: bool) -> bool:
        """One step. The first finds out what moves it, and may go the wrong way."""
        if self._pair:
            return await self._use(self._pair[up])
        before, pairs = self.value, self._pairs()
        # At one end of a slider that runs backwards, only the opposite key does anything.
        for pair in [*pairs, *((p[1], p[0]) for p in pairs if self.element.role == "slider")]:
            if await self._use(pair[up]):
                now = self.value
                is_backwards = before is not None and now is not None and (now > before) != up
                self._pair = (pair[1], pair[0]) if is_backwards and self.element.role == "slider" else pair
                return True
        return False

    async def go_to(self, wanted: float) -> bool:
        """Each press shows the size of a step, and so how many more are needed."""
        size, leap = math.inf, None
        for _ in range(_MAX_ROUNDS):
            if is_same(before := self.value, wanted):
                return True
            up, distance = before is None or wanted > before, abs(wanted - (before or 0))
            presses = 1 if before is None else min(max(int(distance / size + 1e-6), 1), _MAX_PRESSES)
            if (
                presses > _FAR
                and self._pair == ("ArrowDown", "ArrowUp")
                and (leap is None or size < leap <= distance)
            ):
                leaps = min(int(distance / leap), _MAX_PRESSES) if leap else 1
                await self._use(_PAGE_KEYS[up], leaps)
                moved = ((self.value or 0) - (before or 0)) / leaps
                leap = max(moved if up else -moved, 0)
                continue
            has_moved = await (self._use(self._pair[up], presses) if self._pair else self.step(up=up))
            if not has_moved or (now := self.value) is None:
                break
            if before is None or now == before:
                continue
            if presses == 1 and not is_same(now, wanted) and (now > wanted) == up and (now > before) == up:
                self.stops = sorted([before, now])
                return False
            size = abs(now - before) / presses
        self.stops = [] if self.value is None else [self.value]
        return is_same(self.value, wanted)
