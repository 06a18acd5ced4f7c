"""The ways in which a page may write a row's value, such as "199" as 199.00, or "yes" as a ticked box."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Self

from tabwarden.policy.changes.records import Value
from tabwarden.text import fold, squeeze

Row = Mapping[str, str]

# A leading zero means something, as in a postcode, so such a value is no number.
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,30})(\.\d{1,30})?", re.ASCII)
_TRUTH = dict.fromkeys(("yes", "true", "on", "1", "x", "y"), True) | dict.fromkeys(
    ("no", "false", "off", "0", "n", ""), False
)
DATES = (
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%Y-%m-%dT00:00:00.000Z",
    "%d %B %Y",
    "%B %d, %Y",
)
TELLING = 3
"""Characters from which a value is not the same as another by chance."""


def plain(text: str) -> Hashable:
    text = text.replace("\r\n", "\n").strip()
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _cents(text: str) -> Hashable:
    number = plain(text)
    return number * 100 if isinstance(number, Decimal) else text


def _words(text: str) -> str:
    return squeeze(text).casefold()


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", fold(text).replace("'", "")))


def _date(layout: str, text: str) -> Hashable:
    with suppress(ValueError):
        return datetime.strptime(text.strip(), layout)
    return text


def _truth(text: str) -> Hashable:
    return _TRUTH.get(_words(text), text)


def _sent(value: Value) -> str:
    return value.after or ""


def _shown(value: Value) -> str:
    return _sent(value) if value.shown_after is None else value.shown_after


@dataclass(frozen=True)
class Spelling:
    """A cell and a value say the same if these give the same for them."""

    of_cell: Callable[[str], Hashable]
    of_text: Callable[[str], Hashable]
    read: Callable[[Value], str] = _sent

    def of_value(self, value: Value) -> Hashable:
        return self.of_text(self.read(value))


PLAIN = Spelling(plain, plain)
WORDS = Spelling(_words, _words, _shown)
TRUTH = Spelling(_truth, _truth, _shown)
SLUG = Spelling(_slug, str)
_CENTS = Spelling(_cents, plain)


def spellings_between(cell: str, value: Value) -> list[Spelling]:
    """Several only for a date such as 01/01, which must then fit each of them in every row."""
    if value.is_flag:
        return [TRUTH] if TRUTH.of_cell(cell) == TRUTH.of_value(value) else []
    # An option's words come first: its value may be the same only by chance.
    ways = [*([WORDS] if value.shown_after is not None else []), PLAIN]
    ways += [_CENTS, SLUG] if cell.strip("0. ") else []
    if fitting := next((way for way in ways if way.of_cell(cell) == way.of_value(value)), None):
        return [fitting]
    if not re.search(r"\d{4}", cell):
        return []
    dates = (Spelling(partial(_date, one), partial(_date, other)) for one in DATES for other in DATES)
    return [way for way in dates if way.of_cell(cell) == way.of_value(value)]


@dataclass(frozen=True)
class Template:
    """A text with a row's values in it."""

    parts: tuple[str, ...]
    """Text and the names of columns, in turn."""

    @classmethod
    def of_column(cls, column: str) -> Self:
        return cls(("", column, ""))

    @classmethod
    def found_in(cls, text: str, row: Row, shortest: int = TELLING) -> Self:
        return cls._split(text, row, lambda cell: len(cell) >= shortest, r"[^\W_]")

    @classmethod
    def numbered_in(cls, text: str, row: Row) -> Self:
        """For an id such as issue7, where a number counts however short, and whatever it is joined to."""
        return cls._split(text, row, str.isdecimal, r"\d")

    @classmethod
    def _split(cls, text: str, row: Row, counts: Callable[[str], bool], joined: str) -> Self:
        """At each cell that `counts`, unless a `joined` character touches it."""
        columns = {cell.strip(): name for name, cell in reversed([*row.items()]) if counts(cell.strip())}
        cells = "|".join(map(re.escape, sorted(columns, key=len, reverse=True)))
        parts = re.split(rf"(?<!{joined})({cells})(?!{joined})", text) if columns else [text]
        parts[1::2] = [columns[cell] for cell in parts[1::2]]
        return cls(tuple(parts))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.parts[1::2]

    def filled(self, row: Row) -> str:
        return "".join(self._pieces(row))

    def _pieces(self, row: Row) -> Iterator[str]:
        for place, part in enumerate(self.parts):
            yield row.get(part, "").strip() if place % 2 else part
