"""Which key runs which command: the table's defaults, under the `[keys]` of config.toml."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from rich.text import Text
from textual.binding import Binding
from textual.keys import Keys, format_key, key_to_character

from tabwarden.errors import TabwardenError
from tabwarden.text import suggest
from tabwarden_console.commands import BY_NAME, COMMANDS, Command, Scope
from tabwarden_console.ink import clickable, ink

_MODIFIERS = ("alt", "ctrl", "shift", "super")
_NAMED_KEYS = {key.value for key in Keys if "+" not in key.value} | {"space"}
_ALWAYS_ACTIVE: set[Scope] = {"card", "steering", "pane", "live", "recording", "anywhere"}
_NEVER_TOGETHER: list[set[Scope]] = [{"recording", live} for live in ("live", "card", "steering")]
_SPELLED_OUT = {"enter", "tab", "space", "backspace", "delete"}


class Keymap:
    def __init__(self, rebound: Mapping[str, str | list[str]] | None = None) -> None:
        self._keys = {command.name: command.keys.split() for command in COMMANDS}
        for name, keys in (rebound or {}).items():
            if name not in BY_NAME:
                fix = suggest(name, BY_NAME, otherwise="Help lists their names, in a wide terminal.")
                raise TabwardenError(f"there is no command {name!r}. {fix}")
            self._keys[name] = [_key_name(key, name) for key in ([keys] if isinstance(keys, str) else keys)]
        self._reject_clashes()
        self._hints: dict[tuple[str, str | None, str], Text] = {}

    def _reject_clashes(self) -> None:
        for one, other in combinations(COMMANDS, 2):
            scopes = {one.scope, other.scope}
            meet = len(scopes) == 1 or (scopes & _ALWAYS_ACTIVE and scopes not in _NEVER_TOGETHER)
            if meet and (shared := set(self._keys[one.name]) & set(self._keys[other.name])):
                raise TabwardenError(
                    f"{_label(min(shared))!r} would run both {one.name} and {other.name}. "
                    "Give one of them another key, or [] for none."
                )

    def command_for(self, key: str, scopes: Iterable[str]) -> Command | None:
        active = set(scopes)
        return next((c for c in COMMANDS if c.scope in active and key in self._keys[c.name]), None)

    def keys(self, name: str) -> list[str]:
        return self._keys[name]

    def labels(self, name: str) -> list[str]:
        return [_label(key) for key in self._keys[name]]

    def label(self, name: str) -> str:
        """The key to name in a hint."""
        return next(iter(self.labels(name)), "(no key)")

    def hint(self, name: str, word: str | None = None, style: str = "key") -> Text:
        """Such as "a approve". A click on it does what the key does."""
        if (name, word, style) not in self._hints:
            text = ink((self.label(name), style), " ", word or BY_NAME[name].hint)
            self._hints[name, word, style] = clickable(text, name)
        return self._hints[name, word, style]


def _label(key: str) -> str:
    *modifiers, last = key.split("+")
    return "+".join([*modifiers, last if last in _SPELLED_OUT else format_key(last)])


def _key_name(written: str, command: str) -> str:
    """Textual's name for a key as a person writes it: "?", "Ctrl+K", "shift+a", "F2"."""
    prefix, _, last = written[:-1].rpartition("+")
    last += written[-1:]
    modifiers = sorted(prefix.lower().split("+")) if prefix else []
    if modifiers == ["shift"] and len(last) == 1 and last.isalpha():
        return last.upper()
    if modifiers or len(last) > 1:
        last = {"esc": "escape", "return": "enter"}.get(last.lower(), last.lower())
    if len(last) == 1 and last.isprintable():
        named = {",": "comma", " ": "space"}.get(last)
        last = named or next(iter(Binding.make_bindings([(last, "")]))).key
    if not set(modifiers) <= set(_MODIFIERS) or not (last in _NAMED_KEYS or key_to_character(last)):
        raise TabwardenError(
            f'{written!r}, given for {command}, is not a key. Write one like "y", "ctrl+y" or "f2", '
            'or several as a list: ["y", "f2"].'
        )
    return "+".join([*modifiers, last])
