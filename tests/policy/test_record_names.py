"""A card names the record that changes, and calls each field by its own label."""

from dataclasses import replace

import pytest

from tabwarden.page.entries import Input
from tabwarden.page.surroundings import Surroundings
from tabwarden.policy.changes.background import is_background, is_impersonal
from tabwarden.policy.changes.documents import Document
from tabwarden.policy.changes.wording import changes_of
from tests.support.changes import NOW, SITE, control, fetched, page, posted, reduced, sent

OPEN = Input("click", 1, "button", "Sheet", own_marks=frozenset({"Sheet"}))


def said(reduction):
    return [(change.field, change.before, change.after) for change in changes_of(reduction)]


@pytest.mark.parametrize(
    ("path", "on", "record"),
    [
        ("/pages/5/delete", page(headings=("Delete Old notice",)), "Old notice"),
        (
            "/pages/5/delete",
            page(headings=("Remove",), question="Delete Oak table? It is final."),
            "Oak table",
        ),
        ("/pages/5/delete", page(headings=("Old notice",), question="Delete this page?"), "Old notice"),
        ("/files/plan.txt/versions", page(headings=("Rename",)), "plan.txt"),
        ("/forms/send.html", page(headings=("Order 7",)), "Order 7"),
        (
            "/api/shells",
            replace(page(headings=("Sheets", "Texts", "Other")), has_subject=False),
            "api/shells",
        ),
    ],
)
def test_a_post_with_no_values_is_named_for_its_record(path, on, record):
    known = fetched("/files/plan.txt", {"name": "plan.txt"})
    assert {change.record for change in changes_of(reduced(posted(path, {}), known, on=on))} == {record}


def test_a_layout_that_names_what_was_opened_is_housekeeping_once_that_has_had_its_write():
    before, after = ({"panes": {"main": {"kind": kind}}} for kind in ("", "Sheet"))
    on = Surroundings(headings=("Welcome",), inputs=(OPEN,))
    write, known = sent("PUT", "/layouts/mine", after), fetched("/layouts/mine", before)
    echo = reduced(write, known, on=on)
    assert (echo.records[0].name, is_impersonal(echo)) == ("layouts/mine", True)
    assert not is_impersonal(reduced(write, known, on=replace(on, is_after_input=True)))


def test_a_patch_takes_nothing_away_and_one_that_changes_nothing_is_background():
    whole = sent("PUT", "/files/plan", {"path": "plan", "content": "Dig"})
    assert said(reduced(sent("PATCH", "/files/plan", {"path": "done"}), whole)) == [("path", "plan", "done")]
    first = reduced(sent("PATCH", "/files/plan", {"path": "done"}), whole).afterwards
    for content, passes in (("Dig", True), ("Sow", False)):
        later = reduced(sent("PATCH", "/files/plan", {"content": content}), first, on=Surroundings())
        assert is_background(later, [first], NOW, is_habitual=False) == passes


def test_a_value_that_only_equals_a_choice_keeps_its_own_name():
    choice = Input("form", 1, "combobox", "Labels", "bug", True, choices={"1": "bug"})
    on = replace(page(control("readme", "1", kind="hidden"), path="/issues/1"), inputs=(choice,))
    write = posted("/labels", {"id": "1", "issue_ids": "1", "readme": "1"})
    assert [field for field, _, _ in said(reduced(write, on=on))] == ["Labels", "issue_ids", "readme"]


@pytest.mark.parametrize(("legible", "has_it"), [("a.txt", False), ("Lunch\na.txt", True), ("", True)])
def test_an_unreadable_message_that_lacks_what_was_typed_does_not_use_it_up(legible, has_it):
    inputs = Input("type", 1, "textbox", "Title", "Lunch", True), Input("upload", 2, "button", "Receipt")
    write = Document("SEND", f"{SITE}/stream", None, legible=legible)
    reduction = reduced(write, on=Surroundings(inputs=inputs, is_after_input=True))
    assert (("Title", None, "Lunch") in said(reduction), reduction.has_inputs) == (has_it, has_it)
