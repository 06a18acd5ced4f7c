"""A document's text. As a program, it takes the bytes on its input and answers in JSON."""

import csv
import io
import json
import logging
import sys

from tabwarden.documents.workbooks import sheets_of
from tabwarden.errors import Refused, TabwardenError

MAX_PAGES = 2000
MAX_LINES = 100_000
MAX_CHARACTERS = 10_000_000
_NO_TEXT = "(This page has no text. It may be a scan.)"


def _pdf_pages(content: bytes) -> list[str]:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        # Many need no password to be read, only to be changed.
        if reader.is_encrypted and not reader.decrypt(""):
            raise Refused(
                "unavailable", "The PDF is locked with a password. Ask the person for what it says."
            )
        if len(reader.pages) > MAX_PAGES:
            raise Refused("too_large", f"The PDF is oversized: it has over {MAX_PAGES:,} pages.")
        return [page.extract_text().strip() for page in reader.pages]
    except Refused:
        raise
    except Exception:
        # The library raises all sorts for a broken file.
        raise Refused("unavailable", "The PDF is damaged, and cannot be read. Get it again.") from None


def _pdf_text(content: bytes) -> str:
    if not any(pages := _pdf_pages(content)):
        raise Refused(
            "unavailable",
            "The PDF has no text: its pages are scanned pictures, or blank. Ask the person for what it says.",
        )
    numbered = enumerate(pages, 1)
    return "\n\n".join(f"[page {number} of {len(pages)}]\n{text or _NO_TEXT}" for number, text in numbered)


def _workbook_text(content: bytes) -> str:
    try:
        sheets = sheets_of(content, "The file", MAX_LINES + 1)
    except TabwardenError as error:
        raise Refused("unavailable", f"It is damaged, oversized or of another kind. {error}") from None
    text = io.StringIO()
    for title, lines in sheets.items():
        if len(lines) > MAX_LINES:
            raise Refused("too_large", f"The workbook is oversized: a sheet has over {MAX_LINES:,} rows.")
        text.write(f"[sheet {title}]\n")
        csv.writer(text, lineterminator="\n").writerows(cells for _, cells in lines if any(cells))
    return text.getvalue()


def _plain_text(content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refused("unavailable", "The file is no PDF, XLSX workbook or UTF-8 text, or it is damaged.")
    return text.replace("\r\n", "\n")


def text_of(content: bytes) -> str:
    """By what the file is, whatever its name. Raises Refused, and says why, if it has none to give."""
    if content.lstrip()[:5] == b"%PDF-":
        text = _pdf_text(content)
    elif content.startswith(b"PK\3\4"):
        text = _workbook_text(content)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("unavailable", "The file is locked with a password, or is in an old Office format.")
    else:
        text = _plain_text(content)
    if len(text) > MAX_CHARACTERS:
        raise Refused("too_large", f"The file is oversized: it has over {MAX_CHARACTERS:,} characters.")
    return text


if __name__ == "__main__":
    logging.disable()
    try:
        json.dump({"text": text_of(sys.stdin.buffer.read())}, sys.stdout)
    except Refused as refusal:
        json.dump({"reason": refusal.reason, "problem": str(refusal)}, sys.stdout)
