"""The bridge's masking. tests/extension/masking.test.js runs the same vectors against the extension's."""

import json
from pathlib import Path

import pytest

from tabwarden.policy.cards import Card, Fact
from tabwarden.reply import Hit, Image, Reply
from tabwarden.secrets.table import NAMES, is_distinct, is_secret_name
from tabwarden.secrets.vault import Vault

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))
NUMBER, TAB = "4111111111111111", 7


def vault_with(*secrets):
    vault = Vault()
    for secret in secrets:
        vault.keep(secret, TAB)
    return vault


@pytest.mark.parametrize(("places", "names"), VECTORS["names"].items())
def test_where_a_name_is_secret(places, names):
    found = {name: " ".join(place for place in NAMES if is_secret_name(name, place)) for name in names}
    assert found == dict.fromkeys(names, places)


def test_which_values_are_distinct():
    yes, no = VECTORS["distinct"]["yes"], VECTORS["distinct"]["no"]
    assert list(filter(is_distinct, yes + no)) == yes


@pytest.mark.parametrize("case", VECTORS["texts"], ids=lambda case: case["text"])
def test_text(case):
    vault = vault_with(case.get("secret", ""))
    assert vault.hide(case["text"], TAB, key="note") == case.get("masked", case["text"])


@pytest.mark.parametrize("case", VECTORS["json"])
def test_free_json_has_no_structure(case):
    given, masked = {"id": case["value"]}, {"id": case["masked"]}
    reply = Reply(value=given, records=[given], tabs=[given], downloads=[given], edit=given)
    assert vault_with(case.get("secret", "")).hide(reply, TAB) == Reply(
        value=masked, records=[masked], tabs=[masked], downloads=[masked], edit=masked
    )


def test_keys_that_mask_alike_all_stay():
    assert Vault().hide({NUMBER: 1, "5555555555554444": 2.0, "n": float(NUMBER)}) == {
        "••••": 1,
        "••••'": 2.0,
        "n": "••••",
    }


def test_a_short_secret_leaves_numbers_alone():
    box = {"tabId": 737, "width": 737}
    assert vault_with("737").hide(box, TAB) is box


def test_a_short_secret_is_masked_as_a_number_in_a_tools_input():
    given = {"tabId": 737, "input": {"n": 737, "more": [{"m": 737.0}, 738]}}
    assert vault_with("737").hide(given, TAB) == {
        "tabId": 737,
        "input": {"n": "••••", "more": [{"m": "••••"}, 738]},
    }


def test_declared_structure_is_left_alone():
    vault = vault_with("not_found", "e12345", "123", "page_tools", "48151623")
    reply = Reply(
        status="refused",
        reason="not_found",
        ticket="e12345",
        cursor="123",
        tab_id=48151623,
        hits=[Hit(ref="e12345", role="page_tools", name="Pay", tag="page_tools")],
        image=Image(data=f"+{NUMBER}+", mime_type="image/png", width=1, height=1),
    )
    assert vault.hide(reply, TAB) is reply
    card = Card(
        verb="call",
        call_class="commit",
        facts=[Fact(label="runs", text="it", language="page_tools")],
        id="e12345",
        kind="action",
        agent="123",
        tool="page_tools",
        step=48151623,
        opened_at=0,
    )
    assert vault.hide(card, TAB) is card
