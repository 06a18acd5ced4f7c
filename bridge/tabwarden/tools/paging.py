"""Long answers, cut to one reply's worth, with a line that says what is left out and how to get it."""

from typing import Annotated

from pydantic import Field

from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import count, fence, fitting, quote, shorten

_BUDGET = BODY_BUDGET - 300


Cursor = Annotated[
    str | None, Field(pattern=r"^[0-9]{1,9}$", description="From the last reply, to get what it left out.")
]


def start_of(cursor: str | None, total: int) -> int:
    start = int(cursor or 0)
    if start and start >= total:
        raise Refused("invalid", f"The cursor {start} is past the end ({total}). Ask again without it.")
    return start


def paged_reply(lines: list[str], end: int, total: int, unit: str) -> Reply:
    """The lines tell of the things up to `end`. If more follow, the reply gives the cursor to them."""
    if end >= total:
        return Reply(text="\n".join(lines))
    more = f'({total - end:,} more {unit}: add "cursor": "{end}")'
    return Reply(text="\n".join([*lines, more]), cursor=str(end))


def one_page(lines: list[str]) -> list[str]:
    """As many leading lines as a reply holds. Page text in them must be quoted already."""
    return fitting([shorten(line, _BUDGET - 1) for line in lines[:_BUDGET]], _BUDGET)


def page_of(heading: str, lines: list[str], cursor: str | None) -> tuple[Reply, slice]:
    """The reply, and which of the lines it holds."""
    start = start_of(cursor, len(lines))
    shown = one_page(lines[start:])
    end = start + len(shown)
    return paged_reply([heading, *shown], end, len(lines), "lines"), slice(start, end)


def fenced_end(text: str, start: int) -> int:
    """Where a reply's worth ends: at a line break if one is near, and short enough once it is escaped."""
    end = start + BODY_BUDGET - 200
    while len(fence(text[start:end])) > BODY_BUDGET:
        end = start + (end - start) * 3 // 4
    if end >= len(text):
        return len(text)
    return text.rfind("\n", (start + end) // 2, end) + 1 or end


def fenced_start(text: str, budget: int, advice: str) -> str:
    """As much of the text as fits once it is escaped, and how to get the rest."""
    kept = budget
    while len(fence(text[:kept])) > budget + 100:
        kept = kept * 3 // 4
    rest = f"\n({len(text) - kept:,} more characters: {advice})" if len(text) > kept else ""
    return fence(text[:kept]) + rest


def restricted_notice(view: View) -> list[str]:
    closed = [frame for frame in view.page.frames.values() if not view.may_see(frame)]
    lines = [f"(frame {f.id} from {quote(f.origin)} is not opened yet: pass its frameId)" for f in closed[:3]]
    rest = f'({count(len(closed) - 3, "more such frame")}: tabs with action "frames" lists all)'
    return [*lines, rest] if closed[3:] else lines


def pdf_notice(view: View) -> list[str]:
    frames = [frame for frame in view.frames if frame.document in view.mirror.pdfs]
    return [
        f"Frame {frame.id} is a PDF: read with that frameId gives its text."
        if frame.host
        else "This is a PDF: read gives its text."
        for frame in frames[:3]
    ]
