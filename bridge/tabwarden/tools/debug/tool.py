"""debug: pictures, logs, scripts, and Tabwarden's own state."""

from collections.abc import Awaitable, Callable

from tabwarden.calls.arguments import Arguments
from tabwarden.calls.tool import PreparedCall, Tool, ToolContext
from tabwarden.tools.browse import BROWSE
from tabwarden.tools.debug.arguments import DebugArguments, Op
from tabwarden.tools.debug.browser import prepare_clipboard, prepare_cookies, prepare_reload, prepare_respawn
from tabwarden.tools.debug.evaluate import prepare_evaluate
from tabwarden.tools.debug.inspection import prepare_ax, prepare_logs, prepare_screenshot
from tabwarden.tools.debug.status import prepare_session, prepare_status
from tabwarden.tools.find import FIND

Preparer = Callable[[ToolContext, DebugArguments], Awaitable[PreparedCall]]


def _prepare_explore(call: ToolContext, arguments: DebugArguments) -> Awaitable[PreparedCall]:
    page = {"tabId": arguments.tab_id, "frameId": arguments.frame_id}
    if not arguments.words:
        return BROWSE.prepare(call, BROWSE.arguments.model_validate(page))
    search = {"query": arguments.words[:500], "limit": arguments.limit}
    return FIND.prepare(call, FIND.arguments.model_validate(page | search))


def debug_tool(guide: Tool[Arguments]) -> Tool[DebugArguments]:
    preparers: dict[Op, Preparer] = {
        "status": prepare_status,
        "session": prepare_session,
        "logs": prepare_logs,
        "cookies": prepare_cookies,
        "clipboard": prepare_clipboard,
        "screenshot": prepare_screenshot,
        "ax": prepare_ax,
        "evaluate": prepare_evaluate,
        "main_world": prepare_evaluate,
        "explore_page": _prepare_explore,
        "reload": prepare_reload,
        "respawn": prepare_respawn,
        "guide": lambda call, _: guide.prepare(call, Arguments()),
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
        prepare=lambda call, arguments: preparers[arguments.op](call, arguments),
        classes="read; commit for scripts, cookies, the clipboard, reload and respawn",
        destructive=True,
    )
