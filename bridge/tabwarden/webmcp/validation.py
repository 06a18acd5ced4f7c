"""JSON Schema, with nothing ever fetched. As a program, it checks one input for declarations.py."""

import json
import re
import sys
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from tabwarden.text import inert, quote, shorten

_MAX_PROBLEMS = 5


def _draft_of(schema: dict[str, Any]) -> type[Validator]:
    names_one = isinstance(schema.get("$schema"), str)
    return validator_for(schema, Draft202012Validator) if names_one else Draft202012Validator


def errors_in(schema: dict[str, Any]) -> list[str]:
    """Why no input can be checked against it."""
    try:
        # JavaScript's patterns are not all Python's, so they are not judged here.
        _draft_of(schema).check_schema(schema, format_checker=None)  # type: ignore[call-arg]
        root = specification_with(schema.get("$schema", ""), DRAFT202012).create_resource(schema)
        return list(islice(_loose_references(root, Registry().resolver_with_root(root)), 1))
    except SchemaError as error:
        return [f"its schema is broken at {_place(error, 'schema')}: {quote(error.message, 200)}"]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return ["its schema is broken: its $schema, $id or $ref cannot be followed"]


def _loose_references(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    for keyword in ("$ref", "$dynamicRef") if isinstance(resource.contents, dict) else ():
        reference = resource.contents.get(keyword, "#")
        try:
            resolver.lookup(reference)
        except Unresolvable:
            where = "leads nowhere" if reference.startswith("#") else "is remote, and is never fetched"
            yield f"its schema's {keyword} {quote(reference, 200)} {where}"
    for part in resource.subresources():
        yield from _loose_references(part, resolver.in_subresource(part))


def _place(error: ValidationError | SchemaError, whole: str) -> str:
    return inert(shorten(".".join([whole, *map(str, error.absolute_path)]), 100))


def _pattern(_: Validator, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _matches(pattern: str, value: str) -> bool:
    try:
        return bool(re.search(pattern, value, re.ASCII))
    except re.error:
        import pydantic_core as core

    # Rust's engine knows \p{L} and named groups as JavaScript writes them.
    try:
        return core.SchemaValidator(core.core_schema.str_schema(pattern=pattern)).isinstance_python(value)
    except core.SchemaError:
        raise re.error("neither engine knows it") from None


def _multiple_of(_: Validator, step: float, value: Any, __: Any) -> Iterator[ValidationError]:
    """In decimal: as floats, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _strays(problem: ValidationError) -> str:
    """A missing property is often there under a wrong name."""
    if problem.validator != "required" or not isinstance(problem.schema, dict):
        return ""
    known = problem.schema.get("properties")
    given = problem.instance if known and isinstance(problem.instance, dict) else {}
    strays = [repr(name) for name in given if name not in (known or ())]
    return f" (the schema has no {', '.join(strays[:3])})" if strays else ""


def check(schema: dict[str, Any], given: Any, quoting: bool = True) -> tuple[list[str], list[str]]:
    """What is wrong with the schema and, if nothing is, with the input."""
    if errors := errors_in(schema):
        return errors, []
    draft = extend(_draft_of(schema), {"pattern": _pattern, "multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    try:
        found = islice(draft(schema, registry=Registry()).iter_errors(given), _MAX_PROBLEMS)
        problems = [best_match([problem]) for problem in found]
    except Exception:
        return [
            "its schema has a $ref that loops or leads to no schema, or a pattern that does not compile"
        ], []
    told = [inert(shorten(p.message + _strays(p), 300)) if quoting else "does not fit" for p in problems]
    return [], [f"{_place(problem, 'input')}: {text}" for problem, text in zip(problems, told, strict=True)]


if __name__ == "__main__":
    sys.stdout.write("ready\n")
    sys.stdout.flush()
    json.dump(check(*json.load(sys.stdin)), sys.stdout)
