"""An XLSX workbook's cells, as text."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any

from tabwarden.errors import TabwardenError

_UNPACKED_BYTES = 200_000_000

Lines = list[tuple[int, list[str]]]
"""Each with its number in the file."""


def _cell_text(cell: Any) -> str:
    value, layout = cell.value, getattr(cell, "number_format", None) or ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in layout:
        return f"{value * 100:.15g}%"
    # A postcode keeps its zeros, and a price its cents, only in its format.
    if re.fullmatch(r"00+", layout):
        return f"{value:.15g}".zfill(len(layout))
    whole, _, fraction = f"{value:.15g}".partition(".")
    places = len(zeros[1]) if (zeros := re.search(r"\.(0+)", layout)) else 0
    # Three places would read as a group of thousands.
    fraction = fraction.ljust(4 if 3 in (places, len(fraction)) else places, "0")
    return f"{whole}.{fraction}".removesuffix(".")


def sheets_of(content: bytes, name: str, lines: int, columns: int | None = None) -> dict[str, Lines]:
    """The visible ones by title, each up to so many lines and columns."""
    # Only a workbook should pay for importing it.
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _UNPACKED_BYTES:
                raise TabwardenError(
                    f"{name} unpacks to over {_UNPACKED_BYTES // 1_000_000} MB. Save its rows as CSV."
                )
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book,
        ):
            sheets = {}
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                # Some programs state a wrong size, by which rows would be left out.
                sheet.reset_dimensions()
                rows = enumerate(islice(sheet.iter_rows(), lines), 1)
                sheets[sheet.title] = [(n, [*map(_cell_text, row[:columns])]) for n, row in rows]
            return sheets
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise TabwardenError(
            f"{name} is no XLSX workbook that can be read ({error}). Save it again, or as CSV."
        ) from None
