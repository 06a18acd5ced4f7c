"""Which requests carry what a card showed, and no more."""

import base64
import json
from dataclasses import replace

import pytest

from tabwarden.policy.expectations import Expectation
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.tokens import is_form_token, is_present_time, is_token
from tabwarden.policy.writes import Write

SITE = "https://www.bank.example"
NOW = 1_800_000_000
VALUES = (
    ShownValue(("from_account",), "Savings", "From"),
    ShownValue(("to",), "acct-88", "To", text="Rent"),
    ShownValue(("amount",), "12.50", "Amount"),
    ShownValue(("note",), "", "Note"),
    ShownValue(("urgent",), "", "Urgent", ticked=False),
    ShownValue(("receipt",), "yes", "Send a receipt", ticked=True),
    ShownValue(("do",), "pay", is_optional=True),
)
FORM = Expectation(f"{SITE}/payees/41", VALUES, "POST", f"{SITE}/pay", is_addressed=True, words="Pay")
SCRIPTED = replace(FORM, method="GET", url=FORM.page, is_addressed=False)
FIELDS = {"from_account": "Savings", "to": "acct-88", "amount": "12.50", "note": "", "receipt": "yes"}
ENCODED = "from_account=Savings&to=acct-88&amount=12.50&note=&receipt=yes"


def write(body, url="/pay", method="POST", **more):
    text = body if isinstance(body, str) else json.dumps(body)
    address = SITE + url if url.startswith("/") else url
    content = base64.b64encode(text.encode("utf-8", "surrogateescape")).decode()
    return Write(id="1", tab_id=1, method=method, url=address, resource="Fetch", body=content, **more)


def multipart(*parts, end="--b--\r\n", **more):
    body = "".join(f"--b\r\nContent-Disposition: form-data; {head}\r\n\r\n{text}\r\n" for head, text in parts)
    return write(body + end, content_type="multipart/form-data; boundary=b", **more)


def without(*names):
    return {name: value for name, value in FIELDS.items() if name not in names}


def graphql(document):
    return write({"query": document, "operationName": "P", "variables": {"input": FIELDS}}, "/graphql")


FAITHFUL = {
    "as the browser would": write(f"{ENCODED}&do=pay"),
    "as JSON": write(FIELDS),
    "as plain text": write("".join(f"{name}={value}\r\n" for name, value in FIELDS.items())),
    "as multipart": multipart(*((f'name="{name}"', value) for name, value in FIELDS.items())),
    "in the query": write("", f"/pay?{ENCODED}"),
    "wrapped": write({"payment": FIELDS}),
    "as pairs": write(list(FIELDS.items())),
    "as names and values": write([{"name": name, "value": value} for name, value in FIELDS.items()]),
    "as JSON in a field": write("data=" + json.dumps(FIELDS, separators=(",", ":"))),
    "with JSON's own types": write(FIELDS | {"amount": 12.5, "receipt": True, "urgent": False, "note": None}),
    "in another case": write(without("from_account") | {"fromAccount": "Savings"}),
    "renamed": write(without("amount") | {"sum": "12.50"}),
    "by an option's words": write(FIELDS | {"to": "Rent"}),
    "with a value in the path": write(without("to"), "/pay/acct-88"),
    "with the page's record": write(FIELDS | {"payeeId": 41}),
    "with tokens and the time": write(FIELDS | {"_csrf": "x1", "nonce": "9f86d081884c", "at": NOW * 1000}),
    "to the same address in an API": write(FIELDS, "/api/v2/pay.json", "PUT"),
}
UNFAITHFUL = {
    "another value": write(FIELDS | {"amount": "1250"}),
    "another number": write(FIELDS | {"amount": 1250}),
    "other zeros in text": write(FIELDS | {"amount": "12.5"}),
    "two values crossed": write(FIELDS | {"from_account": "acct-88", "to": "Savings"}),
    "one more field": write(FIELDS | {"fee": "3"}),
    "one more that is empty": write(FIELDS | {"limit": None}),
    "one more that is false": write(FIELDS | {"insured": False}),
    "one more in the query": write(FIELDS, "/pay?all=1"),
    "a value twice": write(FIELDS | {"tip": "12.50"}),
    "a key twice": write(json.dumps(FIELDS).replace("{", '{"amount": "999", ')),
    "an empty field filled": write(FIELDS | {"note": "gift"}),
    "a box ticked": write(FIELDS | {"urgent": True}),
    "a box cleared": write(FIELDS | {"receipt": False}),
    "a box under another meaning": write(without("receipt") | {"recurring": True}),
    "a value under a name that deletes": write(without("to") | {"delete": "acct-88"}),
    "a field left out": write(without("amount")),
    "another button": write(FIELDS | {"do": "schedule"}),
    "another record": write(FIELDS | {"payeeId": 42}),
    "a record with an opaque id": write(FIELDS | {"account": "550e8400-e29b-41d4-a716-446655440000"}),
    "a field with a token's letters": write(FIELDS | {"annonce": "a1b2c3d4e5"}),
    "a token's name on words": write(FIELDS | {"nonce": "all"}),
    "another time": write(FIELDS | {"at": (NOW + 86_400) * 1000}),
    "another path": write(FIELDS, "/refund"),
    "a longer path": write(FIELDS, "/pay/all"),
    "another site": write(FIELDS, "https://other.example/pay"),
    "a deletion": write(FIELDS, method="DELETE"),
    "a deletion by a header": write(FIELDS, override="DELETE"),
    "wrapped in a deletion": write({"delete": FIELDS}),
    "wrapped in another record": write({"payees": {"42": FIELDS}}),
    "renamed and crossed": write(without("from_account", "to") | {"from": "acct-88", "to_id": "Savings"}),
    "a value where a name would be": write(without("amount") | {"split": [["Eve", "12.50"]]}),
    "the time as an order": write(FIELDS | {"published_at": NOW}),
    "a number with a token's name": write(FIELDS | {"token": "25000000"}),
    "a token's address": write(FIELDS | {"token_address": "0x52908400098527886e0f"}),
    "a part in another encoding": multipart(
        *((f'name="{name}"\r\nContent-Transfer-Encoding: base64', value) for name, value in FIELDS.items())
    ),
    "bytes": write("\udcff\udcfe"),
    "a body cut short": write(FIELDS, complete=False),
}


