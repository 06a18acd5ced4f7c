"""Widgets that know nothing of a session: a frame, a bar, a text field, a list of rows and scrolling text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from rich.console import RenderableType
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, Static

from tabwarden_console.tui.render.text import Part, column, paragraphs, segments, styled


def lag_of(event: events.Key) -> float:
    """A key that waited in the queue was pressed before whatever has been drawn since."""
    return Message().time - event.time


class Framed(Vertical):
    _edges = Text(), Text()

    def set_edges(self, title: Text, subtitle: Text) -> None:
        """Textual paints the widget again even for the same words."""
        if (title, subtitle) != self._edges:
            self._edges = self.border_title, self.border_subtitle = title, subtitle


class Bar(Widget):
    """One line of text that fits itself to the width."""

    ALLOW_SELECT = False

    def __init__(self, paint: Callable[[int], Text], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._paint = paint
        self._painted = Text()

    def update(self) -> None:
        if self.display and self._paint(self.size.width) != self._painted:
            self.refresh()

    def render_line(self, y: int) -> Strip:
        self._painted = self._paint(self.size.width)
        line = column(self._painted, self.size.width)
        return Strip(segments(line, self.rich_style, self.app.console))


def fit(parts: Iterable[Text], width: int, gap: str = "   ") -> Text:
    """As many leading parts as fit whole."""
    fitting: list[Part] = []
    for part in parts:
        width -= part.cell_len + (len(gap) if fitting else 0)
        if fitting and width < 0:
            break
        fitting += [gap, part] if fitting else [part]
    return styled(*fitting)


def _ignore(text: str) -> None:
    pass


class Field(Horizontal):
    """One labelled line of input. It is given its keys directly, so none can overtake another."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._label = Static()
        self._input = Input(compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self._input.can_focus = False
        self._submit: Callable[[str], None] = _ignore
        self._change: Callable[[str], None] = _ignore
        self._cancel: Callable[[str], None] = _ignore
        self._reported = ""
        self.special_keys: dict[str, Callable[[], None]] = {}
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def is_open(self) -> bool:
        return self._input.can_focus

    @property
    def value(self) -> str:
        return self._input.value

    @value.setter
    def value(self, text: str) -> None:
        self._reported = self._input.value = styled(text).plain
        self._input.cursor_position = len(self._reported)

    def open(
        self,
        label: str,
        *,
        value: str = "",
        placeholder: str = "",
        secret: bool = False,
        submit: Callable[[str], None] = _ignore,
        change: Callable[[str], None] = _ignore,
        cancel: Callable[[str], None] = _ignore,
    ) -> None:
        self._submit, self._change, self._cancel = submit, change, cancel
        self._label.update(styled(label))
        self._input.placeholder, self._input.password = styled(placeholder).plain, secret
        self.value = value
        self.display = self._input.can_focus = True
        self.screen.set_focus(self._input, scroll_visible=False)

    def close(self) -> None:
        self.display = self._input.can_focus = False
        self.screen.set_focus(None)

    async def take(self, event: events.Key) -> None:
        if event.key in ("enter", "escape", "ctrl+c"):
            self.close()
            (self._submit if event.key == "enter" else self._cancel)(self.value)
        elif event.key in self.special_keys:
            self.special_keys[event.key]()
        elif event.is_printable and event.character:
            self.insert(event.character)
        else:
            self.screen.set_focus(self._input, scroll_visible=False)
            bound = self.screen.active_bindings.get(event.key)
            if bound and bound.node is self._input:
                await self._input.run_action(bound.binding.action)
                self._report()

    def insert(self, text: str) -> None:
        self._input.replace(styled(text).plain, *self._input.selection)
        self._report()

    def _report(self) -> None:
        if self.value != self._reported:
            self._reported = self.value
            self._change(self.value)


def open_field(screen: Widget) -> Field | None:
    return next((field for field in screen.walk_children(Field) if field.is_open), None)


_WHEEL_LINES = 3
_MAX_KEPT = 400


class Scroller(Widget):
    """Lines that scroll, with a thumb in the last column.

    Textual's ScrollView lays the whole screen out again whenever its length changes, which in a filter is
    at every key, and then paints a second frame.
    """

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._top = 0
        self._strips: dict[object, Strip] = {}
        self._kept_for: object = None

    @property
    def length(self) -> int:
        raise NotImplementedError

    def line(self, row: int, width: int, style: Style) -> list[Segment]:
        """Exactly `width` cells, over the widget's own `style`."""
        raise NotImplementedError

    def look_of(self, row: int) -> object:
        """A line is drawn once for each look, until `forget`."""
        return None

    def forget(self) -> None:
        self._strips = {}
        self.refresh()

    @property
    def top(self) -> int:
        """The first line in view."""
        return max(0, min(self._top, self.length - self.size.height))

    @top.setter
    def top(self, line: int) -> None:
        before, self._top = self.top, line
        self._top = self.top
        if self._top != before:
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.size
        top, length, style = self.top, self.length, self.rich_style
        thumb = range(0)
        if length > height:
            size = max(1, height * height // length)
            start = round((height - size) * top / (length - height))
            thumb = range(start, start + size)
        if len(self._strips) > _MAX_KEPT or (width, style) != self._kept_for:
            self._strips, self._kept_for = {}, (width, style)
        strips, filters, background = [], self.get_line_filters(), self.background_colors[1]
        for y in crop.line_range:
            row = top + y
            key = (row, self.look_of(row)) if row < length else None, y in thumb
            if key not in self._strips:
                blank = [Segment(" " * (width - 1), style)]
                cells = self.line(row, width - 1, style) if row < length else blank
                cells.append(Segment("┃" if y in thumb else " ", style + self.app.console.get_style("muted")))
                for line_filter in filters:
                    cells = line_filter.apply(cells, background)
                self._strips[key] = Strip(cells, width)
            strips.append(self._strips[key].crop(crop.x, crop.right))
        return strips

    def on_mouse_scroll_down(self) -> None:
        self.top += _WHEEL_LINES

    def on_mouse_scroll_up(self) -> None:
        self.top -= _WHEEL_LINES

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x == self.size.width - 1:
            self.capture_mouse()
            self._drag_to(event.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._drag_to(event.y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _drag_to(self, y: int) -> None:
        self.top = (self.length - self.size.height) * y // max(1, self.size.height - 1)


Item = TypeVar("Item")
_MARGIN = 2
"""Rows kept in view beyond the cursor."""


class RowList(Scroller, Generic[Item]):
    """A list with a cursor that draws only the rows in view, so its length costs nothing."""

    def __init__(
        self,
        paint: Callable[[Item, int], Text],
        moved: Callable[[Item], None] = lambda item: None,
        opened: Callable[[], object] = lambda: None,
    ) -> None:
        """`moved` hears of the operator's own moves, and `opened` of a double click."""
        super().__init__()
        self._paint, self._moved, self._opened = paint, moved, opened
        self.items: Sequence[Item] = ()
        self.excuse = Text()
        """Stands in for the rows while there are none."""
        self.marked: Item | None = None
        self.cursor = 0
        self.active = False
        self._stamp: object = None
        self._drawn_cursor = 0, False

    @property
    def length(self) -> int:
        return len(self.items) or int(bool(self.excuse))

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], cursor: int | None = None, stamp: object = None) -> None:
        """Rows are painted again only for another list, or another `stamp`: all else that they depend on."""
        before, stamp = (self.cursor, len(self.items) > 0), (stamp, self.app.theme)
        if items is not self.items or stamp != self._stamp:
            self.items, self._stamp = items, stamp
            self.forget()
        self._place_cursor(self.cursor if cursor is None else cursor)
        # Otherwise the list stays where the mouse wheel left it.
        if before != (self.cursor, len(items) > 0):
            self._reveal_cursor()

    def mark(self, item: Item | None) -> None:
        """Singles out one item for `paint`, without painting the others again."""
        if item != self.marked:
            self.marked = item
            self.refresh()

    def move(self, rows: int) -> None:
        if self.items:
            self._place_cursor(self.cursor + rows)
            self._reveal_cursor()
            self._moved(self.items[self.cursor])

    def _place_cursor(self, row: int) -> None:
        self.cursor = max(0, min(len(self.items) - 1, row))
        if self._drawn_cursor != (self.cursor, self.active):
            self._drawn_cursor = self.cursor, self.active
            self.refresh()

    def _reveal_cursor(self) -> None:
        if height := self.size.height:
            margin = min(_MARGIN, (height - 1) // 2)
            self.top = min(max(self.top, self.cursor + margin + 1 - height), self.cursor - margin)

    def on_resize(self) -> None:
        self._reveal_cursor()

    def on_click(self, event: events.Click) -> None:
        if (row := event.y + self.top) >= len(self.items) or event.x == self.size.width - 1:
            return
        if event.chain == 2:
            self.app.call_later(self._opened)
        else:
            self._place_cursor(row)
            self._moved(self.items[row])

    def look_of(self, row: int) -> object:
        if not self.items:
            return None
        return self.active if row == self.cursor else None, self.items[row] == self.marked

    def line(self, row: int, width: int, style: Style) -> list[Segment]:
        console, mark = self.app.console, " "
        if not self.items:
            return segments(column(self.excuse, width), style, console)
        if row == self.cursor:
            mark = "▌" if self.active else "▏"
            style += console.get_style("cursor" if self.active else "cursor.resting")
            style += Style(reverse=self.active and self.app.no_color)
        text = column(self._paint(self.items[row], width - 1), width - 1)
        return [Segment(mark, style + console.get_style("accent")), *segments(text, style, console)]


Painter = Callable[[int], RenderableType]
"""Gives what to show at a width."""


class TextView(Scroller):
    """Wrapped, scrollable text."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._painter: Painter = lambda width: ""
        self._subject: object = None
        self._laid_out: tuple[object, list[list[Segment]]] = None, []

    def show(self, subject: object, painter: Painter) -> None:
        """Does nothing while `subject`, which stands for all that is painted, stays the same."""
        if subject != self._subject:
            self._subject, self._painter, self._laid_out, self._top = subject, painter, (None, []), 0
            self.forget()
            self.refresh(layout=self.styles.is_auto_height)

    def say(self, said: Sequence[tuple[str, str]], margin: int = 0) -> None:
        """Shows each text in its style, or hides if all are empty."""
        self.display = any(words for words, _ in said)
        self.show(said, lambda width: Padding(paragraphs(said), (0, margin)))

    def _lines(self, width: int) -> list[list[Segment]]:
        conditions = width, self.app.theme
        if width > 0 and self._laid_out[0] != conditions:
            console = self.app.console
            options = console.options.update(width=width, height=None, highlight=False, markup=False)
            self._laid_out = conditions, console.render_lines(self._painter(width), options, pad=False)
        return self._laid_out[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width - 1))

    @property
    def length(self) -> int:
        return len(self._lines(self.size.width - 1))

    @property
    def lines_below(self) -> int:
        return max(0, self.length - self.top - self.size.height)

    def look_of(self, row: int) -> object:
        return self.app.theme

    def line(self, row: int, width: int, style: Style) -> list[Segment]:
        return list(Segment.apply_style(Segment.adjust_line_length(self._lines(width)[row], width), style))

    def move(self, lines: int) -> None:
        self.top += lines
