"""find: search the inventory."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall, Tool
from tabwarden.calls.view import View
from tabwarden.page.context import row_of
from tabwarden.page.element import Element
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Inventory
from tabwarden.page.search import near_matches
from tabwarden.reply import BODY_BUDGET, Hit, Reply
from tabwarden.text import count, fitting
from tabwarden.tools.filtering import FilterArguments, continuation, matching, start_of, veil_notice

_MAX_HITS = 400


def _lines(page: Inventory, elements: list[Element], hits: list[Hit]) -> list[str]:
    lines, last_row = [], None
    for element, hit in zip(elements, hits, strict=True):
        row = row_of(page, element)
        if row and row is last_row:
            lines.append(f"{line_for(hit.model_copy(update={'region': None}), row=False)} in the same row")
        else:
            lines.append(line_for(hit))
        last_row = row
    return lines


async def _find(view: View, arguments: FilterArguments) -> Outcome:
    found = await matching(view, arguments)
    start = start_of(arguments.cursor, len(found))
    wanted = found[start : start + min(arguments.limit, _MAX_HITS)]
    hits = [hit_for(view.page, element, arguments.branch_depth) for element in wanted]
    lines = fitting(_lines(view.page, wanted, hits), BODY_BUDGET - 400)
    del hits[len(lines) :]
    for hit, element in zip(hits, wanted, strict=False):
        view.agent.memory.see(view.page, element)
        hit.index = view.page.positions[element.id]
    cursor, more = continuation(start + len(hits), len(found), "hits")
    if (
        not found
        and arguments.query
        and (near := view.show(near_matches(view.page, arguments.query, view.restricted)))
    ):
        lines = ["Near matches:", *map(line_for, near)]
    elif not found:
        lines = ["Try fewer words or filters, or browse for the page's outline."]
    summary = count(len(found), "hit")
    text = "\n".join([summary, *lines, *more, *([] if found else veil_notice(view))])
    return Outcome(Reply(text=text, hits=hits, matched=len(found), cursor=cursor), summary)


async def plan_find(call: ToolContext, arguments: FilterArguments) -> PreparedCall:
    return await call.plan_reading(
        arguments, "find", arguments.in_words(), lambda view: _find(view, arguments)
    )


FIND = Tool(
    name="find",
    title="Find elements",
    description=(
        "Search the whole page, off-screen parts and frames included, for elements to act on. Changes "
        "nothing. Filters combine. Returns the best matches first, each with its ref, row and region, and "
        "the true total."
    ),
    arguments=FilterArguments,
    plan=plan_find,
    classes="read",
    read_only=True,
)
