"""Writes values as TOML. The standard library only reads it."""

import json
import re
from typing import Any

from tabwarden.text import inert


def _string(text: str) -> str:
    quoted = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return "".join(c if inert(c) == c else f"\\U{ord(c):08x}" for c in quoted)


def toml_value(value: Any) -> str:
    """On one line, and with nothing in it that could drive a terminal."""
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_pair(key, item) for key, item in value.items())} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return _string(value) if isinstance(value, str) else json.dumps(value)


def toml_pair(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _string(key)} = {toml_value(value)}"
