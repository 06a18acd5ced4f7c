"""find and page_slice: search the inventory by the same filters, for hits or for full records."""

import asyncio
import json
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from tabwarden.calls.arguments import Arguments, PageArguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.diff import GROUPS
from tabwarden.page.diff_text import line_of
from tabwarden.page.element import Element, parse_ref
from tabwarden.page.hits import hit_for, line_for
from tabwarden.page.inventory import Inventory
from tabwarden.page.search import Filters, near_matches, search
from tabwarden.page.target_context import LEVEL_BREAK, context_of
from tabwarden.policy.cards import Intent
from tabwarden.protocol.page import BoxInFrame
from tabwarden.reply import BODY_BUDGET, Diff, Hit
from tabwarden.text import count, fence, fitting, quote, shorten
from tabwarden.tools.paging import Cursor, paged_reply, restricted_notice, start_of

_MAX_HITS = 400
_MAX_RECORDS = 100
_SAME_PLACE = " in the same group"


class Attribute(Arguments):
    name: str
    value: str | None = None


class FilterArguments(PageArguments):
    query: str | None = Field(
        None, max_length=500, description='Words of a name, text, role or row: "delete button Venus".'
    )
    role: str | None = Field(None, description="ARIA role, such as button, link or textbox.")
    tag: str | None = Field(None, description="HTML tag.")
    region: str | None = Field(None, description="Inside this region: its role, name or ref.")
    attr: Annotated[str | Attribute | None, WithJsonSchema({"type": "string"})] = Field(
        None, description="Has this attribute: a name, or JSON {name, value}."
    )
    selector: str | None = Field(
        None, max_length=2000, description="A ref, CSS, aria/Name, text/… or xpath/…."
    )
    indices: list[int] | None = Field(None, description="Positions in the inventory, from 0.")
    vp: bool | None = Field(None, description="In the viewport (false: outside it).")
    interactive: bool | None = Field(None, description="Controls only (false: none).")
    focusable: bool | None = Field(None, description="Can take keyboard focus.")
    field: bool | None = Field(None, description="Form fields and editors.")
    branch_depth: int = Field(0, ge=0, le=50, description="Name this many ancestors of each hit.")
    limit: int = Field(20, ge=1, description="Most hits to return.")
    cursor: Cursor = None

    def in_words(self) -> str:
        unspoken = {"query", "limit", "cursor", "branchDepth", "tabId"}
        filters = [
            f"{name}:{quote(str(value), 60)}" for name, value in self.given().items() if name not in unspoken
        ]
        return " ".join([*([quote(self.query)] if self.query else []), *filters]) or "everything"


async def _matching(view: View, arguments: FilterArguments) -> list[Element]:
    page = view.page
    subsets: list[set[int]] = []
    if arguments.selector:
        ref = parse_ref(arguments.selector)
        subsets.append({ref} if ref else {element.id for element in await view.select(arguments.selector)})
    if arguments.vp is not None:
        in_view = {element.id for element in await view.in_view()}
        subsets.append(in_view if arguments.vp else page.elements.keys() - in_view)
    if arguments.indices is not None:
        order = list(page.positions)
        subsets.append({order[index] for index in arguments.indices if 0 <= index < len(order)})
    if view.frame_id is not None:
        own = page.ids_in_frames([view.frame_id])
        inner = [frame.id for host, frame in page.hosted.items() if host in own]
        subsets.append(own - page.ids_in_frames(inner))
    attribute = Attribute(name=arguments.attr) if isinstance(arguments.attr, str) else arguments.attr
    filters = Filters(
        query=arguments.query,
        role=arguments.role,
        tag=arguments.tag,
        region=arguments.region,
        attr=attribute.name if attribute else None,
        attr_value=attribute.value if attribute else None,
        interactive=arguments.interactive,
        focusable=arguments.focusable,
        field=arguments.field,
        within=set.intersection(*subsets) if subsets else None,
        without=view.restricted,
    )
    return await view.mirror.aside(lambda: search(page, filters))


def _hit_lines(page: Inventory, elements: list[Element], hits: list[Hit]) -> list[str]:
    """A group is named where it changes, and the page's own title only where there are several."""
    contexts = [context_of(page, element) for element in elements]
    has_one_title = len({context.title for context in contexts}) == 1
    lines, last_row, last_place = [], None, None
    for context, hit in zip(contexts, hits, strict=True):
        group = LEVEL_BREAK.join(context.subgroups if has_one_title else context.groups)
        row, place = {part.id for part in context.row_parts}, (group, hit.region)
        placeless = hit.model_copy(update={"group": None, "region": None})
        if row and row == last_row and place == last_place:
            lines.append(f"{line_for(placeless, row=False)} in the same row")
        elif (
            group
            and place == last_place
            and not hit.href
            and len(group + (hit.region or "")) > len(_SAME_PLACE)
        ):
            lines.append(line_for(placeless) + _SAME_PLACE)
        else:
            lines.append(line_for(hit.model_copy(update={"group": group})))
        last_row, last_place = row, place
    return lines


