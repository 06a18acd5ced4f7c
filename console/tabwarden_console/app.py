"""The console's Textual app: the live session or a recording, and any recording opened over it."""

import asyncio
import gc
from contextlib import aclosing
from pathlib import Path

from textual import events
from textual.app import App

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.session.recording import Recording
from tabwarden.settings import Settings
from tabwarden_console.attention import Attention
from tabwarden_console.desk import Desk
from tabwarden_console.graphics import Graphics
from tabwarden_console.hangup import surviving_hangup
from tabwarden_console.key_guard import Guard
from tabwarden_console.keymap import Keymap
from tabwarden_console.memory import Memory
from tabwarden_console.recorded_source import RecordedSession
from tabwarden_console.screens.bars import Banner
from tabwarden_console.screens.main import CommandClicked, MainScreen
from tabwarden_console.source import Controls, Source
from tabwarden_console.themes import DEFAULT_THEME, load_themes
from tabwarden_console.viewpoint import Viewpoint
from tabwarden_console.workspace import Workspace

_PACING_SECONDS = 2


def run_console(
    url: str, operator_key: str, home: Home, settings: Settings, *, banner: Banner = None
) -> None:
    """Runs until the operator quits. `banner` is a line of guidance under the header."""
    # A recording opens sooner without the network libraries.
    from tabwarden_console.live_source import LiveBridge

    bridge = LiveBridge(url, operator_key)
    app = ConsoleApp(bridge, bridge, home, settings, banner=banner)

    async def run() -> None:
        async with aclosing(bridge):
            await app.run_async()

    with surviving_hangup():
        asyncio.run(run())
    if app.return_code:
        raise SystemExit(app.return_code)


def run_recording(path: Path, home: Home, settings: Settings) -> None:
    """Shows a recording until the operator quits. It needs no bridge and no browser."""
    app = ConsoleApp(RecordedSession(Recording(path)), None, home, settings)
    with surviving_hangup():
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
        controls: Controls | None,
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
        desk = Desk(self, source, controls, keymap, Memory(home), home, Viewpoint(recorded=controls is None))
        self._themes, problems = load_themes(home)
        for name, theme in self._themes.items():
            self.register_theme(theme.for_textual(name))
        name = settings.theme or desk.memory.theme or DEFAULT_THEME
        if name not in self._themes:
            problems.append(f"There is no theme {name}. Use one of: {', '.join(self._themes)}.")
        self.console.push_theme(self._themes[DEFAULT_THEME].for_rich())
        self._wear(name if name in self._themes else DEFAULT_THEME)
        if remarks := "\n".join(filter(None, [*problems, desk.memory.problem])):
            desk.message = remarks, "doubtful"
        self.attention, self.graphics = Attention(self._write_to_terminal), Graphics(self._write_to_terminal)
        self._first = self._front = self._workspace(desk, banner)
        self._waiting_shown = 0

    @property
    def desk(self) -> Desk:
        """Of the session on show, as is `main`."""
        return self._front.desk

    @property
    def main(self) -> MainScreen:
        return self._front.main

    def _workspace(self, desk: Desk, banner: Banner = None) -> Workspace:
        return Workspace(desk, MainScreen(desk, self._themes, self._wear, self._visit, banner), self._drawn)

    def get_default_screen(self) -> MainScreen:
        return self._first.main

    async def _visit(self, path: Path | None) -> Desk:
        """Shows a recording over the first session, which goes on being followed. None returns to that."""
        first, recording = self._first.desk, RecordedSession(Recording(path)) if path else None
        if self._front is not self._first:
            self.desk.stop_work()
            self._front = self._first
            await self.pop_screen()
        if recording:
            desk = Desk(
                self, recording, None, first.keymap, first.memory, first.home, Viewpoint(recorded=True)
            )
            desk.live, desk.guard = first if first.controls else None, Guard(first.guard.clock)
            self._front = self._workspace(desk)
            await self.push_screen(self.main)
            desk.start("follow", self._front.follow)
        return self.desk

    def _drawn(self) -> None:
        picture = self.main.panes.view
        self.graphics.show(picture.overlay if picture.display else None)
        waiting = self._first.desk.view.cards
        self.attention.update(waiting, self._first.desk.view.replay)
        if self.desk.live and len(waiting) != self._waiting_shown:
            self._waiting_shown = len(waiting)
            self.call_later(self.desk.redraw)

    def _wear(self, theme: str) -> None:
        self.console.pop_theme()
        self.console.push_theme(self._themes[theme].for_rich())
        self.theme = theme

    def _write_to_terminal(self, sequence: str) -> None:
        # Textual has no public way to set the title or to notify.
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def on_mount(self) -> None:
        if not self.is_headless:
            # The modules, and the recording that it opened on, stay for good: no collection need walk them.
            gc.freeze()
            self.set_interval(_PACING_SECONDS, self._pace_collections)
        self.desk.start("follow", self._first.follow)
        self.desk.redraw()

    def _pace_collections(self) -> None:
        """Drawing leaves cycles behind, but with much in memory frequent full collections stall the keys."""
        bulk = sum(workspace.desk.view.bulk for workspace in {self._first, self._front})
        gc.set_threshold(700, 10, min(10 + bulk // 100, 300))

    def on_unmount(self) -> None:
        self.attention.restore()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and await self._front.press(event):
            return
        keyboard = self._front.keyboard
        if isinstance(event, events.Paste) and not event.is_forwarded and keyboard.paste(event.text):
            return
        await super().on_event(event)

    async def on_command_clicked(self, message: CommandClicked) -> None:
        await self._front.keyboard.click(message.command)

    def on_app_focus(self) -> None:
        self.desk.guard.look_again()
