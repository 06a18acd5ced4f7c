"""A reply's whole text: news, progress, the tool's own words and the operator's, within the limit."""

from collections.abc import Callable

from tabwarden.reply import MAX_TEXT, Reply
from tabwarden.text import fitting, quote

_NEWS_BUDGET = 1500
_CUT = "\n(cut short here)"


def compose(
    reply: Reply, news: list[str], progress: list[str], note: str | None, hide: Callable[[Reply], Reply]
) -> Reply:
    """`hide` masks secrets. It runs before the cut, which could leave half of one."""
    news = fitting(news, _NEWS_BUDGET)
    remarks = []
    if reply.edit:
        changed = ", ".join(f"{name} = {quote(str(value), 200)}" for name, value in reply.edit.items())
        remarks.append(f"The operator edited this call ({changed}). Do not retry the original.")
    if note:
        remarks.append(f"The operator's note: {quote(note, 1000)}")
    reply.text = "\n".join([*news, *progress, reply.text, *remarks])
    reply = hide(reply)
    if len(reply.text) > MAX_TEXT:
        # The tool sized its own text, so the news gives way first.
        reply.text = reply.text.removeprefix("\n".join([*news, ""]))
    if len(reply.text) > MAX_TEXT:
        reply.text = reply.text[: MAX_TEXT - len(_CUT)] + _CUT
    return reply
