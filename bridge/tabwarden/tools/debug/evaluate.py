"""evaluate and main_world: a query of the inventory, or an agent's own JavaScript."""

import json
from dataclasses import replace
from html import escape
from typing import Any

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page import reading
from tabwarden.page.element import Element, Flag, parse_ref
from tabwarden.page.hits import line_for
from tabwarden.page.inventory import TOP_FRAME, Frame, Inventory
from tabwarden.page.verdict import ReadBack
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.cards import Fact, Intent
from tabwarden.protocol.commands import DebuggerProblem, RunScript
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import count, quote, shorten
from tabwarden.tools.debug.arguments import DebugArguments, DomQuery
from tabwarden.tools.debug.status import page_status
from tabwarden.tools.locators import resolve
from tabwarden.tools.paging import fenced_start, one_page, paged_reply, start_of

SCRIPT_SECONDS = 10
_VALUE_BUDGET = 3000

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


def _extract(view: View, element: Element, query: DomQuery, restricted: set[int]) -> Any:
    limit = min(query.max_len or _MAX_LENGTH, _MAX_LENGTH)
    if query.extract == "attrs":
        return {name: shorten(value, limit) for name, value in element.attrs.items()}
    if query.extract == "html":
        return shorten(_markup(view.page, element, limit), limit)
    if query.extract == "value" or query.inputs:
        return element.value and shorten(element.value, limit)
    return shorten(reading.read(view.page, element, restricted, markdown=False), limit)


async def _matches(view: View, query: DomQuery) -> list[Element]:
    if query.selector:
        is_ref = parse_ref(query.selector) is not None
        found = [await resolve(view, query.selector)] if is_ref else await view.select(query.selector)
    else:
        found = [view.root]
    return [e for e in view.walk(*found) if e.flags & Flag.FIELD] if query.inputs else found


async def _answer(call: ToolContext, view: View, query: DomQuery, cursor: str | None) -> Outcome:
    """From the inventory, in which secrets are already masked."""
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
    lines = one_page(lines)
    reply = paged_reply([summary, *lines], start + len(lines), len(found), "elements")
    reply.hits, reply.matched = hits[: len(lines)], len(found)
    reply.value = values[: len(lines)] if is_list else values[0]
    return Outcome(reply, count(len(found), "element"))


def _quoted(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{quote(name)}={quote(text, None)}" for name, text in value.items())
    return json.dumps(value) if value is None else quote(value, None)


async def prepare_evaluate(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    if arguments.func:
        return await prepare_script(call, arguments)
    query = arguments.query if isinstance(arguments.query, DomQuery) else DomQuery(selector=arguments.query)
    if not (query.selector or query.inputs or query.text or query.state):
        raise Refused("invalid", "A `query` needs a `selector`, or one of `inputs`, `text` and `state`.")
    subject = quote(query.selector) if query.selector else "the page"
    return await call.prepare_read(
        arguments, "query", subject, lambda view: _answer(call, view, query, arguments.cursor)
    )


def _facts(view: View, frame: Frame, arguments: DebugArguments) -> list[Fact]:
    facts = [Fact(label="script", text=arguments.func or "", language="javascript")]
    if arguments.args:
        facts.append(Fact(label="with", text=json.dumps(arguments.args, ensure_ascii=False), language="json"))
    if frame.id != TOP_FRAME:
        facts.append(Fact(label="in a frame from", text=frame.origin))
    if any(element.flags & Flag.SECRET and element.value for element in view.page.elements.values()):
        facts.append(Fact(label="beware", text="a password is filled in here, and a script can read it"))
    return facts


async def _run_script(call: ToolContext, view: View, frame: Frame, arguments: DebugArguments) -> Outcome:
    async with call.observe(view) as observation:
        script = RunScript(
            document=frame.document, source=arguments.func or "", args=arguments.args, seconds=SCRIPT_SECONDS
        )
        ran = (await observation.absorb(view.mirror.send(script))).result
        failure = None
        if ran.error:
            cause = ran.error if ran.unfinished else f"It threw {quote(ran.error, 500)}."
            failure = ReadBack("failed", f"{cause} What it did until then stays done.")
        result = await observation.conclude("ran the script", failure)
    if not ran.error:
        shown = fenced_start(json.dumps(ran.value, ensure_ascii=False), _VALUE_BUDGET, "return less")
        told = "It was interrupted before it returned." if ran.unfinished else f"It returned:\n{shown}"
        result.postscript.append(told)
        result.reply.value = ran.value
    return result


async def prepare_script(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    """Always a commit, and bound to the document that its card showed."""
    view = await call.view(arguments.tab_id, arguments.frame_id)
    frame = view.frame
    if problem := await view.mirror.send(DebuggerProblem()):
        raise Refused("unavailable", f"A script needs the debugger, but {problem}. Use `query`, find or act.")

    async def recheck() -> None:
        now = (await call.view(view.tab_id)).page.frames.get(frame.id)
        if now is None or now.document != frame.document or (call.approved and now.url != frame.url):
            raise Refused("changed", "The page was left or reloaded meanwhile, so the script did not run.")

    intent = Intent(
        verb="run",
        subject="a script",
        call_class="commit",
        tab_id=view.tab_id,
        url=view.page.url,
        facts=_facts(view, frame, arguments),
        why=arguments.why,
    )
    script = AccessRequest("commit", frame.address, tool="debug", action=arguments.op)
    requests = [script, replace(script, url=view.page.url, incidental=True)]
    return PreparedCall(intent, lambda: _run_script(call, view, frame, arguments), recheck, requests=requests)
