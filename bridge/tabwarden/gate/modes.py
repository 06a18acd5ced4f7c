"""Which calls wait for the operator in each mode."""

from typing import Literal, get_args

Mode = Literal["step", "ask", "auto"]
MODES: tuple[Mode, ...] = get_args(Mode)

CallClass = Literal["free", "read", "visit", "input", "commit"]
"""From harmless to consequential. `free` calls never touch a page."""

_ORDER: tuple[CallClass, ...] = get_args(CallClass)
_ASKS: dict[Mode, frozenset[CallClass]] = {
    "step": frozenset({"read", "visit", "input", "commit"}),
    "ask": frozenset({"visit", "input", "commit"}),
    "auto": frozenset(),
}


def must_ask(mode: Mode, call_class: CallClass, *, allowed_before: bool = False) -> bool:
    """`allowed_before` marks a visit that the operator has already agreed to: `ask` asks only once."""
    return call_class in _ASKS[mode] and not (allowed_before and call_class == "visit" and mode != "step")


def agent_may_answer(mode: Mode, dialog_type: str) -> bool:
    """An alert offers no choice. Any other dialog is the operator's, except in `auto`."""
    return mode == "auto" or dialog_type == "alert"


def gravest(classes: list[CallClass]) -> CallClass:
    return max(classes, key=_ORDER.index)
