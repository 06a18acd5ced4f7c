"""A list with a cursor that draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events

from tabwarden_console.ink import column, segments
from tabwarden_console.widgets.scroller import Scroller

Item = TypeVar("Item")
_MARGIN = 2
"""Rows kept in view beyond the cursor."""


class Rows(Scroller, Generic[Item]):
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
