"""Replies say each thing once, and lose nothing that an agent needs to act."""

import re

import pytest

from tabwarden.page.diff_text import without_repeats
from tabwarden.page.inventory import Patch
from tabwarden.page.outline import outline, within_reach
from tabwarden.page.survey import controls_of
from tests.support.markup import page_from

SITE = (
    "<nav><a>Home</a><a>Orders</a></nav><div role='main'><nav><a>Next page</a></nav>"
    "<button>Pay</button></div><div role='contentinfo'><p role='alert'>Card declined</p></div>"
)


def outline_of(page, **options):
    controls = controls_of(page, ())
    return "\n".join(outline(page, controls, len(controls), (), 4000, **options).lines)


def test_a_row_is_told_only_where_it_adds_something():
    rows = "<li><a>Ada</a> <a>Edit</a></li><li><a>Bob</a> <a>Edit</a></li><li><a>Invoice</a> overdue</li>"
    text = outline_of(page_from(f"<ul>{rows}<li><a>Help</a> |</li><li><a>Terms</a> <a>Privacy</a></li></ul>"))
    told = [line.partition(" in row ")[2] for line in text.splitlines() if " in row " in line]
    assert told == ['"Ada Edit"', '"Bob Edit"', '"Invoice overdue"']


def test_what_surrounds_the_main_content_can_be_counted_but_never_an_alert():
    text = outline_of(page_from(SITE), occasion="action")
    assert [word in text for word in ("Orders", "Next page", "Pay", "Card declined")] == [False, *[True] * 3]
    assert "navigation (e3): 2 controls" in text and "more controls" not in text
    assert "Orders" in outline_of(page_from(SITE))
    assert "Orders" in outline_of(page_from(SITE.replace("main", "group")), occasion="action")


def test_the_kept_survey_follows_changes_and_veils():
    page = page_from("<button>Pay</button><button>Cancel</button>")
    pay, cancel = controls_of(page, ())
    assert controls_of(page, {pay.id}) == [cancel]
    assert controls_of(page, ()) == [pay, cancel]
    page.apply(Patch(frames=list(page.frames.values()), elements=[cancel._replace(flags=0)]))
    assert controls_of(page, ()) == [pay]


@pytest.mark.parametrize(
    ("text", "shorter"),
    [
        (
            'confirmed: type textbox "A" (e1) ← "x"\n~ textbox "A" (e1) in form value "" -> "x"',
            'confirmed: type textbox "A" (e1) ← "x"\n~ e1 value "" -> "x"',
        ),
        (
            '1. confirmed: type textbox "A" (e1) ← "x"\n~ textbox "A" (e1) value "" -> "x"\n2. done',
            '1. confirmed: type textbox "A" (e1) ← "x"\n2. done',
        ),
    ],
)
def test_an_element_is_described_once(text, shorter):
    assert without_repeats(text) == shorter


@pytest.mark.parametrize(
    "text",
    [
        '1. confirmed: type textbox "A" (e1) ← "x"\n~ e1 value "" -> "X"',
        '1. confirmed: type textbox "A" (e1) ← "x"\n~ e1 value "old" -> "x"',
        'click button "Play" (e1)\n+ button "Pause" (e1)',
        'click button "A" (e1)\n+ p "button \\"A\\" (e1)" (e2)',
    ],
)
def test_news_and_the_pages_own_words_are_left_alone(text):
    assert without_repeats(text) == text


def test_a_long_page_offers_what_is_in_view_and_the_button_that_sends_it():
    far = "".join(f"<a>Help {n}</a>" for n in range(13))
    page = page_from(f"<form><input/>{far}<button>Save</button></form><form><button>Quit</button></form>")
    field, *_, save, _ = controls = controls_of(page, ())
    assert within_reach(page, controls, {field.id}) == [field, save]
    assert within_reach(page, controls, {control.id for control in controls[:5]}) == controls


@pytest.mark.parametrize(("href", "is_listed"), [("#part", False), ("#/part", True), ("/part", True)])
def test_a_table_of_contents_is_counted_on_arrival_but_an_apps_routes_are_listed(href, is_listed):
    links = "".join(f"<a href='{href}{n}'>Part {n}</a>" for n in range(13))
    parts = "".join(f"<p id='part{n}'>Text</p>" for n in range(13))
    page = page_from(f"<nav>{links}</nav><div role='main'>{parts}</div>")
    assert ('link "Part 12"' in outline_of(page, occasion="visit")) == is_listed
    assert 'link "Part 12"' in outline_of(page)


def test_a_tables_sorting_links_are_its_columns_names_after_an_action():
    headers = "".join(
        f"<th role='columnheader'><a>{name}</a></th>" for name in ("Name", "Age", "Town", "Job")
    )
    page = page_from(f"<table><tr>{headers}</tr><tr><td><a>Ada</a></td></tr></table>")
    text = outline_of(page, occasion="action")
    assert re.search(r'columns "Name · Age · Town · Job" \(e\d+\): 4 controls', text) and 'link "Ada"' in text
    assert 'link "Town"' not in text and "more control" not in text
