"""Reads what is typed after `/`: words, and terms such as role:button or region:"Open orders"."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import compress
from typing import Generic, TypeVar

from tabwarden.text import fold

Item = TypeVar("Item")
_TOKEN = re.compile(r'(?:(\w+):)?(?:"([^"]*)"?|(\S*))')


@dataclass(frozen=True)
class Filter:
    words: tuple[str, ...]
    """Folded, as the text that they are looked for in must be."""
    terms: dict[str, str]

    def matches(self, text: str) -> bool:
        return all(word in text for word in self.words)


class Sieve(Generic[Item]):
    """Filters one long list again and again. A longer filter starts from what the shorter one found."""

    def __init__(self, items: list[Item], text_of: Callable[[Item], str]) -> None:
        self._items, self._text_of = items, text_of
        self._trail: list[tuple[tuple[str, ...], list[Item], list[str]]] = []

    def find(self, words: tuple[str, ...]) -> list[Item]:
        if not self._trail:
            self._trail.append(((), self._items, list(map(self._text_of, self._items))))
        while not all(any(old in word for word in words) for old in self._trail[-1][0]):
            self._trail.pop()
        applied, items, texts = self._trail[-1]
        if fresh := [word for word in words if word not in applied]:
            for word in fresh:
                kept = [word in text for text in texts]
                items, texts = list(compress(items, kept)), list(compress(texts, kept))
            self._trail.append((words, items, texts))
        return items


def parse_filter(typed: str, names: Collection[str] = ()) -> Filter:
    """A term with no value yet is ignored, so that the list does not blink while it is typed."""
    words, terms = [], {}
    for token in _TOKEN.finditer(typed):
        name, value = (token[1] or "").lower(), token[2] or token[3] or ""
        if name not in names:
            words.append(fold(f"{name}:{value}" if name else value))
        elif value:
            terms[name] = value
    return Filter(tuple(filter(None, words)), terms)
