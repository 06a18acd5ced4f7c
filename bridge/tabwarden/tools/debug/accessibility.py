"""Chrome's own accessibility tree, for the frames that the agent may read."""

from tabwarden.browser.connection import Message
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.errors import Refused
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.text import count, fold, inert, quote
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.paging import page_of
from tabwarden.tools.filtering import veil_notice

_MAX_ELEMENTS = 20_000
"""Chrome takes about half a second for each thousand, and the page is frozen meanwhile."""
_MAX_INDENT = 20


def _line(node: Message, *, indented: bool) -> str:
    parts = [inert(node["role"]), *([quote(node["name"], 200)] if node["name"] else [])]
    if node["value"]:
        parts.append(f"= {quote(node['value'], 200)}")
    if node["states"]:
        parts.append(inert(f"[{', '.join(node['states'])}]"))
    if node["frameId"] != TOP_FRAME and not (indented and node["depth"]):
        parts.append(f"in frame {node['frameId']}")
    return " " * (min(node["depth"], _MAX_INDENT) if indented else 0) + " ".join(parts)


def _is_wanted(node: Message, arguments: DebugArguments) -> bool:
    said = fold(f"{node['role']} {node['name']}")
    return (
        fold(arguments.role or node["role"]) == fold(node["role"])
        and arguments.name in (None, node["name"])
        and all(word in said for word in fold(arguments.words).split())
    )


async def _read_tree(view: View, arguments: DebugArguments) -> Outcome:
    size = len(view.page.ids_in_frames([view.frame_id or TOP_FRAME]))
    if size > _MAX_ELEMENTS:
        raise Refused("too_large", f"Chrome needs too long for the tree of {size:,} elements. Use find.")
    nodes, remarks = [], veil_notice(view)
    for frame in view.frames:
        try:
            tree = await view.mirror.request("accessibilityTree", document=frame.document)
        except Refused as refusal:
            # One advertisement that reloads must not spoil the page around it.
            if frame.id == (view.frame_id or TOP_FRAME) or refusal.reason == "dialog_open":
                raise
            remarks.append(f"(frame {frame.id} is left out: {refusal})")
            continue
        nodes += [node | {"frameId": frame.id} for node in tree]
    found = [node for node in nodes if _is_wanted(node, arguments)]
    summary = count(len(found), "node")
    lines = [_line(node, indented=len(found) == len(nodes)) for node in found]
    reply, shown = page_of(f"{summary}. To act on one, get its ref from find.", lines, arguments.cursor)
    reply.text = "\n".join([reply.text, *remarks[:5]])
    reply.records, reply.matched = found[shown], len(found)
    return Outcome(reply, summary)


async def plan_ax(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    subject = "the accessibility tree"
    return await call.plan_reading(arguments, "read", subject, lambda view: _read_tree(view, arguments))
