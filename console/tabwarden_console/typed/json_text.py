"""Arguments as JSON that a person reads and edits."""

import json
from typing import Any, NoReturn

from tabwarden.errors import TabwardenError
from tabwarden.json_values import TOO_DEEP
from tabwarden.text import inert


def pretty_json(value: object) -> str:
    """Unsafe characters become JSON's own escapes, so the text is inert and still means the same."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in set(text) if inert(c) != c})


def _reject(constant: str) -> NoReturn:
    raise TabwardenError(f"{constant} is not JSON. Write a number, or put it in quotes.")


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text, parse_constant=_reject)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise TabwardenError(
            f"That is not JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise TabwardenError(f"That is too deep: {TOO_DEEP}.") from None
    except UnicodeError:
        raise TabwardenError("That holds half of a surrogate pair. Type the character itself.") from None
    except ValueError:
        raise TabwardenError("That holds a number that is too large. Put it in quotes.") from None
    return value


def parse_json_object(text: str) -> dict[str, Any]:
    value = parse_json(text)
    if not isinstance(value, dict):
        raise TabwardenError('The arguments must be one object, such as {"text": "hello"}.')
    return value
