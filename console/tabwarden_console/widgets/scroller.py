"""Lines that scroll, with a thumb in the last column.

Textual's ScrollView lays the whole screen out again whenever its length changes, which in a filter is
at every key, and then paints a second frame.
"""

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

_WHEEL_LINES = 3
_MAX_KEPT = 400


class Scroller(Widget):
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
                cells = (
                    self.line(row, width - 1, style) if row < length else [Segment(" " * (width - 1), style)]
                )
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
