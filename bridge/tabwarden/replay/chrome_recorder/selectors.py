"""Recorder selectors for a recorded element, each of which matched it alone.

Puppeteer acts on whichever alternative matches first. So one that goes by position, and could match
another element once rows have moved, is a last resort.
"""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from tabwarden.page.context import row_of
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import by_aria, by_text
from tabwarden.replay.chrome_recorder import markup
from tabwarden.replay.chrome_recorder.frame_index import FrameIndex

_COMMON = 50
"""A text that occurs this often tells no row from another."""


def xpath_string(text: str) -> str:
    """XPath has no escapes."""
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def _is_plain(text: str) -> bool:
    """Puppeteer reads backslashes and brackets as its own syntax."""
    return markup.is_lasting(text) and "\\" not in text and ">>>" not in text


class _Selecting:
    def __init__(self, page: Inventory, element: Element) -> None:
        self.page, self.element = page, element
        self.index = FrameIndex.around(page, element)
        self.peers = self.index.by_tag[element.tag]
        self.is_in_shadow = bool(markup.shadow_host(page, element))

    def having(self, attributes: markup.Attributes) -> list[Element]:
        return [peer for peer in self.peers if attributes.items() <= peer.attrs.items()]

    def by_name(self) -> Iterator[str]:
        name, role = self.element.name, self.element.role
        source = f'{name}[role="{role}"]'
        is_named = _is_plain(name) and "[" not in name and role not in ("generic", "none")
        # Chrome knows these by other names and roles than a person does.
        is_odd = self.element.tag == "summary" or self.element.attrs.get("type") == "file"
        if is_named and not is_odd and by_aria(self.page, self.index.root, source) == [self.element]:
            yield f"aria/{source}"

    def by_attributes(self) -> Iterator[str]:
        for attributes in markup.telling_attributes(self.element):
            if self.having(attributes) == [self.element]:
                yield "pierce/" * self.is_in_shadow + markup.css_for(self.element, attributes)

    def by_text(self) -> Iterator[str]:
        text = self.element.own_text
        is_label = _is_plain(text) and text in self.index.by_run and self.element.value is None
        if is_label and by_text(self.page, self.index.root, text) == [self.element]:
            yield f"text/{text}"

    def predicates(self) -> Iterator[tuple[str, list[Element]]]:
        """XPath predicates that the element meets, each with all that do."""
        texts = self.index.texts
        if _is_plain(text := texts[self.element.id]) and self.element.value is None:
            yield f"[normalize-space()={xpath_string(text)}]", [e for e in self.peers if texts[e.id] == text]
        for attributes in markup.telling_attributes(self.element):
            if attributes.keys().isdisjoint({"id", "href"}) and all(map(_is_plain, attributes.values())):
                tests = (f"[@{name}={xpath_string(value)}]" for name, value in attributes.items())
                yield "".join(tests), self.having(attributes)
        yield "", self.peers

    def scopes(self) -> Iterator[tuple[str, list[Element]]]:
        """Paths from a text up to an ancestor of the element, each with all that it reaches."""
        page, index = self.page, self.index
        ancestors = islice(markup.dom_ancestors(page, self.element), markup.REACH)
        for row in (up for up in takewhile(index.may_be_a_row, ancestors) if up.tag.isalnum()):
            for anchor in filter(_is_plain, markup.anchors_in(page, row)):
                lineages = [
                    [up for up in (holder, *markup.dom_ancestors(page, holder)) if up.tag == row.tag]
                    for holder in index.by_run[anchor]
                    if len(index.by_run[anchor]) < _COMMON and not markup.shadow_host(page, holder)
                ]
                if own := next((lineage for lineage in lineages if row in lineage), None):
                    depth = own.index(row)
                    path = (
                        f"//text()[normalize-space()={xpath_string(anchor)}]/ancestor::{row.tag}[{depth + 1}]"
                    )
                    yield path, [lineage[depth] for lineage in lineages if lineage[depth:]]

    def by_xpath(self) -> Iterator[str]:
        """By what it says, or by what its row or its label says."""
        element, tag = self.element, self.element.tag
        is_drawn = any(up.tag in ("svg", "math") for up in (element, *self.page.ancestors(element)))
        if self.is_in_shadow or is_drawn or not tag.replace("-", "").isalnum():
            return
        options = list(self.predicates())
        if options[0][0].startswith("[normalize") and options[0][1] == [element]:
            yield f"xpath///{tag}{options[0][0]}"
        for path, scopes in self.scopes():
            for tests, alike in options:
                if self.index.is_alone_in(scopes, alike, element):
                    yield f"xpath/{path}//{tag}{tests}"


def selectors_for(page: Inventory, element: Element) -> list[list[str]]:
    ways = _Selecting(page, element)
    named, marked = list(ways.by_name()), list(islice(ways.by_attributes(), 2))
    worded = [] if named and marked else list(islice(chain(ways.by_xpath(), ways.by_text()), 1))
    has_twins = any(peer.name == element.name and peer.id != element.id for peer in ways.peers)
    # In a list of like controls, an attribute may follow the position.
    found = [*named, *([] if has_twins and worded and not named else marked), *worded]
    # A name alone is too little, since a player's idea of it may differ by a space.
    needs_path = not found or (found == named and not row_of(page, element))
    return [[selector] for selector in found] + ([markup.css_path(page, element)] if needs_path else [])
