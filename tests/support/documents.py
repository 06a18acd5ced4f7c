"""Small documents for tests."""

import io

import openpyxl
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def pdf(*pages, password=None):
    """Each page has one line. An empty `password` locks it only against changes."""
    writer = pypdf.PdfWriter()
    for line in pages:
        page, drawing = writer.add_blank_page(400, 200), DecodedStreamObject()
        drawing.set_data(f"BT /F 12 Tf 20 100 Td ({line}) Tj ET".encode())
        font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        page.replace_contents(drawing)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(content := io.BytesIO())
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()
