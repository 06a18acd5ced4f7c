"""The values that a card showed, and how they pair up with those that a request carries."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from tabwarden.change_words import DESTRUCTIVE
from tabwarden.policy.bodies import BodyField, Path, json_fields
from tabwarden.policy.tokens import is_timestamp, is_token, words_in
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.secrets.table import SHORTEST, is_secret_name
from tabwarden.text import MASK, quote

# A leading zero means something, as in a postcode, so such a value is no number.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_PAIRS = ((0, 1), ("name", "value"))
_YES = ("on", "yes", "y", "true", "t", "1", "checked")
_ID_WORDS = frozenset({"id", "pk", "key", "no", "number"})
_ENDINGS = 8
_UNNAMED = "?"
"""Stands for the name of a field that has none."""


@dataclass(frozen=True)
class ShownValue:
    path: Path
    """Its name in the form or the input. Empty if the page has given it none."""
    value: str
    label: str = ""
    text: str | None = None
    """Another spelling that the card showed, such as an option's words."""
    ticked: bool | None = None
    """For a checkbox, or for true and false."""
    is_secret: bool = False
    is_hidden: bool = False
    is_file: bool = False
    is_position: bool = False
    """Where a click on an image button will fall, which may be any number."""
    is_optional: bool = False
    """A request may leave it out, as scripts do the button's own value."""
    is_for_script: bool = False
    """A form's field with no name. The browser sends none of these, and a script that sends one sends all."""

    @property
    def title(self) -> str:
        nameless = self.value if self.is_file else "a field"
        return quote(self.label or ".".join(map(str, self.path)) or nameless, 60)

    @property
    def words(self) -> set[str]:
        return set(words_in(" ".join([self.label, *map(str, self.path)])))

    @property
    def spellings(self) -> set[Hashable]:
        """Each is what `_spelling_of` gives for a field that says the same."""
        if self.is_file and self.value:
            # Only multipart can carry a file. In any other encoding its name is sent as text.
            return {_spelling_of(BodyField((), self.value, kind)) for kind in ("file", "text")}
        texts = [MASK] if self.is_secret and self.value else [self.value, self.text or self.value]
        fields = [BodyField((), text, kind) for text in texts for kind in ("text", "number")]
        if self.ticked is not None:
            word, digit = ("true", "1") if self.ticked else ("false", "0")
            fields.append(BodyField((), word))
            # A box whose value is 7 may name a record, and 1 would be another.
            if not self.ticked or self.value.lower() in _YES:
                fields += [BodyField((), digit), BodyField((), digit, "number")]
        return set(map(_spelling_of, fields))


def _spelling_of(field: BodyField) -> Hashable:
    """Only a JSON number may differ in its zeros: as text, version 1.10 is not 1.1."""
    text = mask_addresses(field.value.replace("\r\n", "\n").strip())
    if field.kind == "file":
        return (field.kind, text)
    return Decimal(text) if field.kind == "number" and _NUMBER.fullmatch(text) else text


def shown_values(fields: Iterable[BodyField], *, is_optional: bool = False) -> tuple[ShownValue, ...]:
    """The values of an address, or of JSON, that a card showed whole."""
    return tuple(
        ShownValue(
            field.path,
            field.value,
            ticked=field.value == "true" if field.kind == "boolean" else None,
            is_secret=field.value == MASK,
            is_file=field.kind == "file",
            is_optional=is_optional,
        )
        for field in fields
    )


@lru_cache(maxsize=1000)
def _parts(name: str | int) -> tuple[str, ...]:
    return tuple("".join(words_in(part)) for part in re.split(r"[\[\].]", str(name), maxsplit=16))


def _names(path: Path) -> list[str]:
    """The whole name, and then its endings. user[first_name] and the JSON user.firstName give the same."""
    while path and isinstance(path[-1], int):
        path = path[:-1]
    parts = [part for name in path for part in _parts(name) if part]
    starts = dict.fromkeys([0, *range(len(parts))[-_ENDINGS:]])
    return ["".join(parts[start:]) for start in starts] if parts else []


def last_name(path: Path) -> str:
    return "".join(_names(path)[-1:])


def _own_name(field: BodyField) -> str:
    return next((name for name in reversed(field.path) if isinstance(name, str)), "")


