"""Dates and times that are no native input: a calendar in a popup, or a row of segments."""

import re
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import islice

from tabwarden.errors import Refused
from tabwarden.page.calendars import date_in, days_in, page_turner
from tabwarden.page.context import text_of
from tabwarden.page.element import Element
from tabwarden.page.formatting import number_in
from tabwarden.page.inventory import Inventory
from tabwarden.page.options import is_disabled, is_selected
from tabwarden.page.verdict import ReadBack
from tabwarden.page.widgets import appeared, box_of, named_popups, parts_of, shown_lines
from tabwarden.reply import Change
from tabwarden.text import quote
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.act.target import Actionability, ResolvedTarget
from tabwarden.tools.act.twins import Twin, filling
from tabwarden.tools.act.widgets.base import KEYS_ONLY, WidgetAction
from tabwarden.tools.act.widgets.ranges import SteppedAction
from tabwarden.tools.act.widgets.stepper import Stepper, is_same
from tabwarden.tools.locators import resolve_focus

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(
    r"(?:(?P<year>\d{4})-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?[T ]?"
    r"(?:(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
)
_PERIOD = "period"
_UNITS = {
    _PERIOD: "dayperiod|am/pm|meridiem",
    **{unit: unit for unit in ("year", "month", "day", "hour", "minute", "second")},
}
_MAX_TURNS = 150


def segments_in(page: Inventory, box: Element) -> dict[str, Element]:
    """By unit, in the order in which to set them. Empty unless it is one date or time."""
    found: dict[str, Element] = {}
    for part in (part for part in parts_of(page, box) if part.role == "spinbutton"):
        words = f"{part.attrs.get('data-type', '')} {part.name}".lower()
        # A name may go on with that of the whole field, such as "month, Birthday".
        places = {unit: hit.start() for unit, word in _UNITS.items() if (hit := re.search(word, words))}
        if not places or (unit := min(places, key=places.__getitem__)) in found:
            return {}
        found[unit] = part
    return {unit: found[unit] for unit in _UNITS if unit in found} if len(found) > 1 else {}


