"""Which addresses and which links look like a change."""

import json
from pathlib import Path

import pytest

from tabwarden.policy.addresses import Address
from tabwarden.policy.controls import Control, reason_for_link

ADDRESSES = json.loads((Path(__file__).parent / "files" / "addresses.json").read_text())
SITE = "https://delete.example.org"


@pytest.mark.parametrize("path", ADDRESSES["changes"])
def test_an_address_that_gives_an_order(path):
    assert Address(SITE + path).order


@pytest.mark.parametrize("path", ADDRESSES["reads"])
def test_an_address_that_only_holds_such_a_word(path):
    assert Address(SITE + path).order == ""


@pytest.mark.parametrize(
    ("control", "path"),
    [
        (Control("Remove Jo"), "/m?x=41"),
        (Control("Remove Jo Smith from the team"), "/m/41"),
        (Control("Delete"), "/articles/7/x"),
        (Control("Delete"), "/x?p=7"),
        (Control("Permanently delete this old draft"), "/d/7"),
        (Control("Diesen alten Eintrag löschen"), "/e/7"),
        (Control("この行を削除"), "/e/7"),
        (Control("🗑"), "/e/7"),
        (Control("row action small trash", is_hint=True), "/e?n=7"),
        (Control("Delete project"), "/p?project=7"),
        (Control("Log out"), "/bye"),
        (Control("Cancel"), "/o?n=7"),
        (Control("Cancel order"), "/o/7"),
        (Control("Archive"), "/m/7/a"),
        (Control("Add to cart"), "/c?sku=7"),
        (Control("OK", question="Delete Jo?"), "/m/41"),
        (Control("Jo", {"onclick": "return confirm('Sure?')"}), "/m/41"),
        (Control("Jo", {"data-turbo-confirm": "Sure?"}), "/m/41"),
        (Control("Jo", {"data-method": "delete"}), "/m/41"),
    ],
)
def test_a_link_that_gives_an_order(control, path):
    assert reason_for_link(control, SITE + path)


@pytest.mark.parametrize(
    ("control", "path"),
    [
        (Control("Next"), "/items?after=41"),
        (Control("How to delete your account"), "/item?id=7"),
        (Control("Remove stains from a carpet"), "/articles/7"),
        (Control("Remove the old API"), "/jo/app/issues/7"),
        (Control("remove()"), "/library/os.html"),
        (Control("DELETE"), "/docs/methods/delete"),
        (Control("delete"), "/items?tag=delete"),
        (Control("Deleted items"), "/items?folder=7"),
        (Control("Remove filter"), "/items?owner=7"),
        (Control("✖ Clear all filters"), "/items?staff=1"),
        (Control("Remove legacy code"), "/issues?state=open&milestone=7"),
        (Control("Cancel"), "/orders/7"),
        (Control("Archive"), "/archive"),
        (Control("Run 42"), "/runs/42"),
        (Control("Add user"), "/users/new?team=7"),
        (Control("Edit"), "/e?id=7"),
        (Control("OK", question="Welcome back"), "/m/41"),
        (Control(""), "/m/41"),
    ],
)
def test_a_link_that_leads_to_something_to_read(control, path):
    assert reason_for_link(control, SITE + path) == ""
