"""Every tool and alias, by name."""

from functools import cache
from typing import Any

from tabwarden.calls.arguments import plain, schema_of, validate
from tabwarden.calls.tool import Tool
from tabwarden.text import quote, suggest
from tabwarden.tools.act.tool import ACT
from tabwarden.tools.ask import ASK
from tabwarden.tools.browse import BROWSE
from tabwarden.tools.compat import aliases, variants
from tabwarden.tools.debug.tool import debug_tool
from tabwarden.tools.find import FIND, PAGE_SLICE
from tabwarden.tools.guide import guide_tool
from tabwarden.tools.page_tools.tool import PAGE_TOOLS
from tabwarden.tools.plan import PLAN
from tabwarden.tools.preflight import PREFLIGHT
from tabwarden.tools.read import READ
from tabwarden.tools.routines import ROUTINES
from tabwarden.tools.tabs import TABS
from tabwarden.tools.wait import WAIT

_GUIDE = guide_tool(lambda: TOOLS.values())
_LISTED: list[Tool[Any]] = [
    BROWSE,
    FIND,
    ACT,
    PLAN,
    ROUTINES,
    READ,
    WAIT,
    PAGE_SLICE,
    PAGE_TOOLS,
    TABS,
    debug_tool(_GUIDE),
    ASK,
    PREFLIGHT,
    _GUIDE,
]
TOOLS: dict[str, Tool[Any]] = {tool.name: tool for tool in _LISTED}
ALIASES: dict[str, type[aliases.Alias]] = {
    "websense_guide": aliases.GuideAlias,
    "navigate": aliases.NavigateAlias,
    "page_snapshot": aliases.PageSnapshotAlias,
    "explore_page": aliases.ExplorePageAlias,
    "click": aliases.ClickAlias,
    "trusted_click": aliases.TrustedClickAlias,
    "trusted_key": aliases.TrustedKeyAlias,
    "press_key": aliases.PressKeyAlias,
    "type_text": aliases.TypeTextAlias,
    "form": aliases.FormAlias,
    "reveal": variants.RevealAlias,
    "scroll": variants.ScrollAlias,
    "dialog": aliases.DialogAlias,
    "status": aliases.StatusAlias,
    "evaluate": aliases.EvaluateAlias,
    "main_world": aliases.MainWorldAlias,
    "ax": variants.AxAlias,
    "screenshot": aliases.ScreenshotAlias,
    "session": aliases.SessionAlias,
    "network_log": aliases.NetworkLogAlias,
    "console_log": aliases.ConsoleLogAlias,
    "cookies": aliases.CookiesAlias,
    "clipboard": aliases.ClipboardAlias,
    "inspect": variants.InspectAlias,
    "respawn_offscreen": aliases.RespawnAlias,
    "extension_reload": aliases.ExtensionReloadAlias,
    "real_activate_tab": variants.RealActivateTabAlias,
    "real_click": variants.RealClickAlias,
    "real_paste": variants.RealPasteAlias,
}


@cache
def vocabulary() -> dict[str, list[str]]:
    """Each tool with its actions, as a rule may name them. An alias counts as the tool behind it."""
    schemas = {name: schema_of(tool.arguments)["properties"] for name, tool in TOOLS.items()}
    return {
        name: schema.get("op", schema.get("action", {})).get("enum", []) for name, schema in schemas.items()
    }


def resolve(name: str, arguments: dict[str, Any]) -> tuple[Tool[Any], dict[str, Any]]:
    if name in TOOLS:
        return TOOLS[name], arguments
    alias = ALIASES[name]
    meant = {key: value for key, value in arguments.items() if plain(key) not in map(plain, alias.ignored)}
    tool, translated = validate(alias, name, meant).translate()
    return TOOLS[tool] if isinstance(tool, str) else tool, translated


def why_unknown(name: str) -> str | None:
    """None for a name that can be called."""
    if name in TOOLS or name in ALIASES:
        return None
    advice = suggest(name, [*TOOLS, *ALIASES], otherwise=f"The tools are: {', '.join(TOOLS)}.")
    return f"There is no tool {quote(name)}. {advice}"


def listing() -> list[dict[str, Any]]:
    """The tools as MCP lists them."""
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": schema_of(tool.arguments),
            "annotations": {
                "title": tool.title,
                "readOnlyHint": tool.read_only,
                "destructiveHint": tool.destructive,
                "openWorldHint": tool.name != "guide",
            },
        }
        for tool in TOOLS.values()
    ]
