"""A page that sends all its state for each change gets a card about that change."""

from dataclasses import replace

from tabwarden.policy.changes.wording import NOT_SET, changes_of
from tabwarden.supervision.page_data import _Known, _PageData
from tests.policy.test_changes import lines
from tests.support.changes import control, fetched, page, reduced, sent


def rooms(*names):
    return [{"id": n, "name": name, "seats": 4} for n, name in enumerate(names, 1)]


def state(*names, **more):
    return {"rooms": rooms(*names), "template": {"seats": 4, "guests": []}, "mail": {"port": 25}} | more


def test_a_part_that_was_fetched_later_does_not_hide_the_whole():
    template = fetched("/state/template", {"seats": 4, "guests": ["Ann"]})
    write = sent("PUT", "/state", state("Attic", "Barn"))
    assert lines(reduced(write, template, fetched("/state", state("Attic", "Shed"))))[-1:] == [
        ("Shed", "name", "Shed", "Barn")
    ]


def test_the_later_part_is_the_before_of_that_part():
    write = sent("PUT", "/state", state("Attic", "Barn", mail={"port": 587}))
    known = fetched("/rooms", rooms("Attic", "Loft")), fetched("/state", state("Cellar", "Shed"))
    assert [line[1:] for line in lines(reduced(write, *known))] == [
        ("mail.port", "25", "587"),
        ("name", "Loft", "Barn"),
    ]


def test_what_the_page_adds_is_not_put_down_to_the_open_dialog_or_to_a_closed_ones_field():
    after = state("Attic", "Barn", mail={"port": 25, "host": "localhost"})
    after["rooms"][0]["drawn"] = "twice"
    closed = replace(control("host", "localhost"), form=2, is_shut_away=True)
    on = page(control("name", "Shed", "Barn"), closed, headings=("Edit Shed",))
    reduction = reduced(sent("PUT", "/state", after), fetched("/state", state("Attic", "Shed")), on=on)
    assert lines(reduction) == [
        ("state", "mail.host", None, "localhost"),
        ("Attic", "drawn", None, "twice"),
        ("Shed", "Name", "Shed", "Barn"),
    ]
    assert changes_of(reduction)[1].note == NOT_SET


def test_a_nameless_record_inside_another_says_whose_it_is():
    before, after = state("Attic"), state("Attic")
    before["rooms"][0]["keys"], after["rooms"][0]["keys"] = [{"id": 7, "cut": 1}], [{"id": 7, "cut": 2}]
    assert lines(reduced(sent("PUT", "/state", after), fetched("/state", before))) == [
        ("keys 7 of Attic", "cut", "1", "2")
    ]


def test_polls_do_not_push_out_what_was_fetched_once():
    data = _PageData("one")
    for at, path in enumerate(["/state", *(f"/events?since={n}" for n in range(100))]):
        data.add(_Known(at, 1, fetched(path, {})))
    kept = [each.at for each in data.known]
    assert (len(kept), kept[0], kept[-1]) == (40, 100, 0)
