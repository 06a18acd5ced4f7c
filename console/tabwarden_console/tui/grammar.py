"""Turns a typed line, such as `type e12 hello` or `find refund role=button`, into a call, and completes one.

Tools and their arguments come from the bridge's own declarations, so a new tool needs nothing here.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from tabwarden.console_models import ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.json_values import TOO_DEEP
from tabwarden.page.element import parse_ref
from tabwarden.page.inventory import Inventory
from tabwarden.text import fold, shorten, suggest

_TOKEN = re.compile(r'(?:(\w+)([=:]))?("(?:[^"\\]|\\.)*"(?=\s|$)|\S*)')
FREE_TEXT = ("text", "value", "question")
"""As a verb's last argument, each takes all the words that are left."""
_POSITIONS = {
    "type": ("ref", "text"),
    "form": ("ref", "value"),
    "key": ("ref", "key"),
    "scroll": ("ref", "direction", "amount"),
    "upload": ("ref", "filePath"),
    "drag": ("fromRef", "toRef"),
    "dialog": ("accept", "text"),
    "act": ("action", "ref", "text"),
    "browse": ("url",),
    "find": ("query",),
    "read": ("ref",),
    "wait": ("text",),
    "page_slice": ("query",),
    "tabs": ("action", "tabId"),
}
_NEED_NO_TARGET = ("key", "scroll")
_BOOLEANS = {"true": True, "yes": True, "accept": True, "false": False, "no": False, "dismiss": False}


@dataclass(frozen=True)
class Verb:
    """A first word: a tool, or a tool with one argument already chosen, as `click` is `act`."""

    name: str
    tool: ToolInfo
    positions: tuple[str, ...]
    fixed: dict[str, str] = field(default_factory=dict)

    @property
    def usage(self) -> str:
        return " ".join([self.name, *(name.upper() for name in self.positions)])


def properties_of(tool: ToolInfo) -> dict[str, dict[str, Any]]:
    return dict(tool.input_schema.get("properties", {}))


def choices_of(schema: dict[str, Any]) -> list[str]:
    return [*map(str, schema.get("enum", ["true", "false"] if schema.get("type") == "boolean" else ()))]


def verbs_of(tools: list[ToolInfo]) -> dict[str, Verb]:
    verbs: dict[str, Verb] = {}
    for tool in tools:
        properties = properties_of(tool)
        positions = _POSITIONS.get(tool.name, tuple(properties)[:1])
        verbs[tool.name] = Verb(tool.name, tool, tuple(name for name in positions if name in properties))
        if argument := {"act": "action", "browse": "history"}.get(tool.name):
            for choice in choices_of(properties.get(argument, {})):
                positions = _POSITIONS.get(choice, ("ref",)) if tool.name == "act" else ()
                verbs[choice] = Verb(choice, tool, positions, {argument: choice})
    return verbs


def parse_call(line: str, verbs: dict[str, Verb]) -> tuple[ToolInfo, dict[str, Any]]:
    name, _, rest = line.lstrip().partition(" ")
    if not (verb := verbs.get(name.lower())):
        fix = suggest(name, verbs, otherwise="Tab lists them.")
        raise TabwardenError(f"There is no command {name}. {fix}")
    given = parse_json_object(rest) if rest.lstrip().startswith("{") else _read_arguments(verb, rest)
    return verb.tool, {**verb.fixed, **given}


def _read_arguments(verb: Verb, rest: str) -> dict[str, Any]:
    properties = properties_of(verb.tool)
    written: dict[str, str] = {}
    for token in filter(lambda token: token[0], _TOKEN.finditer(rest)):
        places = _open_places(verb, written, token[0])
        is_text = len(places) == 1 and places[0] in FREE_TEXT
        # After a target, "x=5" is what to type.
        may_be_named = token[2] == "=" and not (is_text and len(verb.positions) > 1)
        if token[1] in properties and (may_be_named or places == ["query"]):
            written[token[1]] = _unquote(token[3])
        elif places == ["query"]:
            written["query"] = f"{written.get('query', '')} {_unquote(token[0])}".lstrip()
        elif is_text and not _is_quoted(token[0]):
            written[places[0]] = rest[token.start() :]
            break
        elif places:
            written[places[0]] = _unquote(token[0])
        else:
            raise TabwardenError(_complain(verb, token))
    return {name: _convert(text, properties.get(name, {})) for name, text in written.items()}


