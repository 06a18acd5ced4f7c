"""Makes outside text safe to show and easy to compare, and words counts and suggestions."""

import difflib
import json
import re
import unicodedata
from collections.abc import Callable, Collection

MASK = "••••"

# Control characters (but tab and newline), line separators, and the marks that reorder text.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})

_LONGEST = 128


def inert(text: str) -> str:
    """Spells out the characters that could drive a terminal or disguise their neighbours."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def inert_json(encoded: str) -> str:
    """The same JSON value, with those characters as escapes."""
    return _UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1], encoded)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quote(text: str, limit: int | None = 80) -> str:
    """Outside text as one quoted line that cannot end its own quotes."""
    if limit is not None:
        text = shorten(text, limit)
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return f'"{inert(escaped)}"'


def fence(text: str) -> str:
    """Sets a block of page text apart from Tabwarden's own words."""
    body = re.sub(r"<(?=\s*/?\s*page-content)", "&lt;", inert(text), flags=re.IGNORECASE)
    return f"<page-content>\n{body}\n</page-content>"


def fold(text: str) -> str:
    """The form in which text is searched: no case and no accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_PLAIN_LETTERS)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fitting(lines: list[str], budget: int) -> list[str]:
    """As many leading lines as fit in `budget` characters."""
    for position, line in enumerate(lines):
        budget -= len(line) + 1
        if budget < 0:
            return lines[:position]
    return lines


def suggest(
    word: str, known: Collection[str], *, otherwise: str | None = None, shown: Callable[[str], str] = str
) -> str:
    """Asks whether the nearest was meant, in any letter case. With none near: `otherwise`, or all of them."""
    by_lower = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word[:_LONGEST].lower(), by_lower, n=1):
        return f"Did you mean {shown(by_lower[close[0]])}?"
    return f"Use one of: {', '.join(known)}." if otherwise is None else otherwise
