"""Wrapped, scrollable text."""

from collections.abc import Callable

from rich.console import RenderableType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

Painter = Callable[[int], RenderableType]
"""Gives what to show at a width."""


class Sheet(ScrollView, can_focus=False):
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._painter: Painter = lambda width: ""
        self._subject: object = None
        self._laid_out: tuple[object, list[Strip]] = None, []

    def show(self, subject: object, painter: Painter) -> None:
        """Does nothing while `subject`, which stands for all that is painted, stays the same."""
        if subject != self._subject:
            self._subject, self._painter, self._laid_out = subject, painter, (None, [])
            self.scroll_to(y=0, animate=False)
            self.refresh(layout=True)
            self.on_resize()

    def lines_at(self, width: int) -> list[Strip]:
        conditions = width, self.app.theme
        if width > 0 and self._laid_out[0] != conditions:
            console = self.app.console
            options = console.options.update(width=width, height=None, highlight=False, markup=False)
            lines = console.render_lines(self._painter(width), options, pad=False)
            self._laid_out = conditions, [Strip(line) for line in lines]
        return self._laid_out[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines_at(width))

    def on_resize(self) -> None:
        self.virtual_size = Size(0, len(self.lines_at(self.scrollable_content_region.width)))

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        lines, row = self.lines_at(width), y + self.scroll_offset.y
        line = lines[row] if row < len(lines) else Strip([])
        return line.adjust_cell_length(width).apply_style(self.rich_style)

    @property
    def lines_below(self) -> int:
        return max(0, self.virtual_size.height - self.scroll_offset.y - self.size.height)

    def move(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False)
