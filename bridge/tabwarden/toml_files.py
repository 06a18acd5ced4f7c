"""The TOML files that people write: decoding one, finding the line of a mistake, and writing values."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwarden.errors import TabwardenError
from tabwarden.json_values import MAX_DEPTH, is_too_deep
from tabwarden.text import inert

MAX_BYTES = 256 * 1024

Place = tuple[int | str, ...]


@dataclass(frozen=True)
class TomlFile:
    name: str
    text: str
    data: dict[str, Any]

    def mistake(self, place: Place, message: str) -> TabwardenError:
        return TabwardenError(inert(f"{self.name} line {line_of(self.text, place)}: {message}"))


def parse_toml(content: bytes, name: str) -> TomlFile:
    if len(content) > MAX_BYTES:
        raise TabwardenError(f"{name} is over the limit of {MAX_BYTES >> 10} KB.")
    too_deep = TabwardenError(f"{name} is nested more than {MAX_DEPTH} levels deep, which is the limit.")
    try:
        text = content.decode("utf-8-sig")
        data = tomllib.loads(text)
    except UnicodeDecodeError:
        raise TabwardenError(f"{name} is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        advice = (
            'Each line is a [header] or key = "value", with straight quotes and plain spaces. '
            "A path with backslashes goes in 'single quotes'."
        )
        raise TabwardenError(inert(f"{name} is not valid TOML: {error}. {advice}")) from None
    if is_too_deep(data):
        raise too_deep
    return TomlFile(name, text, data)


def read_toml(path: Path) -> TomlFile:
    """A missing file is empty."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise TabwardenError(f"{path} cannot be read: {error.strerror}. Correct it, or remove it.") from None
    return parse_toml(content, str(path))


def header_lines(text: str, name: str) -> list[int]:
    """Where each [[name]] is."""
    header = re.compile(rf"\s*\[\[\s*{re.escape(name)}\s*\]\]")
    return [number for number, line in enumerate(text.split("\n"), 1) if header.match(line)]


def line_of(text: str, place: Place) -> int:
    """tomllib keeps no positions, so each part of the place is looked for after the one before."""
    lines, found = text.split("\n"), 0
    for depth, part in enumerate(place):
        if isinstance(part, str):
            key = re.compile(rf"""^\s*(?:\[+\s*)?(?:[\w"']+\.)*["']?{re.escape(part)}["']?\s*[=.\]]""")
            found = next((n for n in range(found, len(lines)) if key.match(lines[n])), found)
        elif depth == 1:
            headers = header_lines(text, str(place[0]))
            found = headers[part] - 1 if part < len(headers) else found
    return found + 1


def _string(text: str) -> str:
    quoted = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return "".join(c if inert(c) == c else f"\\U{ord(c):08x}" for c in quoted)


def toml_value(value: Any) -> str:
    """On one line, and with nothing in it that could drive a terminal. tomllib only reads."""
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_pair(key, item) for key, item in value.items())} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return _string(value) if isinstance(value, str) else json.dumps(value)


def toml_pair(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _string(key)} = {toml_value(value)}"
