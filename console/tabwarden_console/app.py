"""The console's Textual app: it follows a session, and keeps the screen up to date."""

import asyncio
import gc
import time
from contextlib import aclosing
from functools import partial

from textual import events
from textual.app import App
from textual.timer import Timer

from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.settings import Settings
from tabwarden_console.attention import Attention
from tabwarden_console.desk import Desk
from tabwarden_console.graphics import Graphics
from tabwarden_console.keyboard import Keyboard
from tabwarden_console.keymap import Keymap
from tabwarden_console.live import LiveBridge
from tabwarden_console.memory import Memory
from tabwarden_console.screens.bars import Banner
from tabwarden_console.screens.main import CommandClicked, MainScreen
from tabwarden_console.source import Controls, Link, Source
from tabwarden_console.themes import DEFAULT_THEME, load_themes

_FRAME_SECONDS = 1 / 60
_SCRUB_SECONDS = 0.06
"""A cursor that is still moving through the timeline fetches no page."""


def run_console(
    url: str, operator_key: str, home: Home, settings: Settings, *, banner: Banner = None
) -> None:
    """Runs until the operator quits. `banner` is a line of guidance under the header."""
    bridge = LiveBridge(url, operator_key)
    app = ConsoleApp(bridge, bridge, home, settings, banner=banner)

    async def run() -> None:
        async with aclosing(bridge):
            await app.run_async()

    asyncio.run(run())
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
        self.desk = desk = Desk(self, source, controls, keymap, Memory(home))
        desk.redraw = self._redraw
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
        self.main = MainScreen(desk, self._themes, self._wear, banner)
        self._keyboard, self.attention = Keyboard(desk, self.main), Attention(self._write_to_terminal)
        self.graphics = Graphics(self._write_to_terminal)
        self._due: Timer | None = None
        self._draw_seconds = 0.0
        self._in_key = False
        """One draw follows each key, however many parts of the screen ask for it."""
        self._recalling: tuple[int, int] | None = None

    def get_default_screen(self) -> MainScreen:
        return self.main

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
            # With a large page in memory, the default's frequent full collections stall the keyboard.
            gc.set_threshold(700, 10, 300)
        self.run_worker(self._follow())
        self._redraw()

    def on_unmount(self) -> None:
        self.attention.restore()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._in_key = True
            used = await self._keyboard.press(event)
            self._in_key = False
            self._redraw()
            if used:
                return
        if isinstance(event, events.Paste) and not event.is_forwarded and self._keyboard.paste(event.text):
            return
        await super().on_event(event)

    async def on_command_clicked(self, message: CommandClicked) -> None:
        await self._keyboard.click(message.command)

    def on_app_focus(self) -> None:
        self.desk.guard.look_again()

    async def _follow(self) -> None:
        view = self.desk.view
        async for update in self.desk.source.updates():
            if isinstance(update, list):
                view.start(update)
                if self.desk.controls:
                    self.desk.attempt(self._learn_tools)
            elif isinstance(update, Link):
                view.link = update
            else:
                view.apply(update)
            # A busy page gets fewer frames, so that drawing never crowds out the keyboard.
            if self._due is None:
                self._due = self.set_timer(max(_FRAME_SECONDS, 4 * self._draw_seconds), self._redraw)
            await asyncio.sleep(0)

    async def _learn_tools(self, controls: Controls) -> None:
        self.desk.tools = await controls.tools()

    def _redraw(self) -> None:
        if self._due:
            self._due.stop()
        self._due, started = None, time.perf_counter()
        if self._in_key or not self.main.is_mounted or not self.is_running or self._exit:
            return
        self.main.draw()
        self.graphics.show(self.main.panes.view.overlay if self.main.panes.view.display else None)
        self.attention.update(self.desk.view.cards)
        if (moment := self.desk.view.page_to_recall) and moment != self._recalling:
            self.desk.start("recall", partial(self._recall, moment))
        self._recalling, self._draw_seconds = moment, min(0.1, time.perf_counter() - started)

    async def _recall(self, moment: tuple[int, int]) -> None:
        await asyncio.sleep(_SCRUB_SECONDS)
        try:
            patches = await self.desk.source.page_at(*moment)
        except TabwardenError as error:
            patches, self.desk.message = [], (str(error), "bad")
        self.desk.view.recall(*moment, patches)
        self._redraw()
