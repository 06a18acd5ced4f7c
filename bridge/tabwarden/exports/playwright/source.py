"""Outside text as Python source. Whatever it holds, it stays inside a string."""

import math
import re

from tabwarden.policy.sites import origin_of
from tabwarden.replay.likeness import ANY, loose, without_origin
from tabwarden.secrets.store import variable_for
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK, fold

_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")


def literal(value: object) -> str:
    if isinstance(value, str):
        if '"' in value:
            return repr(value)
        return f'"{repr(value)[1:-1]}"'
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, float):
        return repr(int(value) if value.is_integer() else value) if math.isfinite(value) else "0"
    return repr(value) if isinstance(value, int) else "None"


def with_secrets(value: object) -> str:
    """Like `literal`, with each placeholder read from the environment."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {with_secrets(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(with_secrets, value))}]"
    if not isinstance(value, str) or not PLACEHOLDER.search(value):
        return literal(value)
    parts = enumerate(PLACEHOLDER.split(value))
    return " + ".join(secret(part) if place % 2 else literal(part) for place, part in parts if part)


def secret(name: str) -> str:
    return f"os.environ[{literal(variable_for(name))}]"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _pattern(expression: str) -> str:
    is_raw = expression.isprintable() and '"' not in expression and "\\" in expression
    return f're.compile(r"{expression}")' if is_raw else f"re.compile({literal(expression)})"


def text_pattern(text: str) -> str:
    """Numbers may differ from one run to the next."""
    if not re.search(r"\d", text):
        return literal(text)
    return _pattern(re.sub(r"\S*\d\S*", r"\\S+", _escaped(text)).replace(" ", r"\s+"))


def address(url: str, base: str) -> str:
    path = without_origin(url)
    return with_secrets(path if origin_of(url) == base and not path.startswith("//") else url)


def address_pattern(url: str, base: str) -> str:
    """Ids and the query may differ from one run to the next."""
    path = re.split(r"[?#]", without_origin(url))[0]
    parts = ["[^/]+" if ANY in loose(part) else _escaped(part) for part in path.split("/")]
    if "[^/]+" in parts or re.search(r"[?#]", url) or MASK in url:
        return _pattern("/".join(parts) + "($|[?#])")
    return address(url, base)


def identifier(title: str) -> str:
    words = "_".join(re.findall(r"[a-z0-9]+", fold(title)))[:60]
    return (words if words[:1].isalpha() else f"session_{words}").strip("_")
