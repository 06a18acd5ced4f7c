"""JSON whose shape a page or an agent chose."""

import json
from typing import Any

MAX_DEPTH = 32
TOO_DEEP = f"an argument may be nested {MAX_DEPTH} levels deep at most"
LIGHT = 4000
"""The weight of schemas that can be examined without holding the bridge up."""


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nests = (item for item in level if isinstance(item, dict | list))
        level = [inner for nest in nests for inner in (nest.values() if isinstance(nest, dict) else nest)]
    return any(isinstance(item, dict | list) for item in level)


def weight(text: str) -> int:
    """About how many values some JSON holds."""
    return sum(map(text.count, ",{["))


def parse_json(text: str) -> Any:
    """Gives only what can be recorded. Raises JSONDecodeError, or a plain ValueError if it nests too deep."""
    try:
        # Python's own limit on an integer's digits is a ValueError too.
        value = json.loads(text, parse_int=lambda digits: float(digits) if digits[20:] else int(digits))
    except RecursionError:
        raise ValueError("too deep") from None
    if is_too_deep(value):
        raise ValueError("too deep")
    # Half of a surrogate pair is no valid UTF-8, and NaN is no valid JSON.
    return json.loads(to_text(value).encode(errors="replace"), parse_constant=lambda _: None)


def to_text(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=None if indent else (",", ":"))
