"""What a step did, as its replay will be held to it: changes, requests and the page that it led to."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tabwarden.flows.model import Expected, ExpectedNavigation
from tabwarden.flows.similarity import loose, segments_of, steady, trouble_words
from tabwarden.page.context import ROWS, row_text, text_of
from tabwarden.page.diff import compute_diff
from tabwarden.page.element import UNRENDERED_TAGS, Element, Flag, parse_ref
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.page.labels import timeless
from tabwarden.page.verdict import looks_unfinished
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.events import LogEntry
from tabwarden.protocol.input import READING_METHODS
from tabwarden.reply import Change, Diff, Reply
from tabwarden.session.events import LATE_SECONDS

_MESSAGE = re.compile(r"error|success|alert|flash|toast|invalid-feedback|danger|messagelist", re.IGNORECASE)
_DATA_REGIONS = frozenset(
    {"row", "listitem", "article", "navigation", "banner", "contentinfo", "complementary"}
)
_LONGEST = 300
_FEW_LINES = 4
_FEW_RECORDS = 2
_SMALL_PAGE = 40
_LONG_TEXT = 15
_MAX_MESSAGES = 5
_MAX_CHANGES = 50
_MAX_LATER = 10


@dataclass
class PageSummary:
    """What a newly loaded page says about the step that led to it."""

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
        prose = self.prose if len(self.prose) <= _LONG_TEXT else []
        return [self.title, *self.messages, *self.headings, *prose]


def _is_message(element: Element) -> bool:
    marks = f"{element.attrs.get('class', '')} {element.attrs.get('id', '')}"
    return element.role in ("alert", "status") or (element.tag != "body" and bool(_MESSAGE.search(marks)))


def summarize_page(page: Inventory) -> PageSummary:
    """Of the top frame alone."""
    summary = PageSummary()
    stack = [(page.elements[page.top.root], False)] if page.top else []
    while stack:
        element, in_data = stack.pop()
        if element.tag == "head":
            summary.title = next((e.own_text for e in page.children(element) if e.tag == "title"), "")
        if element.tag in UNRENDERED_TAGS or element.interactive or element.id in page.hosted:
            continue
        if element.role in ROWS and element.visible and not in_data:
            summary.records.append(row_text(page, element))
        in_data = in_data or element.role in _DATA_REGIONS
        lines = _kind_of_line(summary, element, in_data=in_data) if element.visible else None
        if lines is not None and 0 < len(text := text_of(page, element)) <= _LONGEST:
            lines.append(text)
        elif element.role != "row":
            stack += [(child, in_data) for child in reversed(page.children(element))]
    return summary


def _kind_of_line(summary: PageSummary, element: Element, *, in_data: bool) -> list[str] | None:
    if _is_message(element) and element.role != "row":
        return summary.messages
    if element.tag == "h1":
        return summary.headings
    is_label = element.tag == "label" or (not element.flags & Flag.BLOCK and element.tag == "a")
    return summary.prose if element.own_text and not in_data and not is_label else None


def _rows_gone(earlier: PageSummary, now: PageSummary) -> list[str]:
    left = set(map(timeless, now.records))
    gone = [row for row in earlier.records if timeless(row) not in left]
    return gone if len(gone) <= _FEW_RECORDS and len(now.records) < len(earlier.records) else []


def note_return(navigation: ExpectedNavigation, last_seen: Inventory, page: Inventory) -> None:
    """A delete is often confirmed on a page of its own, which leads back to the list."""
    navigation.gone = navigation.gone or _rows_gone(summarize_page(last_seen), summarize_page(page))


def _navigation_to(page: Inventory, before: Inventory | None, typed: Collection[str]) -> ExpectedNavigation:
    """On a page with much to say, only the heading and the messages are held to be the step's doing."""
    if page is before or page.top is None:
        return ExpectedNavigation(url=page.url)
    summary, earlier = summarize_page(page), summarize_page(before) if before else PageSummary()
    old = set(map(steady, [*earlier.lines, *earlier.records]))

    def new(lines: list[str]) -> list[str]:
        return [line for line in lines if steady(line) not in old]

    messages, prose = new(summary.messages), new(summary.prose)
    is_telling = len(page) <= _SMALL_PAGE or not (messages or new(summary.headings))
    lines = [*messages[:_MAX_MESSAGES], *(new(summary.headings)[:2] or summary.headings[-1:])]
    lines += prose if is_telling and len(prose) <= _FEW_LINES else []
    is_reloaded = before is not None and segments_of(before.url) == segments_of(page.url)
    came = [row for row in new(summary.records) if is_reloaded or any(len(t) > 2 and t in row for t in typed)]
    lines += [row for row in came if len(came) <= _FEW_RECORDS and len(row) <= _LONGEST]
    gone = _rows_gone(earlier, summary) if is_reloaded else []
    troubles = sorted(trouble_words([summary.title, *summary.lines]))
    return ExpectedNavigation(url=page.url, title=summary.title, troubles=troubles, lines=lines, gone=gone)


