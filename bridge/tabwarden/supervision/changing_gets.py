"""Which GETs are taken for writes: by their address, their control, or the question before them."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from tabwarden.browser.connection import Connection
from tabwarden.policy.access_requests import path_of, path_pattern
from tabwarden.policy.addresses import Address
from tabwarden.policy.cards import IN_ROW, LOOKS_LIKE_A_CHANGE, Fact
from tabwarden.policy.controls import Control, reason_for_link
from tabwarden.policy.expectations import Expectation
from tabwarden.policy.writes import Write
from tabwarden.protocol.commands import HoldGets
from tabwarden.protocol.events import (
    DialogClosed,
    DialogOpened,
    PageLeft,
    PageTouched,
    PopupOpened,
    TabClosed,
)
from tabwarden.protocol.input import READING_METHODS
from tabwarden.supervision.interception import Cause
from tabwarden.supervision.wire_checks import LATE_SECONDS
from tabwarden.text import quote

_CHAINS = 200
_CALLS = ("Document", "XHR", "Fetch")


@dataclass
class _Suspicion:
    """An action that promised a change. Until that has been sent, any GET could be it."""

    control: Control | None = None
    question: str | None = None
    """That of a confirm or a prompt that was accepted."""
    shapes: set[tuple[str, ...]] = field(default_factory=set)
    """Those of the GETs that were taken for it. More of the same are changes too, whenever they come."""
    is_seen: bool = False
    is_sent: bool = False
    ends_at: float = math.inf
    """Set once another input has come."""

    def reason(self, write: Write, address: Address) -> str:
        if time.monotonic() > self.ends_at:
            return ""
        is_page, is_late = write.resource == "Document", self.ends_at < math.inf
        if _shape_of(write, address) not in self.shapes:
            # What is left is the page drawing itself again, or the next input's doing.
            if self.is_sent or address.says_it_reads or (is_late and is_page):
                return ""
            if (self.is_seen or is_late) and not address.names_a_record:
                return ""
        if self.question is not None:
            return f"the page asked {quote(self.question, 100)} first"
        return self.control.reason(address, is_link=is_page) if self.control else ""


def _shape_of(write: Write, address: Address) -> tuple[str, ...]:
    return (path_pattern(write.url), *sorted({name for name, _ in address.data}))


def _stands_for(expected: Expectation, write: Write, address: Address) -> bool:
    """Whether a GET is the request that a card named, however much it differs."""
    is_page = write.resource == "Document" and not write.is_foreign([expected.page, expected.url])
    if expected.submits:
        is_own = expected.is_bound_for(write) or (is_page and expected.method == "GET")
        return is_own or (expected.concerns(write) and not address.says_it_reads)
    if not (is_page and expected.method == "GET"):
        return False
    # A link or a search may gain a page number or a tracking code, and lead to any other page of its kind.
    shown = {
        *Address(expected.url).data,
        *((value.path[0], value.value) for value in expected.values if value.path),
    }
    is_elsewhere = path_of(write.url) != path_of(expected.url) and address.names_a_record
    return is_elsewhere or not shown.issuperset(address.data) or any(expected.swaps(write))


class ChangingGets:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._suspicions: dict[int, list[_Suspicion]] = {}
        """By tab, the latest last."""
        self._holding: set[int] = set()
        """The tabs in which the browser may be holding GETs whatever their address."""
        self._questions: dict[int, str] = {}
        self._browsing: dict[int, Cause] = {}
        self._chains: deque[tuple[int, str]] = deque(maxlen=_CHAINS)
        """The writes that were sent. Where the server sends one on is no second change."""
        connection.on(DialogOpened, self._asked)
        connection.on(DialogClosed, self._answered)
        connection.on(PageLeft, lambda left: self._forget(left.tab_id) if left.new_document else None)
        connection.on(PageTouched, lambda touched: self._suspicions.pop(touched.tab_id, None))
        connection.on(PopupOpened, self._share)
        connection.on(TabClosed, lambda closed: self._forget(closed.tab_id))

    async def before_input(self, tab_id: int, control: Control | None, expected: Expectation | None) -> None:
        """`expected` is the request that an approved card named."""
        now = time.monotonic()
        waiting = [
            s for s in self._suspicions.pop(tab_id, ()) if s.ends_at > now and (s.shapes or not s.is_sent)
        ]
        # "OK" in a box that the page drew carries out what the press before it began.
        for suspicion in waiting:
            if suspicion.is_sent or not (control and control.agrees):
                suspicion.ends_at = min(suspicion.ends_at, now + LATE_SECONDS)
        if control and control.is_telling:
            waiting.append(_Suspicion(control))
        if waiting:
            self._suspicions[tab_id] = waiting
        if waiting or (expected and expected.submits):
            wanted = HoldGets(tab_id=tab_id, scope="all")
        elif expected and expected.method == "GET":
            wanted = HoldGets(tab_id=tab_id, scope="pages", but=expected.url)
        else:
            wanted = HoldGets(tab_id=tab_id, scope="none")
        if wanted.scope != "none" or tab_id in self._holding:
            (self._holding.discard if wanted.scope == "none" else self._holding.add)(tab_id)
            await self._connection.post(wanted)

    @contextmanager
    def browsing(self, tab_id: int, cause: Cause) -> Iterator[None]:
        """The gate has seen the address, but not where the server redirects it."""
        self._suspicions.pop(tab_id, None)
        self._browsing[tab_id] = cause
        try:
            yield
        finally:
            self._browsing.pop(tab_id, None)

    def cause_of_redirect(self, write: Write) -> Cause | None:
        is_redirect = write.follows_redirect and write.resource == "Document" and write.method == "GET"
        return self._browsing.get(write.tab_id) if is_redirect else None

    def judge(self, write: Write, page: str, pending: Sequence[Expectation]) -> list[Fact] | None:
        """None for a GET that only reads. For any other request, what its card says of why it is held."""
        suspicions = self._suspicions.get(write.tab_id, [])
        if write.method not in READING_METHODS:
            return []
        if write.follows_redirect and (write.tab_id, write.chain) in self._chains:
            return None
        address = Address(write.url)
        reason = (
            f"a header makes it a {write.override}" if write.override else reason_for_link(None, write.url)
        )
        is_suspect = write.suspect and (write.resource in _CALLS or not write.is_foreign([page]))
        for suspicion in reversed(suspicions) if is_suspect or reason else ():
            if said := suspicion.reason(write, address):
                suspicion.is_seen = True
                suspicion.shapes.add(_shape_of(write, address))
                row = suspicion.control.row if suspicion.control else ""
                place = [Fact(label=IN_ROW, text=quote(row, None))] if row else []
                return [Fact(label=LOOKS_LIKE_A_CHANGE, text=reason or said), *place]
        if reason:
            return [Fact(label=LOOKS_LIKE_A_CHANGE, text=reason)]
        return [] if is_suspect and any(_stands_for(e, write, address) for e in pending) else None

    def note_sent(self, write: Write) -> None:
        if write.chain:
            self._chains.append((write.tab_id, write.chain))
        address = Address(write.url)
        # A GET that names nothing may only have prepared the change.
        is_vague = write.method in READING_METHODS and not (
            address.order or address.data or address.names_a_record
        )
        if is_vague or write.only_reads or write.habitual or write.resource == "Ping":
            return
        for suspicion in self._suspicions.get(write.tab_id, ()):
            suspicion.is_sent = True

    def _asked(self, opened: DialogOpened) -> None:
        if opened.dialog.type in ("confirm", "prompt"):
            self._questions[opened.tab_id] = opened.dialog.message
            self._holding.add(opened.tab_id)

    def _answered(self, closed: DialogClosed) -> None:
        question = self._questions.pop(closed.tab_id, None)
        if question is None or not closed.accepted:
            return
        suspicions = self._suspicions.setdefault(closed.tab_id, [])
        is_own = suspicions and suspicions[-1].ends_at == math.inf
        suspicions.append(_Suspicion(suspicions.pop().control if is_own else None, question))

    def _share(self, popup: PopupOpened) -> None:
        if popup.opener_id in self._holding:
            self._holding.add(popup.tab_id)
            self._suspicions[popup.tab_id] = list(self._suspicions.get(popup.opener_id, ()))

    def _forget(self, tab_id: int) -> None:
        self._suspicions.pop(tab_id, None)
        self._holding.discard(tab_id)
