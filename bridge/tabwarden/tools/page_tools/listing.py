"""Lists a page's tools, and picks one by name."""

import difflib

from tabwarden.calls.call import ToolContext
from tabwarden.calls.offers import Offer, listing_of, open_to
from tabwarden.calls.plans import Outcome
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.text import count, fence, fitting, quote
from tabwarden.tools.page_tools.arguments import PageToolsArguments
from tabwarden.webmcp.model import PageTool
from tabwarden.webmcp.wording import entry, names

_BUDGET = BODY_BUDGET - 800
_ROOM_IN_A_LIST = 900


def named(view: View, name: str) -> list[Offer]:
    """A tool that a rule denies gets the same answer as one that never existed."""
    offers = open_to(view)
    if found := [offer for offer in offers if offer.tool.name == name]:
        return found
    offered = [offer.tool.name for offer in offers]
    mechanism = listing_of(view.mirror).mechanism
    if close := difflib.get_close_matches(name[:128], [other[:128] for other in offered], n=1, cutoff=0.8):
        advice = f"Did you mean {quote(close[0])}?"
    elif offered:
        advice = f"It offers: {names(offered, 1000)}."
    else:
        advice = "It offers none." if mechanism.lists else mechanism.text
    raise Refused("not_found", f"The page offers no tool {quote(name)} now. {advice}")


async def list_tools(call: ToolContext, view: View, arguments: PageToolsArguments) -> Outcome:
    await view.mirror.request("probeTools")
    view = await call.view(view.tab_id, view.frame_id)
    listed = named(view, arguments.name) if arguments.name else open_to(view)
    is_operator, policy, tab = (
        call.agent.is_operator,
        view.desk.rulebook.policy,
        call.hub.browser.tab(view.tab_id),
    )
    tools = [offer.for_operator(policy, tab) if is_operator else offer.tool for offer in listed]
    mechanism = listed[0].mechanism if listed else listing_of(view.mirror).mechanism
    if mechanism.lists:
        lines = [f"{count(len(tools), 'page tool')}, through {mechanism.text}"]
    else:
        lines = [f"No page tools: {mechanism.text}"]
    if mechanism.problem:
        lines.append(f"The list is incomplete: {quote(mechanism.problem, 200)}")
    if unseen := [frame.id for frame in view.page.frames.values() if not view.may_see(frame)]:
        lines.append(f"Frames from sites not allowed yet are left out. Ask by frameId: {unseen[:10]}")
    entries = _entries(tools[arguments.cursor :], _BUDGET // 2 if arguments.name else _ROOM_IN_A_LIST)
    lines += [fence("\n".join(entries))] if entries else []
    if not arguments.name and any("…" in text for text in entries):
        lines.append("(Some are cut short: list with a `name` shows more.)")
    end = arguments.cursor + len(entries)
    if rest := tools[end:]:
        lines.append(f'({len(rest):,} more: page_tools {{"cursor": {end}}})')
    reply = Reply(text="\n".join(lines), tools=tools, mechanism=mechanism, url=view.page.url)
    reply.cursor = str(end) if rest else None
    return Outcome(reply, count(len(tools), "tool"))


def _entries(tools: list[PageTool], room: int) -> list[str]:
    """As many as fit once they are escaped, and at least one."""
    entries = [entry(tool, room) for tool in tools]
    kept = len(fitting([fence(text)[len(fence("")) :] for text in entries], _BUDGET))
    return entries[:kept] if kept or not tools or room < 50 else _entries(tools[:1], room * 3 // 4)
