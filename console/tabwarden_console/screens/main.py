"""The main screen: puts the parts together, and hands each command to the part that runs it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import isawaitable
from typing import Protocol

from rich.console import Group
from rich.padding import Padding
from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.reactive import Reactive
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from tabwarden_console.card.panel import CardPanel
from tabwarden_console.card.past import PastCard
from tabwarden_console.commands import BY_NAME, COMMANDS, Command
from tabwarden_console.desk import Desk
from tabwarden_console.ink import ink
from tabwarden_console.replay.flows import Flows
from tabwarden_console.replay.steering import Steering
from tabwarden_console.screens import bars
from tabwarden_console.screens.boxes import Choice, Picker
from tabwarden_console.screens.command_line import CommandLine
from tabwarden_console.screens.layout import ROOMY, Layout
from tabwarden_console.screens.menus import Menus
from tabwarden_console.screens.player import Player
from tabwarden_console.screens.sessions import Sessions, Visit
from tabwarden_console.screens.supervision import Supervision
from tabwarden_console.themes import Theme
from tabwarden_console.typed.grammar import verbs_of
from tabwarden_console.widgets.bar import Bar
from tabwarden_console.widgets.field import Field
from tabwarden_console.widgets.sheet import Sheet

_TICK_SECONDS = 0.1
_MESSAGE_SECONDS = 5


class Performer(Protocol):
    def can(self, name: str) -> bool: ...


@dataclass
class CommandClicked(Message):
    command: Command


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    """Otherwise each field that opens or closes paints the whole screen again."""

    def __init__(
        self,
        desk: Desk,
        themes: dict[str, Theme],
        wear: Callable[[str], None],
        visit: Visit,
        banner: bars.Banner,
    ) -> None:
        super().__init__()
        self._desk, self._banner = desk, banner
        self.panes, self.card = Layout(desk), CardPanel(desk)
        self._past_card = PastCard(desk)
        self.menus = Menus(desk, self.panes, themes, wear)
        self._supervision = Supervision(desk)
        self._player, self.steering = Player(desk, self.panes.timeline), Steering(desk, self.panes)
        self._flows = Flows(desk, self.panes.timeline, partial(visit, None))
        self._sessions = Sessions(desk, self.panes, visit, self._flows.offer_replay)
        typed_to = self.menus, self._player, self._sessions, self._flows
        self._command_line = CommandLine(
            desk, {n: c for part in typed_to for n, c in part.own_commands().items()}
        )
        self._header = Bar(partial(bars.header, desk), id="header")
        self._strip = Bar(self.panes.paint_strip, id="strip")
        self._footer = Bar(partial(bars.footer, desk, self.offers), id="footer")
        self._notice, self._message = Sheet(id="notice"), Sheet(id="message")
        self._message_since: tuple[object, float] = None, 0
        self._noticed: list[tuple[str, str]] = []
        self._ticker: Timer | None = None
        desk.run, desk.prompt = self.run, self._command_line.open

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notice, self._strip)
        yield from self.panes.compose()
        yield from (self._past_card, self.card, self.panes.timeline, self.panes.replay)
        yield from (self._message, self._command_line, self._footer)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(_TICK_SECONDS, self._tick)

    def on_resize(self) -> None:
        self._desk.redraw()

    on_screen_suspend = on_resize

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # A new theme reaches covered screens by itself, and styling every widget again is slow.
        event.refresh_styles = False
        self._desk.redraw()

    @property
    def is_drawable(self) -> bool:
        return self.is_mounted and self.is_running and self.app.is_running and self.app.return_code is None

    def draw(self) -> None:
        size, desk = self.app.size, self._desk
        self.panes.cramped = size.width < ROOMY.width or size.height < ROOMY.height
        if self.panes.single != self.has_class("single"):
            self.toggle_class("single")
            # With one pane on show, the card is always below it.
            for lower in (self.panes.timeline, self.panes.replay):
                self.move_child(lower, before=self._past_card if self.panes.single else self._message)
        self._strip.display = self.panes.single
        self._command_line.draw()
        notice, message = bars.notices(desk, self._banner), desk.message
        self._noticed = notice
        self._notice.display, self._message.display = bool(notice), bool(message)
        if notice:
            lines = Group(*(ink(line, lines=True) for line in notice))
            self._notice.show(notice, lambda width: Padding(lines, (0, 1)))
        if message:
            text = ink((message[0], message[1]), lines=True)
            self._message.show(message, lambda width: Padding(text, (0, 1)))
        self.panes.draw()
        self.card.draw()
        around = sum(max(1, part.size.height) for part in (self._notice, self._message) if part.display)
        self.card.limit_height(size.height - around - 6 if self.panes.cramped else size.height // 2)
        self._past_card.draw(height=0 if self.card.display else max(7, size.height // 5))
        for bar in (self._header, self._strip, self._footer):
            bar.update()
        if self._ticker:
            ticks = self.card.display or message or callable(self._banner)
            (self._ticker.resume if ticks else self._ticker.pause)()

    def show_replay(self) -> None:
        """It takes the keyboard, unless the operator is typing."""
        if not any(field.is_open for field in self.walk_children(Field)):
            self.panes.focus(self.panes.replay)

    def _tick(self) -> None:
        """Runs the card's clock and the banner, and takes good news down. Bad news waits for a key."""
        self.card.draw()
        if bars.notices(self._desk, self._banner) != self._noticed:
            self._desk.redraw()
        message, now = self._desk.message, time.monotonic()
        if message is not self._message_since[0]:
            self._message_since = message, now
        elif message and message[1] == "good" and now - self._message_since[1] > _MESSAGE_SECONDS:
            self._desk.message = None
            self._desk.redraw()

    @property
    def scopes(self) -> tuple[str, ...]:
        session = ("recording",) if self._desk.view.recorded else ("card", "steering", "live")
        return *session, self.panes.focused.scope, "pane", "anywhere"

    def _handler(self, name: str) -> Callable[[], object] | None:
        performers: list[Performer] = [
            self.card,
            self._past_card,
            self.panes.focused,
            self.panes,
            self._player,
            self.steering,
            self._flows,
            self._sessions,
            self.menus,
            self._supervision,
            self,
        ]
        for performer in performers:
            handler: Callable[[], object] | None = getattr(performer, f"do_{name}", None)
            if handler and performer.can(name):
                return handler
        return None

    def offers(self, command: Command) -> bool:
        return command.scope in self.scopes and self._handler(command.name) is not None

    async def run(self, name: str) -> None:
        if (handler := self._handler(name)) and isawaitable(outcome := handler()):
            await outcome
        self._desk.redraw()

    def can(self, name: str) -> bool:
        return True

    def do_command_line(self) -> None:
        self._command_line.open()

    async def do_palette(self) -> None:
        card, seen = self.card.card, self._desk.guard.settled

        async def choose(command: Command) -> None:
            if command.guarded and not (seen and self.card.card is card):
                self._desk.say("Ignored: the card changed. Look at it again.", "doubtful")
            else:
                await self.run(command.name)

        # What decides comes last, so that Enter on an untouched palette decides nothing.
        offered = sorted(filter(self.offers, COMMANDS), key=lambda c: (c.guarded, c.scope == "pane"))
        label = self._desk.keymap.label
        choices = [
            Choice(c.help, partial(choose, c), key=label(c.name)) for c in offered if c.name != "palette"
        ]
        for verb in verbs_of(self._desk.tools).values():
            choices.append(Choice(f":{verb.usage}", partial(self._command_line.open, f"{verb.name} ")))
        await self.app.push_screen(Picker("Commands", choices))

    def on_click(self, event: events.Click) -> None:
        # A click leaves a filter as Enter would. Other fields hold words that it must not throw away.
        if self.panes.focused.field.is_open:
            self.panes.focused.field.close()
        if any(field.is_open for field in self.walk_children(Field)):
            return
        name = event.style.meta.get("command", "")
        for pane in self.panes.panes:
            if pane.display and pane.region.contains(event.screen_x, event.screen_y):
                self.panes.focus(pane)
        if name.startswith("="):
            self.panes.switch_to(name[1:])
        elif name in BY_NAME:
            self.post_message(CommandClicked(BY_NAME[name]))
        self._desk.redraw()
