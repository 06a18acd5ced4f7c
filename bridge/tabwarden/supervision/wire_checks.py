"""What cards have said that each tab will send, until it has been sent or no longer can be."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace

from tabwarden.browser.connection import Connection
from tabwarden.policy.access_requests import path_pattern
from tabwarden.policy.cards import ASKS_AGAIN, NOT_AS_APPROVED, Fact
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.sites import origin_of
from tabwarden.policy.writes import Write
from tabwarden.protocol.events import PageLeft, PageTouched, PopupOpened, TabClosed
from tabwarden.protocol.input import MaskedValue

FOLLOW_UP_SECONDS = 30
"""For how long after the card's request whatever else the page sends is asked about."""
LATE_SECONDS = 10
"""For how long after the next input a submission that has not left yet is still waited for."""
PARTING_SECONDS = 10
"""For how long after a page has gone its last requests may still reach their hold."""
_MAX_UNSENT = 200

_Kind = tuple[str, str | None, str]


@dataclass
class _Check:
    step: int
    is_binding: bool
    """The operator saw it, so any other write needs a card, whatever the mode."""
    pending: list[Expectation] = field(default_factory=list)
    typed: Expectation | None = None
    """What earlier cards put into fields, for a press whose own card names no values."""
    ends_at: float = math.inf
    settled: list[Expectation] = field(default_factory=list)
    """Those that a request has met or replaced."""
    is_leaving: bool = False
    """That request was a page load, and was sent."""
    is_left: bool = False
    """Its page has gone, so it binds only what that page sent as it went."""

    @property
    def is_live(self) -> bool:
        return time.monotonic() < self.ends_at

    def is_beside(self, write: Write) -> bool:
        """Whether it is the page's housekeeping, which says nothing about what was approved."""
        shown = [*self.pending, *self.settled]
        if write.is_foreign([expected.page for expected in shown]):
            return False
        if any(expected.is_bound_for(write) or expected.has_entries(write) for expected in shown):
            return False
        return write.is_upkeep or (self.is_leaving and write.is_bare_beacon)

    def settle(self, expected: Expectation, write: Write, *, is_sent: bool) -> None:
        self.pending.remove(expected)
        self.settled.append(expected)
        self.is_leaving = is_sent and write.resource == "Document"
        if not self.pending:
            self.ends_at = min(self.ends_at, time.monotonic() + FOLLOW_UP_SECONDS)


@dataclass(frozen=True)
class _Unsent:
    """A write that has had a card and no approval. Its site may have kept it, to send it later."""

    site: str | None
    kind: _Kind
    values: frozenset[int]

    @classmethod
    def of(cls, write: Write, page: str = "") -> "_Unsent":
        return cls(origin_of(page), _kind_of(write), write.fingerprint)

    def is_retried_by(self, later: "_Unsent") -> bool:
        """A retry may have a new token, time or count of attempts."""
        return self.kind == later.kind and 2 * len(self.values & later.values) >= len(self.values)


@dataclass(frozen=True)
class Comparison:
    """How a write stands to the cards before it."""

    met: Expectation | None = None
    differences: tuple[str, ...] = ()
    """Why it needs a card in any mode."""
    repeats_values: bool = False
    is_retry: bool = False
    """Its like was denied, which is all that is held against it."""
    awaited: tuple[Expectation, ...] = ()
    """Those that were pending as it was held. It cannot stand for one that came later."""

    def facts(self) -> list[Fact]:
        label = ASKS_AGAIN if self.is_retry else NOT_AS_APPROVED
        return [Fact(label=label, text=text) for text in self.differences]


