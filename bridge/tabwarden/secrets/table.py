"""What counts as a secret, for the bridge and the extension alike.

`make generate` copies these rules into the extension, so each pattern must mean the same in Python
and in JavaScript. tests/secrets/vectors.json holds both sides to that.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


# Names

Place = Literal["field", "input", "request", "locator"]
"""What has the name: a page's field, a key in a page tool's input or in a request's body, or a target."""

_WORDS = (
    "pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp"
    "|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa) ?code"
)
_ANYWHERE = rf"\b({_WORDS}) ?\d?$|^(pin|(client )?secret|api ?key)$"
"""Secret in every place."""
_NOTHING = _any_case("(?!)")


@dataclass(frozen=True)
class NameRule:
    words: re.Pattern[str]
    """Tried on the name as separate words: "cardNumber" and "card_number" are "card number"."""
    unless: re.Pattern[str] = _NOTHING
    fragments: re.Pattern[str] = _NOTHING
    """Tried on the name as it stands. They match "footprint" too, so they suit only a line on a card."""


NAMES: dict[Place, NameRule] = {
    # Labels are prose, and the agent loses sight of what is masked: "PIN code" is also a postcode.
    "field": NameRule(
        _any_case(rf"{_ANYWHERE}|\b({_WORDS}|credit ?card$|2 ?fa|mfa)\b"),
        unless=_any_case(r"\b(hint|search|length|email)\b"),
    ),
    "input": NameRule(_any_case(rf"{_ANYWHERE}|\b({_WORDS}|pin$|secret$|api ?key|pin ?code)\b")),
    "request": NameRule(
        _any_case(_ANYWHERE),
        fragments=_any_case(r"pass(word|wd|code|phrase)?\d?$|pwd|secret|cv[cv]|otp|token$|api_?key"),
    ),
    "locator": NameRule(_any_case(_ANYWHERE), fragments=_any_case(r"pass|pwd|\bpin\b|otp|cv[cv]")),
}
WORD_GAP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", re.ASCII)

AUTOCOMPLETE = _any_case(r"(-password|cc-number|cc-csc|one-time-code)\b")
USER_NAME = _any_case("user|login|e-?mail|account")
"""A password that is the same as such a field's value is not masked, which would only give it away."""
CREDENTIAL_COOKIE = _any_case(r"sess|sid\b|auth|token|jwt|login|secret|[cx]srf|remember|key")
CREDENTIAL_HEADER = _any_case("^((proxy-)?authorization|x-(api-key|(auth|access)-token))$")
PASSWORD_PARAMETER = _any_case(r'([?&#](?:password|passwd|pwd|(?:access|id|refresh)_token)=)[^&#\s"]+')
LOGGED_PARAMETER = _any_case(r'([?&#][\w.%-]*(?:pass|pwd?|token|secret|key|auth)[\w.%-]*=)[^&#\s"]+')
"""In a log, where masking too much costs little."""


def is_secret_name(name: str, place: Place) -> bool:
    rule, words = NAMES[place], WORD_GAP.sub(" ", name).strip()
    return bool((rule.words.search(words) or rule.fragments.search(name)) and not rule.unless.search(words))


def is_secret_property(schema: Mapping[str, Any]) -> bool:
    """By a property's own JSON Schema."""
    return schema.get("format") == "password" or bool(schema.get("writeOnly"))


# Values

SHORTEST = 3
"""A shorter value is masked only in its own field."""
DISTINCT = {"mixed": 6, "digits": 8, "plain": 13}
"""From this length, a value is unlikely to be a word or a number that a text has for its own reasons."""
UNMISTAKABLE = {"mixed": 8, "digits": 13, "plain": 13}
"""From this length, it is unlikely even as a part of one."""


def _composition(value: str) -> str:
    if any(c.isalpha() for c in value) and any(not (c.isalpha() or c.isspace()) for c in value):
        return "mixed"
    return "digits" if value.isdigit() else "plain"


def is_distinct(value: str) -> bool:
    return len(value) >= DISTINCT[_composition(value)]


def is_unmistakable(value: str) -> bool:
    return len(value) >= UNMISTAKABLE[_composition(value)]


# Card numbers

_GAP = r"(?:[ +\u00a0-]|%20)"
DIGIT_RUN = _any_case(rf"\d{{4}}{_GAP}?\d{{4}}")
"""A quick test that rules out most texts."""
CARD = _any_case(
    # It starts a word, or follows a URL's or a string's escape.
    r"(?=[2-6])(?:(?<![a-z\d])(?<!\d\.)|(?<=%[\da-f]{2})|(?<=\\[nrt]))"
    rf"(?=(\d{{14,16}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
    # It ends one, and has no fraction but the ".0" of a whole number written as a float.
    r"(?![a-z\d]|\.(?!0\b)\d))"
)
"""Captures inside a lookahead, so that candidates may overlap."""
ISSUED = _any_case(r"^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$")


def _is_card_number(written: str) -> bool:
    digits = re.sub(r"%20|\D", "", written)
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(ISSUED.match(digits)) and sum(n - 9 if n > 9 else n for n in doubled) % 10 == 0


def card_numbers_in(text: str) -> list[str]:
    """As they are written there."""
    return list(filter(_is_card_number, CARD.findall(text))) if DIGIT_RUN.search(text) else []
