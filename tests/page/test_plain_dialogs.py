"""Dialogs and forms whose markup has no roles and ties no label to its field."""

import pytest

from tabwarden.page.diff_text import line_of
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.identity import Memory
from tabwarden.page.inventory import Patch
from tabwarden.page.surroundings import _question
from tabwarden.page.target_context import context_of
from tests.page.test_diffs import compare
from tests.page.test_nameless import label
from tests.page.test_records import it, survives
from tests.support.markup import page_from, patch_from

CLOSED = '<div><div class="modal" hidden=""><p>Other</p><button>Yes</button></div></div>'


def beside_closed_dialogs(inside):
    return page_from(
        f'{CLOSED}<div><div class="modal">{inside}<button id="it">Yes</button></div></div>{CLOSED}'
    )


def test_a_dialog_with_a_form_is_no_row():
    page = beside_closed_dialogs("<p>New room</p><input/><input/>")
    assert context_of(page, it(page)).row == ""


def test_a_question_is_still_a_record_and_is_quoted():
    page = beside_closed_dialogs("<p>Remove Attic?</p>")
    assert context_of(page, it(page)).row == _question(page, it(page)) == "Remove Attic?"


@pytest.mark.parametrize(("twin", "is_kept"), [('hidden=""', True), ("", False)])
def test_only_a_twin_on_show_voids_a_ref_whose_heading_the_agent_changed(twin, is_kept):
    html = '<div><h2>{}</h2><form><a id="it" href="#">More</a></form></div><nav {}><a href="#">More</a></nav>'
    page, memory = page_from(html.format("Room Attic", twin)), Memory()
    memory.see(page, it(page))
    after = patch_from(html.format("Room Barn", twin))
    changed = [element for element in after.elements if element != page.elements[element.id]]
    page.apply(Patch(frames=after.frames, elements=changed))
    memory.note_changes(page, [element.id for element in changed], own=True)
    assert (memory.resolve(page, it(page).id) is not None) == is_kept


def test_a_label_reaches_its_field_across_a_link():
    html = '<div><p>Room</p><label>Kind</label> {}<a href="/help">Help</a> <select data-is="it"/></div>'
    assert label(html.format("")) == "Kind"
    assert label(html.format("<input/>")) != "Kind"


def test_a_status_in_a_link_is_not_what_it_leads_to():
    link = '<a id="it" href="#"><span class="room-status">{}</span> <span>{}</span></a>'.format
    assert survives(link("Unknown", "Attic"), link("Free", "Attic"))
    assert not survives(link("Free", "Attic"), link("Free", "Barn"))
    assert not survives(link("Attic", ""), link("Barn", ""))
    assert not survives(link("Attic", "Delete"), link("Barn", "Delete"))
    twin = link("Shed", "View").replace('id="it"', "")
    assert not survives(link("Attic", "View") + twin, link("Barn", "View") + twin)


def test_a_name_is_given_without_its_icon():
    html = '<button id="it" value="{}">\uf00c\xa0Save</button>'
    page = page_from(html.format(1))
    assert title_of(hit_for(page, it(page))) == 'button "Save"'
    [change] = compare("", html.format(1)).diff.structure
    assert line_of(change).startswith('+ button "Save" (')


def test_a_nameless_list_is_not_called_by_its_options():
    html = '<p>Kind</p><select value="{}"><option>Oak</option><option>Pine</option></select>'
    [change, *_] = compare(html.format("Oak"), html.format("Pine"), in_place=True).diff.content
    assert line_of(change).startswith('~ combobox near "Kind" (')