def _day_of(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused("invalid", f"{quote(text)} is no valid date. Give one such as 2026-03-31.") from None


class SegmentsAction(SteppedAction):
    """Its target is the box around the segments."""

    _numbers: dict[str, int]

    async def prepare(self) -> None:
        await self.surface_of(self.target.element)
        given, units = self.args.typed.strip(), set(segments_in(self.page, self.target.element)) - {_PERIOD}
        found = _MOMENT.fullmatch(given)
        self._numbers = {unit: int(n) for unit, n in found.groupdict().items() if n} if found else {}
        if "second" in units and "minute" in self._numbers:
            self._numbers.setdefault("second", 0)
        if self._numbers.keys() != units:
            day = "2026-03-31" if "day" in units else "2026-03" * ("month" in units)
            example = "T".join(filter(None, [day, "14:30" * ("hour" in units)]))
            raise Refused("invalid", f"{self.target.title} takes a value such as {example}.")
        if "day" in units:
            _day_of(given[:10])

    def twins(self) -> list[Twin]:
        segments = segments_in(self.page, self.target.element).values()
        return super().twins() + [twin for segment in segments for twin in filling(self.page, segment)]

    def _number_for(self, unit: str, segment: Element) -> float:
        number = self._numbers[unit]
        low, high = (number_in(segment.attrs.get(f"aria-value{end}")) for end in ("min", "max"))
        if unit == "hour" and high is not None and high <= 12:
            return number % 12 or (12 if high == 12 else 0)
        return number - 1 if unit == "month" and low == 0 else number

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        steppers = {
            unit: Stepper(self, driver, await ResolvedTarget.of(self.view, segment, KEYS_ONLY))
            for unit, segment in segments_in(self.page, self.target.element).items()
        }
        starts = [(stepper, stepper.value) for stepper in steppers.values()]
        period = steppers.pop(_PERIOD, None)
        half = "p" if self._numbers.get("hour", 0) >= 12 else "a"
        for _ in range(2):
            if period and not text_of(self.page, period.element).lower().startswith(half):
                await period.step(up=True)

        def unmet() -> list[str]:
            return [u for u, s in steppers.items() if not is_same(s.value, self._number_for(u, s.element))]

        for unit, stepper in steppers.items():
            if not await stepper.go_to(self._number_for(unit, stepper.element)):
                break
        if any(days_in(self.page, popup) for popup in appeared(driver.observation.log)):
            await self.press_key(driver, stepper.element, "Escape")
        # Many such fields hand their value on as they lose the focus.
        await driver.leave(await resolve_focus(self.view))
        await driver.look(self.target)
        if missed := unmet():
            await self.put_back(starts[::-1])
            raise Refused("invalid", f"The {missed[0]} of {self.target.title} cannot be set to that.")
        shown = text_of(self.page, self.control)
        if not any(stepper.has_moved for stepper, _ in starts):
            return ReadBack("suspected_noop", "It held that already.", shown)
        return ReadBack("confirmed", value=shown)


class CalendarAction(WidgetAction):
    """Opens the calendar, turns to the month and clicks the day."""

    actionability = Actionability(use="press", pointer=False)
    _has_chosen = False

    @cached_property
    def _day(self) -> date:
        return _day_of(self.args.typed.strip())

    async def prepare(self) -> None:
        _ = self._day
        await self.surface_of(self.target.element)

    def is_effect(self, change: Change) -> bool:
        """Turning a calendar's pages chooses nothing."""
        return self._has_chosen or (change.ref == self.target.element.ref and change.field == "value")

    def _calendar(self, driver: InputDriver) -> Element | None:
        page, control = self.page, self.present()
        if control is None:
            return None
        new = appeared(driver.observation.log)
        # A calendar may be drawn in pieces, into a box that was there all along.
        boxes = (up for up in map(page.parent, new) if up and up.tag not in ("body", "html"))
        near = {e.id: e for e in (*new, *named_popups(page, control), *boxes, box_of(page, control))}.values()
        found = [e for e in near if e.id not in self.view.restricted and days_in(page, e)]
        turnable = (e for e in found if page_turner(page, e, forward=True, by_year=False))
        return next(turnable, found[0] if found else None)

    async def _open(self, driver: InputDriver) -> Element:
        page, control = self.page, self.control
        beside = (e for e in parts_of(page, box_of(page, control)) if e.role == "button")
        openers = [e for e in beside if "aria-haspopup" in e.attrs or re.search("(?i)date|calendar", e.name)]
        # The second press on a field is for a calendar that was open, and that the first has closed.
        for opener in [await self.surface_of(control), *(openers[:1] or [control])]:
            if calendar := self._calendar(driver):
                return calendar
            await driver.leave(await resolve_focus(self.view))
            await driver.look(self.target)
            await self.click_part(driver, opener)
            await driver.wait_until(lambda: bool(self._calendar(driver)))
        if calendar := self._calendar(driver):
            return calendar
        advice = 'Use action "type", or click it and then the day.'
        raise Refused("not_found", f"{self.target.title} showed no calendar that could be read. {advice}")

    async def _turn_to_day(self, driver: InputDriver) -> Element:
        page, day = self.page, self._day

        def days() -> dict[date, Element]:
            return days_in(page, calendar) if (calendar := self._calendar(driver)) else {}

        for _ in range(_MAX_TURNS):
            if not (calendar := self._calendar(driver)):
                break
            shown = days_in(page, calendar)
            # A day at the edge belongs to the next page, and may not be for clicking here.
            if day in shown and {day.replace(day=1), day.replace(day=28)} <= shown.keys():
                return shown[day]
            middle = sorted(shown)[len(shown) // 2]
            months = (day.year - middle.year) * 12 + day.month - middle.month
            yearly = abs(months) > 6 and page_turner(page, calendar, forward=months > 0, by_year=True)
            turner = yearly or page_turner(page, calendar, forward=months > 0, by_year=False)
            if turner is None or is_disabled(turner) or (not yearly and abs(months) > _MAX_TURNS):
                break
            await self.click_part(driver, turner)
            await driver.wait_until(lambda was=shown: days().keys() not in (was.keys(), set()))  # type: ignore[misc]
            if days().keys() == shown.keys():
                break
        advice = "If it has a list of years, choose the year there first."
        raise Refused("invalid", f"The calendar of {self.target.title} does not turn to {day}. {advice}")

    async def _close(self, driver: InputDriver) -> None:
        if await driver.look(self.target) and self._calendar(driver):
            await driver.wait_until(lambda: not self._calendar(driver))
        if not driver.observation.interrupted and self._calendar(driver):
            await self.press_key(driver, await resolve_focus(self.view), "Escape")

    async def perform(self, driver: InputDriver) -> ReadBack | None:
        page, day = self.page, self._day
        before = shown_lines(page, self.control)
        if date_in(" ".join(before)) == day:
            return ReadBack("suspected_noop", "It held that already.", " ".join(before))
        try:
            await self._open(driver)
            cell = await self._turn_to_day(driver)
            lineage = [cell, *islice(page.ancestors(cell), 2)]
            if any(is_disabled(e) or e.attrs.get("aria-disabled") == "true" for e in lineage):
                raise Refused("disabled", f"In {self.target.title}, {day} is disabled. Choose another day.")
        except Refused:
            with suppress(Refused):
                await self._close(driver)
            raise
        was_chosen = any(map(is_selected, lineage))
        await self.click_part(driver, cell)
        self._has_chosen = True
        if driver.observation.interrupted or not self.present():
            return None
        await driver.wait_until(lambda: was_chosen or shown_lines(page, self.control) != before)
        calendar = self._calendar(driver)
        after = shown_lines(page, self.control, [calendar.id] if calendar else [])
        text = " ".join(after)
        if (held := date_in(text)) and held != day:
            return ReadBack("failed", f"The day was clicked, but the control holds {quote(text)}.", text)
        if not re.search(rf"(?<!\d)0?{day.day}(?!\d)", text) or (after == before and not was_chosen):
            return ReadBack(
                "unverifiable", f"The day was clicked, but the control shows {quote(text)}.", text
            )
        await self._close(driver)
        return ReadBack("confirmed", value=text)


def opens_calendar(element: Element) -> bool:
    """Whether a date for it is chosen rather than typed."""
    is_typed_in = element.takes_typing
    if element.attrs.get("aria-haspopup") in ("dialog", "grid"):
        return True
    may_open = element.role == "textbox" or (element.role == "button" and "aria-expanded" in element.attrs)
    return may_open and not is_typed_in and "aria-haspopup" not in element.attrs
