"""The first run's three steps, each ticked off as it happens."""

from rich.text import Text

from tabwarden.session.events import OPERATOR
from tabwarden.session.state import SessionState
from tabwarden_console.ink import ink
from tabwarden_console.keymap import Keymap


def _step(number: int, title: str, advice: Text, done: str | None) -> Text:
    if done is not None:
        return ink(("✓ ", "good.strong"), f"{title}  ", (f"{done}\n\n", "good"), lines=True)
    return ink((f"{number} ", "key"), (f"{title}\n  ", "bold"), advice, "\n\n", lines=True)


def first_steps(state: SessionState, keymap: Keymap) -> Text:
    browser = state.link.browser if state.link and state.link.state == "connected" else None
    agent = next((agent for agent in state.agents if agent != OPERATOR), None)
    setup, by_hand = (
        ("tabwarden setup", "accent"),
        (f"{keymap.label('command_line')}browse example.org", "accent"),
    )
    return ink(
        ("Welcome to Tabwarden\n\n", "bold"),
        _step(1, "Load the extension", ink(setup, (" in another terminal says how.", "muted")), browser),
        _step(2, "Connect an agent", ink(setup, (" prints its MCP config too.", "muted")), agent),
        _step(3, "Go", ink(("Give it a task, or type ", "muted"), by_hand), None),
        lines=True,
    )
