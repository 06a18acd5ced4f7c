"""What a newly loaded page says about the step that led to it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from tabwarden.page.context import ROWS, row_text, text_of
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag
from tabwarden.page.identity import timeless
from tabwarden.page.inventory import Inventory
from tabwarden.replay.flow import Arrival
from tabwarden.replay.likeness import segments_of, steady, trouble_words

_MESSAGE = re.compile(r"error|success|alert|flash|toast|invalid-feedback|danger|messagelist", re.IGNORECASE)
_DATA = frozenset({"row", "listitem", "article", "navigation", "banner", "contentinfo", "complementary"})
_LONGEST = 300
_FEW_LINES = 4
_FEW_RECORDS = 2
_SMALL_PAGE = 40
_LONG_TEXT = 15
_MAX_MESSAGES = 5


@dataclass
class Gist:
    title: str = ""
    headings: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    """Its other lines, outside lists, tables and controls."""
    records: list[str] = field(default_factory=list)
    """The rows of its tables and lists."""

    @property
    def lines(self) -> list[str]:
        return [*self.messages, *self.headings, *self.prose]

    @property
    def notices(self) -> list[str]:
        """Where it would report an error. A long text has "not" and "wrong" for reasons of its own."""
        return [
            self.title,
            *self.messages,
            *self.headings,
            *(self.prose if len(self.prose) <= _LONG_TEXT else ()),
        ]


def _is_message(element: Element) -> bool:
    marks = f"{element.attrs.get('class', '')} {element.attrs.get('id', '')}"
    return element.role in ("alert", "status") or (element.tag != "body" and bool(_MESSAGE.search(marks)))


def gist_of(page: Inventory) -> Gist:
    """Of the top frame alone."""
    gist = Gist()
    stack = [(page.elements[page.top.root], False)] if page.top else []
    while stack:
        element, in_data = stack.pop()
        if element.tag == "head":
            gist.title = next((e.own_text for e in page.children(element) if e.tag == "title"), "")
        if element.tag in UNRENDERED_TAGS or element.interactive or element.id in page.hosted:
            continue
        if element.role in ROWS and element.visible and not in_data:
            gist.records.append(row_text(page, element))
        in_data = in_data or element.role in _DATA
        lines = _kind_of_line(gist, element, in_data=in_data) if element.visible else None
        if lines is not None and 0 < len(text := text_of(page, element)) <= _LONGEST:
            lines.append(text)
        elif element.role != "row":
            stack += [(child, in_data) for child in reversed(page.children(element))]
    return gist


def _kind_of_line(gist: Gist, element: Element, *, in_data: bool) -> list[str] | None:
    if _is_message(element) and element.role != "row":
        return gist.messages
    if element.tag == "h1":
        return gist.headings
    is_label = element.tag == "label" or (not element.flags & Flag.BLOCK and element.tag == "a")
    return gist.prose if element.own_text and not in_data and not is_label else None


def arrival_at(page: Inventory, before: Inventory | None, typed: Collection[str]) -> Arrival:
    """On a page with much to say, only the heading and the messages are held to be the step's doing."""
    gist, earlier = gist_of(page), gist_of(before) if before else Gist()
    old = set(map(steady, [*earlier.lines, *earlier.records]))

    def new(lines: list[str]) -> list[str]:
        return [line for line in lines if steady(line) not in old]

    messages, prose = new(gist.messages), new(gist.prose)
    is_telling = len(page) <= _SMALL_PAGE or not (messages or new(gist.headings))
    lines = [*messages[:_MAX_MESSAGES], *gist.headings[:2]]
    lines += prose if is_telling and len(prose) <= _FEW_LINES else []
    is_reloaded = before is not None and segments_of(before.url) == segments_of(page.url)
    came = [row for row in new(gist.records) if is_reloaded or any(len(t) > 2 and t in row for t in typed)]
    lines += [row for row in came if len(came) <= _FEW_RECORDS and len(row) <= _LONGEST]
    left = set(map(timeless, gist.records))
    gone = [row for row in earlier.records if timeless(row) not in left] if is_reloaded else []
    is_removal = len(gone) <= _FEW_RECORDS and len(gist.records) < len(earlier.records)
    troubles = sorted(trouble_words([gist.title, *gist.lines]))
    return Arrival(url=page.url, title=gist.title, troubles=troubles, lines=lines, gone=gone * is_removal)
