"""The request that a card named, and how one that a page really sends differs from it.

A script may send the card's values its own way: in another encoding, nested, renamed, or in the address.
It may add tokens and the time. Any other value, a missing one or another destination is a difference.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise

from tabwarden.change_words import change_words, destructive_words
from tabwarden.policy.access_requests import path_of
from tabwarden.policy.bodies import BodyField, query_fields, query_of
from tabwarden.policy.changes.reduction import Reduction
from tabwarden.policy.shown_values import ShownValue, Tally, last_name, shown_values
from tabwarden.policy.sites import origin_of
from tabwarden.policy.tokens import is_anti_forgery, is_form_token, is_token, words_in
from tabwarden.policy.writes import Write
from tabwarden.protocol.input import MaskedValue
from tabwarden.text import MASK, quote

_MAX_DIFFERENCES = 8
_PLUMBING = re.compile(r"api|ajax|xhr|rest|json|v\d+|", re.I)
"""Segments of a path that say how a request is made, and not what it does."""
_SAVING = change_words("save send submit add create insert update edit change modify set apply upload")
"""What any form may be taken to do."""
_LEGACY = re.compile(r"cp|iso|koi|mac|gb|big|euc|shift")
_NO_RECORD = frozenset({"new", "me", "self", "current"})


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
    encoding: str = "UTF-8"
    """The form's."""
    masked: tuple[MaskedValue, ...] = ()
    """What the masks stood for, in its address and in the page's fields."""

    def is_bound_for(self, write: Write) -> bool:
        """Whether the card named this very method and address."""
        return (self.method, _place(self.url)) == (write.method, _place(write.url))

    def concerns(self, write: Write) -> bool:
        """Whether the write has any of the card's fields, wherever it is bound."""
        return any(map(Tally(self.values, (), 0).knows, write.fields))

    def has_entries(self, write: Write) -> bool:
        """The same for the fields that one can see. A page's other requests name the hidden ids too."""
        entries = [value for value in self.values if not value.is_hidden]
        return any(map(Tally(entries, (), 0).knows, write.fields))

    def differences(self, write: Write, now: float) -> list[str]:
        """The first few, in words. Empty if the write carries what the card showed and no more."""
        found = self._differences(write, now)
        if found and (encoding := _legacy_codec(self.encoding)):
            return min(found, self._differences(write.read_as(encoding), now), key=len)
        return found

    def _differences(self, write: Write, now: float) -> list[str]:
        if write.body_fields is None:
            return ["its body cannot be read"]
        query = (f for f in query_fields(query_of(self.url)) if not is_form_token(f.name, f.value))
        shown = [*shown_values(query, is_optional=not self.is_addressed), *self.values]
        # A script may use the method that the form could only name.
        method = (("_method",), write.meant_method)
        shown = [replace(v, is_optional=True) if (v.path, v.value.upper()) == method else v for v in shown]
        tally = Tally(shown, self._record, now)
        values = list(islice(tally.take(write.values), _MAX_DIFFERENCES))
        is_cut = len(values) == _MAX_DIFFERENCES
        found = chain(
            self._strays(write, tally), values, () if is_cut else tally.missing(), self.swaps(write)
        )
        return list(islice(found, _MAX_DIFFERENCES))

    def showed_change(self, write: Write, reduction: Reduction, now: float) -> bool:
        """For a write of a whole record, or a whole state: whether all that differs was on the card."""
        touched = [record for record in reduction.records if record.news or record.kind == "removed"]
        if not reduction.baseline or reduction.left_out or len(touched) != 1:
            return False
        [record], page = touched, reduction.page
        news = [
            value for value in record.news if record.kind != "added" or value.after not in ("", record.id)
        ]
        if not all(value.is_entered and value.after is not None for value in news):
            return False
        loaded = (text for found in page.fields if found.is_entered for text in found.loaded or ())
        names = {*page.row, *page.headings, *loaded, *(value.value for value in self.values)}
        if record.kind == "changed" and record.place and record.name not in names:
            return False
        tally, kinds = Tally(self.values, self._record, now), {f.value: f.kind for f in write.values}
        kept = [value for value in record.values if not value.is_changed and value.after]
        new, old = (
            [BodyField(v.path, v.after or "", kinds.get(v.after or "", "text")) for v in values]
            for values in (news, kept)
        )
        differences = tally.take([*new, *filter(tally.knows, old)])
        return not any(chain(differences, tally.missing(), self._strays(write, tally), self.swaps(write)))

    def contradictions(self, write: Write, now: float) -> Iterator[str]:
        """Only where the write has another value under the name of one of these."""
        legible = [value for value in self.values if not value.is_secret]
        return chain(Tally(legible, (), now).contradictions(write.values), self._swaps_by_name(write))

    def _swaps_by_name(self, write: Write) -> Iterator[str]:
        sent: defaultdict[str, set[int]] = defaultdict(set)
        for value in write.masked:
            sent[last_name((value.name,))].add(value.serial)
        names = {last_name(field.path): field.name for field in write.fields if field.value and self._serials}
        carried = {value.serial for value in write.masked}
        for name, serials in self._serials.items():
            if name and name in names and (sent[name] - serials or carried.isdisjoint(serials)):
                yield f"{quote(names[name], 60)} is masked, and is not the value that the card had"

    def swaps(self, write: Write) -> Iterator[str]:
        """Where the write has another value behind a mask than the card had."""
        yield from self._swaps_by_name(write)
        shown = self._serials
        if set(chain(*shown.values())) <= {value.serial for value in write.masked}:
            return
        known = {value.serial for value in self.masked}
        for value in write.masked:
            is_told = (name := last_name((value.name,))) and name in shown
            if not (is_told or value.is_legible or value.serial in known or is_token(value.name, MASK)):
                place = quote(value.name, 60) if value.name else "a part of its address"
                yield f"{place} is masked, and is not a value that the card had"

    @cached_property
    def _serials(self) -> dict[str, set[int]]:
        """By name, those of the masked values that were on the card."""
        names = {last_name(value.path) for value in self.values if value.is_secret or MASK in value.value}
        serials: defaultdict[str, set[int]] = defaultdict(set)
        for value in self.masked:
            name = last_name((value.name,))
            is_field = names and (not name or not names.isdisjoint((name, "")))
            if (value.in_address or is_field) and not is_anti_forgery(value.name):
                serials[name].add(value.serial)
        return serials

    @cached_property
    def _record(self) -> set[str]:
        """What may name the record: the parts of the page's address, and the ids beside the control."""
        query = (field.value for field in query_fields(query_of(self.page)))
        ids = (word for word in re.findall(r"[\w-]+", self.words) if re.search(r"\d", word))
        return {*self._route, *query, *ids} - {""}

    @cached_property
    def _route(self) -> list[str]:
        return [*path_of(self.page).split("/"), *self.page.partition("#")[2].split("/")]

    def _names_another_record(self, own: list[str]) -> bool:
        """By a number, or by a name where the page's address has another: /users/bob on /users/ann."""
        known = {*self._record, *_segments(self.url)}
        lists = {name for name, item in pairwise(self._route) if name.endswith("s") and _may_be_record(item)}
        return any(
            part not in known and (re.search(r"\d", part) or (before in lists and _may_be_record(part)))
            for before, part in pairwise(["", *own])
        )

    def _elsewhere(self, write: Write) -> str:
        is_same_site = _place(write.url)[0] == _place(self.url or self.page)[0]
        sent, shown = (
            quote(path_of(url) if is_same_site else url.partition("?")[0], 200)
            for url in (write.url, self.url)
        )
        return f"it goes to {sent}" + (f", where the card showed {shown}" if self.is_addressed else "")

    def _strays(self, write: Write, tally: Tally) -> Iterator[str]:
        """How its destination differs, and what that says it does."""
        stated = _segments(self.url)
        known = set(stated)
        own = [part for part in _segments(write.url) if part in known or not tally.take_segment(part)]
        orders = (v.value for v in self.values if v.path and (v.is_optional or v.path == ("_method",)))
        said = " ".join([self.words, *stated, *(order for order in orders if " " not in order)])
        does = " ".join([*own, write.operation, "delete" if write.meant_method == "DELETE" else ""])
        # A button that says Remove may well call it delete.
        synonyms = destructive_words(does) if destructive_words(said) else set()
        if self.is_addressed:
            is_there = _place(write.url)[0] == _place(self.url)[0] and own == stated
        else:
            # With none of the card's values, only its words can show that this is the card's request.
            is_told = tally.carries_any or synonyms or own == stated or _words(self.words) & _words(does)
            is_near = _is_own_site(write.url, self.page) and not self._names_another_record(own)
            is_there = bool(is_told) and is_near
        if not is_there:
            yield self._elsewhere(write)
        if is_there and (unsaid := change_words(does) - change_words(said) - synonyms - _SAVING):
            yield f"it says {', '.join(map(quote, sorted(unsaid)))}, which the card did not"
        if write.has_literals:
            yield "its GraphQL document holds values of its own"


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_in(text)} | change_words(text)


def _may_be_record(segment: str) -> bool:
    return bool(segment) and segment not in _NO_RECORD and not change_words(segment)


def _legacy_codec(encoding: str) -> str | None:
    try:
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        return None
    return name if _LEGACY.match(name) else None


def _place(url: str) -> tuple[str | None, str]:
    return origin_of(re.sub(r"^ws", "http", url)), path_of(url)


def _segments(url: str) -> list[str]:
    return [part for part in path_of(url).removesuffix(".json").split("/") if not _PLUMBING.fullmatch(part)]


def _is_own_site(url: str, page: str) -> bool:
    """The same origin or one below it, or api.example.org for app.example.org."""
    scheme, _, host = (_place(url)[0] or "").partition("://")
    own_scheme, _, own_host = (_place(page)[0] or "?").partition("://")
    is_below = f".{host}".endswith(f".{own_host.removeprefix('www.')}")
    is_api = own_host.count(".") > 1 and host == f"api.{own_host.partition('.')[2]}"
    return scheme == own_scheme and (is_below or is_api)