def essence_of(diff: Diff) -> Diff:
    """Without what is only looks, and without the controls inside what was added."""
    structure, content = (
        [change.model_copy(update={"controls": None}) for change in group[:_MAX_CHANGES]]
        for group in (diff.structure, diff.content)
    )
    counts = {group: size for group, size in diff.counts.items() if group in ("structure", "content")}
    return Diff(mutated=diff.mutated, structure=structure, content=content, counts=counts)


def changes_in(diff: Diff | None) -> list[Change]:
    return [*diff.structure, *diff.content] if diff else []


def text_gained(change: Change) -> str:
    if change.kind in ("added", "shown"):
        return change.after or change.name
    return (change.after or "") if change.field == "text" else ""


def _is_own_write(entry: LogEntry) -> bool:
    is_write = entry.method not in (None, *READING_METHODS)
    return is_write and origin_of(entry.text) == origin_of(entry.source or "")


def http_errors_in(entries: Iterable[LogEntry], *, of_writes: bool = True) -> Iterator[int]:
    """Of pages and of a site's own writes. A missing icon or a blocked tracker is nobody's failure."""
    for entry in entries:
        if (
            entry.status
            and entry.status >= 400
            and (entry.resource == "Document" or (of_writes and _is_own_write(entry)))
        ):
            yield entry.status


def note_requests(expected: Expected, log: list[LogEntry], began: float, ended: float) -> None:
    """`log` is the tab's, in order. It reaches the recording late, so it is matched to a step by time."""
    start, end, late = (bisect(log, at, key=lambda e: e.at) for at in (began, ended, ended + LATE_SECONDS))
    expected.writes = any(map(_is_own_write, log[start:end]))
    expected.http_errors = sorted(set(http_errors_in(log[start:late])))


def goes_somewhere(old: str, new: str) -> bool:
    """A link to "#" changes the address and goes nowhere."""
    return old.removesuffix("#") != new.removesuffix("#")


def expected_of(
    reply: Reply, diff: Diff | None, before: Inventory | None, after: Inventory | None, typed: Collection[str]
) -> Expected:
    expected = Expected(
        effect=reply.effect,
        diff=diff and essence_of(diff),
        dialog=reply.dialog.type if reply.dialog else None,
        downloads=[download["name"] for download in reply.downloads or ()],
        value=reply.value,
    )
    moved = reply.navigation
    if moved and after is not None and (before is not after or goes_somewhere(moved.from_, after.url)):
        expected.navigation = _navigation_to(after, before, typed)
    return expected


def _only_rotates(change: Change) -> bool:
    """One text has given way to another, as in a tip or a status bar. An answer follows a blank."""
    was = change.model_copy(update={"kind": "changed", "after": change.before})
    return change.field == "text" and bool(change.before) and not looks_unfinished(Diff(content=[was]))


def drop_passing(expected: Expected, since: ChangeLog) -> None:
    """A text that the page replaced by itself before the next step was only caught in passing."""
    if not expected.diff or since.replaced:
        return

    def has_passed(change: Change) -> bool:
        now = since.page.elements.get(number := parse_ref(change.ref) or 0)
        was = since.before.get(number)
        return bool(change.field == "text" and now and was and now.own_text not in ("", was.own_text))

    content = [change for change in expected.diff.content if not has_passed(change)]
    expected.diff = expected.diff.model_copy(update={"content": content})


def note_later(expected: Expected, since: ChangeLog, page: Inventory, diff: Diff | None) -> None:
    """Adds what the page did after the reply, which the next step may have depended on."""
    if page is not since.page:
        expected.navigation, expected.diff = _navigation_to(page, since.page, ()), None
    elif since.before and not goes_somewhere(since.url, page.url):
        ticking = {loose(text_gained(change)) for change in (diff.ambient if diff else ())}
        later = compute_diff(since, {})
        changes = [c for c in changes_in(later) if steady(c.before or "") != steady(c.after or "-")]
        changes = [change for change in changes if not _only_rotates(change)]
        texts = (text for text in map(text_gained, changes) if text and loose(text) not in ticking)
        expected.later = list(dict.fromkeys(texts))[:_MAX_LATER]
