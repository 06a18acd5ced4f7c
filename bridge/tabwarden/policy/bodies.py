"""Reads the values out of a request's body or query, however they are encoded."""

import email.parser
import email.policy
import json
import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl

_MAX_DEPTH = 64
_URLENCODED = re.compile(r"[^\s=&]++=[^\s]*+")

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class BodyField:
    path: Path
    """A form field's name, or the way to a value in JSON. Empty for a body that is only text."""
    value: str
    """As it was written. A file's is its name."""
    kind: Literal["text", "number", "boolean", "null", "file"] = "text"
    """An empty list or object is `null` too."""

    @property
    def name(self) -> str:
        return ".".join(map(str, self.path))


class _Number(str):
    """Kept as it was written, since a float would lose digits."""


class _Members(list[tuple[str, Any]]):
    """An object's. A key may come twice, and servers differ on which one counts."""


def query_fields(query: str) -> list[BodyField]:
    return [BodyField((name,), value) for name, value in parse_qsl(query, keep_blank_values=True)]


def json_fields(text: str, path: Path = ()) -> list[BodyField] | None:
    """None unless the text is a JSON object or list."""
    try:
        value = json.loads(text, parse_int=_Number, parse_float=_Number, object_pairs_hook=_Members)
        fields: list[BodyField] = []
        _flatten(value, path, fields)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(value, list) else None


def _flatten(value: Any, path: Path, fields: list[BodyField]) -> None:
    if len(path) > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list) and (value or not path):
        for key, inner in value if isinstance(value, _Members) else enumerate(value):
            _flatten(inner, (*path, key), fields)
    elif isinstance(value, str):
        fields.append(BodyField(path, str(value), "number" if isinstance(value, _Number) else "text"))
    elif isinstance(value, bool | float):
        fields.append(BodyField(path, json.dumps(value), "boolean" if isinstance(value, bool) else "number"))
    else:
        fields.append(BodyField(path, "", "null"))


def _multipart_fields(content: bytes, content_type: str) -> list[BodyField] | None:
    header = f"Content-Type: {content_type}\r\n\r\n".encode()
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(header + content)
    if content.strip() == f"--{message.get_boundary()}--".encode():
        return []
    if message.defects:
        return None
    fields = []
    for part in message.iter_parts():
        payload, file = part.get_payload(decode=True), part.get_filename()
        text = payload.decode(errors="replace") if isinstance(payload, bytes) else ""
        name = str(part.get_param("name", "", header="content-disposition"))
        fields.append(BodyField((name,), file, "file") if file else BodyField((name,), text))
    return fields


def body_fields(content: bytes, content_type: str) -> list[BodyField] | None:
    """None for a body that cannot be read. It goes by the content, since scripts seldom declare a type."""
    if content_type.startswith("multipart/form-data"):
        return _multipart_fields(content, content_type)
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    if (fields := json_fields(text)) is not None:
        return fields
    if _URLENCODED.fullmatch(text):
        return query_fields(text)
    lines = [line.partition("=") for line in text.split("\r\n")[:-1]]
    if text.endswith("\r\n") and all(equals for _, equals, _ in lines):
        return [BodyField((name,), value) for name, _, value in lines]
    return [BodyField((), text)] if text else []
