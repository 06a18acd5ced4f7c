"""The work of `tabwarden sessions`: stored sessions as plain text, and pruning them."""

import json
import re
import time
from dataclasses import asdict
from textwrap import indent

import typer
from rich.cells import cell_len
from rich.filesize import decimal

from tabwarden.errors import TabwardenError
from tabwarden.exports.excerpt import Excerpt, ExcerptEntry, notices_in
from tabwarden.home import Home
from tabwarden.session.library import Summary, prunable, remove, stored_sessions
from tabwarden.session.wording import doing, span
from tabwarden.text import count, inert, quote, shorten, squeeze
from tabwarden_console.tui.render.text import clock_time, day_and_minute, without_scheme

_WIDEST_COLUMN = 56


def _one_line(text: str) -> str:
    return squeeze(inert(text))


def _table(rows: list[list[str]]) -> list[str]:
    """A long cell pushes the rest of its own row along, and is not cut."""
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(cell_len, column))) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        lines.append("  ".join(padded).rstrip())
    return lines


def _some(names: list[str]) -> str:
    more = f" +{len(names) - 2}" if len(names) > 2 else ""
    return ", ".join(shorten(without_scheme(name), 40) for name in names[:2]) + more


def listing(summaries: list[Summary]) -> str:
    if not summaries:
        return "No session has been recorded yet. Each run of `tabwarden` or `tabwarden serve` records one."
    rows = [["NAME", "STARTED", "LASTED", "STEPS", "SIZE", "STATUS", "AGENTS", "SITES"]]
    for one in summaries:
        extent = ["", ""] if one.problem else [span(one.duration), str(one.steps)]
        who_and_where = [_some(one.agents), _some(one.sites)]
        rows.append(
            [one.name, day_and_minute(one.started), *extent, decimal(one.size), one.status, *who_and_where]
        )
    problems = [_one_line(one.problem) for one in summaries if one.problem]
    return "\n".join([*_table(rows), "", *problems]).rstrip()


def listing_as_json(summaries: list[Summary]) -> str:
    listed = [{"name": one.name, **asdict(one), "path": str(one.path)} for one in summaries]
    return json.dumps(listed, indent=2)


def _row(entry: ExcerptEntry) -> list[str]:
    step = entry.step
    took = span(step.result.elapsed_ms / 1000) if step.result else ""
    note = f": {quote(step.note, None)}" if step.note else ""
    row = step.intent.target and step.intent.target.row
    what = shorten(doing(step) + (f" in row {quote(row, 40)}" if row else ""), 160)
    return [str(step.id), clock_time(step.at), step.agent, what, entry.verdict, took, entry.authority + note]


def _details(entry: ExcerptEntry) -> str:
    intent, result = entry.step.intent, entry.step.result
    lines = [f"on {intent.url}"] if intent.url else []
    lines += [f"{fact.label}: {fact.text}" for fact in intent.facts]
    lines += [f"the agent says: {quote(intent.why, None)}"] if intent.why else []
    lines += [f"reply: {result.reply.text}"] if result else []
    # The bar keeps a line of page text from passing for a step.
    return indent(inert("\n".join(lines)), "      | ", lambda _: True)


def account(excerpt: Excerpt, *, full: bool) -> str:
    summary = excerpt.summary
    facts = [
        ["file", f"{summary.path} ({decimal(summary.size)}, {summary.status})"],
        ["started", f"{day_and_minute(summary.started)}, for {span(summary.duration)}"],
        ["agents", ", ".join(summary.agents) or "none"],
        ["sites", ", ".join(summary.sites) or "none"],
        ["steps", f"{len(excerpt.entries)} of {summary.steps}" if excerpt.partial else str(summary.steps)],
    ]
    heading, *rows = _table(
        [["STEP", "TIME", "AGENT", "CALL", "VERDICT", "TOOK", "DECISION"], *map(_row, excerpt.entries)]
    )
    timeline = [
        (entry.began, f"{row}\n{_details(entry)}".rstrip() if full else row)
        for entry, row in zip(excerpt.entries, rows, strict=True)
    ]
    margin = " " * heading.index("TIME")
    timeline += [
        (notice.began, f"{margin}{clock_time(notice.at)}  -- {_one_line(notice.text)}")
        for notice in notices_in(excerpt)
    ]
    return "\n".join([*_table(facts), "", heading, *(line for _, line in sorted(timeline))])


DEFAULT_AGE, DEFAULT_KEEP = "30d", 10
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def _seconds(age: str) -> float:
    """A bare number is days. "m" is refused: taking months for minutes would remove nearly everything."""
    if match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([a-z]*)", age.strip().lower()):
        for unit, seconds in _UNITS.items():
            if unit.startswith(match[2] or "d") and match[2] != "m":
                return float(match[1]) * seconds
    raise TabwardenError(
        f"--older-than {quote(age)} is no clear age. Write one such as 90min, 12h, 30d or 8w."
    )


def prune_sessions(home: Home, age: str | None, keep: int | None, *, dry_run: bool) -> int:
    """Returns the exit code."""
    if age is None and keep is None:
        age, keep = DEFAULT_AGE, DEFAULT_KEEP
    oldest = 0.0 if age is None else _seconds(age)
    stored = stored_sessions(home)
    chosen = prunable(stored, ended_before=time.time() - oldest, keep=keep or 0)
    verb, gone = "Would remove" if dry_run else "Removed", []
    for summary in chosen:
        try:
            if not dry_run:
                remove(summary)
        except OSError as error:
            typer.echo(inert(f"{summary.path} cannot be removed: {error.strerror}."), err=True)
            continue
        gone.append(summary)
        typer.echo(inert(f"{verb} {summary.name} ({count(summary.steps, 'step')}, {decimal(summary.size)})"))
    for summary in stored:
        if summary.problem or summary.live:
            typer.echo(inert(f"Kept {summary.name}: {summary.problem or 'it is still being written.'}"))
    terms = [f"older than {age}"] * bool(age) + [f"beyond the newest {keep}"] * (keep is not None)
    freed = decimal(sum(summary.size for summary in gone))
    typer.echo(
        f"{verb} {len(gone)} of {count(len(stored), 'session')}, {freed}: those {' and '.join(terms)}."
    )
    return int(len(gone) < len(chosen))
