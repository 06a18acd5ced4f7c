"""The work of `tabwarden webmcp`, each command on a bridge and a browser of its own, and what it prints.

Colour only repeats what the words say.
"""

import json
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import get_args

import typer

from tabwarden.client.api import Client, Operator
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.model import Model
from tabwarden.page_tool import PageTool
from tabwarden.policy.access_requests import path_of
from tabwarden.settings import Settings
from tabwarden.text import count, inert, quote, shorten, squeeze
from tabwarden.verify.census import Audit, OfferedTools, list_tools, survey
from tabwarden.verify.coverage import RouteCoverage
from tabwarden.verify.draft import Draft, control_line, web_address
from tabwarden.verify.driver import Driver
from tabwarden.verify.evidence import EvidenceStore, Job
from tabwarden.verify.manifest import Coverage, Manifest
from tabwarden.verify.manifest_file import read_manifest
from tabwarden.verify.run import Report, ToolResult, verify
from tabwarden.verify.sandbox import sandbox
from tabwarden.verify.trial import Grade
from tabwarden_console.lifetime import exit_on_signals, ignore_signals, owned_bridge
from tabwarden_console.terminal import command_line


@contextmanager
def _driving(home: Home, settings: Settings, origins: Sequence[str] = ()) -> Iterator[tuple[Driver, str]]:
    """Also gives the path that the recording will have."""
    exit_on_signals()
    with ExitStack() as stack:
        bridge = stack.enter_context(owned_bridge(*stack.enter_context(sandbox(home, settings, origins))))
        agent = stack.enter_context(Client(bridge.url, bridge.agent_key, agent="webmcp"))
        operator = stack.enter_context(Operator(bridge.url, bridge.operator_key))
        stack.callback(ignore_signals)
        yield Driver(agent, operator), str(home.folder("sessions") / Path(bridge.session).name)


def _print_json(result: Model) -> None:
    # Escapes keep a page's control characters out of the terminal.
    typer.echo(json.dumps(result.to_json(), indent=1))


def list_page(home: Home, settings: Settings, url: str, *, as_json: bool) -> int:
    """Returns the exit code: 1 if the tools cannot be listed."""
    url = web_address(url)
    with _driving(home, settings) as (driver, _):
        driver.load(url)
        listing = list_tools(driver)
    if as_json:
        _print_json(listing)
    else:
        print_listing(listing)
    return int(bool(listing.mechanism.problem or not listing.mechanism.lists))


def draft_for(output: Path, urls: list[str], start: Path | None, coverage: str | None) -> Draft:
    choice = next((name for name in get_args(Coverage) if name == (coverage or "").lower()), None)
    if coverage and not choice:
        raise TabwardenError(f"There is no coverage {quote(coverage)}. Use curated or parity.")
    return Draft(output, urls, start, choice)


def audit_site(home: Home, settings: Settings, draft: Draft, *, as_json: bool) -> None:
    with _driving(home, settings) as (driver, recording):
        routes = survey(driver, draft.manifest, draft.urls)
    is_new = not draft.path.exists()
    added = draft.save(routes)
    audit = Audit(
        origin=draft.manifest.origin,
        routes=routes,
        manifest=str(draft.path),
        added_tools=added.tools,
        added_controls=added.controls,
        recording=recording,
    )
    if as_json:
        _print_json(audit)
    else:
        print_audit(audit, is_new=is_new)


def job_for(path: Path, base_url: str | None, evidence: Path | None, *, again: bool, retry: list[str]) -> Job:
    if path.parts[:1] in (("http:",), ("https:",)):
        raise TabwardenError(
            "verify takes a manifest, not an address. Draft one with `tabwarden webmcp audit URL`, "
            "or move yours to another site with --base-url."
        )
    file = read_manifest(path, base_url and web_address(base_url))
    if file.is_imported and any(tool.approved and tool.mutating for tool in file.manifest.tool):
        typer.echo(
            "A webmcpify manifest has no independent checks, so its mutations will not be run. To add some, "
            f"convert it: tabwarden webmcp audit --from {command_line(path)}",
            err=True,
        )
    store = EvidenceStore(evidence or path.with_suffix(".evidence.json"))
    return Job(file.manifest, file.root, store, again=again, retry=retry)


def verify_site(home: Home, settings: Settings, job: Job, *, as_json: bool) -> int:
    """Returns the exit code."""
    progress = ResultPrinter(job.manifest)
    with _driving(home, settings, job.manifest.origins) as (driver, recording):
        report = verify(job, driver, recording, (lambda _: None) if as_json else progress.show)
    if as_json:
        _print_json(report)
    else:
        print_verdict(report)
    return report.exit_code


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


def print_listing(listing: OfferedTools) -> None:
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
            advice = "If that is a login, add `setup` steps and audit again."
            _say(f"It led to {route.url}. {advice}", "  ", "yellow")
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


class ResultPrinter:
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
