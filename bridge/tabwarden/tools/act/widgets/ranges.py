"""Sliders with one thumb or several, and spinbuttons."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tabwarden.errors import Refused
from tabwarden.page.element import Element, Flag
from tabwarden.page.formatting import number_in
from tabwarden.page.inventory import Inventory
from tabwarden.page.options import key_of
from tabwarden.page.verdict import ReadBack
from tabwarden.page.widgets import parts_of
from tabwarden.protocol.input import SetValueGesture
from tabwarden.reply import Change
from tabwarden.text import quote
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.keyboard import TypeAction
from tabwarden.tools.act.target import ResolvedTarget
from tabwarden.tools.act.twins import Twin, filling
from tabwarden.tools.act.widgets.base import KEYS_ONLY, WidgetAction, listed, refuse_if_read_only
from tabwarden.tools.act.widgets.native import checked_value, type_of
from tabwarden.tools.act.widgets.stepper import Measure, Stepper, is_same, number_of

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_MAX_WORDED_STEPS = 100


def thumbs_in(page: Inventory, box: Element) -> list[Element]:
    return [part for part in parts_of(page, box) if part.role == "slider"]


def _spoken_number(element: Element) -> float | None:
    found = _NUMBER.search(element.spoken_value or "")
    return number_in(found[0]) if found else None


def _written(number: float) -> str:
    return f"{number:.15g}"


def require_within(title: str, element: Element, number: float | None) -> float:
    low, high = (number_in(element.attrs.get(f"aria-value{end}")) for end in ("min", "max"))
    if number is None or (low is not None and number < low) or (high is not None and number > high):
        ends = (("from", low), ("up to" if low is None else "to", high))
        span = "".join(f" {word} {_written(end)}" for word, end in ends if end is not None)
        raise Refused("invalid", f"{title} takes a number{span}.")
    return number


@dataclass
class _Goal:
    """What one thumb is to be: a number, or else the words that it says there."""

    target: ResolvedTarget
    given: str
    number: float | None = None
    measure: Measure = number_of

    def is_met(self, element: Element) -> bool:
        if self.number is not None:
            return is_same(self.measure(element), self.number)
        said = element.spoken_value or ""
        return key_of(self.given) in (key_of(said), key_of(said.partition(", ")[0]))


def _shortfall(stepper: Stepper, given: str) -> str:
    title, stops = stepper.target.title, [_written(stop) for stop in stepper.stops]
    if not stepper.has_moved:
        advice = "Try dragging it." if stepper.target.element.role == "slider" else "Look for its buttons."
        return f"{title} did not move towards {quote(given)} by its keys. {advice}"
    if len(stops) == 2:
        return f"{title} cannot be {quote(given)}. The nearest that it can be are {' and '.join(stops)}."
    return f"{title} cannot be {quote(given)}. It goes no further than {''.join(stops) or 'that'}."


class SteppedAction(WidgetAction):
    """Sets thumbs or segments in turn, and puts all of them back if one cannot be set."""

    actionability = KEYS_ONLY
    _is_back = False

    def is_effect(self, change: Change) -> bool:
        """With its value put back, what is left is the look of having been used."""
        return not (self._is_back and (change.field or "").startswith("@"))

    async def put_back(self, starts: list[tuple[Stepper, float | None]]) -> None:
        for stepper, start in reversed(starts):
            stepper.measure = number_of
            if start is not None:
                await self.move(stepper, start)
        self._is_back = all(is_same(stepper.value, start) for stepper, start in starts)

    async def move(self, stepper: Stepper, number: float) -> bool:
        element, driver = stepper.element, stepper.driver
        if (
            type_of(element) == "range"
            and stepper.measure is number_of
            and not is_same(stepper.value, number)
        ):
            await driver.do(await driver.reach(element, KEYS_ONLY), SetValueGesture(value=_written(number)))
            await driver.look(self.target)
            await driver.wait_until(lambda: is_same(stepper.value, number))
        return await stepper.go_to(number)


class SliderAction(SteppedAction):
    """Its target is a thumb, a spinbutton that takes no typing, or the box of several thumbs."""

    _goals: list[_Goal]

    async def prepare(self) -> None:
        control = self.target.element
        await self.surface_of(control)
        thumbs = [control] if control.flags & Flag.FIELD else thumbs_in(self.page, control)
        if len(thumbs) != len(self.wanted):
            raise Refused(
                "invalid", f"{self.target.title} has {len(thumbs)} thumbs. Give a list with a value for each."
            )
        self._goals = [
            await self._goal_for(thumb, given.strip())
            for thumb, given in zip(thumbs, self.wanted, strict=True)
        ]
        now = [number_of(thumb) for thumb in thumbs]
        numbers = [goal.number for goal in self._goals if goal.number is not None]
        if (
            len(thumbs) == 2
            and None not in now
            and numbers != sorted(numbers)
            and now == sorted(now, key=lambda n: n or 0)
        ):
            raise Refused("invalid", f"The thumbs of {self.target.title} cannot cross. Give the lower first.")

    async def _goal_for(self, thumb: Element, given: str) -> _Goal:
        if thumb.tag != "input" or thumb.role == "slider":
            refuse_if_read_only(thumb)
        if thumb.role == "slider" and not thumb.flags & (Flag.FOCUSABLE | Flag.DISABLED):
            raise Refused("invalid", f'{thumb.ref} takes no keys. Move it with action "drag".')
        is_target = thumb.id == self.target.element.id
        goal = _Goal(
            self.target if is_target else await ResolvedTarget.of(self.view, thumb, KEYS_ONLY), given
        )
        words, number = thumb.attrs.get("aria-valuetext", ""), number_in(given)
        is_rescaled = (
            number_in(words) is not None and abs((number_in(words) or 0) - (number_of(thumb) or 0)) >= 1
        )
        is_worded = (
            number is None and words and _NUMBER.sub("0", key_of(words)) == _NUMBER.sub("0", key_of(given))
        )
        if (is_worded and len(_NUMBER.findall(given)) == 1) or (is_rescaled and number is not None):
            # The agent goes by the number that it was shown.
            goal.number, goal.measure = number_in(_NUMBER.findall(given)[0]), _spoken_number
        elif number is not None or not words:
            if type_of(thumb) == "range":
                number = number_in(await checked_value(self.view, thumb, given))
            # A thumb's own limit may be where the other thumb is now.
            is_bound = is_target or number is None
            goal.number = require_within(goal.target.title, thumb, number) if is_bound else number
        return goal

    @property
    def detail(self) -> str:
        words = (given if number_in(given) is not None else quote(given) for given in self.wanted)
        return f"← {', '.join(words)}"

    def holds(self) -> list[str]:
        return [goal.target.element.spoken_value or "" for goal in self._goals]

    def twins(self) -> list[Twin]:
        return super().twins() + [t for goal in self._goals for t in filling(self.page, goal.target.element)]

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        pairs = [(goal, Stepper(self, driver, goal.target, goal.measure)) for goal in self._goals]

        def said() -> str:
            return ", ".join(stepper.element.spoken_value or "" for _, stepper in pairs)

        if all(goal.is_met(stepper.element) for goal, stepper in pairs):
            return ReadBack("suspected_noop", "It held that already.", said())
        # A thumb makes way before the one behind it moves up.
        rising = [(g, s) for g, s in pairs if g.number is None or g.number > (s.value or 0)]
        starts = []
        for goal, stepper in [*reversed(rising), *(pair for pair in pairs if pair not in rising)]:
            starts.append((stepper, number_of(stepper.element)))
            if goal.number is None:
                problem = await self._seek(stepper, goal.is_met, goal.given)
            else:
                problem = "" if await self.move(stepper, goal.number) else _shortfall(stepper, goal.given)
            if problem and not stepper.has_moved and is_same(number_of(stepper.element), starts[0][1]):
                return ReadBack("failed", problem, said())
            if problem:
                await self.put_back(starts)
                raise Refused("invalid", problem)
        if all(goal.is_met(stepper.element) for goal, stepper in pairs):
            return ReadBack("confirmed", value=said())
        return ReadBack("failed", f"One thumb moved another, and it holds {quote(said())}.", said())

    async def _seek(self, stepper: Stepper, is_met: Callable[[Element], bool], given: str) -> str:
        """Only a walk shows which words it has. Returns what is wrong, if they are not among them."""
        start, heard = stepper.value, {stepper.value or 0: stepper.element.spoken_value or ""}
        for up in (True, False):
            if start is not None:
                await stepper.go_to(start)
            for _ in range(_MAX_WORDED_STEPS):
                if is_met(stepper.element):
                    return ""
                if not await stepper.step(up=up):
                    break
                is_round = up and is_same(stepper.value, start) and len(heard) > 2
                heard[stepper.value or 0] = stepper.element.spoken_value or ""
                if is_round:
                    break
        words = listed(heard[number] for number in sorted(heard))
        return (
            ""
            if is_met(stepper.element)
            else f"{stepper.target.title} cannot be {quote(given)}. It has: {words}."
        )


class NumberAction(TypeAction, SteppedAction):
    """A spinbutton that is a text field. One that will not be typed in is stepped."""

    async def prepare(self) -> None:
        await super().prepare()
        field, given = self.target.element, self.text.strip()
        if not given or self.is_secret:
            return
        if type_of(field) == "number":
            # With no step stated, pages take fractions that the browser would not.
            whole = given if "step" in field.attrs or number_in(given) is None else given.partition(".")[0]
            await checked_value(self.view, field, whole if number_in(whole) is not None else given)
        if (number := number_in(given)) is not None or not any(map(str.isdigit, given)):
            require_within(self.target.title, field, number)

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        wanted, before = number_in(self.text), self.target.element.value or ""
        typed = await super().perform(driver)
        if typed is None or wanted is None or self.is_secret or not await driver.look(self.target):
            return typed
        stepper = Stepper(self, driver, self.target)
        if (
            typed.effect == "failed"
            and stepper.element.value in (before, "")
            and not is_same(stepper.value, wanted)
        ):
            start = stepper.value
            if await stepper.go_to(wanted):
                return ReadBack("confirmed", value=stepper.element.value)
            if not stepper.has_moved:
                return typed
            problem = _shortfall(stepper, self.text)
            await self.put_back([(stepper, start)])
            raise Refused("invalid", problem)
        # It takes the number, or rounds it, as it loses the focus.
        await driver.leave(stepper.element)
        await driver.look(self.target)
        held = stepper.element.value or ""
        if is_same(stepper.value, wanted):
            return ReadBack("confirmed", value=held)
        if held != before:
            await driver.type(await driver.reach(stepper.element, KEYS_ONLY), before)
            await driver.leave(stepper.element)
            await driver.look(self.target)
        self._is_back = stepper.element.value == before
        raise Refused(
            "invalid", f"{self.target.title} cannot be {quote(self.text)}: it made that {quote(held)}."
        )
