"""The main screen: puts the parts together, and hands each key and command to the part that runs it."""

import math
import time
from collections.abc import Callable
from functools import partial
from inspect import isawaitable
from typing import Protocol

from textual import events
from textual.app import ComposeResult
from textual.reactive import Reactive
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from tabwarden_console.tui.commands import BY_NAME, COMMANDS, KeyCommand
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import verbs_of
from tabwarden_console.tui.modals import MenuItem, Modal, Picker
from tabwarden_console.tui.panes.card import CardPanel
from tabwarden_console.tui.panes.past_card import PastCard
from tabwarden_console.tui.screen import bars
from tabwarden_console.tui.screen.command_line import CommandLine, OwnCommand
from tabwarden_console.tui.screen.general import GeneralCommands
from tabwarden_console.tui.screen.layout import ROOMY, Layout
from tabwarden_console.tui.screen.look_back import Player, SessionCommands, Visit
from tabwarden_console.tui.screen.replay import REPLAY_USAGE, FlowCommands, SteeringCommands
from tabwarden_console.tui.screen.routines import RoutineCommands
from tabwarden_console.tui.screen.supervision import SupervisionCommands
from tabwarden_console.tui.widgets import Bar, TextView, lag_of, open_field

_TICK_SECONDS = 0.1
_MESSAGE_SECONDS = 5


class CommandHandler(Protocol):
    def can(self, name: str) -> bool: ...


class MainScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    """Otherwise each field that opens or closes paints the whole screen again."""

    def __init__(self, ctx: ScreenContext, visit: Visit, banner: bars.Banner = None) -> None:
        super().__init__()
        self._ctx, self._banner = ctx, banner
        self.panes, self.card = Layout(ctx), CardPanel(ctx)
        self._past_card, self.keyboard = PastCard(ctx), Keyboard(ctx, self)
        general, player = GeneralCommands(ctx, self.panes), Player(ctx, self.panes.timeline)
        flows = FlowCommands(ctx, self.panes.timeline, partial(visit, None))
        sessions = SessionCommands(ctx, self.panes, visit, flows.offer_replay)
        self.steering = SteeringCommands(ctx, self.panes)
        supervision = SupervisionCommands(ctx)
        self._commands = player, self.steering, flows, sessions, general, supervision, RoutineCommands(ctx)
        typed = general.own_commands() | {
            "step": OwnCommand((), player.jump, "step NUMBER, or a time such as 14:05"),
            "open": OwnCommand((), sessions.open_named, "open FILE, a session's name, or last"),
            "tell": OwnCommand((), supervision.tell, "tell [AGENT:] WORDS", private=True),
            "replay": OwnCommand((), flows.replay_typed, REPLAY_USAGE, private=True),
        }
        self._command_line = CommandLine(ctx, typed)
        self._header = Bar(partial(bars.header, ctx), id="header")
        self._strip = Bar(self.panes.paint_strip, id="strip")
        self._footer = Bar(partial(bars.footer, ctx, self.offers), id="footer")
        self._notice, self._message = TextView(id="notice"), TextView(id="message")
        self._message_since: tuple[object, float] = None, 0
        self._noticed: list[tuple[str, str]] = []
        self._ticker: Timer | None = None
        ctx.run, ctx.prompt = self.run, self._command_line.open

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notice, self._strip)
        yield from self.panes.compose()
        yield from (self._past_card, self.card, *self.panes.lower_panes)
        yield from (self._message, self._command_line, self._footer)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(_TICK_SECONDS, self._tick)

    def on_resize(self) -> None:
        self._ctx.redraw()

    on_screen_suspend = on_resize

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # A new theme reaches covered screens by itself, and styling every widget again is slow.
        event.refresh_styles = False
        self._ctx.redraw()

    @property
    def is_drawable(self) -> bool:
        return self.is_mounted and self.is_running and self.app.is_running and self.app.return_code is None

    def draw(self) -> None:
        size, ctx = self.app.size, self._ctx
        self.panes.cramped = size.width < ROOMY.width or size.height < ROOMY.height
        if self.panes.single != self.has_class("single"):
            self.toggle_class("single")
            # With one pane on show, the card is always below it.
            for lower in self.panes.lower_panes:
                self.move_child(lower, before=self._past_card if self.panes.single else self._message)
        self._strip.display = self.panes.single
        self._command_line.draw()
        self._noticed, message = bars.notices(ctx, self._banner), ctx.message
        self._notice.say(self._noticed, margin=1)
        self._message.say([message] if message else [], margin=1)
        self.panes.draw()
        around = sum(max(1, part.size.height) for part in (self._notice, self._message) if part.display)
        if self.panes.cramped:
            self.card.heights = size.height - around - 6, 0 if around else size.height - 2
        else:
            self.card.heights = size.height // 2, 0
        self.card.draw()
        self._past_card.draw(height=0 if self.card.display else max(7, size.height // 5))
        for bar in (self._header, self._strip, self._footer):
            bar.update()
        if self._ticker:
            ticks = self.card.display or message or callable(self._banner)
            (self._ticker.resume if ticks else self._ticker.pause)()

    def show_replay(self) -> None:
        """It takes the keyboard, unless the operator is typing."""
        if not open_field(self):
            self.panes.focus(self.panes.replay)

    def _tick(self) -> None:
        """Runs the card's clock and the banner, and takes good news down. Bad news waits for a key."""
        self.card.draw()
        if bars.notices(self._ctx, self._banner) != self._noticed:
            self._ctx.redraw()
        message, now = self._ctx.message, time.monotonic()
        if message is not self._message_since[0]:
            self._message_since = message, now
        elif message and message[1] == "good" and now - self._message_since[1] > _MESSAGE_SECONDS:
            self._ctx.message = None
            self._ctx.redraw()

    @property
    def scopes(self) -> tuple[str, ...]:
        session = ("recording",) if self._ctx.view.recorded else ("card", "steering", "live")
        return *session, self.panes.focused.scope, "pane", "anywhere"

    def _handler(self, name: str) -> Callable[[], object] | None:
        on_show: list[CommandHandler] = [self.card, self._past_card, self.panes.focused, self.panes]
        owners: list[CommandHandler] = [*on_show, *self._commands, self]
        for owner in owners:
            handler: Callable[[], object] | None = getattr(owner, f"do_{name}", None)
            if handler and owner.can(name):
                return handler
        return None

    def offers(self, command: KeyCommand) -> bool:
        return command.scope in self.scopes and self._handler(command.name) is not None

    async def run(self, name: str) -> None:
        if (handler := self._handler(name)) and isawaitable(outcome := handler()):
            await outcome
        self._ctx.redraw()

    def can(self, name: str) -> bool:
        return True

    def do_command_line(self) -> None:
        self._command_line.open()

    async def do_palette(self) -> None:
        card, seen = self.card.card, self._ctx.guard.settled

        async def choose(command: KeyCommand) -> None:
            if command.guarded and not (seen and self.card.card is card):
                self._ctx.say("Ignored: the card changed. Look at it again.", "doubtful")
            else:
                await self.run(command.name)

        # What decides comes last, so that Enter on an untouched palette decides nothing.
        offered = sorted(filter(self.offers, COMMANDS), key=lambda c: (c.guarded, c.scope == "pane"))
        label = self._ctx.keymap.label
        choices = [
            MenuItem(c.help, partial(choose, c), key=label(c.name)) for c in offered if c.name != "palette"
        ]
        for verb in verbs_of(self._ctx.tools).values():
            choices.append(MenuItem(f":{verb.usage}", partial(self._command_line.open, f"{verb.name} ")))
        await self.app.push_screen(Picker("Commands", choices))

    def on_click(self, event: events.Click) -> None:
        # A click leaves a filter as Enter would. Other fields hold words that it must not throw away.
        if self.panes.focused.field.is_open:
            self.panes.focused.field.close()
        if open_field(self):
            return
        name = event.style.meta.get("command", "")
        for pane in self.panes.panes:
            if pane.display and pane.region.contains(event.screen_x, event.screen_y):
                self.panes.focus(pane)
        if name.startswith("="):
            self.panes.switch_to(name[1:])
        elif name in BY_NAME:
            # In the app's queue, so that it keeps its place among the keys.
            self.app.call_later(self.keyboard.click, BY_NAME[name])
        self._ctx.redraw()


_HELD_SECONDS = 0.15


class Keyboard:
    """Decides what each key means.

    Textual passes keys through several queues, so a key typed ahead can reach a binding before the field
    that it was meant for has opened. Here each key is dealt with in full before the next is looked at.
    """

    def __init__(self, ctx: ScreenContext, main: MainScreen) -> None:
        self._ctx, self._main = ctx, main
        self._chose_at = -math.inf

    async def press(self, event: events.Key) -> bool:
        """Whether the key was used."""
        ctx, screen, field = self._ctx, self._ctx.app.screen, open_field(self._ctx.app.screen)
        lag = lag_of(event)
        command = ctx.keymap.command_for(event.key, self._main.scopes)
        typing = event.is_printable or field is not None
        if self._is_held_enter(event.key, lag):
            return True
        ctx.message, used = None, True
        # A quit key that cannot be text, nor mean "cancel", works inside fields and boxes too.
        if command and command.name == "quit" and not event.is_printable and event.key != "ctrl+c":
            await self._main.run("quit")
        elif isinstance(screen, Modal):
            used = await screen.take(event)
        elif field:
            await field.take(event)
        elif command:
            await self._run(command, event.key, lag)
        ctx.guard.pressed(event.key, typing=typing, lag=lag)
        return used

    def _is_held_enter(self, key: str, lag: float) -> bool:
        """Held down, Enter would open an element's actions and choose one, over and over."""
        at = self._ctx.guard.clock() - lag
        held = key == "enter" and at - self._chose_at < _HELD_SECONDS
        choosing = key == "enter" and isinstance(self._ctx.app.screen, Picker)
        self._chose_at = at if held or choosing else -math.inf
        return held

    def paste(self, text: str) -> bool:
        """Whether a field took it. Pasted text is never read as keys."""
        if field := open_field(self._ctx.app.screen):
            field.insert(" ".join(text.splitlines()))
            self._ctx.redraw()
        return field is not None

    async def click(self, command: KeyCommand) -> None:
        await self._run(command, "click", 0)
        self._ctx.guard.pressed("click", typing=False)

    async def _run(self, command: KeyCommand, key: str, lag: float) -> None:
        if not self._main.offers(command):
            return
        guard, objection = self._ctx.guard, None
        resumes = command.name == "pause" and self._ctx.view.state.paused
        if command.guarded:
            objection = guard.objection(key, lag=lag)
        elif resumes or self._main.steering.is_risky(command.name):
            objection = guard.objection(key, to_card=False, lag=lag)
        if objection:
            self._ctx.say(f"Ignored: {objection}. Wait a moment, then press it once.", "doubtful")
        else:
            await self._main.run(command.name)
