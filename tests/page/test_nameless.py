"""What has no name is described by a word or two, its owner and its place."""

import pytest

from tabwarden.flows.targets import describe, find
from tabwarden.page.hits import hit_for, title_of
from tabwarden.page.nameless import guess_label
from tabwarden.page.search import Filters, search
from tabwarden.policy.controls import control_of
from tabwarden.tools.act.twins import twins_on
from tests.page.test_records import it, survives
from tests.support.markup import page_from


def label(html):
    page = page_from(html)
    return guess_label(page, it(page))


@pytest.mark.parametrize(
    ("classes", "inside", "words"),
    [
        ("", '<i class="fa fa-fw fa-trash"/>', "trash"),
        ("acme-ui-button acme-ui-button-small", '<i class="icon-arrow-left"/>', "arrow left"),
        ("inline-flex items-start p-2 hover:bg-red", '<svg class="glyph glyph-pencil-2 h-4"/>', "pencil"),
        ("AcmeButtonBase-root css-1x9k2m", '<svg data-testid="ShareIcon"/>', "share"),
        ("", '<svg><use href="/sprite.svg#paperclip"/></svg>', "paperclip"),
        ("acme-grid-toolbar-zoom is-active", "", "zoom"),
        ("acme-list-remove", '<i class="icon-cross"/>', "remove cross"),
        ("css-8h2k1x flex rounded-md", "", ""),
    ],
)
def test_an_icon_gets_at_most_two_words_of_its_markup(classes, inside, words):
    assert label(f'<button data-is="it" class="{classes}">{inside}</button>') == words


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ('<div><a data-is="it" class="zoom"/><p class="tip">Try this</p><p>Map</p></div>', "zoom in Map"),
        ('<p aria-label="Key"><a class="grip"/><a data-is="it" class="grip"/></p>', "grip 2 in Key"),
        (f'<div class="sidebar"><button data-is="it" class="cog"/>{"<p>A</p>" * 40}</div>', "cog in sidebar"),
        ('<div><input data-is="it" class="acme-input wide dirty"/><h2>Notes</h2></div>', "Notes"),
        ('<input data-is="it" class="acme-input wide" name="billing_town"/>', "billing town"),
    ],
    ids=["caption", "name", "panel", "field", "field's name"],
)  # fmt: skip
def test_it_is_placed_by_what_it_belongs_to(html, words):
    assert label(html) == words


def node(title, status="", marked=False):
    def port(x, y, key):
        return f'<circle onclick="" class="acme-flow-port" cx="{x}" cy="{y}" r="4" data-is="{title} {key}"/>'

    ports = port(0, 20, "in") + port(90, 10, "out 1") + port(90, 30, "out 2")
    ports = ports.replace("<circle", '<circle id="it"', marked)
    texts = f'<text>{title}</text><text class="status">{status}</text>'
    return f'<g><rect width="90" height="40"/>{texts}{ports}</g>'


def diagram(*nodes):
    return f"<svg><g>{''.join(nodes)}</g></svg>"


@pytest.mark.parametrize(
    ("query", "meant", "words"),
    [
        ("left port of Sort", "Sort in", "left port of Sort"),
        ("Load right port 2", "Load out 2", "right port 2 of Load"),
    ],
)
def test_a_port_is_found_by_its_node_and_its_side(query, meant, words):
    page = page_from(diagram(node("Load"), node("Sort")))
    best = search(page, Filters(query=query))[0]
    assert (best.attrs["data-is"], hit_for(page, best).label) == (meant, words)


def test_a_port_is_bound_to_its_node_alone():
    before = diagram(node("Load", "idle", marked=True))
    assert survives(before, diagram(node("Load", "busy", marked=True), node("Sort")))
    assert not survives(before, diagram(node("Sort", "idle", marked=True)))


def test_a_canvas_is_the_same_whatever_is_dropped_on_it():
    canvas = '<div id="it" onclick="">{}</div>'.format
    assert survives(canvas(diagram()), canvas(diagram(node("Load"), node("Sort"))))


def test_a_glyph_of_an_icon_font_is_no_name():
    page = page_from('<a id="it" class="icon-bug">\uf188</a>')
    assert title_of(hit_for(page, it(page))) == 'link near "bug"'


SOUP = '<a class="acme-open"/><a data-is="it" class="acme-danger-purge acme-zoom acme-copy icon-fire"/>'


def test_a_stored_flow_may_name_it_by_all_of_its_markup():
    page = page_from(SOUP)
    stored = describe(page, it(page)).model_copy(update={"label": "acme danger purge zoom copy fire"})
    assert (stored.told_by, find(page, stored)) == (["label"], [it(page)])


@pytest.mark.safety
def test_rules_and_the_gate_still_see_all_of_its_markup():
    page = page_from(SOUP)
    assert "acme danger purge zoom copy fire" in [twin.name for twin in twins_on(page, it(page), "click")]
    assert {"purge"} <= control_of(page, it(page)).verbs


def test_a_box_is_not_known_by_the_tip_in_it():
    box = '<div id="it" {}><p>{}</p><p class="tip">{}</p></div>'.format
    for listener in ("", 'onclick=""'):
        assert survives(box(listener, "Shed", "Drag to move"), box(listener, "Shed", "Scroll to zoom"))
        assert not survives(box(listener, "Shed", "Drag to move"), box(listener, "Barn", "Drag to move"))


def test_a_node_comes_before_the_canvas_that_is_named_after_it():
    page = page_from(f'<div id="it" onclick="" name="Pump"><svg>{node("Pump")}</svg></div>')
    assert search(page, Filters(query="Pump"))[0].tag == "text"
