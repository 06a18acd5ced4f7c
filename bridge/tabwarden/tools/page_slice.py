"""page_slice: full records of elements, or a whole diff."""

import asyncio
import json
from typing import Any, Literal

from pydantic import Field

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall, Tool
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.diff import GROUPS
from tabwarden.page.diff_text import line_of
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for
from tabwarden.policy.cards import Intent
from tabwarden.reply import BODY_BUDGET, Diff, Reply
from tabwarden.text import count, fence, fitting, shorten
from tabwarden.tools.filtering import FilterArguments, continuation, matching, start_of

_MAX_RECORDS = 100


class SliceArguments(FilterArguments):
    diff: str | None = Field(None, pattern=r"^[dD][0-9]{1,9}$", description="A diff's handle, such as d14.")
    part: Literal["structure", "content", "visual", "viewport", "all"] = Field(
        "all", description="Which group of that diff."
    )


async def _record(view: View, element: Element, branch_depth: int) -> dict[str, Any]:
    page = view.page
    parent = page.parent(element)
    return hit_for(page, element, branch_depth).to_json() | {
        "index": page.positions[element.id],
        "parent": parent.ref if parent else None,
        "attrs": element.attrs,
        "text": element.own_text,
        "value": element.value,
        "box": await view.mirror.ask_about(element, "box"),
    }


async def _records(view: View, arguments: SliceArguments) -> Outcome:
    found = await matching(view, arguments)
    start = start_of(arguments.cursor, len(found))
    wanted = found[start : start + min(arguments.limit, _MAX_RECORDS)]
    records = await asyncio.gather(*(_record(view, element, arguments.branch_depth) for element in wanted))
    budget = BODY_BUDGET - 400
    terse = [
        {name: value for name, value in record.items() if value or name == "visible"} for record in records
    ]
    lines = fitting([shorten(json.dumps(record, ensure_ascii=False), budget - 1) for record in terse], budget)
    cursor, more = continuation(start + len(lines), len(found), "records")
    summary = count(len(found), "record")
    reply = Reply(
        text="\n".join([summary, *([fence("\n".join(lines))] if lines else []), *more]),
        records=records[: len(lines)],
        hits=view.show(wanted[: len(lines)], arguments.branch_depth),
        matched=len(found),
        cursor=cursor,
    )
    return Outcome(reply, summary)


def _diff_page(diff: Diff, arguments: SliceArguments) -> Outcome:
    groups = [group for group in GROUPS if arguments.part in (group, "all")]
    changes = [(group, change) for group in groups for change in getattr(diff, group)]
    start = start_of(arguments.cursor, len(changes))
    lines = fitting([f"{group}: {line_of(c, 500)}" for group, c in changes[start : start + 400]], BODY_BUDGET)
    shown = Diff(handle=diff.handle, mutated=diff.mutated, counts=diff.counts)
    for group, change in changes[start : start + len(lines)]:
        getattr(shown, group).append(change)
    cursor, more = continuation(start + len(lines), len(changes), "changes")
    summary = count(sum(diff.counts.get(group, 0) for group in groups), "change")
    text = "\n".join([f"{diff.handle}: {summary}", *lines, *more])
    return Outcome(Reply(text=text, diff=shown, cursor=cursor), summary)


async def plan_slice(call: ToolContext, arguments: SliceArguments) -> PreparedCall:
    if not (handle := (arguments.diff or "").lower()):
        return await call.plan_reading(
            arguments, "slice", arguments.in_words(), lambda v: _records(v, arguments)
        )
    step = int(handle[1:])
    result = call.hub.recorder.journal.result_of(step) if step in call.agent.steps else None
    if not result or not (diff := result.diff):
        raise Refused("not_found", f"You have no diff {handle}. Use a handle from one of your own actions.")

    async def run() -> Outcome:
        return _diff_page(diff, arguments)

    return PreparedCall(Intent(verb="slice", subject=f"diff {handle}", call_class="read"), run)


PAGE_SLICE = Tool(
    name="page_slice",
    title="Full records or a full diff",
    description=(
        "Get full records (attributes, text, value, box, parent) by find's filters, or with `diff` "
        "everything that an action changed. Use it when find or act left out what you need. Changes "
        "nothing."
    ),
    arguments=SliceArguments,
    plan=plan_slice,
    classes="read",
    read_only=True,
)
