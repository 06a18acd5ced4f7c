"""Reads a date picker's calendar: its days, and the buttons that turn its pages."""

import re
from contextlib import suppress
from datetime import date

from tabwarden.page.context import text_of
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.widgets import markup_words, parts_of

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"\b(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"\b(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4})\b"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH},? {_YEAR}",
    )
]
_HEADING = re.compile(rf"{_MONTH},? ?{_YEAR}", re.IGNORECASE)
_DATED = ("data-date", "data-day", "data-value", "datetime", "aria-label", "title")
_TURNS = {
    True: re.compile(r"next|forward|^[›»>→]", re.IGNORECASE),
    False: re.compile(r"prev|back(?!gr)|^[‹«<←]", re.IGNORECASE),
}
_YEARLY = re.compile(r"year|^[«»]", re.IGNORECASE)
_SHORTEST_MONTH = 28


def date_in(text: str) -> date | None:
    for found in filter(None, (pattern.search(text) for pattern in _DATES)):
        month = found["month"].lower()
        with suppress(ValueError):
            number = int(month) if month.isdigit() else MONTHS.index(month) + 1
            return date(int(found["year"]), number, int(found["day"]))
    return None


def days_in(page: Inventory, popup: Element) -> dict[date, Element]:
    """By the date that each cell states, or else by its number under the month's heading."""
    parts = list(parts_of(page, popup))
    cells = [part for part in parts if re.fullmatch(r"\d\d?", text_of(page, part))]
    days: dict[date, Element] = {}
    for cell in cells:
        if day := date_in(" ; ".join(cell.attrs.get(name, "") for name in _DATED)):
            days.setdefault(day, cell)
    if len(days) >= _SHORTEST_MONTH:
        return days
    heading = _HEADING.search(" ".join(filter(None, (part.value or part.own_text for part in parts))))
    days = {}
    for cell in (cell for cell in cells if heading and cell.own_text):
        # The ends of the months before and after are out of sequence.
        if heading and int(text_of(page, cell)) == len(days) + 1:
            with suppress(ValueError):
                days[
                    date(int(heading["year"]), MONTHS.index(heading["month"].lower()) + 1, len(days) + 1)
                ] = cell
    return days if len(days) >= _SHORTEST_MONTH else {}


def page_turner(page: Inventory, popup: Element, *, forward: bool, by_year: bool) -> Element | None:
    for part in parts_of(page, popup):
        text = text_of(page, part)
        words = f"{text} {markup_words(part)}".strip()
        is_button = (part.interactive or part.tag == "a" or not text) and not any(map(str.isdigit, text))
        if is_button and _TURNS[forward].search(words) and bool(_YEARLY.search(words)) == by_year:
            return part
    return None
