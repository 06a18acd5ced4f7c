"""Drafts a manifest from a census. To one that exists it only appends, so no edit is ever lost."""

import json
import textwrap
from dataclasses import dataclass, field
from typing import Any

from tabwarden.text import inert, shorten, squeeze
from tabwarden.verify.audit import RouteCensus
from tabwarden.verify.coverage import Control, describes, entries_for
from tabwarden.verify.examples import invalid_example, valid_example
from tabwarden.verify.manifest import ControlEntry, Manifest, Route, ToolEntry
from tabwarden.verify.toml_text import toml_pair, toml_value
from tabwarden.webmcp.model import PageTool

_MAX_SCHEMA = 600
"""Characters. Nobody would read a longer one, and the evidence fingerprints it anyway."""
_HEADING = """\
# What `tabwarden webmcp verify` may run on this site, and how it is judged.
# Nothing runs until you have read a tool's examples and checks, and set approved = true.
version = 1"""
_COVERAGE = """\
# Choose one. curated: chosen actions, with reasons for the rest. parity: a tool or a reason for each.
# coverage = "curated"
# coverage = "parity\""""
_CHECKS = """\
# A mutation needs both: what must be true afterwards, and something near it that must not move.
# expect = [{ selector = "#list li", adds = 1 }, { url = "/api/items", json = "items", contains = "example" }]
# unchanged = [{ selector = "#other-list" }]"""


def control_line(control: Control) -> str:
    decision = {"tool": control.form_tool} if control.form_tool else {"reason": ""}
    return f"{toml_value({'role': control.role, 'name': control.name} | decision)},"


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(inert(shorten(squeeze(text), 600)), 100)]


def _has_null(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_null, inner))


def _object_pair(key: str, value: dict[str, Any]) -> str:
    return toml_pair(key, json.dumps(value) if _has_null(value) else value)


def _without_prose(schema: Any) -> Any:
    if isinstance(schema, dict):
        prose = [key for key in ("description", "title") if isinstance(schema.get(key), str)]
        return {key: _without_prose(value) for key, value in schema.items() if key not in prose}
    return schema


def _tool_table(entry: ToolEntry, remarks: list[str]) -> str:
    lines = ["[[tool]]", *(line for remark in remarks for line in _comment(remark))]
    stated = entry.model_dump(include={"name", "route", "approved", "mutating"})
    lines += [toml_pair(key, value) for key, value in stated.items()]
    schema = entry.input_schema and _without_prose(entry.input_schema)
    objects = {"schema": schema, "valid": entry.valid, "invalid": entry.invalid}
    lines += [_object_pair(key, value) for key, value in objects.items() if value is not None]
    lines += [toml_pair(key, getattr(entry, key)) for key in ("returns", "sources") if getattr(entry, key)]
    return "\n".join([*lines, *[_CHECKS] * entry.mutating])


def _guess(tool: PageTool, path: str) -> ToolEntry:
    schema = tool.input_schema or {}
    is_readable = len(json.dumps(_without_prose(schema))) <= _MAX_SCHEMA
    return ToolEntry(
        name=tool.name,
        route=path,
        mutating=not tool.read_only,
        input_schema=tool.input_schema if is_readable else None,
        valid=valid_example(schema),
        invalid=invalid_example(schema),
    )


def _route_table(path: str, control_lines: list[str], rest: str = "") -> str:
    lines = ["[[route]]", toml_pair("path", path), *([toml_pair("rest", rest)] if rest else [])]
    if control_lines:
        advice = (
            '# Give each its tool = "NAME", or a reason why it has none. In a name, * stands for anything.'
        )
        lines += [advice, "controls = [", *(f"  {line}" for line in control_lines), "]"]
    return "\n".join(lines)


def _entry_line(entry: ControlEntry) -> str:
    return f"{toml_value(entry.model_dump(exclude_defaults=True))},"


def _imported_route(route: Route) -> str:
    return _route_table(route.path, [_entry_line(entry) for entry in route.controls], route.rest)


def opening(manifest: Manifest, routes: list[RouteCensus]) -> str:
    """A new file: its head, and whatever was imported into `manifest`."""
    lines = [_HEADING, toml_pair("origin", manifest.origin)]
    if manifest.other_origins:
        lines.append(toml_pair("other_origins", manifest.other_origins))
    if loaded := sorted({origin for route in routes for origin in route.other_origins}):
        lines.append("# The pages also load from these. verify blocks every origin that is not listed.")
        lines.append(f"# {toml_pair('other_origins', [*manifest.other_origins, *loaded])}")
    lines.append(toml_pair("coverage", manifest.coverage) if manifest.coverage else _COVERAGE)
    lines += [
        "# A change to one of these files has every tool verified again.",
        '# sources = ["src/**/*.js"]',
    ]
    tables = [*map(_imported_route, manifest.route), *(_tool_table(entry, []) for entry in manifest.tool)]
    return "\n\n".join(["\n".join(lines), *tables]) + "\n"


@dataclass
class Additions:
    tables: list[str] = field(default_factory=list)
    tools: int = 0
    controls: int = 0

    @property
    def text(self) -> str:
        return "".join(f"\n{table}\n" for table in self.tables)


def additions(manifest: Manifest, routes: list[RouteCensus]) -> Additions:
    """The routes, controls and tools that the manifest does not have yet."""
    added = Additions()
    known = {tool.name for tool in manifest.tool}
    for route in routes:
        entries = entries_for(manifest, route.path)
        has_rest = manifest.coverage == "curated" and any(
            r.rest for r in manifest.route if r.path == route.path
        )
        unlisted = [c for c in route.controls if not has_rest and not any(describes(e, c) for e in entries)]
        # Verify counts the controls of an approved form by themselves.
        unlisted = [control for control in unlisted if control.form_tool not in known]
        if unlisted or route.path not in manifest.paths:
            added.tables.append(_route_table(route.path, [control_line(control) for control in unlisted]))
            added.controls += len(unlisted)
        for tool in (tool for tool in route.tools if tool.name and tool.name not in known):
            known.add(tool.name)
            remarks = [tool.description, *(f"{fault.severity}: {fault.text}" for fault in tool.faults)]
            added.tables.append(_tool_table(_guess(tool, route.path), remarks))
            added.tools += 1
    return added
