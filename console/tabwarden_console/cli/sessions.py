"""`tabwarden open` and `tabwarden sessions`. Each imports what it needs only when it runs."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from tabwarden_console.cli.options import configure
from tabwarden_console.terminal import has_terminal

app = typer.Typer()
sessions = typer.Typer(
    help="List, show, export and prune recorded sessions.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(sessions, name="sessions")

File = Annotated[str, typer.Argument(help="A recording, a name from `sessions list`, or `last`.")]
Steps = Annotated[str | None, typer.Option(metavar="RANGE", help="Only these steps: 3-9, 3-, -9 or 3.")]


def _located(file: str) -> Path:
    from tabwarden.home import Home
    from tabwarden.session.library import locate

    return locate(Home.locate(), file)


def _range(steps: str | None) -> range | None:
    from tabwarden.exports.excerpt import parse_steps

    return None if steps is None else parse_steps(steps)


@app.command("open")
def open_recording(context: typer.Context, file: File) -> None:
    """Look through a recorded session in the console. Needs no browser."""
    # Loading makes many objects and no garbage. The console sets its own thresholds once it is up.
    gc.set_threshold(1_000_000)

    from tabwarden.errors import TabwardenError
    from tabwarden_console.lifetime import exit_on_signals
    from tabwarden_console.tui.app import run_recording

    path = _located(file)
    if not has_terminal():
        from tabwarden.exports.excerpt import Excerpt

        # What is wrong with the file, if anything, matters more.
        Excerpt(path)
        raise TabwardenError("The console needs a terminal. Without one, use `tabwarden sessions show`.")
    exit_on_signals()
    run_recording(path, *configure(context))


@sessions.command("list")
def list_sessions(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list, with each one's path.")] = False,
) -> None:
    """List the stored sessions, newest first."""
    from tabwarden.home import Home
    from tabwarden.session.library import stored_sessions
    from tabwarden_console.cli.session_jobs import listing, listing_as_json

    typer.echo((listing_as_json if as_json else listing)(stored_sessions(Home.locate())))


@sessions.command()
def show(
    file: File,
    steps: Steps = None,
    full: Annotated[bool, typer.Option("--full", help="Add each step's facts and reply.")] = False,
) -> None:
    """Print a session's summary and timeline."""
    from tabwarden.exports.excerpt import Excerpt
    from tabwarden_console.cli.session_jobs import account

    typer.echo(account(Excerpt(_located(file), _range(steps)), full=full))


@sessions.command()
def export(
    file: File,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="jsonl, recorder, playwright, html, changes or mermaid. Default: what -o implies, or jsonl.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write this file, for you alone, and not stdout.")
    ] = None,
    steps: Steps = None,
) -> None:
    """Export a session. The recorder and playwright formats also take a Recorder JSON file."""
    from tabwarden.exports.formats import choose_format, save

    chosen, path = choose_format(format_name, output), _located(file)
    text = chosen.export(path, _range(steps))
    if output and str(output) != "-":
        save(text, output.expanduser(), path)
    else:
        # Each format is UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


@sessions.command()
def prune(
    older_than: Annotated[
        str | None,
        typer.Option(
            metavar="AGE", help="Those that ended longer ago: 12h, 30d, 8w. With neither option, 30d."
        ),
    ] = None,
    keep: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Spare the newest N. With neither option, 10.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only say what would go.")] = False,
) -> None:
    """Remove old sessions, and never a live one. Exits 1 if one could not be removed."""
    from tabwarden.home import Home
    from tabwarden_console.cli.session_jobs import prune_sessions

    raise typer.Exit(prune_sessions(Home.locate(), older_than, keep, dry_run=dry_run))
