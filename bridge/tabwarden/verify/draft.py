"""Drafts a manifest from a census. To one that exists it only appends, so no edit is ever lost."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwarden.errors import Refused, TabwardenError
from tabwarden.page_tool import PageTool
from tabwarden.policy.sites import complete_url, origin_of
from tabwarden.text import inert, quote, shorten, squeeze
from tabwarden.toml_files import toml_pair, toml_value
from tabwarden.verify.census import RouteCensus
from tabwarden.verify.coverage import SeenControl, describes
from tabwarden.verify.manifest import Coverage, Manifest, Route, ToolEntry, as_origin
from tabwarden.verify.manifest_file import parse_manifest, read_manifest

_FORMATS = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T12:00:00Z",
    "email": "someone@example.org",
    "uri": "https://example.org/",
}
_BY_TYPE: dict[str, Any] = {"boolean": True, "array": [], "null": None}
_MAX_DEPTH = 5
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
_CONTROLS = '# Give each its tool = "NAME", or a reason why it has none. In a name, * stands for anything.'
_CHECKS = """\
# A mutation needs both: what must be true afterwards, and something near it that must not move.
# expect = [{ selector = "#list li", adds = 1 }, { url = "/api/items", json = "items", contains = "example" }]
# unchanged = [{ selector = "#other-list" }]"""


