"""First guesses at a tool's examples, from its schema, for a person to correct."""

from typing import Any

_FORMATS = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T12:00:00Z",
    "email": "someone@example.org",
    "uri": "https://example.org/",
}
_BY_TYPE: dict[str, Any] = {"boolean": True, "array": [], "null": None}
_MAX_DEPTH = 5


def _properties(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _required(schema: dict[str, Any]) -> list[str]:
    required = schema.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


def _sample(schema: Any, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return "example"
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    for key in ("examples", "enum"):
        if isinstance(schema.get(key), list) and schema[key]:
            return next((choice for choice in schema[key] if choice != ""), "")
    kind = str(schema.get("type"))
    if kind in ("integer", "number"):
        return schema.get("minimum", 1)
    if kind == "object":
        return valid_example(schema, depth + 1)
    return _BY_TYPE.get(kind, _FORMATS.get(str(schema.get("format")), "example"))


def valid_example(schema: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    return {name: _sample(_properties(schema).get(name), depth) for name in _required(schema)}


def invalid_example(schema: dict[str, Any]) -> dict[str, Any] | None:
    """It lacks what is required, or else has a value of the wrong type. None if there is no input."""
    if _required(schema):
        return {}
    for name, wanted in _properties(schema).items():
        is_text = isinstance(wanted, dict) and wanted.get("type") == "string" and "enum" not in wanted
        return {name: 0 if is_text else "not allowed"}
    return None
