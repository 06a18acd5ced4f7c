"""Writes docs/tools.md from the tools' declarations."""

import json
from pathlib import Path
from string import Template
from typing import Any

from tabwarden.calls.arguments import schema_of
from tabwarden.calls.tool import Tool
from tabwarden.calls.view import LONGEST_EDGE
from tabwarden.tools.debug.evaluate import SCRIPT_SECONDS
from tabwarden.tools.registry import ALIASES, TOOLS

REFERENCE = Path(__file__).parent.parent / "docs" / "tools.md"

_INTRODUCTION = """# Tools

<!-- Generated. Change the tools' declarations or scripts/tool_notes/, then run `make docs`. -->

An agent calls these over MCP or by `POST /api/tools/NAME`. From a shell:

```sh
tabwarden call find '{"query": "search box"}'
```

Each call has a class (read, visit, input or commit), and the mode decides by that class whether the
operator is asked. A wrong or unknown argument is refused, with the nearest right name.
[Limits](limits.md) has the sizes, and the other spellings that are accepted."""


def _notes_on(tool: str) -> str:
    """What a declaration has no room for."""
    notes = Path(__file__).with_name("tool_notes") / f"{tool}.md"
    text = notes.read_text(encoding="utf-8").strip() if notes.exists() else ""
    return Template(text).substitute(LONGEST_EDGE=LONGEST_EDGE, SCRIPT_SECONDS=SCRIPT_SECONDS)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _type_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if schema["type"] == "array":
        return f"list of {_type_of(schema['items'])}"
    return schema["type"] if isinstance(schema["type"], str) else " or ".join(schema["type"])


def _section(tool: Tool[Any]) -> str:
    schema = schema_of(tool.arguments)
    rows = []
    for name, argument in schema["properties"].items():
        default = f"`{json.dumps(argument['default'])}`" if "default" in argument else ""
        default = "required" if name in schema.get("required", ()) else default
        rows.append(_row(f"`{name}`", _type_of(argument), default, argument["description"]))
    table = "\n".join([_row("Argument", "Type", "Default", "Meaning"), "|---|---|---|---|", *rows])
    description = tool.description.replace("<", "\\<")
    parts = [f"## {tool.name}", description, f"Class: {tool.classes}.", table if rows else ""]
    return "\n\n".join(filter(None, [*parts, _notes_on(tool.name)]))


def _aliases() -> str:
    rows = []
    for name, alias in ALIASES.items():
        arguments = [
            f"`{argument}`" + (f" ({', '.join(map(str, schema['enum']))})" if "enum" in schema else "")
            for argument, schema in schema_of(alias)["properties"].items()
            if argument not in ("tabId", "frameId")
        ]
        ignored = ", ".join(f"`{argument}`" for argument in alias.ignored)
        rows.append(_row(f"`{name}`", alias.__doc__ or "", ", ".join(arguments), ignored))
    introduction = (
        "These names can be called but are not listed, so that prompts written for WebSense keep working.\n"
        "Each has the class of the call that it stands for, and also takes `tabId` and `frameId`."
    )
    heading = _row("Alias", "Stands for", "Arguments", "Accepted and ignored")
    return "\n".join(["## Aliases", "", introduction, "", heading, "|---|---|---|---|", *rows])


def reference() -> str:
    contents = [_row(f"[`{name}`](#{name})", tool.title) for name, tool in TOOLS.items()]
    overview = "\n".join([_row("Tool", "Use"), "|---|---|", *contents])
    return "\n\n".join([_INTRODUCTION, overview, *map(_section, TOOLS.values()), _aliases()]) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
