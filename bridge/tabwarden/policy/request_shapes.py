"""A request less its data: the names of its fields, and the values that choose what it does.

An operator who allows `action=save&text=…` means any text, and no other action.
"""

import hashlib
import re
from collections.abc import Iterable

from tabwarden.change_words import CHANGING, DESTRUCTIVE, split_words
from tabwarden.policy.bodies import BodyField
from tabwarden.policy.tokens import is_token
from tabwarden.secrets.table import is_secret_name
from tabwarden.text import MASK, shorten

UNREADABLE = BodyField(("(binary data)",), "")
"""Stands for a body whose fields cannot be told."""

_MAX_KEPT = 50
_MAX_NAME = 200
_ORDERS = frozenset(
    """action act op operation do cmd command method httpmethod intent verb func function fn submit commit
    eventtarget operationname""".split()  # noqa: SIM905
)
"""Whatever a field of this name holds, it says what to do."""
_STANDINGS = _ORDERS | {"status", "visibility", "draft", "live", "public", "published", "private", "role"}
"""These count however deep they lie."""
_SELECTORS = _STANDINGS | frozenset(
    "state type kind mode event task step stage button btn active enabled route".split()  # noqa: SIM905
)
"""A name that ends in one of these says what to do if it holds a keyword, and not prose or an id."""
_VERBS = DESTRUCTIVE | {"publish", "approve", "submit", "send", "pay", "deploy", "merge"}
_KEYWORD = re.compile(r"[^\W\d][^\W\d]{0,39}(?:[-.:/][^\W\d]{1,40}){0,4}|\d{0,2}")
_READABLE = re.compile(r"[^\d]{0,40}|\d{1,2}")
_VARIABLE = re.compile(r"[0-9a-fA-F-]{16,}|\d+")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _name_of(field: BodyField) -> str:
    """Positions and ids do not count, so a list may grow."""
    name = _VARIABLE.sub("*", ".".join(part for part in field.path if isinstance(part, str))) or "(text)"
    return name if len(name) <= _MAX_NAME else f"{shorten(name, _MAX_NAME)}#{_digest(name)}"


def _chooses(field: BodyField, words: list[str]) -> bool:
    value = field.value
    if field.kind == "boolean" or value in ("true", "false") or "".join(words) in _ORDERS:
        return True
    if field.kind in ("null", "file") or not _KEYWORD.fullmatch(value):
        return False
    if not words:
        # The head of a list names the event in many protocols. A body of plain text is data.
        return field.path == (0,) and field.kind == "text"
    is_switch = value.lower() in ("0", "1", "yes", "no", "on", "off") and not CHANGING.isdisjoint(words)
    return words[-1] in _SELECTORS or is_switch or value in _VERBS


def _term(field: BodyField) -> str:
    name, value = _name_of(field), field.value
    last = next((part for part in reversed(field.path) if isinstance(part, str)), "")[-_MAX_NAME:]
    if not _chooses(field, split_words(last)) or MASK in value or is_secret_name(last, "request"):
        return name
    return f"{name}={value if _READABLE.fullmatch(value) else f'#{_digest(value)}'}"


def shape_of(fields: Iterable[BodyField]) -> list[str]:
    """Each name once, with its value if that chooses the operation. Those come first."""
    terms = {_term(field) for field in fields if not is_token(field.name, field.value)}
    ordered = sorted(terms, key=lambda term: ("=" not in term, term))
    if rest := ordered[_MAX_KEPT:]:
        return [*ordered[:_MAX_KEPT], f"#{_digest(chr(0).join(rest))}"]
    return ordered


def outline_of(fields: Iterable[BodyField]) -> list[str]:
    """The shape of a document that the page arranges as it likes: what lies deep goes by its top key."""

    def outlined(field: BodyField) -> BodyField:
        names = [part for part in field.path if isinstance(part, str)]
        is_deep = len(names) > 2 and _STANDINGS.isdisjoint(split_words(names[-1][-_MAX_NAME:])[-1:])
        return BodyField((names[0], "*"), "", "null") if is_deep else field

    return shape_of(map(outlined, fields))
