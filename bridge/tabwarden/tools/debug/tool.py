"""debug: pictures, logs, scripts, and Tabwarden's own state."""

from collections.abc import Awaitable, Callable

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import PreparedCall, Tool
from tabwarden.tools.browse import BROWSE
from tabwarden.tools.debug.accessibility import plan_ax
from tabwarden.tools.debug.arguments import DebugArguments, Op
from tabwarden.tools.debug.logs import plan_logs
from tabwarden.tools.debug.profile import plan_clipboard, plan_cookies
from tabwarden.tools.debug.query import plan_query
from tabwarden.tools.debug.restarting import plan_reload, plan_respawn
from tabwarden.tools.debug.screenshot import plan_screenshot
from tabwarden.tools.debug.scripts import plan_script
from tabwarden.tools.debug.session import plan_session
from tabwarden.tools.debug.status import plan_status
from tabwarden.tools.find import FIND

Planner = Callable[[ToolContext, DebugArguments], Awaitable[PreparedCall]]


def _plan_evaluate(call: ToolContext, arguments: DebugArguments) -> Awaitable[PreparedCall]:
    return plan_script(call, arguments) if arguments.func else plan_query(call, arguments)


def _plan_explore(call: ToolContext, arguments: DebugArguments) -> Awaitable[PreparedCall]:
    page = {"tabId": arguments.tab_id, "frameId": arguments.frame_id}
    if not arguments.words:
        return BROWSE.plan(call, BROWSE.arguments.model_validate(page))
    search = {"query": arguments.words[:500], "limit": arguments.limit}
    return FIND.plan(call, FIND.arguments.model_validate(page | search))


def debug_tool(guide: Tool[Arguments]) -> Tool[DebugArguments]:
    planners: dict[Op, Planner] = {
        "status": plan_status,
        "session": plan_session,
        "logs": plan_logs,
        "cookies": plan_cookies,
        "clipboard": plan_clipboard,
        "screenshot": plan_screenshot,
        "ax": plan_ax,
        "evaluate": _plan_evaluate,
        "main_world": plan_script,
        "explore_page": _plan_explore,
        "reload": plan_reload,
        "respawn": plan_respawn,
        "guide": lambda call, _: guide.plan(call, Arguments()),
    }
    return Tool(
        name="debug",
        title="Look deeper, or run a script",
        description=(
            "Use when find, read and act fall short: a screenshot, logs, Chrome's accessibility tree (ax) "
            "and your history (session) only read. Scripts, cookies, the clipboard and restarts can change "
            "things, and may ask the operator."
        ),
        arguments=DebugArguments,
        plan=lambda call, arguments: planners[arguments.op](call, arguments),
        classes="read; commit for scripts, cookies, the clipboard, reload and respawn",
        destructive=True,
    )
