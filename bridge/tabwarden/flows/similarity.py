"""Whether two texts or two addresses say the same, apart from what varies from one run to the next."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from tabwarden.page.labels import PASSING_TIME
from tabwarden.text import MASK, fold, squeeze

ANY = "¤"
"""Stands for something that varies."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_MOMENT = re.compile(
    "|".join(
        [
            r"\bhttps?://[\w.:\[\]-]+|\b(?:localhost|\d+\.\d+\.\d+\.\d+)(?::\d+)?",
            r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
            r"\b\d{4}-\d\d-\d\d(?:t[\d:.]+(?:z|[+-][\d:]+)?)?|\b\d\d?[./]\d\d?[./]\d{2,4}\b",
            rf"\b{_WEEKDAY}{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?",
            rf"\b{_WEEKDAY}\d\d?(?:st|nd|rd|th|\.)? {_MONTH}(?![a-z])(?:,? \d{{4}})?",
            r"\b\d\d?(?::\d\d){1,2}(?:\.\d+)?(?: ?[ap]\.?m\b\.?)?|\b\d\d? ?[ap]\.m\.",
            r"\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?|milliseconds?)\b",
            PASSING_TIME,
        ]
    ),
    re.IGNORECASE,
)
_COUNT = re.compile(r"\(\d+\)|(?<![\w#.,])\d[\d,]*(?= (?:[a-z]{2,}s|item|new|unread|more|left)\b)")
_TOKEN = re.compile(r"[^\W_]+")
_RANDOM = re.compile(
    r"\d{9,}|(?=\w{6})(?:\w*\d[^\W\d]+\d\w*|\w*[^\W\d]\d+[^\W\d]\w*)|(?=\w*\d)[0-9a-f]{8,}|[A-Za-z0-9]{20,}"
)
_GIBBERISH = re.compile(
    r"\d|[a-z][A-Z]|(?i:[bcdfgjklmnpqrvwxz]{4}|[^aeiouy]{6}|^[a-f]+$|q[^u]|[jvxz][bdfgjkmvwxz])"
)
_LABELLED = re.compile(r"\b((?:ref|reference|id|token|code|key|nonce) ?[:#=] ?)[\w-]{5,}", re.IGNORECASE)
_NUMBER = re.compile(r"[^\W_]*\d[^\W_]*(?:[.,]\d+)*")
_MONEY = re.compile(r"[$€£¥₹] ?\d+(?:[.,]\d+)*|\b\d+(?:[.,]\d+)* ?(?:[$€£¥₹]|(?:usd|eur|gbp|chf)\b)")
_NOTHING = re.compile(r"(?<![\w#.,:-])0 [a-z]")
_TROUBLE = re.compile(
    r"\b(?:errors?|fail(?:s|ed|ure)?|invalid|incorrect|wrong|denied|declined|rejected|refused|forbidden|"
    r"unauthori[sz]ed|expired|unable|unavailable|unsuccessful(?:ly)?|sorry|oops|problem|insufficient|"
    r"cannot|not|[a-z]+n't|try again|timed out|already exists|is required|out of stock|too many|"
    r"fehler|fehlgeschlagen|nicht|erreur|echec|erro|errore)\b"
)
_SAME_WORD = {"were": "was", "are": "is", "have": "has"}
_ORIGIN = re.compile(r"^[a-z]+://[^/?#]*", re.IGNORECASE)


@lru_cache(maxsize=50_000)
def steady(text: str) -> str:
    """Without case, times, dates, hosts, counts and tokens that are plainly random."""
    text = _MOMENT.sub(ANY, squeeze(text).replace(MASK, ANY))
    text = _TOKEN.sub(lambda token: ANY if _is_random(token[0]) else token[0], text)
    return re.sub(rf"({ANY} [a-z]+)s\b", r"\1", _COUNT.sub(ANY, fold(text)))


def _is_random(token: str) -> bool:
    return len(token) > 5 and token.isascii() and (len(token) > 200 or bool(_RANDOM.fullmatch(token)))


@lru_cache(maxsize=50_000)
def loose(text: str) -> str:
    """Also without any other number."""
    return _NUMBER.sub(ANY, steady(text))


