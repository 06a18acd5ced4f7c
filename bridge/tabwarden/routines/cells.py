"""Rows' cells as a page wants them. What could be read in two ways is named, and never guessed."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime

from tabwarden.errors import TabwardenError
from tabwarden.flows.variables import slug
from tabwarden.routines.model import Kind, Routine
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import count, inert, quote, squeeze, suggest
from tabwarden.tools.rows import MAX_ROWS

_NAMED = 10
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f]")
_YES, _NO = "yes y true t on 1 x ✓ ✔", "no n false f off 0"
_TRUTH = dict.fromkeys(_YES.split(), "yes") | dict.fromkeys(_NO.split(), "no")
_SIGNS = re.compile(r"^[$€£¥₹]\s?|\s?[$€£¥₹]$|(?<=\d)[\s'’](?=\d{3})")
_BY_POINT = {
    point: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:{re.escape(group)}\d{{3}})+)(?:{re.escape(point)}(\d+))?")
    for point, group in (".,", ",.")
}
_SURE_DATES = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%B %d %Y",
    "%b %d %Y",
)
_DATE_ORDERS = {
    "day": ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"),
    "month": ("%m/%d/%Y", "%m-%d-%Y"),
}
_ADVICE: dict[Kind, str] = {
    "number": "a number, such as 1234.50",
    "date": "a date, such as 2027-03-31",
    "yes-no": "yes or no",
}

Readings = dict[str, str]
"""What a cell says under each convention that fits it."""


def _as_number(text: str) -> Readings:
    is_negative = bool(re.fullmatch(r"[-−].*|\(.*\)", text))
    bare = _SIGNS.sub("", text.lstrip("+-−(").removesuffix(")"))
    found = ((point, pattern.fullmatch(bare)) for point, pattern in _BY_POINT.items() if bare)
    return {
        point: "-" * is_negative + (re.sub(r"\D", "", match[1]) or "0") + (f".{match[2]}" if match[2] else "")
        for point, match in found
        if match
    }


def _parsed(text: str, layouts: Iterable[str]) -> date | None:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout).date()
    return None


def _as_date(text: str) -> Readings:
    text = re.sub(r"[T ]00:00(:00)?$", "", text).replace(",", "")
    days = {order: _parsed(text, (*_SURE_DATES, *layouts)) for order, layouts in _DATE_ORDERS.items()}
    return {order: day.isoformat() for order, day in days.items() if day}


def _readings(text: str, kind: Kind) -> Readings:
    match kind:
        case "number":
            return _as_number(squeeze(unicodedata.normalize("NFKC", text)))
        case "date":
            return _as_date(squeeze(text))
        case "yes-no":
            return {"": _TRUTH[word]} if (word := text.lower()) in _TRUTH else {}
    return {"": text}


def _column(texts: Sequence[str], kind: Kind, *, point: str) -> list[str | ValueError]:
    """The other cells may show which convention the column keeps. Failing that, `point` does for numbers."""
    each = [_readings(text, kind) if text else {"": ""} for text in texts]
    shown = {convention for found in each if len(found) == 1 for convention in found} - {""}
    cells: list[str | ValueError] = []
    for text, found in zip(texts, each, strict=True):
        values = set(found.values())
        kept = shown or ({point} if point in text else set())
        if len(values) > 1 and len(kept) == 1 and kept <= found.keys():
            values = {found[min(kept)]}
        if len(values) == 1:
            cells.append(values.pop())
        else:
            problem = f"could be {' or '.join(sorted(values))}. Write" if values else "is not"
            cells.append(ValueError(f"{quote(text)} {problem} {_ADVICE[kind]}"))
    return cells


def parameter_for(heading: str, routine: Routine) -> str | None:
    wanted = slug(heading).replace("_", "")
    return next((name for name in routine.parameters if slug(name).replace("_", "") == wanted), None)


def _by_parameter(row: Mapping[str, str], routine: Routine) -> dict[str, str]:
    cells = {}
    for heading, text in row.items():
        if (name := parameter_for(heading, routine)) is None:
            known = [*routine.parameters]
            advice = suggest(slug(heading), known, otherwise=f"It has: {', '.join(known) or 'none'}.")
            raise TabwardenError(f"The routine has no parameter {quote(heading)}. {advice}")
        cells[name] = text.replace("\r\n", "\n").replace("\u00a0", " ").strip()
    return cells


def checked(
    given: Sequence[Mapping[str, str]], routine: Routine, places: Sequence[str] = (), *, point: str = "."
) -> list[dict[str, str]]:
    """Each row with a value for every parameter. Raises TabwardenError, naming the bad ones by `places`."""
    if len(given) > MAX_ROWS:
        raise TabwardenError(
            f"A run takes {MAX_ROWS:,} rows at most, and there are {len(given):,}. Split them."
        )
    rows = [_by_parameter(row, routine) for row in given]
    problems: list[tuple[int, str]] = []
    for name, parameter in routine.parameters.items():
        if parameter.default is None and rows and not any(name in row for row in rows):
            example = f", such as {quote(parameter.example)}" if parameter.example else ""
            raise TabwardenError(
                f"Nothing gives {quote(name)}{example}. Give it, or state a default in the routine."
            )
        column = _column([row.get(name, "") for row in rows], parameter.kind, point=point)
        for number, (row, cell) in enumerate(zip(rows, column, strict=True)):
            if isinstance(cell, ValueError):
                problems.append((number, f"{name}: {cell}"))
            elif not cell and parameter.default is None:
                problems.append((number, f'{name} is empty. If it may be, state default = "" for it'))
            elif _CONTROL.search(cell):
                problems.append((number, f"{name} has a control character, as in {quote(cell)}"))
            elif PLACEHOLDER.search(cell):
                problems.append((number, f"{name} names a secret, which a row may not"))
            else:
                row[name] = cell or parameter.default or ""
    if problems:
        lines = [
            f"  {places[n] if places else f'row {n + 1}'}: {problem}." for n, problem in sorted(problems)
        ]
        rest = [f"  and {len(lines) - _NAMED:,} more."] * (len(lines) > _NAMED)
        total = count(len({number for number, _ in problems}), "bad row")
        raise TabwardenError(
            inert("\n".join([f"Nothing has run, because of {total}:", *lines[:_NAMED], *rest]))
        )
    return [{name: row[name] for name in routine.parameters} for row in rows]
