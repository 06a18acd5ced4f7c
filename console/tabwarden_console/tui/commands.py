"""The one table of commands, and which key runs which. The footer, help and the palette all come from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from rich.text import Text
from textual.binding import Binding
from textual.keys import Keys, format_key, key_to_character

from tabwarden.errors import TabwardenError
from tabwarden.text import suggest
from tabwarden_console.tui.render.text import clickable, styled

Scope = Literal[
    "card", "steering", "tabs", "inventory", "diff", "tools", "log", "view", "timeline", "replay", "pane",
    "receipt", "live", "recording", "anywhere",
]  # fmt: skip
SCOPE_TITLES: dict[Scope, str] = {
    "card": "While a card waits",
    "steering": "During a replay",
    "tabs": "In Tabs",
    "inventory": "In Inventory",
    "diff": "In Diff",
    "tools": "In Tools",
    "log": "In Log",
    "view": "In View",
    "timeline": "In Timeline",
    "replay": "In Replay",
    "receipt": "In Receipt",
    "pane": "In every pane",
    "live": "In the live session",
    "recording": "In a recording",
    "anywhere": "Anywhere",
}


@dataclass(frozen=True)
class KeyCommand:
    """The first part of the screen that has a method `do_<name>`, and `can` run it, does."""

    name: str
    scope: Scope
    keys: str
    """Textual's names for them, separated by spaces."""
    help: str
    hint: str = ""
    """Its word in the footer or on the card. With none, it appears only in help and the palette."""
    guarded: bool = False
    """It decides something, so a key that may have been meant for something else must not run it."""
    gives_way: bool = False
    """A config file may be older than the command, so it loses a key that the file gives to another."""


