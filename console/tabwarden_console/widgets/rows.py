"""A list with a cursor that draws only the rows in view, so its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tabwarden_console.ink import column, ink

Item = TypeVar("Item")
_MARGIN = 2
"""Rows kept in view beyond the cursor."""


class Rows(ScrollView, Generic[Item], can_focus=False):
    ALLOW_SELECT = False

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
        self.cursor = 0
        self.active = False

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], cursor: int | None = None) -> None:
        """Scrolls only if the cursor moves, so that the mouse wheel is not fought."""
        before = self.cursor, len(self.items) > 0
        self.items = items
        self.cursor = max(0, min(len(items) - 1, self.cursor if cursor is None else cursor))
        self.virtual_size = Size(0, len(items))
        if before != (self.cursor, len(items) > 0) or self.scroll_offset.y > self.max_scroll_y:
            self._reveal_cursor()
        self.refresh()

    def move(self, rows: int) -> None:
        if self.items:
            self.show(self.items, self.cursor + rows)
            self._reveal_cursor()
            self._moved(self.items[self.cursor])

    def _reveal_cursor(self) -> None:
        height = self.size.height
        margin = min(_MARGIN, max(0, height - 1) // 2)
        top = min(max(self.scroll_offset.y, self.cursor + margin + 1 - height), self.cursor - margin)
        self.scroll_to(y=max(0, top), animate=False, force=True)

    def on_resize(self) -> None:
        self._reveal_cursor()

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (row := offset.y + self.scroll_offset.y) < len(self.items):
            if event.chain > 1:
                self.app.call_later(self._opened)
            else:
                self.cursor = row
                self.refresh()
                self._moved(self.items[row])

    def render_line(self, y: int) -> Strip:
        width, row = self.scrollable_content_region.width, y + self.scroll_offset.y
        style = self.rich_style
        if row >= len(self.items):
            return Strip.blank(width, style)
        mark = " "
        if row == self.cursor:
            mark = "▌" if self.active else "▏"
            style += self.app.console.get_style("cursor" if self.active else "cursor.resting")
            style += Style(reverse=self.active and self.app.no_color)
        text = ink((mark, "accent"), column(self._paint(self.items[row], width - 2), width - 2), " ")
        return Strip(text.render(self.app.console)).apply_style(style)
