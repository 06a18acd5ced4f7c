"""Wrapped, scrollable text."""

from collections.abc import Callable

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size

from tabwarden_console.widgets.scroller import Scroller

Painter = Callable[[int], RenderableType]
"""Gives what to show at a width."""


class Sheet(Scroller):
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
