"""The ops that tell an agent how it stands: its history, its page, its downloads and the link."""

from collections.abc import Iterable

from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, ToolContext
from tabwarden.calls.view import View
from tabwarden.page.hits import line_for
from tabwarden.page.roles import DIALOGS
from tabwarden.policy.cards import Intent
from tabwarden.protocol.page import GetViewport
from tabwarden.reply import BODY_BUDGET, Reply
from tabwarden.session.state import StepRecord, fold
from tabwarden.session.wording import doing, mermaid_edges, moves_in
from tabwarden.text import count, fence, fitting, inert, quote, shorten
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.paging import one_page, page_of, paged_reply, restricted_notice, start_of
from tabwarden.tools.preflight import PreflightArguments, prepare_preflight

_STEPS_A_PAGE = 200


def _read_steps(call: ToolContext, numbers: Iterable[int]) -> list[StepRecord]:
    return [fold(call.setup.journal.events_of(number)).steps[number] for number in numbers]


def _step_line(step: StepRecord) -> str:
    assert step.result
    went = step.result.reply.navigation
    return f"{step.id}. {inert(shorten(doing(step), 120))}: {step.result.outcome}" + (
        f", now at {quote(went.to, 200)}" if went else ""
    )


def _graph(steps: list[StepRecord], arguments: DebugArguments) -> Reply:
    edges = mermaid_edges(moves_in(steps), labelled=arguments.detail == "pages_actions")
    shown = fitting(edges, BODY_BUDGET - 300)
    source = "\n".join([f"flowchart {arguments.direction}", *shown])
    rest = (
        f'\n({count(len(edges) - len(shown), "later move")}: action "map" has all)' if shown != edges else ""
    )
    return Reply(text=fence(source) + rest, value=source)


async def prepare_session(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    agent, action = call.agent, arguments.action or "map"

    async def run() -> Outcome:
        if action == "reset":
            agent.reset_at = call.step_id
            call.tabs.bind(None)
            text = (
                "Your history starts here, and no tab is bound. Your tabs stay open, and the recording whole."
            )
            return Outcome(Reply(text=text), "reset")
        own = agent.steps.after(agent.reset_at)
        summary = count(len(own), "step")
        if action == "mermaid":
            return Outcome(
                _graph(_read_steps(call, agent.steps.moving_after(agent.reset_at)), arguments), summary
            )
        start = start_of(arguments.cursor, len(own))
        lines = one_page([*map(_step_line, _read_steps(call, own[start : start + _STEPS_A_PAGE]))])
        return Outcome(paged_reply([summary, *lines], start + len(lines), len(own), "lines"), summary)

    verb = "reset" if action == "reset" else "list"
    return PreparedCall(Intent(verb=verb, subject="its own history", call_class="read"), run)


async def page_status(call: ToolContext, view: View) -> Outcome:
    page, restricted = view.page, view.restricted
    viewport = await view.mirror.ask(view.frame, GetViewport())
    is_loading, mode = call.browser.tab(view.tab_id).loading, call.permissions.mode
    modals = [e for e in page.elements.values() if e.role in DIALOGS and e.visible and e.id not in restricted]
    hits = view.show(modals[:5])
    lines = [
        f"tab {view.tab_id}: {quote(view.title, 120)} at {quote(page.url, 300)}",
        f"{'loading' if is_loading else 'loaded'}, {count(len(page), 'element')}, mode {mode}",
        f"viewport {viewport.width}x{viewport.height}, "
        f"scrolled to x {viewport.x} of {viewport.max_x}, y {viewport.y} of {viewport.max_y}",
        *(f"open in the page: {line_for(hit)}" for hit in hits),
        *([f'({count(len(modals) - 5, "more dialog")}: find with role "dialog")'] if modals[5:] else []),
        *restricted_notice(view),
    ]
    state = {"loading": is_loading, "viewport": viewport.to_json(), "mode": mode}
    return Outcome(
        Reply(text="\n".join(lines), url=page.url, title=view.title, hits=hits, value=state), "status"
    )


async def _downloads(call: ToolContext) -> Outcome:
    own = reversed(call.agent.downloads.by_id.values())
    downloads = [saved.download for saved in own if saved.step > call.agent.reset_at]
    records = [download.to_json() for download in downloads]
    summary = count(len(records), "download")
    lines = [download.line() for download in downloads[:10]]
    reply, shown = page_of(
        f"{summary} of yours, newest first, as each stood when it was reported", lines, None
    )
    reply.records = records[shown]
    return Outcome(reply, summary)


async def prepare_status(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    if arguments.kind == "downloads":
        return PreparedCall(
            Intent(verb="list", subject="its downloads", call_class="read"), lambda: _downloads(call)
        )
    has_page = call.link.is_up and (arguments.tab_id or call.tabs.bound)
    if arguments.kind in ("bridge", "doctor") or not has_page:
        return await prepare_preflight(call, PreflightArguments())
    tab = await call.tab(arguments.tab_id)
    if not (dialog_open := call.dialog_in(tab.id)):
        return await call.prepare_read(arguments, "check", "the page", lambda view: page_status(call, view))

    async def report_dialog() -> Outcome:
        return dialog_open

    return PreparedCall(
        Intent(verb="check", subject="the page", call_class="read", tab_id=tab.id), report_dialog
    )
