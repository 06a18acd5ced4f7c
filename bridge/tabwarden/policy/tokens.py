"""Values that say nothing about what a request does: tokens that nobody could have meant, and the time."""

import re
from datetime import datetime
from functools import lru_cache

from tabwarden.text import MASK

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ANTI_FORGERY = re.compile(
    r"(x|anti)?[cx]srf(middleware)?(token)?|authenticitytoken|(request|anti)(verification|forgery)token"
)
_TOKEN_NAME = re.compile(
    r"\b([cx]srf|token|(wp)?nonce|(re|h)?captcha|idempotency)( (key|response|value|field|hash))?$"
)
_TRACE_NAME = re.compile(r"\b(request|trace) id$")
# A number may be an amount or a record, whatever it is called.
_OPAQUE = re.compile(r"(?![\d.]+$)(?=.*\d)[\w.+/=:|~-]{8,}|[\w.+/=:|~-]{20,}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CLOCK_WORDS = """time timestamp stamp ts t date datetime now at on ms utc client local current request event
    created updated modified edited saved sent submitted last"""
_CLOCK_SKEW = 120


def words_in(name: str) -> list[str]:
    """The words of a name in any style: user[firstName], first_name or FIRST-NAME."""
    return [word.lower() for word in _WORD.findall(name)]


def is_anti_forgery(name: str) -> bool:
    return bool(_ANTI_FORGERY.fullmatch("".join(words_in(name)))) or name == "_token"


def is_form_token(name: str, value: str) -> bool:
    """It takes both the name and the value: a record's id is as opaque, and a name may mislead."""
    if is_anti_forgery(name):
        return not re.search(r"\s", value)
    return bool(_TOKEN_NAME.search(" ".join(words_in(name))) and (value == MASK or _OPAQUE.fullmatch(value)))


@lru_cache(maxsize=1000)
def may_be_token(name: str) -> bool:
    """Whether any value could be one under this name."""
    words = " ".join(words_in(name))
    return bool(_TRACE_NAME.search(words) or _TOKEN_NAME.search(words)) or is_anti_forgery(name)


def is_token(name: str, value: str) -> bool:
    """Also the id by which a script traces its request. In a form, `request_id` is as likely the record."""
    if not may_be_token(name):
        return False
    is_trace = _TRACE_NAME.search(" ".join(words_in(name))) and _OPAQUE.fullmatch(value)
    return bool(is_trace) or is_form_token(name, value)


def is_random(value: str) -> bool:
    """By its look alone: letters and digits in no order. An account number, a name or a path has order."""
    if _UUID.fullmatch(value):
        return True
    if not re.fullmatch(r"[A-Za-z0-9+/_=-]{16,4000}", value) or re.fullmatch(r"[A-Z]{2}\d\d[A-Z0-9]+", value):
        return False
    if re.fullmatch(r"[0-9a-f]+", value):
        return not value.isdigit()
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(runs) * 3.5 > len(value) and value not in (value.upper(), value.lower())


def is_timestamp(name: str, value: str, now: float) -> bool:
    """Under a name such as `published_at`, the present time is an order."""
    return is_present_time(value, now) and set(words_in(name)) <= set(_CLOCK_WORDS.split())


def is_present_time(value: str, now: float) -> bool:
    """Seconds or milliseconds since 1970, an ISO time with its zone, or only the digits of one in UTC.

    A date alone is somebody's choice.
    """
    if re.fullmatch(r"\d{14}(\d{3})?", value):
        value = f"{value[:8]}T{value[8:14]}Z"
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", value):
        return abs(float(value) / (1000 if value[10:11].isdigit() else 1) - now) < _CLOCK_SKEW
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return False
    return moment.tzinfo is not None and abs(moment.timestamp() - now) < _CLOCK_SKEW
