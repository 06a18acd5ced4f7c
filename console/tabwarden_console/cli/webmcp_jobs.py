"""Runs `tabwarden webmcp`'s commands, each on a bridge and a browser of its own."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import get_args

import typer

from tabwarden.client import Client, Operator
from tabwarden.errors import TabwardenError
from tabwarden.home import Home
from tabwarden.model import Model
from tabwarden.settings import Settings
from tabwarden.text import quote
from tabwarden.verify.census import Audit, list_tools, survey
from tabwarden.verify.draft import Draft, web_address
from tabwarden.verify.driver import Driver, Stuck
from tabwarden.verify.evidence import Evidence, Job
from tabwarden.verify.manifest import Coverage
from tabwarden.verify.manifest_file import read_manifest
from tabwarden.verify.run import verify
from tabwarden.verify.sandbox import sandbox
from tabwarden_console.cli import webmcp_text
from tabwarden_console.cli.owned_bridge import owned_bridge
from tabwarden_console.cli.signals import exit_on_signals, ignore_signals
from tabwarden_console.shell import command_line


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
        try:
            driver.load(url)
            listing = list_tools(driver)
        except Stuck as problem:
            raise TabwardenError(str(problem)) from None
    if as_json:
        _print_json(listing)
    else:
        webmcp_text.print_listing(listing)
    return int(bool(listing.mechanism.problem or not listing.mechanism.lists))


def plan_draft(output: Path, urls: list[str], start: Path | None, coverage: str | None) -> Draft:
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
        webmcp_text.print_audit(audit, is_new=is_new)


def plan_job(
    path: Path, base_url: str | None, evidence: Path | None, *, again: bool, retry: list[str]
) -> Job:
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
    store = Evidence(evidence or path.with_suffix(".evidence.json"))
    return Job(file.manifest, file.root, store, again=again, retry=retry)


def verify_site(home: Home, settings: Settings, job: Job, *, as_json: bool) -> int:
    """Returns the exit code."""
    progress = webmcp_text.Progress(job.manifest)
    with _driving(home, settings, job.manifest.origins) as (driver, recording):
        report = verify(job, driver, recording, (lambda _: None) if as_json else progress.show)
    if as_json:
        _print_json(report)
    else:
        webmcp_text.print_verdict(report)
    return report.exit_code
