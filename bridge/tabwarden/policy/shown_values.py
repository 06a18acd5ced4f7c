"""The values that a card showed, and how they pair up with those that a request carries."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from tabwarden.policy.bodies import BodyField, Path, json_fields
from tabwarden.policy.change_words import destructive_words
from tabwarden.policy.tokens import is_present_time, is_token, words_in
from tabwarden.secrets.addresses import mask_addresses
from tabwarden.secrets.table import SHORTEST, is_secret_name
from tabwarden.text import MASK, quote

# A leading zero means something, as in a postcode, so such a value is no number.
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_PAIRS = ((0, 1), ("name", "value"))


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
    is_file: bool = False
    is_position: bool = False
    """Where a click on an image button will fall, which may be any number."""
    is_optional: bool = False
    """A request may leave it out, as scripts do the button's own value."""

    @property
    def title(self) -> str:
        return quote(self.label or ".".join(map(str, self.path)) or "a field", 60)

    @property
    def spellings(self) -> set[Hashable]:
        """Each is what `_spelling_of` gives for a field that says the same."""
        if self.is_file and self.value:
            return {_spelling_of(BodyField((), self.value, "file"))}
        texts = [MASK] if self.is_secret and self.value else [self.value, self.text or self.value]
        fields = [BodyField((), text, kind) for text in texts for kind in ("text", "number")]
        if self.ticked is not None:
            word, digit = ("true", "1") if self.ticked else ("false", "0")
            fields += [BodyField((), word), BodyField((), digit), BodyField((), digit, "number")]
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
            is_optional=is_optional,
        )
        for field in fields
    )


def _names(path: Path) -> list[str]:
    """The whole name, and then its endings. user[first_name] and the JSON user.firstName give the same."""
    while path and isinstance(path[-1], int):
        path = path[:-1]
    parts = [
        "".join(words_in(part)) for name in path for part in re.split(r"[\[\].]", str(name), maxsplit=16)
    ]
    return [name for start in range(len(parts)) if parts[start] and (name := "".join(parts[start:]))]


def _unpaired(fields: Sequence[BodyField]) -> Iterator[BodyField]:
    """A form that is sent as a list of [name, value], or of {name, value}, is read as the form."""
    waiting = deque(fields)
    while waiting:
        field = waiting.popleft()
        item = field.path[:-1]
        is_listed = item and isinstance(item[-1], int) and waiting and waiting[0].path[:-1] == item
        if is_listed and (field.path[-1], waiting[0].path[-1]) in _PAIRS:
            field = replace(waiting.popleft(), path=(field.value,))
        yield field


class Tally:
    """Pairs one request's fields with the shown values, each of those once."""

    def __init__(self, shown: Sequence[ShownValue], record: Collection[str], now: float) -> None:
        """`record` has the ids that the card gave otherwise, as in the page's address."""
        self._shown, self._record, self._now = shown, record, now
        self._left = set(range(len(shown)))
        self._reached: dict[str, int] = {}
        """Values under one name must keep their order, since that ties a quantity to its item."""
        self._namesakes: defaultdict[str, list[int]] = defaultdict(list)
        self._alike: defaultdict[tuple[str, Hashable], deque[int]] = defaultdict(deque)
        """By name and spelling. Each is also under the empty name."""
        whole = {name for value in shown for name in _names(value.path)[:1]}
        for index, value in enumerate(shown):
            own = _names(value.path)
            others = {*own[1:], *_names((value.label,))[:1]} - whole
            for name in ("", *own[:1], *others):
                self._namesakes[name].append(index)
                for spelling in value.spellings:
                    self._alike[name, spelling].append(index)

    def knows(self, field: BodyField) -> bool:
        """Whether the card showed its name, or a value that is too long to be the same by chance."""
        return bool(self._name_of(field)) or (
            len(field.value) > 4 and ("", _spelling_of(field)) in self._alike
        )

    def take(self, fields: Sequence[BodyField]) -> Iterator[str]:
        """Yields the differences. Names go first, so that two values cannot change places."""
        strangers = []
        for field in self._unpacked(fields):
            if not (name := self._name_of(field)):
                strangers.append(field)
            elif not self._take(name, field) and (difference := self._mismatch(name, field)):
                yield difference
        for field in strangers:
            if not self._take_stranger(field):
                named = f"{quote(field.name, 60)} = " if field.path else ""
                yield f"it adds {named}{_told(field)}"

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
        """A part of the path may carry a value, or repeat one that the body has."""
        alike = self._alike.get(("", segment), ())
        found = [index for index in alike if self._shown[index].ticked is None]
        self._left -= set(found[:1])
        return bool(found)

    def missing(self) -> Iterator[str]:
        for value in (self._shown[index] for index in sorted(self._left)):
            if value.value and not value.is_optional:
                yield f"it leaves out {value.title}"

    def _unpacked(self, fields: Sequence[BodyField]) -> Iterator[BodyField]:
        """JSON inside a field is read too, unless the card showed that field."""
        for field in _unpaired(fields):
            is_packed = field.kind == "text" and field.value[:1] in ("{", "[") and not self.knows(field)
            yield from _unpaired((is_packed and json_fields(field.value, field.path)) or [field])

    def _name_of(self, field: BodyField) -> str:
        """A script may wrap a form's fields in more objects, or in fewer."""
        return next((name for name in _names(field.path) if name in self._namesakes), "")

    def _take(self, name: str, field: BodyField) -> bool:
        reached = self._reached.get(name, -1) if name else -1
        for index in self._alike.get((name, _spelling_of(field)), ()):
            if index in self._left and index > reached:
                self._left.remove(index)
                self._reached[name] = index
                return True
        return False

    def _mismatch(self, name: str, field: BodyField) -> str | None:
        """None where a field that is unlike its namesakes still says what they do."""
        shown = [self._shown[index] for index in self._namesakes[name]]
        first, given = shown[0], [value.value for value in shown if value.value]
        self._left -= set(self._namesakes[name])
        if not given and (not field.value or is_token(field.name, field.value)):
            return None
        if first.is_position and field.value.isdigit():
            return None
        if len(given) > 1 and field.value in (",".join(given), ", ".join(given)):
            return None
        # The extension leaves a secret in clear where it is too short or too plain to mask.
        is_plain = (
            len(field.value) < SHORTEST or field.value in self._record or ("", field.value) in self._alike
        )
        if first.is_secret and given and field.value and is_plain:
            return None
        if first.is_secret:
            return f"{first.title} is not the secret that was entered"
        return f"{first.title} is {_told(field)}, where the card showed {quote(', '.join(given), 200)}"

    def _take_stranger(self, field: BodyField) -> bool:
        name = str(field.path[-1]) if field.path else ""
        if is_token(name, field.value) or is_present_time(field.value, self._now):
            return True
        if destructive_words(field.name):
            return False
        words = words_in(name)
        if field.kind == "boolean" or not field.value:
            return self._take_flag(field, set(words))
        return self._take("", field) or (words[-1:] in (["id"], ["pk"]) and field.value in self._record)

    def _take_flag(self, field: BodyField, words: set[str]) -> bool:
        """Yes, no and nothing would fit any field, so its name must be like that field's own."""
        for index in self._alike.get(("", field.value), ()):
            value = self._shown[index]
            if index in self._left and words & set(words_in(f"{value.label} {value.path}")):
                self._left.remove(index)
                return True
        return False


def _told(field: BodyField) -> str:
    return MASK if field.value and is_secret_name(field.name, "request") else quote(field.value, 200)
