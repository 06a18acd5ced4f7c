"""The secrets that have passed through the bridge, masked again in whatever it records or sends.

The extension masks what comes from pages, by the same rules (extension/worker/masking.js). This
covers what comes from agents and the operator.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar, cast
from urllib.parse import quote as percent_encode
from urllib.parse import quote_plus

from pydantic import BaseModel

from tabwarden.text import MASK, quote

PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*([^{}]*?)\s*\}\}")

_SHORTEST = 3
_MAX_SECRETS = 500
_CARD = re.compile(
    r"(?=[2-6])(?<![A-Za-z\d])(?<!\d\.)"
    r"(?=(\d{14,16}|\d{4}(?:[ +-]\d{4}){3}|\d{4}[ +-]\d{6}[ +-]\d{4,5})(?![A-Za-z\d]|\.\d))",
    re.ASCII,
)
_ISSUED = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")
_NEVER_MASKED = re.compile(r"(\bhttps?://[\w.:\[\]-]+(?![^\s/]*@)|\{\{secret:\w+\}\})")
_PROSE = {"why", "note"}
_STRUCTURE = {
    *("id", "ref", "ticket", "cursor", "handle", "status", "reason", "effect", "kind", "call_class", "verb"),
    *("action", "type", "role", "tag", "agent", "tool", "language", "offers", "image"),
}

T = TypeVar("T")


def _is_card_number(written: str) -> bool:
    digits = re.sub(r"\D", "", written)
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED.fullmatch(digits)) and sum(n - 9 if n > 9 else n for n in doubled) % 10 == 0


def _without_cards(text: str) -> str:
    for number in filter(_is_card_number, _CARD.findall(text)):
        text = text.replace(number, MASK)
    return text


def _is_mixed(value: str) -> bool:
    return any(c.isalpha() for c in value) and any(not (c.isalpha() or c.isspace()) for c in value)


def _is_distinct(value: str) -> bool:
    """Unlikely to be a word or a number that a text has for its own reasons."""
    return len(value) >= (6 if _is_mixed(value) else 8 if value.isdigit() else 13)


def _pattern(value: str) -> str:
    whole = value.encode(errors="replace").decode()
    spellings = {value, quote(value, None)[1:-1], percent_encode(whole, safe=""), quote_plus(whole)}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    if len(value) < (8 if _is_mixed(value) else 13):
        in_no_path = "" if _is_distinct(value) else "(?<!/)"
        return rf"{in_no_path}(?<![^\W_])(?<!\d[.,](?=\d))(?:{either})(?![^\W_]|(?<=\d)[.,]\d)"
    # A quotation may have been cut short.
    return "|".join([either, *(f"{re.escape(value[:end])}(?=…)" for end in range(6, min(len(value), 200)))])


class Vault:
    def __init__(self) -> None:
        self._tabs: dict[str, int] = {}
        """For each secret, the tab in which it was last typed."""
        self._patterns: dict[tuple[int | None, bool], re.Pattern[str]] = {}

    def keep(self, value: str, tab_id: int) -> None:
        if len(value) < _SHORTEST or self._tabs.get(value) == tab_id:
            return
        self._tabs[value] = tab_id
        if len(self._tabs) > _MAX_SECRETS:
            del self._tabs[next(iter(self._tabs))]
        self._patterns.clear()

    def _pattern_for(self, tab_id: int | None, *, prose: bool) -> re.Pattern[str]:
        """A plain word is masked only in someone's remarks, and a short number only there or in its tab."""
        if (tab_id, prose) not in self._patterns:
            values = [
                value
                for value, tab in self._tabs.items()
                if _is_distinct(value) or (tab == tab_id and (prose or value.isdigit()))
            ]
            either = "|".join(map(_pattern, sorted(values, key=len, reverse=True)))
            self._patterns[tab_id, prose] = re.compile(either or "(?!)")
        return self._patterns[tab_id, prose]

    def hide(self, value: T, tab_id: int | None = None, *, key: str = "") -> T:
        """Text, JSON or a model with its secrets masked. What held none is returned itself, not a copy."""

        def mask(text: str, name: str) -> str:
            pattern = self._pattern_for(tab_id, prose=name in _PROSE)
            if pattern.search(text):
                parts = _NEVER_MASKED.split(text)
                parts[::2] = [pattern.sub(MASK, part) for part in parts[::2]]
                text = "".join(parts)
            return _without_cards(text)

        return cast(T, _walk(value, key, mask))


def _walk(value: Any, key: str, mask: Callable[[str, str], str]) -> Any:
    if isinstance(value, str):
        masked = mask(value, key)
        return value if masked == value else masked
    if isinstance(value, list):
        items = [_walk(item, key, mask) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if not isinstance(value, BaseModel | dict):
        return value
    fields = value if isinstance(value, dict) else value.__dict__
    walked = ((name, _walk(old, name, mask)) for name, old in fields.items() if name not in _STRUCTURE)
    changes = {name: new for name, new in walked if new is not fields[name]}
    if not changes:
        return value
    return value | changes if isinstance(value, dict) else value.model_copy(update=changes)