@pytest.mark.parametrize("way", FAITHFUL)
def test_the_cards_values_pass_however_they_are_sent(way):
    assert FORM.differences(FAITHFUL[way], NOW) == []


@pytest.mark.parametrize("way", UNFAITHFUL)
def test_anything_else_is_a_difference(way):
    assert FORM.differences(UNFAITHFUL[way], NOW)


@pytest.mark.parametrize(
    ("sent", "passes"),
    [
        (write(FIELDS, "/api/payments"), True),
        (write(FIELDS, "/api/payees/41/payments"), True),
        (write(FIELDS, "https://api.bank.example/payments"), True),
        (write(FIELDS, "wss://www.bank.example/live", "SEND"), True),
        (graphql("mutation P($input: In!) { pay(input: $input) { id } }"), True),
        (write(FIELDS, "/api/payees/42/payments"), False),
        (write(FIELDS, "/api/payments/publish"), False),
        (write(FIELDS, "/api/deletePayee"), False),
        (write(FIELDS, "https://evilbank.example/payments"), False),
        (write(FIELDS, "https://www.bank.example:8443/payments"), False),
        (graphql("mutation P($input: In!) { pay(input: $input, times: 9) { id } }"), False),
        (graphql("mutation P($input: In!) { cancelAll(input: $input) { id } }"), False),
    ],
)
def test_a_form_with_no_address_leaves_one_on_its_own_site_to_its_script(sent, passes):
    assert (not SCRIPTED.differences(sent, NOW)) == passes


def test_values_under_one_name_keep_their_order():
    rows = replace(FORM, values=tuple(ShownValue((n,), v) for n, v in zip("iqiq", "a1b5", strict=True)))
    assert rows.differences(write("i=a&q=1&i=b&q=5"), NOW) == []
    assert rows.differences(write({"i": ["a", "b"], "q": [1, 5]}), NOW) == []
    assert rows.differences(write("i=a&q=5&i=b&q=1"), NOW)


def test_a_box_or_a_name_that_stands_for_a_record_keeps_its_number():
    box, quantity = ShownValue(("ids",), "7", ticked=True), ShownValue(("qty[7]",), "2")
    rows = replace(FORM, values=(box, quantity))
    assert rows.differences(write({"ids": [7], "qty": {"7": 2}}), NOW) == []
    assert rows.differences(write("ids=1&qty[7]=2"), NOW) and rows.differences(write("ids=7&qty[8]=2"), NOW)


@pytest.mark.parametrize(
    ("url", "passes"),
    [
        ("/api/users/ann", True),
        ("/api/users/update", True),
        ("https://api.bank.example/users/ann", True),
        ("/api/users/bob", False),
        ("/api/orders/8", False),
        ("https://ads.bank.example/users/ann", False),
    ],
)
def test_a_script_keeps_to_the_record_of_its_page(url, passes):
    page = "https://app.bank.example/users/ann"
    form = Expectation(page, (ShownValue(("qty",), "8"),), "GET", page)
    sent = write({"qty": 8}, f"https://app.bank.example{url}" if url.startswith("/") else url)
    assert (not form.differences(sent, NOW)) == passes


def test_a_script_sends_all_of_a_forms_unnamed_fields():
    def unnamed(label, value, **more):
        return ShownValue((), value, label, is_optional=True, is_for_script=True, **more)

    values = [unnamed("Email", "a@b.org"), unnamed("Again", "a@b.org"), unnamed("Limit", "5")]
    form = replace(SCRIPTED, values=(*values, unnamed("Stay signed in", "", ticked=False)), words="Sign up")
    assert form.differences(write({"login": "a@b.org", "max": 5, "remember": False}, "/api/users"), NOW) == []
    assert form.differences(write({"login": "a@b.org"}, "/api/users"), NOW)
    assert form.differences(write({"login": "5", "email_2": "a@b.org"}, "/api/users"), NOW)
    assert form.differences(write("", "/api/everything"), NOW)


