"""The ops that only look at a tab: its picture, its logs and Chrome's accessibility tree."""

import base64

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext
from tabwarden.calls.view import View
from tabwarden.errors import Failed, Refused
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.policy.sites import origin_of
from tabwarden.protocol.commands import AccessibilityNode, AccessibilityTree, FlushLog, Picture, Redact
from tabwarden.protocol.events import LogEntry
from tabwarden.reply import BODY_BUDGET, Image, Reply
from tabwarden.text import count, fitting, fold, inert, quote
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.paging import page_of, restricted_notice

_MAX_ELEMENTS = 20_000
"""Chrome takes about half a second for each thousand, and the page is frozen meanwhile."""
_MAX_INDENT = 20


def _how_to_aim(picture: Picture) -> str:
    advice = f"Scale {picture.scale:.4g}: for act's x and y, "
    if picture.left or picture.top:
        return f"{advice}divide its pixels by that, then add {picture.left:.0f} and {picture.top:.0f}."
    return advice + ("use its pixels as they are." if picture.scale == 1 else "divide its pixels by that.")


def _save(call: ToolContext, picture: Picture, suffix: str) -> str:
    """The agent chooses neither the folder nor the name."""
    try:
        path = (
            call.setup.home.folder("screenshots") / f"{call.setup.journal.path.stem}-{call.step_id}.{suffix}"
        )
        path.write_bytes(base64.b64decode(picture.data))
    except OSError as error:
        raise Failed(f"The screenshot could not be saved ({error.strerror}). Leave out `save`.") from None
    return str(path)


async def prepare_screenshot(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    async def capture(view: View) -> Outcome:
        mime_type = f"image/{arguments.format}"
        picture = await view.picture(mime_type=mime_type, quality=arguments.quality)
        size = f"{picture.width}x{picture.height}"
        lines = [f"The viewport of {quote(view.page.url, 200)}, {size} pixels.", _how_to_aim(picture)]
        if picture.blanked:
            lines.append(f"Greyed out: {count(picture.blanked, 'area')} with a secret or an unopened frame.")
        image = Image(data=picture.data, mime_type=mime_type, width=picture.width, height=picture.height)
        value: dict[str, object] = {"scale": picture.scale}
        if arguments.save:
            value["path"] = path = _save(call, picture, arguments.format)
            lines.append(f"Saved as {quote(path, None)}.")
        text = "\n".join([*lines, *restricted_notice(view)])
        return Outcome(Reply(text=text, image=image, value=value), size)

    return await call.prepare_read(arguments, "screenshot", "the page", capture)


def _log_line(entry: LogEntry) -> str:
    if entry.kind == "console":
        return f"{entry.level} {quote(entry.text, 500)}"
    outcome = entry.status or entry.error or "no answer"
    return inert(
        f"{entry.method} {quote(entry.text, 300)}: {outcome}, {entry.resource}, {entry.duration_ms} ms"
    )


async def _read_logs(call: ToolContext, view: View, arguments: DebugArguments) -> Outcome:
    await view.mirror.send(FlushLog())
    cleared = view.agent.logs_cleared
    kinds = [arguments.kind] if arguments.kind else ["network", "console"]
    log = call.browser.logs[view.tab_id]
    fresh = [e for e in log if e.kind in kinds and e.at > cleared.get((view.tab_id, e.kind), 0)]
    readable = [e for e in fresh if call.permissions.may_read(origin_of(e.source or "") or "no known site")]
    texts = await view.mirror.send(Redact(texts=[entry.text for entry in readable]))
    entries = [e.model_copy(update={"text": t, "source": None}) for e, t in zip(readable, texts, strict=True)]
    # Searched only once masked, so that a secret cannot be guessed.
    found = [e for e in entries if all(word in fold(_log_line(e)) for word in fold(arguments.words).split())]
    lines = fitting([_log_line(entry) for entry in found[::-1][: arguments.limit]], BODY_BUDGET - 300)[::-1]
    if arguments.clear:
        cleared |= {(view.tab_id, entry.kind): entry.at for entry in fresh}
    summary = f"{len(found):,} logged"
    if older := len(found) - len(lines):
        lines.insert(0, f"({older:,} older ones left out: narrow them with `query` or `kind`)")
    if withheld := len(fresh) - len(readable):
        lines.append(f"({withheld:,} more from sites that are not allowed yet)")
    records = [entry.to_json() for entry in found[older:]]
    return Outcome(Reply(text="\n".join([summary, *lines]), records=records, matched=len(found)), summary)


async def prepare_logs(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    subject = f"the {arguments.kind} log" if arguments.kind else "the logs"
    return await call.prepare_read(arguments, "read", subject, lambda view: _read_logs(call, view, arguments))


def _node_line(node: AccessibilityNode, frame_id: int, *, indented: bool) -> str:
    parts = [inert(node.role), *([quote(node.name, 200)] if node.name else [])]
    if node.value:
        parts.append(f"= {quote(node.value, 200)}")
    if node.states:
        parts.append(inert(f"[{', '.join(node.states)}]"))
    if frame_id != TOP_FRAME and not (indented and node.depth):
        parts.append(f"in frame {frame_id}")
    return " " * (min(node.depth, _MAX_INDENT) if indented else 0) + " ".join(parts)


def _is_wanted(node: AccessibilityNode, arguments: DebugArguments) -> bool:
    said = fold(f"{node.role} {node.name}")
    return (
        fold(arguments.role or node.role) == fold(node.role)
        and arguments.name in (None, node.name)
        and all(word in said for word in fold(arguments.words).split())
    )


async def _read_tree(view: View, arguments: DebugArguments) -> Outcome:
    size = len(view.page.ids_in_frames([view.frame_id or TOP_FRAME]))
    if size > _MAX_ELEMENTS:
        raise Refused("too_large", f"Chrome needs too long for the tree of {size:,} elements. Use find.")
    nodes, remarks = [], restricted_notice(view)
    for frame in view.frames:
        try:
            tree = await view.mirror.send(AccessibilityTree(document=frame.document))
        except Refused as refusal:
            # One advertisement that reloads must not spoil the page around it.
            if frame.id == (view.frame_id or TOP_FRAME) or refusal.reason == "dialog_open":
                raise
            remarks.append(f"(frame {frame.id} is left out: {refusal})")
            continue
        nodes += [(node, frame.id) for node in tree]
    found = [(node, frame_id) for node, frame_id in nodes if _is_wanted(node, arguments)]
    summary = count(len(found), "node")
    lines = [_node_line(node, frame_id, indented=len(found) == len(nodes)) for node, frame_id in found]
    reply, shown = page_of(f"{summary}. To act on one, get its ref from find.", lines, arguments.cursor)
    reply.text = "\n".join([reply.text, *remarks[:5]])
    reply.records = [node.to_json() | {"frameId": frame_id} for node, frame_id in found[shown]]
    reply.matched = len(found)
    return Outcome(reply, summary)


async def prepare_ax(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    subject = "the accessibility tree"
    return await call.prepare_read(arguments, "read", subject, lambda view: _read_tree(view, arguments))
