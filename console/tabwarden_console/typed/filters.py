"""Reads what is typed after `/`: words, and terms such as role:button or region:"Open orders"."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tabwarden.text import fold

_TOKEN = re.compile(r'(?:(\w+):)?(?:"([^"]*)"?|(\S*))')


@dataclass(frozen=True)
class Filter:
    words: tuple[str, ...]
    """Folded, as the text that they are looked for in must be."""
    terms: dict[str, str]

    def matches(self, text: str) -> bool:
        return all(word in text for word in self.words)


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
