"""The rows of a plan or a run: as an agent gives them, as the operator revises them, and in words."""

from collections import defaultdict
from difflib import SequenceMatcher
from itertools import groupby, islice
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from tabwarden.calls.tool import ToolContext
from tabwarden.policy.cards import MATCHES, Fact
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, quote, shorten

MAX_ROWS = 10_000
EXAMPLE_ROW = '{"product": "Oak table", "price": "199"}'
_LISTED = 600
_TRACED = 500


def _cell(column: str, given: Any) -> str:
    if isinstance(given, list) and not any(isinstance(item, list | dict) for item in given):
        return ", ".join(_cell(column, item) for item in given)
    if isinstance(given, list | dict):
        raise ValueError(
            f"{quote(column)} is nested. Give each value a column of its own, as in {EXAMPLE_ROW}"
        )
    if given and is_secret_name(column, "request"):
        return MASK
    if isinstance(given, bool):
        return "yes" if given else "no"
    return "" if given is None else str(given).removesuffix(".0") if isinstance(given, float) else str(given)


def row_of(given: Any) -> dict[str, str]:
    if not isinstance(given, dict):
        raise ValueError(f"each row is an object, such as {EXAMPLE_ROW}")
    row = {str(column).strip(): _cell(str(column), cell) for column, cell in given.items()}
    if not any(row.values()) or "" in row or len(row) < len(given):
        raise ValueError(
            f"each row needs a value, and each of its columns a name of its own, as in {EXAMPLE_ROW}"
        )
    return row


Rows = Annotated[
    list[Annotated[dict[str, str], BeforeValidator(row_of)]],
    WithJsonSchema({"type": "array", "items": {"type": "object"}}),
]


def revised(
    old: list[dict[str, str]], new: list[dict[str, str]]
) -> tuple[list[dict[str, str]], set[int], list[str]]:
    """The rows in the agent's own order, which of them were struck, and what the agent must be told."""
    rows, struck, told = [], set(), []
    matcher = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)])
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        kept = new[new_start:new_end]
        for earlier in old[start:end]:
            is_kept = kept and (end - start == new_end - new_start or earlier.items() & kept[0].items())
            rows.append(kept.pop(0) if is_kept else earlier)
            if not is_kept:
                struck.add(len(rows) - 1)
            elif kind != "equal":
                told.append(f"Row {len(rows)} is now {row_in_words(rows[-1])}.")
        for added in kept:
            rows.append(added)
            told.append(f"Row {len(rows)} is new: {row_in_words(added)}.")
    return rows, struck, ([f"Leave out {row_numbers(sorted(struck))}."] if struck else []) + told


def row_in_words(row: dict[str, str]) -> str:
    return ", ".join(f"{quote(column, 60)} = {quote(cell, None)}" for column, cell in row.items())


def row_numbers(rows: list[int]) -> str:
    runs = (
        [row + 1 for _, row in run] for _, run in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0])
    )
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"{'rows' if rows[1:] else 'row'} {shorten(listed, _LISTED)}"


def sources_of(call: ToolContext, rows: list[dict[str, str]], site: str) -> list[Fact]:
    """A planted instruction can end up in a row as well."""
    cells = [*islice(((number, cell) for number, row in enumerate(rows) for cell in row.values()), _TRACED)]
    places = call.agent.readings.places_of([cell for _, cell in cells], site)
    found: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for (number, cell), place in zip(cells, places, strict=True):
        if place:
            found[place].setdefault(number, cell)
    return [
        Fact(label=MATCHES, text=f"{place}: {row_numbers([*own])}, as in {quote(next(iter(own.values())))}")
        for place, own in found.items()
    ]
