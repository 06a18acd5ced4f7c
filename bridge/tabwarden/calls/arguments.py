"""Tool arguments: reading them as plainly meant, validating and masking them, and their schema."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from tabwarden.errors import Refused
from tabwarden.json_values import TOO_DEEP, is_too_deep, parse_json
from tabwarden.model import Model
from tabwarden.secrets.table import is_secret_name
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, inert, quote, shorten, suggest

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
    keys: "dict[str, _Slot]"
    """If it takes an object of known keys, or a list of such: those, plainly spelt."""
    lists_words: bool
    """Whether it is a list of words or numbers, which may come as "ctrl+shift" or "1,2"."""
    is_private: bool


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
        keys: dict[str, _Slot] = {}
        for member in _members(field.annotation):
            if get_origin(member) is Literal:
                choices |= {plain(str(choice)): choice for choice in get_args(member)}
            elif hasattr(member, "model_fields"):
                kinds.add(dict)
                keys |= _slots(member)
            else:
                kinds.add(get_origin(member) or member)
        items = [get_args(m)[0] for m in _members(field.annotation) if get_origin(m) is list]
        for item in items:
            keys |= _slots(item) if hasattr(item, "model_fields") else {}
        lists_words = any(item in (str, int) or get_origin(item) is Literal for item in items)
        slots[plain(name)] = _Slot(
            field.alias or name, frozenset(kinds), choices, keys, lists_words, bool(field.exclude)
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
    if slot.keys and isinstance(value := _decoded(text), dict) and slot.keys.keys() >= set(map(plain, value)):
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


MAX_ARGUMENT = 100_000
"""Characters in any argument that states no lower limit."""

_MAYBE_SECRET = ("text", "value")
_MAY_HOLD_THEM = ("input", "steps", "fields")
_UNLISTED = {"minimum", "exclusiveMinimum", "additionalProperties"}


class Arguments(Model):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, str_max_length=MAX_ARGUMENT
    )

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        return as_meant(cls, given) if isinstance(given, dict) else given

    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def waits_for(self) -> str | None:
        """The ticket that this call only waits for, if that is all that it does."""
        return None


class PageArguments(Arguments):
    tab_id: int | None = Field(None, description="Default: your bound tab.")
    frame_id: int | None = Field(None, description="Only this frame; asks if its site is new.")


A = TypeVar("A", bound=Arguments)


def validate(model: type[A], tool: str, raw: dict[str, Any]) -> A:
    if any(is_too_deep(value) for value in raw.values() if isinstance(value, dict | list)):
        raise Refused("too_large", f"Wrong arguments for {tool}: {TOO_DEEP}.")
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        if excess := next((p for p in error.errors() if p["type"].endswith("too_long")), None):
            problem = _explain_excess(model, excess)
            raise Refused("too_large", f"Wrong arguments for {tool}: {problem}") from None
        problems = _explain(model, error.errors()[:5])
        raise Refused("invalid", f"Wrong arguments for {tool}: {problems}") from None


def _locate(model: type[Arguments], problem: ErrorDetails) -> tuple[str, list[str]]:
    """The place as an agent would write it, with no names of a union's members; and the keys taken there."""
    path, slots = [], _slots(model)
    stray = problem["loc"][-1:] if problem["type"] == "extra_forbidden" else ()
    for part in problem["loc"][: -1 if stray else None]:
        if slot := slots.get(plain(str(part))):
            slots = slot.keys
        if slot or isinstance(part, int):
            path.append(part)
    place = inert(shorten(".".join(map(str, [*path, *stray])), 60))
    return place, [slot.name for slot in slots.values() if not slot.is_private]


def _explain_excess(model: type[Arguments], problem: ErrorDetails) -> str:
    name, _ = _locate(model, problem)
    unit = "items" if problem["type"] == "too_long" else "characters"
    return (
        f"`{name}` may hold {problem['ctx']['max_length']:,} {unit} at most. Shorten it, or split the call."
    )


