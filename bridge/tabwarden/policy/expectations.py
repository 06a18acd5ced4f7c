"""The request that a card named, and how one that a page really sends differs from it.

A script may send the card's values its own way: in another encoding, nested, renamed, or in the address.
It may add tokens and the time. Any other value, a missing one or another destination is a difference.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from urllib.parse import urlsplit

from tabwarden.policy.access_requests import path_of
from tabwarden.policy.bodies import query_fields
from tabwarden.policy.change_words import change_words, destructive_words
from tabwarden.policy.shown_values import ShownValue, Tally, shown_values
from tabwarden.policy.sites import origin_of
from tabwarden.policy.tokens import is_token
from tabwarden.policy.writes import Write
from tabwarden.text import quote

_MAX_DIFFERENCES = 8
_PLUMBING = re.compile(r"api|ajax|xhr|rest|json|v\d+|", re.I)
"""Segments of a path that say how a request is made, and not what it does."""
_SAVING = change_words("save send submit add create insert update edit change modify set apply upload")
"""What any form may be taken to do."""


@dataclass(frozen=True)
class Expectation:
    """One request, as a card showed it."""

    page: str
    """The address of the document that sends it."""
    values: tuple[ShownValue, ...] = ()
    method: str = ""
    url: str = ""
    is_addressed: bool = False
    """Whether the markup gives the address. If not, a script may choose another on the same site."""
    words: str = ""
    """What else the card said of the control, such as its name and its row."""
    submits: bool = False
    """The request is what the action is for, so it is waited for. A link or a plain button may send none."""
    is_context: bool = False
    """The values only stood beside the control, so the card says nothing of a request without them."""

    def is_bound_for(self, write: Write) -> bool:
        """Whether the card named this very method and address."""
        return (self.method, _place(self.url)) == (write.method, _place(write.url))

    def concerns(self, write: Write) -> bool:
        """Whether the write has any of the card's fields, wherever it is bound."""
        return any(map(Tally(self.values, (), 0).knows, write.fields))

    def differences(self, write: Write, now: float) -> list[str]:
        """The first few, in words. Empty if the write carries what the card showed and no more."""
        if write.body_fields is None:
            return ["its body cannot be read"]
        query = (
            field for field in query_fields(urlsplit(self.url).query) if not is_token(field.name, field.value)
        )
        shown = [*shown_values(query, is_optional=not self.is_addressed), *self.values]
        tally = Tally(shown, self._record, now)
        values = list(islice(tally.take(write.values), _MAX_DIFFERENCES))
        is_cut = len(values) == _MAX_DIFFERENCES
        found = chain(self._strays(write, tally), values, () if is_cut else tally.missing())
        return list(islice(found, _MAX_DIFFERENCES))

    @cached_property
    def _record(self) -> set[str]:
        """What may name the record: the parts of the page's address, and the ids beside the control."""
        address = urlsplit(self.page)
        query = (field.value for field in query_fields(address.query))
        ids = (word for word in re.findall(r"[\w-]+", self.words) if re.search(r"\d", word))
        return {*path_of(self.page).split("/"), *query, *address.fragment.split("/"), *ids} - {""}

    def _strays(self, write: Write, tally: Tally) -> Iterator[str]:
        """How its destination differs, and what that says it does."""
        stated = _segments(self.url)
        own = [part for part in _segments(write.url) if part in stated or not tally.take_segment(part)]
        if self.is_addressed:
            is_there = _place(write.url)[0] == _place(self.url)[0] and own == stated
        else:
            ids = {part for part in own if re.search(r"\d", part) and part not in stated}
            is_there = _is_own_site(write.url, self.page) and ids <= self._record
        if not is_there:
            yield f"it goes to {quote(write.url.partition('?')[0], 200)}"
        said = " ".join([self.words, *stated, *(value.value for value in self.values if value.is_optional)])
        does = " ".join([*own, write.operation, "delete" if write.method == "DELETE" else ""])
        # A button that says Remove may well call it delete.
        synonyms = destructive_words(does) if destructive_words(said) else set()
        if is_there and (unsaid := change_words(does) - change_words(said) - synonyms - _SAVING):
            yield f"it says {', '.join(map(quote, sorted(unsaid)))}, which the card did not"
        if write.has_literals:
            yield "its GraphQL document holds values of its own"


def _place(url: str) -> tuple[str | None, str]:
    return origin_of(re.sub(r"^ws", "http", url)), path_of(url)


def _segments(url: str) -> list[str]:
    return [part for part in path_of(url).removesuffix(".json").split("/") if not _PLUMBING.fullmatch(part)]


def _is_own_site(url: str, page: str) -> bool:
    """The same origin, or one below it, as api.example.org is for www.example.org."""
    scheme, _, host = (_place(url)[0] or "").partition("://")
    own_scheme, _, own_host = (_place(page)[0] or "?").partition("://")
    return scheme == own_scheme and f".{host}".endswith(f".{own_host.removeprefix('www.')}")
