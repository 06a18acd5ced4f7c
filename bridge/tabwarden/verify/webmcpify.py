"""Takes what Tabwarden can use from a webmcpify v4 manifest."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationError

from tabwarden.model import Model
from tabwarden.toml_files import Place
from tabwarden.verify.manifest import Mistake

_APPROVED = {"approved", "integrated", "verified", "failed"}
"""The statuses that come after its human gate, and have not been set aside."""
_PARAMETER = re.compile(r"(?<=/)(?::\w+|\\\[\w+\\\]|\\\{\w+\\\})")
_NOT_CHOSEN = "Not among the interactions that the webmcpify manifest chose"
_THEIR_NAMES: dict[int | str, str] = {
    "origin": "app.verificationOrigin",
    "other_origins": "app.backendOrigins",
    "coverage": "pipeline.coverageTarget",
    "route": "routeCoverage",
    "tool": "tools",
}


class _App(Model):
    verification_origin: str
    backend_origins: list[str] | None = None


class _Pipeline(Model):
    coverage_target: str | None = None


class _Interaction(Model):
    element: str
    tool: str | None = None
    reason: str | None = None


class _RouteCoverage(Model):
    route: str
    interactions: list[_Interaction] = Field(default_factory=list)


class _Examples(Model):
    valid: dict[str, JsonValue] | None = None
    invalid: dict[str, JsonValue] | None = None


class _Expect(Model):
    result: str | None = None


class _Tool(Model):
    id: str = Field(min_length=1)
    route: str | None = None
    mutating: bool | str = Field(True, union_mode="left_to_right")
    status: str = "discovered"
    input_schema: dict[str, JsonValue] | None = None
    examples: _Examples | None = None
    expect: _Expect | None = None
    source: list[str] | str | None = None


class _Manifest(Model):
    app: _App
    pipeline: _Pipeline = Field(default_factory=_Pipeline)
    route_coverage: list[_RouteCoverage] = Field(default_factory=list)
    tools: list[_Tool] = Field(default_factory=list)


def project_of(path: Path) -> Path:
    folder = path.absolute().parent
    return folder.parent if folder.name == ".webmcpify" else folder


def original(place: Place) -> Place:
    """What that file calls a place in the translation."""
    return (_THEIR_NAMES.get(place[0], place[0]), *place[1:]) if place else place


def _tool(tool: _Tool, project: Path) -> dict[str, Any]:
    examples = tool.examples or _Examples()
    cited = [tool.source] if isinstance(tool.source, str) else tool.source or []
    # A source is "file:line" or "file:function", and at times only prose.
    files = dict.fromkeys(source.partition(":")[0] for source in cited)
    return {
        "name": tool.id,
        "route": tool.route or "/",
        "mutating": tool.mutating is not False,
        "approved": tool.status.strip().lower() in _APPROVED,
        "sources": [file for file in files if (project / file).is_file()],
        "schema": tool.input_schema,
        "valid": examples.valid,
        "invalid": examples.invalid,
        "returns": (tool.expect and tool.expect.result) or None,
    }


def _route(coverage: _RouteCoverage, loadable: list[str], is_curated: bool) -> dict[str, Any]:
    """A pattern such as /projects/:id cannot be loaded, so a tool's own route stands in for it."""
    pattern = _PARAMETER.sub("[^/]+", re.escape(coverage.route))
    path = next((route for route in loadable if re.fullmatch(pattern, route)), coverage.route)
    controls = [
        {"name": one.element, "tool": one.tool or "", "reason": one.reason or ""}
        for one in coverage.interactions
    ]
    return {"path": path, "controls": controls, "rest": _NOT_CHOSEN if is_curated else ""}


def translate(data: dict[str, Any], project: Path) -> dict[str, Any]:
    if str(data["webmcpify"]) != "4":
        raise Mistake(
            f"this is a webmcpify v{data['webmcpify']} manifest, and only v4 is read. "
            "Have webmcpify migrate it, or draft one with `tabwarden webmcp audit URL`."
        )
    try:
        theirs = _Manifest.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Mistake(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
    # Where it names no target, the lesser claim is made for it.
    coverage = (theirs.pipeline.coverage_target or "curated").strip().lower()
    tools = [_tool(tool, project) for tool in theirs.tools]
    loadable = list(dict.fromkeys(tool["route"] for tool in tools if tool["approved"]))
    routes = [_route(route, loadable, coverage == "curated") for route in theirs.route_coverage]
    uncovered = [path for path in loadable if all(route["path"] != path for route in routes)]
    routes += [_route(_RouteCoverage(route=path), [], coverage == "curated") for path in uncovered]
    return {
        "origin": theirs.app.verification_origin,
        "other_origins": theirs.app.backend_origins or [],
        "coverage": coverage,
        "route": routes,
        "tool": tools,
    }