def _explain(model: type[Arguments], problems: list[ErrorDetails]) -> str:
    """One sentence a place. Each member of a union reports its own, and one that got further in wins."""
    located = [(problem, *_locate(model, problem)) for problem in problems]
    sentences: dict[str, str] = {}
    for problem, place, keys in located:
        if any(other.startswith(f"{place}.") for _, other, _ in located):
            continue
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "model_type":
            message = f"Input should be an object (it takes: {', '.join(keys)})"
        if problem["type"] == "extra_forbidden":
            takes = f"It takes: {', '.join(keys) or 'none'}."
            advice = suggest(str(problem["loc"][-1]), keys, otherwise=takes, shown="`{}`".format)
            sentences[place] = f"there is no argument {quote(place)}. {advice}"
        elif problem["type"] == "missing":
            sentences[place] = f"`{place}` is required."
        elif place in sentences:
            sentences[place] = f"{sentences[place][:-1]}, or {message.removeprefix('Input should be ')}."
        else:
            sentences[place] = f"`{place}`: {message}." if place else f"{message}."
    return " ".join(sentences.values())


def without_typed(why: str, arguments: dict[str, Any]) -> str:
    """An agent's reason may repeat what it wants to type."""
    steps = arguments.get("steps")
    actions = [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []
    for action in [arguments, *actions]:
        for text in (action[key] for key in action if plain(key) in _MAYBE_SECRET):
            if isinstance(text, str) and len(text) > 3 and not PLACEHOLDER.search(text):
                why = why.replace(text, MASK)
    return why


def masked(arguments: dict[str, Any]) -> dict[str, Any]:
    """For a call that failed before anyone knew whether it was typing a password."""

    # What such steps would type is not known, so the reason could repeat any of it.
    has_hidden_steps = any(
        plain(name) in ("steps", "fields") and (name != "steps" or not isinstance(value, list))
        for name, value in arguments.items()
    )

    def mask(name: str, value: Any, depth: int) -> Any:
        if isinstance(value, dict) and depth and name != "input":
            return {shorten(key, 60): mask(plain(key), inner, depth - 1) for key, inner in value.items()}
        if isinstance(value, list) and depth:
            return [mask(name, inner, depth - 1) for inner in value[:100]]
        if isinstance(value, str) and PLACEHOLDER.fullmatch(value):
            return shorten(value, 2000)
        is_secret = name in (*_MAYBE_SECRET, *_MAY_HOLD_THEM) or (
            depth < 3 and is_secret_name(name, "request")
        )
        if is_secret or isinstance(value, dict | list):
            return MASK
        if name == "why" and isinstance(value, str):
            value = MASK if has_hidden_steps else without_typed(value, arguments)
        return shorten(value, 2000) if isinstance(value, str) else value

    return dict(mask("", arguments, 4))


def unmasked(edit: Any, original: Any) -> Any:
    """An edit with the original's secret put back wherever a card's mask was left in its place."""
    if isinstance(edit, dict):
        known = original if isinstance(original, dict) else {}
        return {name: unmasked(value, known.get(name)) for name, value in edit.items()}
    if isinstance(edit, list) and isinstance(original, list):
        # With steps added or removed, a mask could stand for another step's secret.
        is_aligned = len(edit) == len(original)
        return [unmasked(value, original[place] if is_aligned else None) for place, value in enumerate(edit)]
    if edit != MASK:
        return edit
    if original is None:
        raise Refused(
            "invalid", f"It is unclear what {MASK} stands for after this edit. Type the value in its place."
        )
    return original


class _CompactSchema(GenerateJsonSchema):
    """Agents pay for every byte of the tool list, so it holds no titles and no "or null".

    Nor does it hold the bounds that only a mistake would pass. A refusal names those.
    """

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": "string"}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        if generated.get("default") is None or generated["default"] is False:
            generated.pop("default", None)
        return {key: value for key, value in generated.items() if key not in _UNLISTED}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(model: type[Arguments]) -> dict[str, Any]:
    properties = model.model_json_schema(schema_generator=_CompactSchema)
    return {key: properties[key] for key in ("type", "properties", "required") if key in properties}
