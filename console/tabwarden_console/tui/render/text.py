"""The one way by which text reaches the screen.

Textual reads a plain string as markup, in which `[@click=…]` runs an action, and it passes escape
and bidi characters on to the terminal. So widgets are given only what `styled` returns.
"""

import time
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from rich.console import Console, Group
from rich.segment import Segment
from rich.style import Style
from rich.text import Span, Text

from tabwarden.json_values import to_text
from tabwarden.text import inert, inert_json

Part = str | tuple[str, str] | Text
"""Text, text with the name of a style from the theme, or something already styled."""


def styled(*parts: Part, lines: bool = False) -> Text:
    """Joins parts into text that is never markup and drives no terminal. One line, unless `lines`."""
    plain, spans = "", []
    for part in parts:
        start = len(plain)
        if isinstance(part, Text):
            plain += part.plain
            spans += [Span(span.start + start, span.end + start, span.style) for span in part.spans]
            continue
        words, style = (part, "") if isinstance(part, str) else part
        plain += inert(words if lines else words.replace("\n", "⏎").replace("\t", " "))
        if style and words:
            spans.append(Span(start, len(plain), style))
    return Text(plain, spans=spans, end="\n" if lines else "", overflow="fold", tab_size=4)


def paragraphs(said: Iterable[tuple[str, str]]) -> Group:
    """Each text in its style, from a new line. Empty ones take no room."""
    return Group(*(styled(part, lines=True) for part in said if part[0]))


def column(part: Part, width: int, align: Literal["left", "right"] = "left") -> Text:
    """Exactly `width` cells, with an ellipsis where something was cut."""
    if width <= 0:
        return Text()
    text = styled(part)
    text.truncate(width, overflow="ellipsis")
    (text.pad_left if align == "right" else text.pad_right)(width - text.cell_len)
    return text


def segments(text: Text, base: Style, console: Console) -> list[Segment]:
    """As `Text.render` over a base style, for one short line, without its sorting and stacking."""
    plain, spans = text.plain, text.spans
    edges = sorted({0, len(plain), *(min(edge, len(plain)) for span in spans for edge in span[:2])})
    cut = []
    for start, end in pairwise(edges):
        style = base
        for span in spans:
            if span.start <= start < span.end:
                style += console.get_style(span.style)
        cut.append(Segment(plain[start:end], style))
    return cut


def spread(left: Text, right: Text, width: int) -> Text:
    """One part at each end of a line. The left gives way."""
    return styled(column(left, width - right.cell_len - 1), " ", right) if right else column(left, width)


def clickable(text: Text, command: str) -> Text:
    """A click on the text runs the named command."""
    text.apply_meta({"command": command})
    return text


def without_scheme(url: str) -> str:
    return url.removeprefix("https://").removeprefix("http://")


def clock_time(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at))


def day_and_minute(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def day_and_time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


def minutes(seconds: float) -> str:
    whole, rest = divmod(max(0, int(seconds)), 60)
    return f"{whole}:{rest:02}"


def pretty_json(value: object) -> str:
    """Unsafe characters become JSON's own escapes, so the text is inert and still means the same."""
    return inert_json(to_text(value, indent=2))
