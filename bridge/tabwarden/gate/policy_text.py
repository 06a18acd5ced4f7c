"""Reads policy.toml's text, and says what is wrong with it by line."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tabwarden.errors import TabwardenError
from tabwarden.gate.policy import Policy, Rule, Secret, Uploads
from tabwarden.text import inert, quote

MAX_BYTES = 256 * 1024

Vocabulary = Mapping[str, Collection[str]]
"""For `tool` and `action`, the values that exist. A rule for any other could never apply."""

Place = tuple[int | str, ...]
_TABLES: dict[int | str, type[BaseModel]] = {"rule": Rule, "uploads": Uploads, "secret": Secret}


def parse_policy(content: bytes, vocabulary: Vocabulary) -> Policy:
    if len(content) > MAX_BYTES:
        raise TabwardenError(f"policy.toml is over the limit of {MAX_BYTES >> 10} KB.")
    try:
        text = content.decode("utf-8-sig")
        policy = Policy.model_validate(tomllib.loads(text))
    except UnicodeDecodeError:
        raise TabwardenError("policy.toml is not UTF-8 text. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = 'Each line is a [[rule]] header or key = "value", with straight quotes and plain spaces.'
        raise TabwardenError(inert(f"policy.toml is not valid TOML: {error}. {advice}")) from None
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = problem["loc"][:-1] if problem["type"] == "missing" else problem["loc"]
        raise _at(text, place, _explain(problem)) from None
    for number, rule in enumerate(policy.rule):
        for key, known in vocabulary.items():
            for word in rule.conditions.get(key, ()):
                if "*" not in word and word not in known:
                    raise _at(
                        text,
                        ("rule", number, key),
                        f"there is no {key} {quote(word)}. {_suggest(word, known)}",
                    )
    return policy


def _suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean {quote(close[0])}?" if close else f"Use one of: {', '.join(known)}."


def _explain(problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    key = [part for part in place if isinstance(part, str)][-1]
    if kind == "extra_forbidden":
        table = _TABLES[place[0]] if len(place) > 1 else Policy
        known = [field.alias or name for name, field in table.model_fields.items()]
        return f"there is no key {quote(key)} here. {_suggest(key, known)}"
    if kind == "missing":
        return f"`{key}` is missing."
    if place == ("version",):
        return f"version {problem['input']} is unknown. Upgrade Tabwarden, or write version = 1."
    if place == ("rule",):
        return "each rule starts with [[rule]], in double brackets."
    if kind == "literal_error":
        known = re.findall(r"'([^']+)'", problem["msg"])
        return f"{key} cannot be {quote(str(problem['input']))}. {_suggest(str(problem['input']), known)}"
    if kind == "tuple_type":
        return f"{key} takes text in quotes, or a list of such."
    return f"{key} = {quote(str(problem['input']))}: {problem['msg'].removeprefix('Value error, ')}."


def _at(text: str, place: Place, message: str) -> TabwardenError:
    return TabwardenError(inert(f"policy.toml line {line_of(text, place)}: {message}"))


def line_of(text: str, place: Place) -> int:
    """tomllib keeps no positions, so each part of the place is looked for after the one before."""
    lines, found = text.split("\n"), 0
    for depth, part in enumerate(place):
        if isinstance(part, str):
            key = re.compile(rf"""^\s*(?:\[+\s*)?(?:[\w"']+\.)*["']?{re.escape(part)}["']?\s*[=.\]]""")
            found = next((n for n in range(found, len(lines)) if key.match(lines[n])), found)
        elif depth == 1:
            header = re.compile(rf"\s*\[\[\s*{re.escape(str(place[0]))}\s*\]\]")
            headers = [n for n, line in enumerate(lines) if header.match(line)]
            found = headers[part] if part < len(headers) else found
    return found + 1
