"""Where an agent may have got a value from. It is a text match, and no more."""

import re
from collections import deque
from dataclasses import dataclass, field

from tabwarden.policy.cards import MATCHES, FieldChange
from tabwarden.policy.sites import origin_of
from tabwarden.text import MASK, fold, shorten, squeeze

_MAX_CHARACTERS = 1_000_000
_MAX_MARKED = 200
_TELLING = re.compile(r".{6}|\d{4}")
_BREAKS = re.compile(r'\n|\\n| \| | · |(?<!\\)"')
_PAGES_WORD = 11
_PROSE_WORDS = 5
"""Beside the value, from which a text is somebody's words and not a field or a cell."""


@dataclass
class Readings:
    """What one agent has been told and has said, the oldest first."""

    approved: set[str] = field(default_factory=set)
    """The cells of its plan, which the operator has seen."""
    _texts: deque[tuple[str, str]] = field(default_factory=deque)
    _size: int = 0

    def note(self, text: str, url: str = "") -> None:
        """With no `url`, they are the agent's own words."""
        self._texts.append((url, fold(text)))
        self._size += len(self._texts[-1][1])
        while self._size > _MAX_CHARACTERS:
            self._size -= len(self._texts.popleft()[1])

    def place_of(self, value: str, page: str, *, is_entered: bool = True) -> str | None:
        """Where it first read the value, if that was on another site, or in somebody's text on this one."""
        # A page uses its own short words in its data and in its sentences alike.
        in_prose = is_entered or len(value) > _PAGES_WORD
        wanted = fold(squeeze(value))
        if not _TELLING.match(wanted) or MASK in wanted or value in self.approved:
            return None
        whole = re.compile(
            rf"(?<![^\W_]){re.escape(wanted[:200])}" + (r"(?![^\W_])" if len(wanted) <= 200 else "")
        )
        for url, text in self._texts:
            if wanted[:200] not in text:
                continue
            if not url:
                return None
            passages = (whole.sub("", passage) for passage in _BREAKS.split(text) if whole.search(passage))
            is_elsewhere = origin_of(url) != origin_of(page)
            if any(is_elsewhere or (in_prose and len(rest.split()) >= _PROSE_WORDS) for rest in passages):
                return url
        return None

    def marked(self, changes: list[FieldChange], page: str) -> list[FieldChange]:
        marked = [*changes]
        for position, change in enumerate(changes[:_MAX_MARKED]):
            value = "" if change.is_pressed else change.after
            if value and (place := self.place_of(value, page, is_entered=change.is_entered)):
                note = "; ".join(filter(None, [change.note, f"{MATCHES} {shorten(place, 120)}"]))
                marked[position] = change.model_copy(update={"note": note})
        return marked
