"""Themes: one TOML file each, bundled or the user's own."""

from pathlib import Path
from typing import Annotated, Any, Literal

import rich.theme
import textual.theme
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails
from textual.app import App
from textual.color import Color, ColorParseError

from tabwarden.errors import TabwardenError
from tabwarden.home import Home, bundled
from tabwarden.text import suggest
from tabwarden.toml_files import read_toml

DEFAULT_THEME = "dark"


def _as_hex(written: str) -> str:
    try:
        return Color.parse(written.strip().lower()).hex6
    except ColorParseError:
        raise ValueError from None


Colour = Annotated[str, AfterValidator(_as_hex)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Base(_Table):
    background: Colour
    surface: Colour
    selection: Colour
    border: Colour
    text: Colour
    muted: Colour
    accent: Colour


class DiffColours(_Table):
    added: Colour
    removed: Colour
    changed: Colour
    structure: Colour
    content: Colour
    visual: Colour
    viewport: Colour
    ambient: Colour


class VerdictColours(_Table):
    good: Colour
    doubtful: Colour
    bad: Colour
    waiting: Colour


class ClassColours(_Table):
    read: Colour
    visit: Colour
    input: Colour
    commit: Colour
    write: Colour

    @model_validator(mode="before")
    @classmethod
    def _write_is_optional(cls, table: Any) -> Any:
        return {"write": table["commit"]} | table if isinstance(table, dict) and "commit" in table else table


class Theme(_Table):
    version: Literal[1, "1"]
    description: str = ""
    base: Base
    diff: DiffColours
    verdict: VerdictColours
    call_class: ClassColours = Field(alias="class")

    @property
    def dark(self) -> bool:
        return Color.parse(self.base.background).brightness < 0.5

    def for_textual(self, name: str) -> textual.theme.Theme:
        """For the stylesheet, where each colour is a variable such as `$tw-border`."""
        base, verdict = self.base, self.verdict
        colours = base.model_dump() | verdict.model_dump() | self.call_class.model_dump()
        return textual.theme.Theme(
            name, primary=base.accent, accent=base.accent, foreground=base.text, background=base.background,
            surface=base.surface, panel=base.surface, success=verdict.good, warning=verdict.doubtful,
            error=verdict.bad, dark=self.dark, variables={f"tw-{k}": v for k, v in colours.items()},
        )  # fmt: skip

    def for_rich(self) -> rich.theme.Theme:
        """The style names that `styled` takes."""
        base, diff = self.base, self.diff
        colours = diff.model_dump() | self.verdict.model_dump() | self.call_class.model_dump()
        colours |= base.model_dump(include={"text", "muted", "accent", "border"}) | {"free": base.muted}
        badges = {f"{name}.badge": f"bold reverse {colour}" for name, colour in colours.items()}
        strong = {f"{name}.strong": f"bold {colour}" for name, colour in colours.items()}
        special = {
            "key": f"bold {base.accent}",
            "cursor": f"on {base.selection}",
            "cursor.resting": f"on {base.surface}",
            "match": f"bold underline {base.accent}",
            "accent.chosen": f"bold underline {base.accent}",
            "text.chosen": f"bold underline {base.text}",
            "said": f"italic {base.muted}",
            "added.word": f"bold underline {diff.added}",
            "removed.word": f"strike {diff.removed}",
        }
        return rich.theme.Theme(colours | badges | strong | special)

    def apply(self, app: App[None], name: str) -> None:
        """In place of the theme that the app has."""
        app.console.pop_theme()
        app.console.push_theme(self.for_rich())
        app.theme = name


def read_theme(path: Path, shipped: dict[str, Theme]) -> Theme:
    """With `extends`, a file gives only what differs from a bundled theme."""
    file = read_toml(path)
    written = file.data
    if "extends" in written:
        parent = str(written.pop("extends")).strip().lower()
        if parent not in shipped:
            raise file.mistake(("extends",), f"extends is {parent!r}. Use one of: {', '.join(shipped)}.")
        inherited = shipped[parent].model_dump(by_alias=True, exclude={"version", "description"})
        for table, colours in inherited.items():
            own = written.get(table, {})
            written[table] = colours | own if isinstance(own, dict) else own
    try:
        return Theme.model_validate(written)
    except ValidationError as error:
        # A misspelt name is also a missing one; the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise file.mistake(problem["loc"], _explain(problem)) from None


def _explain(problem: ErrorDetails) -> str:
    *tables, name = map(str, problem["loc"])
    place = ".".join([*tables, name])
    if place == "version":
        if problem["type"] == "missing":
            return "it has no version. Add version = 1 as its first line."
        return f"version is {problem['input']!r}, and this Tabwarden reads 1. Write version = 1, or upgrade."
    if problem["type"] == "extra_forbidden":
        fields: dict[str, Any] = {f.alias or key: f.annotation for key, f in Theme.model_fields.items()}
        known = list(fields[tables[0]].model_fields) if tables else [*fields, "extends"]
        return f"{place} is unknown. {suggest(name, known)}"
    if problem["type"] == "missing":
        return f'{place} is missing. Add it, or take the rest from a bundled theme with extends = "dark".'
    if tables:
        return f'{place} is {problem["input"]!r}, which is no colour. Write it like "#7aa2f7" or "teal".'
    wanted = "text in quotes" if name == "description" else f"a table, headed [{name}]"
    return f"{place} is {problem['input']!r}. Write it as {wanted}."


def load_themes(home: Home) -> tuple[dict[str, Theme], list[str]]:
    """The themes by name, and what is wrong with each file that was skipped."""
    shipped = {path.stem: read_theme(path, {}) for path in sorted(bundled("themes").glob("*.toml"))}
    themes, problems = dict(shipped), []
    for path in sorted((home.config_dir / "themes").glob("[!.]*.toml")):
        try:
            themes[path.stem] = read_theme(path, shipped)
        except TabwardenError as error:
            problems.append(f"Skipped a theme. {error}")
    return themes, problems
