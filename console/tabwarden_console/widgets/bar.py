"""One line of text that fits itself to the width."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget

from tabwarden_console.ink import Part, column, ink, segments


class Bar(Widget):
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
    return ink(*fitting)
