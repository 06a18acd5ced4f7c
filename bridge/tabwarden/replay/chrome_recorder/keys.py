"""The names of keys in a Recorder file: those of KeyboardEvent.key, and Puppeteer's codes."""

import re
from typing import Any

from tabwarden.errors import Refused
from tabwarden.text import quote
from tabwarden.tools.act.arguments import Modifier
from tabwarden.tools.act.driver import MODIFIER_BITS, Stroke, bits_of, parse_key

MODIFIERS: dict[str, Modifier] = {"Alt": "alt", "Control": "ctrl", "Meta": "meta", "Shift": "shift"}
_CODE = re.compile(r"Key([A-Z])|(?:Digit|Numpad)(\d|Enter)|(Alt|Control|Meta|Shift)(?:Left|Right)")
_SILENT = frozenset({
    "AltGraph", "CapsLock", "Clear", "Dead", "NumLock", "Pause", "PrintScreen", "Process", "ScrollLock",
    "Unidentified",
})  # fmt: skip
"""Chrome records these too. They type nothing."""


def key_name(text: str) -> str:
    if code := _CODE.fullmatch(text):
        return code[1].lower() if code[1] else code[2] or code[3]
    if text in _SILENT or (len(text) == 1 and text.isprintable()):
        return text
    try:
        stroke = parse_key(text)
    except Refused:
        stroke = None
    if stroke is None or stroke.modifiers:
        raise ValueError(f'{quote(text)} is no key. Give one key a step, such as "Enter", "Shift" or "a"')
    return stroke.key


def stroke_of(key: str, modifiers: list[str]) -> Stroke:
    if key in _SILENT:
        return Stroke(key=key, code=key, modifiers=bits_of(modifiers))
    return parse_key(key, modifiers)


def keys_pressed(arguments: dict[str, Any]) -> list[str]:
    """The modifiers and then the key that an `act` presses. Empty if the key is masked."""
    try:
        stroke = parse_key(str(arguments.get("key")), arguments.get("modifiers", ()))
    except Refused:
        return []
    return [*(key for key, name in MODIFIERS.items() if stroke.modifiers & MODIFIER_BITS[name]), stroke.key]
