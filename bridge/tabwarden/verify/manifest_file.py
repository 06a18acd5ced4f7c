"""Reads a manifest's file, and says what is wrong with it and where."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabwarden.errors import TabwardenError
from tabwarden.json_values import MAX_DEPTH, is_too_deep
from tabwarden.policy.sites import origin_of
from tabwarden.text import inert, quote, suggest
from tabwarden.toml_files import Place, line_of
from tabwarden.verify import webmcpify
from tabwarden.verify.manifest import TABLES, Manifest, Mistake, ToolEntry

MAX_BYTES = 2 * 1024 * 1024
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep, which is the limit."


@dataclass(frozen=True)
class ManifestFile:
    manifest: Manifest
    text: str
    root: Path
    """What its `sources` are relative to."""
    is_imported: bool

    def rooted_at(self, folder: Path) -> Manifest:
        """With its tools' sources as a manifest in that folder would write them."""

        def moved(tool: ToolEntry) -> ToolEntry:
            sources = (Path(os.path.relpath(self.root / source, folder)) for source in tool.sources)
            return tool.model_copy(update={"sources": tuple(source.as_posix() for source in sources)})

        return self.manifest.model_copy(update={"tool": tuple(map(moved, self.manifest.tool))})


def read_manifest(path: Path, origin: str | None = None) -> ManifestFile:
    """Tabwarden's own, as TOML or JSON, or webmcpify's. `origin` replaces the one that it names."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TabwardenError(
            f"{path} cannot be read: {error.strerror}. `tabwarden webmcp audit URL` drafts a manifest."
        ) from None
    if len(content) > MAX_BYTES:
        raise TabwardenError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split it by route.")
    try:
        return parse_manifest(content.decode("utf-8-sig"), path, origin)
    except UnicodeDecodeError:
        raise TabwardenError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def parse_manifest(text: str, path: Path, origin: str | None = None) -> ManifestFile:
    is_json = text.lstrip().startswith("{") or path.suffix.lower() == ".json"
    is_imported = False
    root = path.parent
    try:
        data = _decode(text, is_json)
        if is_imported := "webmcpify" in data:
            root = webmcpify.project_of(path)
            data = webmcpify.translate(data, root)
        return ManifestFile(_validate(data | ({"origin": origin} if origin else {})), text, root, is_imported)
    except Mistake as mistake:
        place = webmcpify.original(mistake.place) if is_imported else mistake.place
        line = f" line {line_of(text, place[:3])}" if place and not is_json else ""
        spelt = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
        raise TabwardenError(inert(f"{path}{line}: {spelt and spelt + ': '}{mistake}")) from None


def _decode(text: str, is_json: bool) -> dict[str, Any]:
    try:
        data = json.loads(text) if is_json else tomllib.loads(text)
    except RecursionError:
        raise Mistake(_TOO_DEEP) from None
    except ValueError as error:
        advice = "Use straight quotes and plain spaces" + (", and no comments." if is_json else ".")
        raise Mistake(f"it is not valid {'JSON' if is_json else 'TOML'}: {error}. {advice}") from None
    if not isinstance(data, dict):
        raise Mistake("a manifest is one JSON object, in { }.")
    if is_too_deep(data):
        raise Mistake(_TOO_DEEP)
    return data


def _validate(data: dict[str, Any]) -> Manifest:
    if str(data.get("version", 1)) != "1":
        raise Mistake(f"{data['version']} is unknown. Upgrade Tabwarden, or write 1.", ("version",))
    try:
        manifest = Manifest.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, and the misspelling is the better clue.
        raise _explain(min(error.errors(), key=lambda p: p["type"] != "extra_forbidden")) from None
    _check_consistency(manifest)
    return manifest


def _explain(problem: ErrorDetails) -> Mistake:
    place, kind = problem["loc"], problem["type"]
    if kind == "missing":
        return Mistake(f"`{place[-1]}` is missing.", place[:-1])
    if kind == "extra_forbidden":
        table = next((TABLES[part] for part in reversed(place[:-1]) if isinstance(part, str)), Manifest)
        known = [field.alias or name for name, field in table.model_fields.items()]
        if table is not Manifest and place[-1] in Manifest.model_fields:
            return Mistake("this key belongs at the top, above the first [[route]] or [[tool]].", place)
        return Mistake(f"there is no such key here. {suggest(str(place[-1]), known, shown=quote)}", place)
    given = quote(str(problem["input"]))
    if kind == "literal_error":
        known = re.findall(r"'([^']+)'", problem["msg"])
        return Mistake(f"it cannot be {given}. {suggest(str(problem['input']), known, shown=quote)}", place)
    if kind == "invalid-json-value":
        return Mistake(f"JSON has no dates or times. Put {given} in quotes.", place[:4])
    cause = problem["msg"].removeprefix("Value error, ")
    return Mistake(f"{cause}." if isinstance(problem["input"], dict) else f"{cause}, not {given}.", place)


def _addresses(manifest: Manifest) -> Iterator[tuple[Place, str | None]]:
    yield from ((("setup", n), step.visit or step.post) for n, step in enumerate(manifest.setup))
    for n, tool in enumerate(manifest.tool):
        yield ("tool", n, "route"), tool.route
        yield from ((("tool", n, "setup"), step.visit or step.post) for step in tool.setup)
        yield from ((("tool", n, "expect"), probe.url) for probe in tool.expect)
        yield from ((("tool", n, "unchanged"), probe.url) for probe in tool.unchanged)
    yield from ((("route", n, "path"), route.path) for n, route in enumerate(manifest.route))


def _is_within(manifest: Manifest, path: str) -> bool:
    try:
        return origin_of(manifest.address(path)) in manifest.origins
    except ValueError:
        return False


def _check_consistency(manifest: Manifest) -> None:
    for place, path in _addresses(manifest):
        if path and not _is_within(manifest, path):
            advice = "Write a path, or add its site to the manifest's origins."
            raise Mistake(f"{quote(path)} is outside {', '.join(manifest.origins)}. {advice}", place)
    seen: set[str] = set()
    for n, tool in enumerate(manifest.tool):
        if tool.key in seen:
            raise Mistake(f"{quote(tool.name)} is listed twice for {tool.route}. Keep one.", ("tool", n))
        seen.add(tool.key)
        if tool.after and (n == 0 or manifest.tool[n - 1].key != f"{tool.route} {tool.after}"):
            problem = f"{quote(tool.after)} must be the tool just above this one, on the same route."
            raise Mistake(problem, ("tool", n, "after"))
