"""An outline says what a person would see of a page."""

import pytest

from tabwarden.page.element import Flag
from tabwarden.page.hits import hit_for
from tabwarden.page.labels import timeless
from tests.page.test_brevity import outline_of
from tests.support.markup import page_from

DEEP = f"{'<div>' * 9}<input/>{'</div>' * 9}"


def test_a_message_that_takes_clicks_is_still_read_out():
    page = page_from(
        "<div role='status' onclick='' aria-label=''><p>Saved as a draft</p></div>"
        "<div role='status' onclick='' aria-label=''/>"
    )
    assert [line for line in outline_of(page).splitlines() if "status" in line] == [
        'e3 status "Saved as a draft"'
    ]


def test_a_box_that_only_repeats_its_button_is_left_out():
    text = outline_of(
        page_from(
            "<div onclick=''><button>Share</button></div>"
            "<div onclick=''>Invoice 7 <button>Pay</button></div>"
            "<div onclick='' draggable='true'><a>Card</a></div>"
        )
    )
    kinds = [line.split()[1] for line in text.splitlines() if line.startswith("e")]
    assert kinds == ["button", "clickable", "button", "clickable", "link"]


@pytest.mark.parametrize(
    ("inside", "label"),
    [
        (DEEP, "Story"),
        ("<div>First line <input/></div>", "First line"),
        (f"{DEEP}<input/>", None),
    ],
)
def test_a_nameless_field_is_called_by_the_section_that_it_has_to_itself(inside, label):
    page = page_from(f"<div role='region' aria-label='Story'><h2>Story</h2>{inside}</div>")
    assert hit_for(page, next(part for part in page.walk() if part.tag == "input")).label == label


@pytest.mark.parametrize("role", ["combobox", "menu"])
def test_a_nameless_dropdown_is_called_by_the_words_on_it(role):
    page = page_from(
        f"<div role='main' aria-label='Ticket 4'>"
        f"<div role='{role}' aria-expanded='false' aria-label='' onclick=''>"
        "<b>Tags</b><div hidden=''><a>urgent</a></div></div></div>"
    )
    [dropdown] = (part for part in page.walk() if part.role == role)
    flags = Flag.FIELD * (role == "combobox")
    assert hit_for(page, dropdown._replace(flags=dropdown.flags | flags)).label == "Tags"


@pytest.mark.parametrize("moment", ["now", "just now", "a moment ago", "seconds ago", "1 year ago"])
def test_a_time_that_passes_is_no_change(moment):
    assert timeless(f"Ada wrote {moment}") == timeless("Ada wrote 2 minutes ago")
    assert timeless("Ada wrote nowhere") == "Ada wrote nowhere"


def test_a_heading_that_names_its_region_is_said_once():
    text = outline_of(
        page_from(
            "<nav aria-label='Filter'><p role='heading'>Filter</p>"
            "<p role='heading'>By date</p><a href='/a'>All</a></nav>"
        )
    )
    assert text.count("Filter") == 1 and 'heading "By date"' in text


def test_a_link_in_prose_does_not_repeat_the_heading_above_it():
    section = "<section><h2>{0}</h2><p>Any {0} can be <a href='/{0}'>{0} tested</a> here.</p></section>"
    text = outline_of(page_from(f"<main>{section.format('Truth')}{section.format('Number')}</main>"))
    assert 'heading "Truth"' in text and 'link "Truth tested"' in text and "in row" not in text
