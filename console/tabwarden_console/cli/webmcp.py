"""`tabwarden webmcp`: a site's page tools, for its developer."""

from pathlib import Path
from typing import Annotated

import typer

from tabwarden_console.cli.options import configure, with_browser_flags

app = typer.Typer()
group = typer.Typer(
    help="List, audit and verify a site's WebMCP tools, always in a browser profile of their own.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.add_typer(group, name="webmcp")

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
_MANIFEST = Path("webmcp.toml")
_IMPLIED = {"port": 0, "mode": "auto"}
"""These commands run beside the person's own bridge, whatever its settings."""


@group.command("list")
@with_browser_flags
def list_tools(
    context: typer.Context, url: Annotated[str, typer.Argument(help="The page.")], as_json: AsJson = False
) -> None:
    """Show a page's tools and the faults in their declarations. Calls none of them."""
    from tabwarden_console.cli.webmcp_jobs import list_page

    raise typer.Exit(list_page(*configure(context, **_IMPLIED), url, as_json=as_json))


@group.command()
@with_browser_flags
def audit(
    context: typer.Context,
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="url", help="The routes. By default, the manifest's.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The manifest to draft, or to add to.")
    ] = _MANIFEST,
    coverage: Annotated[
        str | None, typer.Option(metavar="NAME", help="curated or parity. Otherwise you choose in the file.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Start from a webmcpify v4 manifest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take a census of each route's controls and tools, and draft a manifest for you to approve.

    It calls no tool, and to a manifest that exists it only appends.
    """
    from tabwarden_console.cli.webmcp_jobs import audit_site, draft_for

    draft = draft_for(output, urls or [], start, coverage)
    audit_site(*configure(context, **_IMPLIED), draft, as_json=as_json)


@group.command()
def demo() -> None:
    """Serve the demo's board meeting, with an approved manifest, to try these commands on."""
    from tabwarden_console.cli.webmcp_demo import serve_board

    serve_board()


@group.command()
@with_browser_flags
def verify(
    context: typer.Context,
    manifest: Annotated[
        Path, typer.Argument(help="Tabwarden's, or a webmcpify v4 manifest.json.")
    ] = _MANIFEST,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Use this site instead of the manifest's origin.")
    ] = None,
    evidence: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default NAME.evidence.json, beside the manifest.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also run the tools whose evidence holds.")] = False,
    retry: Annotated[
        list[str] | None,
        typer.Option(metavar="TOOL", help="Send this interrupted mutation again. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run each approved tool's examples, and check their effects independently.

    Exits 0 if the site is verified, 1 if anything failed or was not run, and 2 if it could not start.
    """
    from tabwarden_console.cli.webmcp_jobs import job_for, verify_site

    job = job_for(manifest, base_url, evidence, again=again, retry=retry or [])
    raise typer.Exit(verify_site(*configure(context, **_IMPLIED), job, as_json=as_json))
