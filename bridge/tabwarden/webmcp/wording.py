"""Page tools in the words of a reply."""

from collections.abc import Sequence

from tabwarden.json_values import to_text
from tabwarden.page_tool import PageTool, ToolChanges
from tabwarden.text import count, fitting, inert, quote, shorten, squeeze


def names(all_names: Sequence[str], budget: int = 300) -> str:
    shown = fitting([f"{quote(name, 60)}," for name in all_names], budget)
    rest = f" and {len(all_names) - len(shown):,} more" if all_names[len(shown) :] else ""
    return " ".join(shown).removesuffix(",") + rest


def mention(tools: Sequence[PageTool]) -> list[str]:
    listed = names([tool.name for tool in tools])
    return [f"{count(len(tools), 'page tool')}, for page_tools: {listed}"] if tools else []


def change_lines(changes: ToolChanges) -> list[str]:
    groups = {"+": changes.added, "-": changes.removed, "~": changes.changed}
    return [
        f"{sign} page tool{'s' if group[1:] else ''} {names(group, 250)}{' redeclared' * (sign == '~')}"
        for sign, group in groups.items()
        if group
    ]


def traits(tool: PageTool) -> list[str]:
    found = [inert(shorten(hint, 30)) for hint in list(tool.annotations)[:8]]
    if tool.kind == "form":
        found.insert(0, "form" if tool.autosubmit else "form, filled in but not submitted")
    if tool.frame_id:
        found.append(f"frameId {tool.frame_id} from {inert(tool.origin)}")
    return found + ([f"denied by {tool.denied_by}"] if tool.denied_by else [])


def is_cut_short(tool: PageTool, room: int) -> bool:
    """Whether its entry leaves out a part of its description or its schema."""
    schema = to_text(tool.input_schema) if tool.input_schema else ""
    return max(len(squeeze(tool.description)), len(schema)) > room


def entry(tool: PageTool, room: int) -> str:
    """For inside a fence. `room` is for each of its description and its schema."""
    about = f" ({'; '.join(traits(tool))})" if traits(tool) else ""
    lines = [f"{shorten(squeeze(tool.name), 128)}{about}: {shorten(squeeze(tool.description), room)}"]
    if tool.input_schema:
        lines.append(f"  input: {shorten(to_text(tool.input_schema), room)}")
    errors = (fault.text for fault in tool.faults if fault.severity == "error")
    lines += [f"  cannot be called: {text}" for text in errors]
    # A form's schema hides what is wrong with it, where a script's shows it.
    warnings = (fault.text for fault in tool.faults if fault.severity == "warning" and tool.kind == "form")
    return "\n".join([*lines, *(f"  fault: {text}" for text in warnings)])
