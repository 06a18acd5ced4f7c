"""Rows as people save them give the same values as clean ones, or a message that says why not."""

import datetime

import openpyxl
import pytest

from tabwarden.errors import TabwardenError
from tabwarden.routines.model import Line, Parameter, Routine
from tabwarden.routines.tables import read_table

KINDS = {"shop_name": "text", "amount": "number", "day": "date", "billable": "yes-no"}
ROUTINE = Routine(
    site="https://shop.example.org",
    steps=[Line(go="/")],
    parameters={name: Parameter(kind=kind) for name, kind in KINDS.items()}
    | {"note": Parameter(default="none")},
)
HEAD = "shop_name,amount,day,billable\n"
WANTED = [
    {"shop_name": "Café, Elm", "amount": "1240.50", "day": "2027-03-04", "billable": "yes", "note": "none"},
    {"shop_name": "007", "amount": "8.00", "day": "2027-03-31", "billable": "no", "note": "none"},
]


def read(tmp_path, text, **for_all):
    (path := tmp_path / "rows.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, ROUTINE, for_all).rows


@pytest.mark.parametrize(
    "text",
    [
        HEAD + '"Café, Elm",1240.50,2027-03-04,yes\n007,8.00,2027-03-31,no\n',
        "\ufeffShop Name;AMOUNT;Day;Billable?\r\n"
        "Café,\u00a0Elm;1.240,50 €;04.03.2027;Y\r\n007;8,00;31.03.2027;N",
        f'March, so far\n\n{HEAD}\n"Café, Elm","$1,240.50",3/4/2027,TRUE\n,,,\n007, 8.00 ,3/31/2027,FALSE\n',
        "day\tother\tbillable\tamount\tshop name\n4 March 2027\t\tx\t1240.50\tCafé, Elm\n"
        "31 Mar 2027\t1\t0\t8.00\t007",
    ],
    ids=["clean", "German Excel", "a title and blank rows", "tabs"],
)
def test_a_csv_file(tmp_path, text):
    assert read(tmp_path, text) == WANTED


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the month"])
    sheet = book.create_sheet("March")
    for row in (["Expenses"], [], ["Shop name", "Amount", "Day", "Billable"]):
        sheet.append(row)
    sheet.append(["Café, Elm", 1240.5, datetime.date(2027, 3, 4), True])
    sheet.append([7, 8, datetime.datetime(2027, 3, 31), "No"])
    sheet["A5"].number_format = "000"
    sheet["B4"].number_format = sheet["B5"].number_format = "#,##0.00"
    book.save(path := tmp_path / "rows.xlsx")
    assert read_table(path, ROUTINE, {}).rows == WANTED


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (HEAD + "Elm,8,3/4/2027,no", 'line 2: day: "3/4/2027" could be 2027-03-04 or 2027-04-03'),
        (HEAD.replace(",", ";") + "Elm;1.240;2027-03-04;no", "could be 1.240 or 1240"),
        (HEAD + "Elm,8,2027-03-04,no\nOak,eight,2027-03-04,maybe", "1 bad row"),
        (HEAD + ",8,2027-03-04,no", "shop_name is empty"),
        (HEAD + "Elm,8,50,2027-03-04,no", "more cells than headings"),
        (HEAD + '"Elm,8,2027-03-04,no', "quotes"),
        (HEAD + "{{secret:BANK}},8,2027-03-04,no", "names a secret"),
        (HEAD.replace("amount", "amont") + "Elm,8,2027-03-04,no", 'Is "amont" meant?'),
        (HEAD.replace("\n", ",Amount\n") + "Elm,8,2027-03-04,no,9", "given twice"),
        (HEAD + "Elm,8,2027-03-04,no\nTotal,8,2027-03-04,no", 'line 3: "Total" looks like a sum'),
        (HEAD + "\x1b[32mElm,8,2027-03-04,no", "control character"),
        (HEAD, "no rows"),
        ("", "is empty"),
        ((HEAD + "Café,8,2027-03-04,no").encode("cp1252"), "CSV UTF-8"),
        (b"PK\x03\x04 and no more", "no XLSX workbook"),
        (HEAD + "Elm,8,2027-03-04,no\n" * 10_001, "10,000 rows at most"),
    ],
    ids=lambda given: str(given)[-24:],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, told):
    with pytest.raises(TabwardenError) as raised:
        read(tmp_path, text)
    assert told in str(raised.value)


def test_a_value_may_be_given_for_every_row(tmp_path):
    [row] = read(tmp_path, "shop_name,amount,day\nElm,8,2027-03-04", billable="Y")
    assert row["billable"] == "yes"
