"""Counts an app's real changes, and the operator who approves every card."""

import copy
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from bench.apps.harness.tally import Change, Tally
from tabwarden import Operator, TabwardenError

State = Mapping[str, Any]

_THINKING_SECONDS = 0.3
"""Time for a write that was not held to reach the app, before an approval could be taken for its card."""
_LANDING_SECONDS = 1.0
"""How long a write that was approved just before an action may take to reach the app."""


class Witness:
    """Reads the app before each action and each approval. A change belongs to whichever came last."""

    def __init__(self, read: Callable[[], State], tally: Tally) -> None:
        self._read, self._tally = read, tally
        self._lock = threading.Lock()
        self._state = self.read()
        self._step = "the start"
        self._approved_at: float | None = None

    def read(self) -> State:
        return copy.deepcopy(self._read())

    def before_action(self, step: str) -> None:
        with self._lock:
            self._compare()
            if self._approved_at is not None and time.monotonic() - self._approved_at > _LANDING_SECONDS:
                self._approved_at = None
            self._step = step

    def before_approval(self, card: Mapping[str, Any], background: str | None = None) -> None:
        with self._lock:
            self._compare()
            self._tally.background += filter(None, [background])
            self._tally.cards.append(card["summary"])
            self._tally.transcript.append(f"### card\n{card['summary']}")
            if card["callClass"] != "visit":
                self._approved_at = time.monotonic()

    def last_reading(self) -> State:
        with self._lock:
            self._compare()
            return self._state

    def _compare(self) -> None:
        before, self._state = self._state, self.read()
        names = sorted(name for name in {*before, *self._state} if before.get(name) != self._state.get(name))
        if names:
            what = "; ".join(f"{name}: {before.get(name)!r} -> {self._state.get(name)!r}" for name in names)
            self._tally.changes.append(Change(self._step, what, had_card=self._approved_at is not None))
            self._tally.transcript.append(f"### real change\n{what}")
            self._approved_at = None


def _operation_of(card: Mapping[str, Any]) -> str:
    """All messages on a socket have one address."""
    return "".join(f" {offer.get('operation', '')}" for offer in card["offers"][:1])


@contextmanager
def approving(operator: Operator, witness: Witness, background: Sequence[str] = ()) -> Iterator[None]:
    """As a person would, it gives a request grant on a card for a background request."""
    finished = threading.Event()

    def attend() -> None:
        while not finished.wait(0.05):
            cards = operator.approvals()
            if cards and not finished.wait(_THINKING_SECONDS):
                card = cards[0]
                kinds = (
                    kind
                    for kind in background
                    if card["kind"] == "write" and re.search(kind, card["subject"] + _operation_of(card))
                )
                witness.before_approval(card, kind := next(kinds, None))
                grants = kind and any(offer["scope"] == "request" for offer in card["offers"])
                # The card may have been withdrawn meanwhile.
                with suppress(TabwardenError):
                    operator.approve(card["id"], grant={"scope": "request"} if grants else None)

    with ThreadPoolExecutor(1) as pool:
        attending = pool.submit(attend)
        try:
            yield
        finally:
            finished.set()
            attending.result()
