import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwarden.page.context import is_region
from tabwarden.page.css_paths import selector_for
from tabwarden.page.element import Flag
from tabwarden.page.inventory import Patch
from tabwarden.session.events import Tab
from tabwarden_console.tui.panes import listing
from tabwarden_console.tui.panes.listing import InventoryListing
from tabwarden_console.tui.panes.pane import IncrementalFilter
from tabwarden_console.tui.panes.tabs import under_openers
from tabwarden_console.tui.render.steps import word_difference
from tests.console import pages


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ("réfund", [20, 26, 32]),
        ("refund kay", [26]),
        ("role:button 1043", [32]),
        ("region:nav", [4, 5, 6]),
        ('region:"Open orders" ada', [20]),
        ("tag:h1", [8]),
        ("attr:href=/settings", [6]),
        ("is:field", [10, 11]),
        ("role: reason", [10]),
        ("e17", [17]),
        ("role:button orders", []),
    ],
)
def test_filters(typed, ids):
    assert InventoryListing(pages.inventory_of(pages.shop())).find("controls", typed) == ids


def test_a_changed_row_is_found_by_its_new_text():
    page = pages.inventory_of(pages.shop())
    assert InventoryListing(page).find("controls", "kay") == [26]
    renamed = page.elements[23]._replace(content=["Grace Hopper"])
    page.apply(Patch(frames=list(page.frames.values()), elements=[renamed]))
    assert InventoryListing(page).find("controls", "kay") == []
    assert InventoryListing(page).find("controls", "hopper") == [26]


@given(st.lists(st.tuples(st.sampled_from(["hide", "region", "reverse", "empty"]), st.integers(0, 99))))
def test_a_patched_page_is_outlined_as_a_fresh_one_would_be(edits):
    page = pages.inventory_of(pages.shop())
    frames = list(page.frames.values())
    for edit, place in edits:
        ids = listing.outline_of(page).ids
        element = page.elements[ids[place % len(ids)]]
        changed = {
            "hide": element._replace(flags=element.flags ^ Flag.VISIBLE),
            "region": element._replace(role="generic" if element.role == "navigation" else "navigation"),
            "reverse": element._replace(content=element.content[::-1]),
            "empty": element._replace(content=[]),
        }[edit]
        removed = [inner.id for inner in page.walk(element)][1:] if edit == "empty" else []
        page.apply(Patch(frames=frames, elements=[changed], removed=removed))
    fresh = pages.inventory_of(Patch(reset=True, frames=frames, elements=list(page.elements.values())))
    assert listing.outline_of(page) == listing.outline_of(fresh)
    assert listing.outline_of(page).ids == list(page.positions)


def test_a_patch_walks_only_the_branches_that_it_touched(monkeypatch):
    rows = [pages.node("tr", pages.node("td", pages.node("button", name="Go"))) for _ in range(1000)]
    page = pages.inventory_of(pages.patch_of([pages.node("table", *rows)], pages.SHOP))
    button = page.elements[InventoryListing(page).find("all", "go")[500]]
    page.apply(Patch(frames=list(page.frames.values()), elements=[button._replace(name="Stop")]))
    walked = set()
    monkeypatch.setattr(listing, "is_region", lambda element: walked.add(element.id) or is_region(element))
    assert InventoryListing(page).find("all", "stop") == [button.id]
    assert walked == page.with_ancestors([button.id])


@given(
    st.lists(st.text("ab ", max_size=6)),
    st.lists(st.lists(st.text("ab", min_size=1, max_size=3), max_size=3)),
)
def test_a_sieve_finds_the_same_whatever_was_typed_before(texts, filters):
    sieve = IncrementalFilter(texts, str)
    for words in filters:
        assert sieve.find(tuple(words)) == [text for text in texts if all(word in text for word in words)]


def test_a_selector_counts_its_way_down_where_nothing_has_a_name():
    page = pages.inventory_of(pages.shop())
    assert selector_for(page, page.elements[26]) == (
        "body > main > table > tr:nth-of-type(2) > td:nth-of-type(4) > button"
    )


def test_tabs_whose_openers_form_a_ring_are_all_listed():
    tabs = [Tab(id=own, window_id=1, opener_id=opener) for own, opener in ((1, 2), (2, 1), (3, 9), (4, 3))]
    assert [(tab.id, depth) for tab, depth in under_openers(tabs)] == [(3, 0), (4, 1), (1, 0), (2, 1)]


def test_a_change_deep_in_a_long_text_is_brought_into_view():
    start = "Nothing here has changed at all. " * 3
    before, after = word_difference(f"{start}Pay 10 now", f"{start}Pay 900 now")
    assert (before.plain, after.plain) == ("…ged at all. Pay 10 now", "…ged at all. Pay 900 now")
    assert [after.plain[span.start : span.end] for span in after.spans] == ["900"]
