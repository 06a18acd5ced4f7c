"""The Playwright locator that a person would write for a recorded element, checked to match it alone."""

from collections.abc import Iterator
from itertools import islice

from tabwarden.page.context import DIALOGS, ROWS, is_region, text_of
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import accessible_name, in_document, is_exposed
from tabwarden.replay.chrome_recorder import markup
from tabwarden.replay.chrome_recorder.frame_index import FrameIndex
from tabwarden.replay.hints import Lookup

_Way = tuple[list[Lookup], list[Element]]
"""A locator, and all that it matches in the frame."""

_NATIVE = frozenset({
    "a", "article", "aside", "button", "dialog", "fieldset", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "img", "input", "li", "main", "nav", "option", "section", "select", "table", "td", "textarea", "th",
    "tr",
})  # fmt: skip
_TEXT_LIKE = ("date", "time", "datetime-local", "month", "week", "color")
_ROLES = frozenset({
    "alert", "alertdialog", "article", "button", "cell", "checkbox", "columnheader", "combobox",
    "complementary", "dialog", "form", "grid", "gridcell", "group", "heading", "img", "link", "listbox",
    "listitem", "main", "menu", "menuitem", "menuitemcheckbox", "menuitemradio", "navigation", "option",
    "radio", "radiogroup", "region", "row", "rowheader", "search", "searchbox", "slider", "spinbutton",
    "status", "switch", "tab", "table", "tablist", "tabpanel", "textbox", "toolbar", "tree", "treeitem",
})  # fmt: skip


def _role(element: Element) -> str:
    """Its role for Playwright, which has none for a plain editor or a <summary>."""
    if element.tag == "input" and element.attrs.get("type") in _TEXT_LIKE:
        return "textbox"
    if element.tag == "a" and element.attrs.keys().isdisjoint({"href", "role"}):
        return ""
    role = "img" if element.role == "image" else element.role
    return role if role in _ROLES and (element.tag in _NATIVE or "role" in element.attrs) else ""


