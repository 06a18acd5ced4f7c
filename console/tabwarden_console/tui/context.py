"""What every part of the screen shares."""

import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from textual.app import App

from tabwarden.console_models import ToolInfo
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.policy.cards import Card
from tabwarden_console.tui.commands import Keymap
from tabwarden_console.tui.key_guard import KeyGuard
from tabwarden_console.tui.preferences import Preferences
from tabwarden_console.tui.sources import Source, SourceStatus
from tabwarden_console.tui.themes import Theme
from tabwarden_console.tui.view_state import ViewState

# A recording opens sooner without the network libraries.
if TYPE_CHECKING:
    from tabwarden.client.console import ConsoleClient


@dataclass
class ScreenContext:
    app: App[None]
    source: Source
    controls: "ConsoleClient | None"
    """A recorded session has none."""
    keymap: Keymap
    preferences: Preferences
    themes: dict[str, Theme]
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

    @contextmanager
    def reporting(self, style: str = "bad") -> Iterator[None]:
        """A TabwardenError ends the block, and becomes the remark."""
        try:
            yield
        except TabwardenError as error:
            self.say(str(error), style)

    def start(self, purpose: str, work: Callable[[], Coroutine[None, None, Any]]) -> None:
        """Work in the background, in place of any that is still going for the same purpose."""
        self.app.run_worker(work, group=f"{id(self)} {purpose}", exclusive=True)

    def stop_work(self) -> None:
        for worker in list(self.app.workers):
            if worker.group.startswith(f"{id(self)} "):
                worker.cancel()

    def attempt(self, request: Callable[["ConsoleClient"], Awaitable[object]], success: str = "") -> None:
        """Asks the bridge without holding up the keyboard, and reports a failure."""

        async def run(controls: "ConsoleClient") -> None:
            with self.reporting():
                await request(controls)
                if success:
                    self.say(success)

        if self.controls is None:
            self.say("This is a recording: nothing in it can be changed.", "doubtful")
        elif self.view.link is not SourceStatus.UP:
            self.say("The bridge cannot be reached, so nothing was sent.", "bad")
        else:
            self.app.run_worker(run(self.controls))

    def call(self, tool: str, arguments: dict[str, Any]) -> None:
        """One of the operator's own calls. The panes follow it, as they would an agent's."""

        async def request(controls: "ConsoleClient") -> None:
            self.view.go_live()
            self.view.picked_tab = arguments.get("tabId") if type(arguments.get("tabId")) is int else None
            reply = await controls.call(tool, arguments)
            if self.view.picked_tab == arguments.get("tabId"):
                self.view.picked_tab = None
            self.say(reply.text.partition("\n")[0], "bad" if reply.is_error else "good")

        self.attempt(request)
