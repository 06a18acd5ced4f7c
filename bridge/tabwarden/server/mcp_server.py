"""The tools as an MCP server. Importing the SDK takes over a second, so this module loads on demand."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from tabwarden.reply import Reply
from tabwarden.tools.guide import INSTRUCTIONS
from tabwarden.tools.registry import listing, why_unknown

Context = ServerRequestContext[Any, Any]
Caller = Callable[[Context, str | None, str, dict[str, Any]], Awaitable[Reply]]
"""Takes the request's context, the client's name, the tool and its arguments."""


def build_server(call: Caller) -> Server[Any]:
    tools = [types.Tool.model_validate(tool) for tool in listing()]

    async def list_tools(_: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        # As the SDK's own servers do: a protocol error would keep the advice from the model.
        if problem := why_unknown(request.name):
            reply = Reply(status="refused", text=problem)
        else:
            client = context.session.client_params
            reply = await call(
                context, client.client_info.name if client else None, request.name, request.arguments or {}
            )
        # Text alone: some clients drop it when there is structured content too.
        content: list[types.ContentBlock] = [types.TextContent(text=reply.text)]
        if reply.image:
            content.append(types.ImageContent(data=reply.image.data, mime_type=reply.image.mime_type))
        return types.CallToolResult(content=content, is_error=reply.is_error)

    return Server(
        "tabwarden",
        title="Tabwarden",
        version=version("tabwarden"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
