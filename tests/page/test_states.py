"""A widget's state is said as a screen reader says it."""

from tabwarden.page.diff import compute_diff
from tabwarden.page.diff_text import line_of, mutations_of
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import ChangeLog, Patch
from tabwarden.page.outline import outline
from tabwarden.page.survey import controls_of
from tests.support.markup import page_from

PAGE = """<div id="size" role="slider" onclick="" aria-label="Size" value="2" aria-valuetext="Medium"></div>
  <table><tr><th id="age" aria-sort="ascending">Age</th><th aria-sort="none">Town</th></tr></table>
  <table><tr><th aria-sort="descending"><button id="due">Due</button></th></tr></table>
  <ul id="tools" role="menu" aria-label="Tools" aria-activedescendant="t1">
  <li id="t1" role="menuitem">Pen</li><li id="t2" role="menuitem">Brush</li></ul>"""


def by_id(page, html_id):
    return next(e for e in page.walk() if e.attrs.get("id") == html_id)


def lines_after(page, *changed):
    log, patch = ChangeLog(page), Patch(frames=[page.top], elements=list(changed))
    log.note(patch)
    page.apply(patch)
    return "\n".join(map(line_of, mutations_of(compute_diff(log, {}))))


def restated(page, html_id, attrs, **fields):
    element = by_id(page, html_id)
    return element._replace(attrs=element.attrs | attrs, **fields)


def test_hits_and_the_outline_have_the_words_the_order_and_the_active_option():
    page = page_from(PAGE)
    controls = controls_of(page, ())
    lines = outline(page, controls, len(controls), (), 5000).lines
    for html_id, name, said in [
        ("size", "Size", '= "Medium"'),
        ("age", "Age", "[sorted ascending]"),
        ("due", "Due", "[sorted descending]"),
        ("tools", "Tools", 'active option "Pen"'),
    ]:
        assert said in line_for(hit_for(page, by_id(page, html_id)))
        assert sum(f'"{name}"' in line and said in line for line in lines) == 1, lines


def test_a_diff_has_them_in_place_of_attributes():
    page = page_from(PAGE)
    text = lines_after(
        page,
        restated(page, "size", {"aria-valuetext": "Large"}, value="3"),
        restated(page, "age", {"aria-sort": "descending"}),
        restated(page, "tools", {"aria-activedescendant": "t2"}),
    )
    for said in ['"Medium" -> "Large"', '"sorted ascending" -> "sorted descending"', '"Pen" -> "Brush"']:
        assert said in text
    assert "aria-" not in text


def test_an_id_is_followed_to_the_element_that_has_it_now():
    page = page_from(PAGE)
    assert hit_for(page, by_id(page, "tools")).active == "Pen"
    lines_after(page, restated(page, "t1", {"id": "t2"}), restated(page, "t2", {"id": "t1"}))
    assert hit_for(page, by_id(page, "tools")).active == "Brush"


def test_a_value_that_turns_out_to_be_a_secret_is_not_told_as_it_was():
    page = page_from('<input id="pin" aria-label="Code" value="tulip-7731"/>')
    lines = lines_after(page, restated(page, "pin", {}, value="••••"))
    assert "Code" in lines and "tulip" not in lines
