"""The secrets in a tool's input: what may be shown of it, and what is really sent."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from tabwarden.calls.call import ToolContext
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import MASK
from tabwarden.tools.act.placeholders import check_site, look_up

_SECRET_NAME = re.compile(
    r"\b(pass ?(word|wd|code|phrase)|pwd|pin$|(card|cc) ?(number|num|no)|cv[vc]|t?otp|secret$|api ?key"
    r"|(one ?time|security|verification|pin) ?code)\b"
)


@dataclass(frozen=True)
class Input:
    shown: dict[str, Any]
    sent: dict[str, Any]
    secrets: list[str]


def _rewrite(value: Any, change: Callable[[Any, str], Any], name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _rewrite(inner, change, key) for key, inner in value.items()}
    return (
        [_rewrite(item, change, name) for item in value] if isinstance(value, list) else change(value, name)
    )


def secret_properties(schema: dict[str, Any] | None) -> list[str]:
    properties = (schema or {}).get("properties")
    parts = properties.items() if isinstance(properties, dict) else ()
    described = ((name, part) for name, part in parts if isinstance(part, dict))
    return [name for name, part in described if part.get("format") == "password" or part.get("writeOnly")]


def _mask_secrets(given: dict[str, Any], fields: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The input as it may be shown, and the values that were taken out of it."""
    secrets = []

    def mask(value: Any, name: str) -> Any:
        words = re.sub(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", " ", name).lower()
        is_secret = name in fields or _SECRET_NAME.search(words)
        if not is_secret or value in (None, "", True, False) or PLACEHOLDER.fullmatch(str(value)):
            return value
        secrets.append(str(value))
        return MASK

    return _rewrite(given, mask), secrets


async def prepare_input(
    call: ToolContext, given: dict[str, Any], fields: Collection[str], address: str
) -> Input:
    shown, secrets = _mask_secrets(given, fields)
    call.arguments |= {"input": shown} if given else {}
    texts: list[Any] = []
    _rewrite(given, lambda value, _: texts.append(value))
    stored: dict[str, str] = {}
    for text in (text for text in texts if isinstance(text, str) and PLACEHOLDER.search(text)):
        check_site(call, text, address)
        stored |= {
            name: call.agent.secrets.get(name) or await look_up(name) for name in PLACEHOLDER.findall(text)
        }

    def fill(value: Any, _: str) -> Any:
        return PLACEHOLDER.sub(lambda match: stored[match[1]], value) if isinstance(value, str) else value

    secrets += stored.values()
    for secret in secrets:
        call.hub.desk.vault.keep(secret, call.ticket.tab_id or 0)
    return Input(shown, _rewrite(given, fill), secrets)
