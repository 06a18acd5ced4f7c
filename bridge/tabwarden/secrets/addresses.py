"""Masks the tokens in addresses. extension/worker/secrets/addresses.js does the very same.

It goes by the text alone, so that one address is always masked alike, by either side.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from tabwarden.secrets import table
from tabwarden.text import MASK

_WHOLE_ADDRESS = re.compile(r'https?://[^\s"<>]+')
_ENCODED_MASK = re.compile("(?:%(?:25)*E2%(?:25)*80%(?:25)*A2){4}", re.IGNORECASE)
_MASK_IN_ADDRESS = re.compile(rf"(?:[?&#;][\w.-]{{1,60}}=|%3D){MASK}|:{MASK}@", re.IGNORECASE)
_NAME_BEFORE = re.compile(r"(?:[?&#;/]|%(?:25)*(?:3F|26|23))([\w.\[\]-]+)(?:[=/]|%(?:25)*3D)$", re.IGNORECASE)


@lru_cache(maxsize=1000)
def _rule_for(name: str) -> re.Pattern[str] | None:
    """What a parameter's value must be like to count as a token."""
    words = table.WORD_GAP.sub(" ", re.sub("%5[bdBD]", " ", name)).strip()
    return next((value for names, value in table.TOKEN_RULES if names.search(words)), None)


def _parameters(text: str) -> Iterator[tuple[int, int]]:
    """Where each value that is a token starts and ends."""
    is_whole, done = bool(_WHOLE_ADDRESS.fullmatch(text)), 0
    for found in table.PARAMETER.finditer(text):
        separator, escapes, name = found.groups()
        if found.start() < done or not (rule := _rule_for(name)):
            continue
        place = "path" if separator == ";" else "whole" if is_whole else "prose"
        ends = table.VALUE_ENDS[place if escapes is None else str(len(escapes) // 2 + 1)]
        start, stop = found.end(), ends.search(text, found.end())
        value = text[start : stop.start() if stop else None]
        value = value if is_whole else value.rstrip(table.PUNCTUATION)
        if not text.startswith((MASK, "{{"), start) and rule.search(table.ESCAPE.sub("-", value)):
            yield start, (done := start + len(value))


def mask_addresses(text: str) -> str:
    """A text may be one address, or hold any number."""
    if "=" not in text and "/" not in text and "%" not in text:
        return text
    parts, done = [], 0
    for start, end in _parameters(text):
        parts += [text[done:start], MASK]
        done = end
    text = "".join([*parts, text[done:]])
    for pattern in table.UNNAMED_TOKENS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def tokens_in(url: str) -> list[str]:
    """Those that are too long to stand anywhere else for a reason of their own."""
    values = (url[start:end] for start, end in _parameters(url))
    return [value for value in values if table.LONG_TOKEN.search(value)]


def with_plain_masks(url: str) -> str:
    """A client may have percent-encoded the masks in an address that it was shown."""
    return _ENCODED_MASK.sub(MASK, url)


def holds_masked_address(text: str) -> bool:
    return bool(_MASK_IN_ADDRESS.search(text))


def fill_masks(url: str, fill: Callable[[str], str]) -> str:
    """`fill` is given the name of what each mask stands for."""

    def replace(mask: re.Match[str]) -> str:
        named = _NAME_BEFORE.search(url[max(mask.start() - 80, 0) : mask.start()])
        return fill("password" if url.startswith("@", mask.end()) else named[1] if named else "token")

    return re.sub(MASK, replace, url)
