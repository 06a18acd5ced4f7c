"""A box of named fields, one of which has the keyboard."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from rich.console import Group
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.message import Message

from tabwarden.errors import TabwardenError
from tabwarden.text import MASK
from tabwarden_console.desk import Desk
from tabwarden_console.ink import column, ink
from tabwarden_console.screens.boxes import Box
from tabwarden_console.widgets.field import Field
from tabwarden_console.widgets.sheet import Sheet

_MAX_LABEL = 28
_AROUND = 5
"""Fields on show on each side of the current one."""


@dataclass
class Blank:
    label: str
    value: str = ""
    hint: str = ""
    """Shown while it is empty."""
    about: str = ""
    choices: Sequence[str] = ()
    secret: bool = False


class BlankError(TabwardenError):
    """A complaint about one field, which the form then goes to."""

    def __init__(self, blank: Blank, problem: str) -> None:
        super().__init__(problem)
        self.blank = blank


class Form(Box):
    """`submit` reads the blanks, and raises TabwardenError to keep the form open with a complaint.

    What it returns runs once the form has closed.
    """

    def __init__(
        self,
        desk: Desk,
        title: str,
        blanks: Sequence[Blank],
        submit: Callable[[], Awaitable[Callable[[], Awaitable[object] | None]]],
        *,
        verb: str,
        intro: Text | None = None,
    ) -> None:
        super().__init__()
        self._desk, self._heading, self._blanks, self._submit = desk, title, blanks, submit
        self._keys = " · ".join([*["↑ ↓ move"] * (len(blanks) > 1), f"enter {verb}", "esc cancel"])
        self._intro, self._place, self._opened_at = intro, 0, desk.guard.clock()
        self._typed = False
        self._width = min(_MAX_LABEL, max((ink(blank.label).cell_len for blank in blanks), default=0)) + 1
        self._above, self._below, self._field, self._about = Sheet(), Sheet(), Field(), Sheet(id="about")

    def compose(self) -> ComposeResult:
        with self.frame(self._heading, self._keys):
            if self._intro:
                yield (intro := Sheet(id="intro"))
                intro.show(self._intro, lambda width: self._intro or "")
            yield from (self._above, self._field, self._below, self._about)

    def on_mount(self) -> None:
        self._go_to(0)

    def on_click(self, event: events.Click) -> None:
        # A stray click must not throw the typing away.
        event.prevent_default()
        if (place := event.style.meta.get("blank")) is not None:
            self._go_to(place)

    def _line(self, place: int, width: int) -> Text:
        blank = self._blanks[place]
        value = (MASK if blank.secret else blank.value, "") if blank.value else (blank.hint, "said")
        line = column(ink(" ", column((blank.label, "muted"), self._width), " ", value), width)
        line.apply_meta({"blank": place})
        return line

    def _list(self, sheet: Sheet, places: range) -> None:
        sheet.display = bool(places)
        sheet.show(object(), lambda width: Text("\n").join(self._line(place, width) for place in places))

    def _go_to(self, place: int, complaint: str = "") -> None:
        total = len(self._blanks)
        self._place = place = place % max(1, total)
        first = max(0, min(place - _AROUND, total - 2 * _AROUND - 1))
        self._list(self._above, range(first, place))
        self._list(self._below, range(place + 1, min(total, first + 2 * _AROUND + 1)))
        said = [(complaint, "bad")]
        if total:
            blank = self._blanks[place]
            label = column(blank.label, self._width).plain
            self._field.open(
                label, value=blank.value, placeholder=blank.hint, secret=blank.secret, change=self._change
            )
            choices = f"← → choose: {', '.join(blank.choices)}"[:300] if blank.choices else ""
            position = f"Field {place + 1} of {total}." if total > 2 * _AROUND + 1 else ""
            said += [(blank.about[:400], "muted"), (choices, "accent"), (position, "muted")]
        lines = [ink(part, lines=True) for part in said if part[0]]
        self._about.display = bool(lines)
        self._about.show(said, lambda width: Group(*lines))

    def _change(self, text: str) -> None:
        self._blanks[self._place].value, self._typed = text, True

    def _cycle(self, places: int) -> None:
        blank = self._blanks[self._place]
        ring = ["", *blank.choices]
        here = ring.index(blank.value) if blank.value in ring else 0
        self._change(ring[(here + places) % len(ring)])
        self._field.value = blank.value

    async def _finish(self, lag: float) -> None:
        # The Enter that opened the form, held down, must not also send it.
        if not self._typed and self._desk.guard.is_hasty("enter", self._opened_at, lag):
            self._go_to(self._place, "Ignored: that was too quick. Wait a moment, then press it once.")
            return
        try:
            sequel = await self._submit()
        except TabwardenError as error:
            faulty = error.blank if isinstance(error, BlankError) else None
            places = (place for place, blank in enumerate(self._blanks) if blank is faulty)
            self._go_to(next(places, self._place), str(error))
            return
        self.close()
        if (outcome := sequel()) is not None:
            await outcome

    async def take(self, event: events.Key) -> bool:
        moves = {"down": 1, "tab": 1, "up": -1, "shift+tab": -1}
        if event.key in ("escape", "ctrl+c"):
            self.close()
        elif event.key == "enter":
            await self._finish(Message().time - event.time)
        elif event.key in moves:
            self._go_to(self._place + moves[event.key])
        elif event.key in ("left", "right") and self._blanks and self._blanks[self._place].choices:
            self._cycle(1 if event.key == "right" else -1)
        elif self._blanks:
            await self._field.take(event)
        return True
