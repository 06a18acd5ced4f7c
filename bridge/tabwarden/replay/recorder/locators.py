"""The Playwright locator that a person would write for a recorded element, checked to match it alone."""

from collections.abc import Iterator
from itertools import chain, islice

from tabwarden.page.context import DIALOGS, ROWS, is_region, text_of
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.selectors import accessible_name, in_document, is_exposed
from tabwarden.replay.hints import Lookup
from tabwarden.replay.recorder import markup

_Way = tuple[list[Lookup], list[Element]]
"""A locator, and all that it matches in the frame."""

_NATIVE = frozenset(
    "a article aside button dialog fieldset form h1 h2 h3 h4 h5 h6 img input li main nav option section select "
    "table td textarea th tr".split()
)
_TEXT_LIKE = ("date", "time", "datetime-local", "month", "week", "color")
_ROLES = frozenset(
    "alert alertdialog article button cell checkbox columnheader combobox complementary dialog form grid "
    "gridcell group heading img link listbox listitem main menu menuitem menuitemcheckbox menuitemradio "
    "navigation option radio radiogroup region row rowheader search searchbox slider spinbutton status switch "
    "tab table tablist tabpanel textbox toolbar tree treeitem".split()
)


def _role(element: Element) -> str:
    """Its role for Playwright, which has none for a plain editor or a <summary>."""
    if element.tag == "input" and element.attrs.get("type") in _TEXT_LIKE:
        return "textbox"
    role = "img" if element.role == "image" else element.role
    return role if role in _ROLES and (element.tag in _NATIVE or "role" in element.attrs) else ""


class _Locating:
    def __init__(self, page: Inventory, element: Element) -> None:
        self.page, self.element = page, element
        self.everything = list(in_document(page, markup.root_of(page, element)))

    def written_name(self, element: Element) -> str:
        """Chrome's names follow `text-transform`, and Playwright's do not."""
        name = accessible_name(self.page, element)
        sources = chain([element], (other for other in self.everything if other.tag == "label"))
        texts = (text_of(self.page, source) for source in sources if "aria-label" not in element.attrs)
        return next((text for text in texts if text.casefold() == name.casefold()), name)

    def by_role(self, element: Element, *, named: bool) -> Iterator[_Way]:
        role = _role(element)
        if not role or not is_exposed(self.page, element) or element.attrs.get("type") == "file":
            return
        peers = [other for other in self.everything if _role(other) == role and is_exposed(self.page, other)]
        if not named:
            yield [Lookup(by="role", value=role)], peers
        elif markup.is_lasting(name := self.written_name(element)):
            names = [(peer, accessible_name(self.page, peer).casefold()) for peer in peers]
            yield [Lookup(by="role", value=role, name=name)], [p for p, n in names if name.casefold() in n]
            exactly = Lookup(by="role", value=role, name=name, exact=True)
            yield [exactly], [peer for peer, other in names if other == name.casefold()]

    def by_text(self) -> Iterator[_Way]:
        text = markup.text_content(self.page, self.element) if self.element.own_text else ""
        if markup.is_lasting(text) and self.element.value is None:
            yield [Lookup(by="text", value=text, exact=True)], self.reading(text)

    def reading(self, text: str) -> list[Element]:
        """What get_by_text(text, exact=True) finds."""
        holders = (other for other in self.everything if other.own_text and other.own_text[0] in text)
        buttons = [e for e in self.everything if e.tag == "input" and e.attrs.get("value") == text]
        return [other for other in holders if markup.text_content(self.page, other) == text] + buttons

    def by_attributes(self) -> Iterator[_Way]:
        for attributes in markup.telling_attributes(self.element):
            if test_id := attributes.get("data-testid"):
                found = [other for other in self.everything if other.attrs.get("data-testid") == test_id]
                yield [Lookup(by="test_id", value=test_id)], found
            else:
                found = [e for e in self.everything if markup.has_attributes(e, self.element.tag, attributes)]
                yield [Lookup(by="css", value=markup.css_for(self.element, attributes))], found

    def by_class(self, element: Element) -> Iterator[_Way]:
        peers = [other for other in self.everything if other.tag == element.tag]
        tag = markup.css_tag(element)
        yield [Lookup(by="css", value=tag)], peers
        for word in markup.classes_of(element)[:2]:
            yield (
                [Lookup(by="css", value=f"{tag}.{word}")],
                [e for e in peers if word in markup.classes_of(e)],
            )

    def rows(self, row: Element) -> Iterator[_Way]:
        anchors = markup.anchors_in(self.page, row)
        is_known = row.role in ROWS | DIALOGS
        for lookups, peers in self.by_role(row, named=False) if is_known else self.by_class(row):
            texts = [(peer, markup.text_content(self.page, peer).casefold()) for peer in peers]
            for anchor in anchors:
                holding = [peer for peer, text in texts if anchor.casefold() in text]
                yield [*lookups, Lookup(by="having_text", value=anchor)], holding
                around = self.page.with_ancestors(self.page.parents[e.id] for e in self.reading(anchor))
                yield (
                    [*lookups, Lookup(by="having_exactly", value=anchor)],
                    [e for e in peers if e.id in around],
                )

    def scopes(self) -> Iterator[_Way]:
        frame = {other.id for other in self.everything}
        ancestors = [up for up in self.page.ancestors(self.element) if up.id in frame]
        nearest = sorted(ancestors[: markup.REACH], key=lambda up: up.role not in ROWS)
        for row in (up for up in nearest if up.role in ROWS):
            yield from self.rows(row)
        for region in filter(is_region, ancestors):
            yield from self.by_role(region, named=bool(region.name))
        for row in (up for up in nearest if up.role not in ROWS and up.tag not in ("body", "html")):
            yield from self.rows(row)

    def ways(self) -> Iterator[_Way]:
        spoken = [*self.by_role(self.element, named=True), *self.by_text()]
        yield from spoken
        marked = list(self.by_attributes())
        # In a list of like controls, an attribute may follow the position.
        is_in_list = any(up.role in ROWS for up in islice(self.page.ancestors(self.element), markup.REACH))
        yield from () if is_in_list else marked
        inner = spoken or [*self.by_role(self.element, named=False), *marked, *self.by_class(self.element)]
        for outer, scopes in self.scopes():
            inside = {e.id for scope in scopes for e in islice(in_document(self.page, scope), 1, None)}
            for lookups, found in inner:
                yield [*outer, *lookups], [other for other in found if other.id in inside]
        yield from marked
        lookups, found = next(way for way in [*inner, *self.by_class(self.element)] if self.element in way[1])
        place = Lookup(by="nth", place=found.index(self.element))
        yield [*lookups, place] if found[1:] else lookups, [self.element]


def locator_for(page: Inventory, element: Element) -> list[Lookup]:
    own = next(lookups for lookups, found in _Locating(page, element).ways() if found == [element])
    host = page.frame_of(element).host
    return [*locator_for(page, page.elements[host]), Lookup(by="frame"), *own] if host else own
