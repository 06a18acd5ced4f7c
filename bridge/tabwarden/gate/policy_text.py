"""Reads policy.toml's text, and says what is wrong with it by line."""

import re
from collections.abc import Collection, Mapping

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tabwarden.gate.policy import Policy, Rule, Secret, Uploads
from tabwarden.suggestions import suggest
from tabwarden.text import quote
from tabwarden.toml_files import parse_toml

Vocabulary = Mapping[str, Collection[str]]
"""For `tool` and `action`, the values that exist. A rule for any other could never apply."""

_TABLES: dict[int | str, type[BaseModel]] = {"rule": Rule, "uploads": Uploads, "secret": Secret}


def parse_policy(content: bytes, vocabulary: Vocabulary) -> Policy:
    file = parse_toml(content, "policy.toml")
    try:
        policy = Policy.model_validate(file.data)
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = problem["loc"][:-1] if problem["type"] == "missing" else problem["loc"]
        raise file.mistake(place, _explain(problem)) from None
    for number, rule in enumerate(policy.rule):
        for key, known in vocabulary.items():
            for word in rule.conditions.get(key, ()):
                if "*" not in word and word not in known:
                    raise file.mistake(
                        ("rule", number, key),
                        f"there is no {key} {quote(word)}. {suggest(word, known, shown=quote)}",
                    )
    return policy


def _explain(problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    key = [part for part in place if isinstance(part, str)][-1]
    if kind == "extra_forbidden":
        table = _TABLES[place[0]] if len(place) > 1 else Policy
        known = [field.alias or name for name, field in table.model_fields.items()]
        return f"there is no key {quote(key)} here. {suggest(key, known, shown=quote)}"
    if kind == "missing":
        return f"`{key}` is missing."
    if place == ("version",):
        return f"version {problem['input']} is unknown. Upgrade Tabwarden, or write version = 1."
    if place == ("rule",):
        return "each rule starts with [[rule]], in double brackets."
    if kind == "literal_error":
        known = re.findall(r"'([^']+)'", problem["msg"])
        given = str(problem["input"])
        return f"{key} cannot be {quote(given)}. {suggest(given, known, shown=quote)}"
    if kind == "tuple_type":
        return f"{key} takes text in quotes, or a list of such."
    return f"{key} = {quote(str(problem['input']))}: {problem['msg'].removeprefix('Value error, ')}."
