"""A request less its data: the names of its fields, and the values that choose what it does.

An operator who allows `action=save&text=…` means any text, and no other action.
"""

import hashlib
import re
from functools import cache, cached_property

from tabwarden.change_words import CHANGING, DESTRUCTIVE, split_words
from tabwarden.policy.addresses import OVERRIDE
from tabwarden.policy.bodies import BodyField, Path
from tabwarden.policy.tokens import is_token, may_be_token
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


class _Name:
    """What a field's path says. The items of a list share one."""

    def __init__(self, path: Path) -> None:
        keys = [part for part in path if isinstance(part, str)]
        name, last = _VARIABLE.sub("*", ".".join(keys)) or "(text)", "".join(keys[-1:])[-_MAX_NAME:]
        self.term = name if len(name) <= _MAX_NAME else f"{shorten(name, _MAX_NAME)}#{_digest(name)}"
        """Positions and ids do not count, so a list may grow."""
        self.words = split_words(last)
        self.is_secret = is_secret_name(last, "request")
        dotted = ".".join(map(str, path))
        self.may_be_token, self.is_override = may_be_token(dotted), bool(OVERRIDE.fullmatch(dotted))
        self.outline = BodyField((keys[0], "*"), "", "null") if self._is_deep(keys) else None
        """What stands for it in a document that the page arranges as it likes."""

    def _is_deep(self, keys: list[str]) -> bool:
        return len(keys) > 2 and _STANDINGS.isdisjoint(self.words[-1:])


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


def _term(field: BodyField, name: _Name) -> str:
    value = field.value
    if not _chooses(field, name.words) or MASK in value or name.is_secret:
        return name.term
    return f"{name.term}={value if _READABLE.fullmatch(value) else f'#{_digest(value)}'}"


class Fields(tuple[BodyField, ...]):
    """A body's. There may be half a million, so what is worked out from them is kept."""

    @cached_property
    def _names(self) -> list[_Name]:
        name_at = cache(_Name)
        return [name_at(tuple(part if isinstance(part, str) else 0 for part in f.path)) for f in self]

    @cached_property
    def terms(self) -> set[str]:
        return {
            _term(field, name)
            for field, name in zip(self, self._names, strict=True)
            if not (name.may_be_token and is_token(field.name, field.value))
        }

    @cached_property
    def outline(self) -> set[str]:
        """The terms of a document that the page arranges as it likes: what lies deep goes by its top key."""
        if not any(name.outline for name in self._names):
            return self.terms
        return Fields({name.outline or field for field, name in zip(self, self._names, strict=True)}).terms

    @cached_property
    def overrides(self) -> list[str]:
        """The methods that they tell the server to take the request for."""
        return [
            field.value.upper() for field, name in zip(self, self._names, strict=True) if name.is_override
        ]


def shape_of(terms: set[str]) -> list[str]:
    """Each name once, with its value if that chooses the operation. Those come first."""
    ordered = sorted(terms, key=lambda term: ("=" not in term, term))
    if rest := ordered[_MAX_KEPT:]:
        return [*ordered[:_MAX_KEPT], f"#{_digest(chr(0).join(rest))}"]
    return ordered
