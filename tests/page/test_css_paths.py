"""The CSS path to an element, in full and from the nearest name."""

from tabwarden.page.css_paths import css_path, selector_for
from tabwarden.page.element import Flag
from tests.support.markup import page_from


def the(page, tag):
    [element] = [element for element in page.elements.values() if element.tag == tag]
    return element


def test_a_full_path_counts_from_the_root_and_a_short_one_from_a_name():
    page = page_from('<ul id="cart"><li/><li><button/></li></ul><p name=\'a"b\'><em/></p>')
    assert css_path(page, the(page, "button")) == ["html > body > ul > li:nth-of-type(2) > button"]
    assert selector_for(page, the(page, "button")) == "#cart > li:nth-of-type(2) > button"
    assert selector_for(page, the(page, "em")) == 'p[name="a\\22 b"] > em'


def test_a_path_enters_a_shadow_root_and_leaves_out_its_slots():
    page = page_from('<x-card id="card"><div><button/><slot><em/></slot></div></x-card>')
    host = the(page, "x-card")
    page.elements[host.id] = host._replace(flags=host.flags | Flag.SHADOW_HOST)
    assert css_path(page, the(page, "button")) == ["html > body > x-card", ":host > div > button"]
    assert selector_for(page, the(page, "button")) == "#card >>>> :host > div > button"
    assert selector_for(page, the(page, "em")) == "#card > em"
