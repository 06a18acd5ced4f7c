"""What every part of the screen shares."""

import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from textual.app import App

from tabwarden.console_models import ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.policy.cards import Card
from tabwarden_console.tui.commands import Keymap
from tabwarden_console.tui.key_guard import KeyGuard
from tabwarden_console.tui.preferences import Preferences
from tabwarden_console.tui.sources import OperatorControls, Source, SourceStatus
from tabwarden_console.tui.view_state import ViewState


@dataclass
class ScreenContext:
    app: App[None]
    source: Source
    controls: OperatorControls | None
    keymap: Keymap
    preferences: Preferences
    home: Home
    view: ViewState
    live: "ScreenContext | None" = None
    """The live session behind a recording that was opened from it."""
    guard: KeyGuard = field(default_factory=KeyGuard)
    now: Callable[[], float] = time.time
    tools: list[ToolInfo] = field(default_factory=list)
    message: tuple[str, str] | None = None
    """A remark for the foot of the screen, and its style."""
    redraw: Callable[[], None] = field(init=False)
    run: Callable[[str], Awaitable[None]] = field(init=False)
    """Runs a command by name. The main screen supplies this and the two around it."""
    prompt: Callable[[str], None] = field(init=False)
    """Opens the command line with a beginning already typed."""

    @property
    def can_act(self) -> bool:
        return self.controls is not None and self.view.link is SourceStatus.UP

    @property
    def waiting(self) -> list[Card]:
        """The live session's cards, also while a recording is on show."""
        return (self.live or self).view.cards

    def say(self, text: str, style: str = "good") -> None:
        self.message = text, style
        self.redraw()

    def start(self, purpose: str, work: Callable[[], Coroutine[None, None, Any]]) -> None:
        """Work in the background, in place of any that is still going for the same purpose."""
        self.app.run_worker(work, group=f"{id(self)} {purpose}", exclusive=True)

    def stop_work(self) -> None:
        for worker in list(self.app.workers):
            if worker.group.startswith(f"{id(self)} "):
                worker.cancel()

    def attempt(self, request: Callable[[OperatorControls], Awaitable[object]]) -> None:
        """Asks the bridge without holding up the keyboard, and reports a failure."""

        async def run(controls: OperatorControls) -> None:
            try:
                await request(controls)
            except TabwardenError as error:
                self.say(str(error), "bad")

        if self.controls is None:
            self.say("This is a recording: nothing in it can be changed.", "doubtful")
        elif self.view.link is not SourceStatus.UP:
            self.say("The bridge cannot be reached, so nothing was sent.", "bad")
        else:
            self.app.run_worker(run(self.controls))

    def call(self, tool: str, arguments: dict[str, Any]) -> None:
        """One of the operator's own calls. The panes follow it, as they would an agent's."""

        async def request(controls: OperatorControls) -> None:
            self.view.go_live()
            self.view.picked_tab = arguments.get("tabId") if type(arguments.get("tabId")) is int else None
            reply = await controls.call(tool, arguments)
            if self.view.picked_tab == arguments.get("tabId"):
                self.view.picked_tab = None
            self.say(reply.text.partition("\n")[0], "bad" if reply.is_error else "good")

        self.attempt(request)
