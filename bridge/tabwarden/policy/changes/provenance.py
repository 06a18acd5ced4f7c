"""Where an agent may have got a value from. It is a text match, and no more."""

import json
import re
import zlib
from collections import deque
from dataclasses import dataclass, field

from tabwarden.policy.cards import MATCHES, FieldChange
from tabwarden.policy.sites import origin_of
from tabwarden.text import MASK, fold, shorten, squeeze

_MAX_CHARACTERS = 1_000_000
_BLOCK = 20_000
"""Characters that are packed together. One by one, short texts take far more than their size."""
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
    _blocks: deque[tuple[int, bytes]] = field(default_factory=deque)
    """Each with the characters in it."""
    _latest: list[tuple[str, str]] = field(default_factory=list)
    _latest_size: int = 0

    def note(self, text: str, url: str = "") -> None:
        """With no `url`, they are the agent's own words."""
        self._latest.append((url, fold(text)))
        self._latest_size += len(self._latest[-1][1])
        if self._latest_size >= _BLOCK:
            self._blocks.append((self._latest_size, zlib.compress(json.dumps(self._latest).encode())))
            self._latest, self._latest_size = [], 0
            while sum(size for size, _ in self._blocks) > _MAX_CHARACTERS:
                self._blocks.popleft()

    def _texts(self) -> list[tuple[str, str]]:
        return [
            *(entry for _, block in self._blocks for entry in json.loads(zlib.decompress(block))),
            *self._latest,
        ]

    def place_of(self, value: str, page: str) -> str | None:
        """Where it first read the value, if that was on another site, or in somebody's text on this one."""
        return self.places_of([value], page)[0]

    def places_of(self, values: list[str], page: str) -> list[str | None]:
        texts = self._texts()
        return [self._place_in(texts, value, page, is_entered=True) for value in values]

    def _place_in(
        self, texts: list[tuple[str, str]], value: str, page: str, *, is_entered: bool
    ) -> str | None:
        # A page uses its own short words in its data and in its sentences alike.
        in_prose = is_entered or len(value) > _PAGES_WORD
        wanted = fold(squeeze(value))
        if not _TELLING.match(wanted) or MASK in wanted or value in self.approved:
            return None
        whole = re.compile(
            rf"(?<![^\W_]){re.escape(wanted[:200])}" + (r"(?![^\W_])" if len(wanted) <= 200 else "")
        )
        for url, text in texts:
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
        marked, texts = [*changes], self._texts() if changes else []
        for position, change in enumerate(changes[:_MAX_MARKED]):
            value = "" if change.is_pressed else change.after
            if value and (place := self._place_in(texts, value, page, is_entered=change.is_entered)):
                note = "; ".join(filter(None, [change.note, f"{MATCHES} {shorten(place, 120)}"]))
                marked[position] = change.model_copy(update={"note": note})
        return marked
