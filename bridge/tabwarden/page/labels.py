"""What a heading or a column's header says, and what stays of it as counts, arrows and clocks come and go."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tabwarden.page.context import text_runs
from tabwarden.page.element import Element
from tabwarden.page.inventory import Inventory
from tabwarden.page.records import is_message
from tabwarden.text import squeeze

_UNIT = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?|mo|months?|y|years?"
_SPAN = rf"(?:\d+|an?|a few|one) ?(?:{_UNIT})"
PASSING_TIME = (
    rf"(?:about |less than )?(?<![\w.]){_SPAN}(?:,? {_SPAN})? ago|\d\d?:\d\d:\d\d"
    r"|\b(?:just |right )?now\b|\b(?:a moment|moments|seconds) ago"
)
"""Text that changes with the clock alone. The page's guard uses the same pattern."""
_PASSING_TIME = re.compile(rf"{PASSING_TIME}|(?-i:\bnow\b)", re.IGNORECASE)

_COUNTED = (
    "item|result|row|record|entr(?:y|ie)|member|user|people|person|message|task|file|selected|unread|new|open|"
    "total|left|remaining|online|active|pending"
)
_PASSING_MARKS = re.compile(
    "|".join(
        [
            PASSING_TIME,
            r"[(\[] ?\d{1,3}(?:,\d{3})*\+?(?: ?(?:/|of) ?\d{1,6})?(?: [a-z]{1,20}){0,2} ?[)\]]",
            rf"(?<![\w#.,])\d{{1,6}}(?: of \d{{1,6}})? (?:{_COUNTED})s?\b",
            r"(?<=[·•] )\d{1,3}$",
            r"(?<=[a-z:,·] )\d\d?:\d\d(?: ?[ap]m\b)?",
            r"[←-⇿⏴-⏷▲-◅⬅-⬍⌃⌄˄˅\ue000-\uf8ff\ufe0f]",
            r"\b(?:(?:not |un)?sorted(?: (?:in )?(?:a|de)scending(?: order)?)?|(?:sort )?(?:a|de)scending)\b",
            r"\((?:a|de)sc\)|\b(?:arrow|expand|unfold)_[a-z_]{1,20}",
        ]
    ),
    re.IGNORECASE,
)
"""What changes in a heading or a header while it heads the same things."""
_BADGE = re.compile(r"count|badge|pill|total", re.IGNORECASE)
_ASIDES = frozenset({"tooltip", "timer", "status", "menu", "listbox"})
LONGEST_LABEL = 200
TITLE, CAPTION, PLAIN = 1, 7, 8
"""Ranks. A page's own title has the first, and those of h2 to h6 follow."""


def timeless(text: str) -> str:
    return squeeze(_PASSING_TIME.sub("<time>", text))


@lru_cache(maxsize=5000)
def gist(label: str) -> str:
    """A label that is nothing but a time or an arrow is left as it is."""
    return squeeze(_PASSING_MARKS.sub(" ", label)).strip(" ·•-–—:,|") or label


class Label(NamedTuple):
    """A heading or a header."""

    element: Element
    text: str
    rank: int = PLAIN


def key_of(page: Inventory, label: Label) -> str:
    """Its gist, unless that is also another's: "Lot (1)" and "Lot (2)" differ by what looks like a count."""
    if (key := gist(label.text)) == label.text:
        return key
    tag, role = label.element.tag, label.element.role
    kind = label.element.attrs.get("class", "").split()[:1]

    def wordings() -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for other in page.elements.values():
            is_like = other.tag == tag and other.role == role and other.visible
            if is_like and other.attrs.get("class", "").split()[:1] == kind:
                text = (
                    other.name
                    if role != "heading" and label.text == label.element.name
                    else label_of(page, other)
                )
                found.setdefault(gist(text), set()).add(timeless(text))
        return found

    return (
        timeless(label.text)
        if len(page.derived(("labels", tag, role, *kind), wordings).get(key, ())) > 1
        else key
    )


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def label_of(page: Inventory, element: Element) -> str:
    cache = page.cache("label")
    if element.id not in cache:
        cache[element.id] = _label(page, element)
    return str(cache[element.id])


def _label(page: Inventory, element: Element) -> str:
    def is_aside(part: Element) -> bool:
        is_badge = part.own_text.rstrip("+").isdecimal() and _BADGE.search(part.attrs.get("class", ""))
        return (element.visible and not part.visible) or part.role in _ASIDES or bool(is_badge)

    def is_extra(part: Element) -> bool:
        is_ornament = part.role in ("button", "image") or part.attrs.get("aria-hidden") == "true"
        return is_ornament or is_aside(part) or is_message(part)

    # Its buttons and pictures speak for it only if nothing else does, as in a header that sorts.
    for skip in (is_extra, is_aside):
        text = squeeze("".join(islice(text_runs(page.elements.__getitem__, element, skip), 200)))
        if has_words(text):
            return text[:LONGEST_LABEL]
    parts = (part for part in islice(page.walk(element), 10) if part.visible and not part.interactive)
    names = (part.name or part.attrs.get("title", "") for part in parts)
    return next(filter(has_words, names), text)[:LONGEST_LABEL]
