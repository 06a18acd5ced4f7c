"""Whether each control of a route has a tool or a written reason. No I/O."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import Field

from tabwarden.model import Model
from tabwarden.text import count, fold, inert, quote, squeeze
from tabwarden.verify.manifest import ControlEntry, Manifest

_KINDS = {
    "button": {"button", "clickable"},
    "link": {"link"},
    "checkbox": {"checkbox"},
    "toggle": {"checkbox", "switch", "button"},
    "tab": {"tab"},
    "menu": {"button", "combobox", "menu"},
    **{word: {"combobox", "listbox"} for word in ("select", "dropdown")},
    **{word: {"textbox", "searchbox", "spinbutton", "combobox"} for word in ("field", "input", "box")},
}
"""By the word with which a person might end a control's name, the roles that it could mean."""


class SeenControl(Model):
    """Controls of one role and name count as one, however many rows repeat them."""

    role: str
    name: str
    form_tool: str | None = None
    """The declarative tool whose form holds it."""

    @property
    def title(self) -> str:
        return f"{inert(self.role)} {quote(self.name)}"


class RouteCoverage(Model):
    path: str
    counted: bool = True
    """False if the route could not be loaded."""
    controls: int = 0
    with_tool: int = 0
    with_reason: int = 0
    unmapped: list[SeenControl] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


def distinct(controls: Iterable[SeenControl]) -> list[SeenControl]:
    return list({(control.role, control.name): control for control in controls}.values())


def describes(entry: ControlEntry, control: SeenControl) -> bool:
    """Only * is a wildcard, and case and accents do not count. With no role, "Save button" will do."""
    name, wanted = fold(squeeze(control.name)), fold(squeeze(entry.name))
    stem, _, kind = wanted.rpartition(" ")
    readings = [wanted]
    if entry.role and entry.role != control.role:
        return False
    if not entry.role and (kind == control.role or control.role in _KINDS.get(kind, ())):
        readings.append(stem.strip("\"'"))
    return any(fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", reading)) for reading in readings)


def _faults_of(entry: ControlEntry, manifest: Manifest) -> str | None:
    title = f"{inert(entry.role)} {quote(entry.name)}".strip()
    if entry.tool and not any(tool.name == entry.tool and tool.approved for tool in manifest.tool):
        return f"{title} maps to {quote(entry.tool)}, which is not an approved tool of this manifest."
    if not entry.tool and not entry.reason.strip():
        return f"{title} has neither a tool nor a reason."
    if manifest.coverage == "parity" and not entry.role and set(entry.name.strip()) == {"*"}:
        return f"{title} stands for every control, which is not parity. Name them, or choose curated."
    return None


def judge_route(manifest: Manifest, path: str, controls: list[SeenControl]) -> RouteCoverage:
    entries = manifest.controls_at(path)
    result = RouteCoverage(path=path, controls=len(controls))
    result.problems = [fault for entry in entries if (fault := _faults_of(entry, manifest))]
    approved = {tool.name for tool in manifest.tool if tool.approved}
    used: set[ControlEntry] = set()
    for control in controls:
        own = [entry for entry in entries if describes(entry, control)]
        used.update(own)
        if control.form_tool in approved or any(entry.tool in approved for entry in own):
            result.with_tool += 1
        elif any(entry.reason.strip() for entry in own) or (not own and manifest.has_rest(path)):
            result.with_reason += 1
        elif not own:
            result.unmapped.append(control)
    if result.unmapped:
        fix = "its `tool` or a `reason`" + (", or give the route a `rest`" * (manifest.coverage == "curated"))
        result.problems.append(f"{count(len(result.unmapped), 'control')} unmapped. List each with {fix}.")
    if unseen := [quote(entry.name, 40) for entry in entries if entry not in used]:
        result.notes.append(f"Listed but not seen on the page: {', '.join(unseen)}.")
    return result
