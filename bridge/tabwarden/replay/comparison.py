"""Compares what a step did with what it did when it was recorded, and sets the two side by side."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tabwarden.flows.effects import PageSummary, changes_in, text_gained
from tabwarden.flows.evidence import MESSAGE
from tabwarden.flows.model import Expected, ExpectedNavigation
from tabwarden.flows.similarity import new_trouble, says, steady, turns_to_nothing
from tabwarden.page.diff_text import line_of
from tabwarden.page.labels import timeless
from tabwarden.page.verdict import looks_unfinished
from tabwarden.protocol.input import READING_METHODS
from tabwarden.replay.progress import Divergence
from tabwarden.replay.substitutions import Substitutions
from tabwarden.reply import Change, Diff, Reply
from tabwarden.text import count, quote

_DATA = frozenset({"row", "listitem", "option", "article", "cell", "gridcell", "treeitem"})
_LONGEST_MESSAGE = 200
_FEW = 2
"""More changes of one kind than this are a list being filled, and lists hold what the day's data is."""
_SHOWN = 8
_INTEGER = re.compile(r"(?<![\d:])(\d{1,9})(?![\d:])")


@dataclass
class Observed:
    """What the live step has done so far."""

    reply: Reply
    changes: list[Change] = field(default_factory=list)
    url: str = ""
    """Where the tab has gone, if anywhere."""
    summary: PageSummary | None = None
    """Of a new document."""
    http_errors: list[int] = field(default_factory=list)
    popups: int = 0
    is_typing: bool = False
    coarse: list[Change] = field(default_factory=list)
    """The same changes as an old recording has them. They only count against such a one."""

    @property
    def gained(self) -> list[str]:
        # Older recordings have a combobox's new value as a change of its text.
        chosen = (c.after for c in self.changes if (c.role, c.field) == ("combobox", "value"))
        flashed = (change.name for change in self.changes if change.kind == "flashed")
        return list(filter(None, [*map(text_gained, self.changes + self.coarse), *chosen, *flashed]))


@dataclass
class Mismatch:
    problem: str
    is_final: bool = False
    """Waiting would not mend it."""


def _result_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _text_lost(change: Change) -> str:
    return change.name if change.kind in ("removed", "hidden") else ""


def _only_ticked(change: Change) -> bool:
    is_same = change.field == "text" and steady(change.before or "") == steady(change.after or "")
    return is_same and not _counted(change)


def _is_passing(change: Change) -> bool:
    """A spinner, or a line in which only the time moved on."""
    alone = Diff(content=[change.model_copy(update={"kind": "changed"})])
    return change.kind == "flashed" or _only_ticked(change) or looks_unfinished(alone)


def _counted(change: Change) -> bool:
    """Whether one number in a line went up or down a little, and nothing else changed."""
    before, after = _INTEGER.split(change.before or ""), _INTEGER.split(change.after or "")
    if change.field != "text" or before[::2] != after[::2] or re.search(r"\d ?m?s\b", change.after or ""):
        return False
    numbers = zip(before[1::2], after[1::2], strict=True)
    moves = [abs(int(old) - int(new)) for old, new in numbers if old != new]
    return len(moves) == 1 and moves[0] <= 10


def _messages(changes: list[Change]) -> list[str]:
    """Data may well speak of errors, as a list of failed builds does."""
    is_list = sum(change.role == "listitem" for change in changes) > _FEW
    data = _DATA if is_list else _DATA - {"listitem"}
    texts = (c.name if c.kind == "flashed" else text_gained(c) for c in changes if c.role not in data)
    return [text for text in texts if 0 < len(text) <= _LONGEST_MESSAGE]


