"""What a recorded step did, as its replay will be held to it."""

from bisect import bisect
from collections.abc import Collection, Iterable, Iterator

from tabwarden.page.diff import compute_diff
from tabwarden.page.inventory import ChangeLog, Inventory
from tabwarden.policy.sites import origin_of
from tabwarden.policy.writes import READING_METHODS
from tabwarden.replay.arrivals import arrival_at
from tabwarden.replay.flow import Arrival, Expected
from tabwarden.replay.likeness import loose, steady
from tabwarden.reply import Change, Diff, Reply
from tabwarden.session.events import LogEntry

_MAX_CHANGES = 50
_MAX_LATER = 10
_LATE_SECONDS = 5


def essence_of(diff: Diff) -> Diff:
    """Without what is only looks, and without the controls inside what was added."""
    structure, content = (
        [change.model_copy(update={"controls": None}) for change in group[:_MAX_CHANGES]]
        for group in (diff.structure, diff.content)
    )
    counts = {group: size for group, size in diff.counts.items() if group in ("structure", "content")}
    return Diff(mutated=diff.mutated, structure=structure, content=content, counts=counts)


def text_gained(change: Change) -> str:
    if change.kind in ("added", "shown"):
        return change.after or change.name
    return (change.after or "") if change.field == "text" else ""


def is_own_write(entry: LogEntry) -> bool:
    return entry.method not in (None, *READING_METHODS) and origin_of(entry.text) == origin_of(
        entry.source or ""
    )


def http_errors_in(entries: Iterable[LogEntry]) -> Iterator[int]:
    """Of pages and of a site's own writes. A missing icon or a blocked tracker is nobody's failure."""
    for entry in entries:
        if entry.status and entry.status >= 400 and (entry.resource == "Document" or is_own_write(entry)):
            yield entry.status


def note_requests(expected: Expected, log: list[LogEntry], began: float, ended: float) -> None:
    """`log` is the tab's, in order. It reaches the recording late, so it is matched to a step by time."""
    start, end, late = (bisect(log, at, key=lambda e: e.at) for at in (began, ended, ended + _LATE_SECONDS))
    expected.writes = any(map(is_own_write, log[start:end]))
    expected.http_errors = sorted(set(http_errors_in(log[start:late])))


def goes_somewhere(old: str, new: str) -> bool:
    """A link to "#" changes the address and goes nowhere."""
    return old.removesuffix("#") != new.removesuffix("#")


def _arrival(before: Inventory | None, after: Inventory, typed: Collection[str] = ()) -> Arrival:
    if before is after or after.top is None:
        return Arrival(url=after.url)
    return arrival_at(after, before, typed)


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
    if (
        reply.navigation
        and after
        and (before is not after or goes_somewhere(reply.navigation.from_, after.url))
    ):
        expected.navigation = _arrival(before, after, typed)
    return expected


def note_later(expected: Expected, since: ChangeLog, page: Inventory, diff: Diff | None) -> None:
    """Adds what the page did after the reply, which the next step may have depended on."""
    if page is not since.page or goes_somewhere(since.url, page.url):
        expected.navigation, expected.diff = _arrival(since.page, page), None
    elif since.before:
        ticking = {loose(text_gained(change)) for change in (diff.ambient if diff else ())}
        later = compute_diff(since, {})
        changes = [
            c for c in later.structure + later.content if steady(c.before or "") != steady(c.after or "-")
        ]
        texts = (text for text in map(text_gained, changes) if text and loose(text) not in ticking)
        expected.later = list(dict.fromkeys(texts))[:_MAX_LATER]
