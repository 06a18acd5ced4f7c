"""Decides what each key means.

Textual passes keys through several queues, so a key typed ahead can reach a binding before the field
that it was meant for has opened. Here each key is dealt with in full before the next is looked at.
"""

import math

from textual import events
from textual.message import Message

from tabwarden_console.commands import Command
from tabwarden_console.desk import Desk
from tabwarden_console.screens.boxes import Box, Picker
from tabwarden_console.screens.main import MainScreen
from tabwarden_console.widgets.field import Field

_HELD_SECONDS = 0.15


class Keyboard:
    def __init__(self, desk: Desk, main: MainScreen) -> None:
        self._desk, self._main = desk, main
        self._chose_at = -math.inf

    @property
    def _field(self) -> Field | None:
        return next((field for field in self._desk.app.screen.walk_children(Field) if field.is_open), None)

    async def press(self, event: events.Key) -> bool:
        """Whether the key was used."""
        desk, screen, field = self._desk, self._desk.app.screen, self._field
        # A key that waited in the queue was pressed before whatever has been drawn since.
        lag = Message().time - event.time
        command = desk.keymap.command_for(event.key, self._main.scopes)
        typing = event.is_printable or field is not None
        if self._is_held_enter(event.key, lag):
            return True
        desk.message, used = None, True
        # A quit key that cannot be text, nor mean "cancel", works inside fields and boxes too.
        if command and command.name == "quit" and not event.is_printable and event.key != "ctrl+c":
            await self._main.run("quit")
        elif isinstance(screen, Box):
            used = await screen.take(event)
        elif field:
            await field.take(event)
        elif command:
            await self._run(command, event.key, lag)
        desk.guard.pressed(event.key, typing=typing, lag=lag)
        return used

    def _is_held_enter(self, key: str, lag: float) -> bool:
        """Held down, Enter would open an element's actions and choose one, over and over."""
        at = self._desk.guard.clock() - lag
        held = key == "enter" and at - self._chose_at < _HELD_SECONDS
        choosing = key == "enter" and isinstance(self._desk.app.screen, Picker)
        self._chose_at = at if held or choosing else -math.inf
        return held

    def paste(self, text: str) -> bool:
        """Whether a field took it. Pasted text is never read as keys."""
        if field := self._field:
            field.insert(" ".join(text.splitlines()))
            self._desk.redraw()
        return field is not None

    async def click(self, command: Command) -> None:
        await self._run(command, "click", 0)
        self._desk.guard.pressed("click", typing=False)

    async def _run(self, command: Command, key: str, lag: float) -> None:
        if not self._main.offers(command):
            return
        guard, objection = self._desk.guard, None
        if command.guarded:
            objection = guard.objection(key, lag=lag)
        elif (command.name == "pause" and self._desk.view.state.paused) or self._main.steering.is_risky(
            command.name
        ):
            objection = guard.objection(key, to_card=False, lag=lag)
        if objection:
            self._desk.say(f"Ignored: {objection}. Wait a moment, then press it once.", "doubtful")
        else:
            await self._main.run(command.name)
