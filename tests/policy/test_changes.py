"""A write is reduced to its record, its fields, and their values before and after."""

import base64
import copy
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwarden.page.entries import Input
from tabwarden.policy.changes.wording import NOT_SET, changes_of, facts_of
from tabwarden.policy.writes import Write
from tests.support.changes import NOW, SITE, control, fetched, page, posted, reduced, sent

TOKEN = "9f86d081884c7d659a2feaa0c55ad015"


def catalog():
    items = [{"id": n, "name": f"Chair {n}", "price": 10.0 * n, "visible": True} for n in range(1, 100)]
    return {
        "version": 3,
        "items": [{"id": 700, "name": "Oak table", "price": 240.0, "visible": True}, *items],
    }


def lines(reduction):
    return [(c.record, c.field, c.before, c.after) for c in changes_of(reduction)]


def facts(reduction):
    return {fact.label: fact.text for fact in facts_of(reduction)}


def test_a_whole_state_is_reduced_to_the_field_that_changed():
    state = catalog()
    state["items"][0] |= {"price": 199, "visible": False}
    state["items"][5]["price"] = 50
    on = page(control("price", "240", "199"))
    reduction = reduced(sent("PUT", "/catalog.json", state), fetched("/catalog.json", catalog()), on=on)
    assert lines(reduction) == [("Oak table", "Price", "240.0", "199"), ("Oak table", "visible", "yes", "no")]
    assert [change.note for change in changes_of(reduction)] == [None, NOT_SET]
    assert reduction.unchanged == 399


def test_lists_are_matched_by_id_and_a_missing_record_is_removed():
    state = catalog()
    del state["items"][0]
    state["items"].append({"id": 701, "name": "Pine shelf", "price": 45})
    reduction = reduced(sent("POST", "/save", {"state": state}), fetched("/load", {"data": catalog()}))
    assert lines(reduction) == [
        ("Pine shelf", "id", None, "701"),
        ("Pine shelf", "name", None, "Pine shelf"),
        ("Pine shelf", "price", None, "45"),
        ("Oak table", "", "Oak table", None),
    ]


def test_another_order_is_a_change():
    state = catalog()
    state["items"].reverse()
    [(_, field, _, _)] = lines(reduced(sent("PUT", "/c", state), fetched("/c", catalog())))
    assert field == "items.(order)"


@pytest.mark.parametrize(
    "write",
    [
        sent("PATCH", "/api/items/700", {"price": 199}),
        sent("POST", "/api/update", {"id": 700, "price": 199}),
        sent("POST", "/graphql", {"variables": {"id": 700, "input": {"price": 199}}}),
        posted("/api/items/700", {"data": '{"price": 199}'}),
    ],
)
def test_one_record_is_found_by_its_id_in_what_the_page_fetched(write):
    users = fetched("/api/users", [{"id": 700, "name": "Ada"}])
    found = lines(reduced(write, users, fetched("/api/items", catalog())))
    assert ("Oak table", "price", "240.0", "199") in found


def test_a_second_new_record_is_not_taken_for_an_edit_of_the_first():
    first = reduced(sent("POST", "/items", {"name": "Oak", "price": 1}))
    second = reduced(sent("POST", "/items", {"name": "Pine", "price": 1}), first.afterwards)
    assert lines(second) == [("Pine", "name", None, "Pine"), ("Pine", "price", None, "1")]
    assert "before" in facts(second)


def test_the_last_write_is_the_before_of_the_next():
    first = reduced(sent("PATCH", "/items/700", {"price": 199}), fetched("/items", catalog()))
    back = reduced(
        sent("PATCH", "/items/700", {"price": 240}), first.afterwards, fetched("/items", catalog())
    )
    assert lines(back) == [("Oak table", "price", "199", "240")]


def test_a_form_is_compared_with_how_it_loaded():
    on = page(
        control("name", "Oak table"),
        control("shelf", "1", "2", "choice", {"1": "Top", "2": "Bottom"}),
        control("visible", "on", "", "box"),
        control("owner", "7", kind="hidden"),
    )
    fields = {"name": "Oak table", "shelf": "2", "owner": "8", "csrf": TOKEN, "extra": "1"}
    reduction = reduced(posted("/items/700", fields), on=on)
    assert lines(reduction) == [
        ("Oak table", "Shelf", "Top", "Bottom"),
        ("Oak table", "owner", "7", "8"),
        ("Oak table", "extra", None, "1"),
        ("Oak table", "Visible", "yes", "no"),
    ]
    assert facts(reduction)["tokens and times"] == '"csrf"'


def test_what_a_link_put_in_a_form_is_not_its_before():
    on = page(control("name", "Jo"), control("role", "admin"), path="/users/add?name=Jo&role=admin")
    assert ("Jo", "Role", None, "admin") in lines(
        reduced(posted("/users/add", {"name": "Jo", "role": "admin"}), on=on)
    )