class WireChecks:
    def __init__(self, connection: Connection) -> None:
        self._checks: dict[int, _Check] = {}
        self._refused: defaultdict[int, set[_Kind]] = defaultdict(set)
        """Apps try a failed request again, also after a reload, and that must not undo a denial."""
        self._unsent: deque[_Unsent] = deque(maxlen=_MAX_UNSENT)
        self._arrived: set[int] = set()
        """The tabs that have gone to the site of one of those, and have had no input since."""
        self._typed: defaultdict[int, dict[int, ShownValue]] = defaultdict(dict)
        """By tab and element: what cards have had typed since the last press."""
        connection.on(PageLeft, self._page_left)
        connection.on(PopupOpened, self._share)
        connection.on(PageTouched, lambda touched: self.forget(touched.tab_id))
        connection.on(TabClosed, lambda closed: self.forget(closed.tab_id))

    @property
    def tabs(self) -> set[int]:
        """Those whose writes must be held, whatever the mode."""
        checked = {tab_id for tab_id, check in self._checks.items() if check.is_binding and check.is_live}
        return checked | self._arrived | {tab_id for tab_id, kinds in self._refused.items() if kinds}

    def expect(self, tab_id: int, step: int, expectation: Expectation, *, is_binding: bool) -> None:
        check = self._checks.get(tab_id)
        if check is None or check.step != step or check.typed or check.is_left:
            check = self._checks[tab_id] = _Check(step, is_binding)
        check.pending.append(expectation)
        check.is_binding, check.ends_at = check.is_binding or is_binding, math.inf

    def note_typed(self, tab_id: int, element_id: int, value: ShownValue) -> None:
        self._typed[tab_id][element_id] = value

    def expect_typed(
        self,
        tab_id: int,
        step: int,
        present: Container[int],
        masked: tuple[MaskedValue, ...],
        beside: Mapping[int, ShownValue],
    ) -> None:
        """For a press. It may send anything but another value under the name of a field that is `present`."""
        shown = {**beside, **self._typed.pop(tab_id, {})}
        typed = [value for element_id, value in shown.items() if element_id in present]
        if typed and not self.pending(tab_id):
            self._checks[tab_id] = _Check(step, True, typed=Expectation("", tuple(typed), masked=masked))

    def note_answer(self, tab_id: int, text: str) -> None:
        """What a person gives a prompt on the way has been seen as well as the card's values."""
        if check := self._checks.get(tab_id):
            answer = ShownValue((), text, is_optional=True)
            check.pending = [replace(e, values=(*e.values, answer)) for e in check.pending]

    def next_input(self, tab_id: int, step: int) -> None:
        """What follows is that input's doing. A submission may still come late, to the address shown."""
        self._arrived.discard(tab_id)
        check = self._checks.get(tab_id)
        if check is None or check.step == step or check.is_left:
            return
        late = [replace(expected, is_addressed=True) for expected in check.pending if expected.submits]
        ends_at = min(check.ends_at, time.monotonic() + LATE_SECONDS) if late else 0
        self._checks[tab_id] = replace(check, pending=late, ends_at=ends_at)

    def arriving(self, tab_id: int, url: str) -> None:
        """A page may send, as it loads, what was not approved in another tab."""
        site = origin_of(url)
        is_suspect = any(unsent.site == site for unsent in self._unsent)
        (self._arrived.add if is_suspect else self._arrived.discard)(tab_id)

    def pending(self, tab_id: int) -> list[Expectation]:
        check = self._checks.get(tab_id)
        return check.pending if check and check.is_live and not check.is_left else []

    def compare(self, write: Write) -> Comparison:
        pending = self.pending(write.tab_id)
        return replace(self._compare(write, pending), awaited=tuple(pending))

    def card_for_change(
        self, write: Write, comparison: Comparison, reduction: Reduction
    ) -> Expectation | None:
        """The one that showed all that a write changes, though the write holds much else."""
        pending = (
            e for e in self.pending(write.tab_id) if e in comparison.awaited and not comparison.is_retry
        )
        return next((e for e in pending if e.showed_change(write, reduction, time.time())), None)

    def _compare(self, write: Write, pending: list[Expectation]) -> Comparison:
        check, now = self._checks.get(write.tab_id), time.time()
        found = [(expected.differences(write, now), expected) for expected in pending]
        if met := next((expected for differences, expected in found if not differences), None):
            return Comparison(met)
        repeats_values = any(expected.concerns(write) for expected in pending)
        if self._was_refused(write):
            return Comparison(
                None, ("one like it was denied, or never approved",), repeats_values, is_retry=True
            )
        if not (check and check.is_live and check.is_binding) or (check.is_left and not write.outlived_page):
            return Comparison(repeats_values=repeats_values)
        if check.typed:
            return Comparison(None, tuple(check.typed.contradictions(write, now)))
        is_aside = write.habitual or (pending and all(expected.is_context for expected in pending))
        if (is_aside and not repeats_values) or check.is_beside(write):
            return Comparison()
        nearest = min((differences for differences, _ in found), key=len, default=None)
        return Comparison(
            None, tuple(nearest or ["it comes on top of the request that the card showed"]), repeats_values
        )

    def _was_refused(self, write: Write) -> bool:
        if _kind_of(write) in self._refused.get(write.tab_id, ()):
            return True
        return write.tab_id in self._arrived and bool(self._retried_by(write))

    def _retried_by(self, write: Write) -> list[_Unsent]:
        later = _Unsent.of(write)
        return [unsent for unsent in self._unsent if unsent.is_retried_by(later)]

    def note_asked(self, write: Write, page: str) -> None:
        self._unsent.append(_Unsent.of(write, page))

    def note_refused(self, write: Write) -> None:
        """It was denied, it expired, or it was dropped while it waited."""
        self._refused[write.tab_id].add(_kind_of(write))

    def _note_approved(self, write: Write) -> None:
        self._refused[write.tab_id].discard(_kind_of(write))
        for unsent in self._retried_by(write):
            self._unsent.remove(unsent)

    def spend(self, write: Write, met: Expectation) -> None:
        """An approval covers one request."""
        self._checks[write.tab_id].settle(met, write, is_sent=True)
        self._note_approved(write)

    def decided(self, write: Write, comparison: Comparison, *, approved: bool) -> None:
        """A write that had a card of its own. It took the place of the one that was expected."""
        if approved:
            self._note_approved(write)
        else:
            self.note_refused(write)
        if (check := self._checks.get(write.tab_id)) and not check.is_beside(write):
            pages = {(e.page, e.words) for e in comparison.awaited}
            earlier = (e for e in check.pending if (e.page, e.words) in pages)
            if replaced := [e for e in earlier if e.is_bound_for(write) or e.concerns(write)]:
                check.settle(replaced[0], write, is_sent=approved)

    def forget(self, tab_id: int) -> None:
        self._checks.pop(tab_id, None)
        self._refused.pop(tab_id, None)
        self._arrived.discard(tab_id)
        self._typed.pop(tab_id, None)

    def _page_left(self, left: PageLeft) -> None:
        """What the next page sends is its own doing. Only a link is over with a change of route."""
        check = self._checks.get(left.tab_id)
        only_links = (
            check and check.pending and all(e.method == "GET" and not e.values for e in check.pending)
        )
        if check and left.new_document and not check.is_left:
            ends_at = min(check.ends_at, time.monotonic() + PARTING_SECONDS)
            self._checks[left.tab_id] = replace(check, is_left=True, ends_at=ends_at)
        elif check and only_links and not check.is_left:
            del self._checks[left.tab_id]

    def _share(self, popup: PopupOpened) -> None:
        if (check := self._checks.get(popup.opener_id)) and not check.is_left:
            self._checks[popup.tab_id] = check


def _kind_of(write: Write) -> _Kind:
    return write.method, origin_of(write.url), f"{path_pattern(write.url)} {write.operation}"
