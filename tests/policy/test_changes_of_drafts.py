"""Cards for a site that keeps records under their names, and sends drafts while the agent types."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tabwarden.page.entries import Input
from tabwarden.page.surroundings import Surroundings
from tabwarden.policy.changes.wording import NOT_SET, changes_of
from tests.support.changes import NOW, control, fetched, page, reduced, sent


def typing(text):
    return Surroundings(inputs=(Input("type", 1, "textbox", "Body", text, True),), typed=(text,))


def edit(before, after, on):
    write, known = sent("PUT", "/notes/7", after), fetched("/notes/7", before)
    return changes_of(reduced(write, known, on=on))


@pytest.mark.parametrize(
    ("path", "record"),
    [
        ("/bags/notes/Draft%20of%20Oak", "Draft of Oak"),
        ("/bags/notes/Elm", "Elm"),
        ("/bags/notes/Ash", "notes/Ash"),
        ("/bags/notes/my-garden", "My garden"),
        ("/bags/notes/17", "My garden"),
    ],
)
def test_a_removal_is_not_named_for_a_heading_that_its_address_belies(path, record):
    known = fetched("/read/notes/Elm", {"title": "Elm"})
    [change] = changes_of(reduced(sent("DELETE", path, {}), known, on=page(headings=("My garden",))))
    assert (change.record, change.note) == (record, "removed")


def test_a_record_goes_by_its_own_title_before_one_inside_it():
    draft = {"parent": {"title": "Oak"}, "title": "Copy", "text": "Tall"}
    assert {change.record for change in changes_of(reduced(sent("POST", "/notes", draft)))} == {"Copy"}


def test_a_record_that_is_made_again_has_no_before():
    first, again = (sent("PUT", "/notes/Oak", {"title": "Oak", "text": text}) for text in ("Tall", "Old"))
    assert reduced(again, sent("DELETE", "/notes/Elm", {}), first).baseline
    assert not reduced(again, sent("DELETE", "/bag/notes/Oak", {}), first).baseline


@pytest.mark.parametrize(
    ("after", "note"), [("Water", None), ("Dig. Wa", None), ("Dig. Weed", NOT_SET), ("", NOT_SET)]
)
def test_a_draft_that_leaves_in_the_middle_of_the_typing_is_the_agents(after, note):
    [change] = edit({"text": "Dig. "}, {"text": after}, typing("Water the beans"))
    assert change.note == note


def test_words_that_a_draft_took_first_are_still_the_agents_but_a_number_is_not():
    on = replace(page(), typed=("Water the beans", "19.50", "Leeks"))
    before = {"text": "Dig. ", "price": "5", "crop": "Leeks"}
    after = {"text": "Dig. Water the beans", "price": "19.50", "crop": "Leeks, kale"}
    assert [change.note for change in edit(before, after, on)] == [None, NOT_SET, NOT_SET]


def test_a_field_that_the_agent_named_goes_by_that_name():
    on = replace(page(control("key", "", "soil"), control("value", "", "clay")), typed=("soil", "clay"))
    [change] = edit({"title": "Oak"}, {"title": "Oak", "soil": "clay"}, on)
    assert (change.field, change.after) == ("soil", "clay")


@pytest.mark.parametrize(("ahead", "fields"), [(0, []), (86_400, ["at"])])
def test_the_present_time_in_digits_alone_is_a_timestamp(ahead, fields):
    at = datetime.fromtimestamp(NOW + ahead, UTC).strftime("%Y%m%d%H%M%S123")
    assert [change.field for change in edit({"at": "20240301090000000"}, {"at": at}, page())] == fields
