"""How a connection's messages are read: for a card, for a grant, and against an earlier card."""

import base64
import struct

import pytest

from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.bodies import query_fields
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.shown_values import shown_values
from tabwarden.policy.writes import Write
from tabwarden.protocol.events import SentMessage

URL = "wss://shop.example/live"


def sending(*contents):
    messages = [
        SentMessage(
            data=base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode(),
            binary=isinstance(content, bytes),
        )
        for content in contents
    ]
    return Write(id="1", tab_id=1, method="SEND", url=URL, resource="WebSocket", messages=messages)


def card_of(*contents):
    return "\n".join(fact.text for fact in sending(*contents).facts())


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("delete row 7", "delete row 7"),
        ('42["rename",{"to":"Bob"}]', '["rename", {"to": "Bob"}]'),
        (b'\x06\x00\x00\xffshell{"code":"rm -r"}{}', '{"code": "rm -r"}'),
        (b"\x0a\x10\x0a\x05Lunch\x21" + struct.pack("<d", 12.5), '1.1 = "Lunch"\n1.4 = 12.5'),
        (b"\xff\x07", "ff 07"),
        ("[" * 100_000, "[[["),
    ],
    ids=["text", "framed JSON", "JSON among bytes", "protobuf", "bytes", "unclosed"],
)
def test_a_card_shows_what_can_be_read(content, shown):
    assert shown in card_of(content)


@pytest.mark.parametrize(
    "content",
    [
        '{"password":"hunter2"}',
        '42["login",{"password":"hunter2"}]',
        b'\xff{"password":"hunter2"}',
        "password=hunter2",
    ],
)
def test_a_value_with_a_secret_name_is_masked(content):
    card = card_of(content)
    assert "hunter2" not in card
    assert b"hunter2".hex(" ") not in card


def test_a_socket_belongs_to_its_site_and_a_message_names_its_operation():
    assert AccessRequest("write", URL).site == "https://shop.example"
    assert sending('{"type":"draft"}', '42["publish",1]', '{"type":"draft"}').operation == "draft publish"


@pytest.mark.parametrize(
    ("contents", "matches"),
    [
        (['{"type":"save","amt":12}'], True),
        (['42["save",{"amt":"12"}]'], True),
        (['{"type":"save","amt":999}'], False),
        (['{"type":"delete","amt":12}'], False),
        (['{"type":"premium","amt":12}'], False),
        (['{"amt":12}', '{"amt":12}'], False),
        (['{"amt":12}', b"\xff\x00"], False),
    ],
)
def test_messages_are_compared_with_the_card(contents, matches):
    values = tuple(shown_values(query_fields("amt=12")))
    expected = Expectation("https://shop.example/pay", values, "POST", "https://shop.example/pay")
    assert (not expected.differences(sending(*contents), 0)) == matches
