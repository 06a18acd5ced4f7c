"""The receipt as CSV: a line for each field that a write changed."""

import csv
import io
import re
from datetime import datetime

from tabwarden.exports.excerpt import Excerpt
from tabwarden.text import inert

COLUMNS = (
    "time",
    "step",
    "agent",
    "record",
    "field",
    "before",
    "after",
    "note",
    "allowed by",
    "request",
    "answer",
    "profile",
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    cell = inert(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def export(excerpt: Excerpt) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for entry in excerpt.receipt:
        sent = entry.sent
        when = datetime.fromtimestamp(sent.at).astimezone().isoformat(timespec="seconds")
        for change in sent.changes:
            told = (change.record, change.field, change.before, change.after, change.note)
            cells = (when, str(sent.step), sent.agent, *told, sent.allowed_by, sent.request, entry.answer)
            writer.writerow(as_text(cell or "") for cell in (*cells, sent.profile))
    return text.getvalue()
