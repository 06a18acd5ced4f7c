"""`evaluate` with no script. It answers from the inventory, in which secrets are already masked."""

import json
from html import escape
from typing import Any

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page import reading
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.hits import line_for
from tabwarden.page.inventory import Inventory
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import count, quote, shorten
from tabwarden.tools.debug.arguments import DebugArguments, Query
from tabwarden.tools.debug.paging import page_of
from tabwarden.tools.debug.status import page_status
from tabwarden.tools.filtering import continuation, start_of
from tabwarden.tools.targets import resolve

_MAX_MATCHES = 200
_MAX_LENGTH = BODY_BUDGET - 1000
_VOID_TAGS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}


def _markup(page: Inventory, element: Element, limit: int) -> str:
    """As it renders, with shadow roots in place. It stops at frames."""
    markup = ""
    stack: list[Element | str] = [element]
    while stack and len(markup) <= limit:
        part = stack.pop()
        if isinstance(part, str):
            markup += part
            continue
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in part.attrs.items())
        markup += f"<{part.tag}{attributes}>"
        stack.append("" if part.tag in _VOID_TAGS else f"</{part.tag}>")
        stack += [page.elements[p] if isinstance(p, int) else escape(p, False) for p in part.content[::-1]]
    return markup


def _extract(view: View, element: Element, query: Query, restricted: set[int]) -> Any:
    limit = min(query.max_len or _MAX_LENGTH, _MAX_LENGTH)
    if query.extract == "attrs":
        return {name: shorten(value, limit) for name, value in element.attrs.items()}
    if query.extract == "html":
        return shorten(_markup(view.page, element, limit), limit)
    if query.extract == "value" or query.inputs:
        return element.value and shorten(element.value, limit)
    return shorten(reading.read(view.page, element, restricted, markdown=False), limit)


async def _matches(view: View, query: Query) -> list[Element]:
    if query.selector:
        is_ref = parse_ref(query.selector) is not None
        found = [await resolve(view, query.selector)] if is_ref else await view.select(query.selector)
    else:
        found = [view.root]
    if not query.inputs:
        return found
    restricted = view.restricted
    inside = {e.id: e for top in found for e in view.page.walk(top) if e.flags & Flag.FIELD}
    return [field for field in inside.values() if field.id not in restricted]


async def _answer(call: ToolContext, view: View, query: Query, cursor: str | None) -> Outcome:
    if query.state:
        return await page_status(call, view)
    found = await _matches(view, query)
    summary = f"{len(found):,} matched"
    if not found:
        return Outcome(Reply(text=f"{summary}. Use find to search by words.", matched=0), summary)
    is_list = query.all or query.inputs
    start = start_of(cursor, len(found))
    wanted, restricted = found[start : start + (_MAX_MATCHES if is_list else 1)], view.restricted
    values = [_extract(view, element, query, restricted) for element in wanted]
    hits = view.show(wanted)
    lines = [
        line_for(hit) if query.inputs else f"{hit.ref} {_quoted(value)}"
        for hit, value in zip(hits, values, strict=True)
    ]
    reply, shown = page_of(summary, lines, None)
    reply.cursor, more = continuation(start + shown.stop, len(found), "elements")
    reply.text = "\n".join([*reply.text.split("\n")[: shown.stop + 1], *more])
    reply.matched, reply.hits, reply.value = len(found), hits[shown], values[shown] if is_list else values[0]
    return Outcome(reply, count(len(found), "element"))


def _quoted(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{quote(name)}={quote(text, None)}" for name, text in value.items())
    return json.dumps(value) if value is None else quote(value, None)


async def plan_query(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    query = arguments.query if isinstance(arguments.query, Query) else Query(selector=arguments.query)
    if not (query.selector or query.inputs or query.text or query.state):
        raise Refused("invalid", "A `query` needs a `selector`, or one of `inputs`, `text` and `state`.")
    subject = quote(query.selector) if query.selector else "the page"
    return await call.plan_reading(
        arguments, "query", subject, lambda view: _answer(call, view, query, arguments.cursor)
    )
