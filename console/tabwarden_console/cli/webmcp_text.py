"""What `tabwarden webmcp` prints for a person. Colour only repeats what the words say."""

import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import get_args

import typer

from tabwarden.page_tool import PageTool
from tabwarden.policy.access_requests import path_of
from tabwarden.text import count, inert, quote, shorten, squeeze
from tabwarden.verify.census import Audit, Listing
from tabwarden.verify.coverage import RouteCoverage
from tabwarden.verify.draft import control_line
from tabwarden.verify.manifest import Manifest
from tabwarden.verify.report import Grade, Report, ToolResult
from tabwarden_console.shell import command_line

_COLOURS = {"passed": "green", "failed": "red", "not run": "yellow", "error": "red", "warning": "yellow"}
_UNDER = " " * 11
_MAX_UNMAPPED = 40


def _name(text: str) -> str:
    return inert(shorten(squeeze(text), 128))


def _say(text: str, indent: str = "", colour: str | None = None, *, dim: bool = False) -> None:
    """A paragraph, wrapped only for a terminal, so that a log can be searched."""
    width = min(shutil.get_terminal_size((10_000, 24)).columns, 120) if sys.stdout.isatty() else 10_000
    lines = textwrap.wrap(
        inert(text), max(width - len(indent), 30), break_long_words=False, break_on_hyphens=False
    )
    for line in lines:
        typer.secho(indent + line, fg=colour, dim=dim or None)


def _row(outcome: str, name: str, rest: str) -> None:
    word = typer.style(f"{outcome:<7}", fg=_COLOURS[outcome], bold=True)
    typer.echo(f"  {word}  {typer.style(name, bold=True)}  {inert(rest)}".rstrip())


def _parameters(tool: PageTool) -> str:
    schema = tool.input_schema or {}
    properties, required = schema.get("properties"), schema.get("required")
    names = list(properties)[:20] if isinstance(properties, dict) else []
    return ", ".join(_name(n) + "?" * (not isinstance(required, list) or n not in required) for n in names)


def _print_tool(tool: PageTool) -> None:
    traits = [tool.kind, *tool.annotations]
    traits += ["a person submits it"] * (tool.kind == "form" and not tool.autosubmit)
    traits += [f"in a frame from {tool.origin}"] * bool(tool.frame_id)
    mark = " " if tool.is_top_level_script else typer.style("*", fg="yellow", bold=True)
    name = typer.style(_name(tool.name), bold=True)
    typer.echo(f"{mark} {name}({_parameters(tool)})  {typer.style(_name(', '.join(traits)), dim=True)}")
    if tool.description:
        _say(quote(squeeze(tool.description), 300), "    ")
    for fault in tool.faults:
        _say(f"{fault.severity}: {fault.text}", "    ", _COLOURS[fault.severity])


def print_listing(listing: Listing) -> None:
    typer.secho(f"{count(len(listing.tools), 'tool')} at {inert(listing.url)}", bold=True)
    _say(listing.mechanism.text, dim=listing.mechanism.lists)
    if problem := listing.mechanism.problem:
        _say(f"getTools() failed: {quote(problem, 300)}", colour="red")
    if listing.tools:
        typer.echo()
    for tool in listing.tools:
        _print_tool(tool)
    if missed := len(listing.not_top_level_scripts):
        typer.echo()
        _say(f"* A client that is limited to top-level script tools would miss {count(missed, 'tool')}.")


def print_audit(audit: Audit, *, is_new: bool) -> None:
    for route in audit.routes:
        tally = f"{count(len(route.controls), 'control')}, {count(len(route.tools), 'tool')}"
        typer.echo(f"{typer.style(inert(route.path), bold=True)}  {tally}")
        _say(route.mechanism.text, "  ", dim=route.mechanism.lists)
        if path_of(route.url) != path_of(audit.origin + route.path) and route.path.startswith("/"):
            _say(
                f"It led to {route.url}. If that is a login, add `setup` steps and audit again.",
                "  ",
                "yellow",
            )
        if route.other_origins:
            _say(f"It loads from {', '.join(route.other_origins)}, which verify blocks.", "  ", "yellow")
        for tool in route.tools:
            _print_tool(tool)
        typer.echo()
    added = f"{count(audit.added_tools, 'tool')} and {count(audit.added_controls, 'control')}"
    if not (is_new or audit.added_tools or audit.added_controls):
        _say(f"{audit.manifest} lists all of these already.")
        return
    _say(f"Drafted {audit.manifest}." if is_new else f"Added {added} to {audit.manifest}.")
    _say(f"Review and approve it, then run: tabwarden webmcp verify {command_line(audit.manifest)}")


class Progress:
    """Prints each tool's result as it comes, under its route."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._width = min(max((len(tool.name) for tool in manifest.tool), default=0), 28)
        self._route: str | None = None

    def show(self, result: ToolResult) -> None:
        if result.route != self._route:
            self._route = result.route
            typer.secho(inert(self._manifest.address(result.route)), bold=True)
        has_passed = result.outcome == "passed"
        beside = result.findings * has_passed + ["on a polyfill"] * (result.mechanism == "polyfill")
        _row(result.outcome, _name(result.name).ljust(self._width if beside else 0), ", ".join(beside))
        for finding in [] if has_passed else result.findings:
            _say(finding, _UNDER)
        for note in result.notes:
            _say(note, _UNDER, dim=True)


def _print_coverage(route: RouteCoverage) -> None:
    mapped = f"{route.with_tool} with a tool, {route.with_reason} with a reason"
    tally = f"{count(route.controls, 'control')}: {mapped}"
    outcome = "not run" if not route.counted else "failed" if route.problems else "passed"
    _row(outcome, inert(route.path), tally if route.counted else "")
    for problem in route.problems:
        _say(problem, _UNDER)
    for control in route.unmapped[:_MAX_UNMAPPED]:
        typer.echo(f"{_UNDER}  {control_line(control)}")
    if (more := len(route.unmapped) - _MAX_UNMAPPED) > 0:
        _say(f"…and {more:,} more, which --json lists and audit adds.", _UNDER)
    for note in route.notes:
        _say(note, _UNDER, dim=True)


def print_verdict(report: Report) -> None:
    typer.secho(f"\nCoverage: {report.coverage}", bold=True)
    for route in report.routes:
        _print_coverage(route)
    outcomes = Counter(tool.outcome for tool in report.tools)
    tally = [f"{outcomes[outcome]} {outcome}" for outcome in get_args(Grade) if outcomes[outcome]]
    if reused := sum(tool.reused for tool in report.tools):
        tally[0] += f" ({reused} on earlier evidence)"
    tally += ["coverage incomplete"] * any(route.problems for route in report.routes)
    tally += ["no tool approved"] * (not any(tool.required for tool in report.tools))
    verdict = ("Verified", "green") if report.verified else ("Not verified", "red")
    typer.echo(f"\n{typer.style(verdict[0], fg=verdict[1], bold=True)}: {', '.join(tally)}.")
    mechanisms = sorted({tool.mechanism for tool in report.tools if tool.mechanism})
    facts = {
        "browser": report.browser,
        "WebMCP": " and ".join(mechanisms),
        "evidence": report.evidence if Path(report.evidence).exists() else None,
        "recording": report.recording,
    }
    for label, fact in facts.items():
        if fact:
            typer.secho(f"  {label:<10} {_name(fact) if label == 'browser' else inert(fact)}", dim=True)
