"""Stored sessions as plain text, for a terminal or a pipe."""

import json
import time
from dataclasses import asdict
from textwrap import indent

from rich.cells import cell_len
from rich.filesize import decimal

from tabwarden.exports.excerpt import Excerpt, ExcerptEntry, notices_in
from tabwarden.session.library import Summary
from tabwarden.session.wording import doing, span
from tabwarden.text import inert, quote, shorten, squeeze
from tabwarden_console.ink import clock_time, without_scheme

_WIDEST_COLUMN = 56


def _one_line(text: str) -> str:
    return squeeze(inert(text))


def _table(rows: list[list[str]]) -> list[str]:
    """A long cell pushes the rest of its own row along, and is not cut."""
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [min(_WIDEST_COLUMN, max(map(cell_len, column))) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def _some(names: list[str]) -> str:
    more = f" +{len(names) - 2}" if len(names) > 2 else ""
    return ", ".join(shorten(without_scheme(name), 40) for name in names[:2]) + more


def _date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def listing(summaries: list[Summary]) -> str:
    if not summaries:
        return "No session has been recorded yet. Each run of `tabwarden` or `tabwarden serve` records one."
    rows = [["NAME", "STARTED", "LASTED", "STEPS", "SIZE", "STATUS", "AGENTS", "SITES"]]
    for one in summaries:
        extent = ["", ""] if one.problem else [span(one.duration), str(one.steps)]
        who_and_where = [_some(one.agents), _some(one.sites)]
        rows.append([one.name, _date(one.started), *extent, decimal(one.size), one.status, *who_and_where])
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
        ["started", f"{_date(summary.started)}, for {span(summary.duration)}"],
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
