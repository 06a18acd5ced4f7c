"""What each mode does with each class of call, where no rule or grant has spoken."""

from collections.abc import Iterable
from typing import Literal, get_args

Mode = Literal["step", "ask", "writes", "auto", "read-only"]
MODES: tuple[Mode, ...] = get_args(Mode)

CallClass = Literal["free", "read", "visit", "input", "commit", "write"]
"""From harmless to consequential. `free` calls never touch a page. A `write` is a page's own request."""

Permit = Literal["allow", "ask", "deny"]

_ORDER: tuple[CallClass, ...] = get_args(CallClass)
# `step` and `ask` have already asked about the action that makes a page write.
_TABLE: dict[CallClass, dict[Mode, Permit]] = {
    "read":   {"step": "ask",   "ask": "allow", "writes": "allow", "auto": "allow", "read-only": "allow"},
    "visit":  {"step": "ask",   "ask": "ask",   "writes": "ask",   "auto": "allow", "read-only": "ask"},
    "input":  {"step": "ask",   "ask": "ask",   "writes": "allow", "auto": "allow", "read-only": "deny"},
    "commit": {"step": "ask",   "ask": "ask",   "writes": "ask",   "auto": "allow", "read-only": "deny"},
    "write":  {"step": "allow", "ask": "allow", "writes": "ask",   "auto": "allow", "read-only": "deny"},
}  # fmt: skip


def permit_in(mode: Mode, call_class: CallClass) -> Permit:
    return "allow" if call_class == "free" else _TABLE[call_class][mode]


def agent_may_answer(mode: Mode, dialog_type: str) -> bool:
    """An alert offers no choice. Any other dialog is the operator's, except in `auto`."""
    return mode == "auto" or dialog_type == "alert"


def gravest(classes: Iterable[CallClass]) -> CallClass:
    return max(classes, key=_ORDER.index)
