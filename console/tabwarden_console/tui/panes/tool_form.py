"""The form from which the operator calls a page's tool, built from its input schema.

The schema is the page's, so any part of it may be of any shape. What is not understood takes JSON.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from tabwarden.errors import Refused, TabwardenError
from tabwarden.page_tool import PageTool
from tabwarden.secrets.table import is_secret_property
from tabwarden.webmcp.declarations import problems_with
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import parse_json
from tabwarden_console.tui.modals import FormField, FormFieldError, FormModal
from tabwarden_console.tui.render.text import styled

MAX_FIELDS = 100
_MAX_DEPTH = 3
_MAX_HOPS = 8
_LIMITS = {
    "minimum": "at least",
    "maximum": "at most",
    "minLength": "shortest length",
    "maxLength": "longest length",
    "pattern": "matching",
    "format": "as",
    "default": "by default",
}
_KIND_WORDS = {"string": "text", "number": "number", "integer": "whole number", "boolean": "true or false"}
_ANSWERS = {"true": True, "yes": True, "false": False, "no": False}

Schema = dict[str, Any]


def _part(schema: Schema, key: str, kind: type) -> Any:
    return schema[key] if isinstance(schema.get(key), kind) else kind()


def _written(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


def _plain(schema: object, root: Schema) -> Schema:
    """Follows references within the schema, and looks through "this or null"."""
    own: Schema = schema if isinstance(schema, dict) else {}
    for _ in range(_MAX_HOPS):
        ways = [*_part(own, "anyOf", list), *_part(own, "oneOf", list), *_part(own, "allOf", list)]
        ways = [way for way in ways if way != {"type": "null"}]
        inner: object = ways[0] if len(ways) == 1 else None
        if _part(own, "$ref", str).startswith("#/"):
            inner = root
            for name in own["$ref"][2:].split("/"):
                inner = inner.get(name) if isinstance(inner, dict) else None
        if not isinstance(inner, dict):
            break
        own = inner | {key: own[key] for key in own.keys() - {"$ref", "anyOf", "oneOf", "allOf"}}
    return own


def _kind(schema: Schema) -> str:
    kinds = [kind for kind in _part(schema, "type", list) or [schema.get("type")] if kind != "null"]
    return kinds[0] if len(kinds) == 1 and isinstance(kinds[0], str) else ""


def _options(schema: Schema) -> dict[str, Any]:
    ways = [schema, *_part(schema, "oneOf", list), *_part(schema, "anyOf", list)]
    constants = [way["const"] for way in ways if isinstance(way, dict) and "const" in way]
    values = _part(schema, "enum", list) or constants or ([True, False] if _kind(schema) == "boolean" else [])
    return {_written(value): value for value in values}


def _scalar(typed: str, schema: Schema) -> Any:
    kind, options, word = _kind(schema), _options(schema), typed.strip()
    if kind == "boolean" and word.lower() in _ANSWERS:
        return _ANSWERS[word.lower()]
    if options:
        alike = [word] if word in options else [name for name in options if name.lower() == word.lower()]
        if len(alike) != 1:
            raise TabwardenError(f"takes one of: {', '.join(options)[:300]}")
        return options[alike[0]]
    if kind == "string":
        return "" if typed == '""' else typed
    try:
        value = parse_json(typed)
    except TabwardenError:
        if not kind and not word.startswith(("{", "[")):
            return typed
        value = ...
    if kind in ("number", "integer") and type(value) not in (int, float):
        raise TabwardenError(f"takes a {_KIND_WORDS[kind]}, such as 12")
    if value is ...:
        raise TabwardenError('takes JSON, such as {"name": "value"} or [1, 2]')
    return value


@dataclass(frozen=True)
class SchemaField:
    path: tuple[str, ...]
    """Empty for the whole input."""
    schema: Schema
    required: bool
    items: Schema | None = None
    """For a list of plain values."""

    @property
    def name(self) -> str:
        return ".".join(self.path) or "input"

    @property
    def choices(self) -> list[str]:
        return list(_options(self.schema))

    @property
    def is_secret(self) -> bool:
        return is_secret_property(self.schema)

    @property
    def takes(self) -> str:
        if self.choices and _kind(self.schema) != "boolean":
            return " | ".join(self.choices)[:100]
        if self.items:
            each = " | ".join(_options(self.items))[:100] or _KIND_WORDS.get(_kind(self.items), "value")
            return f"list of {each}, with commas"
        return _KIND_WORDS.get(_kind(self.schema), "JSON")

    @property
    def about(self) -> str:
        limits = [f"{words} {_written(self.schema[k])}" for k, words in _LIMITS.items() if k in self.schema]
        said = _part(self.schema, "description", str) or _part(self.schema, "title", str)
        return " · ".join(filter(None, [said, ", ".join(limits)]))

    def enter(self, typed: str, tool_input: dict[str, Any]) -> None:
        """Puts what was typed in its place. An empty field is left out."""
        if not typed:
            if self.required:
                raise TabwardenError(f"{self.name} is required.")
            return
        try:
            if self.items and not typed.lstrip().startswith("["):
                value = [_scalar(item.strip(), self.items) for item in typed.split(",") if item.strip()]
            else:
                value = _scalar(typed, self.schema)
            if not self.path and not isinstance(value, dict):
                raise TabwardenError('takes one object, such as {"text": "hello"}')
        except TabwardenError as error:
            raise TabwardenError(f"{self.name} {error}.") from None
        for name in self.path[:-1]:
            tool_input = tool_input.setdefault(name, {})
        tool_input.update({self.path[-1]: value} if self.path else value)


def _fields(schema: Schema, root: Schema, path: tuple[str, ...], required: bool) -> Iterator[SchemaField]:
    properties = _part(schema, "properties", dict)
    if properties and len(path) < _MAX_DEPTH:
        needed = _part(schema, "required", list)
        for name, inner in properties.items():
            yield from _fields(_plain(inner, root), root, (*path, name), required and name in needed)
        return
    items = _plain(schema.get("items"), root) if _kind(schema) == "array" else {}
    is_plain = _kind(items) in _KIND_WORDS or _options(items)
    yield SchemaField(path, schema, required and bool(path), items if is_plain else None)


def fields_of(root: Schema | None) -> list[SchemaField]:
    """Nested objects are laid out as `address.city`. A schema with too many fields takes JSON instead."""
    if not root:
        return []
    schema, fields = _plain(root, root), []
    is_open = {"additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "required"}
    if not _part(schema, "properties", dict) and not any(schema.get(key) for key in is_open):
        return []
    for field in _fields(schema, root, (), True):
        fields.append(field)
        if len(fields) > MAX_FIELDS:
            return [SchemaField((), {"type": "object"}, False)]
    return fields


def tool_form(ctx: ScreenContext, tab_id: int, tool: PageTool) -> FormModal:
    fields = fields_of(tool.input_schema)
    entries = [
        FormField(f.name + " *" * f.required, "", f.takes, f.about, f.choices, f.is_secret) for f in fields
    ]

    def check_unchanged() -> None:
        listed = ctx.view.state.tools.get(tab_id)
        same = (tool.key, tool.origin, tool.contract)
        if not listed or all((now.key, now.origin, now.contract) != same for now in listed.tools):
            raise TabwardenError("The page has changed or withdrawn this tool, so nothing was called.")

    async def submit() -> Callable[[], None]:
        tool_input: dict[str, Any] = {}
        for field, entry in zip(fields, entries, strict=True):
            try:
                field.enter(entry.value, tool_input)
            except TabwardenError as error:
                raise FormFieldError(entry, str(error)) from None
        try:
            problems = await problems_with(tool.input_schema, tool_input) if tool.input_schema else []
        except Refused as refusal:
            problems = [str(refusal)]
        if problems:
            raise TabwardenError("\n".join(problems[:3]))
        check_unchanged()
        call = {"action": "call", "name": tool.name, "input": tool_input}
        return partial(ctx.call, "page_tools", call | {"tabId": tab_id, "frameId": tool.frame_id})

    intro = styled(
        (f"“{tool.description[:300]}”\n" if tool.description else "", "said"),
        (f"on {tool.origin}", "muted"),
        ("" if fields else ". It takes no input.", "muted"),
        lines=True,
    )
    return FormModal(ctx, f"Call {tool.name[:60]}", entries, submit, verb="call", intro=intro)
