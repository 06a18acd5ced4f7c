"""Reads the values out of a request's body or query, however they are encoded."""

import json
import re
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl

_MAX_DEPTH = 64
_MAX_PATH = 1000
"""Characters in the keys above a value. Every value below them repeats them in its name."""
_BOUNDARY = re.compile(r'boundary="?([^";]+)', re.IGNORECASE)
_DISPOSITION = re.compile(
    r'^content-disposition: ?form-data; ?name="([^"]*)"(?:; ?filename="([^"]*)")?\r?$',
    re.IGNORECASE | re.MULTILINE,
)
_URLENCODED = re.compile(r"[^\s=&]++=[^\s]*+")

Path = tuple[str | int, ...]


class BodyField(NamedTuple):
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


def query_of(url: str) -> str:
    """A form's address may be any text, which `urlsplit` could refuse."""
    return url.partition("#")[0].partition("?")[2]


def query_fields(query: str, encoding: str = "utf-8") -> list[BodyField]:
    pairs = parse_qsl(query, keep_blank_values=True, encoding=encoding)
    return [BodyField((name,), value) for name, value in pairs]


def json_fields(text: str, path: Path = ()) -> list[BodyField] | None:
    """None unless the text is a JSON object or list."""
    try:
        value = json.loads(text, parse_int=_Number, parse_float=_Number, object_pairs_hook=_Members)
        fields: list[BodyField] = []
        _flatten(value, path, sum(len(str(key)) for key in path), fields)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(value, list) else None


def _flatten(value: Any, path: Path, length: int, fields: list[BodyField]) -> None:
    """`length` is that of the path, in characters."""
    if isinstance(value, list) and (value or not path):
        if len(path) >= _MAX_DEPTH or length > _MAX_PATH:
            raise RecursionError
        for key, inner in value if isinstance(value, _Members) else enumerate(value):
            _flatten(inner, (*path, key), length + len(str(key)), fields)
    elif isinstance(value, str):
        fields.append(BodyField(path, str(value), "number" if isinstance(value, _Number) else "text"))
    elif isinstance(value, bool | float):
        fields.append(BodyField(path, json.dumps(value), "boolean" if isinstance(value, bool) else "number"))
    else:
        fields.append(BodyField(path, "", "null"))


def _multipart_fields(content: bytes, content_type: str, encoding: str) -> list[BodyField] | None:
    """Only as browsers write it. Servers differ on anything else, so that counts as unreadable."""
    if not (boundary := _BOUNDARY.search(content_type)):
        return None
    before, *parts = (b"\r\n" + content).split(f"\r\n--{boundary[1]}".encode(errors="replace"))
    if before.strip() or not parts or parts.pop().strip() != b"--":
        return None
    fields = []
    for part in parts:
        head, _, text = part.decode(encoding, "replace").partition("\r\n\r\n")
        found = _DISPOSITION.findall(head)
        if len(found) != 1 or "transfer-encoding:" in head.lower():
            return None
        name, file = (written.replace("%22", '"') for written in found[0])
        fields.append(BodyField((name,), file, "file") if file else BodyField((name,), text))
    return fields


def _plain_fields(text: str) -> list[BodyField] | None:
    """A form in text/plain. A line with no name belongs to the value above it."""
    if not (text.endswith("\r\n") and "=" in text.partition("\r\n")[0]):
        return None
    entries = (entry.partition("=") for entry in re.split(r"\r\n(?=[^\r\n=]*+=)", text[:-2]))
    return [BodyField((name,), value) for name, _, value in entries]


def body_fields(content: bytes, content_type: str, encoding: str = "utf-8") -> list[BodyField] | None:
    """None for a body that cannot be read. It goes by the content, since scripts seldom declare a type."""
    if content_type.startswith("multipart/form-data"):
        return _multipart_fields(content, content_type, encoding)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        return None
    if (fields := json_fields(text)) is not None:
        return fields
    if _URLENCODED.fullmatch(text):
        return query_fields(text, encoding)
    return _plain_fields(text) or ([BodyField((), text)] if text else [])
