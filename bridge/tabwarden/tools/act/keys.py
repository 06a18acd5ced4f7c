"""From key names such as "ctrl+a" to the keystrokes that Chrome wants."""

import difflib
import re
from collections.abc import Iterable

from pydantic import Field

from tabwarden.calls.leniency import plain
from tabwarden.errors import Refused
from tabwarden.model import Model
from tabwarden.text import quote
from tabwarden.tools.act.arguments import modifier_name

MODIFIER_BITS = {"alt": 1, "ctrl": 2, "meta": 4, "shift": 8}
_SHIFT = MODIFIER_BITS["shift"]
_SHORTCUT = MODIFIER_BITS["ctrl"] | MODIFIER_BITS["meta"]
_JOINT = re.compile(r"(?<=\w) *\+ *(?=.)")

_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Escape": 27, "PageUp": 33,
    "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
    "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93, **{f"F{n}": 111 + n for n in range(1, 13)},
}  # fmt: skip
_BY_WORD = {name.lower(): name for name in _NAMED} | {
    "return": "Enter", "esc": "Escape", "del": "Delete", "space": " ", "spacebar": " ", "plus": "+",
    "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight", "ctrl": "Control",
    "pgup": "PageUp", "pgdn": "PageDown", "ins": "Insert", "cmd": "Meta", "uparrow": "ArrowUp",
    "downarrow": "ArrowDown", "leftarrow": "ArrowLeft", "rightarrow": "ArrowRight",
}  # fmt: skip

# A US keyboard: each key's code, key code, and its characters without and with shift.
_LAYOUT = [
    *((f"Key{c}", ord(c), c.lower() + c) for c in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    *((f"Digit{digit}", 48 + digit, f"{digit}{symbol}") for digit, symbol in enumerate(")!@#$%^&*(")),
    ("Space", 32, "  "), ("Semicolon", 186, ";:"), ("Equal", 187, "=+"), ("Comma", 188, ",<"),
    ("Minus", 189, "-_"), ("Period", 190, ".>"), ("Slash", 191, "/?"), ("Backquote", 192, "`~"),
    ("BracketLeft", 219, "[{"), ("Backslash", 220, "\\|"), ("BracketRight", 221, "]}"), ("Quote", 222, "'\""),
]  # fmt: skip
_KEYS = {character: key for key in _LAYOUT for character in key[2]}
_BY_CODE = {code.lower(): characters[0] for code, _, characters in _LAYOUT}
_EDITING = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "y": "redo"}


class Stroke(Model):
    key: str
    code: str = ""
    key_code: int = 0
    modifiers: int = 0
    text: str = ""
    commands: list[str] = Field(default_factory=list)
    """On macOS, editing shortcuts are the system's, so Chrome must be told what they mean."""

    @property
    def is_shortcut(self) -> bool:
        return bool(self.modifiers & _SHORTCUT)

    @property
    def uses_clipboard(self) -> bool:
        is_classic = self.key in ("Insert", "Delete") and self.modifiers & _SHIFT
        return bool(is_classic) or not {"copy", "cut", "paste"}.isdisjoint(self.commands)


def bits_of(modifiers: Iterable[str]) -> int:
    return sum({MODIFIER_BITS[modifier] for modifier in modifiers})


def stroke_for(key: str, modifiers: int = 0) -> Stroke:
    """`key` is one character, or a name as in KeyboardEvent.key."""
    if key in _NAMED:
        text = "\r" if key == "Enter" and not modifiers & ~_SHIFT else ""
        return Stroke(key=key, code=key, key_code=_NAMED[key], modifiers=modifiers, text=text)
    code, key_code, characters = _KEYS.get(key, ("", 0, key * 2))
    unshifted, shifted = characters[0], characters[1]
    if modifiers & _SHORTCUT and key.isalpha():
        key = unshifted
    if key != unshifted or modifiers & _SHIFT:
        key, modifiers = shifted, modifiers | _SHIFT
    text = "" if modifiers & ~_SHIFT else key
    stroke = Stroke(key=key, code=code, key_code=key_code, modifiers=modifiers, text=text)
    if stroke.is_shortcut and unshifted in _EDITING:
        stroke.commands = ["redo" if key == "Z" else _EDITING[unshifted]]
    return stroke


def parse_key(text: str, modifiers: Iterable[str] = ()) -> Stroke:
    *prefixes, key = _JOINT.split(text.strip() or text)
    held = [*modifiers, *map(modifier_name, prefixes)]
    key = {"\n": "Enter", "\r": "Enter", "\t": "Tab"}.get(key, key)
    if not (len(key) == 1 and key.isprintable()):
        key = _BY_WORD.get(plain(key)) or _BY_CODE.get(plain(key), "")
    if not key or not set(held) <= MODIFIER_BITS.keys():
        close = difflib.get_close_matches(text.lower(), _BY_WORD, n=1)
        guess = f"Did you mean {quote(_BY_WORD[close[0]])}? " if close else ""
        advice = 'Give one key, such as "Enter", "ArrowDown" or "ctrl+a". For text, use action "type".'
        raise Refused("invalid", f"{quote(text)} is no key. {guess}{advice}")
    return stroke_for(key, bits_of(held))