@pytest.mark.parametrize(
    ("more", "value", "sent"),
    [
        ({"encoding": "windows-1252"}, ShownValue(("a",), "Zoë"), write("a=Zo%EB")),
        ({"encoding": "Shift_JIS"}, ShownValue(("a",), "東京"), write("a=%93%8C%8B%9E")),
        ({}, ShownValue(("a",), "one\ntwo"), write("a=one\r\ntwo\r\n")),
        ({}, ShownValue(("a",), 'x".pdf', is_file=True), multipart(('name="a"; filename="x%22.pdf"', ""))),
        ({}, ShownValue(("a",), "x.pdf", is_file=True), write("a=x.pdf")),
        ({}, ShownValue(("_method",), "delete"), write("", method="DELETE")),
    ],
)
def test_what_a_browser_makes_of_a_value_passes(more, value, sent):
    assert replace(FORM, values=(value,), **more).differences(sent, NOW) == []


def test_an_address_that_is_none_is_a_difference():
    assert replace(FORM, url="http://[?a=1").differences(write(FIELDS), NOW)


def test_a_writes_card_shows_both_values_of_a_key_that_comes_twice():
    shown = " ".join(fact.text for fact in write('{"amount": 999, "amount": 5}').facts())
    assert "999" in shown and "5" in shown


def test_half_of_an_emoji_can_be_shown_and_stored():
    sent = write({"note": "\ud83d", "method": "\ud83d"})
    assert all(fact.model_dump_json() for fact in sent.facts()) and sent.operation.encode()


def test_many_like_values_and_long_keys_are_compared():
    """Work that grew with the square of the size would run into the suite's time limit."""
    rows = replace(FORM, values=(ShownValue(("qty",), "1"), ShownValue(("note",), "")) * 5000)
    assert rows.differences(write({"qty": [1] * 5000, "note": [None] * 10_000}), NOW) == []
    for sent in (write({"k" * 400_000: [1] * 20_000}), write("[" * 900 + "1," * 20_000 + "1" + "]" * 900)):
        assert rows.differences(sent, NOW) and not rows.concerns(sent) and sent.facts()


def test_a_postcode_is_not_the_number_without_its_zero():
    assert replace(FORM, values=(ShownValue(("zip",), "01234"),)).differences(write({"zip": 1234}), NOW)


def test_a_secret_must_be_the_one_that_was_entered_and_stays_out_of_the_difference():
    login = replace(FORM, values=(ShownValue(("word",), "••••", is_secret=True),))
    assert login.differences(write({"word": "••••"}), NOW) == []
    [difference] = login.differences(write({"word": "hunter22"}), NOW)
    assert "hunter22" not in difference


def test_a_file_goes_by_its_name_and_a_body_that_was_cut_does_not_pass():
    upload = replace(FORM, values=(ShownValue(("scan",), "bill.pdf", is_file=True),))
    part = ('name="scan"; filename="bill.pdf"', "")
    assert upload.differences(multipart(part, complete=False), NOW) == []
    assert upload.differences(multipart(part, end="", complete=False), NOW)
    assert upload.differences(multipart(('name="scan"; filename="keys.pem"', "")), NOW)


def test_the_query_of_a_forms_address_is_part_of_it():
    form = replace(FORM, values=(), url=f"{SITE}/pay?id=7")
    assert [bool(form.differences(write("", url), NOW)) for url in ("/pay?id=7", "/pay?id=8", "/pay")] == [
        False,
        True,
        True,
    ]


def test_a_token_takes_both_a_name_and_a_value():
    tokens = [("csrfmiddlewaretoken", "a"), ("_wpnonce", "4f1d2a9c3b"), ("requestId", "8c1f-77ab-0e2d")]
    values = [("annonce", "4f1d2a9c3b"), ("id", "8c1f-77ab-0e2d"), ("csrf_amount", "5"), ("token", "gold")]
    assert [is_token(*field) for field in tokens + values] == [True] * 3 + [False] * 4
    assert not is_form_token("request_id", "8c1f-77ab-0e2d")


def test_only_the_present_moment_is_a_timestamp():
    assert is_present_time("2027-01-15T08:00:05.000Z", NOW) and is_present_time(str(NOW), NOW)
    assert not any(is_present_time(v, NOW) for v in ("2027-01-15", "2027-01-15T08:00", "2027-01-16T08:00Z"))


@pytest.mark.parametrize("filler", ["ACGT", '"\\', '"""x', "a=", "[", " ", "a:", "1"])
def test_a_megabyte_of_any_text_is_read(filler):
    """Work that grew with the square of the size would run into the suite's time limit."""
    text = filler * (1_000_000 // len(filler))
    for sent in (write({"query": text}), write(text), write({text: 1})):
        assert sent.facts() and not sent.only_reads and len(sent.operation) <= 200
        assert FORM.differences(sent, NOW)
