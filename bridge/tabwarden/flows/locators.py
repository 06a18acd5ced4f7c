"""How other players find a recorded element: Recorder selectors, Playwright locators, and a step's hints."""

import re
import textwrap
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import Any

from tabwarden.flows import markup
from tabwarden.flows.effects import changes_in, summarize_page
from tabwarden.flows.markup import MAX_TEXT, REACH, Attributes, FrameIndex, is_lasting
from tabwarden.flows.model import ChosenOption, Hints, Lookup
from tabwarden.page.context import ROWS, is_region, row_of, text_of
from tabwarden.page.css_paths import css_path, css_tag, dom_ancestors, shadow_host
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.page.options import matches_for
from tabwarden.page.roles import DIALOGS
from tabwarden.page.selectors import accessible_name, by_aria, by_text, in_document, is_exposed
from tabwarden.reply import Diff
from tabwarden.tools.act.widgets.toggles import BOOLEANS

_COMMON = 50
"""A text that occurs this often tells no row from another."""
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
_TOGGLES = ("checkbox", "switch", "radio", "menuitemcheckbox")
_MAX_SHOWN = 2
_MAX_LOOKED_AT = 20


def xpath_string(text: str) -> str:
    """XPath has no escapes."""
    if '"' not in text:
        return f'"{text}"'
    return "concat(" + ", '\"', ".join(f'"{part}"' for part in text.split('"')) + ")"


def _is_plain(text: str) -> bool:
    """Puppeteer reads backslashes and brackets as its own syntax."""
    return is_lasting(text) and "\\" not in text and ">>>" not in text


def _having(attributes: Attributes, elements: list[Element]) -> list[Element]:
    return [element for element in elements if attributes.items() <= element.attrs.items()]


class _SelectorBuilder:
    def __init__(self, page: Inventory, element: Element) -> None:
        self.page, self.element = page, element
        self.index = FrameIndex.around(page, element)
        self.peers = self.index.by_tag[element.tag]
        self.is_in_shadow = bool(shadow_host(page, element))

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
            if _having(attributes, self.peers) == [self.element]:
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
                yield "".join(tests), _having(attributes, self.peers)
        yield "", self.peers

    def scopes(self) -> Iterator[tuple[str, list[Element]]]:
        """Paths from a text up to an ancestor of the element, each with all that it reaches."""
        page, index = self.page, self.index
        ancestors = islice(dom_ancestors(page, self.element), REACH)
        for row in (up for up in takewhile(index.may_be_a_row, ancestors) if up.tag.isalnum()):
            for anchor in filter(_is_plain, markup.anchors_in(page, row)):
                lineages = [
                    [up for up in (holder, *dom_ancestors(page, holder)) if up.tag == row.tag]
                    for holder in index.by_run[anchor]
                    if len(index.by_run[anchor]) < _COMMON and not shadow_host(page, holder)
                ]
                if own := next((lineage for lineage in lineages if row in lineage), None):
                    depth = own.index(row)
                    start = f"//text()[normalize-space()={xpath_string(anchor)}]"
                    path = f"{start}/ancestor::{row.tag}[{depth + 1}]"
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
    """Recorder selectors, each of which matches the element alone.

    Puppeteer acts on whichever alternative matches first. So one that goes by position, and could match
    another element once rows have moved, is a last resort.
    """
    ways = _SelectorBuilder(page, element)
    named, marked = list(ways.by_name()), list(islice(ways.by_attributes(), 2))
    worded = [] if named and marked else list(islice(chain(ways.by_xpath(), ways.by_text()), 1))
    has_twins = any(peer.name == element.name and peer.id != element.id for peer in ways.peers)
    # In a list of like controls, an attribute may follow the position.
    found = [*named, *([] if has_twins and worded and not named else marked), *worded]
    # A name alone is too little, since a player's idea of it may differ by a space.
    needs_path = not found or (found == named and not row_of(page, element))
    return [[selector] for selector in found] + ([css_path(page, element)] if needs_path else [])


def _role(element: Element) -> str:
    """Its role for Playwright, which has none for a plain editor or a <summary>."""
    if element.tag == "input" and element.attrs.get("type") in _TEXT_LIKE:
        return "textbox"
    if element.tag == "a" and element.attrs.keys().isdisjoint({"href", "role"}):
        return ""
    role = "img" if element.role == "image" else element.role
    return role if role in _ROLES and (element.tag in _NATIVE or "role" in element.attrs) else ""


