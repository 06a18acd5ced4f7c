"""The boxes that open over the main screen: a list to pick from, text to read, JSON to edit."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import isawaitable
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import TextArea

from tabwarden.errors import TabwardenError
from tabwarden.text import fold
from tabwarden_console.desk import Desk
from tabwarden_console.ink import column, ink, spread
from tabwarden_console.typed.json_text import parse_json_object, pretty_json
from tabwarden_console.widgets.field import Field
from tabwarden_console.widgets.rows import Rows
from tabwarden_console.widgets.sheet import Sheet


class Box(ModalScreen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="box")
        frame.border_title, frame.border_subtitle = ink(title), ink(keys)
        return frame

    async def take(self, event: events.Key) -> bool:
        """Whether the key was used."""
        raise NotImplementedError

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def on_click(self, event: events.Click) -> None:
        if not self.query_one(".box").region.contains(event.screen_x, event.screen_y):
            self.close()


@dataclass(frozen=True)
class Choice:
    label: str
    run: Callable[[], Awaitable[object] | None] | None
    """None for a row that is only there to be read."""
    detail: str = ""
    key: str = ""
    about: str = ""
    """Shown whole under the list, while the cursor is on the row."""
    other_keys: Mapping[str, Callable[[], Awaitable[object]]] = field(default_factory=dict)
    """What else can be done with the row, by key."""


class Picker(Box):
    """Typing narrows the list, and Enter runs the choice under the cursor."""

    def __init__(
        self, title: str, choices: Sequence[Choice], start: int = 0, keys: str = "enter choose · esc cancel"
    ) -> None:
        super().__init__()
        self.heading, self._choices, self._start, self._keys = title, choices, start, keys
        self._label_width = max(ink(choice.label).cell_len for choice in choices)
        self.field = Field()
        self._rows = Rows[Choice](self._paint, lambda _: self._explain(), self._choose)
        self._about = Sheet(id="about")
        self._about.display = any(choice.about for choice in choices)
        self._rows.active, self._rows.excuse = True, ink((" No match.", "muted"))

    def compose(self) -> ComposeResult:
        with self.frame(self.heading, self._keys):
            yield self.field
            yield self._rows
            yield self._about

    def on_mount(self) -> None:
        self._rows.styles.height = min(len(self._choices), 10 if self._about.display else 16)
        self._rows.show(self._choices, self._start)
        self._explain()
        self._open_field()

    def _open_field(self) -> None:
        self.field.open("›", placeholder="type to narrow", change=self._narrow, cancel=lambda _: self.close())

    def _explain(self, warning: str = "") -> None:
        lead, _, rest = (self._rows.current.about if self._rows.current else "").partition("\n")
        said = [(lead, "muted" if rest else ""), (rest, "bold"), (warning, "doubtful")]
        lines = [ink(part, lines=True) for part in said if part[0]]
        self._about.show(said, lambda width: Group(*lines))

    def _paint(self, choice: Choice, width: int) -> Text:
        label = ink(column(choice.label, self._label_width + 2), (choice.detail[:200], "muted"))
        label.rstrip()
        return spread(label, ink((choice.key, "key")), width)

    def _narrow(self, typed: str) -> None:
        words = fold(typed).split()
        found = [c for c in self._choices if all(word in fold(f"{c.label} {c.detail}") for word in words)]
        self._rows.show(sorted(found, key=lambda c: not fold(c.label).startswith(" ".join(words))), 0)
        self._explain()

    async def _choose(self) -> None:
        if (choice := self._rows.current) and choice.run and self.app.screen is self:
            self.close()
            if isawaitable(outcome := choice.run()):
                await outcome

    async def take(self, event: events.Key) -> bool:
        moves = {"down": 1, "tab": 1, "ctrl+n": 1, "up": -1, "shift+tab": -1, "ctrl+p": -1}
        if rows := (moves | {"pagedown": 10, "pageup": -10}).get(event.key):
            self._rows.move(rows)
        elif event.key == "enter":
            await self._choose()
        elif self._rows.current and (other := self._rows.current.other_keys.get(event.key)):
            self.close()
            await other()
        else:
            await self.field.take(event)
        return True


class CarefulPicker(Picker):
    """For choices that give something away. Words meant for another window must not pick one."""

    def __init__(self, title: str, choices: Sequence[Choice], desk: Desk) -> None:
        super().__init__(title, choices, keys="↑ ↓ move · enter choose · esc cancel")
        self._desk, self._opened_at = desk, desk.guard.clock()

    def _open_field(self) -> None:
        """It has none."""

    async def take(self, event: events.Key) -> bool:
        if event.key in ("j", "k"):
            self._rows.move(1 if event.key == "j" else -1)
        elif event.key in ("escape", "ctrl+c"):
            self.close()
        elif event.is_printable:
            self.close()
            self._desk.say("Ignored: you were typing. Choose with the arrows and Enter.", "doubtful")
        elif event.key == "enter" and self._desk.guard.is_hasty(
            "enter", self._opened_at, Message().time - event.time
        ):
            self._explain("Ignored: that was too quick. Wait a moment, then press it once.")
        else:
            await super().take(event)
        return True


class Reader(Box):
    def __init__(self, title: str, content: RenderableType) -> None:
        super().__init__()
        self._heading, self._content, self._sheet = title, content, Sheet()

    def compose(self) -> ComposeResult:
        with self.frame(self._heading, "↑ ↓ scroll · esc close"):
            yield self._sheet

    def on_mount(self) -> None:
        self._sheet.show(self, lambda width: self._content)

    async def take(self, event: events.Key) -> bool:
        page, whole = self._sheet.size.height - 1, self._sheet.length
        moves = {"down": 1, "j": 1, "up": -1, "k": -1, "pagedown": page, "space": page, "pageup": -page}
        if event.key in ("escape", "q", "enter", "question_mark", "ctrl+c"):
            self.close()
        else:
            self._sheet.move((moves | {"end": whole, "G": whole, "home": -whole}).get(event.key, 0))
        return True


class JsonEditor(Box):
    """`submit` raises TabwardenError to keep the editor open with a complaint."""

    def __init__(self, title: str, value: dict[str, Any], submit: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._heading, self._submit, self._complaint = title, submit, Sheet(id="complaint")
        self._area = TextArea(pretty_json(value), compact=True, highlight_cursor_line=False)
        self._area.cursor_blink = False

    def compose(self) -> ComposeResult:
        with self.frame(self._heading, "ctrl+s approve as edited · esc cancel"):
            yield self._area
            yield self._complaint

    def on_mount(self) -> None:
        self.set_focus(self._area)

    def on_click(self, event: events.Click) -> None:
        # A stray click must not throw the edit away.
        event.prevent_default()

    async def take(self, event: events.Key) -> bool:
        if event.key == "escape":
            self.close()
        elif event.key == "ctrl+s":
            # Keys typed just before are still in the text area's queue.
            self._area.call_later(self._finish)
        return event.key in ("escape", "ctrl+s")

    def _finish(self) -> None:
        try:
            self._submit(parse_json_object(self._area.text))
        except TabwardenError as error:
            complaint = ink((str(error), "bad"), lines=True)
            self._complaint.show(complaint, lambda width: complaint)
        else:
            self.close()
