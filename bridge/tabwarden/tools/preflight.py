"""preflight: walks from the bridge to the page, and stops at the first broken link."""

from collections.abc import AsyncIterator

from pydantic import Field

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.outcome import Outcome
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.errors import CallError, Refused
from tabwarden.policy.cards import Intent
from tabwarden.protocol.commands import DebuggerProblem, Navigate, Ping
from tabwarden.reply import Reply
from tabwarden.text import count, quote

_LINKS = ("bridge", "extension", "tab", "page")


class PreflightArguments(Arguments):
    repair: bool = Field(False, description="Reload your tab if it has crashed or is stuck, and map it anew.")


def check_line(link: str, healthy: bool, detail: str) -> str:
    return f"{'ok    ' if healthy else 'BROKEN'} {link:<9} {detail}"


def _is_off_limits(call: ToolContext, tab_id: int) -> bool:
    return call.browser.is_off_limits(tab_id) and not call.agent.is_operator


async def _walk(call: ToolContext) -> AsyncIterator[str]:
    """Says how each link is, in turn, and raises at one that is broken."""
    yield f"http://127.0.0.1:{call.setup.port}, in {call.permissions.mode} mode"
    await call.link.send(Ping())
    names = ", ".join(quote(link.profile) for link in call.browser.connection.linked)
    several = f". The profiles are {names}" if call.browser.connection.has_several else ""
    yield f"connected, in {call.link.browser}{several}"
    # For a caller with no tab of its own, any attached tab shows whether the browser can be driven.
    tab_id = call.tabs.bound or next(reversed(call.browser.mirrors), None)
    if tab_id is None or not (mirror := call.browser.mirrors.get(call.browser.tab(tab_id).id)):
        yield "none yet, which is fine: browse opens one"
        return
    if dialog_open := call.dialog_in(tab_id):
        is_own = tab_id in call.tabs.own
        raise Refused("dialog_open", dialog_open.headline if is_own else "A dialog waits for its answer.")
    problem = await mirror.send(DebuggerProblem())
    yield f"tab {tab_id}, " + (f"with DOM events only: {problem}" if problem else "with trusted input")
    if _is_off_limits(call, tab_id):
        yield "not asked, since the operator has paused agents or has this tab"
        return
    await mirror.sync()
    yield f"answers, with {count(len(mirror.page), 'element')}"


async def _examine(call: ToolContext) -> Outcome:
    lines: list[str] = []
    try:
        async for detail in _walk(call):
            lines.append(check_line(_LINKS[len(lines)], True, detail))
    except CallError as error:
        broken = _LINKS[len(lines)]
        lines.append(check_line(broken, False, str(error)))
        return Outcome(Reply(status="failed", text="\n".join(lines)), f"broken: {broken}")
    return Outcome(Reply(text="\n".join(lines)), "healthy")


async def prepare_preflight(call: ToolContext, arguments: PreflightArguments) -> PreparedCall:
    async def repair() -> Outcome:
        if (tab_id := call.tabs.bound) is None or tab_id not in call.browser.tabs:
            call.tabs.bind(None)
        elif tab_id not in call.dialog_tabs and not _is_off_limits(call, tab_id):
            mirror = await call.lock(tab_id)
            try:
                await mirror.sync(fresh=True)
            except Refused:
                await mirror.send(Navigate(history="reload"))
                await mirror.end_watch()
        return await _examine(call)

    if arguments.repair:
        subject = "its tab, reloading it if it does not answer"
        return PreparedCall(Intent(verb="repair", subject=subject, call_class="commit"), repair)
    return PreparedCall(Intent(verb="preflight", call_class="free"), lambda: _examine(call))


PREFLIGHT = Tool(
    name="preflight",
    title="Check the link to the browser",
    description=(
        "Check bridge, extension, tab and page, and name the first fault's fix. "
        "Use it when calls keep being refused. Reads only, unless `repair`."
    ),
    arguments=PreflightArguments,
    prepare=prepare_preflight,
    classes="never asks; commit with repair",
)
