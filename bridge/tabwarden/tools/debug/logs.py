"""A tab's requests and console messages, from the sites that the agent may read."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.policy.sites import origin_of
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.events import LogEntry
from tabwarden.text import fitting, fold, inert, quote
from tabwarden.tools.debug.arguments import DebugArguments


def _line(entry: LogEntry) -> str:
    if entry.kind == "console":
        return f"{entry.level} {quote(entry.text, 500)}"
    outcome = entry.status or entry.error or "no answer"
    return inert(
        f"{entry.method} {quote(entry.text, 300)}: {outcome}, {entry.resource}, {entry.duration_ms} ms"
    )


def _may_read(view: View, entry: LogEntry) -> bool:
    return view.desk.lets_in(view.agent, origin_of(entry.source or "") or "no known site")


async def _read_logs(call: ToolContext, view: View, arguments: DebugArguments) -> Outcome:
    await view.mirror.request("flushLog")
    cleared = view.agent.logs_cleared
    kinds = [arguments.kind] if arguments.kind else ["network", "console"]
    log = call.hub.browser.logs[view.tab_id]
    fresh = [e for e in log if e.kind in kinds and e.at > cleared.get((view.tab_id, e.kind), 0)]
    readable = [entry for entry in fresh if _may_read(view, entry)]
    texts = await view.mirror.request("redact", texts=[entry.text for entry in readable])
    entries = [e.model_copy(update={"text": t, "source": None}) for e, t in zip(readable, texts, strict=True)]
    # Searched only once masked, so that a secret cannot be guessed.
    found = [e for e in entries if all(word in fold(_line(e)) for word in fold(arguments.words).split())]
    lines = fitting([_line(entry) for entry in found[::-1][: arguments.limit]], BODY_BUDGET - 300)[::-1]
    if arguments.clear:
        cleared |= {(view.tab_id, entry.kind): entry.at for entry in fresh}
    summary = f"{len(found):,} logged"
    if older := len(found) - len(lines):
        lines.insert(0, f"({older:,} older ones left out: narrow them with `query` or `kind`)")
    if withheld := len(fresh) - len(readable):
        lines.append(f"({withheld:,} more from sites that are not allowed yet)")
    records = [entry.to_json() for entry in found[older:]]
    return Outcome(Reply(text="\n".join([summary, *lines]), records=records, matched=len(found)), summary)


async def plan_logs(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    subject = f"the {arguments.kind} log" if arguments.kind else "the logs"
    return await call.plan_reading(arguments, "read", subject, lambda view: _read_logs(call, view, arguments))
