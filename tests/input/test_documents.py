"""The text of a document, or why it has none."""

import pytest

from tabwarden.documents import extraction
from tabwarden.documents.extraction import text_of
from tabwarden.errors import Refused
from tests.support.documents import pdf, workbook


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_is_given_page_by_page(password):
    pages = text_of(pdf("Invoice 7", "", "Total 12.50", password=password)).split("\n\n")
    assert (pages[0], pages[2]) == ("[page 1 of 3]\nInvoice 7", "[page 3 of 3]\nTotal 12.50")
    assert "scan" in pages[1]


def test_a_workbook_is_given_sheet_by_sheet():
    content = workbook(Prices=[["Oak, table", 199.5], [], ["Shelf", True]], Notes=[["none"]])
    assert text_of(content) == '[sheet Prices]\n"Oak, table",199.5\nShelf,yes\n[sheet Notes]\nnone\n'


def test_text_reads_the_same_however_it_was_saved():
    assert text_of("\ufeffa;é\r\n1;2\r\n".encode()) == text_of("a;é\n1;2\n".encode()) == "a;é\n1;2\n"


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (pdf("", ""), "scanned"),
        (pdf("Secret", password="open"), "locked"),
        (pdf("Cut short")[:200], "damaged"),
        (workbook(One=[[1]])[:300], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "locked"),
        (b"\x89PNG\r\n\x1a\n\0", "no PDF"),
        (pdf("1", "2", "3"), "oversized"),
        (workbook(Long=[[1], [2], [3]]), "oversized"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_text_to_give_says_why(content, word, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_PAGES", 2)
    monkeypatch.setattr(extraction, "MAX_LINES", 2)
    with pytest.raises(Refused, match=word):
        text_of(content)