def _open_places(verb: Verb, written: dict[str, str], word: str) -> list[str]:
    places = [place for place in verb.positions if place not in written or place == "query"]
    has_target = "selector" in written or {"x", "y"} <= written.keys()
    if has_target or (verb.name in _NEED_NO_TARGET and not _is_target(word)):
        return [place for place in places if place != "ref"]
    return places


def _complain(verb: Verb, token: re.Match[str]) -> str:
    if token[2] == "=":
        return f"{verb.name} has no argument {token[1]}. It has: {', '.join(properties_of(verb.tool))}."
    return f"{token[0]} is one word too many. Write: {verb.usage}, with quotes around what has spaces."


def _is_target(word: str) -> bool:
    return parse_ref(word) is not None or (len(word) > 1 and word[0] in "#.[")


def _is_quoted(word: str) -> bool:
    return len(word) > 1 and word[0] == word[-1] == '"'


def _unquote(word: str) -> str:
    return str(parse_json(word)) if _is_quoted(word) else word


def _convert(text: str, schema: dict[str, Any]) -> Any:
    """Text stays text wherever the tool takes it. Otherwise the bridge judges what does not convert."""
    kind = schema.get("type", "string")
    if kind in ("array", "object") and text.startswith(("[", "{")):
        return parse_json(text)
    if kind == "string":
        return text
    if kind == "boolean" and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if kind == "array":
        return [int(item) if re.fullmatch(r"[0-9]{1,15}", item) else item for item in text.split(",")]
    return parse_json(text) if re.fullmatch(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?", text) else text


def _reject(constant: str) -> NoReturn:
    raise TabwardenError(f"{constant} is not JSON. Write a number, or put it in quotes.")


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text, parse_constant=_reject)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise TabwardenError(
            f"That is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise TabwardenError(f"That is too deep: {TOO_DEEP}.") from None
    except UnicodeError:
        raise TabwardenError("That holds half of a surrogate pair. Type the character itself.") from None
    except ValueError:
        raise TabwardenError("That holds a number that is too large. Put it in quotes.") from None
    return value


def parse_json_object(text: str) -> dict[str, Any]:
    value = parse_json(text)
    if not isinstance(value, dict):
        raise TabwardenError('The arguments must be one object, such as {"text": "hello"}.')
    return value


MAX_OFFERS = 40


class Completion(NamedTuple):
    text: str
    """What replaces the last word."""
    about: str = ""


def complete(
    line: str, verbs: dict[str, Verb], own: Mapping[str, Sequence[str]], page: Inventory | None
) -> list[Completion]:
    """`own` holds the console's own commands, each with the words that may follow it."""
    *before, word = line.lstrip().split(" ")
    if not before:
        return [Completion(name) for name in [*verbs, *own] if name.startswith(word.lower())]
    if before[0] in own:
        return [Completion(choice) for choice in own[before[0]] if choice.startswith(word)]
    verb = verbs.get(before[0].lower())
    return list(islice(_arguments(verb, before[1:], word, page), MAX_OFFERS)) if verb else []


def _arguments(verb: Verb, before: list[str], word: str, page: Inventory | None) -> Iterator[Completion]:
    properties = properties_of(verb.tool)
    name, equals, value = word.partition("=")
    if equals and name in properties:
        yield from (Completion(f"{name}={o.text}", o.about) for o in _values(verb, name, value, page))
        return
    taken = sum(1 for earlier in before if earlier and earlier.partition("=")[0] not in properties)
    places = verb.positions[taken:]
    if verb.name == "scroll" and not taken:
        yield from _values(verb, "direction", word, page)
    if places:
        yield from _values(verb, places[0], word, page)
    types_text = len(verb.positions) > 1 and verb.positions[-1] in FREE_TEXT and len(places) <= 1
    if (word or not places) and not types_text:
        unused = (name for name in properties if name not in verb.fixed and name not in verb.positions)
        yield from (Completion(f"{name}=") for name in unused if name.startswith(word))


def _values(verb: Verb, name: str, typed: str, page: Inventory | None) -> Iterator[Completion]:
    if not name.lower().endswith("ref"):
        choices = choices_of(properties_of(verb.tool).get(name, {}))
        yield from (Completion(choice) for choice in choices if choice.startswith(typed))
        return
    # A ref is found by its name too: nobody remembers numbers.
    wanted = fold(typed)
    for element in page.elements.values() if page else ():
        usable = element.interactive and element.visible
        if usable and (element.ref.startswith(wanted) or wanted in fold(element.name)):
            yield Completion(element.ref, shorten(element.name or element.kind, 24))
