"""Tells an agent, at the top of a reply, what its page did since the last one."""

from contextlib import suppress

from tabwarden.calls.offers import take_changes
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.diff import compute_diff, line_of, mutation_count
from tabwarden.page.element import parse_ref
from tabwarden.reply import Diff
from tabwarden.text import count, fitting, quote
from tabwarden.webmcp.wording import change_lines

_BUDGET = 600
_MAX_COMPARED = 2000


def remember_newcomers(view: View, diff: Diff) -> None:
    """Binds the refs that a diff introduces, as `find` binds those of its hits."""
    for change in (diff.structure + diff.content)[:50]:
        for ref in (change.ref, *(hit.ref for hit in change.controls or ())):
            element = view.page.elements.get(parse_ref(ref) or 0)
            if element and not view.agent.memory.identity(element.id):
                view.agent.memory.see(view.page, element)


def mark_heard(view: View) -> None:
    view.agent.unheard[view.tab_id] = view.mirror.change_log()


async def take_news(view: View) -> list[str]:
    log = view.agent.unheard.get(view.tab_id)
    mark_heard(view)
    tools = take_changes(view)
    if log is None:
        return []
    if log.replaced:
        return [f"Since your last call the tab loaded {quote(view.page.url, 200)}. Older refs are void."]
    lines = [f"~ address {quote(view.page.url, 200)}"] if log.url != view.page.url else []
    lines += change_lines(tools)
    view.agent.memory.note_changes(view.page, log.before, own=False)
    if len(log.before) > _MAX_COMPARED:
        return [f"Since your last call {count(len(log.before), 'element')} changed."]
    if log.before:
        diff = compute_diff(log, {}, view.restricted | await _ticking(view, list(log.before)))
        remember_newcomers(view, diff)
        told = fitting([line_of(change, 60) for change in (diff.structure + diff.content)[:6]], _BUDGET)
        untold = mutation_count(diff) - len(told)
        lines += told + ([f"(and {count(untold, 'more change')})"] if untold else [])
    return ["Since your last call:", *lines] if lines else []


async def _ticking(view: View, ids: list[int]) -> set[int]:
    """A clock is no news."""
    ticking: set[int] = set()
    changed = [view.mirror.address(view.page.elements[i]) for i in ids if i in view.page.elements]
    for frame in view.frames:
        if nodes := [address["node"] for address in changed if address["document"] == frame.document]:
            # A frame that cannot answer now is no reason to refuse the call that the news comes with.
            with suppress(Refused):
                ticking |= {e.id for e in await view.mirror.ask_for_elements([frame], "ticking", nodes=nodes)}
    return ticking
