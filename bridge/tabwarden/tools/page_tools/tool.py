"""The declaration of page_tools."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.plans import PreparedCall, Tool
from tabwarden.tools.page_tools.arguments import PageToolsArguments
from tabwarden.tools.page_tools.listing import list_tools
from tabwarden.tools.page_tools.planning import plan_call


async def _plan(call: ToolContext, arguments: PageToolsArguments) -> PreparedCall:
    if arguments.action == "call":
        return await plan_call(call, arguments)
    return await call.plan_reading(
        arguments, "list", "page tools", lambda view: list_tools(call, view, arguments)
    )


PAGE_TOOLS = Tool(
    name="page_tools",
    title="Use a page's own tools",
    description=(
        "List or call the page's WebMCP tools, and prefer them to clicking. "
        "A call may wait for the operator. Returns its result, a verdict and a diff."
    ),
    arguments=PageToolsArguments,
    plan=_plan,
    classes="read to list; commit to call",
    destructive=True,
)
