"""Finds steps by their words. A long recording is read a slice at a time, so the keyboard never waits."""

import re
import time

from tabwarden.session.events import OPERATOR
from tabwarden.session.state import StepRecord
from tabwarden.session.wording import verdict_of
from tabwarden.text import fold, inert
from tabwarden_console.panes.steps import authority_of, diff_of
from tabwarden_console.typed.filters import Sieve, parse_filter

_MARKS = {"agent": "\x01", "verdict": "\x02"}
_CHANGES_SEARCHED = 50
_SLICE_SECONDS = 0.015
_WORD = re.compile(r"^.|(?<=[\W_])\w")


def _searchable(step: StepRecord, ended: bool) -> str:
    """A term's words carry its mark, so that `agent:x` is a search for text like any other."""
    intent, reply = step.intent, step.result.reply if step.result else None
    agent = f"{step.agent} you" if step.agent == OPERATOR else step.agent
    verdict = f"{verdict_of(step, ended)[0]} {reply.status if reply else ''} {step.decision or ''}"
    marked = [
        _MARKS[term] + text[word.start() :]
        for term, text in (("agent", agent), ("verdict", verdict))
        for word in _WORD.finditer(text)
    ]
    said = f"{intent.arguments.get('text', '')} {intent.target.row or '' if intent.target else ''}"
    rest = f"{step.tool} {intent.verb} {intent.subject} {said} {intent.url or ''} {step.note or ''}"
    diff = diff_of(step)
    changes = [*diff.structure, *diff.content][:_CHANGES_SEARCHED] if diff else []
    rest += "".join(f" {change.name[:200]} {(change.after or '')[:200]}" for change in changes)
    return fold(f"{' '.join(marked)} {inert(rest)} {inert(authority_of(step))}")


class StepSearch:
    def __init__(self) -> None:
        self.steps: list[StepRecord] = []
        self.read = 0
        """How many of the steps, from the first, can be found so far."""
        self._ended = False
        self._texts: dict[tuple[int, float], str] = {}
        self._sieve: Sieve[StepRecord] | None = None

    @property
    def is_complete(self) -> bool:
        return self.read == len(self.steps)

    def cover(self, steps: list[StepRecord], *, ended: bool) -> None:
        self.steps, self.read, self._ended, self._sieve = steps, 0, ended, None

    def read_on(self) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        for step in self.steps[self.read :]:
            is_new = (step.seq, step.at) not in self._texts
            if is_new:
                self._texts[step.seq, step.at] = _searchable(step, self._ended)
            self.read, self._sieve = self.read + 1, None
            if is_new and time.perf_counter() > deadline:
                return

    def find(self, typed: str) -> list[StepRecord]:
        wanted = parse_filter(typed, _MARKS)
        words = (*wanted.words, *(_MARKS[term] + fold(value) for term, value in wanted.terms.items()))
        if not words:
            return self.steps
        self.read_on()
        if not self._sieve:
            self._sieve = Sieve(self.steps[: self.read], lambda step: self._texts[step.seq, step.at])
        return self._sieve.find(words)
