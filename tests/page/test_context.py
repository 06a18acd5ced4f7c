"""A control is known by its row, its column and its headings: in searches, in refs and in replays."""

import pytest

from tabwarden.flows.targets import describe, find
from tabwarden.page.identity import identity_of, relocate
from tabwarden.page.search import Filters, search
from tabwarden.page.target_context import context_of
from tests.support.markup import page_from, patch_from
from tests.support.matrices import BY_MARKUP, MEANT, SWAPPED, Matrix

each_layout = pytest.mark.parametrize("draw", BY_MARKUP.values(), ids=BY_MARKUP)


def meant_in(page):
    return next(element for element in page.walk() if element.attrs.get("data-is") == MEANT)


def redrawn(before, after):
    """What a ref to the meant element is once the same elements say other things."""
    page = page_from(before)
    identity = identity_of(page, meant_in(page))
    page.apply(patch_from(after).model_copy(update={"reset": False}))
    found = relocate(page, identity)
    return found and found.attrs.get("data-is", "another")


@each_layout
def test_a_search_finds_a_control_by_all_of_its_context(draw):
    page = page_from(draw(Matrix()))
    assert search(page, Filters(query=MEANT))[0] == meant_in(page)


@each_layout
def test_a_ref_follows_its_record_when_others_take_its_place(draw):
    assert [redrawn(draw(Matrix()), draw(swapped)) for swapped in SWAPPED] == [MEANT] * 3


@each_layout
def test_a_replay_follows_its_record_or_finds_none(draw):
    recorded = page_from(draw(Matrix()))
    target = describe(recorded, meant_in(recorded))
    for live in (page_from(draw(swapped)) for swapped in SWAPPED):
        assert find(live, target) == [meant_in(live)]
    for other in (Matrix(teams=("Sales", "Legal")), Matrix(rights=("Read", "Own"))):
        assert find(page_from(draw(other)), target) == []


@each_layout
def test_a_target_stored_without_its_context_is_not_guessed_at(draw):
    recorded = page_from(draw(Matrix()))
    twins = [e for e in recorded.walk() if e.role == "checkbox" and e.name == meant_in(recorded).name]
    bare = {"column": [], "groups": [], "row": None, "told_by": [], "leeway": 0}
    place = {"alike": len(twins), "position": twins.index(meant_in(recorded))}
    target = describe(recorded, meant_in(recorded)).model_copy(update=bare | place)
    assert len(find(page_from(draw(SWAPPED[0])), target)) > 1


def test_a_grid_recorded_unmeasured_is_not_replayed_by_the_next_lines_name():
    box = '<span><input type="checkbox" data-is="{}"/></span>'.format
    html = f"<div><b>Ann</b>{box(MEANT)}<b>Bob</b>{box('')}<b>Cy</b>{box('')}</div>"
    recorded, live = page_from(html), page_from(html)
    grid = live.elements[3]
    cells = grid.child_ids
    lines = [[(name, 0, 1), (box, 1, 1)] for name, box in zip(cells[::2], cells[1::2], strict=True)]
    live.elements[3] = grid._replace(tables=[lines])
    assert len(find(live, describe(recorded, meant_in(recorded)))) != 1


def under(*headings):
    """The last has the meant button."""
    buttons = ["<button>Delete</button>"] * (len(headings) - 1) + [
        f'<button data-is="{MEANT}">Delete</button>'
    ]
    return "".join(
        f"<h2>{text}</h2><ul><li>Ann {button}</li></ul>"
        for text, button in zip(headings, buttons, strict=True)
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Admins (3)", "Admins (12)"),
        ("Admins", "Admins (1)"),
        ("Admins, 1 member", "Admins, 2 members"),
        ('Admins <span class="badge">3</span>', 'Admins <span class="badge">4</span>'),
        ("Admins ▲", "Admins ▼"),
        ("Admins as of 10:41", "Admins as of 10:42"),
        ("Admins, synced 5 s ago", "Admins, synced just now"),
    ],
)
def test_a_heading_may_change_harmlessly(before, after):
    assert redrawn(under("Guests", before), under("Guests", after)) == MEANT


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["Order 17"], ["Order 18"]),
        (["Budget (2024)"], ["Budget (2025)"]),
        (["10:30"], ["11:00"]),
        (["Lot (1)", "Lot (2)"], ["Lot (3)", "Lot (4)"]),
    ],
)
def test_a_number_that_names_a_group_counts(before, after):
    assert redrawn(under(*before), under(*after)) is None


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>Ann</td><td>Locked</td></tr><tr><td>Bob</td><td>@</td></tr></table>",
        '<table><tr><td>Ann</td><td>1</td></tr><tr><td colspan="2">Notes</td></tr>'
        "<tr><td>Bob</td><td>@</td></tr></table>",
        "<p>Saved</p><ul><li>Bob @</li></ul>",
        '<div role="alert"><h2>Oops</h2></div><ul><li>Bob @</li></ul>',
        "<h2>Inbox</h2><dialog>Bob @</dialog>",
        "<section><h2>Ann</h2><p>Her things</p></section><ul><li>Bob @</li></ul>",
    ],
)
def test_what_merely_comes_before_a_row_is_no_context(html):
    page = page_from(html.replace("@", f'<button data-is="{MEANT}">Delete</button>'))
    context = context_of(page, meant_in(page))
    assert (context.row, context.column, context.groups) == ("Bob", "", ())


def test_twins_go_by_position_only_while_the_text_around_them_stays():
    def page(*notes):
        meant = f' data-is="{MEANT}"'
        return page_from(
            "".join(f"<p>{note}</p><hr/><button{meant * (note == 'b')}>Go</button>" for note in notes)
        )

    recorded, same = page("a", "b"), page("a", "b")
    target = describe(recorded, meant_in(recorded))
    assert find(same, target) == [meant_in(same)]
    assert len(find(page("b", "a"), target)) == 2
