"""Tells a field that has only formatted what was typed from one that holds another value."""

import math
import re
import unicodedata
from decimal import Decimal
from itertools import accumulate

_SEPARATOR = re.compile(r"[\s()/-]+")
_AMOUNT = re.compile(r"-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", re.ASCII)
_SERIAL_DIGITS = 7
"""So many digits are a telephone or account number, whose grouping means nothing."""


def is_reformatting(typed: str, held: str) -> bool:
    """Whether only the case, the grouping or the way of writing an amount differs."""
    typed, held = typed.strip().casefold(), held.strip().casefold()
    if (amount := _amount(typed)) is not None and (other := _amount(held)) is not None:
        return amount == other
    groups, regrouped = _SEPARATOR.split(typed), _SEPARATOR.split(held)
    if "".join(groups) != "".join(regrouped) or typed.startswith("-") != held.startswith("-"):
        return False
    is_serial = sum(map(str.isdigit, typed)) >= _SERIAL_DIGITS
    return is_serial or set(accumulate(map(len, groups))) <= {0, *accumulate(map(len, regrouped))}


def _amount(text: str) -> Decimal | None:
    bare = "".join(letter for letter in text if unicodedata.category(letter) != "Sc").strip()
    return Decimal(bare.replace(",", "")) if _AMOUNT.fullmatch(bare) else None


def number_in(text: str | None) -> float | None:
    """The number that a text is, if it is one: "-3", "1e3", "$1,200.50"."""
    try:
        number = float(text or "")
    except ValueError:
        amount = _amount(text or "")
        return None if amount is None else float(amount)
    return number if math.isfinite(number) else None