@dataclass
class StepComparison:
    expected: Expected
    observed: Observed
    substitutions: Substitutions

    def mismatch(self, *, strictly: bool) -> Mismatch | None:
        """Unless `strictly`, the step may do less or more to its page, as long as nothing goes wrong."""
        checks = [self._failures(), self._navigation(), self._result(), self._changes() if strictly else ()]
        return next((mismatch for check in checks for mismatch in check), None)

    @property
    def has_caught_up(self) -> bool:
        """Whether something of what came late in the recording has come."""
        later, gained = self.expected.later, self.observed.gained
        return not later or any(self._is_said(text, gained) for text in later)

    def _is_said(self, text: str, found: list[str]) -> bool:
        everything, amounts = " · ".join(found), not self.substitutions.new_values
        readings = self.substitutions.readings(text)
        if not found or not any(says(everything, reading, amounts=amounts) for reading in readings):
            return False
        return text in found or not any(turns_to_nothing(text, line) for line in found)

    def _failures(self) -> Iterator[Mismatch]:
        expected, observed = self.expected, self.observed
        if self.substitutions.has_strayed(observed.url):
            yield Mismatch("It led back to the site that the flow was moved from.", True)
        if expected.effect is None and (expected.navigation is None or expected.navigation.troubles is None):
            return
        for status in set(observed.http_errors) - set(expected.http_errors):
            yield Mismatch(f"The server answered HTTP {status}.", True)
        if expected.effect is None:
            return
        known = [*map(text_gained, changes_in(expected.diff)), *expected.later]
        known += [change.name for change in changes_in(expected.diff) if change.kind == "flashed"]
        known += (expected.navigation and expected.navigation.troubles) or []
        found = observed.summary.notices if observed.summary else _messages(observed.changes)
        for text in new_trouble(found, [*known, *self.substitutions.new_values]):
            yield Mismatch(f"The page says {quote(text, 200)}, which it did not when recorded.", True)

    def _navigation(self) -> Iterator[Mismatch]:
        expected, observed, navigation = self.expected, self.observed, self.expected.navigation
        if observed.popups < len(expected.opens):
            yield Mismatch("It opened no tab.")
        if expected.downloads and not observed.reply.downloads:
            yield Mismatch("It downloaded nothing.", True)
        if navigation is None:
            may_move = not observed.summary and (observed.is_typing or self.substitutions.is_judged_by_writes)
            if observed.url and expected.effect and not (expected.dialog or may_move):
                yield Mismatch("It led to another page, which it did not when recorded.", True)
        elif not observed.url:
            yield Mismatch("It led to no other page.")
        elif navigation.url and not self._is_at(navigation.url):
            yield Mismatch("It led to another address.")
        elif observed.summary and expected.effect and navigation.troubles is not None and self._pages_count:
            yield from self._new_page(navigation, observed.summary)

    def _is_at(self, recorded: str) -> bool:
        """An app may add its route to the address a moment sooner or later."""
        found = self.observed.url if "#" in recorded else self.observed.url.partition("#")[0]
        return self.substitutions.is_same_address(recorded, found)

    @property
    def _pages_count(self) -> bool:
        return bool(self.expected.changes) or not self.substitutions.is_judged_by_writes

    def _new_page(self, navigation: ExpectedNavigation, summary: PageSummary) -> Iterator[Mismatch]:
        # A link that looks like a change may only lead to a page that asks, in whatever words.
        sent = [each.write.method for each in self.expected.changes]
        only_links = bool(sent) and set(sent) <= set(READING_METHODS)
        # So may a form. That page is known by the records which it asks about.
        asks = bool(sent) and any(line.endswith("?") for line in navigation.lines)
        reports = [line for line in navigation.lines if asks and not line.endswith("?")]
        if not (only_links or reports or self._is_said(navigation.title, [summary.title])):
            yield Mismatch("It led to a page with another title.")
        for line in () if only_links else reports or navigation.lines:
            if not self._is_said(line, [*summary.lines, *summary.records]):
                yield Mismatch(f"The page does not say {quote(self.substitutions.text(line), 200)}.")
        for record in navigation.gone:
            if timeless(self.substitutions.text(record)) in map(timeless, summary.records):
                yield Mismatch(f"{quote(record, 200)} is still there.")

    def _result(self) -> Iterator[Mismatch]:
        """Of a page tool, which may report its failure as a value."""
        was, now = (_result_text(value) for value in (self.expected.value, self.observed.reply.value))
        if self.expected.effect and self.observed.reply.tools and len(now) <= _LONGEST_MESSAGE:
            turned = any(re.search(rf'"{key}": false', now) for key in re.findall(r'"(\w+)": true', was))
            if turned or new_trouble([now], [self.substitutions.text(was)]):
                yield Mismatch("It gave another result.", True)

    @property
    def _did_something(self) -> bool:
        expected, changes = self.expected, changes_in(self.expected.diff)
        if expected.effect == "confirmed":
            return not changes or not all(map(_only_ticked, changes))
        return expected.effect == "unverifiable" and expected.writes

    def _changes(self) -> Iterator[Mismatch]:
        expected, observed = self.expected, self.observed
        if expected.effect is None or observed.summary or expected.dialog:
            return
        recorded = [change for change in changes_in(expected.diff) if not _is_passing(change)]
        if expected.changes:
            # Its write is its effect. Of the page, only its answer and a record's going are held to.
            news = [c for c in recorded if text_gained(c) and not c.before]
            yield from self._gains([c for c in news if c.notice == "message" or len(news) == 1])
            if any(sent.write.removes or sent.write.method == MESSAGE for sent in expected.changes):
                yield from self._losses([c for c in recorded if _text_lost(c) and c.role in _DATA])
            return
        is_idle = not (observed.changes or observed.coarse) and observed.reply.effect not in (
            "confirmed",
            expected.effect,
        )
        if self._did_something and is_idle:
            yield Mismatch("It had no effect.")
        if expected.effect == "suspected_noop" and not (expected.later or expected.navigation):
            if observed.reply.effect == "confirmed" and not all(map(_is_passing, observed.changes)):
                yield Mismatch("It changed the page, which it did not when recorded.", True)
        elif not recorded and not self.has_caught_up:
            yield Mismatch(f"The page does not say {quote(expected.later[0], 200)}.")
        yield from self._gains([change for change in recorded if text_gained(change)])
        yield from self._losses([change for change in recorded if _text_lost(change)])
        yield from self._states([change for change in recorded if change.field == "state"])

    def _gains(self, recorded: list[Change]) -> Iterator[Mismatch]:
        gained = self.observed.gained
        for change in recorded:
            text = text_gained(change)
            like = sum(other.role == change.role and other.kind == change.kind for other in recorded)
            is_list = like > _FEW or change.role in ("list", "table", "rowgroup")
            is_data = is_list or len(text) >= _LONGEST_MESSAGE
            if not (gained if is_data else self._is_said(text, gained)):
                yield Mismatch(f"The page does not say {quote(self.substitutions.text(text), 200)}.")
            twins = [live.after for live in self.observed.changes if live.before == change.before]
            if twins and change.after not in twins and _counted(change) and not self.substitutions.new_values:
                yield Mismatch(f"A count went from {quote(change.before or '')} to another number.")

    def _losses(self, recorded: list[Change]) -> Iterator[Mismatch]:
        """Only a record's going is held to. An old notice or a menu may have gone by itself already."""
        records = [
            change for change in recorded if change.role in _DATA - {"option"} or change is recorded[-1]
        ]
        found = self.observed.changes + self.observed.coarse
        lost = [text for live in found if (text := _text_lost(live) or live.before)]
        if len(recorded) == len(changes_in(self.expected.diff)) or any(c.role in _DATA for c in records):
            for change in records:
                if not (lost if len(records) > _FEW else self._is_said(change.name, lost)):
                    yield Mismatch(f"{quote(change.name, 200)} is still there.")

    def _states(self, recorded: list[Change]) -> Iterator[Mismatch]:
        live = [change for change in self.observed.changes + self.observed.coarse if change.field == "state"]
        for change in recorded if len(recorded) <= _FEW else ():
            before, after = set((change.before or "").split()), set((change.after or "").split())
            gained, lost = after - before, before - after
            states = (set((other.after or "").split()) for other in live if other.role == change.role)
            # A button is disabled for as long as its request takes, so that says nothing.
            if (gained | lost) - {"disabled"} and not any(gained <= now and not lost & now for now in states):
                yield Mismatch(f"{change.role} {quote(change.name)} is not in the recorded state.")


