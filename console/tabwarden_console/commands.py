"""The one table of commands. Keys, the footer, help and the palette all come from it."""

from dataclasses import dataclass
from typing import Literal

Scope = Literal[
    "card", "steering", "tabs", "inventory", "diff", "tools", "log", "view", "timeline", "replay", "pane",
    "live", "recording", "anywhere",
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
    "pane": "In every pane",
    "live": "In the live session",
    "recording": "In a recording",
    "anywhere": "Anywhere",
}


@dataclass(frozen=True)
class Command:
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


COMMANDS = (
    Command("approve", "card", "a", "Approve the call, or accept the dialog", "approve", guarded=True),
    Command("deny", "card", "d", "Deny the call, or dismiss the dialog", "deny", guarded=True),
    Command(
        "deny_with_note", "card", "n", "Deny, with a note to the agent", "deny with a note", guarded=True
    ),
    Command(
        "dismiss_rest", "card", "D", "Dismiss the dialog and all that follow it", "dismiss all", guarded=True
    ),
    Command("edit", "card", "e", "Edit the text, or type an answer, then approve", "edit", guarded=True),
    Command("edit_arguments", "card", "E", "Edit all the arguments as JSON, then approve", guarded=True),
    Command(
        "always_allow", "card", "g", "Approve, and always allow the like…", "always allow…", guarded=True
    ),
    Command("run_on", "card", "r", "Approve, and run on to the next mutation", "run on", guarded=True),
    Command("show_target", "card", "o", "Show the card's element in the browser", "show in browser"),
    Command("read_card", "card", "v", "View the whole card, with its arguments", "view all"),
    Command("next_card", "card", "greater_than_sign", "Go to the next waiting card", "next"),
    Command("previous_card", "card", "less_than_sign", "Go to the previous waiting card"),
    Command("replay_point", "steering", "p", "Point the lost step at another element", "point at…"),
    Command("replay_step", "steering", "full_stop", "Run one step; when stuck, try again or accept", "step"),
    Command("replay_run", "steering", "c", "Run on, or hold", "run on"),
    Command("replay_skip", "steering", "N", "Skip the step", "skip"),
    Command("replay_stop", "steering", "Q", "Stop the replay", "stop"),
    Command("open_tab", "tabs", "enter", "Open the tab in the console, or fold the window", "open"),
    Command("share_tab", "tabs", "s", "Share the tab with an agent, or take it back", "share"),
    Command("close_tab", "tabs", "x", "Close the tab in the browser", "close"),
    Command("element_actions", "inventory", "enter", "Act on the element", "act"),
    Command("element_record", "inventory", "i", "Inspect the element's full record", "inspect"),
    Command("open_change", "diff", "enter", "Fold the group, or view the whole change", "fold / open"),
    Command("call_tool", "tools", "enter", "Call the page's tool, from a form", "call"),
    Command("inspect_tool", "tools", "i", "Inspect the tool's declaration", "inspect"),
    Command("open_entry", "log", "enter", "View the whole entry", "details"),
    Command("magnify", "view", "enter", "Switch between the whole page and the target", "magnify"),
    Command("retake", "view", "R", "Take the picture again", "retake"),
    Command("open_step", "timeline", "enter", "View the step's card, decision and reply", "details"),
    Command("mark", "timeline", "V", "Begin a range of steps here, or drop the range", "mark"),
    Command("save_flow", "timeline", "w", "Save the range, or all steps, as a flow", "save flow"),
    Command("compare", "replay", "enter", "View the recorded and the live effect in full", "compare"),
    Command("down", "pane", "down j", "Move down"),
    Command("up", "pane", "up k", "Move up"),
    Command("page_down", "pane", "pagedown ctrl+d", "Move down a page"),
    Command("page_up", "pane", "pageup ctrl+u", "Move up a page"),
    Command("top", "pane", "home", "Move to the first row"),
    Command("bottom", "pane", "G", "Move to the last row"),
    Command("next_view", "pane", "right_square_bracket right l", "Switch to the pane's next view", "view"),
    Command("previous_view", "pane", "left_square_bracket left h", "Switch to the pane's previous view"),
    Command("filter", "pane", "slash", "Filter the pane as you type", "filter"),
    Command("copy", "pane", "y", "Copy a ref, selector, URL, diff or reply", "copy"),
    Command("show_in_browser", "pane", "O", "Show the selected tab or element in the browser"),
    Command("play", "recording", "space", "Play the steps, or stop", "play"),
    Command("faster", "recording", "plus equals_sign", "Play faster", "faster"),
    Command("slower", "recording", "minus", "Play slower", "slower"),
    Command("command_line", "anywhere", "colon", "Type a command, such as: browse example.org", "command"),
    Command("go_live", "anywhere", "end", "Return to live, or go to a recording's end, and follow", "live"),
    Command("back", "anywhere", "escape", "Clear the filter, leave the zoom, or return to live"),
    Command("pause", "live", "space", "Pause all agents and take over, or resume", "pause"),
    Command("mode", "live", "m", "Choose the mode", "mode"),
    Command("permissions", "anywhere", "P", "List the grants and rules, or revoke a grant", "grants"),
    Command("agents", "live", "A", "Share or take back the tab, or cut an agent off", "agents"),
    Command(
        "next_step", "anywhere", "J", "Go to the next step, or the next that the timeline's filter finds"
    ),
    Command("previous_step", "anywhere", "K", "Go to the previous step"),
    Command("read_step", "anywhere", "I", "View the past step's card, decision and reply"),
    Command("jump", "anywhere", "number_sign", "Jump to a step, by its number or its time"),
    Command("sessions", "anywhere", "S", "Choose a session to look back through or replay", "sessions"),
    Command("replay", "anywhere", "ctrl+r", "Replay the session on show, or the marked range"),
    Command("next_pane", "anywhere", "tab", "Go to the next pane"),
    Command("previous_pane", "anywhere", "shift+tab", "Go to the previous pane"),
    Command("tabs", "anywhere", "1", "Go to Tabs"),
    Command("inventory", "anywhere", "2", "Go to Inventory"),
    Command("result", "anywhere", "3", "Go to Diff; again for Tools, Reply, Log and View"),
    Command("timeline", "anywhere", "4", "Go to Timeline; again for Replay"),
    Command("tools", "anywhere", "t", "Go to Tools"),
    Command("theme", "anywhere", "T", "Choose the theme"),
    Command("help", "anywhere", "question_mark f1", "List the keys and commands", "help"),
    Command("palette", "anywhere", "ctrl+p", "Search all commands", "palette"),
    Command("zoom", "anywhere", "z", "Zoom the pane, or show all panes again", "zoom"),
    Command("quit", "anywhere", "ctrl+q ctrl+c", "Quit", "quit"),
)
BY_NAME = {command.name: command for command in COMMANDS}