class _LocatorBuilder:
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
        elif is_lasting(name := self.written_name(element)):
            folded = name.casefold()
            names = ((peer, accessible_name(page, peer).casefold()) for peer in peers)
            near = [(peer, other) for peer, other in names if folded in other and is_exposed(page, peer)]
            yield [Lookup(by="role", value=role, name=name)], [peer for peer, _ in near]
            exactly = Lookup(by="role", value=role, name=name, exact=True)
            yield [exactly], [peer for peer, other in near if other == folded]

    def by_text(self) -> Iterator[_Way]:
        text = self.index.texts[self.element.id] if self.element.own_text else ""
        if is_lasting(text) and self.element.value is None:
            yield [Lookup(by="text", value=text, exact=True)], self.index.by_text.get(text, [])

    def by_attributes(self) -> Iterator[_Way]:
        for attributes in markup.telling_attributes(self.element):
            lookup = Lookup(by="css", value=markup.css_for(self.element, attributes))
            peers = self.index.by_tag[self.element.tag]
            if test_id := attributes.get("data-testid"):
                lookup, peers = Lookup(by="test_id", value=test_id), self.index.elements
            yield [lookup], _having(attributes, peers)

    def by_class(self, element: Element) -> Iterator[_Way]:
        tag, peers = css_tag(element), self.index.by_tag[element.tag]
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
                exactly = Lookup(by="having_exactly", value=anchor)
                yield [*lookups, exactly], [peer for peer in holding if peer.id in around]

    def may_enclose(self, ancestor: Element) -> bool:
        """Playwright follows the DOM, so a part of a shadow root does not hold what its slots show."""
        if ancestor not in self.index or not shadow_host(self.page, ancestor):
            return ancestor in self.index
        return all(part.tag != "slot" for part in in_document(self.page, ancestor))

    def scopes(self) -> Iterator[_Way]:
        ancestors = [up for up in self.page.ancestors(self.element) if self.may_enclose(up)]
        for row in (up for up in ancestors[:REACH] if up.role in ROWS):
            yield from self.rows(row)
        for region in filter(is_region, ancestors):
            yield from self.by_role(region, named=bool(region.name))
        for row in (up for up in ancestors[:REACH] if up.role not in ROWS):
            yield from self.rows(row)

    def alone(self, ways: list[_Way]) -> Iterator[list[Lookup]]:
        return (lookups for lookups, found in ways if found == [self.element])

    def locators(self) -> Iterator[list[Lookup]]:
        """Best first."""
        element = self.element
        spoken, marked = [*self.by_role(element, named=True), *self.by_text()], list(self.by_attributes())
        yield from self.alone(spoken)
        # In a list of like controls, an attribute may follow the position.
        if not any(up.role in ROWS for up in islice(self.page.ancestors(element), REACH)):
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
        path = css_path(self.page, element)
        yield [Lookup(by="css", value=" > ".join(part.removeprefix(":host > ") for part in path))]


def locator_for(page: Inventory, element: Element) -> list[Lookup]:
    """The Playwright locator that a person would write, checked to match the element alone."""
    own, host = next(_LocatorBuilder(page, element).locators()), page.frame_of(element).host
    return [*locator_for(page, page.elements[host]), Lookup(by="frame"), *own] if host else own


def _options(page: Inventory, element: Element) -> list[Element]:
    if element.role == "radio":
        everything, group = FrameIndex.around(page, element).elements, element.attrs.get("name")
        return [e for e in everything if e.role == "radio" and e.attrs.get("name") == group]
    return [e for e in in_document(page, element) if e.role == "radio" or e.tag == "option"]


def _choice(page: Inventory, option: Element) -> ChosenOption:
    choice = ChosenOption(label=option.name, value=option.attrs.get("value", option.own_text))
    if option.role == "radio":
        choice.selectors, choice.locator = selectors_for(page, option), locator_for(page, option)
    return choice


def hints_before(
    page: Inventory, element: Element | None, drop: Element | None, arguments: dict[str, Any]
) -> Hints:
    """Notes what the exports will need, while the recording's page is at hand."""
    hints = Hints(drop_locator=locator_for(page, drop) if drop else [])
    if element is None:
        return hints
    hints.locator = locator_for(page, element)
    hints.was_checked = bool(element.flags & (Flag.CHECKED | Flag.PRESSED))
    hints.is_editable = bool(element.flags & Flag.EDITABLE)
    hints.is_visible = element.visible
    value = arguments.get("value")
    if element.role in _TOGGLES or "aria-pressed" in element.attrs:
        hints.checks = BOOLEANS.get(str(value).lower())
    if arguments.get("action") == "form" and isinstance(value, str | list):
        options = _options(page, element)
        labels = [value] if isinstance(value, str) else value
        chosen = (matches_for(page, options, label) for label in labels)
        hints.choices = [_choice(page, matches[0]) for matches in chosen if matches]
    return hints


def _speakers(page: Inventory, within: Element) -> Iterator[str]:
    """The start of each text in it that Playwright and Puppeteer can find as one."""
    texts = FrameIndex.around(page, within).texts
    for part in in_document(page, within):
        if part.visible and part.own_text and part.value is None and part.tag != "option":
            start = re.split(r"[^\S ]", texts[part.id][: MAX_TEXT * 2])[0]
            text = textwrap.shorten(start, MAX_TEXT, placeholder="")
            if is_lasting(text) and any(map(str.isalnum, text)):
                yield text


def shown_by(page: Inventory, diff: Diff | None, element: Element | None) -> list[str]:
    """Texts that the step added, revealed or rewrote, in the frame in which it acted."""
    changes = changes_in(diff)
    if page.top and any(change.role == "document" for change in changes):
        summary = summarize_page(page)
        lines = "\n".join([*summary.messages, *summary.headings])
        texts = (text for text in _speakers(page, page.elements[page.top.root]) if text in lines)
        return list(islice(dict.fromkeys(texts), _MAX_LOOKED_AT))
    refs = (change.ref for change in changes if change.kind in ("added", "shown") or change.field == "text")
    changed = filter(None, (page.elements.get(parse_ref(ref) or 0) for ref in islice(refs, _MAX_LOOKED_AT)))
    frame = page.frame_of(element) if element else page.top
    texts = (next(_speakers(page, part), "") for part in changed if page.frame_of(part) == frame)
    return list(dict.fromkeys(filter(None, texts)))[:_MAX_SHOWN]
