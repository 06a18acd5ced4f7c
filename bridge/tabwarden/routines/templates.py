"""Texts with a row's values in them, such as "Delete {product}?" or "{price:cents}"."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from tabwarden.policy.plans.spellings import DATES, SLUG, TELLING, plain

Row = Mapping[str, str]

ANY = "*"
SLOT = re.compile(r"(?<![\\{])\{([^\W\d]\w*)(?::(slug|cents|%[^{}]+))?\}(?!\})")


def names_in(template: str) -> list[str]:
    return [slot[1] for slot in SLOT.finditer(template)]


def spelt(value: str, way: str | None) -> str:
    if way == "slug":
        return str(SLUG.of_cell(value))
    if way == "cents" and isinstance(number := plain(value), Decimal):
        return f"{(number * 100).normalize():f}"
    with suppress(ValueError):
        return datetime.fromisoformat(value).strftime(way) if way else value
    return value


def unescaped(text: str) -> str:
    return text.replace("\\{", "{")


def fill(template: str, row: Row, encode: Callable[[str], str] = str) -> str:
    # Text, a name and its way of spelling, in turn.
    parts = SLOT.split(template)
    values = (encode(spelt(row[name], way)) for name, way in zip(parts[1::3], parts[2::3], strict=True))
    return "".join(unescaped(text) + next(values, "") for text in parts[::3])


def escaped(text: str) -> str:
    return SLOT.sub(lambda slot: f"\\{slot[0]}", text.replace("\\{", "\\\\{"))


def template_of(text: str, values: Row) -> str:
    """With each value's name in its place. A short value counts only where it is the whole text."""
    names = {value.strip(): name for name, value in reversed([*values.items()]) if value.strip()}
    if text.strip() in names:
        return f"{{{names[text.strip()]}}}"
    telling = sorted((value for value in names if len(value) >= TELLING), key=len, reverse=True)
    if not telling:
        return escaped(text)
    parts = re.split(rf"(?<![^\W_])({'|'.join(map(re.escape, telling))})(?![^\W_])", text)
    return "".join(f"{{{names[part]}}}" if place % 2 else escaped(part) for place, part in enumerate(parts))


def respelling(text: str, name: str, value: str) -> str | None:
    """The slot that gives a text from a value, where a page has written that in another way."""
    ways = ("slug", "cents", *DATES) if value.strip("0. ") else ()
    way = next((way for way in ways if spelt(value, way) == text != value), None)
    return way and f"{{{name}:{way}}}"
