"""`tabwarden replay`: its flags. The work is in replay_jobs.py, which loads only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from tabwarden_console.cli.options import configure, with_browser_flags

app = typer.Typer(rich_markup_mode=None)


@app.command()
@with_browser_flags
def replay(
    context: typer.Context,
    file: Annotated[
        str, typer.Argument(help="A recording, a stored session's name, `last`, or Chrome Recorder JSON.")
    ],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Run on this site instead of the first that it visits.")
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A typed value or a secret. Repeatable."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="How long to wait for each target and effect. Default 10."),
    ] = None,
) -> None:
    """Run a session or a Chrome Recorder file again. Exits 1 at the first step that diverges.

    In a terminal it opens the console. With none it prints its progress, and needs --mode auto unless
    someone else attends the running bridge.
    """
    from tabwarden_console.cli.replay_jobs import ReplayFlags, run_replay

    home, settings = configure(context)
    raise typer.Exit(run_replay(home, settings, ReplayFlags(file, base_url, values or [], junit, timeout)))
