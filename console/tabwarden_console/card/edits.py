"""Turns the operator's edit of a card into the arguments to change."""

import json
from typing import Any

from tabwarden.errors import TabwardenError
from tabwarden.policy.cards import Card
from tabwarden.text import MASK
from tabwarden_console.ink import ink

_MAIN_ARGUMENTS = ("text", "value", "url", "query", "key")


def main_argument(card: Card) -> str | None:
    """The one argument that an edit is usually about, if a single line can hold it unharmed."""
    for name in _MAIN_ARGUMENTS:
        value = card.arguments.get(name)
        if isinstance(value, str):
            return name if ink(value).plain == value else None
    return None


def changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Only what differs; None drops an argument. A secret that was left alone stays as the agent sent it."""
    changed = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
    for name, value in changed.items():
        if MASK in json.dumps(value, ensure_ascii=False):
            raise TabwardenError(
                f"{name} still holds {MASK}, which stands for a secret and would be sent as dots. "
                f"Type the real value, or leave {name} as it was."
            )
    return changed