class Tally:
    """Pairs one request's fields with the shown values, each of those once."""

    def __init__(self, shown: Sequence[ShownValue], record: Collection[str], now: float) -> None:
        """`record` has the ids that the card gave otherwise, as in the page's address."""
        self._shown, self._record, self._now = shown, record, now
        self._left = set(range(len(shown)))
        self._carried: set[int] = set()
        self._reached: dict[str, int] = {}
        """Values under one name must keep their order, since that ties a quantity to its item."""
        self._namesakes: defaultdict[str, list[int]] = defaultdict(list)
        """By name, and by each word of it after a space. Each is also under the empty name."""
        self._alike: defaultdict[tuple[str, Hashable], deque[int]] = defaultdict(deque)
        """By the same, and spelling."""
        self._waiting: dict[str, deque[int]] = {}
        self._given: dict[str, list[str]] = {}
        self._ids: set[str] = set()
        self._words = {word for part in record for word in words_in(part)}
        whole = {name for value in shown for name in _names(value.path)[:1]}
        for index, value in enumerate(shown):
            own, words, spellings = _names(value.path), value.words, value.spellings
            others = {*own[1:], *_names((value.label,))[:1]} - whole
            for name in ("", *(own[:1] or [_UNNAMED]), *others, *(f" {word}" for word in words)):
                self._namesakes[name].append(index)
                for spelling in spellings:
                    self._alike[name, spelling].append(index)
            self._words |= words
            # A quantity of 8 is not the record 8.
            if value.ticked is None and (words & _ID_WORDS or not value.value.isdigit()):
                self._ids.add(value.value)
                self._words.update(words_in(value.value) if words & _ID_WORDS else ())

    @property
    def carries_any(self) -> bool:
        """Whether the request has had a value of the card's so far."""
        return any(self._shown[index].value for index in self._carried)

    def knows(self, field: BodyField) -> bool:
        """Whether the card showed its name, or a value that is too long to be the same by chance."""
        return bool(self._name_of(field)) or (
            len(field.value) > 4 and ("", _spelling_of(field)) in self._alike
        )

    def take(self, fields: Sequence[BodyField]) -> Iterator[str]:
        """Yields the differences. Names go first, so that two values cannot change places."""
        strangers = []
        for field in self._unpacked(fields):
            if self._is_misnamed(field):
                yield _addition(field)
            elif not (name := self._name_of(field)):
                strangers.append(field)
            elif not self._take(name, field) and (difference := self._mismatch(name, field)):
                yield difference
        yield from (_addition(field) for field in strangers if not self._take_stranger(field))

    def contradictions(self, fields: Sequence[BodyField]) -> Iterator[str]:
        """Only the values that no field carries, while one has their name."""
        strangers = [f for f in self._unpacked(fields) if not (f.value and self._take("", f))]
        for field in strangers:
            name = self._name_of(field)
            if (
                name
                and self._left.issuperset(self._namesakes[name])
                and (told := self._mismatch(name, field))
            ):
                yield told

    def take_segment(self, segment: str) -> bool:
        """A part of the path may carry a value, or repeat an id that the body has."""
        index = self._first_left(self._alike.get(("", segment)))
        if index is not None and self._shown[index].ticked is None:
            return self._take("", BodyField((), segment))
        return segment in self._ids

    def missing(self) -> Iterator[str]:
        carried = [self._shown[index] for index in self._carried]
        is_scripted = any(value.is_for_script and value.value for value in carried)
        # A second field that confirms the first, and a box that accepts the terms, are for the page alone.
        repeated = {value.value for value in carried}
        for value in (self._shown[index] for index in sorted(self._left)):
            is_due = is_scripted and value.is_for_script and not (value.ticked or value.value in repeated)
            if value.value and (is_due or not value.is_optional):
                yield f"it leaves out {value.title}"

    def _unpacked(self, fields: Sequence[BodyField]) -> Iterator[BodyField]:
        """JSON inside a field is read too, unless the card showed that field."""
        for field in self._unpaired(fields):
            is_packed = field.kind == "text" and field.value[:1] in ("{", "[") and not self.knows(field)
            yield from self._unpaired((is_packed and json_fields(field.value, field.path)) or [field])

    def _unpaired(self, fields: Sequence[BodyField]) -> Iterator[BodyField]:
        """A form that is sent as a list of [name, value], or of {name, value}, is read as the form."""
        waiting = deque(fields)
        while waiting:
            field = waiting.popleft()
            item = field.path[:-1]
            is_listed = item and isinstance(item[-1], int) and waiting and waiting[0].path[:-1] == item
            if is_listed and (field.path[-1], waiting[0].path[-1]) in _PAIRS:
                pair = waiting[0]._replace(path=(field.value,))
                # Any other name is a value of its own.
                if self._name_of(pair) or is_token(field.value, pair.value):
                    field = pair
                    waiting.popleft()
            yield field

    def _name_of(self, field: BodyField) -> str:
        """A script may wrap a form's fields in more objects, or in fewer."""
        return next((name for name in _names(field.path) if name in self._namesakes), "")

    def _is_misnamed(self, field: BodyField) -> bool:
        """A name can choose a record or an operation too: qty[8] for qty[7], or {"delete": {…}}."""
        words = {word for name in field.path if isinstance(name, str) for word in words_in(name)}
        is_new = any(word.isdigit() or word in DESTRUCTIVE for word in words - self._words)
        return is_new and not is_token(_own_name(field), field.value)

    def _first_left(self, indices: deque[int] | None, after: int = -1) -> int | None:
        while indices and (indices[0] not in self._left or indices[0] <= after):
            indices.popleft()
        return indices[0] if indices else None

    def _take(self, name: str, field: BodyField) -> bool:
        index = self._first_left(self._alike.get((name, _spelling_of(field))), self._reached.get(name, -1))
        if index is None:
            return False
        self._left.remove(index)
        self._carried.add(index)
        if name[:1].isalnum():
            self._reached[name] = index
        return True

    def _mismatch(self, name: str, field: BodyField) -> str | None:
        """None where a field that is unlike its namesakes still says what they do."""
        namesakes = self._namesakes[name]
        if name not in self._given:
            self._given[name] = [value for index in namesakes if (value := self._shown[index].value)]
            self._left.difference_update(namesakes)
        first, given = self._shown[namesakes[0]], self._given[name]
        if not given and (not field.value or is_token(field.name, field.value)):
            return None
        # An empty field may take a value that the card showed under no name, such as a prompt's answer.
        index = self._first_left(self._alike.get(("", _spelling_of(field))), -1)
        if not given and index is not None and not self._shown[index].path and self._take("", field):
            return None
        if first.is_position and field.value.isdigit():
            return None
        # The extension leaves a secret in clear where it is too short or too plain to mask.
        is_plain = (
            len(field.value) < SHORTEST or field.value in self._record or ("", field.value) in self._alike
        )
        is_joined = len(given) > 1 and field.value in (",".join(given), ", ".join(given))
        if is_joined or (first.is_secret and given and field.value and is_plain):
            self._carried.update(namesakes)
            return None
        if first.is_secret:
            return f"{first.title} is not the secret that was entered"
        return f"{first.title} is {_told(field)}, where the card showed {quote(', '.join(given), 200)}"

    def _take_stranger(self, field: BodyField) -> bool:
        name = _own_name(field)
        if is_token(name, field.value) or is_timestamp(name, field.value, self._now):
            return True
        words = words_in(name)
        # Of the words that it shares with the card's names, the rarest says which value it must be.
        shared = {f" {word}": len(self._namesakes.get(f" {word}", ())) for word in words}
        fewest = min(filter(None, shared.values()), default=None)
        akin = [word for word, times in shared.items() if times == fewest]
        if any(self._take(word, field) for word in akin):
            return True
        if words[-1:] in (["id"], ["pk"]) and field.value in self._record:
            self._take("", field)
            return True
        if any(self._is_awaited(word) for word in akin):
            return False
        # Yes, no and nothing would fit any field, so one that has a name must be called by it.
        return self._take(_UNNAMED if field.kind == "boolean" or not field.value else "", field)

    def _is_awaited(self, name: str) -> bool:
        if name not in self._waiting:
            self._waiting[name] = deque(self._namesakes[name])
        return self._first_left(self._waiting[name]) is not None


def _addition(field: BodyField) -> str:
    named = f"{quote(field.name, 60)} = " if field.path else ""
    return f"it adds {named}{_told(field)}"


def _told(field: BodyField) -> str:
    return MASK if field.value and is_secret_name(field.name, "request") else quote(field.value, 200)