def _advice(view: View, query: str | None) -> list[str]:
    """For a search that found nothing."""
    if query and (near := view.show(near_matches(view.page, query, view.restricted))):
        return ["Near matches:", *map(line_for, near), *restricted_notice(view)]
    return ["Try fewer words or filters, or browse for the page's outline.", *restricted_notice(view)]


async def _find(view: View, arguments: FilterArguments) -> Outcome:
    found = await _matching(view, arguments)
    start = start_of(arguments.cursor, len(found))
    wanted = found[start : start + min(arguments.limit, _MAX_HITS)]
    hits = [hit_for(view.page, element, arguments.branch_depth) for element in wanted]
    lines = fitting(_hit_lines(view.page, wanted, hits), BODY_BUDGET - 400)
    del hits[len(lines) :]
    for hit, element in zip(hits, wanted, strict=False):
        view.agent.memory.see(view.page, element)
        hit.index = view.page.positions[element.id]
    summary = count(len(found), "hit")
    told = lines if found else _advice(view, arguments.query)
    reply = paged_reply([summary, *told], start + len(hits), len(found), "hits")
    reply.hits, reply.matched = hits, len(found)
    return Outcome(reply, summary)


async def _prepare_find(call: ToolContext, arguments: FilterArguments) -> PreparedCall:
    return await call.prepare_read(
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
    prepare=_prepare_find,
    classes="read",
    read_only=True,
)


class SliceArguments(FilterArguments):
    diff: str | None = Field(None, pattern=r"^[dD][0-9]{1,9}$", description="A diff's handle, such as d14.")
    part: Literal["structure", "content", "visual", "viewport", "hidden", "all"] = Field(
        "all", description="A group of it."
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
        "box": await view.mirror.ask_about(element, BoxInFrame()),
    }


async def _records(view: View, arguments: SliceArguments) -> Outcome:
    found = await _matching(view, arguments)
    start = start_of(arguments.cursor, len(found))
    wanted = found[start : start + min(arguments.limit, _MAX_RECORDS)]
    records = await asyncio.gather(*(_record(view, element, arguments.branch_depth) for element in wanted))
    budget = BODY_BUDGET - 400
    terse = [
        {name: value for name, value in record.items() if value or name == "visible"} for record in records
    ]
    lines = fitting([shorten(json.dumps(record, ensure_ascii=False), budget - 1) for record in terse], budget)
    summary = count(len(found), "record")
    body = [fence("\n".join(lines))] if lines else []
    reply = paged_reply([summary, *body], start + len(lines), len(found), "records")
    reply.records, reply.matched = records[: len(lines)], len(found)
    reply.hits = view.show(wanted[: len(lines)], arguments.branch_depth)
    return Outcome(reply, summary)


def _diff_page(diff: Diff, arguments: SliceArguments) -> Outcome:
    groups = [group for group in GROUPS if arguments.part in (group, "all")]
    changes = [(group, change) for group in groups for change in getattr(diff, group)]
    start = start_of(arguments.cursor, len(changes))
    lines = fitting([f"{group}: {line_of(c, 500)}" for group, c in changes[start : start + 400]], BODY_BUDGET)
    shown = Diff(handle=diff.handle, mutated=diff.mutated, counts=diff.counts)
    for group, change in changes[start : start + len(lines)]:
        getattr(shown, group).append(change)
    summary = count(sum(diff.counts.get(group, 0) for group in groups), "change")
    if unkept := sum(max(diff.counts.get(group, 0) - len(getattr(diff, group)), 0) for group in groups):
        summary += f", of which {unkept:,} are only counted: read the page for those"
    reply = paged_reply([f"{diff.handle}: {summary}", *lines], start + len(lines), len(changes), "changes")
    reply.diff = shown
    return Outcome(reply, summary)


async def _prepare_slice(call: ToolContext, arguments: SliceArguments) -> PreparedCall:
    if not (handle := (arguments.diff or "").lower()):
        return await call.prepare_read(
            arguments, "slice", arguments.in_words(), lambda v: _records(v, arguments)
        )
    step = int(handle[1:])
    result = call.setup.journal.result_of(step) if step in call.agent.steps else None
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
    prepare=_prepare_slice,
    classes="read",
    read_only=True,
)
