"""How the agent's page, its downloads and the link stand."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.endings import dialog_notice
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.settled import Download
from tabwarden.calls.view import View
from tabwarden.page.context import DIALOGS
from tabwarden.page.hits import line_for
from tabwarden.page.inventory import TOP_FRAME
from tabwarden.policy.cards import Intent
from tabwarden.reply import Reply
from tabwarden.text import count, quote
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.debug.paging import page_of
from tabwarden.tools.debug.session import own_steps
from tabwarden.tools.filtering import veil_notice
from tabwarden.tools.preflight import PreflightArguments, plan_preflight


async def page_status(call: ToolContext, view: View) -> Outcome:
    page, restricted = view.page, view.restricted
    viewport = await view.mirror.ask(page.frames[view.frame_id or TOP_FRAME], "viewport")
    is_loading = call.hub.browser.tab(view.tab_id).loading
    modals = [e for e in page.elements.values() if e.role in DIALOGS and e.visible and e.id not in restricted]
    hits = view.show(modals[:5])
    lines = [
        f"tab {view.tab_id}: {quote(view.title, 120)} at {quote(page.url, 300)}",
        f"{'loading' if is_loading else 'loaded'}, {count(len(page), 'element')}, mode {call.hub.desk.mode}",
        "viewport {width}x{height}, scrolled to x {x} of {maxX}, y {y} of {maxY}".format_map(viewport),
        *(f"open in the page: {line_for(hit)}" for hit in hits),
        *veil_notice(view),
    ]
    state = {"loading": is_loading, "viewport": viewport, "mode": call.hub.desk.mode}
    return Outcome(
        Reply(text="\n".join(lines), url=page.url, title=view.title, hits=hits, value=state), "status"
    )


async def _downloads(call: ToolContext) -> Outcome:
    records = [d for step in own_steps(call) if step.result for d in step.result.reply.downloads or ()][::-1]
    summary = count(len(records), "download")
    lines = [Download.model_validate(record).line() for record in records[:10]]
    reply, shown = page_of(
        f"{summary} of yours, newest first, as each stood when it was reported", lines, None
    )
    reply.records = records[shown]
    return Outcome(reply, summary)


async def plan_status(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    if arguments.kind == "downloads":
        return PreparedCall(
            Intent(verb="list", subject="its downloads", call_class="read"), lambda: _downloads(call)
        )
    has_page = call.hub.link.connected.is_set() and (arguments.tab_id or call.agent.tab_id)
    if arguments.kind in ("bridge", "doctor") or not has_page:
        return await plan_preflight(call, PreflightArguments.model_validate({}))
    tab = await call.tab(arguments.tab_id)
    if not (dialog := call.hub.dialog_for(call.agent, tab.id)):
        return await call.plan_reading(arguments, "check", "the page", lambda view: page_status(call, view))

    async def report_dialog() -> Outcome:
        text = dialog_notice(dialog, call.hub.desk.mode)
        return Outcome(Reply(text=text, dialog=dialog, ticket=dialog.ticket), dialog.type)

    return PreparedCall(
        Intent(verb="check", subject="the page", call_class="read", tab_id=tab.id), report_dialog
    )
