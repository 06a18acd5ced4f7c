"""Recorder selectors for a recorded element, each of which matched it alone.

Puppeteer acts on whichever alternative matches first. So one that goes by position, and could match
another element once rows have moved, is given only when there is no other.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import by_aria, by_text, in_document
from tabwarden.replay.recorder import markup

_Test = Callable[[Element], bool]


def _only(found: Iterable[Element], element: Element) -> bool:
    return {other.id for other in found} == {element.id}


def _literal(text: str) -> str:
    """XPath has no escapes."""
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def _is_plain(text: str) -> bool:
    """Puppeteer reads backslashes and brackets as its own syntax."""
    return markup.is_lasting(text) and "\\" not in text and ">>>" not in text


def _by_name(page: Inventory, element: Element) -> Iterator[str]:
    source = f'{element.name}[role="{element.role}"]'
    is_named = _is_plain(element.name) and "[" not in element.name and element.role not in ("generic", "none")
    if is_named and _only(by_aria(page, markup.root_of(page, element), source), element):
        yield f"aria/{source}"


def _by_attributes(page: Inventory, element: Element, peers: list[Element]) -> Iterator[str]:
    prefix = "pierce/" if markup.shadow_host(page, element) else ""
    for attributes in markup.telling_attributes(element):
        if _only((peer for peer in peers if markup.has_attributes(peer, element.tag, attributes)), element):
            yield prefix + markup.css_for(element, attributes)


def _by_text(page: Inventory, element: Element) -> Iterator[str]:
    text = element.own_text
    is_label = _is_plain(text) and element.value is None
    if is_label and _only(by_text(page, markup.root_of(page, element), text), element):
        yield f"text/{text}"


def _predicates(page: Inventory, element: Element) -> Iterator[tuple[str, _Test]]:
    """XPath predicates that the element meets, each with the same test in Python."""
    text = markup.text_content(page, element)
    if _is_plain(text) and element.value is None:
        yield f"[normalize-space()={_literal(text)}]", lambda other: markup.text_content(page, other) == text
    for attributes in markup.telling_attributes(element):
        if attributes.keys().isdisjoint({"id", "href"}) and all(map(_is_plain, attributes.values())):
            tests = "".join(f"[@{name}={_literal(value)}]" for name, value in attributes.items())
            yield tests, _having(element.tag, attributes)
    yield "", lambda _: True


def _having(tag: str, attributes: markup.Attributes) -> _Test:
    return lambda other: markup.has_attributes(other, tag, attributes)


def _may_anchor(ancestor: Element) -> bool:
    return ancestor.tag.isalnum() and ancestor.tag not in ("body", "html")


def _scopes(page: Inventory, element: Element, everything: list[Element]) -> Iterator[tuple[str, set[int]]]:
    """Paths from a text up to an ancestor of the element, each with the ids of all that it reaches."""
    for ancestor in islice(markup.dom_ancestors(page, element), markup.REACH):
        for anchor in filter(_is_plain, markup.anchors_in(page, ancestor) if _may_anchor(ancestor) else ()):
            holders = (holder for holder in everything if anchor in markup.runs_of(holder))
            lineages = [
                [up.id for up in (holder, *markup.dom_ancestors(page, holder)) if up.tag == ancestor.tag]
                for holder in holders
                if not markup.shadow_host(page, holder)
            ]
            own = next((lineage for lineage in lineages if ancestor.id in lineage), None)
            if own:
                depth = own.index(ancestor.id)
                path = f"//text()[normalize-space()={_literal(anchor)}]/ancestor::{ancestor.tag}[{depth + 1}]"
                yield path, {lineage[depth] for lineage in lineages if lineage[depth:]}


def _by_xpath(page: Inventory, element: Element, everything: list[Element]) -> Iterator[str]:
    """By what it says, or by what its row or its label says."""
    is_drawn = any(part.tag in ("svg", "math") for part in (element, *markup.dom_ancestors(page, element)))
    if markup.shadow_host(page, element) or is_drawn or not element.tag.replace("-", "").isalnum():
        return
    peers = [other for other in everything if other.tag == element.tag]
    options = [(tests, list(filter(meets, peers))) for tests, meets in _predicates(page, element)]
    if options[0][0].startswith("[normalize") and _only(options[0][1], element):
        yield f"xpath///{element.tag}{options[0][0]}"
    for path, reached in _scopes(page, element, everything):
        inside = {
            part.id for scope in reached for part in islice(in_document(page, page.elements[scope]), 1, None)
        }
        for tests, alike in options:
            if _only((other for other in alike if other.id in inside), element):
                yield f"xpath/{path}//{element.tag}{tests}"


def selectors_for(page: Inventory, element: Element) -> list[list[str]]:
    everything = list(in_document(page, markup.root_of(page, element)))
    peers = [other for other in everything if other.tag == element.tag]
    named = list(_by_name(page, element))
    by_attributes = list(islice(_by_attributes(page, element, peers), 2))
    worded = chain(_by_xpath(page, element, everything), _by_text(page, element))
    by_words = [] if named and by_attributes else list(islice(worded, 1))
    has_twins = any(peer.name == element.name and peer.id != element.id for peer in peers)
    # In a list of like controls, an attribute may follow the position.
    found = [*named, *([] if has_twins and by_words and not named else by_attributes), *by_words]
    return [[selector] for selector in found] or [markup.css_path(page, element)]
