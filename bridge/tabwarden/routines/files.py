"""The files in the config folder's routines/: reading one, writing one, and replacing one of its lines."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabwarden.errors import TabwardenError
from tabwarden.home import Home, write_private
from tabwarden.policy.sites import origin_of
from tabwarden.routines.model import VERSION, Line, Parameter, Routine, Section
from tabwarden.routines.steps import problem_with
from tabwarden.text import inert, quote, suggest
from tabwarden.toml_files import Place, TomlFile, line_of, read_toml, toml_pair, toml_value

_NAME = re.compile(r"[^\W_][\w-]{0,59}")
_SECTIONS: tuple[Section, ...] = ("before", "steps")
_KEYS = {
    shape: [info.alias or name for name, info in shape.model_fields.items()]
    for shape in (Routine, Parameter, Line)
}


def folder_of(home: Home) -> Path:
    return home.config_dir / "routines"


def path_for(home: Home, name: str) -> Path:
    if not _NAME.fullmatch(name) or name == "last":
        raise TabwardenError(
            f'{quote(name)} is no name for a routine. Use letters, digits and dashes, as in "expenses".'
        )
    return folder_of(home) / f"{name}.toml"


def names(home: Home) -> list[str]:
    return sorted(path.stem for path in folder_of(home).glob("*.toml") if _NAME.fullmatch(path.stem))


def existing_path(home: Home, name: str) -> Path:
    if not (path := path_for(home, name)).is_file():
        known = names(home)
        otherwise = (
            f"There are: {', '.join(known)}." if known else "Save one with `tabwarden routines save NAME`."
        )
        raise TabwardenError(
            f"There is no routine {quote(name)}. {suggest(name, known, otherwise=otherwise)}"
        )
    return path


def line_text(line: Line) -> str:
    return toml_value(line.written)


def text_of(routine: Routine) -> str:
    parts = [f"version = {VERSION}", toml_pair("site", routine.site)]
    parts += [toml_pair("background", routine.background)] * bool(routine.background)
    for section in _SECTIONS:
        if lines := routine.lines_of(section):
            parts += [
                "",
                f"{section} = [",
                *(f"  {'  ' * line.is_check}{line_text(line)}," for line in lines),
                "]",
            ]
    parts += ["", "[parameters]"] * bool(routine.parameters)
    parts += [
        toml_pair(name, each.model_dump(exclude_defaults=True)) for name, each in routine.parameters.items()
    ]
    return "\n".join(parts) + "\n"


def save(home: Home, name: str, routine: Routine) -> Path:
    write_private(path := path_for(home, name), text_of(routine), durable=True)
    return path


@dataclass(frozen=True)
class RoutineFile:
    name: str
    path: Path
    source: TomlFile
    routine: Routine

    def line_number(self, section: Section, position: int) -> int:
        return _line_at(self.source.text, (section, position))

    def with_line(self, section: Section, position: int, line: Line) -> str:
        """Its text with one line replaced, and so with its comments kept."""
        lines, at = self.source.text.split("\n"), self.line_number(section, position) - 1
        if not (old := re.fullmatch(r"(\s*)\{.*\}(\s*,?\s*(?:#[^}]*)?)", lines[at])):
            raise self.source.mistake(
                (section,), "write each step on a line of its own, or mend this one by hand."
            )
        lines[at] = f"{old[1]}{line_text(line)}{old[2]}"
        return "\n".join(lines)


def _line_at(text: str, place: Place) -> int:
    """A step is one of the lines of its list that open a table."""
    start = line_of(text, place[:1])
    if len(place) < 2 or not isinstance(place[1], int):
        return line_of(text, place)
    lines = [
        number for number, line in enumerate(text.split("\n")[start:], start + 1) if line.lstrip()[:1] == "{"
    ]
    return lines[place[1]] if place[1] < len(lines) else line_of(text, place)


def _mistake(source: TomlFile, place: Place, message: str) -> TabwardenError:
    ending = "" if message.endswith((".", "?")) else "."
    return TabwardenError(inert(f"{source.name} line {_line_at(source.text, place)}: {message}{ending}"))


def _explain(problem: ErrorDetails) -> str:
    place = problem["loc"]
    key = next((part for part in reversed(place) if isinstance(part, str) and part.isidentifier()), "")
    if problem["type"] == "extra_forbidden":
        known = _KEYS[Routine if len(place) == 1 else Parameter if place[0] == "parameters" else Line]
        return f"there is no key {quote(str(place[-1]))}. {suggest(str(place[-1]), known)}"
    if problem["type"] == "missing":
        return f"`{key}` is missing"
    if problem["type"] == "string_pattern_mismatch":
        wanted = (
            'a method and a path, such as "POST /orders/*"' if key in ("sends", "background") else "one word"
        )
        return f"{quote(str(problem['input']))} must be {wanted}"
    message = problem["msg"]
    return (
        message.removeprefix("Value error, ") if problem["type"] == "value_error" else f"`{key}`: {message}"
    )


def _check(source: TomlFile, routine: Routine) -> None:
    if origin_of(routine.site) is None:
        raise _mistake(source, ("site",), 'give the site in full, as in "https://shop.example.org"')
    known = [*routine.parameters]
    for section in _SECTIONS:
        for position, line in enumerate(routine.lines_of(section)):
            if unknown := next((name for name in line.uses if name not in known), None):
                advice = suggest(unknown, known, otherwise="Add it under [parameters].")
                raise _mistake(
                    source, (section, position), f"there is no parameter {quote(unknown)}. {advice}"
                )
            if problem := problem_with(
                line, is_first=not (position or (section == "steps" and routine.before))
            ):
                raise _mistake(source, (section, position), problem)
            known += filter(None, [line.read])


def load(home: Home, name: str) -> RoutineFile:
    """Raises TabwardenError with the line of the first mistake."""
    source = read_toml(path := existing_path(home, name))
    if isinstance(version := source.data.get("version"), int) and version > VERSION:
        raise _mistake(
            source, ("version",), f"it has format {version}, and this Tabwarden reads {VERSION}. Upgrade"
        )
    try:
        routine = Routine.model_validate(source.data)
    except ValidationError as error:
        # A misspelt verb is also a line that does nothing, and a misspelt key one that is missing.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _mistake(source, problem["loc"], _explain(problem)) from None
    _check(source, routine)
    return RoutineFile(name, path, source, routine)


def summary_of(home: Home, name: str) -> str:
    try:
        routine = load(home, name).routine
    except TabwardenError as error:
        return f"{name}: broken. {error}"
    given = (
        key
        + (
            f" = {quote(each.default)}"
            if each.default is not None
            else f" (as {quote(each.example, 40)})" * bool(each.example)
        )
        for key, each in routine.parameters.items()
    )
    return f"{name}, on {routine.site}: {', '.join(given) or 'no parameters'}"
