"""Reads a routine's rows from a CSV or an XLSX file, as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from tabwarden.documents.workbooks import Lines, sheets_of
from tabwarden.errors import TabwardenError
from tabwarden.flows.variables import slug
from tabwarden.routines.cells import checked, parameter_for
from tabwarden.routines.model import Routine
from tabwarden.text import quote
from tabwarden.tools.rows import MAX_ROWS

MAX_BYTES = 20_000_000
_MAX_LINES = 5 * MAX_ROWS
_MAX_COLUMNS = 500
_TITLE_LINES = 50
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_SEPARATORS = ",;\t|"


@dataclass
class Table:
    rows: list[dict[str, str]]
    """By parameter, and checked."""
    unused: list[str] = field(default_factory=list)
    """The headings of the other columns."""


def _records(text: str, separator: str, path: Path) -> Lines:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        return [(reader.line_num, row) for row in islice(reader, _MAX_LINES + 1)]
    except csv.Error as error:
        raise TabwardenError(f"{path} line {reader.line_num} is no CSV: {error}. Check its quotes.") from None


def _header_of(lines: Lines, routine: Routine) -> tuple[int, int]:
    """How many parameters its best header names, and where that is. A title may stand above it."""
    named = (
        len({parameter_for(cell, routine) for cell in cells} - {None}) for _, cells in lines[:_TITLE_LINES]
    )
    return max(
        ((total, place) for place, total in enumerate(named)), key=lambda pair: pair[0], default=(0, 0)
    )


def _from_text(content: bytes, path: Path, routine: Routine) -> tuple[Lines, str]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TabwardenError(f'{path} is neither UTF-8 text nor XLSX. Save it as "CSV UTF-8", or as XLSX.')

    def fit(separator: str) -> tuple[int, int]:
        start = [
            (0, next(csv.reader([line[:10_000]], delimiter=separator)))
            for line in text.splitlines()[:_TITLE_LINES]
        ]
        total, place = _header_of(start, routine)
        return total, len(start[place][1]) if start else 0

    separator = max(_SEPARATORS, key=fit)
    return _records(text, separator, path), separator


def _from_workbook(content: bytes, path: Path, routine: Routine) -> Lines:
    sheets = sheets_of(content, str(path), _MAX_LINES + 1, _MAX_COLUMNS)
    scores = {title: _header_of(lines, routine)[0] for title, lines in sheets.items()}
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if best[1:] and scores[best[0]]:
        raise TabwardenError(
            f"{path} has rows on the sheets {' and '.join(map(quote, best))}. Keep one, or save it as CSV."
        )
    return sheets[best[0]] if best else []


def _columns(headings: list[str], routine: Routine, given: Iterable[str], where: str) -> dict[int, str]:
    columns = {at: name for at, text in enumerate(headings) if (name := parameter_for(text, routine))}
    if twice := [name for name, times in Counter([*columns.values(), *given]).items() if times > 1]:
        raise TabwardenError(
            f"{where}: {quote(twice[0])} is given twice, by two columns or by --set too. Keep one."
        )
    others = {slug(text): text for at, text in enumerate(headings) if at not in columns and text.strip()}
    for name, parameter in routine.parameters.items():
        close = get_close_matches(name, others, n=1, cutoff=0.6 if parameter.default is None else 0.8)
        if name not in (*columns.values(), *given) and (close or parameter.default is None):
            found = (
                f"Is {quote(others[close[0]])} meant?"
                if close
                else f"Its headings are: {', '.join(map(quote, headings))}."
            )
            raise TabwardenError(
                f"{where} has no column {quote(name)}. {found} Name it so, or give --set {name}=…"
            )
    return columns


def _refuse_total(last: list[str], where: str) -> None:
    if _TOTAL.fullmatch(label := next(filter(None, map(str.strip, last)))):
        raise TabwardenError(
            f"{where}: {quote(label)} looks like a sum of the rows. Delete it, or move it up if it is a row."
        )


def read_table(path: Path, routine: Routine, for_all: Mapping[str, str]) -> Table:
    """`for_all` has values for every row, by parameter. Raises TabwardenError unless all are good."""
    if not path.is_file():
        raise TabwardenError(f"There is no file {path}. Give --rows a CSV or an XLSX file.")
    if path.stat().st_size > MAX_BYTES:
        raise TabwardenError(f"{path} is over the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
    content = path.read_bytes()
    is_workbook = content.startswith(b"PK\x03\x04")
    lines, separator = (
        (_from_workbook(content, path, routine), ",") if is_workbook else _from_text(content, path, routine)
    )
    if len(lines) > _MAX_LINES:
        raise TabwardenError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
    if not (lines := [(number, cells) for number, cells in lines if any(map(str.strip, cells))]):
        raise TabwardenError(
            f"{path} is empty. Its first line names the columns: {', '.join(routine.required)}."
        )
    place, unit = _header_of(lines, routine)[1], "row" if is_workbook else "line"
    (header_line, headings), body = lines[place], lines[place + 1 :]
    columns = _columns(headings, routine, for_all, f"{path} {unit} {header_line}")
    if not (body := [(number, cells) for number, cells in body if cells != headings]):
        raise TabwardenError(f"{path} has no rows under its headings.")
    _refuse_total(body[-1][1], f"{path} {unit} {body[-1][0]}")
    for number, cells in () if is_workbook else body:
        if any(map(str.strip, cells[len(headings) :])):
            raise TabwardenError(
                f"{path} line {number} has more cells than headings. Quote a value with {separator!r} in it."
            )
    rows = [
        {name: cells[at] if at < len(cells) else "" for at, name in columns.items()} | {**for_all}
        for _, cells in body
    ]
    places = [f"{unit} {number}" for number, _ in body]
    unused = [text for at, text in enumerate(headings) if at not in columns and text.strip()]
    # Where cells are parted by something else, a comma may well be the decimal point.
    return Table(checked(rows, routine, places, point="." if separator == "," else "\0"), unused)
