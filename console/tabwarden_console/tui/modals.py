"""The modals that open over the main screen: a list to pick from, text to read, JSON to edit, a form."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import isawaitable
from typing import Any

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import TextArea

from tabwarden.errors import TabwardenError
from tabwarden.text import MASK, fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.grammar import parse_json_object
from tabwarden_console.tui.render.text import column, paragraphs, pretty_json, spread, styled
from tabwarden_console.tui.widgets import Field, RowList, TextView, lag_of

_TOO_QUICK = "Ignored: that was too quick. Wait a moment, then press it once."


class Modal(ModalScreen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def frame(self, title: str, keys: str) -> Vertical:
        frame = Vertical(classes="box")
        frame.border_title, frame.border_subtitle = styled(title), styled(keys)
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
class MenuItem:
    label: str
    run: Callable[[], Awaitable[object] | None] | None
    """None for a row that is only there to be read."""
    detail: str = ""
    key: str = ""
    about: str = ""
    """Shown whole under the list, while the cursor is on the row."""
    other_keys: Mapping[str, Callable[[], Awaitable[object]]] = dataclasses.field(default_factory=dict)
    """What else can be done with the row, by key."""


class Picker(Modal):
    """Typing narrows the list, and Enter runs the choice under the cursor."""

    def __init__(
        self, title: str, choices: Sequence[MenuItem], start: int = 0, keys: str = "enter choose · esc cancel"
    ) -> None:
        super().__init__()
        self.heading, self._choices, self._start, self._keys = title, choices, start, keys
        self._label_width = max(styled(choice.label).cell_len for choice in choices)
        self.field = Field()
        self._rows = RowList[MenuItem](self._paint, lambda _: self._explain(), self._choose)
        self._about = TextView(id="about")
        self._about.display = any(choice.about for choice in choices)
        self._rows.active, self._rows.excuse = True, styled((" No match.", "muted"))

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
        self._about.show(said, lambda width: paragraphs(said))

    def _paint(self, choice: MenuItem, width: int) -> Text:
        label = styled(column(choice.label, self._label_width + 2), (choice.detail[:200], "muted"))
        label.rstrip()
        return spread(label, styled((choice.key, "key")), width)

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


class GuardedPicker(Picker):
    """For choices that give something away. Words meant for another window must not pick one."""

    def __init__(self, title: str, choices: Sequence[MenuItem], ctx: ScreenContext) -> None:
        super().__init__(title, choices, keys="↑ ↓ move · enter choose · esc cancel")
        self._ctx, self._opened_at = ctx, ctx.guard.clock()

    def _open_field(self) -> None:
        """It has none."""

    async def take(self, event: events.Key) -> bool:
        if event.key in ("j", "k"):
            self._rows.move(1 if event.key == "j" else -1)
        elif event.key in ("escape", "ctrl+c"):
            self.close()
        elif event.is_printable:
            self.close()
            self._ctx.say("Ignored: you were typing. Choose with the arrows and Enter.", "doubtful")
        elif event.key == "enter" and self._ctx.guard.is_hasty("enter", self._opened_at, lag_of(event)):
            self._explain(_TOO_QUICK)
        else:
            await super().take(event)
        return True


class TextModal(Modal):
    def __init__(self, title: str, content: RenderableType) -> None:
        super().__init__()
        self._heading, self._content, self._sheet = title, content, TextView()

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


class JsonEditor(Modal):
    """`submit` raises TabwardenError to keep the editor open with a complaint."""

    def __init__(self, title: str, value: dict[str, Any], submit: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._heading, self._submit, self._complaint = title, submit, TextView(id="complaint")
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
            self._complaint.say([(str(error), "bad")])
        else:
            self.close()


_MAX_LABEL = 28
_AROUND = 5
"""Fields on show on each side of the current one."""


@dataclass
class FormField:
    label: str
    value: str = ""
    hint: str = ""
    """Shown while it is empty."""
    about: str = ""
    choices: Sequence[str] = ()
    secret: bool = False


class FormFieldError(TabwardenError):
    """A complaint about one field, which the form then goes to."""

    def __init__(self, field: FormField, problem: str) -> None:
        super().__init__(problem)
        self.field = field


class FormModal(Modal):
    """`submit` reads the fields, and raises TabwardenError to keep the form open with a complaint.

    What it returns runs once the form has closed.
    """

    def __init__(
        self,
        ctx: ScreenContext,
        title: str,
        fields: Sequence[FormField],
        submit: Callable[[], Awaitable[Callable[[], Awaitable[object] | None]]],
        *,
        verb: str,
        intro: Text,
    ) -> None:
        super().__init__()
        self._ctx, self._heading, self._fields, self._submit = ctx, title, fields, submit
        self._keys = " · ".join([*["↑ ↓ move"] * (len(fields) > 1), f"enter {verb}", "esc cancel"])
        self._intro, self._place, self._opened_at = intro, 0, ctx.guard.clock()
        self._typed = False
        self._width = min(_MAX_LABEL, max((styled(field.label).cell_len for field in fields), default=0)) + 1
        self._above, self._input, self._below = TextView(), Field(), TextView()
        self._about = TextView(id="about")

    def compose(self) -> ComposeResult:
        with self.frame(self._heading, self._keys):
            yield (intro := TextView(id="intro"))
            intro.show(self._intro, lambda width: self._intro)
            yield from (self._above, self._input, self._below, self._about)

    def on_mount(self) -> None:
        self._go_to(0)

    def on_click(self, event: events.Click) -> None:
        # A stray click must not throw the typing away.
        event.prevent_default()
        if (place := event.style.meta.get("field")) is not None:
            self._go_to(place)

    def _line(self, place: int, width: int) -> Text:
        field = self._fields[place]
        value = (MASK if field.secret else field.value, "") if field.value else (field.hint, "said")
        line = column(styled(" ", column((field.label, "muted"), self._width), " ", value), width)
        line.apply_meta({"field": place})
        return line

    def _list(self, sheet: TextView, places: range) -> None:
        sheet.display = bool(places)
        sheet.show(object(), lambda width: Text("\n").join(self._line(place, width) for place in places))

    def _go_to(self, place: int, complaint: str = "") -> None:
        total = len(self._fields)
        self._place = place = place % max(1, total)
        first = max(0, min(place - _AROUND, total - 2 * _AROUND - 1))
        self._list(self._above, range(first, place))
        self._list(self._below, range(place + 1, min(total, first + 2 * _AROUND + 1)))
        said = [(complaint, "bad")]
        if total:
            field = self._fields[place]
            label = column(field.label, self._width).plain
            self._input.open(
                label, value=field.value, placeholder=field.hint, secret=field.secret, change=self._change
            )
            choices = f"← → choose: {', '.join(field.choices)}"[:300] if field.choices else ""
            position = f"Field {place + 1} of {total}." if total > 2 * _AROUND + 1 else ""
            said += [(field.about[:400], "muted"), (choices, "accent"), (position, "muted")]
        self._about.say(said)

    def _change(self, text: str) -> None:
        self._fields[self._place].value, self._typed = text, True

    def _cycle(self, places: int) -> None:
        field = self._fields[self._place]
        ring = ["", *field.choices]
        here = ring.index(field.value) if field.value in ring else 0
        self._change(ring[(here + places) % len(ring)])
        self._input.value = field.value

    async def _finish(self, lag: float) -> None:
        # The Enter that opened the form, held down, must not also send it.
        if not self._typed and self._ctx.guard.is_hasty("enter", self._opened_at, lag):
            self._go_to(self._place, _TOO_QUICK)
            return
        try:
            sequel = await self._submit()
        except TabwardenError as error:
            faulty = error.field if isinstance(error, FormFieldError) else None
            places = (place for place, field in enumerate(self._fields) if field is faulty)
            self._go_to(next(places, self._place), str(error))
            return
        self.close()
        if isawaitable(outcome := sequel()):
            await outcome

    async def take(self, event: events.Key) -> bool:
        moves = {"down": 1, "tab": 1, "up": -1, "shift+tab": -1}
        if event.key in ("escape", "ctrl+c"):
            self.close()
        elif event.key == "enter":
            await self._finish(lag_of(event))
        elif event.key in moves:
            self._go_to(self._place + moves[event.key])
        elif event.key in ("left", "right") and self._fields and self._fields[self._place].choices:
            self._cycle(1 if event.key == "right" else -1)
        elif self._fields:
            await self._input.take(event)
        return True