COMMANDS = (
    KeyCommand("approve", "card", "a", "Approve the call, or accept the dialog", "approve", guarded=True),
    KeyCommand(
        "approve_all",
        "card",
        "f",
        "Approve, and the same for the plan's other rows",
        "all rows",
        guarded=True,
        gives_way=True,
    ),
    KeyCommand("deny", "card", "d", "Deny the call, or dismiss the dialog", "deny", guarded=True),
    KeyCommand(
        "deny_with_note", "card", "n", "Deny, with a note to the agent", "deny with a note", guarded=True
    ),
    KeyCommand(
        "dismiss_rest", "card", "D", "Dismiss the dialog and all that follow it", "dismiss all", guarded=True
    ),
    KeyCommand("edit", "card", "e", "Correct a value, or type an answer, then approve", "edit", guarded=True),
    KeyCommand("edit_arguments", "card", "E", "Edit all the arguments as JSON, then approve", guarded=True),
    KeyCommand(
        "always_allow", "card", "g", "Approve, and always allow the like…", "always allow…", guarded=True
    ),
    KeyCommand("run_on", "card", "r", "Approve, and run on to the next mutation", "run on", guarded=True),
    KeyCommand("show_target", "card", "o", "Show the card's element in the browser", "show in browser"),
    KeyCommand("read_card", "card", "v", "View the whole card, with its arguments", "view all"),
    KeyCommand("next_card", "card", "greater_than_sign", "Go to the next waiting card", "next"),
    KeyCommand("previous_card", "card", "less_than_sign", "Go to the previous waiting card"),
    KeyCommand("replay_point", "steering", "p", "Point the lost step at another element", "point at…"),
    KeyCommand(
        "replay_step", "steering", "full_stop", "Run one step; when stuck, try again or accept", "step"
    ),
    KeyCommand("replay_run", "steering", "c", "Run on, or hold", "run on"),
    KeyCommand("replay_skip", "steering", "N", "Skip the step", "skip"),
    KeyCommand("replay_stop", "steering", "Q", "Stop the replay", "stop"),
    KeyCommand("open_tab", "tabs", "enter", "Open the tab in the console, or fold the window", "open"),
    KeyCommand("share_tab", "tabs", "s", "Share the tab with an agent, or take it back", "share"),
    KeyCommand("close_tab", "tabs", "x", "Close the tab in the browser", "close"),
    KeyCommand("element_actions", "inventory", "enter", "Act on the element", "act"),
    KeyCommand("element_record", "inventory", "i", "Inspect the element's full record", "inspect"),
    KeyCommand("open_change", "diff", "enter", "Fold the group, or view the whole change", "fold / open"),
    KeyCommand("call_tool", "tools", "enter", "Call the page's tool, from a form", "call"),
    KeyCommand("inspect_tool", "tools", "i", "Inspect the tool's declaration", "inspect"),
    KeyCommand("open_entry", "log", "enter", "View the whole entry", "details"),
    KeyCommand("magnify", "view", "enter", "Switch between the whole page and the target", "magnify"),
    KeyCommand("retake", "view", "R", "Take the picture again", "retake"),
    KeyCommand("open_step", "timeline", "enter", "View the step's card, decision and reply", "details"),
    KeyCommand("hide_reads", "timeline", "H", "Hide the steps that only read, or show them", gives_way=True),
    KeyCommand("open_receipt", "receipt", "enter", "View the whole write", "details"),
    KeyCommand("mark", "timeline", "V", "Begin a range of steps here, or drop the range", "mark"),
    KeyCommand("save_flow", "timeline", "w", "Save the range, or all steps, as a flow", "save flow"),
    KeyCommand("compare", "replay", "enter", "View the recorded and the live effect in full", "compare"),
    KeyCommand("down", "pane", "down j", "Move down"),
    KeyCommand("up", "pane", "up k", "Move up"),
    KeyCommand("page_down", "pane", "pagedown ctrl+d", "Move down a page"),
    KeyCommand("page_up", "pane", "pageup ctrl+u", "Move up a page"),
    KeyCommand("top", "pane", "home", "Move to the first row"),
    KeyCommand("bottom", "pane", "G", "Move to the last row"),
    KeyCommand("next_view", "pane", "right_square_bracket right l", "Switch to the pane's next view", "view"),
    KeyCommand("previous_view", "pane", "left_square_bracket left h", "Switch to the pane's previous view"),
    KeyCommand("filter", "pane", "slash", "Filter the pane as you type", "filter"),
    KeyCommand("copy", "pane", "y", "Copy a ref, selector, URL, diff or reply", "copy"),
    KeyCommand("show_in_browser", "pane", "O", "Show the selected tab or element in the browser"),
    KeyCommand("play", "recording", "space", "Play the steps, or stop", "play"),
    KeyCommand("faster", "recording", "plus equals_sign", "Play faster", "faster"),
    KeyCommand("slower", "recording", "minus", "Play slower", "slower"),
    KeyCommand("command_line", "anywhere", "colon", "Type a command, such as: browse example.org", "command"),
    KeyCommand(
        "go_live", "anywhere", "end", "Return to live, or go to a recording's end, and follow", "live"
    ),
    KeyCommand("back", "anywhere", "escape", "Clear the filter, leave the zoom, or return to live"),
    KeyCommand("pause", "live", "space", "Pause all agents and take over, or resume", "pause"),
    KeyCommand("end_plan", "live", "X", "End the plan", "end plan", gives_way=True),
    KeyCommand("tell", "live", "M", "Say something to the agent, for its next reply", gives_way=True),
    KeyCommand("routines", "live", "u", "Pick a routine, and run it", gives_way=True),
    KeyCommand("teach", "live", "ctrl+t", "Teach a routine in the browser, or finish that", gives_way=True),
    KeyCommand("mode", "live", "m", "Choose the mode", "mode"),
    KeyCommand("permissions", "anywhere", "P", "List the grants and rules, or revoke a grant", "grants"),
    KeyCommand("agents", "live", "A", "Share or take back the tab, or cut an agent off", "agents"),
    KeyCommand(
        "next_step", "anywhere", "J", "Go to the next step, or the next that the timeline's filter finds"
    ),
    KeyCommand("previous_step", "anywhere", "K", "Go to the previous step"),
    KeyCommand("read_step", "anywhere", "I", "View the past step's card, decision and reply"),
    KeyCommand("jump", "anywhere", "number_sign", "Jump to a step, by its number or its time"),
    KeyCommand("sessions", "anywhere", "S", "Choose a session to look back through or replay", "sessions"),
    KeyCommand("replay", "anywhere", "ctrl+r", "Replay the session on show, or the marked range"),
    KeyCommand("next_pane", "anywhere", "tab", "Go to the next pane"),
    KeyCommand("previous_pane", "anywhere", "shift+tab", "Go to the previous pane"),
    KeyCommand("tabs", "anywhere", "1", "Go to Tabs"),
    KeyCommand("inventory", "anywhere", "2", "Go to Inventory"),
    KeyCommand("result", "anywhere", "3", "Go to Diff; again for Tools, Reply, Log and View"),
    KeyCommand("timeline", "anywhere", "4", "Go to Timeline; again for Replay and Receipt"),
    KeyCommand("receipt", "anywhere", "C", "Go to Receipt", gives_way=True),
    KeyCommand("tools", "anywhere", "t", "Go to Tools"),
    KeyCommand("theme", "anywhere", "T", "Choose the theme"),
    KeyCommand("help", "anywhere", "question_mark f1", "List the keys and commands", "help"),
    KeyCommand("palette", "anywhere", "ctrl+p", "Search all commands", "palette"),
    KeyCommand("zoom", "anywhere", "z", "Zoom the pane, or show all panes again", "zoom"),
    KeyCommand("quit", "anywhere", "ctrl+q ctrl+c", "Quit", "quit"),
)
BY_NAME = {command.name: command for command in COMMANDS}


_MODIFIERS = ("alt", "ctrl", "shift", "super")
_NAMED_KEYS = {key.value for key in Keys if "+" not in key.value} | {"space"}
_ALWAYS_ACTIVE: set[Scope] = {"card", "steering", "pane", "live", "recording", "anywhere"}
_NEVER_TOGETHER: list[set[Scope]] = [{"recording", live} for live in ("live", "card", "steering")]
_SPELLED_OUT = {"enter", "tab", "space", "backspace", "delete"}


class Keymap:
    """Which key runs which command: the table's defaults, under the `[keys]` of config.toml."""

    def __init__(self, rebound: Mapping[str, str | list[str]] | None = None) -> None:
        self._keys = {command.name: command.keys.split() for command in COMMANDS}
        for name, keys in (rebound or {}).items():
            if name not in BY_NAME:
                fix = suggest(name, BY_NAME, otherwise="Help lists their names, in a wide terminal.")
                raise TabwardenError(f"there is no command {name!r}. {fix}")
            self._keys[name] = [_key_name(key, name) for key in ([keys] if isinstance(keys, str) else keys)]
        taken = {key for name in rebound or () for key in self._keys[name]}
        for command in COMMANDS:
            if command.gives_way and command.name not in (rebound or ()):
                self._keys[command.name] = [key for key in self._keys[command.name] if key not in taken]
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

    def command_for(self, key: str, scopes: Iterable[str]) -> KeyCommand | None:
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
            text = styled((self.label(name), style), " ", word or BY_NAME[name].hint)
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
