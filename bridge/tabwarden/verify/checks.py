"""Judges what was read before and after a call, and what the tool said. No I/O."""

import json
import re
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any

from tabwarden.text import inert, quote, shorten, squeeze
from tabwarden.verify.manifest import Assertion, Probe, ToolEntry

Readings = list[Any]
"""One for each of a tool's probes: a selector's texts as a list, or else a JSON value."""

_ERROR_TEXT = re.compile(r"\W*(?:\w*error|invalid|failed|rejected)\b", re.IGNORECASE)
_PROSE = {"description", "title", "$schema", "$comment"}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def shown(value: Any, limit: int = 160) -> str:
    return quote(value, limit) if isinstance(value, str) else inert(shorten(as_text(value), limit))


def at_path(value: Any, path: str) -> Any:
    """Follows "items.0.title", "items[0].title" or "/items/0/title". None where it leads nowhere."""
    for part in filter(None, re.split(r"[./\[\]]", path.removeprefix("$"))):
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", part):
            value = value[int(part)] if -len(value) <= int(part) < len(value) else None
        else:
            value = value.get(part) if isinstance(value, dict) else None
    return value


def _plain(probe: Probe, reading: Any) -> Any:
    return " ".join(reading) if probe.selector else reading


def _amount(reading: Any) -> float | None:
    if isinstance(reading, list | dict):
        return len(reading)
    if reading is None:
        return 0
    return reading if isinstance(reading, int | float) else None


def _equal(check: Assertion, reading: Any) -> bool:
    if not check.selector or isinstance(check.equals, list):
        return bool(reading == check.equals and isinstance(reading, bool) == isinstance(check.equals, bool))
    return bool(reading) and _plain(check, reading) == squeeze(as_text(check.equals))


def _shortfall(check: Assertion, before: Any, after: Any) -> str | None:
    plain = _plain(check, after)
    text = squeeze(as_text(plain))
    found = "nothing is there" if after is None or (check.selector and not after) else f"it is {shown(plain)}"
    if check.equals is not None and not _equal(check, after):
        return f"should be {shown(check.equals)}, but {found}"
    if check.contains and squeeze(check.contains) not in text:
        return f"should contain {shown(check.contains)}, but {found}"
    if check.lacks and squeeze(check.lacks) in text:
        return f"should lack {shown(check.lacks)}, but {found}"
    was, now = _amount(before), _amount(after)
    if check.count is None and check.adds is None:
        return None
    if was is None or now is None:
        return f"should be a list or a number, but {found}"
    if check.count is not None and now != check.count:
        return f"should count {check.count}, but counts {now:g}"
    if check.adds is not None and now - was != check.adds:
        return f"should go from {was:g} to {was + check.adds:g}, but counts {now:g}"
    return None


def unmet(tool: ToolEntry, before: Readings, after: Readings) -> list[str]:
    """The expectations that do not hold."""
    judged = ((c, _shortfall(c, was, now)) for c, was, now in zip(tool.expect, before, after, strict=False))
    return [f"{check.place} {shortfall}" for check, shortfall in judged if shortfall]


def _difference(probe: Probe, before: Any, after: Any) -> str:
    was, now = (as_text(_plain(probe, reading)) for reading in (before, after))
    # A long reading is shown from just before where it differs.
    alike = sum(1 for _ in takewhile(bool, map(eq, was, now)))
    start = max(alike - 30, 0) if max(len(was), len(now)) > 80 else 0
    was, now = (quote("…" * bool(start) + text[start:]) for text in (was, now))
    return f"{probe.place} went from {was} to {now}"


def moved(tool: ToolEntry, before: Readings, after: Readings, *, neighbours_only: bool = False) -> list[str]:
    compared = list(zip(tool.probes, before, after, strict=True))[len(tool.expect) * neighbours_only :]
    return list(dict.fromkeys(_difference(probe, was, now) for probe, was, now in compared if was != now))


def effect_problems(tool: ToolEntry, before: Readings, after: Readings) -> list[str]:
    return [
        *(f"The expected state did not come: {line}." for line in unmet(tool, before, after)),
        *(f"It changed a neighbour: {line}." for line in moved(tool, before, after, neighbours_only=True)),
    ]


def incomplete(tool: ToolEntry) -> str | None:
    """Why this entry could prove nothing, whatever the page does."""
    if tool.valid is None:
        return "It has no `valid` example."
    lacking = [f"`{key}`" for key in ("expect", "unchanged") if tool.mutating and not getattr(tool, key)]
    if lacking:
        return f"A mutation passes only on independent checks, and it has no {' and no '.join(lacking)}."
    return None


def vacuous(tool: ToolEntry, before: Readings) -> str | None:
    """Why the checks could prove nothing from this state."""
    for probe, reading in zip(tool.unchanged, before[len(tool.expect) :], strict=True):
        if reading is None or (probe.selector and not reading):
            return f"The neighbour {probe.place} is not there, so it would prove nothing. Correct it."
    if tool.mutating and not unmet(tool, before, before):
        return "The expected state holds already, so the call would prove nothing. Reset the site's data."
    return None


def reports_error(result: Any) -> bool:
    """Whether a tool that did not throw has said no in one of the usual ways."""
    if isinstance(result, str):
        with suppress(ValueError, RecursionError):
            result = json.loads(result)
    if isinstance(result, str):
        return bool(_ERROR_TEXT.match(result))
    if not isinstance(result, dict):
        return False
    says_no = result.get("ok") is False or result.get("success") is False or result.get("status") == "error"
    first_text = at_path(result, "content.0.text")
    flagged = any(result.get(key) for key in ("isError", "error", "errors"))
    return says_no or flagged or (isinstance(first_text, str) and reports_error(first_text))


def schema_drift(approved: Any, offered: Any, place: str = "schema") -> str | None:
    """The first thing that the manifest states and the page's schema does not. Wording is free to change."""
    if isinstance(approved, dict) and isinstance(offered, dict):
        for key in ("properties", "required") if not place.endswith(".properties") else ():
            was, now = (sorted(map(str, _names(schema.get(key)))) for schema in (approved, offered))
            if was != now:
                return f"{inert(place)}.{key} is {shown(now)}, not {shown(was)}"
        stated = [
            key
            for key, value in approved.items()
            if not (key in _PROSE and isinstance(value, str)) and value not in ([], {})
        ]
        drifts = (schema_drift(approved[key], offered.get(key), f"{place}.{key}") for key in stated)
        return next(filter(None, drifts), None)
    if place.endswith((".required", ".enum")) and isinstance(approved, list) and isinstance(offered, list):
        approved, offered = sorted(approved, key=as_text), sorted(offered, key=as_text)
    return None if approved == offered else f"{inert(place)} is {shown(offered)}, not {shown(approved)}"


def _names(holder: Any) -> list[Any]:
    return list(holder) if isinstance(holder, dict | list) else []