def ids_in(text: str) -> list[str]:
    """The numbers that could name a record. One that stands alone and is short only counts rows."""
    plain = _MONEY.sub("", steady(text))
    return [] if re.fullmatch(r"\d\d?\.?", plain) else _NUMBER.findall(plain)


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(_MOMENT.sub(" ", text))


def _words(text: str) -> dict[str, str]:
    """Each as written, by its plain form. A word that was cut short is left out."""
    whole = re.sub(r"\w*…", "", text) if len(text) > 100 else text
    tokens = tokens_of(_LABELLED.sub(r"\1", whole))
    plain = ((fold(token), token) for token in tokens)
    return {_SAME_WORD.get(word, word).removesuffix("s"): token for word, token in plain}


def _varies(token: str) -> bool:
    return any(map(str.isdigit, token)) or _is_random(token)


def _is_reissued(old: str, new: str) -> bool:
    """Two draws of one random token, of which at least one happens to look like no word."""
    return len(old) == len(new) > 4 and bool(_GIBBERISH.search(old) or _GIBBERISH.search(new))


def says(found: str, expected: str, *, amounts: bool = True) -> bool:
    """Whether `found` has the words of `expected`, in any order, and with `amounts` its sums of money."""
    had, has = _words(expected), _words(found)
    fresh = [token for word, token in has.items() if word not in had]
    missing = (token for word, token in had.items() if word not in has and not _varies(token))
    if not all(any(_is_reissued(token, other) for other in fresh) for token in missing):
        return False
    return not amounts or set(_MONEY.findall(fold(expected))) <= set(_MONEY.findall(fold(found)))


def turns_to_nothing(expected: str, found: str) -> bool:
    """Counts vary, but "0 saved" is not "3 saved"."""
    was, now = (bool(_NOTHING.search(_MOMENT.sub(ANY, fold(text)))) for text in (expected, found))
    return now and not was and _words(loose(expected)).keys() == _words(loose(found)).keys()


def trouble_words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _TROUBLE.findall(fold(text))}


def new_trouble(found: Iterable[str], expected: Iterable[str]) -> list[str]:
    """The texts that complain in words which the recording did not have."""
    known = trouble_words(expected)
    return [text for text in found if trouble_words([text]) - known]


def without_origin(url: str) -> str:
    return _ORIGIN.sub("", url) or "/"


def _parts(url: str) -> tuple[list[str], dict[str, str]]:
    """A fragment counts as more of the path, since many apps keep their route there."""
    address, _, fragment = without_origin(url).partition("#")
    path, _, query = address.partition("?")
    route, _, route_query = fragment.partition("?")
    segments = [unquote(segment) for segment in f"{path}/{route}".split("/") if segment]
    return segments, dict(parse_qsl(f"{query}&{route_query}"))


def segments_of(url: str) -> list[str]:
    return _parts(url)[0]


def _same_part(expected: str, found: str) -> bool:
    if MASK in expected + found or loose(expected) == loose(found) or _is_reissued(expected, found):
        return True
    return all(len(part) > 15 and _GIBBERISH.search(part) for part in (expected, found))


def same_address(readings: list[str], found: str, *, query: bool = True) -> bool:
    """Each part must fit that part of one of the `readings`. Hosts, ids and tokens do not count."""
    segments, parameters = _parts(found)
    shaped = [parts for parts in map(_parts, readings) if len(parts[0]) == len(segments)]
    if not shaped or not all(
        any(_same_part(path[place], segment) for path, _ in shaped) for place, segment in enumerate(segments)
    ):
        return False
    return not query or (
        shaped[0][1].keys() == parameters.keys()
        and all(
            any(_same_part(known.get(name, ""), value) for _, known in shaped)
            for name, value in parameters.items()
        )
    )


def is_same_question(one: str, other: str) -> bool:
    """Times and tokens may differ. "Delete 300 items?" is another question than "Delete 3 items?"."""
    first, second = (steady(re.sub(r"\b\d+(?= [^\W\d])", r"#\g<0>", text)) for text in (one, other))
    return first == second
