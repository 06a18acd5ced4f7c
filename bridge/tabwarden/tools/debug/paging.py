"""A long list of lines as one reply's worth, with a cursor for the rest."""

from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import fitting, shorten
from tabwarden.tools.filtering import continuation, start_of

_BUDGET = BODY_BUDGET - 300


def page_of(heading: str, lines: list[str], cursor: str | None) -> tuple[Reply, slice]:
    """The reply, and which of the lines it holds. Page text in them must be quoted already."""
    start = start_of(cursor, len(lines))
    shown = fitting([shorten(line, _BUDGET - 1) for line in lines[start : start + _BUDGET]], _BUDGET)
    end = start + len(shown)
    following, more = continuation(end, len(lines), "lines")
    return Reply(text="\n".join([heading, *shown, *more]), cursor=following), slice(start, end)