class _Locating:
    def __init__(self, page: Inventory, element: Element) -> None:
        self.page, self.element = page, element
        self.index = FrameIndex.around(page, element)

    def written_name(self, element: Element) -> str:
        """Chrome's names follow `text-transform` and take in more of what CSS adds than Playwright's do."""
        name = accessible_name(self.page, element)
        sources = [] if "aria-label" in element.attrs else [element, *self.index.by_tag["label"]]
        texts = [text_of(self.page, source) for source in sources]
        own = (text for text in texts[:1] if text and text.casefold() in name.casefold())
        return next(own, None) or next((text for text in texts if text.casefold() == name.casefold()), name)

    def by_role(self, element: Element, *, named: bool) -> Iterator[_Way]:
        page, role = self.page, _role(element)
        if not role or not is_exposed(page, element) or element.attrs.get("type") == "file":
            return
        peers = [other for other in self.index.elements if other.visible and _role(other) == role]
        if not named:
            yield [Lookup(by="role", value=role)], [peer for peer in peers if is_exposed(page, peer)]
        elif markup.is_lasting(name := self.written_name(element)):
            names = ((peer, accessible_name(page, peer).casefold()) for peer in peers)
            near = [
                (peer, other) for peer, other in names if name.casefold() in other and is_exposed(page, peer)
            ]
            yield [Lookup(by="role", value=role, name=name)], [peer for peer, _ in near]
            exactly = Lookup(by="role", value=role, name=name, exact=True)
            yield [exactly], [peer for peer, other in near if other == name.casefold()]

    def by_text(self) -> Iterator[_Way]:
        text = self.index.texts[self.element.id] if self.element.own_text else ""
        if markup.is_lasting(text) and self.element.value is None:
            yield [Lookup(by="text", value=text, exact=True)], self.index.by_text.get(text, [])

    def by_attributes(self) -> Iterator[_Way]:
        for attributes in markup.telling_attributes(self.element):
            lookup = Lookup(by="css", value=markup.css_for(self.element, attributes))
            peers = self.index.by_tag[self.element.tag]
            if test_id := attributes.get("data-testid"):
                lookup, peers = Lookup(by="test_id", value=test_id), self.index.elements
            yield [lookup], [peer for peer in peers if attributes.items() <= peer.attrs.items()]

    def by_class(self, element: Element) -> Iterator[_Way]:
        tag, peers = markup.css_tag(element), self.index.by_tag[element.tag]
        yield [Lookup(by="css", value=tag)], peers
        for word in markup.classes_of(element)[:2]:
            found = [peer for peer in peers if word in peer.attrs.get("class", "").split()]
            yield [Lookup(by="css", value=f"{tag}.{word}")], found

    def rows(self, row: Element) -> Iterator[_Way]:
        page, index = self.page, self.index
        anchors = markup.anchors_in(page, row) if index.may_be_a_row(row) else []
        kinds = self.by_role(row, named=False) if row.role in ROWS | DIALOGS else self.by_class(row)
        for lookups, peers in kinds if anchors else ():
            texts = [(peer, index.texts[peer.id].casefold()) for peer in peers]
            for anchor, folded in zip(anchors, map(str.casefold, anchors), strict=True):
                holding = [peer for peer, text in texts if folded in text]
                yield [*lookups, Lookup(by="having_text", value=anchor)], holding
                around = page.with_ancestors(page.parents.get(e.id, 0) for e in index.by_text.get(anchor, ()))
                yield (
                    [*lookups, Lookup(by="having_exactly", value=anchor)],
                    [e for e in holding if e.id in around],
                )

    def may_enclose(self, ancestor: Element) -> bool:
        """Playwright follows the DOM, so a part of a shadow root does not hold what its slots show."""
        if ancestor not in self.index or not markup.shadow_host(self.page, ancestor):
            return ancestor in self.index
        return all(part.tag != "slot" for part in in_document(self.page, ancestor))

    def scopes(self) -> Iterator[_Way]:
        ancestors = [up for up in self.page.ancestors(self.element) if self.may_enclose(up)]
        for row in (up for up in ancestors[: markup.REACH] if up.role in ROWS):
            yield from self.rows(row)
        for region in filter(is_region, ancestors):
            yield from self.by_role(region, named=bool(region.name))
        for row in (up for up in ancestors[: markup.REACH] if up.role not in ROWS):
            yield from self.rows(row)

    def alone(self, ways: list[_Way]) -> Iterator[list[Lookup]]:
        return (lookups for lookups, found in ways if found == [self.element])

    def locators(self) -> Iterator[list[Lookup]]:
        """Best first."""
        element = self.element
        spoken, marked = [*self.by_role(element, named=True), *self.by_text()], list(self.by_attributes())
        yield from self.alone(spoken)
        # In a list of like controls, an attribute may follow the position.
        if not any(up.role in ROWS for up in islice(self.page.ancestors(element), markup.REACH)):
            yield from self.alone(marked)
        inner = spoken or [*self.by_role(element, named=False), *marked, *self.by_class(element)]
        for outer, scopes in self.scopes():
            for lookups, found in inner:
                if self.index.is_alone_in(scopes, found, element):
                    yield [*outer, *lookups]
        yield from self.alone(marked + inner)
        for lookups, found in spoken[1:2] or self.by_role(element, named=False):
            if element in found:
                yield [*lookups, Lookup(by="nth", place=found.index(element))]
        path = markup.css_path(self.page, element)
        yield [Lookup(by="css", value=" > ".join(part.removeprefix(":host > ") for part in path))]


def locator_for(page: Inventory, element: Element) -> list[Lookup]:
    own, host = next(_Locating(page, element).locators()), page.frame_of(element).host
    return [*locator_for(page, page.elements[host]), Lookup(by="frame"), *own] if host else own