def _quoted(texts: list[str]) -> list[str]:
    return [quote(text, 200) for text in texts if text]


def _few(lines: list[str]) -> list[str]:
    """Refs mean nothing from one run to the next."""
    lines = list(dict.fromkeys(re.sub(r" \(e\d+\)", "", line) for line in lines))
    rest = [f"and {count(len(lines) - _SHOWN, 'more line')}"] if lines[_SHOWN:] else []
    return [*lines[:_SHOWN], *rest] or ["no change"]


def divergence_of(comparison: StepComparison, mismatch: Mismatch) -> Divergence:
    """What the step did when it was recorded, beside what it did this time."""
    expected, observed = comparison.expected, comparison.observed
    was = [*map(line_of, changes_in(expected.diff)), *(f"+ {quote(text)}" for text in expected.later)]
    now = [line_of(change) for change in observed.changes]
    if navigation := expected.navigation:
        page = _quoted([navigation.title, *navigation.lines])
        page += [f"- {quote(text)}" for text in navigation.gone]
        was = [f"at {quote(comparison.substitutions.address(navigation.url), 200)}", *(page or was)]
    if observed.url:
        summary = observed.summary
        page = _quoted([summary.title, *summary.lines, *summary.records]) if summary else []
        now = [f"at {quote(observed.url, 200)}", *page, *now]
    if observed.reply.tools:
        was.insert(0, quote(_result_text(expected.value), 200))
        now.insert(0, quote(_result_text(observed.reply.value), 200))
    was += [f"opens {count(len(expected.opens), 'tab')}"] * bool(expected.opens)
    was += [f"downloads {quote(name)}" for name in expected.downloads]
    was += ["sends a request"] * (expected.writes and not was)
    return Divergence(problem=mismatch.problem, expected=_few(was), found=_few(now), dispatched=True)
