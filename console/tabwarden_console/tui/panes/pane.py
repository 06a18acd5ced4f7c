"""What all panes have in common: a frame, a list or a sheet, a filter, and the keys that move in them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text
from textual.app import ComposeResult

from tabwarden.text import fold
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.render.text import Part, styled
from tabwarden_console.tui.widgets import Field, Framed, Painter, RowList, TextView

Item = TypeVar("Item")
_FAR = 10**9


class Pane(Framed, Generic[Item]):
    label: ClassVar[str]
    filter_hint: ClassVar[str] = ""
    """What the empty filter field suggests. A pane with none has no filter."""
    enter: ClassVar[str] = ""
    """The command that a double click runs."""

    def __init__(self, ctx: ScreenContext) -> None:
        self.scope = self.label.lower()
        super().__init__(id=self.scope)
        self.ctx, self.view = ctx, ctx.view
        self.rows = RowList(self.paint, self._moved_by_operator, self._double_clicked)
        self.sheet, self.field = TextView(), Field()
        self.typed = ""
        """The filter."""
        self.status = ""
        """A few words for the frame's lower edge."""

    def compose(self) -> ComposeResult:
        yield self.field
        yield self.rows
        yield self.sheet

    def on_resize(self) -> None:
        self.ctx.redraw()

    def draw(self) -> None:
        """Brings the pane up to date. Called after every key and event, so cheap when nothing changed."""
        raise NotImplementedError

    def paint(self, item: Item, width: int) -> Text:
        raise NotImplementedError

    def moved(self, item: Item) -> None:
        """The operator put the cursor on `item`."""

    def copies(self) -> dict[str, str]:
        """What can be copied from here, by name."""
        return {}

    def _moved_by_operator(self, item: Item) -> None:
        self.moved(item)
        self.ctx.redraw()

    async def _double_clicked(self) -> None:
        if self.enter:
            await self.ctx.run(self.enter)

    def show_rows(self, items: Sequence[Item], cursor: int | None = None, stamp: object = None) -> None:
        self.rows.display, self.sheet.display = True, False
        self.rows.show(items, cursor, stamp)

    def show_sheet(self, subject: object, painter: Painter) -> None:
        self.rows.display, self.sheet.display = False, True
        self.rows.show(())
        self.sheet.show(subject, painter)

    def show_text(self, subject: object, content: RenderableType) -> None:
        self.show_sheet(subject, lambda width: Padding(content, (0, 1)))

    def show_empty(self, *advice: Part) -> None:
        """An empty pane says what to do next."""
        text = styled(*((part, "muted") if isinstance(part, str) else part for part in advice), lines=True)
        self.status = ""
        self.show_sheet(text, lambda width: Padding(text, (1 if self.size.height > 5 else 0, 2, 0, 2)))

    def show_no_match(self) -> None:
        """In the list itself: swapping it for the sheet would cost a new layout in mid-word."""
        self.rows.excuse = styled((" No match. ", "muted"), self.key("back"), (" clears.", "muted"))
        self.status = "no match"
        self.show_rows(())

    def key(self, command: str) -> Part:
        return self.ctx.keymap.label(command), "key"

    @property
    def can_act(self) -> bool:
        """Nothing is done to a page that is shown as it was."""
        return self.ctx.can_act and not self.view.past

    def can(self, name: str) -> bool:
        if name == self.enter:
            return self.rows.current is not None
        return name != "filter" or bool(self.filter_hint)

    def do_filter(self) -> None:
        self.field.open(
            "/", value=self.typed, placeholder=self.filter_hint, change=self.set_filter,
            cancel=lambda _: self.set_filter(""),
        )  # fmt: skip
        self.field.special_keys = {"down": self.do_down, "up": self.do_up}

    def set_filter(self, typed: str) -> None:
        self.typed = typed

    def _move(self, lines: int) -> None:
        (self.rows if self.rows.display else self.sheet).move(lines)

    def do_down(self) -> None:
        self._move(1)

    def do_up(self) -> None:
        self._move(-1)

    def do_page_down(self) -> None:
        self._move(max(1, self.size.height - 1))

    def do_page_up(self) -> None:
        self._move(-max(1, self.size.height - 1))

    def do_top(self) -> None:
        self._move(-_FAR)

    def do_bottom(self) -> None:
        self._move(_FAR)


_TOKEN = re.compile(r'(?:(\w+):)?(?:"([^"]*)"?|(\S*))')


@dataclass(frozen=True)
class Filter:
    """What is typed after `/`: words, and terms such as role:button or region:"Open orders"."""

    words: tuple[str, ...]
    """Folded, as the text that they are looked for in must be."""
    terms: dict[str, str]

    def matches(self, text: str) -> bool:
        return all(word in text for word in self.words)


class IncrementalFilter(Generic[Item]):
    """Filters one long list again and again. A longer filter starts from what the shorter one found."""

    def __init__(self, items: list[Item], text_of: Callable[[Item], str]) -> None:
        self._items, self._text_of = items, text_of
        self._trail: list[tuple[tuple[str, ...], list[Item], list[str]]] = []

    def find(self, words: tuple[str, ...]) -> list[Item]:
        if not self._trail:
            self._trail.append(((), self._items, list(map(self._text_of, self._items))))
        while not all(any(old in word for word in words) for old in self._trail[-1][0]):
            self._trail.pop()
        applied, items, texts = self._trail[-1]
        if fresh := [word for word in words if word not in applied]:
            for word in fresh:
                kept = [word in text for text in texts]
                items, texts = list(compress(items, kept)), list(compress(texts, kept))
            self._trail.append((words, items, texts))
        return items


def parse_filter(typed: str, names: Collection[str] = ()) -> Filter:
    """A term with no value yet is ignored, so that the list does not blink while it is typed."""
    words, terms = [], {}
    for token in _TOKEN.finditer(typed):
        name, value = (token[1] or "").lower(), token[2] or token[3] or ""
        if name not in names:
            words.append(fold(f"{name}:{value}" if name else value))
        elif value:
            terms[name] = value
    return Filter(tuple(filter(None, words)), terms)