def _properties(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _required(schema: dict[str, Any]) -> list[str]:
    required = schema.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


def _sample(schema: Any, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return "example"
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    for key in ("examples", "enum"):
        if isinstance(schema.get(key), list) and schema[key]:
            return next((choice for choice in schema[key] if choice != ""), "")
    kind = str(schema.get("type"))
    if kind in ("integer", "number"):
        return schema.get("minimum", 1)
    if kind == "object":
        return valid_example(schema, depth + 1)
    return _BY_TYPE.get(kind, _FORMATS.get(str(schema.get("format")), "example"))


def valid_example(schema: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    return {name: _sample(_properties(schema).get(name), depth) for name in _required(schema)}


def invalid_example(schema: dict[str, Any]) -> dict[str, Any] | None:
    """It lacks what is required, or else has a value of the wrong type. None if there is no input."""
    if _required(schema):
        return {}
    for name, wanted in _properties(schema).items():
        is_text = isinstance(wanted, dict) and wanted.get("type") == "string" and "enum" not in wanted
        return {name: 0 if is_text else "not allowed"}
    return None


def control_line(control: SeenControl) -> str:
    decision = {"tool": control.form_tool} if control.form_tool else {"reason": ""}
    return f"{toml_value({'role': control.role, 'name': control.name} | decision)},"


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
    lines = ["[[tool]]"]
    for remark in remarks:
        lines += [f"# {line}" for line in textwrap.wrap(inert(shorten(squeeze(remark), 600)), 100)]
    stated = entry.model_dump(include={"name", "route", "approved", "mutating"})
    lines += [toml_pair(key, value) for key, value in stated.items()]
    schema = entry.input_schema and _without_prose(entry.input_schema)
    objects = {"schema": schema, "valid": entry.valid, "invalid": entry.invalid}
    lines += [_object_pair(key, value) for key, value in objects.items() if value is not None]
    lines += [toml_pair(key, getattr(entry, key)) for key in ("returns", "sources") if getattr(entry, key)]
    return "\n".join([*lines, *[_CHECKS] * entry.mutating])


def _guess(tool: PageTool, path: str) -> ToolEntry:
    """From its schema, for a person to correct."""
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
        lines += [_CONTROLS, "controls = [", *(f"  {line}" for line in control_lines), "]"]
    return "\n".join(lines)


def _imported_route(route: Route) -> str:
    lines = [f"{toml_value(entry.model_dump(exclude_defaults=True))}," for entry in route.controls]
    return _route_table(route.path, lines, route.rest)


def opening(manifest: Manifest, routes: list[RouteCensus]) -> str:
    """A new file: its head, and whatever was imported into `manifest`."""
    lines = [_HEADING, toml_pair("origin", manifest.origin)]
    if manifest.other_origins:
        lines.append(toml_pair("other_origins", manifest.other_origins))
    if loaded := sorted({origin for route in routes for origin in route.other_origins}):
        lines.append("# The pages also load from these. verify blocks every origin that is not listed.")
        lines.append(f"# {toml_pair('other_origins', [*manifest.other_origins, *loaded])}")
    lines.append(toml_pair("coverage", manifest.coverage) if manifest.coverage else _COVERAGE)
    lines.append("# A change to one of these files has every tool verified again.")
    lines.append('# sources = ["src/**/*.js"]')
    tables = [*map(_imported_route, manifest.route), *(_tool_table(entry, []) for entry in manifest.tool)]
    return "\n\n".join(["\n".join(lines), *tables]) + "\n"


@dataclass
class Additions:
    text: str = ""
    tools: int = 0
    controls: int = 0


def additions(manifest: Manifest, routes: list[RouteCensus]) -> Additions:
    """The routes, controls and tools that the manifest does not have yet."""
    added = Additions()
    known = {tool.name for tool in manifest.tool}
    for route in routes:
        entries, has_rest = manifest.controls_at(route.path), manifest.has_rest(route.path)
        unlisted = [c for c in route.controls if not has_rest and not any(describes(e, c) for e in entries)]
        # Verify counts the controls of an approved form by themselves.
        unlisted = [control for control in unlisted if control.form_tool not in known]
        if unlisted or route.path not in manifest.paths:
            added.text += f"\n{_route_table(route.path, [control_line(control) for control in unlisted])}\n"
            added.controls += len(unlisted)
        for tool in (tool for tool in route.tools if tool.name and tool.name not in known):
            known.add(tool.name)
            remarks = [tool.description, *(f"{fault.severity}: {fault.text}" for fault in tool.faults)]
            added.text += f"\n{_tool_table(_guess(tool, route.path), remarks)}\n"
            added.tools += 1
    return added


def web_address(text: str) -> str:
    try:
        url = complete_url(text)
        as_origin(url)
    except (Refused, ValueError):
        raise TabwardenError(
            f"{quote(text)} is no web address. Give one such as http://localhost:3000."
        ) from None
    return url


class Draft:
    def __init__(self, path: Path, urls: list[str], start: Path | None, coverage: Coverage | None) -> None:
        """`start` is a webmcpify manifest. With it, or with a file at `path`, the `urls` may be left out."""
        self.path = path
        self.urls = list(dict.fromkeys(map(web_address, urls)))
        self.manifest = self._starting_point(start)
        if coverage and coverage != self.manifest.coverage:
            if path.exists():
                raise TabwardenError(f"{path} exists, and audit changes no line of it. Set `coverage` there.")
            self.manifest = self.manifest.model_copy(update={"coverage": coverage})
        self.urls = self.urls or [self.manifest.address(route) for route in self.manifest.paths or ["/"]]
        for url in self.urls:
            if origin_of(url) not in self.manifest.origins:
                raise TabwardenError(
                    f"{quote(url, 200)} is not on {self.manifest.origin}, the site of {path}. "
                    "A manifest is for one site: name another file with -o."
                )

    def _starting_point(self, start: Path | None) -> Manifest:
        path = self.path
        if path.suffix.lower() == ".json":
            raise TabwardenError(f"audit writes TOML, so name a .toml file with -o, not {path}.")
        if not path.absolute().parent.is_dir():
            raise TabwardenError(f"There is no folder {path.parent}. Name another file with -o.")
        if start and path.exists():
            raise TabwardenError(f"{path} exists already. Leave --from out, or name a new file with -o.")
        if start:
            imported = read_manifest(start)
            if not imported.is_imported:
                raise TabwardenError(f"{start} is no webmcpify manifest. To add to it, name it with -o.")
            return imported.rooted_at(path.parent)
        if path.exists():
            return read_manifest(path).manifest
        if not self.urls:
            raise TabwardenError("Give the address of each route, as in: audit http://localhost:3000/")
        return Manifest(origin=self.urls[0])

    def save(self, routes: list[RouteCensus]) -> Additions:
        path = self.path
        # Read again, since the person may have saved it while the browser was at work.
        existing = read_manifest(path) if path.exists() else None
        added = additions(existing.manifest if existing else self.manifest, routes)
        if existing and not added.text:
            return added
        kept = existing.text if existing else ""
        text = added.text if existing else opening(self.manifest, routes) + added.text
        text = text.replace("\n", "\r\n") if "\r\n" in kept else text
        try:
            parse_manifest(kept + text, path)
        except TabwardenError as problem:
            raise TabwardenError(
                f"The findings cannot be added, so nothing was written. Name a new file with -o. {problem}"
            ) from None
        with path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
        return added
