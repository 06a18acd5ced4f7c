"""Reads arguments as an agent plainly meant them. What stays unclear is left for validation to refuse."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from tabwarden.json_values import TOO_DEEP, parse_json

_SEPARATORS = re.compile(r"[\s_-]")


def plain(word: str) -> str:
    """The same for tabId, tab_id and "Tab ID"."""
    return _SEPARATORS.sub("", word).lower()


@dataclass(frozen=True)
class _Slot:
    """What one argument takes."""

    name: str
    kinds: frozenset[type]
    choices: dict[str, Any]
    """By their plain spelling."""
    keys: frozenset[str]
    """If it takes an object of known keys: those, plainly spelt."""
    lists_words: bool
    """Whether it is a list of words or numbers, which may come as "ctrl+shift" or "1,2"."""


def _members(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _members(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _members(member)
    else:
        yield annotation


@cache
def _slots(model: type[BaseModel]) -> dict[str, _Slot]:
    slots = {}
    for name, field in model.model_fields.items():
        kinds: set[type] = set()
        choices: dict[str, Any] = {}
        keys: set[str] = set()
        for member in _members(field.annotation):
            if get_origin(member) is Literal:
                choices |= {plain(str(choice)): choice for choice in get_args(member)}
            elif hasattr(member, "model_fields"):
                kinds.add(dict)
                keys |= _slots(member).keys()
            else:
                kinds.add(get_origin(member) or member)
        items = [get_args(m)[0] for m in _members(field.annotation) if get_origin(m) is list]
        lists_words = any(item in (str, int) or get_origin(item) is Literal for item in items)
        slots[plain(name)] = _Slot(
            field.alias or name, frozenset(kinds), choices, frozenset(keys), lists_words
        )
    return slots


def _decoded(text: str) -> Any:
    """The list or object that some text is the JSON of, or else the text."""
    try:
        return parse_json(text) if text.lstrip().startswith(("[", "{")) else text
    except json.JSONDecodeError:
        return text
    except ValueError:
        raise ValueError(TOO_DEEP) from None


def several(given: str | list[str]) -> list[str]:
    """One item, a list, or the JSON of a list of texts. "[1]" is a label like any other."""
    if isinstance(given, list):
        return given
    with suppress(ValueError):
        if isinstance(items := _decoded(given), list) and all(isinstance(item, str) for item in items):
            return items
    return [given]


def _from_text(slot: _Slot, text: str) -> Any:
    if slot.choices:
        return slot.choices.get(plain(text), text)
    if str not in slot.kinds:
        if text == "null":
            return None
        if slot.lists_words and "[" not in text:
            return re.findall(r"[^\s,+]+", text)
        return _decoded(text) if slot.kinds & {list, dict} else text.strip()
    # Where text is welcome too, JSON is text unless it is plainly the object that could stand there.
    if slot.keys and isinstance(value := _decoded(text), dict) and slot.keys.issuperset(map(plain, value)):
        return value
    return text


def _meant(slot: _Slot, value: Any) -> Any:
    if isinstance(value, str):
        value = _from_text(slot, value)
    if slot.name.lower().endswith("ref") and re.fullmatch(r"[0-9]{1,15}", str(value)):
        raise ValueError(f'`{slot.name}` is a bare number. If you mean that ref, write "e{value}"')
    if isinstance(value, bool) and bool not in slot.kinds and not slot.choices:
        # As text it is what was meant; as a number it is refused, and not taken for 1.
        value = json.dumps(value)
    elif type(value) in (int, float) and str in slot.kinds:
        # Where true is welcome too, 1 would be taken for it.
        value = str(value)
    is_broken_json = isinstance(value, str) and value.lstrip().startswith(("[", "{"))
    is_one_item = not (value is None or isinstance(value, list) or is_broken_json)
    return [value] if is_one_item and list in slot.kinds and str not in slot.kinds else value


def as_meant(model: type[BaseModel], given: dict[str, Any]) -> dict[str, Any]:
    """With each name and choice in its declared spelling, JSON unpacked, and nulls left out."""
    slots = _slots(model)
    meant: dict[str, Any] = {}
    for name, value in given.items():
        if slot := slots.get(plain(name)):
            name, value = slot.name, _meant(slot, value)
        if value is not None and meant.setdefault(name, value) != value:
            raise ValueError(f"`{name}` is given twice, in two spellings and with two values. Keep one")
    return meant
