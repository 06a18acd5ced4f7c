"""The console's Textual app: the live session or a recording, and any recording opened over it."""

import asyncio
import gc
import sys
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from textual import events
from textual.app import App

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.session.recording import Recording
from tabwarden.settings import Settings
from tabwarden_console.tui.commands import Keymap
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.escapes import Graphics, Notifier
from tabwarden_console.tui.key_guard import KeyGuard
from tabwarden_console.tui.preferences import Preferences
from tabwarden_console.tui.screen.bars import Banner
from tabwarden_console.tui.screen.main import MainScreen
from tabwarden_console.tui.sources import RecordedSession, Source
from tabwarden_console.tui.themes import DEFAULT_THEME, load_themes
from tabwarden_console.tui.view_state import ViewState
from tabwarden_console.tui.workspace import Workspace

if TYPE_CHECKING:
    from tabwarden.client.console import ConsoleClient

_PACING_SECONDS = 2


def run_console(
    url: str, operator_key: str, home: Home, settings: Settings, *, banner: Banner = None
) -> None:
    """Runs until the operator quits. `banner` is a line of guidance under the header."""
    # A recording opens sooner without the network libraries.
    from tabwarden_console.tui.live_source import LiveBridge

    bridge = LiveBridge(url, operator_key)
    app = ConsoleApp(bridge, bridge, home, settings, banner=banner)

    async def run() -> None:
        async with aclosing(bridge):
            await app.run_async()

    with _surviving_hangup():
        asyncio.run(run())
    if app.return_code:
        raise SystemExit(app.return_code)


def run_recording(path: Path, home: Home, settings: Settings) -> None:
    """Shows a recording until the operator quits. It needs no bridge and no browser."""
    app = ConsoleApp(RecordedSession(Recording(path)), None, home, settings)
    with _surviving_hangup():
        app.run()
    if app.return_code:
        raise SystemExit(app.return_code)


class ConsoleApp(App[None], inherit_bindings=False):
    CSS_PATH = "console.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    TITLE = "Tabwarden"

    def __init__(
        self,
        source: Source,
        controls: "ConsoleClient | None",
        home: Home,
        settings: Settings,
        *,
        banner: Banner = None,
    ) -> None:
        super().__init__()
        try:
            keymap = Keymap(settings.keys)
        except TabwardenError as error:
            raise TabwardenError(f"[keys] in {home.config_file}: {error}") from None
        preferences = Preferences(home)
        themes, problems = load_themes(home)
        for name, theme in themes.items():
            self.register_theme(theme.for_textual(name))
        name = settings.theme or preferences.theme or DEFAULT_THEME
        if name not in themes:
            problems.append(f"There is no theme {name}. Use one of: {', '.join(themes)}.")
            name = DEFAULT_THEME
        self.console.push_theme(themes[name].for_rich())
        self.theme = name
        view = ViewState(recorded=controls is None)
        ctx = ScreenContext(self, source, controls, keymap, preferences, themes, home, view)
        if remarks := "\n".join(filter(None, [*problems, preferences.problem])):
            ctx.message = remarks, "doubtful"
        self.notifier, self.graphics = Notifier(self._write_to_terminal), Graphics(self._write_to_terminal)
        self._first = self._front = Workspace(ctx, MainScreen(ctx, self._visit, banner), self._drawn)
        self._waiting_shown = 0

    @property
    def ctx(self) -> ScreenContext:
        """Of the session on show, as is `main`."""
        return self._front.ctx

    @property
    def main(self) -> MainScreen:
        return self._front.main

    def get_default_screen(self) -> MainScreen:
        return self._first.main

    async def _visit(self, path: Path | None) -> ScreenContext:
        """Shows a recording over the first session, which goes on being followed. None returns to that."""
        first, recording = self._first.ctx, RecordedSession(Recording(path)) if path else None
        if self._front is not self._first:
            self.ctx.stop_work()
            self._front = self._first
            await self.pop_screen()
        if recording:
            shared = first.keymap, first.preferences, first.themes, first.home
            ctx = ScreenContext(self, recording, None, *shared, ViewState(recorded=True))
            ctx.live, ctx.guard = first if first.controls else None, KeyGuard(first.guard.clock)
            self._front = Workspace(ctx, MainScreen(ctx, self._visit), self._drawn)
            await self.push_screen(self.main)
            ctx.start("follow", self._front.follow)
        return self.ctx

    def _drawn(self) -> None:
        picture = self.main.panes.view
        self.graphics.show(picture.overlay if picture.display else None)
        waiting = self._first.ctx.view.cards
        self.notifier.update(waiting, self._first.ctx.view.replay)
        if self.ctx.live and len(waiting) != self._waiting_shown:
            self._waiting_shown = len(waiting)
            self.call_later(self.ctx.redraw)

    def _write_to_terminal(self, sequence: str) -> None:
        # Textual has no public way to set the title or to notify.
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def on_mount(self) -> None:
        if not self.is_headless:
            # The modules, and the recording that it opened on, stay for good: no collection need walk them.
            gc.freeze()
            self.set_interval(_PACING_SECONDS, self._pace_collections)
        self.ctx.start("follow", self._first.follow)
        self.ctx.redraw()

    def _pace_collections(self) -> None:
        """Drawing leaves cycles behind, but with much in memory frequent full collections stall the keys."""
        bulk = sum(workspace.ctx.view.bulk for workspace in {self._first, self._front})
        gc.set_threshold(700, 10, min(10 + bulk // 100, 300))

    def on_unmount(self) -> None:
        self.notifier.restore()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and await self._front.press(event):
            return
        keyboard = self.main.keyboard
        if isinstance(event, events.Paste) and not event.is_forwarded and keyboard.paste(event.text):
            return
        await super().on_event(event)

    def on_app_focus(self) -> None:
        self.ctx.guard.look_again()


class _TolerantStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _surviving_hangup() -> Iterator[None]:
    """Lets the console end when its terminal has been closed.

    Textual's writing thread dies at the first error, and the app then waits for ever on that thread's
    queue. It draws on `sys.__stderr__`, and has no setting for another stream.
    """
    streams = vars(sys)
    original = streams["__stderr__"]
    streams["__stderr__"] = _TolerantStream(original)
    try:
        yield
    finally:
        streams["__stderr__"] = original