@pytest.mark.parametrize(
    ("name", "before", "after", "is_change"),
    [
        ("k", "0cc175b9c0f1b6a831c399e269772661", TOKEN, False),
        ("saved", NOW - 9000, NOW, False),
        ("timestamp", "2026-01-01", "2027-03-01", True),
        ("token", "silver", "gold", True),
        ("deleted", None, NOW, True),
        ("owner_id", "0cc175b9c0f1b6a831c399e269772661", TOKEN, True),
        ("account", "DE89370400440532013000", "DE02120300000000202051", True),
    ],
)
def test_a_token_or_a_timestamp_is_known_by_its_value(name, before, after, is_change):
    reduction = reduced(sent("PUT", "/s", {"a": 1, name: after}), fetched("/s", {"a": 1, name: before}))
    assert bool(lines(reduction)) == is_change


def test_a_confirmation_names_the_question_and_the_record():
    on = page(question='Are you sure you want to delete "Spring menu"?', headings=("Delete",))
    reduction = reduced(posted("/issues/1/delete", {}), on=on)
    assert lines(reduction) == [("Spring menu", "", "Spring menu", None)]
    assert "Are you sure" in facts(reduction)["the page asked"]


def test_a_secret_is_masked_on_both_sides():
    reduction = reduced(
        sent("PUT", "/me", {"a": 1, "api_key": "new"}), fetched("/me", {"a": 1, "api_key": "old"})
    )
    assert [line[2:] for line in lines(reduction)] == [("••••", "••••")]


@pytest.mark.parametrize("body", [b"\x08\x96\x01\xff", b'{"a": 1, "a": 2}'])
def test_what_cannot_be_read_is_described_by_the_actions(body):
    write = Write(
        id="1", tab_id=1, method="POST", url=SITE, resource="Fetch", body=base64.b64encode(body).decode()
    )
    reduction = reduced(write.document, on=page(control("amount", "", "12.50")))
    assert [line[1:] for line in lines(reduction)] == [("Amount", None, "12.50"), ("click", None, "Save")]
    assert "cannot be read" in facts(reduction)


_PLAIN = st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(["", "a", "1", "b c"])
_TREES = st.recursive(
    _PLAIN,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "a", "7", "8"]), inner)
    ),
    max_leaves=12,
)


@given(_TREES, _TREES)
def test_nothing_that_changed_is_left_off(before, after):
    first, second = {"kept": 1, "part": before}, {"kept": 1, "part": after}
    reduction = reduced(sent("PUT", "/s", second), fetched("/s", copy.deepcopy(first)))
    is_told = lines(reduction) or reduction.left_out or "left empty" in facts(reduction)
    assert bool(is_told) == (json.dumps(before, sort_keys=True) != json.dumps(after, sort_keys=True))


def test_a_time_that_only_gets_past_caches_is_no_part_of_the_address():
    before = fetched("/layout?1799999990000", {"dock": {"width": 139.5}, "theme": "dark"})
    write = sent("PUT", "/layout?1799999999999", {"dock": {"width": 200}, "theme": "dark"})
    assert [line[1:] for line in lines(reduced(write, before))] == [("dock.width", "139.5", "200")]


def test_a_file_goes_by_its_name_in_the_address():
    write = posted("/files/old-notes.txt", {})
    reduction = reduced(replace(write, method="DELETE"), on=page(headings=("Move to Trash",)))
    assert lines(reduction)[0][0] == "old-notes.txt"


def test_a_closed_dialogs_field_gives_no_before():
    hidden = replace(control("action", "block", kind="hidden"), is_shut_away=True)
    write = posted("/issues/7/labels", {"action": "attach"})
    assert [line[2:] for line in lines(reduced(write, on=page(hidden)))] == [(None, "attach")]


def test_an_option_that_was_chosen_in_a_menu_goes_by_its_words():
    chosen = Input("form", 1, "combobox", "Labels", "bug", sets_field=True, choices={"1": "bug"})
    reduction = reduced(posted("/issues/labels", {"id": "1"}), on=replace(page(), inputs=(chosen,)))
    assert [line[1:] for line in lines(reduction)] == [("Labels", None, "bug")]


def test_a_scripts_own_form_clears_nothing_in_the_pages():
    on = page(control("action", "edit", kind="hidden"), control("private", "1", None, "choice", {"1": "yes"}))
    reduction = reduced(posted("/query/1", {"action": "retire"}), on=on)
    assert [change[1:] for change in lines(reduction)] == [("action", "edit", "retire")]
    assert facts(reduction)["not sent"] == '"Private"'
